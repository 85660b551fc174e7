"""Where things go on a slide of 1280 by 720 pixels. PowerPoint gets these very boxes, and the page lays itself out."""

from math import ceil
from typing import NamedTuple

from massgen_core.reports.talks.slides import Slide

WIDTH_PX, HEIGHT_PX = 1280, 720
MOST_PANELS, MOST_IN_ONE_ROW = 10, 4
GAP_PX = 28

_FIGURE_SHARE = 0.56


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def below(self, height: float) -> "Box":
        """Gives what is left when `height` is taken off the top."""
        return self._replace(top=self.top + height, height=self.height - height)


TITLE = Box(64, 36, 1152, 112)
LEAD = Box(64, 152, 1152, 68)
REMINDER = Box(64, 156, 1152, 100)
BODY = Box(64, 164, 1152, 492)
SOURCE = Box(64, 668, 1060, 40)
NUMBER = Box(1136, 668, 80, 40)
STATEMENT_TITLE = Box(96, 110, 1088, 280)
STATEMENT_LEAD = Box(96, 416, 1088, 210)
OPENING_LEAD = Box(96, 80, 1088, 100)
OPENING_TITLE = Box(96, 190, 1088, 220)
OPENING_TEXT = Box(96, 420, 1088, 120)
OPENING_CAST = Box(96, 560, 1088, 90)


def panel_columns(slide: Slide) -> int:
    number = len(slide.shown_panels)
    if slide.figure or slide.is_stacked:
        return 1
    if slide.is_paired or (slide.options and number == MOST_IN_ONE_ROW):  # the invitation takes a column
        return 2
    return number if number <= MOST_IN_ONE_ROW else ceil(number / 2)


def figure_box(slide: Slide, body: Box) -> Box:
    return body._replace(width=body.width * _FIGURE_SHARE) if slide.shown_panels else body


def panel_boxes(slide: Slide, body: Box) -> list[Box]:
    if slide.figure:
        taken = figure_box(slide, body).width + GAP_PX
        body = body._replace(left=body.left + taken, width=body.width - taken)
    columns = panel_columns(slide)
    places = [divmod(number, columns) for number in range(len(slide.shown_panels))]
    width, height = (body.width + GAP_PX) / columns, (body.height + GAP_PX) / (places[-1][0] + 1)
    return [
        Box(body.left + column * width, body.top + row * height, width - GAP_PX, height - GAP_PX)
        for row, column in places
    ]
