"""Turns a record of JSON or Parquet into cells: text, a list, a set of choices or a chat."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from massgen_core.questions.names import NESTING_FIELDS, is_named, own_name
from massgen_core.text.formats import storable

_TEXT_FIELDS = ("text", "choices", "content", "value", "option", "answer")
_LABEL_FIELDS = ("label", "key", "letter", "id")
_SCORE_FIELDS = ("labels", "scores", "score", "correct", "iscorrect")


@dataclass(frozen=True)
class Unusable:
    """A cell without text, which is a fault only if its column is used."""

    cause_and_fix: str


@dataclass(frozen=True)
class ChoiceList:
    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """What the file's keys call each choice."""
    right: tuple[str, ...] | None = None
    """The texts that score best, where the choices carry their own key."""


@dataclass(frozen=True)
class ChatCell:
    turns: tuple[tuple[str, str], ...]
    """Each message's role, which is system, user or assistant, and its text."""


FileValue = str | tuple[str, ...] | ChoiceList | ChatCell | Unusable

_NESTED = Unusable("holds nested JSON. Replace it with plain text, or a list of texts for choices.")


def tidy(text: str) -> str:
    """Gives a cell's text plain line ends and spaces, with none around it, and makes it fit to be stored."""
    return storable(text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").rstrip("\0").strip())


def plain_text(value: object) -> str:
    """A typed cell's value as text. A date and time is written as in ISO 8601, without the time if that is midnight."""
    return value.isoformat(" ", "seconds").removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def cells_of(record: dict[str, Any]) -> dict[str, FileValue]:
    """Turns one record into cells. `record` holds only what JSON can, with its numbers as text."""
    fields = _flattened(_flattened(_unwrapped(record)))
    if fields.get("multiple_choice_targets") and "multiple_choice_scores" in fields:
        scores = fields.pop("multiple_choice_scores")
        fields["multiple_choice_targets"] = {"text": fields["multiple_choice_targets"], "scores": scores}
    return {tidy(field): _cell(field, value) for field, value in fields.items()}


def is_chat(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and "role" in item and "content" in item for item in items)


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    """The question inside a record that has it in a single field, such as `train`. Any other record stays."""
    inner = next(iter(record.values()), None)
    if len(record) == 1 and isinstance(inner, dict) and any(is_named(field, "question") for field in inner):
        return inner
    return record


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    fields = {}
    for field, value in record.items():
        if isinstance(value, dict) and own_name(field) in NESTING_FIELDS:
            fields.update({f"{field}.{inner}": each for inner, each in value.items()})
        else:
            fields[field] = value
    return fields


def _cell(field: str, value: Any) -> FileValue:
    if isinstance(value, Unusable):
        return value
    if _is_plain(value):
        return _text(value)
    if _is_plain_list(value):
        return tuple(map(_text, value))
    if isinstance(value, dict):
        return _from_object(field, {name: each for name, each in value.items() if each is not None})
    if is_chat(value):
        return _chat(value)
    if not all(isinstance(item, dict) for item in value):
        return _NESTED
    return _from_parallel_lists({name: [item.get(name) for item in value] for name in list(value[0])[:10]})


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, str | bool)


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_plain, value))


def _text(value: str | bool | None) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return tidy(value or "")


def _from_object(field: str, value: dict[str, Any]) -> FileValue:
    """Reads a cell that is an object: parallel lists, choices with their scores, or labels with their choices."""
    if not value:
        return ""
    if not all(map(_is_plain, value.values())):
        return _from_parallel_lists(value)
    names, values = tuple(map(tidy, value)), tuple(map(_text, value.values()))
    if own_name(field).endswith(("scores", "targets")):
        return _scored(names, values)
    if not is_named(field, "choices"):
        return _NESTED
    if set(values) <= {"0", "1", "true", "false"} and max(map(len, names)) > 1:
        return _scored(names, values)
    return ChoiceList(values, names)


def _from_parallel_lists(lists: dict[str, Any]) -> FileValue:
    """Reads choices from a list of texts, with a parallel list of their labels or of their scores."""
    plain = {own_name(name): tuple(map(_text, each)) for name, each in lists.items() if _is_plain_list(each)}

    def first(names: tuple[str, ...]) -> tuple[str, ...] | None:
        return next((plain[name] for name in names if name in plain), None)

    texts, labels, scores = first(_TEXT_FIELDS), first(_LABEL_FIELDS), first(_SCORE_FIELDS)
    if texts is None or any(len(each) != len(texts) for each in (labels, scores) if each):
        return _NESTED
    if scores and all(_score(each) is not None for each in scores):
        return _scored(texts, scores)
    labels = labels or scores
    if labels:
        return ChoiceList(texts, labels)
    return texts


def _score(text: str) -> float | None:
    try:
        return float({"true": "1", "false": "0", "": "0"}.get(text, text))
    except ValueError:
        return None


def _scored(texts: tuple[str, ...], written: tuple[str, ...]) -> FileValue:
    scores = [score for score in map(_score, written) if score is not None]
    if len(scores) < len(texts):
        return _NESTED
    best = max(scores)
    right = tuple(text for text, score in zip(texts, scores, strict=True) if text and score == best and score > 0)
    return ChoiceList(tuple(filter(None, texts)), right=right)


def _chat(messages: list[dict[str, Any]]) -> FileValue:
    turns = []
    for message in messages:
        content = message["content"]
        if isinstance(content, list) and all(isinstance(part, dict) for part in content):
            parts = [part.get("text") for part in content]
        else:
            parts = [content]
        if not all(isinstance(part, str) for part in parts):
            return Unusable("has a message that is not text, such as an image or a tool call. Remove that question.")
        role = str(message["role"]).lower()
        if message.get("name") in ("example_user", "example_assistant"):
            role = message["name"].removeprefix("example_")
        if role not in ("user", "assistant"):
            role = "system"
        turns.append((role, tidy("\n".join(map(str, parts)))))
    return ChatCell(tuple(turns))
