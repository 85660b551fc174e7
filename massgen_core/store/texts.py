"""Keeps each text of a run once, in the store and in the portable run alike.

An answer would otherwise stand in its reply, its submission, and the prompt of every agent that reads it. So a run's
texts are numbered, and a *packed* event holds the numbers of the pieces that spell each of its long fields:

    {"type": "answer_submitted", "agent": "ash", "version": 1, "text": [4]}
    {"type": "call_started", …, "spelled": [["user", [5, 0, 6, 4, 7, 3, 8]]]}

A field that holds plain text, as in the first formats, is read as it is.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, overload

from pydantic import FailFast, Field, TypeAdapter
from pydantic_core import from_json

from massgen_core import events as ev
from massgen_core.protocol.labels import split_at_answers

TextAt = Callable[[int], str]

_LONG_FIELDS = ("prompt", "text", "thinking")
_Role = Literal["system", "user", "assistant"]
_Numbers = Annotated[list[Annotated[int, Field(strict=True, ge=0)]], FailFast()]
_NUMBERS = TypeAdapter(_Numbers)
_SPELLED: TypeAdapter[list[tuple[_Role, _Numbers]]] = TypeAdapter(Annotated[list[tuple[_Role, _Numbers]], FailFast()])


class SpelledMessages(Sequence[ev.Message]):
    """A call's messages, as pieces that other calls share. Each is put together only when it is looked at."""

    def __init__(self, pieces: list[tuple[_Role, list[str]]]) -> None:
        self.pieces = pieces

    def __len__(self) -> int:
        return len(self.pieces)

    @overload
    def __getitem__(self, at: int) -> ev.Message: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[ev.Message, ...]: ...
    def __getitem__(self, at: int | slice) -> ev.Message | tuple[ev.Message, ...]:
        if isinstance(at, slice):
            return tuple(self)[at]
        role, pieces = self.pieces[at]
        return ev.Message(role=role, content="".join(pieces))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


class Texts:
    """The numbered texts of one run, for whoever writes it."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.all = list(known)
        self._numbers = {text: number for number, text in enumerate(self.all)}

    def spell(self, text: str) -> list[int]:
        return [self._number(piece) for piece in split_at_answers(text)]

    def pack(self, event: ev.Event) -> dict[str, Any]:
        # A team's defaults can change between releases, so it is written in full.
        has_team = isinstance(event, ev.RunStarted | ev.TeamChanged)
        fields = event.model_dump(mode="json", exclude={"messages"}, exclude_defaults=not has_team)
        packed = {"type": event.type, **fields}
        if isinstance(event, ev.TextStreamed):
            return packed
        for name in _LONG_FIELDS:
            if name in packed:
                packed[name] = self.spell(packed[name])
        if isinstance(event, ev.CallStarted):
            packed["spelled"] = self._spell_messages(event.messages)
        return packed

    def _spell_messages(self, messages: Sequence[ev.Message]) -> list[tuple[_Role, list[int]]]:
        if isinstance(messages, SpelledMessages):
            return [(role, [self._number(piece) for piece in pieces]) for role, pieces in messages.pieces]
        return [(message.role, self.spell(message.content)) for message in messages]

    def _number(self, piece: str) -> int:
        if piece not in self._numbers:
            self._numbers[piece] = len(self.all)
            self.all.append(piece)
        return self._numbers[piece]


def text_of(numbers: object, text_at: TextAt) -> str:
    return "".join(map(text_at, _NUMBERS.validate_python(numbers)))


def unpack(packed: dict[str, Any], text_at: TextAt) -> ev.Event:
    """Turns a packed event into a whole one. It raises `ValidationError`, and whatever `text_at` raises."""
    spelled = {name: text_of(packed[name], text_at) for name in _LONG_FIELDS if isinstance(packed.get(name), list)}
    event = ev.EVENT.validate_python(packed | spelled)
    if isinstance(event, ev.CallStarted) and "spelled" in packed:
        pieces = [(role, list(map(text_at, numbers))) for role, numbers in _SPELLED.validate_python(packed["spelled"])]
        return event.model_copy(update={"messages": SpelledMessages(pieces)})
    return event


def unpack_json(body: str, text_at: TextAt) -> ev.Event:
    """Unpacks an event from JSON. Streamed pieces, which are most of a long run, need no text and take a shortcut."""
    if body.startswith('{"type":"text_streamed"'):
        return ev.TextStreamed.model_validate_json(body)
    return unpack(from_json(body), text_at)
