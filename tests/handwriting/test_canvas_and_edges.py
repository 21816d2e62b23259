"""Erasers on a transparent canvas, and loose bars beside a digit at the edge."""

import pytest
import torch
from PIL import Image, ImageDraw

import scratchdl as sd

THREE = [(60, 50), (130, 50), (90, 110), (140, 150), (60, 190)]
SEVEN = [(40, 30), (170, 30), (100, 210)]


def drawn(*strokes, paper=(0, 0, 0, 0), size=(300, 240)):
    canvas = Image.new("RGBA", size, paper)
    for points, colour, width in strokes:
        ImageDraw.Draw(canvas).line(points, colour, width, "curve")
    return canvas


def likeness(a, b, **options):
    pair = sd.read_digit(a, **options), sd.read_digit(b)
    return torch.cosine_similarity(*(digit.flatten() for digit in pair), dim=0)


@pytest.mark.parametrize(
    ("strokes", "ink"),
    [
        ([(SEVEN, "white", 30), (THREE, "navy", 8)], None),
        ([(SEVEN, "black", 30), (THREE, "white", 8)], "light"),
        ([(THREE, "black", 16), (THREE, "white", 12)], None),
        ([(THREE, "white", 8), ([(250, 20), (254, 20)], "black", 4)], None),
    ],
    ids=["white eraser", "black eraser", "outline", "speck"],
)
def test_the_ink_is_told_from_the_rest_of_a_canvas(strokes, ink):
    plain = drawn((THREE, "black", 8), paper="white")
    assert likeness(drawn(*strokes), plain, ink=ink) > 0.85


@pytest.mark.parametrize("bar", [[(50, 118), (140, 85)], [(50, 112), (145, 140)]])
@pytest.mark.parametrize("edge", ["bottom", "left"])
def test_a_tilted_bar_does_not_stand_for_its_digit(bar, edge):
    body = [(35, 110), (38, 180), (95, 190), (115, 235), (95, 279), (55, 262)]
    page = drawn((body, "black", 6), (bar, "black", 6), paper="white", size=(240, 360))
    box = (0, 0, 180, 280) if edge == "bottom" else (34, 0, 240, 360)
    assert likeness(page.crop(box), page) > 0.85
