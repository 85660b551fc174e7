"""Turns an analyst's reply into notes. Only what points at a sentence that it was shown is kept."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from massgen_core.analysis.notes import Given, Note, Notes, Point, Text
from massgen_core.analyst.prompts import Prompt
from massgen_core.analyst.sources import FEWEST_WORDS_REPEATED, with_givens
from massgen_core.grading.json_replies import json_objects, objects_with
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import Sentence, sentences_of

_MOST_LABELS = 100
_PLACEHOLDERS = ("…", "...")
_LISTS = ("for", "against", "given")


class UnusableReplyError(Exception):
    """The analyst's reply cannot be used. The message is a sentence about it."""


class Claim(NamedTuple):
    """A position or an idea in a reply."""

    label: str
    numbers: dict[str, list[int]]
    """The numbers in each of its lists. Whatever is no number stands as 0, which no sentence has."""

    def cited(self, stance: str, prompt: Prompt) -> list[tuple[Text, Sentence]]:
        return [prompt.written[number] for number in self.numbers[stance] if number in prompt.written]

    def points(self, idea: int, prompt: Prompt) -> dict[Text, Point]:
        """Gives each text's stance on it. If a number is astray, it was meant for one of the uncited texts."""
        points: dict[Text, Point] = {}
        for stance in ("for", "against"):
            for text, sentence in self.cited(stance, prompt):
                points.setdefault(text, Point(idea=idea, stance=stance, span=(sentence.start, sentence.end)))
        numbers = {*self.numbers["for"], *self.numbers["against"]}
        if numbers - prompt.written.keys() - prompt.given.keys():
            return {text: Point(idea=idea, stance="unsure") for text, _ in prompt.written.values()} | points
        return points

    def givens(self, idea: int, prompt: Prompt) -> list[Given]:
        cited = [prompt.given[each] for each in (*self.numbers["given"], *self.numbers["for"]) if each in prompt.given]
        return [source.giving(idea, sentence) for sources, sentence in cited for source in sources]


def claims_in(reply: str) -> dict[str, list[Claim]]:
    """Finds the last list of positions, and of ideas, that is more than a copy of the example."""
    found: dict[str, list[Claim]] = {}
    for data in objects_with([each.fields for each in json_objects(reply)], "positions", "ideas"):
        lists = {kind: list(_claims(data[kind])) for kind in ("positions", "ideas") if isinstance(data.get(kind), list)}
        if not any(claim.label in _PLACEHOLDERS for claims in lists.values() for claim in claims):
            found |= lists
    if "ideas" not in found:
        raise UnusableReplyError("Its reply was not in the form asked for.")
    return found


def _claims(listed: list[object]) -> Iterator[Claim]:
    for item in listed:
        if isinstance(item, dict) and isinstance(label := item.get("label"), str | int):
            yield Claim(str(label).strip(), {name: _numbers(item.get(name) or []) for name in _LISTS})


def _numbers(cited: object) -> list[int]:
    listed = cited if isinstance(cited, list) else [cited]
    return [int(str(each)) if re.fullmatch("[0-9]{1,6}", str(each)) else 0 for each in listed]


def with_reply(notes: Notes, prompt: Prompt, reply: str) -> Notes:
    """Adds the reply to a step's prompt, in which uncited texts stay unread. It raises if none is cited."""
    claims = claims_in(reply)
    positions, ideas = list(notes.positions), list(notes.ideas)
    held: dict[Text, dict[int, Sentence]] = {text: {} for text, _ in prompt.written.values()}
    points: dict[Text, dict[int, Point]] = {text: {} for text in held}
    givens = []

    for claim in claims.get("positions", ()):
        cited = claim.cited("for", prompt)
        if cited and (index := _index_in(positions, "P", claim.label)) is not None:
            for text, sentence in cited:
                held[text].setdefault(index, sentence)
    for claim in claims["ideas"]:
        is_cited = claim.cited("for", prompt) or claim.cited("against", prompt)
        index = _index_in(ideas, "I", claim.label) if is_cited else known_index(ideas, "I", claim.label)
        if index is not None:
            givens += claim.givens(index, prompt)
            for text, point in claim.points(index, prompt).items():
                points[text].setdefault(index, point)

    read = [text for text in held if held[text] or any(each.stance != "unsure" for each in points[text].values())]
    if not read:
        raise UnusableReplyError("Its reply pointed at no sentence of the answers.")
    notes = with_givens(notes.model_copy(update={"positions": tuple(positions), "ideas": tuple(ideas)}), givens)
    for text in read:
        note = Note(agent=text.agent, version=text.version, points=tuple(points[text].values()))
        if len(held[text]) == 1:
            ((index, sentence),) = held[text].items()
            note = note.model_copy(update={"position": index, "span": (sentence.start, sentence.end)})
        notes = notes.with_note(note)
    return notes


def known_index(labels: Sequence[str], letter: str, written: str) -> int | None:
    """Finds a label that was written as its id, as its words, or as both."""
    wanted = as_label(written).casefold()
    named = re.fullmatch(rf"{letter}([0-9]{{1,3}})(?:[\s:.]+(.*))?", wanted, re.IGNORECASE)
    folded = [label.casefold() for label in labels]
    if named and 1 <= int(named[1]) <= len(labels) and named[2] in (None, folded[int(named[1]) - 1]):
        return int(named[1]) - 1
    return folded.index(wanted) if wanted in folded else None


def _index_in(labels: list[str], letter: str, written: str) -> int | None:
    """Returns the index of a label, which is added to `labels` if it is new."""
    if (index := known_index(labels, letter, written)) is not None:
        return index
    label = as_label(written)
    is_a_wrong_id = re.fullmatch("I[0-9]+" if letter == "I" else "P[0-9]+", label) and (labels or letter == "I")
    if not label or is_a_wrong_id or len(labels) >= _MOST_LABELS:
        return None
    labels.append(label)
    return len(labels) - 1


def with_repeats(notes: Notes, texts: Sequence[Text]) -> Notes:
    """Notes an idea wherever its sentence is repeated in another text, also where the analyst missed it."""
    noted = notes.by_text
    read = [text for text in texts if text.key in noted]
    holds: dict[tuple[str, ...], list[Point]] = {}
    for text in read:
        starts = {sentence.start: sentence.words for sentence in sentences_of(text.text)}
        for point in noted[text.key].points:
            words = starts.get(point.span[0], ())
            if point.stance != "unsure" and len(words) >= FEWEST_WORDS_REPEATED:
                holds.setdefault(words, []).append(point)
    for text in read:
        points = {point.idea: point for point in noted[text.key].points}
        for sentence in sentences_of(text.text):
            for point in holds.get(sentence.words, ()):
                if point.idea not in points or points[point.idea].stance == "unsure":
                    points[point.idea] = point.model_copy(update={"span": (sentence.start, sentence.end)})
        notes = notes.with_note(noted[text.key].model_copy(update={"points": tuple(points.values())}))
    return notes
