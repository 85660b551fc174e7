"""The `massgen import` command."""

from pathlib import Path

from massgen_core.analysis.record import run_record
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result
from massgen_core.findings.finding import plain
from massgen_core.findings.run.progress import narrate
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import PartlyImportedError, import_path


def import_runs(path: Path, as_json: bool) -> int:
    with Store() as store:
        try:
            states, fault = import_path(store, path), None
        except PartlyImportedError as error:
            states, fault = list(error.runs), error
    if as_json:
        print_json([run_record(state).model_dump(mode="json") for state in states])
    else:
        result("\n".join(f"{state.start.run_id}  {plain(narrate(state))}" for state in states))
    if fault:
        raise fault
    return 0
