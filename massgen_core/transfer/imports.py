"""Imports a folder, a zip or a portable file into the store. A run that is there already is returned as it is."""

from pathlib import Path, PurePosixPath

from massgen_core.errors import InputError
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.text.formats import count
from massgen_core.transfer.checks import check_run
from massgen_core.transfer.layout import COORDINATION, COPY_AGAIN, METADATA, LogFolder, find_runs
from massgen_core.transfer.portable import OPENING_BYTES, check_size, read_portable
from massgen_core.transfer.trees import Folder, Tree, Zip
from massgen_core.transfer.upstream import read_run

_MOST_FAULTS_SHOWN = 10


class PartlyImportedError(InputError):
    """Some runs could not be read. The others are stored, and are in `runs`."""

    def __init__(self, runs: list[RunState], faults: list[str]) -> None:
        super().__init__(f"Imported {count(len(runs), 'run')}; {len(faults)} could not be read:\n{_listed(faults)}")
        self.runs, self.faults = runs, faults


def import_path(store: Store, path: Path) -> list[RunState]:
    """The runs in a MassGen log folder at any level, a zip of one, or a portable file. Raises `InputError`."""
    if (content := content_of(path)) is not None:
        return import_upload(store, path.name, content)
    try:
        return _import_logs(store, Folder(path))
    except OSError as error:
        raise InputError(_unreadable(error, str(path))) from None


def content_of(path: Path) -> bytes | None:
    """Reads a file that is within the limits. A folder has no content. Raises `InputError`."""
    try:
        if path.is_dir():
            return None
        if not path.is_file():
            raise InputError(f"There is no file or folder {path}. Check the path.")
        with path.open("rb") as file:
            check_size(path.name, path.stat().st_size, file.read(OPENING_BYTES))
        return path.read_bytes()
    except OSError as error:
        raise InputError(_unreadable(error, str(path))) from None


def import_upload(store: Store, name: str, content: bytes) -> list[RunState]:
    """The runs in a zip of MassGen logs or in a portable file. Raises `InputError`."""
    check_size(name, len(content), content)
    if not content:
        raise InputError(f"{name} is empty. Copy or export it again.")
    if content.startswith(b"PK") or name.lower().endswith(".zip"):
        return _import_logs(store, Zip(name, content))
    if not name.lower().endswith(".json") and not content.startswith(b"{"):
        raise InputError(f"{name} is not a zip or a portable .json run. For a MassGen log, import its whole folder.")
    entries, files, notes, inquiries = read_portable(content, name)
    for digest, attached in files.items():
        store.keep_file(digest, attached)
    return [add_with_notes(store, entries, notes, inquiries)]


def _import_logs(store: Store, tree: Tree) -> list[RunState]:
    places = find_runs(tree)
    if not places:
        raise InputError(
            f"{tree.name} holds no MassGen log: {COORDINATION} and {METADATA} are missing. "
            "Choose a log_<time> folder under .massgen/massgen_logs, or a zip of one."
        )
    runs: dict[str, RunState] = {}
    turns: dict[tuple[PurePosixPath, int] | None, RunState] = {}
    faults = []
    for place in places:
        follows = turns.get((place.turn[0], place.turn[1] - 1)) if place.turn else None
        try:
            run = _import_run(store, tree, place, follows)
            turns[place.turn] = runs[run.start.run_id] = run
        except InputError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(_unreadable(error, tree.describe(place.folder)))
    if faults and runs:
        raise PartlyImportedError(list(runs.values()), faults)
    if faults:
        raise InputError(_listed(faults))
    return list(runs.values())


def _import_run(store: Store, tree: Tree, place: LogFolder, follows: RunState | None) -> RunState:
    entries = read_run(tree, place, follows)
    check_run(entries, tree.describe(place.folder), COPY_AGAIN)
    return store.add(entries)


def _unreadable(error: OSError, name: str) -> str:
    return f"Cannot read {error.filename or name}: {error.strerror}. Check the path and its permissions."


def _listed(faults: list[str]) -> str:
    lines = faults[:_MOST_FAULTS_SHOWN]
    if len(faults) > len(lines):
        lines.append(f"…and {len(faults) - len(lines)} more.")
    return "\n".join(lines)
