"""MNIST digits, drawn again in the ways that people's pictures differ."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

SIDE = 280
CLOCKWISE = (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)


def _coverage(digit, side=SIDE):
    image = Image.fromarray(digit).resize((side, side), Image.Resampling.BICUBIC)
    return np.clip((np.asarray(image) - 0.3) / 0.4, 0, 1)


def _placed(coverage, shape, top, left):
    page = np.zeros(shape, np.float32)
    page[top : top + len(coverage), left : left + len(coverage)] = coverage
    return page


def _paint(
    coverage, ink=(0, 0, 0), paper=(255, 255, 255), light=1.0, grain=0, rng=None
):
    coverage = coverage[..., None]
    pixels = (coverage * np.array(ink) + (1 - coverage) * np.array(paper)) * light
    if grain:
        pixels = pixels + rng.normal(0, grain, coverage.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


def _centre_line(coverage):
    """Zhang and Suen's thinning: peel the ink from opposite sides in turn."""
    ink, before = np.pad(ndimage.gaussian_filter(coverage, 3) > 0.35, 1), None
    while ink.sum() != before:
        before = ink.sum()
        for side in (1, -1):
            y, x = ink.nonzero()
            ring = np.array([ink[y + side * dy, x + side * dx] for dy, dx in CLOCKWISE])
            north, east, south, west = ring[::2]
            is_edge = ~(east & south & (north | west)) & (ring.sum(0) <= 6)
            is_link = (ring & ~np.roll(ring, 1, axis=0)).sum(0) != 1
            is_tip = ring.sum(0) < 2
            ink[y, x] = ~is_edge | is_link | is_tip
    return ink[1:-1, 1:-1]


def ruled_paper(rng, shape, *, squared, colour=(150, 175, 215)):
    side = 2 * max(shape)
    paper = Image.new("RGB", (side, side), (245, 243, 235))
    draw, gap = ImageDraw.Draw(paper), int(rng.integers(25, 70))
    for at in range(int(rng.integers(gap)), side, gap):
        draw.line([(0, at), (side, at)], colour, 2)
        if squared:
            draw.line([(at, 0), (at, side)], colour, 2)
    paper = paper.rotate(rng.uniform(-8, 8), Image.Resampling.BILINEAR)
    start = side // 4
    return np.asarray(paper)[start : start + shape[0], start : start + shape[1]]


def uneven_light(rng, shape):
    y, x = np.mgrid[: shape[0], : shape[1]] / max(shape)
    shadow = 1 / (1 + np.exp(-40 * (x + rng.uniform(-1, 1) * (y - 0.4) - 0.5)))
    return ((1 - 0.4 * y) * (1 - 0.4 * shadow))[..., None]


def dark_on_light(digit, rng):
    return _paint(_coverage(digit))


def light_on_dark(digit, rng):
    return _paint(_coverage(digit), (235, 235, 225), (30, 55, 45), grain=5, rng=rng)


def as_in_mnist(digit, rng):
    return digit


def tight_crop(digit, rng):
    coverage = _coverage(digit)
    return _paint(np.pad(coverage[ndimage.find_objects(1 * (coverage > 0))[0]], 2))


def transparent(digit, rng):
    image = Image.new("RGB", (SIDE, SIDE), rng.choice(["black", "white", "blue"]))
    image.putalpha(Image.fromarray((255 * _coverage(digit)).astype(np.uint8)))
    return image


def coloured_ink(digit, rng):
    inks = (220, 30, 30), (20, 60, 200), (250, 220, 20), (30, 170, 60)
    return _paint(_coverage(digit), inks[rng.integers(4)])


def dim_grey_paper(digit, rng):
    page = _paint(_coverage(digit), (45, 45, 45), (75, 72, 68), grain=4, rng=rng)
    return _saved(page, "JPEG")


def unevenly_lit(digit, rng):
    coverage = _placed(_coverage(digit), (360, 480), 40, 100)
    light = uneven_light(rng, coverage.shape)
    return _paint(coverage, (60, 60, 70), light=light, grain=3, rng=rng)


def lined(digit, rng, **options):
    coverage = _placed(_coverage(digit), (360, 480), 40, 100)
    paper = ruled_paper(rng, coverage.shape, **{"squared": False} | options)
    return _paint(coverage, (30, 40, 120), paper, grain=3, rng=rng)


def squared(digit, rng):
    return lined(digit, rng, squared=True)


def darkly_lined(digit, rng):
    return lined(digit, rng, colour=(70, 70, 70))


def specks(digit, rng):
    page = _paint(_placed(_coverage(digit), (400, 400), 60, 60))
    for x, y, size in rng.uniform((0, 0, 1), (400, 400, 6), (40, 3)):
        ImageDraw.Draw(page).ellipse([x, y, x + size, y + size], "black")
    return page


def punched_and_underlined(digit, rng):
    page = _paint(_placed(_coverage(digit), (500, 640), 100, 200), ink=(90, 90, 90))
    for y in (80, 360):
        ImageDraw.Draw(page).ellipse([30, y, 90, y + 60], "black")
    ImageDraw.Draw(page).line([(150, 390), (560, 394)], "grey", 3)
    return page


def exif_rotated(digit, rng):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    return _saved(dark_on_light(digit, rng).rotate(90), "JPEG", exif=exif)


def palette(digit, rng):
    return _saved(coloured_ink(digit, rng).quantize(8), "GIF")


def sixteen_bit(digit, rng):
    pixels = (60000 - 50000 * _coverage(digit)).astype(np.uint16)
    return _saved(Image.fromarray(pixels), "PNG")


def small_in_a_corner(digit, rng):
    return _paint(_placed(_coverage(digit, 70), (750, 1000), 675, 5))


def broken_stroke(digit, rng):
    coverage, row = _coverage(digit), rng.integers(90, 190)
    coverage[row : row + 8] = 0
    return _paint(coverage)


def hairline(digit, rng):
    line = Image.fromarray(_centre_line(_coverage(digit)))
    return line.resize((4 * SIDE, 4 * SIDE))


def marker(digit, rng):
    return _paint(ndimage.distance_transform_edt(_coverage(digit) < 0.5) <= 8)


def ballpoint_photo(digit, rng):
    """Several at once: a thin pen on squared paper, a shadow and a table's edge."""
    line = ndimage.binary_dilation(_centre_line(_coverage(digit)))
    pressure = ndimage.zoom(rng.uniform(0.6, 1, (10, 10)), SIDE // 10, order=1)
    coverage = _placed(line * pressure, (480, 640), 100, 200)
    paper = ruled_paper(rng, coverage.shape, squared=True).copy()
    y, x = np.mgrid[:480, :640]
    paper[x + 0.1 * y < 70] = (90, 60, 40)
    light = uneven_light(rng, coverage.shape)
    page = _paint(coverage, (30, 40, 110), paper, light, grain=4, rng=rng)
    return _saved(page.filter(ImageFilter.GaussianBlur(0.8)), "JPEG", quality=80)


RENDERINGS = [
    as_in_mnist,
    dark_on_light,
    light_on_dark,
    tight_crop,
    transparent,
    coloured_ink,
    dim_grey_paper,
    unevenly_lit,
    lined,
    squared,
    darkly_lined,
    specks,
    punched_and_underlined,
    exif_rotated,
    palette,
    sixteen_bit,
    small_in_a_corner,
    broken_stroke,
    hairline,
    marker,
    ballpoint_photo,
]
