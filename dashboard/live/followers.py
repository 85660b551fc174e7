"""Follows a run in the store, once however many are watching.

It reads only the store, so it works alike for a run in the engine, in a terminal, long finished or imported.
"""

import threading
import time
from dataclasses import replace
from weakref import WeakValueDictionary

from markupsafe import escape

from dashboard import services
from dashboard.elements import macros
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import History, disguised, hides_a_person, nameless_notes
from massgen_core.events import RunPaused
from massgen_core.faults import contained
from massgen_core.findings.runs_compared.what_if import against_original
from massgen_core.protocol.inbox import Item, waiting_pauses
from massgen_core.protocol.inquiries import NO_INQUIRIES
from massgen_core.protocol.seat import open_seats
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import Theme
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.run_parts import RunView, is_long
from massgen_core.store.inbox import inbox_of
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store, as_seen

_FRESH_S = 0.025
_PROBE_EVERY_S = 0.5
_NOTES_EVERY_S = 0.25
_PAGE_FIRST_S = 0.02
_HELD_S = 3


class Follower:
    """Keeps one run's state and renderings up to date. It is safe to share between threads."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self.history = History()
        self.notes: Notes | None = None
        """The analyst's notes, as of the latest `now`. They can come and grow long after the run has ended."""
        self.inbox: list[Item] = []
        self._inquiries = NO_INQUIRIES
        self._guard = threading.RLock()
        self._read_at = self._probed_at = self._notes_read_at = 0.0
        self._live = False
        self._now: RunState | None = None
        self._tracers: list[Tracer] = []
        self._abridged: dict[tuple[Theme, bool], tuple[RunState, Parts]] = {}
        self._views: dict[tuple[Theme, bool], RunView] = {}
        self._rendered: dict[tuple[Theme, bool], tuple[RunState, Parts]] = {}
        """The latest rendering for each theme, blind or not, with the state that it was made from."""

    def now(self, *, afresh: bool = False) -> RunState | None:
        """Returns the run, if there is one. It is the same object for as long as it and its notes are unchanged."""
        with self._guard:
            if afresh:
                self._probed_at = self._notes_read_at = 0
            if afresh or time.monotonic() - self._read_at >= _FRESH_S:
                self._read_at = time.monotonic()
                self._refresh()
            return self._now

    def at(self, moment: int | None) -> RunState | None:
        """Returns the run at an earlier moment, or else now."""
        with self._guard:
            now = self.now()
            return now if moment is None or moment >= len(self.history) else self._earlier(moment)

    def pausing(self) -> str:
        """Draws the button that pauses the run as it is now, or that takes back a request for that."""
        now = self._now
        if now is None or now.shown_status != "running" or now.winner or now.start.study:
            return ""
        return str(macros("conversation").pausing(bool(waiting_pauses(now, self.inbox))))

    def prepare(self, theme: Theme) -> None:
        """Starts rendering the run as it is now, in the background, for a page whose socket is about to connect."""

        def render() -> None:
            time.sleep(_PAGE_FIRST_S)
            with contained("getting a run's page ready", lambda _: None):  # the page's socket tries again
                if self.abridged(theme, traced=False):
                    self.abridged(theme, traced=True)
                else:
                    self.view(theme, None, False, self.new_view(theme))
            time.sleep(_HELD_S)  # a follower that nothing holds is forgotten

        threading.Thread(target=render, daemon=True).start()

    def new_view(self, theme: Theme) -> RunView:
        return RunView(theme, tracers=self._tracers, details=False)

    def abridged(self, theme: Theme, traced: bool) -> Parts | None:
        """Renders what is seen first of a long run. Returns `None` if the whole rendering is quick, or has been made.

        Tracing takes longest, so the browser lays out the parts without it meanwhile, and must not wait for the guard.
        """
        if (theme, False) in self._rendered:
            return None
        if kept := self._kept_abridged(theme, traced):
            return kept
        with self._guard:
            now = self.now()
            if now is None or not is_long(now) or hides_a_person(now):
                return None
            if kept := self._kept_abridged(theme, traced):
                return kept
            view = RunView(theme, tracers=self._tracers, abridged=True, details=False)
            parts = self._kept_abridged(theme, False) or view.parts(now, replayed=False, notes=self.notes)
            parts = parts | self._of_now(now) | {"at": None}
            if traced:
                parts |= view.evolution_part(now, self.notes)
            self._abridged[theme, traced] = (now, parts)
            return parts

    def view(self, theme: Theme, at: int | None, blind: bool, own_view: RunView) -> Parts | None:
        """Renders the run now, which all pages share, or at an earlier moment, which is drawn with `own_view`."""
        with self._guard:
            now = self.now()
            if now is None:
                return None
            if at is None or at >= len(self.history):
                return self._shared_rendering(now, theme, blind or hides_a_person(now))
            state = self._earlier(at)
            if blind := blind or hides_a_person(state):
                state = disguised(state)
            parts = own_view.parts(state, replayed=True, notes=self._notes_for(state, blind))
            return parts | self._of_now(now) | {"at": at, "against-original": "", "pausing": ""}

    def _earlier(self, moment: int) -> RunState:
        return replace(self.history.at(moment), inquiries=self._inquiries.until(moment))

    def _of_now(self, now: RunState) -> Parts:
        return {"status": now.status, "cue": cue(now, self.inbox), "pausing": self.pausing()}

    def _notes_for(self, state: RunState, blind: bool) -> Notes | None:
        if self.notes and self.history.latest and blind and state.status == "running":
            return nameless_notes(self.notes, self.history.latest.team)
        return self.notes

    def _kept_abridged(self, theme: Theme, traced: bool) -> Parts | None:
        made_from, parts = self._abridged.get((theme, traced), (None, None))
        return parts if made_from is self._now else None

    def _shared_rendering(self, now: RunState, theme: Theme, blind: bool) -> Parts:
        key = (theme, blind)
        if key in self._rendered:
            made_from, rendering = self._rendered[key]
            if made_from is now:
                return rendering
        if key not in self._views:
            self._views[key] = self.new_view(theme)
        state = disguised(now) if blind else now
        parts = self._views[key].parts(state, replayed=False, notes=self._notes_for(state, blind))
        parts |= self._of_now(now) | {"at": None, "against-original": escape(_against_original(now))}
        self._rendered[key] = (now, parts)
        return parts

    def _refresh(self) -> None:
        store = services.store()
        # Asked before reading, so that a run that ends in between is not taken for interrupted.
        if not self._live or self._read_at - self._probed_at >= _PROBE_EVERY_S:
            self._live = store.is_live(self.run_id)
            self._probed_at = self._read_at
        entries = store.entries(self.run_id, skip=len(self.history))
        self.history.extend(entries)
        if self.history.latest is None:
            return
        if entries and not self._live:  # it may have been resumed since it was asked
            self._live = store.is_live(self.run_id)
        has_news = self._has_news(store, is_urgent=any(isinstance(each.event, RunPaused) for each in entries))
        state = replace(as_seen(self.history.latest, self._live), inquiries=self._inquiries)
        if state.shown_status == "running":  # the clock goes on while nothing happens
            state = replace(state, updated_at=max(state.updated_at, time.time() // 1))
        before = self._now
        if has_news or entries or not before or (state.status, state.updated_at) != (before.status, before.updated_at):
            self._now = state

    def _has_news(self, store: Store, is_urgent: bool) -> bool:
        """Reads what is kept beside the events, and says whether that has changed. A reply that streams is urgent."""
        is_urgent = is_urgent or any(each.status == "asking" for each in self._inquiries.asked)
        if self._read_at - self._notes_read_at < _NOTES_EVERY_S and not is_urgent:
            return False
        self._notes_read_at, before = self._read_at, (self.notes, self.inbox, self._inquiries)
        latest = notes_on(store, self.run_id), inbox_of(store, self.run_id), store.inquiries(self.run_id)
        if latest == before:
            return False
        self.notes, self.inbox, self._inquiries = latest
        return True


def cue(state: RunState, inbox: list[Item]) -> str:
    """Gives a text that changes whenever the widgets around a run do: with its status, and with a person's turn."""
    turns = [f"turn {seat.step.index} {number}" for number, seat in enumerate(open_seats(state, inbox))]
    return " ".join([state.status, *turns])


@contained("comparing a what-if with its original", lambda _: "")
def _against_original(state: RunState) -> str:
    """Says how a finished what-if differs from the run it started from."""
    branch, store = state.start.branch, services.store()
    if branch is None or state.status == "running" or not store.exists(branch.run_id):
        return ""
    sentence = against_original(store.state(branch.run_id), state)
    return f"Against it: {sentence}" if sentence else ""


_FOLLOWERS: WeakValueDictionary[str, Follower] = WeakValueDictionary()


def follower(run_id: str) -> Follower:
    return _FOLLOWERS.setdefault(run_id, Follower(run_id))
