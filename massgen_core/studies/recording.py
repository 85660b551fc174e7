"""The recorded study that ships with the product: a real one, with every run, in one file."""

import json
from pathlib import Path

from massgen_core import events as ev
from massgen_core.config.examples import FOLDER
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.gradebook import current_results, repriced
from massgen_core.studies.orders import stored_plan
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import Progress
from massgen_core.studies.results import result_of
from massgen_core.transfer.portable import read_portable, to_portable

RECORDED_ID = "recorded"
FILE = FOLDER / "recorded-study.json"


def add_recorded_study(store: Store, file: Path = FILE) -> None:
    """Stores the recorded study, unless it is there whole. Its cells have no settings, so no study reuses them."""
    studies = Studies(store)
    recorded = json.loads(file.read_bytes())
    plan, done = Plan.model_validate(recorded["plan"]), studies.results(RECORDED_ID)
    if len(done) == plan.runs:
        return
    studies.save(RECORDED_ID, plan.title, plan.model_dump_json())
    for cell in recorded["cells"]:
        if (slot := Slot(*cell["slot"][:3])) not in done:
            first, *rest = read_portable(json.dumps(cell["run"]).encode(), file.name).entries
            assert isinstance(first.event, ev.RunStarted)
            team = first.event.team.without_prices()  # they were assumed, and must not pass to the user's own runs
            start = ev.Entry(first.at, first.event.model_copy(update={"study": RECORDED_ID, "team": team}))
            state = store.add([start, *rest])
            result = repriced(result_of(state, plan.questions[slot.question], store), state, plan.mixes[slot.mix])
            studies.put_cell(RECORDED_ID, slot, "", result.run_id, result.as_stored())
    progress = Progress(status="completed", done=plan.runs, total=plan.runs)
    studies.save_progress(RECORDED_ID, progress.model_dump_json())


def as_recording(store: Store, study_id: str) -> str:
    """Returns the text of a recording of a finished study that has no judge."""
    plan = stored_plan(store, study_id)
    without_paths = {"mixes": {"__all__": {"config_path"}}}
    lines = []
    for slot, result in current_results(store, study_id, plan).runs.items():
        run = json.loads(to_portable(store, result.run_id))
        lines.append(json.dumps({"slot": slot, "run": run}, separators=(",", ":")))
    cells = ",\n".join(lines)
    return (
        f'{{"plan": {plan.model_dump_json(exclude=without_paths, exclude_defaults=True)},\n"cells": [\n{cells}\n]}}\n'
    )
