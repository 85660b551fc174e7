"""What each item of a collection is about."""

from collections.abc import Sequence
from string import ascii_uppercase

from massgen_core.analysis.notes import Notes
from massgen_core.errors import InputError
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import Draft, draft_for, draft_named, draft_with_id
from massgen_core.reports.library.collection import (
    ChangeItem,
    Collection,
    ComparisonItem,
    Item,
    LiveSlot,
    RunItem,
    StudyItem,
    collection_with_id,
    is_collection,
)
from massgen_core.reports.reported_run import ended_run
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
from massgen_core.transfer.recordings import stored_run


def run_ids(store: Store, item: Item) -> list[str]:
    """Lists the runs that an item shows, a baseline first. A study's own are not among them."""
    if isinstance(item, ComparisonItem):
        return list(item.runs)
    draft = draft_of(store, item)
    return [each for each in (draft.baseline, draft.run) if each] if draft else []


def draft_of(store: Store, item: Item) -> Draft | None:
    """Gives the draft of an item that is a case study."""
    if isinstance(item, ChangeItem):
        return draft_with_id(store, item.draft)
    if isinstance(item, RunItem | LiveSlot):
        return draft_for(store, item.run if isinstance(item, RunItem) else item.rehearsal)
    return None


def study_findings(store: Store, study_id: str) -> Findings:
    if study_id == RECORDED_ID:
        add_recorded_study(store)
    return findings_of(store, study_id)


def obstacle(store: Store, item: Item) -> str:
    """Says why an item cannot be shown, or nothing if it can."""
    try:
        if isinstance(item, StudyItem) and item.study != RECORDED_ID:
            Studies(store).plan(item.study)
        statuses = [stored_run(store, each).status for each in run_ids(store, item)]
    except InputError:
        return "It has been deleted, or its run has. Take it out, or import it again."
    return "Its run has not ended. Wait for it, or stop it." if "running" in statuses else ""


def require_all(store: Store, collection: Collection) -> None:
    """Raises `InputError` for the first item that cannot be shown."""
    for number, item in enumerate(collection.items, 1):
        if why := obstacle(store, item):
            raise InputError(f"Number {number} in this collection cannot be shown. {why}")


def item_for(draft: Draft) -> Item:
    return ChangeItem(draft=draft.id) if draft.baseline or not draft.run else RunItem(run=draft.run)


def gathered(store: Store, ids: Sequence[str], baseline: str | None = None) -> Collection:
    """Gives the collection that some ids stand for. A collection among others adds its items."""
    if baseline and (len(ids) > 1 or is_collection(ids[0])):
        raise InputError("--baseline goes with one run's id. Leave it out.")
    named = {each: collection_with_id(store, each) for each in ids if is_collection(each)}
    items: list[Item] = []
    for any_id in dict.fromkeys(ids):
        if any_id in named:
            items += named[any_id].items
        elif any_id == RECORDED_ID or not (draft := draft_named(store, any_id, baseline)):
            items.append(StudyItem(study=any_id))
        else:
            for run_id in filter(None, (draft.run, draft.baseline)):
                ended_run(store, run_id)
            if baseline:
                draft.save(store)
            items.append(item_for(draft))
    whole = next(iter(named.values())) if len(named) == 1 else Collection(title="Case studies")
    return whole.model_copy(update={"items": items})


def compared(runs: Sequence[tuple[RunState, Notes | None]], together: Notes | None) -> ComparedRuns:
    """Sets runs side by side, each with its own notes, as "Team A", "Team B" and so on."""
    states, own_notes = zip(*runs, strict=True)
    names = {state.start.run_id: f"Team {letter}" for state, letter in zip(states, ascii_uppercase, strict=False)}
    return ComparedRuns(states, names, together, own_notes)
