"""A finished study with every run, as JSON: the one that ships with the product, and those in a collection's file.

A recording can be read, reported and presented, but not run or added to.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import NonNegativeInt

from massgen_core import events as ev
from massgen_core.config.examples import FOLDER
from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot, Studies
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import save_plan, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress, progress_of
from massgen_core.studies.results import Result
from massgen_core.transfer.masking import Masker
from massgen_core.transfer.portable import dump_portable, read_portable, shareable_entries
from massgen_core.transfer.privacy import disarmed, pathless
from massgen_core.validation import FailsFast

RECORDED_ID = "support"
FILE = FOLDER / "recorded-study.json"

_EARLIER_ID = "recorded"
"""An earlier release's recording stays in the stores of those who opened it."""
_SHARED = "shared-"


class _Cell(FailsFast):
    slot: tuple[NonNegativeInt, ...]
    result: Result
    run: dict[str, Any] | None = None


class _RecordingFile(FailsFast):
    plan: Plan
    progress: Progress
    cells: list[_Cell]


class Recording(NamedTuple):
    plan: Plan
    progress: Progress
    cells: list[tuple[Slot | PairSlot, Result, list[ev.Entry]]]


def is_packaged(study_id: str) -> bool:
    """Says whether it ships with the product, in which case its prices were assumed."""
    return study_id in (RECORDED_ID, _EARLIER_ID)


def is_a_recording(study_id: str) -> bool:
    return is_packaged(study_id) or study_id.startswith(_SHARED)


def shared_id(study_id: str) -> str:
    """Gives the id of a study's recording, which cannot be taken for a study that is run here."""
    return study_id if is_a_recording(study_id) else f"{_SHARED}{study_id}"


def add_recorded_study(store: Store, file: Path = FILE) -> None:
    """Stores the packaged study, unless it is there whole."""
    done = Studies(store).results(RECORDED_ID)
    if not done or len(done) != progress_of(store, RECORDED_ID).total:
        add_recording(store, RECORDED_ID, read_recording(json.loads(file.read_bytes()), file.name))


def read_recording(recorded: object, name: str) -> Recording:
    """Checks a recording's JSON, and makes it safe to store. Raises `ValidationError` or `InputError`."""
    file = _RecordingFile.model_validate(recorded)
    plan, cells = _with_teams(file.plan, lambda event: disarmed(event, name)), []
    ends = (len(plan.questions), plan.repeats, len(plan.mixes), len(plan.mixes))
    for cell in file.cells:
        entries = read_portable(json.dumps(cell.run).encode(), name).entries if cell.run else []
        run_id = entries[0].event.run_id if entries and isinstance(entries[0].event, ev.RunStarted) else ""
        fits = len(cell.slot) in (3, 4) and all(at < end for at, end in zip(cell.slot, ends, strict=False))
        if not fits or run_id != cell.result.run_id:
            raise InputError(f"{name} has a result that does not belong to its study. Export it again.")
        cells.append((Slot(*cell.slot) if len(cell.slot) == 3 else PairSlot(*cell.slot), cell.result, entries))
    return Recording(plan, file.progress, cells)


def add_recording(store: Store, study_id: str, recording: Recording) -> None:
    """Stores the cells that are not here yet. They have no settings, so no study reuses them."""
    studies = Studies(store)
    done = studies.results(study_id)
    save_plan(store, recording.plan, study_id)
    for slot, result, entries in recording.cells:
        if slot in done:
            continue
        if entries and isinstance(start := entries[0].event, ev.RunStarted):
            team = start.team.without_prices()  # they must not pass to the user's own runs
            store.add(
                [ev.Entry(entries[0].at, start.model_copy(update={"study": study_id, "team": team})), *entries[1:]]
            )
        studies.put_cell(study_id, slot, "", result.run_id, result.as_stored())
    studies.save_progress(study_id, recording.progress.model_dump_json())


def as_recording(store: Store, study_id: str) -> str:
    """Returns the text of a study's recording. It has a rubric's scores, but not the judge's runs that gave them."""
    plan, progress = stored_plan(store, study_id), progress_of(store, study_id)
    if progress.status == "running":
        raise InputError(f"The study “{plan.title}” is still going. Wait for it to end, or stop it.")
    folders = [store.home, *(mix.config_path.parent for mix in plan.teams if mix.config_path)]
    masker, lines = Masker(folders), []
    for slot, result in current_results(store, study_id, plan).cells:
        cell = {"slot": slot, "result": masker.value(json.loads(result.as_stored()))}
        if result.run_id:
            entries = shareable_entries(store, result.run_id)
            run = dump_portable([each for each in entries if not isinstance(each.event, ev.ModelProgressed)])
            cell["run"] = json.loads(run)
        lines.append(json.dumps(cell, separators=(",", ":")))
    plan = _with_teams(plan, lambda event: pathless([ev.Entry(0, event)], folders)[0].event)
    planned = plan.model_dump_json(exclude={"compared_with"}, exclude_defaults=True)
    ended = progress.model_dump_json(include={"status", "done", "total", "judgements", "exams"})
    cells = ",\n".join(lines)
    return f'{{"plan": {planned},\n"progress": {ended},\n"cells": [\n{cells}\n]}}\n'


def _with_teams(plan: Plan, change: Callable[[ev.Event], ev.Event]) -> Plan:
    """Does to each of a plan's teams what `change` does to a run's, and forgets the files that they came from."""

    def changed(mix: Mix) -> Mix:
        event = change(ev.TeamChanged(team=mix.team))
        assert isinstance(event, ev.TeamChanged)
        return Mix(name=mix.name, team=event.team)

    judges = list(map(changed, plan.judges))
    return plan.changed(mixes=list(map(changed, plan.mixes)), judge=next(iter(judges), None), other_judges=judges[1:])
