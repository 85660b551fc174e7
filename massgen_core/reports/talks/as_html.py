"""Writes a slide as HTML, for the presenter's page, the phones and the video. Its charts need no script."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from massgen_core.reports.as_html import FILES
from massgen_core.reports.talks import layout
from massgen_core.reports.talks.excerpts import excerpts_on, shown_in_part
from massgen_core.reports.talks.slides import LaneChart, PathChart, Slide, Track

STYLES = ("base.css", "run.css", "slide.css")

_GAP_SHARE = 0.2
"""The part of a column of lanes that is left for the bands, as in slide.css."""


class _Way(NamedTuple):
    """An agent's path, in per cent of its chart."""

    track: Track
    stops: list[tuple[float, float]]
    curve: str


class _Band(NamedTuple):
    """Wording that went from one answer to the next, in per cent of its chart."""

    colour_index: int
    share: float
    curve: str


@lru_cache(maxsize=256)
def slide_html(slide: Slide) -> str:
    """Returns a slide's HTML, in which text that is still growing has an empty place for the page to fill."""
    ways = _ways(slide.figure) if isinstance(slide.figure, PathChart) else []
    bands = _bands(slide.figure) if isinstance(slide.figure, LaneChart) else []
    columns, is_in_part = layout.panel_columns(slide), bool(shown_in_part(slide) or slide.more)
    return str(FILES.macros("slide").slide(slide, excerpts_on(slide), columns, ways, bands, is_in_part))


def _ways(chart: PathChart) -> list[_Way]:
    lanes = chart.lanes
    ways = []
    for track in chart.tracks:
        stops = [(_middle(step, len(chart.steps)), _middle(lane, len(lanes))) for step, lane in chart.stops(track)]
        ways.append(_Way(track, stops, _curve(stops)))
    return ways


def _bands(chart: LaneChart) -> list[_Band]:
    bands, columns, rows = [], len(chart.steps), len(chart.lanes)
    for row, lane in enumerate(chart.lanes):
        for column, stop in enumerate(lane.stops):
            left, right = (round(100 * edge / columns, 2) for edge in (column - _GAP_SHARE, column))
            for lender, share in stop.loans if stop else ():
                curve = _curve([(left, _middle(lender, rows)), (right, _middle(row, rows))])
                bands.append(_Band(chart.lanes[lender].colour_index, share, curve))
    return bands


def _curve(points: list[tuple[float, float]]) -> str:
    curve = "M{} {}".format(*points[0])
    for (x0, y0), (x1, y1) in pairwise(points):
        middle = (x0 + x1) / 2
        curve += f"C{middle:g} {y0} {middle:g} {y1} {x1} {y1}"
    return curve


def _middle(place: int, places: int) -> float:
    return round(100 * (place + 0.5) / places, 2)
