"""Stored runs as the rows of a list, each with its card.

A card needs its whole run, which can take long to read. So a thread makes them, and a row is shown without its card
for as long as that is not ready.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from cachetools import LRUCache
from markupsafe import Markup

from dashboard import services
from dashboard.elements import day_and_time, macros
from massgen_core.analysis.summary import RunSummary
from massgen_core.errors import InputError
from massgen_core.faults import contained
from massgen_core.render.html.case_cards import CaseCard, run_card
from massgen_core.store.readings import notes_on, readings_stamp

_USUAL_S = 0.4
_MOST_KEPT = 5000

_maker = ThreadPoolExecutor(1, "cards")
_guard = threading.Lock()
_cards = LRUCache[tuple[str, int], Future[CaseCard]](_MOST_KEPT)


def cards_of(runs: Sequence[RunSummary], most_s: float | None = _USUAL_S) -> dict[str, CaseCard]:
    """Gives the cards that are ready within `most_s`, by their runs' ids."""
    asked = {run.id: _asked_for(run) for run in runs}
    wait(asked.values(), most_s)
    return {run_id: card.result() for run_id, card in asked.items() if card.done()}


def run_row(run: RunSummary, card: CaseCard | None) -> Markup:
    """Returns a run's row, which links to its page."""
    return Markup(macros("pages").run_row(run, card, day_and_time(run.started_at)))


def _asked_for(run: RunSummary) -> Future[CaseCard]:
    made_from = (run.model_dump_json(exclude={"title"}), readings_stamp(services.store(), run.id))
    with _guard:
        key = (run.id, hash(made_from))
        if key not in _cards:
            _cards[key] = _maker.submit(_card, run.id)
        return _cards[key]


@contained("reading this run", lambda fault: CaseCard("Its conclusion cannot be shown", fault.message, "", ""))
def _card(run_id: str) -> CaseCard:
    store = services.store()
    try:
        return run_card(store.state(run_id), notes_on(store, run_id))
    except InputError:
        return CaseCard("It has been deleted", "", "", "")
