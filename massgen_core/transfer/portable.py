"""The portable run: one JSON file with a run's events and attached files, which any other copy can import."""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from pydantic import Field, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from massgen_core import events as ev
from massgen_core.analysis.corrections import MOST_CORRECTIONS, Correction, Marked, Regrouped
from massgen_core.analysis.notes import Notes, texts_of, with_corrections
from massgen_core.config.limits import MAX_PORTABLE_BYTES, MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.protocol.inquiries import NO_INQUIRIES, Inquiries
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.store.texts import Texts
from massgen_core.transfer.checks import check_inquiries, check_run
from massgen_core.transfer.layout import first_problem
from massgen_core.transfer.privacy import disarmed, pathless
from massgen_core.transfer.rows import RowError, RowReader, to_rows
from massgen_core.transfer.trees import TOO_LARGE
from massgen_core.validation import FailsFast

FORMAT = "massgen-dashboard-run"
VERSION = 3
"""The latest version. A run in which nobody took part is written as version 2, which older releases read too."""
HEADER = f'{{"format": "{FORMAT}"'.encode()
"""How every exported run begins."""
COLLECTION_FORMAT = "massgen-dashboard-collection"
OPENING_BYTES = 200

_OVER_THE_LIMIT = f"over the limit of {MAX_PORTABLE_BYTES // 1_000_000} MB"
_EXPORT_AGAIN = "Export the run again with: massgen export ID --format json -o FILE"


class Portable(NamedTuple):
    entries: list[ev.Entry]
    files: dict[str, bytes]
    """Attached images and PDFs, by their SHA-256."""
    notes: Notes | None
    """The analyst's notes and people's corrections, if there are any."""
    inquiries: Inquiries = NO_INQUIRIES


class _PortableFile(FailsFast):
    texts: list[str] = []
    events: list[Any]
    files: dict[str, str] = {}
    reading: Notes | None = None
    corrections: list[Correction] = Field(default=[], max_length=MOST_CORRECTIONS)
    inquiries: Inquiries = NO_INQUIRIES


def to_portable(store: Store, run_id: str) -> str:
    """A stored run as the text of a portable file."""
    state = store.state(run_id)
    files = {each.sha256: store.file(each.sha256) for each in state.attachments if each.sha256}
    return dump_portable(
        store.entries(run_id), files, notes_on(store, run_id), _folders_of(store, run_id), state.inquiries
    )


def shareable_entries(store: Store, run_id: str) -> list[ev.Entry]:
    """A stored run's events, as a portable file would have them."""
    return pathless(store.entries(run_id), _folders_of(store, run_id))


def _folders_of(store: Store, run_id: str) -> list[Path]:
    config = store.config_path(run_id)
    return [store.home, config.parent] if config else [store.home]


def dump_portable(
    entries: Sequence[ev.Entry],
    files: Mapping[str, bytes] = MappingProxyType({}),
    notes: Notes | None = None,
    folders: Iterable[Path] = (),
    inquiries: Inquiries = NO_INQUIRIES,
) -> str:
    """Writes events, attached files and the analyst's notes as a portable file, with no path under `folders`."""
    texts = Texts()
    rows = to_rows(pathless(entries, folders), texts)
    encoded = json.dumps({digest: base64.b64encode(content).decode() for digest, content in files.items()})
    # A line for each text and each event keeps it readable in a diff.
    text_lines = ",\n".join(map(json.dumps, texts.all))
    row_lines = ",\n".join(_compact(row) for row in rows)
    asked = inquiries.finished()
    asked_lines = f',\n"inquiries": {json.dumps(asked.model_dump(mode="json"))}' if asked != NO_INQUIRIES else ""
    has_people = any(isinstance(each.event, ev.NoteGiven | ev.RunPaused) for each in entries)
    version = VERSION if has_people or asked_lines else 2
    document = (
        f'{HEADER.decode()}, "version": {version}, "texts": [\n{text_lines}\n], "events": [\n{row_lines}\n], '
        f'"files": {encoded}{_reading(notes)}{_corrections(notes)}{asked_lines}}}\n'
    )
    if len(document) > MAX_PORTABLE_BYTES:
        raise InputError(
            f"As a portable file, this run would be {_OVER_THE_LIMIT}, so it could not be imported. Export it as a "
            "case study, or copy the data folder."
        )
    return document


def _reading(notes: Notes | None) -> str:
    """The file's "reading" field. The reason why a reading failed is left out, since it can name a path."""
    if notes is None or not notes.notes:
        return ""
    status = "done" if notes.status == "done" else "stopped"
    data = notes.model_copy(update={"status": status, "trouble": ""}).model_dump(mode="json", exclude_defaults=True)
    return f',\n"reading": {json.dumps(data, separators=(",", ":"))}'


