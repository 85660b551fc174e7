"""The `massgen import` command."""

from pathlib import Path

from massgen_core.analysis.record import run_record
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result, say
from massgen_core.findings.finding import plain
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import PartlyImportedError, content_of, import_path, import_upload
from massgen_core.transfer.portable import holds_a_collection


def import_runs(path: Path, as_json: bool) -> int:
    with Store() as store:
        try:
            states, fault = _imported(store, path), None
        except PartlyImportedError as error:
            states, fault = list(error.runs), error
    if as_json:
        print_json([run_record(state).model_dump(mode="json") for state in states])
    else:
        result("\n".join(f"{state.start.run_id}  {plain(narrate(state))}" for state in states))
    if fault:
        raise fault
    return 0


def _imported(store: Store, path: Path) -> list[RunState]:
    content = content_of(path)
    if content is None:
        return import_path(store, path)
    if not holds_a_collection(content):
        return import_upload(store, path.name, content)
    from massgen_core.reports.library.portable import import_collection  # slow to import

    imported = import_collection(store, path.name, content)
    say(f"{imported.sentence} Its id is {imported.collection.id}")
    return imported.runs
