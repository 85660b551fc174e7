"""A collection as one file: its runs and studies whole, with what its author wrote and corrected."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic import Field, ValidationError

from massgen_core.analysis.corrections import MOST_CORRECTIONS, Correction
from massgen_core.analysis.notes import Notes
from massgen_core.config.limits import MAX_PORTABLE_BYTES
from massgen_core.errors import InputError
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import Draft, drafts
from massgen_core.reports.library.cases import draft_of, require_all, run_ids, study_findings
from massgen_core.reports.library.collection import (
    ChangeItem,
    Collection,
    Item,
    LiveSlot,
    OwnSlide,
    StudyItem,
    checked,
    collections,
    new_id,
)
from massgen_core.reports.reported_run import ended_run
from massgen_core.reports.talks.edits import Edits
from massgen_core.store import talks
from massgen_core.store.readings import StoredReading, add_with_notes, notes_on
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.recording import (
    RECORDED_ID,
    Recording,
    add_recording,
    as_recording,
    is_a_recording,
    read_recording,
    shared_id,
)
from massgen_core.text.formats import count
from massgen_core.transfer.layout import first_problem
from massgen_core.transfer.masking import Masker
from massgen_core.transfer.portable import COLLECTION_FORMAT, Portable, check_size, read_portable, to_portable
from massgen_core.validation import FailsFast

VERSION = 1

_EXPORT_AGAIN = "Export the collection again."


class _Reading(FailsFast):
    """What an analyst and people made of several runs' final answers."""

    runs: tuple[str, ...] = Field(min_length=2)
    notes: Notes | None
    corrections: tuple[Correction, ...] = Field(max_length=MOST_CORRECTIONS)


class _CollectionFile(FailsFast):
    format: str = COLLECTION_FORMAT
    version: int = Field(VERSION, ge=1, le=VERSION)
    collection: Collection
    drafts: list[Draft]
    talks: dict[str, Edits]
    readings: list[_Reading]
    runs: list[dict[str, Any]]
    studies: dict[str, dict[str, Any]]


class Imported(NamedTuple):
    collection: Collection
    runs: list[RunState]
    kept: int
    """How many case studies and talks had other edits here, which stay."""

    @property
    def sentence(self) -> str:
        sentence = f"Imported “{self.collection.title}”."
        if self.kept:
            sentence += (
                f" Where you had edits of your own, they stay in place of the file's: {count(self.kept, 'time')}."
            )
        return sentence


def to_file(store: Store, collection: Collection) -> str:
    """Writes a collection as JSON. Raises `InputError` if one of its runs is missing or has not ended."""
    require_all(store, collection)
    items = [item for item in collection.items if not isinstance(item, OwnSlide)]
    stored = {draft.id for draft in drafts(store)}
    written = {draft.id: draft for item in items if (draft := draft_of(store, item)) and draft.id in stored}
    attached = [draft.study for draft in written.values() if draft.study and Studies(store).rows(draft.study)]
    studies = {item.study for item in items if isinstance(item, StudyItem)}.union(attached)
    groups = list(filter(None, (tuple(run_ids(store, item)) for item in items)))
    runs = [ended_run(store, each).start.run_id for each in dict.fromkeys(each for group in groups for each in group)]
    talk_ids = [collection.id, *map(talks.talk_id, groups), *studies]
    edits = {each: Edits.model_validate_json(talks.stored_edits(store, each)) for each in talk_ids}
    unstaged = [
        each.model_copy(update={"on_stage": None, "shows_recording": False}) if isinstance(each, LiveSlot) else each
        for each in collection.items
    ]
    own = _CollectionFile(
        collection=collection.model_copy(update={"items": unstaged}),
        drafts=list(written.values()),
        talks={shared_id(each) if each in studies else each: it for each, it in edits.items() if it != Edits()},
        readings=list(_readings(store, groups)),
        runs=[],
        studies={},
    )
    file = _renamed(
        Masker([store.home]).value(own.model_dump(mode="json")), {each: shared_id(each) for each in studies}
    )
    file["runs"] = [json.loads(to_portable(store, each)) for each in runs]
    for study_id in sorted(studies - {RECORDED_ID}):  # every copy of the product has that one
        file["studies"][shared_id(study_id)] = json.loads(as_recording(store, study_findings(store, study_id).id))
    text = json.dumps(file)
    if len(text) > MAX_PORTABLE_BYTES:
        most = MAX_PORTABLE_BYTES // 1_000_000
        raise InputError(f"As one file, this collection would be over the limit of {most} MB. Split it in two.")
    return text


def _readings(store: Store, groups: Iterable[tuple[str, ...]]) -> Iterable[_Reading]:
    for group in groups:
        if len(set(group)) > 1 and (notes := notes_on(store, *group)):
            finished = notes.model_copy(update={"trouble": ""}) if notes.status == "done" else None
            yield _Reading(runs=group, notes=finished, corrections=notes.corrections)


