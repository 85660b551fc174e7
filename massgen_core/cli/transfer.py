"""Moves runs in and out of the store."""

from pathlib import Path

from massgen_core.analysis.record import run_record
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result
from massgen_core.findings.run.narration import narrate, plain
from massgen_core.store.runs import Store
from massgen_core.system.atomic import write_file
from massgen_core.transfer.imports import PartlyImportedError, import_path
from massgen_core.transfer.portable import to_portable
from massgen_core.transfer.recordings import stored_run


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


def export_run(run_id: str, output: Path | None) -> int:
    with Store() as store:
        portable = to_portable(store, stored_run(store, run_id).start.run_id)
    if output is None:
        print(portable)
        return 0
    write_file(output, portable.encode())
    return 0