def _corrections(notes: Notes | None) -> str:
    lines = ",\n".join(json.dumps(each.model_dump(mode="json")) for each in notes.corrections) if notes else ""
    return f',\n"corrections": [\n{lines}\n]' if lines else ""


def _compact(row: Any) -> str:
    """A row as JSON with no spaces, unless it holds a team, which is the part that people read."""
    has_team = isinstance(row, dict) and "team" in row["event"]
    return json.dumps(row) if has_team else json.dumps(row, separators=(",", ":"))


def holds_a_collection(content: bytes) -> bool:
    """Tells a collection's file without parsing it. Within a text, these quotation marks would be escaped."""
    return bool(re.search(rf'"format"\s*:\s*"{COLLECTION_FORMAT}"'.encode(), content))


def check_size(name: str, size_bytes: int, opening: bytes) -> None:
    """Refuses a file past its limit, from its size and first bytes alone."""
    if opening.startswith(HEADER) or holds_a_collection(opening):
        if size_bytes > MAX_PORTABLE_BYTES:
            raise InputError(f"{name} is {_OVER_THE_LIMIT}. Export it again with this release, which writes less.")
    elif size_bytes > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} is {TOO_LARGE}. Import the log's folder instead, or zip one run at a time.")


def read_portable(content: bytes, name: str) -> Portable:
    """A portable file's run, checked and safe to store. `name` is the file's name in messages."""
    document = _document(content, name)
    reader, entries = RowReader(document.texts), []
    for number, row in enumerate(document.events, 1):
        try:
            entry = reader.entry(row)
        except ValidationError as error:
            raise InputError(f"{name}, event {number}: {first_problem(error)}. {_EXPORT_AGAIN}") from None
        except RowError as error:
            raise InputError(f"{name}, event {number}: {error}. {_EXPORT_AGAIN}") from None
        entries.append(ev.Entry(entry.at, disarmed(entry.event, name)))
    check_run(entries, name, _EXPORT_AGAIN)
    state = fold(entries)
    check_inquiries(document.inquiries, state, name, _EXPORT_AGAIN)
    files = {each.sha256: _attached(each, document, name) for each in state.attachments if each.sha256}
    _check_corrections(document.corrections, state, name)
    reading = document.reading and document.reading.model_copy(update={"is_read": True})
    return Portable(entries, files, with_corrections(reading, document.corrections), document.inquiries)


def _check_corrections(corrections: Sequence[Correction], state: RunState, name: str) -> None:
    lengths = {text.key: len(text.text) for text in texts_of(state)}
    for number, each in enumerate(corrections, 1):
        if isinstance(each, Marked | Regrouped) and not 0 <= each.span[0] <= each.span[1] <= lengths.get(
            each.answer, -1
        ):
            raise InputError(f"{name}, correction {number}: the run has no such answer or sentence. {_EXPORT_AGAIN}")


def _document(content: bytes, name: str) -> _PortableFile:
    check_size(name, len(content), content)
    if holds_a_collection(content):
        raise InputError(f"{name} is a collection. Import it in the Library.")
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). {_EXPORT_AGAIN}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} cannot be read as JSON in UTF-8. {_EXPORT_AGAIN}") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(
            f'{name} is not a portable run: "format": "{FORMAT}" is missing. For a MassGen log, import its whole '
            "folder or a zip of it. For a run made here, use: massgen export ID --format json -o FILE"
        )
    version = data.get("version")
    if not isinstance(version, int | float) or not version >= 1:
        raise InputError(f'{name} needs a "version" that is a number, without quotes. {_EXPORT_AGAIN}')
    if version > VERSION:
        raise InputError(
            f"{name} is in version {version} of the format, and this MassGen Dashboard reads up to version {VERSION}. "
            "Upgrade MassGen Dashboard, then import it again."
        )
    try:
        to_json(data)
    except PydanticSerializationError:
        raise InputError(f"{name} has a text or an event that is not valid Unicode. {_EXPORT_AGAIN}") from None
    try:
        return _PortableFile.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{name}: {first_problem(error)}. {_EXPORT_AGAIN}") from None


def _attached(attachment: ev.Attachment, document: _PortableFile, name: str) -> bytes:
    if attachment.sha256 not in document.files:
        raise InputError(f"{name} is missing the attached file {attachment.name}. {_EXPORT_AGAIN}")
    try:
        content = base64.b64decode(document.files[attachment.sha256])
    except ValueError:
        content = b""
    if sha256(content).hexdigest() != attachment.sha256:
        raise InputError(f"{name} has a damaged copy of the attached file {attachment.name}. {_EXPORT_AGAIN}")
    return content
