"""Keeps a fault in drawing one part of a run's page to that part.

The part says what went wrong, but not where the log is: parts also go to viewers' phones and into exported files.
The path is in `Faults.notice` alone, which only the dashboard's own pages show.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from markupsafe import Markup

from massgen_core.faults import fault_of
from massgen_core.render.charts.style import Chart
from massgen_core.render.html.templates import SHARED

Drawn = TypeVar("Drawn")


class Faults:
    """Draws the parts of one view, with a stand-in for each that fails."""

    def __init__(self) -> None:
        self.notice = Markup()
        """Says where the log is, once there has been a fault."""
        self._html = SHARED.macros("faults")

    def contain(self, doing: str, draw: Callable[[], Drawn], instead: Callable[[str], Drawn]) -> Drawn:
        """Returns what `draw` does or, if it raises, what `instead` makes of the sentence that says so."""
        try:  # a live update comes here for every card, and making a `contained` each time would show in its speed
            return draw()
        except Exception as error:  # noqa: BLE001  (the part ends here)
            fault = fault_of(doing, error)
            self.notice = self._html.notice(fault.details)
            return instead(fault.summary)

    def html(self, draw: Callable[[], str]) -> str:
        return self.contain("drawing this part of the page", draw, self._html.fault)

    def answer(self, draw: Callable[[], str], text: str) -> str:
        """Draws an answer, or shows it as the plain `text` if that fails."""
        return self.contain("formatting this answer", draw, lambda sentence: self._html.plain(sentence, text))

    def chart(self, draw: Callable[[], Chart]) -> dict[str, Any]:
        return vars(self.contain("drawing this chart", draw, Chart))
