"""Keeps a fault in drawing one part of a run's page to that part.

The part says what went wrong, but not where the log is: parts also go to viewers' phones and into exported files.
The path is in `Faults.notice` alone, which only the dashboard's own pages show.
"""

import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from markupsafe import Markup

from massgen_core.logfile import own_fault
from massgen_core.render.charts.style import Chart
from massgen_core.render.html.templates import SHARED

Drawn = TypeVar("Drawn")


class Faults:
    """The faults that one view has met. Each is logged once, however often its part is drawn again."""

    def __init__(self) -> None:
        self.notice = Markup()
        """Says where the log is, once there has been a fault."""
        self._html = SHARED.macros("faults")
        self._sentences: dict[tuple[object, ...], str] = {}

    def contain(self, doing: str, draw: Callable[[], Drawn], instead: Callable[[str], Drawn]) -> Drawn:
        """What `draw` returns or, if it raises, what `instead` makes of the sentence that says so."""
        try:
            return draw()
        except Exception as error:  # noqa: BLE001  (a part of a page ends here)
            return instead(self._sentence(doing, error))

    def html(self, draw: Callable[[], str]) -> str:
        return self.contain("drawing this part of the page", draw, self._html.fault)

    def answer(self, draw: Callable[[], str], text: str) -> str:
        """An answer that cannot be drawn is shown as the plain `text`."""
        return self.contain("formatting this answer", draw, lambda sentence: self._html.plain(sentence, text))

    def chart(self, draw: Callable[[], Chart]) -> dict[str, Any]:
        return vars(self.contain("drawing this chart", draw, Chart))

    def _sentence(self, doing: str, error: Exception) -> str:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        fault = (doing, type(error), frame.f_code, line)
        if fault not in self._sentences:
            what, _, where = own_fault(doing, error).partition(". ")
            self._sentences[fault] = f"{what}."
            self.notice = self._html.notice(where)
        return self._sentences[fault]
