"""Makes the talk on a run, a comparison, a study or a collection, and keeps what its presenter changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from massgen_core.analysis.notes import Notes
from massgen_core.errors import InputError
from massgen_core.findings.overview import findings_of
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import draft_named
from massgen_core.reports.library.collection import (
    ChangeItem,
    Collection,
    ComparisonItem,
    Item,
    LiveSlot,
    OwnSlide,
    RunItem,
    StudyItem,
    collection_with_id,
    is_collection,
)
from massgen_core.reports.reported_run import ReportedRun, ended_run
from massgen_core.reports.talks.edits import Amendment, Edits, amended, carried
from massgen_core.reports.talks.introduction import closing_slides, opening_slides
from massgen_core.reports.talks.of_collection import (
    RECORDING,
    Section,
    as_one_talk,
    left_out,
    own_section,
    title_section,
)
from massgen_core.reports.talks.of_comparison import comparison_slides
from massgen_core.reports.talks.of_live_run import live_slides
from massgen_core.reports.talks.of_run import ended_slides
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.reports.talks.slides import Audience, Slide, Talk
from massgen_core.reports.talks.titles import prompt_title
from massgen_core.store import talks
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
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
    """Says whether the ids name a study. The recorded one is stored the first time that it is asked for."""
    if list(ids) == [RECORDED_ID]:
        add_recorded_study(store)
    return len(ids) == 1 and bool(Studies(store).rows(ids[0]))


def talk_ids(store: Store, any_id: str, baseline: str | None) -> list[str]:
    """Lists what the talk on a run, a case study, a study or a collection is about. Two runs make a comparison."""
    if is_collection(any_id) and baseline:
        raise InputError("--baseline goes with a run's id. Leave it out.")
    if not is_collection(any_id) and (draft := draft_named(store, any_id, baseline)):
        return [run_id for run_id in (draft.baseline, draft.run) if run_id]
    return [any_id]


def edits_of(store: Store, ids: Sequence[str]) -> Edits:
    return Edits.model_validate_json(talks.stored_edits(store, talks.talk_id(ids)))


def change_edits(store: Store, ids: Sequence[str], change: Callable[[Edits], Edits]) -> None:
    def changed(stored: str) -> str:
        return change(Edits.model_validate_json(stored)).model_dump_json(exclude_defaults=True)

    talks.change_edits(store, talks.talk_id(ids), changed)


def amend(store: Store, ids: Sequence[str], talk: Talk, change: Amendment) -> None:
    """Stores one change to a talk. `talk` is the unedited one."""
    change_edits(store, ids, lambda edits: amended(talk, edits, change))


def carry_over(store: Store, rehearsal: str, run_id: str) -> None:
    """Gives a new run's talk the slides that were prepared for an earlier run of the same prompt and team."""
    if (prepared := edits_of(store, [rehearsal])) != Edits():
        change_edits(store, [run_id], lambda _: carried(prepared))


def item_ids(store: Store, item: Item) -> list[str]:
    """Lists what an item's talk is about. For a live slot, that is its rehearsal."""
    match item:
        case RunItem():
            return [item.run]
        case ComparisonItem():
            return list(dict.fromkeys(item.runs))
        case ChangeItem():
            return talk_ids(store, item.draft, None)
        case StudyItem():
            return [item.study]
        case LiveSlot():
            return [item.rehearsal]
        case OwnSlide():
            return []


def handout(store: Store, ids: Sequence[str]) -> Handout:
    """Gives the talk as its presenter has left it. A poll needs the dashboard, so only its result is kept."""
    if len(ids) == 1 and is_collection(ids[0]):
        sections = _stored_sections(store, collection_with_id(store, ids[0]))
    else:
        sections = [_stored_section(store, ids)]
    slides, warnings = [], []
    for section in sections:
        for key, slide in section.shown.items():
            if slide.key.startswith("poll") and not slide.figure:
                continue
            source = f"{RECORDING}. {slide.source}".strip() if section.slot == "recording" else slide.source
            slides.append(replace(slide, key=key, source=source))
        if section.trouble:
            warnings.append(f"{section.heading} is left out. {section.trouble}")
    if not slides:
        raise InputError("Every slide of this talk is hidden. Open it in the dashboard, and show one.")
    stale = {key for section in sections for key in section.outdated}
    if numbers := [str(number) for number, slide in enumerate(slides, 1) if slide.key in stale]:
        warnings.append(f"The finding has changed since you reworded slide {', '.join(numbers)}.")
    return Handout(sections[0].made.title, slides, " ".join(warnings))


def _stored_sections(store: Store, collection: Collection) -> list[Section]:
    edits = edits_of(store, [collection.id])
    sections = [title_section(collection, edits)]
    for number, item in enumerate(collection.items, 1):
        try:
            section = own_section(item, edits) if isinstance(item, OwnSlide) else _stored_item(store, item)
        except InputError as error:
            section = left_out(item.key, f"Item {number}", str(error))
        sections.append(replace(section, key=item.key, label=item.label))
    return as_one_talk(sections)


def _stored_item(store: Store, item: Item) -> Section:
    """Makes an item's section. A live slot has the run from the stage if that has its answer, or else the recording."""
    if not isinstance(item, LiveSlot):
        return _stored_section(store, item_ids(store, item))
    run_id = None if item.shows_recording else item.on_stage
    if run_id and store.exists(run_id) and store.state(run_id).status == "completed":
        return _stored_section(store, [run_id])
    return replace(_stored_section(store, [item.rehearsal]), slot="recording")


def _stored_section(store: Store, ids: Sequence[str]) -> Section:
    if is_study(store, ids):
        return Section(study_talk(store, ids[0]), edits_of(store, ids), tuple(ids))
    audience = Audience(votes=tuple(talks.poll_votes(store, talks.talk_id(ids)).values()))
    runs = [(ended_run(store, run_id), notes_on(store, run_id)) for run_id in dict.fromkeys(ids)]
    talk = run_talk(*runs[0], audience) if len(runs) == 1 else comparison_talk(runs, notes_on(store, *ids), audience)
    return Section(talk, edits_of(store, ids), tuple(ids), tuple(state.team for state, _ in runs))
