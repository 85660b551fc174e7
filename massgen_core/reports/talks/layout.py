"""Where things go on a slide of 1280 by 720 pixels.

PowerPoint gets these very boxes. The page lays itself out, but quotes only what would fit in them.
"""

from math import ceil
from typing import NamedTuple

from massgen_core.reports.talks.paragraphs import width_of
from massgen_core.reports.talks.slides import Panel, Slide

WIDTH_PX, HEIGHT_PX = 1280, 720
MOST_PANELS, MOST_IN_ONE_ROW = 10, 4
GAP_PX, PADDING_PX = 16, 14

_LETTER_EM, _LINE_EM = 0.52, 1.3
_PROSE_PX = 22
_FIGURE_SHARE = 0.48
_INVITATION_PX = 180


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Space(NamedTuple):
    """How much text a box holds."""

    columns: int
    lines: float


TITLE = Box(64, 28, 1152, 92)
LEAD = Box(64, 120, 1152, 64)
BODY = Box(64, 196, 1152, 468)
SOURCE = Box(64, 672, 1060, 36)
NUMBER = Box(1136, 672, 80, 36)
STATEMENT_TITLE = Box(96, 130, 1088, 270)
STATEMENT_LEAD = Box(96, 420, 1088, 200)


def space_in(box: Box, font_px: float) -> Space:
    return Space(int(box.width / (font_px * _LETTER_EM)), box.height / (font_px * _LINE_EM))


def height_px(lines: float, font_px: float) -> float:
    return lines * font_px * _LINE_EM


PROSE_SPACE = space_in(BODY, _PROSE_PX)


def panel_columns(slide: Slide) -> int:
    if slide.figure:
        return 1
    if slide.is_paired or (slide.options and len(slide.panels) == MOST_IN_ONE_ROW):  # the invitation takes a column
        return 2
    if len(slide.panels) <= MOST_IN_ONE_ROW:
        return len(slide.panels)
    return ceil(len(slide.panels) / 2)


def figure_box(slide: Slide) -> Box:
    if not slide.panels:
        return BODY
    return BODY._replace(width=BODY.width * _FIGURE_SHARE)


def panel_boxes(slide: Slide) -> list[Box]:
    area = BODY
    if slide.figure:
        taken = figure_box(slide).width + 2 * GAP_PX
        area = BODY._replace(left=BODY.left + taken, width=BODY.width - taken)
    elif slide.options:
        area = BODY._replace(width=BODY.width - _INVITATION_PX)
    columns = panel_columns(slide)
    rows = ceil(len(slide.panels) / columns)
    width = (area.width + GAP_PX) / columns
    height = (area.height + GAP_PX) / rows
    places = [divmod(number, columns) for number in range(len(slide.panels))]
    return [
        Box(area.left + column * width, area.top + row * height, width - GAP_PX, height - GAP_PX)
        for row, column in places
    ]


def panel_font_px(slide: Slide) -> int:
    if len(slide.panels) > MOST_IN_ONE_ROW:
        return 16
    return 18 if slide.figure else 21


def inside(box: Box) -> Box:
    return Box(box.left + PADDING_PX, box.top + PADDING_PX, box.width - 2 * PADDING_PX, box.height - 2 * PADDING_PX)


def quotation_space(slide: Slide, panel: Panel) -> Space:
    """Measures what is left of a panel under its heading and its agent's own words."""
    columns, lines = space_in(inside(panel_boxes(slide)[0]), panel_font_px(slide))
    heading = ceil(1.1 * len(f"{panel.heading} {panel.detail}") / columns)
    headline = ceil(1.2 * width_of(panel.headline) / columns)
    asides = sum(ceil(width_of(text) / columns) for text in (panel.earlier, panel.reason))
    return Space(columns, max(2, lines - 1.2 * (heading + headline + asides)))
