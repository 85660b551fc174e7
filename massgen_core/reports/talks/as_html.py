"""Writes a slide as HTML, for the presenter's page, the phones and the video. Its charts need no script."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from massgen_core.reports.as_html import FILES
from massgen_core.reports.talks import layout
from massgen_core.reports.talks.excerpts import excerpts_on
from massgen_core.reports.talks.slides import PathChart, Slide, Track

STYLES = ("base.css", "run.css", "slide.css")


class _Way(NamedTuple):
    """An agent's path, in per cent of its chart."""

    track: Track
    stops: list[tuple[float, float]]
    curve: str


@lru_cache(maxsize=256)
def slide_html(slide: Slide) -> str:
    """Returns a slide's HTML, in which text that is still growing has an empty place for the page to fill."""
    ways = _ways(slide.figure) if isinstance(slide.figure, PathChart) else []
    return str(FILES.macros("slide").slide(slide, excerpts_on(slide), layout.panel_columns(slide), ways))


def _ways(chart: PathChart) -> list[_Way]:
    lanes = chart.lanes
    ways = []
    for track in chart.tracks:
        stops = [(_middle(step, len(chart.steps)), _middle(lane, len(lanes))) for step, lane in chart.stops(track)]
        curve = "M{} {}".format(*stops[0])
        for (x0, y0), (x1, y1) in pairwise(stops):
            middle = (x0 + x1) / 2
            curve += f"C{middle:g} {y0} {middle:g} {y1} {x1} {y1}"
        ways.append(_Way(track, stops, curve))
    return ways


def _middle(place: int, places: int) -> float:
    return round(100 * (place + 0.5) / places, 2)
