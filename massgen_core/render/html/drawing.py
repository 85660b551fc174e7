"""What every part of a run's page is drawn through, so that it is drawn once and its faults stay its own."""

from collections.abc import Callable
from typing import Any, TypeVar

from massgen_core.render.charts.style import Chart, Theme
from massgen_core.render.html.faults import Faults
from massgen_core.render.html.templates import SHARED

Parts = dict[str, Any]
Made = TypeVar("Made")
macros = SHARED.macros


class Drawing(Faults):
    """One view's settings, and its memory of what it has drawn."""

    def __init__(self, theme: Theme, has_charts: bool, abridged: bool) -> None:
        super().__init__()
        self.theme = theme
        self.abridged = abridged
        self._has_charts = has_charts
        self._kept: dict[str, tuple[object, Any]] = {}

    def once(self, name: str, key: object, make: Callable[[], Made]) -> Made:
        """Gives what `make` returned last time, unless `key` has changed since."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = (key, make())
        made: Made = self._kept[name][1]
        return made

    def html_once(self, name: str, key: object, draw: Callable[[], str]) -> str:
        return self.once(name, key, lambda: self.html(draw))

    def charts(self, **charts: Callable[[], Chart]) -> Parts:
        return {f"chart-{name}": self.chart(draw) for name, draw in charts.items()} if self._has_charts else {}
