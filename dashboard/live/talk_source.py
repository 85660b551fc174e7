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
from massgen_core.reports.talks.edits import Edits, edited
from massgen_core.reports.talks.of_live_run import growing_html
from massgen_core.reports.talks.slides import Audience, Slide, Talk
from massgen_core.store.readings import notes_on
from massgen_core.store.talks import poll_votes, talk_id
from massgen_core.studies.progress import progress_of

_NOT_HERE = "There is no such run or study. It may have been deleted, or the link is incomplete."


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

    def talk(self, blind: bool) -> Talk:
        """Returns the talk as it is presented, with the presenter's edits."""
        edits = self.edits()
        if not self.is_study and (blind or any(map(hides_a_person, self._states()))):
            edits = makers.without_names(edits, self._states())
        return edited(self.unedited(blind), edits)

    def edits(self) -> Edits:
        return makers.edits_of(services.store(), self.ids)

    def unedited(self, blind: bool = False) -> Talk:
        store = services.store()
        if self.is_study:
            progress = progress_of(store, self.id)
            return self._kept(False, (progress.status, progress.done), lambda: makers.study_talk(store, self.id))
        audience = Audience(SHARING is not None, tuple(sorted(poll_votes(store, self.id).values())), blind)
        runs = list(zip(self._states(), (run.notes for run in self._runs), strict=True))
        made_from = (audience, [(_moment(state), notes) for state, notes in runs])
        if len(runs) == 1:
            return self._kept(blind, made_from, lambda: makers.run_talk(*runs[0], audience))
        together = notes_on(store, *self.ids)
        return self._kept(blind, (made_from, together), lambda: makers.comparison_talk(runs, together, audience))

    def growing(self, slide: Slide) -> list[str]:
        """Returns the HTML of the text that is arriving in each of a slide's panels."""
        return growing_html(slide, self._states()[0]) if slide.key == "live" else []

    def forget(self) -> None:
        """Has the talk made afresh, since a study's marks can be changed with no change in its progress."""
        self._made.clear()

    def _kept(self, blind: bool, made_from: object, make: Callable[[], Talk]) -> Talk:
        with self._guard:
            kept = self._made.get(blind)
            if kept is None or kept[0] != made_from:
                kept = self._made[blind] = (made_from, make())
            return kept[1]

    def _states(self) -> list[RunState]:
        states = [state for run in self._runs if services.store().exists(run.run_id) and (state := run.now())]
        if len(states) < len(self._runs):
            raise InputError(_NOT_HERE)
        return states


def _moment(state: RunState) -> object:
    """Returns a value that changes with all that a slide shows, apart from text that is arriving."""
    steps = [(len(step.calls), len(step.outcomes)) for step in state.steps]
    doing = [activity(state, agent).label for agent in state.names]
    asked = state.inquiries.finished() if state.inquiries.asked else state.inquiries
    return state.status, state.pause, state.notes, asked, state.winner, state.final, steps, doing


_SOURCES: WeakValueDictionary[tuple[str, ...], TalkSource] = WeakValueDictionary()


def talk_source(asked: Sequence[str]) -> TalkSource:
    """Returns the shared source of the talk on these ids. Raises `InputError` if they name nothing."""
    ids = tuple(dict.fromkeys(asked))
    if not 1 <= len(ids) <= makers.MOST_RUNS:
        raise InputError(f"A talk is made of a study, or of one to {makers.MOST_RUNS} runs. The link is incomplete.")
    try:
        return _SOURCES.get(ids) or _SOURCES.setdefault(ids, TalkSource(ids))
    except InputError:
        raise InputError(_NOT_HERE) from None
