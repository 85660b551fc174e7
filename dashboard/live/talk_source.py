"""Keeps a talk up to date with the store: with its run or study, its poll, and what its presenter has changed."""

import threading
from collections.abc import Callable, Sequence
from weakref import WeakValueDictionary

from dashboard import services
from dashboard.live.followers import follower
from dashboard.sharing import SHARING
from massgen_core.analysis.replay import hides_a_person
from massgen_core.errors import InputError
from massgen_core.findings.run.activity import activity
from massgen_core.protocol.state import RunState
from massgen_core.reports.talks import makers
from massgen_core.reports.talks.edits import LIVE, Amendment
from massgen_core.reports.talks.of_collection import Section
from massgen_core.reports.talks.of_live_run import growing_html
from massgen_core.reports.talks.slides import Audience, Slide, Talk
from massgen_core.store.readings import notes_on
from massgen_core.store.studies import Studies
from massgen_core.store.talks import poll_votes, talk_id
from massgen_core.studies.progress import progress_of

_NOT_HERE = "There is no such run or study. It may have been deleted."


class TalkSource:
    """One talk, which is made again only when what it shows has changed. It is safe to share between threads."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = list(ids)
        self.id = talk_id(ids)
        self.is_study = makers.is_study(services.store(), ids)
        self._runs = [] if self.is_study else [follower(services.run(each).start.run_id) for each in ids]
        self._guard = threading.Lock()
        self._made: dict[bool, tuple[object, Talk]] = {}
        """The latest talk, with the names hidden or not, and what it was made from."""
        self._sections: dict[bool, Section] = {}

    def sections(self, blind: bool = False, is_editing: bool = False, on_screen: str = "") -> list[Section]:
        return [self.section(blind)]

    def section(self, blind: bool) -> Section:
        """Returns the talk with its presenter's edits. It is the same object for as long as nothing has changed."""
        states = self.states()
        teams = tuple(state.team for state in states)
        unspoken = teams if blind or any(map(hides_a_person, states)) else ()
        edits = makers.edits_of(services.store(), self.ids)
        section = Section(self._unedited(blind, states), edits, tuple(self.ids), teams, unspoken=unspoken)
        if section != self._sections.get(blind):
            self._sections[blind] = section
        return self._sections[blind]

    def amend(self, change: Amendment) -> None:
        makers.amend(services.store(), self.ids, self._unedited(False, self.states()), change)

    def forget(self) -> None:
        """Has a study's talk made afresh, since its marks can be changed with no change in its progress."""
        if self.is_study:
            self._made.clear()

    def states(self) -> list[RunState]:
        store = services.store()
        states = [state for run in self._runs if store.exists(run.run_id) and (state := run.now())]
        if len(states) < len(self._runs) or (self.is_study and not Studies(store).rows(self.id)):
            raise InputError(_NOT_HERE)
        return states

    def _unedited(self, blind: bool, states: list[RunState]) -> Talk:
        store = services.store()
        if self.is_study:
            progress = progress_of(store, self.id)
            return self._kept(False, (progress.status, progress.done), lambda: makers.study_talk(store, self.id))
        audience = Audience(SHARING is not None, tuple(sorted(poll_votes(store, self.id).values())), blind)
        runs = list(zip(states, (run.notes for run in self._runs), strict=True))
        made_from = (audience, [(_moment(state), notes) for state, notes in runs])
        if len(runs) == 1:
            return self._kept(blind, made_from, lambda: makers.run_talk(*runs[0], audience))
        together = notes_on(store, *self.ids)
        return self._kept(blind, (made_from, together), lambda: makers.comparison_talk(runs, together, audience))

    def _kept(self, blind: bool, made_from: object, make: Callable[[], Talk]) -> Talk:
        with self._guard:
            kept = self._made.get(blind)
            if kept is None or kept[0] != made_from:
                kept = self._made[blind] = (made_from, make())
            return kept[1]


def _moment(state: RunState) -> object:
    """Returns a value that changes with all that a slide shows, apart from text that is arriving."""
    steps = [(len(step.calls), len(step.outcomes)) for step in state.steps]
    doing = [activity(state, agent).label for agent in state.names]
    asked = state.inquiries.finished() if state.inquiries.asked else state.inquiries
    return state.status, state.pause, state.notes, asked, state.winner, state.final, steps, doing


def growing(section: Section, slide: Slide) -> list[str]:
    """Returns the HTML of the text that is arriving in each of a slide's panels."""
    state = follower(section.run_id).now() if slide.key == LIVE and section.is_running else None
    return growing_html(slide, state) if state else []


_SOURCES: WeakValueDictionary[tuple[str, ...], TalkSource] = WeakValueDictionary()
_OPENING = threading.Lock()
"""Held while a source is opened, which can store a recording."""


def source_of(ids: Sequence[str]) -> TalkSource:
    """Returns the shared source of the talk on a study or on runs. Raises `InputError` if the ids name nothing."""
    try:
        with _OPENING:
            return _SOURCES.get(tuple(ids)) or _SOURCES.setdefault(tuple(ids), TalkSource(ids))
    except InputError:
        raise InputError(_NOT_HERE) from None