def _renamed(value: Any, studies: dict[str, str]) -> Any:
    """Gives each field called "study" the id of that study's recording."""
    if isinstance(value, dict):
        return {
            key: studies.get(inner, inner) if key == "study" and isinstance(inner, str) else _renamed(inner, studies)
            for key, inner in value.items()
        }
    return [_renamed(inner, studies) for inner in value] if isinstance(value, list) else value


def import_collection(store: Store, name: str, content: bytes) -> Imported:
    """Stores a collection's file, all of which is checked first. Nothing that is here already is replaced."""
    file, runs, studies = _read(name, content)
    for run in runs:
        for digest, attached in run.files.items():
            store.keep_file(digest, attached)
    states = [add_with_notes(store, run.entries, run.notes, run.inquiries) for run in runs]
    for study_id, recording in studies.items():
        if not Studies(store).rows(study_id) or Studies(store).plan(study_id) == recording.plan.model_dump_json():
            add_recording(store, study_id, recording)
    for each in file.readings:
        reading = StoredReading(store, *each.runs)
        if each.notes and reading.notes() is None:
            reading.keep(each.notes)
        reading.correct(each.corrections)
    items, kept = _with_drafts(store, file)
    collection = _added(store, file.collection.model_copy(update={"items": items}))
    for talk, edits in file.talks.items():
        kept += _with_edits(store, collection.id if talk == file.collection.id else talk, edits) != edits
    return Imported(collection, states, kept)


def _read(name: str, content: bytes) -> tuple[_CollectionFile, list[Portable], dict[str, Recording]]:
    check_size(name, len(content), content)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != COLLECTION_FORMAT:
        raise InputError(f"{name} is not a collection's file, or it is incomplete. A single run is imported in Runs.")
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise InputError(f"{name} comes from a newer release. Upgrade MassGen Dashboard, then import it again.")
    try:
        file = _CollectionFile.model_validate(data)
        studies = {study_id: read_recording(each, name) for study_id, each in file.studies.items()}
    except ValidationError as error:
        raise InputError(f"{name}: {first_problem(error)}. {_EXPORT_AGAIN}") from None
    checked(file.collection)
    runs = [read_portable(json.dumps(each).encode(), name) for each in file.runs]
    known = {fold(run.entries).start.run_id for run in runs} | {*studies, RECORDED_ID, file.collection.id}
    about = [
        *(each for talk in file.talks for each in talk.split()),
        *(each for reading in file.readings for each in reading.runs),
        *(each for draft in file.drafts for each in (draft.run, draft.baseline) if each),
    ]
    if not known.issuperset(about) or not all(map(is_a_recording, studies)) or RECORDED_ID in studies:
        raise InputError(f"{name} has edits or results that belong to nothing in it. {_EXPORT_AGAIN}")
    return file, runs, studies


def _with_drafts(store: Store, file: _CollectionFile) -> tuple[list[Item], int]:
    """Stores the drafts about runs that have none here. Gives the items, and how many drafts gave way."""
    here, ids, kept = drafts(store), {}, 0
    for draft in file.drafts:
        same = (
            each for each in here if each.id == draft.id or (each.run, each.baseline) == (draft.run, draft.baseline)
        )
        own = next(same, None)
        ids[draft.id] = own.id if own else draft.id
        theirs = draft.model_copy(update={"id": ids[draft.id]})
        if own is None or own == Draft(id=own.id, run=draft.run, baseline=draft.baseline):
            theirs.save(store)
        else:
            kept += _renamed(own.model_dump(), {own.study or "": draft.study or ""}) != theirs.model_dump()
    items = [
        item.model_copy(update={"draft": ids.get(item.draft, item.draft)}) if isinstance(item, ChangeItem) else item
        for item in file.collection.items
    ]
    return items, kept


def _added(store: Store, collection: Collection) -> Collection:
    """Stores a collection, unless its like is here. One that differs from another with its id gets a new id."""
    here = collections(store)
    for each in here:
        if each.model_copy(update={"id": collection.id}) == collection:
            return each
    if any(each.id == collection.id for each in here):
        collection = collection.model_copy(update={"id": new_id()})
    collection.save(store)
    return collection


def _with_edits(store: Store, talk: str, edits: Edits) -> Edits:
    """Gives a talk these edits if it has none, and returns those that it then has."""

    def changed(stored: str) -> str:
        return edits.model_dump_json(exclude_defaults=True) if Edits.model_validate_json(stored) == Edits() else stored

    talks.change_edits(store, talk, changed)
    return Edits.model_validate_json(talks.stored_edits(store, talk))
