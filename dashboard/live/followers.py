"""Follows a run in the store, once however many are watching.

It reads only the store, so it works alike for a run in the engine, in a terminal, long finished or imported.
"""

import threading
import time
from dataclasses import replace
from weakref import WeakValueDictionary

from markupsafe import escape

from dashboard import services
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import History, disguised, nameless_notes
from massgen_core.faults import contained
from massgen_core.findings.runs_compared.what_if import against_original
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import Theme
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.run_parts import RunView, is_long
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store, as_seen

_FRESH_S = 0.025
_PROBE_EVERY_S = 0.5
_NOTES_EVERY_S = 0.25
_PAGE_FIRST_S = 0.02
_HELD_S = 3

Rendering = tuple[RunState, Parts]
"""A run as it is shown, which may be with its names hidden, and its parts."""


class Follower:
    """Keeps one run's state and renderings up to date. It is safe to share between threads."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self.history = History()
        self.notes: Notes | None = None
        """The analyst's notes, as of the latest `now`. They can come and grow long after the run has ended."""
        self._guard = threading.RLock()
        self._read_at = self._probed_at = self._notes_read_at = 0.0
        self._live = False
        self._now: RunState | None = None
        self._tracers: dict[bool, Tracer] = {}
        self._abridged: dict[tuple[Theme, bool], tuple[RunState, Parts]] = {}
        self._views: dict[tuple[Theme, bool], RunView] = {}
        self._rendered: dict[tuple[Theme, bool], tuple[RunState, Rendering]] = {}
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
            return now if moment is None or moment >= len(self.history) else self.history.at(moment)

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
        return RunView(theme, tracers=self._tracers)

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
            if now is None or not is_long(now):
                return None
            if kept := self._kept_abridged(theme, traced):
                return kept
            view = RunView(theme, tracers=self._tracers, abridged=True)
            parts = self._kept_abridged(theme, False) or view.parts(now, replayed=False, notes=self.notes)
            parts = parts | {"status": now.status, "at": None}
            if traced:
                parts |= view.evolution_part(now, self.notes)
            self._abridged[theme, traced] = (now, parts)
            return parts

    def view(self, theme: Theme, at: int | None, blind: bool, own_view: RunView) -> Rendering | None:
        """Renders the run now, which all pages share, or at an earlier moment, which is drawn with `own_view`."""
        with self._guard:
            now = self.now()
            if now is None:
                return None
            if at is None or at >= len(self.history):
                return self._shared_rendering(now, theme, blind)
            state = self.history.at(at)
            if blind:
                state = disguised(state)
            parts = own_view.parts(state, replayed=True, notes=self._notes_for(state, blind))
            return state, parts | {"status": now.status, "at": at, "against-original": ""}

    def _notes_for(self, state: RunState, blind: bool) -> Notes | None:
        if self.notes and self.history.latest and blind and state.status == "running":
            return nameless_notes(self.notes, self.history.latest.team)
        return self.notes

    def _kept_abridged(self, theme: Theme, traced: bool) -> Parts | None:
        made_from, parts = self._abridged.get((theme, traced), (None, None))
        return parts if made_from is self._now else None

    def _shared_rendering(self, now: RunState, theme: Theme, blind: bool) -> Rendering:
        key = (theme, blind)
        if key in self._rendered:
            made_from, rendering = self._rendered[key]
            if made_from is now:
                return rendering
        if key not in self._views:
            self._views[key] = self.new_view(theme)
        state = disguised(now) if blind else now
        parts = self._views[key].parts(state, replayed=False, notes=self._notes_for(state, blind))
        parts |= {"status": now.status, "at": None, "against-original": escape(_against_original(now))}
        self._rendered[key] = (now, (state, parts))
        return state, parts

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
        state = as_seen(self.history.latest, self._live)
        if state.status == "running":  # the clock goes on while nothing happens
            state = replace(state, updated_at=max(state.updated_at, time.time() // 1))
        before = self._now
        if self._has_new_notes(store):
            self._now = replace(state)  # a new object, since renderings are kept by it
        elif entries or not before or (state.status, state.updated_at) != (before.status, before.updated_at):
            self._now = state

    def _has_new_notes(self, store: Store) -> bool:
        if self._read_at - self._notes_read_at < _NOTES_EVERY_S:
            return False
        self._notes_read_at = self._read_at
        notes = notes_on(store, self.run_id)
        if notes == self.notes:
            return False
        self.notes = notes
        return True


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
