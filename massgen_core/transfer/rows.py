"""A run's events as the rows of a portable file, and back.

A row is `{"at": seconds, "event": packed event}`, packed as `store/texts.py` describes. A streamed reply arrives in
hundreds of pieces, which would be many times its own size in that form. So the row that starts a call also has
`"stream": [text, thinking]`, which spells all that it streamed, and each piece is the short row

    [time, which started call from 0, characters of text, characters of thinking]

Its time is in milliseconds since the row before if it is a whole number, and otherwise in seconds since 1970. The
last number is left out if it is 0.
"""

from collections.abc import Sequence
from io import StringIO
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from massgen_core import events as ev
from massgen_core.config.limits import MAX_PORTABLE_BYTES, MAX_UPLOAD_BYTES
from massgen_core.store.texts import Texts, text_of, unpack
from massgen_core.validation import FailsFast

_Count = Annotated[int, Field(strict=True, ge=0, le=MAX_PORTABLE_BYTES)]
_Time = Annotated[int, Field(strict=True, ge=-(10**12), le=10**12)] | Annotated[float, Field(strict=True)]
_PIECE: TypeAdapter[tuple[int | float, int, int, int]] = TypeAdapter(tuple[_Time, _Count, _Count, _Count])

# A few numbers can spell a great deal. A real answer is spelled three times outside prompts, and prompts stay pieces.
_MOST_CHARS_IN_ALL = 3 * MAX_PORTABLE_BYTES
_MOST_CHARS_IN_A_ROW = MAX_UPLOAD_BYTES


class RowError(ValueError):
    """A row is wrong. The message says how, for people."""


class _EventRow(FailsFast):
    at: float
    event: dict[str, Any]
    stream: tuple[Any, Any] = ([], [])


def to_rows(entries: Sequence[ev.Entry], texts: Texts) -> list[Any]:
    rows: list[Any] = []
    streams: list[tuple[dict[str, Any], list[ev.TextStreamed]]] = []
    latest_attempt: dict[str, int] = {}
    before_s = 0.0
    for entry in entries:
        event = entry.event
        if isinstance(event, ev.TextStreamed) and event.call in latest_attempt and not event.searches:
            number = latest_attempt[event.call]
            streams[number][1].append(event)
            short = [_time_since(before_s, entry.at), number, len(event.text)]
            rows.append([*short, len(event.thinking)] if event.thinking else short)
        else:
            rows.append({"at": entry.at, "event": texts.pack(event)})
        if isinstance(event, ev.CallStarted):
            latest_attempt[event.call] = len(streams)
            streams.append((rows[-1], []))
        before_s = entry.at
    for row, pieces in streams:
        if pieces:
            text, thinking = "".join(piece.text for piece in pieces), "".join(piece.thinking for piece in pieces)
            row["stream"] = [texts.spell(text), texts.spell(thinking)]
    return rows


class RowReader:
    """Reads the rows of one file, in order. Raises `RowError` or `ValidationError` at one that is wrong."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._streams: list[tuple[str, StringIO, StringIO]] = []
        self._before_s = 0.0
        self._chars_in_all = self._chars_in_row = 0

    def entry(self, row: object) -> ev.Entry:
        entry = self._piece(row) if isinstance(row, list) else self._whole(_EventRow.model_validate(row))
        self._before_s = entry.at
        return entry

    def _whole(self, row: _EventRow) -> ev.Entry:
        self._chars_in_row = 0
        event = unpack(row.event, self._text_at)
        if isinstance(event, ev.CallStarted):
            self._chars_in_row = 0
            text, thinking = (StringIO(text_of(numbers, self._text_at), newline="") for numbers in row.stream)
            self._streams.append((event.call, text, thinking))
        self._chars_in_all += self._chars_in_row
        if self._chars_in_all > _MOST_CHARS_IN_ALL:
            raise RowError(f"the run's texts come to more than {_MOST_CHARS_IN_ALL:,} characters")
        return ev.Entry(row.at, event)

    def _piece(self, row: list[object]) -> ev.Entry:
        time, number, text_chars, thinking_chars = _PIECE.validate_python([*row, 0] if len(row) == 3 else row)
        if number >= len(self._streams):
            raise RowError("its call has not started")
        call, text, thinking = self._streams[number]
        piece = ev.TextStreamed(call=call, text=text.read(text_chars), thinking=thinking.read(thinking_chars))
        at = ev.whole_ms(self._before_s + time / 1000) if isinstance(time, int) else time
        return ev.Entry(at, piece)

    def _text_at(self, number: int) -> str:
        if number >= len(self._texts):
            raise RowError(f"it refers to text {number}, which is missing")
        self._chars_in_row += len(self._texts[number])
        if self._chars_in_row > _MOST_CHARS_IN_A_ROW:
            raise RowError(f"its text is longer than {_MOST_CHARS_IN_A_ROW:,} characters")
        return self._texts[number]


def _time_since(before_s: float, at: float) -> int | float:
    since_ms = round((at - before_s) * 1000)
    return since_ms if ev.whole_ms(before_s + since_ms / 1000) == at else float(at)
