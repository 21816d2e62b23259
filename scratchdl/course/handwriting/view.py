"""One look at a picture, or at a part of it: from its pixels to a digit's strokes."""

import numpy as np
import scipy
from PIL import Image

from scratchdl.course.handwriting.marks import measure_pen, pick_strokes
from scratchdl.course.handwriting.masks import Floats
from scratchdl.course.handwriting.paper import bare_paper, brightness_of
from scratchdl.course.handwriting.rules import erase_rules

WORKING_SIZE = 160  # pixels along the longer side
MARGIN = 24  # pixels of blank paper, put round a tight crop

THIN_PEN = 7  # pixels
WIDER = 3  # what is this many times wider than the pen is not a stroke
DARKEST_PAPER = 0.2  # below this, dividing by the paper would only magnify noise
FAINTEST_INK = 0.015
FAINTEST_HAIRLINE = 0.1  # one pixel wide, before shrinking fades it
RULE_TRACES = 0.35  # the share of an erased rule that may be left


def at_working_size(picture: Image.Image) -> Image.Image:
    scale = WORKING_SIZE / max(picture.size)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)


class View:
    """The steps of one look, in order. `strokes` is None if it finds none."""

    def __init__(self, picture: Image.Image, light: bool, tight: bool = False) -> None:
        self.zoom = max(picture.size) / WORKING_SIZE
        self.picture = at_working_size(picture)
        ink = _find_ink(brightness_of(self.picture), light, tight)
        self._erase_rules(ink, tight)
        strength, width = measure_pen(self.without_rules, self._floor())
        if width < THIN_PEN:  # faint ink, which a shadow's edge could be taken for
            narrow = scipy.ndimage.white_tophat(ink, round(WIDER * (width + 1)))
            self._erase_rules(narrow, tight)
        self.strokes = pick_strokes(self.without_rules, self._floor(), strength)

    def _erase_rules(self, ink: Floats, tight: bool) -> None:
        margin = MARGIN if tight else 0
        self.ink = np.pad(ink, margin)
        self.without_rules = np.pad(erase_rules(ink, tight=tight), margin)

    def _floor(self) -> float:
        """The paper's grain and rules set the level below which nothing is ink."""
        low, middle = np.percentile(self.ink, [5, 25])
        grain = 2 * (middle - low)
        rules = np.percentile(self.ink - self.without_rules, 99)
        faintest = min(FAINTEST_INK, FAINTEST_HAIRLINE / self.zoom)
        return float(max(faintest, grain, RULE_TRACES * rules))


def _find_ink(brightness: Floats, light: bool, tight: bool) -> Floats:
    """How far each pixel stands out from the paper around it, from 0 to about 1."""
    if light:
        return bare_paper(-brightness, tight=tight) + brightness
    paper = bare_paper(brightness, tight=tight)
    # Dark ink takes a share of the light, so a shadow does not weaken it.
    return np.asarray((paper - brightness) / np.maximum(paper, DARKEST_PAPER))
