"""What a person has corrected in a reading. It is stored as it is, so a new field needs a default.

A correction names what it is about by its label and its sentences, never by its number in an analyst's notes. So it
finds the same thing after a second reading, or else nothing. `marks.py` applies them.
"""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from massgen_core.events import Fact
from massgen_core.text.formats import MOST_LABEL_CHARS

MOST_CORRECTIONS = 1000
MOST_PLACES = 500

Span = tuple[int, int]
AnswerId = tuple[str, int]
"""An answer's author and its version."""
Place = tuple[AnswerId, int]
"""A text, and where a sentence begins in it."""
Source = Literal["agent", "prompt", "note", "tool"]
Stance = Literal["for", "against", "unsure"]

_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MOST_LABEL_CHARS)]
_Id = Annotated[str, StringConstraints(max_length=64)]


class Target(Fact):
    """The position or the idea that a correction is about."""

    kind: Literal["position", "idea"]
    label: str = Field(max_length=4 * MOST_LABEL_CHARS)
    """What it was called before anybody renamed it."""
    places: tuple[Place, ...] = Field(default=(), max_length=MOST_PLACES)
    """Where the analyst or the rules had found it."""
    added_as: _Id = ""
    """Its id, if a person added it."""
    absent_from: tuple[AnswerId, ...] = Field(default=(), max_length=MOST_PLACES)
    """The texts that the person took to be without it."""


class _Correction(Fact):
    id: _Id


class Renamed(_Correction):
    type: Literal["renamed"] = "renamed"
    target: Target
    label: _Label


class Merged(_Correction):
    type: Literal["merged"] = "merged"
    target: Target
    into: Target


class Regrouped(_Correction):
    """A text holds the position `target` or, if that is `None`, one that is not known."""

    type: Literal["regrouped"] = "regrouped"
    target: Target | None
    answer: AnswerId
    span: Span = (0, 0)


class Marked(_Correction):
    """A text has that stance on an idea or, if it is `None`, leaves it alone. An idea is added by its first mark."""

    type: Literal["marked"] = "marked"
    target: Target
    answer: AnswerId
    stance: Stance | None
    span: Span = (0, 0)


class Removed(_Correction):
    type: Literal["removed"] = "removed"
    target: Target


class Sourced(_Correction):
    type: Literal["sourced"] = "sourced"
    target: Target
    source: Source


Correction = Annotated[Renamed | Merged | Regrouped | Marked | Removed | Sourced, Field(discriminator="type")]


def on_texts(corrections: Iterable[Correction], keys: Collection[AnswerId]) -> list[Correction]:
    """Gives the corrections as far as they are about those texts, which are all that a what-if shares with its run."""

    def narrowed(target: Target) -> Target:
        places = tuple(place for place in target.places if place[0] in keys)
        absent_from = tuple(key for key in target.absent_from if key in keys)
        return target.model_copy(update={"places": places, "absent_from": absent_from})

    kept: list[Correction] = []
    marked: set[tuple[str, str]] = set()
    for each in corrections:
        if isinstance(each, Regrouped | Marked) and each.answer not in keys:
            continue
        targets = {name: narrowed(value) for name, value in each if isinstance(value, Target)}
        if target := targets.get("target"):
            if isinstance(each, Regrouped | Marked):
                marked.add((target.added_as, target.label))
            elif not target.places and (target.added_as, target.label) not in marked:
                continue
            if isinstance(each, Merged):
                marked.add((each.into.added_as, each.into.label))
        kept.append(each.model_copy(update=targets))
    return kept
