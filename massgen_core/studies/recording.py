"""The recorded study that ships with the product: a real one, with every run, in one file."""

import json
from pathlib import Path
from typing import Any

from massgen_core import events as ev
from massgen_core.config.examples import FOLDER
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.orders import save_plan, stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress, progress_of
from massgen_core.studies.results import Result
from massgen_core.transfer.portable import dump_portable, read_portable, shareable_entries

RECORDED_ID = "support"
FILE = FOLDER / "recorded-study.json"

_EARLIER_ID = "recorded"
"""An earlier release's recording stays in the stores of those who opened it."""


def is_a_recording(study_id: str) -> bool:
    return study_id in (RECORDED_ID, _EARLIER_ID)


def add_recorded_study(store: Store, file: Path = FILE) -> None:
    """Stores the recorded study, unless it is there whole. Its cells have no settings, so no study reuses them."""
    studies = Studies(store)
    done = studies.results(RECORDED_ID)
    if done and len(done) == progress_of(store, RECORDED_ID).total:
        return
    recorded = json.loads(file.read_bytes())
    save_plan(store, Plan.model_validate(recorded["plan"]), RECORDED_ID)
    for cell in recorded["cells"]:
        if (slot := Slot(*cell["slot"])) not in done:
            first, *rest = read_portable(json.dumps(cell["run"]).encode(), file.name).entries
            assert isinstance(first.event, ev.RunStarted)
            team = first.event.team.without_prices()  # they were assumed, and must not pass to the user's own runs
            store.add([ev.Entry(first.at, first.event.model_copy(update={"study": RECORDED_ID, "team": team})), *rest])
            result = Result.model_validate(cell["result"])
            studies.put_cell(RECORDED_ID, slot, "", result.run_id, result.as_stored())
    studies.save_progress(RECORDED_ID, Progress.model_validate(recorded["progress"]).model_dump_json())


def as_recording(store: Store, study_id: str) -> str:
    """Returns the text of a recording of a finished study. It has the judge's scores, but not the judge's own runs."""
    plan, progress = stored_plan(store, study_id), progress_of(store, study_id)
    lines = []
    for slot, result in current_results(store, study_id, plan).runs.items():
        entries = shareable_entries(store, result.run_id)
        run = dump_portable([each for each in entries if not isinstance(each.event, ev.ModelProgressed)])
        cell = {"slot": slot, "result": json.loads(result.as_stored()), "run": json.loads(run)}
        lines.append(json.dumps(cell, separators=(",", ":")))
    without_paths: dict[str, Any] = {"mixes": {"__all__": {"config_path"}}, "judge": {"config_path"}}
    planned = plan.model_dump_json(exclude=without_paths, exclude_defaults=True)
    ended = progress.model_dump_json(include={"status", "done", "total", "exams"})
    cells = ",\n".join(lines)
    return f'{{"plan": {planned},\n"progress": {ended},\n"cells": [\n{cells}\n]}}\n'
