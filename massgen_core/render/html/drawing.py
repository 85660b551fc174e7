"""What every part of a run's page is drawn through, so that it is drawn once and its faults stay its own."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from massgen_core.render.charts.style import Chart
from massgen_core.render.html.faults import Faults

Parts = dict[str, Any]
Made = TypeVar("Made")


class Drawing:
    """One view's memory of what it has drawn."""

    def __init__(self, has_charts: bool) -> None:
        self.faults = Faults()
        self._has_charts = has_charts
        self._kept: dict[str, tuple[object, Any]] = {}

    def once(self, name: str, key: object, make: Callable[[], Made]) -> Made:
        """Gives what `make` returned last time, unless `key` has changed since."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = (key, make())
        made: Made = self._kept[name][1]
        return made

    def html(self, name: str, key: object, draw: Callable[[], str]) -> str:
        return self.once(name, key, partial(self.faults.html, draw))

    def charts(self, **charts: Callable[[], Chart]) -> Parts:
        if not self._has_charts:
            return {}
        return {f"chart-{name}": self.faults.chart(draw) for name, draw in charts.items()}
