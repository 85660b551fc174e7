"""Makes the talk on a run, a comparison or a study, and keeps what its presenter changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from massgen_core.analysis.hidden_names import HIDDEN_NAME, matcher, names_in
from massgen_core.analysis.notes import Notes
from massgen_core.errors import InputError
from massgen_core.findings.overview import findings_of
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import draft_named
from massgen_core.reports.reported_run import ReportedRun, ended_run
from massgen_core.reports.talks.edits import Amendment, Edits, amended, edited, outdated
from massgen_core.reports.talks.introduction import closing_slides, opening_slides
from massgen_core.reports.talks.of_comparison import comparison_slides
from massgen_core.reports.talks.of_live_run import live_slides
from massgen_core.reports.talks.of_run import ended_slides
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.reports.talks.poll import FIRST_POLL
from massgen_core.reports.talks.slides import Audience, Slide, Talk
from massgen_core.reports.talks.titles import prompt_title
from massgen_core.store import talks
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.text.formats import clipped

MOST_RUNS = 4

_MOST_TITLE_CHARS = 120


@dataclass(frozen=True)
class Handout:
    """A talk as it leaves the dashboard."""

    title: str
    slides: list[Slide]
    warning: str = ""


def run_talk(state: RunState, notes: Notes | None, audience: Audience) -> Talk:
    run = ReportedRun(state, notes).with_names_hidden(audience.is_blind)
    is_live = state.status == "running"
    slides = opening_slides(run)
    slides += live_slides(run, audience) if is_live else ended_slides(run, audience) + closing_slides(run)
    return Talk(prompt_title(state.start.prompt), tuple(slides), len(state.names) > 1, is_live)


def comparison_talk(runs: Sequence[tuple[RunState, Notes | None]], together: Notes | None, audience: Audience) -> Talk:
    shown = [ReportedRun(state, notes).with_names_hidden(audience.is_blind) for state, notes in runs]
    slides = comparison_slides(shown, together, audience)
    return Talk(prompt_title(shown[0].state.start.prompt), tuple(slides), can_hide_names=True)


def study_talk(store: Store, study_id: str) -> Talk:
    found = findings_of(store, study_id)
    return Talk(clipped(found.plan.title, _MOST_TITLE_CHARS), tuple(study_slides(found, store.final_answer)))


def is_study(store: Store, ids: Sequence[str]) -> bool:
    return len(ids) == 1 and bool(Studies(store).rows(ids[0]))


def talk_ids(store: Store, any_id: str, baseline: str | None) -> list[str]:
    """Lists what the talk on a run, a case study or a study is about. Two runs make a comparison."""
    if draft := draft_named(store, any_id, baseline):
        return [run_id for run_id in (draft.baseline, draft.run) if run_id]
    return [any_id]


def edits_of(store: Store, ids: Sequence[str]) -> Edits:
    return Edits.model_validate_json(talks.stored_edits(store, talks.talk_id(ids)))


def amend(store: Store, ids: Sequence[str], talk: Talk, change: Amendment) -> None:
    """Stores one change to a talk. `talk` is the unedited one."""

    def changed(stored: str) -> str:
        return amended(talk, Edits.model_validate_json(stored), change).model_dump_json(exclude_defaults=True)

    talks.change_edits(store, talks.talk_id(ids), changed)


def without_names(edits: Edits, states: Sequence[RunState]) -> Edits:
    """Hides the names of agents, models and teams in the presenter's own words."""
    pattern = matcher(names_in(state.team for state in states))
    edits = edits.model_copy(deep=True)
    for edit in edits.slides.values():
        for field in ("title", "lead", "text"):
            if words := getattr(edit, field):
                setattr(edit, field, pattern.sub(HIDDEN_NAME, words))
    return edits


def handout(store: Store, ids: Sequence[str]) -> Handout:
    """Gives the talk as its presenter has left it. A poll needs the dashboard, so only its result is kept."""
    votes = tuple(talks.poll_votes(store, talks.talk_id(ids)).values())
    talk, edits = _stored_talk(store, ids, Audience(votes=votes)), edits_of(store, ids)
    slides = [slide for slide in edited(talk, edits).shown if not slide.options]
    slides = [slide for slide in slides if slide.key not in ("poll-result", f"{FIRST_POLL}-result") or slide.figure]
    if not slides:
        raise InputError("Every slide of this talk is hidden. Open it in the dashboard, and show one.")
    stale = {slide.key for slide in outdated(talk, edits)}
    numbers = [str(number) for number, slide in enumerate(slides, 1) if slide.key in stale]
    warning = f"The finding has changed since you reworded slide {', '.join(numbers)}." if numbers else ""
    return Handout(talk.title, slides, warning)


def _stored_talk(store: Store, ids: Sequence[str], audience: Audience) -> Talk:
    if is_study(store, ids):
        return study_talk(store, ids[0])
    runs = [(ended_run(store, run_id), notes_on(store, run_id)) for run_id in dict.fromkeys(ids)]
    if len(runs) == 1:
        return run_talk(*runs[0], audience)
    return comparison_talk(runs, notes_on(store, *ids), audience)
