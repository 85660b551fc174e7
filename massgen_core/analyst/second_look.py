"""Looks for ideas in the texts that were read before those ideas had been named.

A long answer holds more than its main ideas. Without this, one that a later writer took from it would pass for new.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from massgen_core.analysis.notes import Notes, Point, Text
from massgen_core.analyst.material import by_likeness
from massgen_core.analyst.prompts import Prompt, second_look_prompt
from massgen_core.analyst.replies import UnusableReplyError, claims_in, known_index
from massgen_core.text.sentences import Sentence, sentences_of, words_of

_SENTENCES_FOR_AN_IDEA = 5
_MOST_CHARS_SHOWN_WHOLE = 1000


class SecondLook(NamedTuple):
    """One call, which settles whether its texts hold the ideas that they are in doubt about."""

    passages: dict[Text, list[Sentence]]
    prompt: Prompt


class _Trace(NamedTuple):
    """Where an idea has been found."""

    words: set[str]
    """The words of its label, and of the sentences that were cited for it."""
    steps: set[int]


def with_doubts(notes: Notes, earlier: Notes) -> Notes:
    """Marks the ideas that are new since `earlier` as unsure in the texts that had been read by then."""
    new_ideas = range(len(earlier.ideas), len(notes.ideas))
    for note in earlier.notes:
        doubts = [Point(idea=idea, stance="unsure") for idea in new_ideas]
        notes = notes.with_note(note.model_copy(update={"points": (*note.points, *doubts)}))
    return notes


def second_looks(notes: Notes, texts: Sequence[Text], most_chars: int) -> Iterator[SecondLook]:
    """Chooses the passages that may settle the doubts, and divides them into calls."""
    traces = _traces(notes, texts)
    calls: list[dict[Text, list[Sentence]]] = []
    room = 0
    for text in texts:
        if doubts := _doubts(notes, text):
            passage = _passage(text, [traces[idea] for idea in doubts])
            chars = sum(len(sentence.text) for sentence in passage)
            if not calls or chars > room:
                calls.append({})
                room = most_chars
            calls[-1][text] = passage
            room -= chars
    for passages in calls:
        ideas = sorted({idea for text in passages for idea in _doubts(notes, text)})
        shown = {text: passage for text, passage in passages.items() if passage}
        yield SecondLook(passages, second_look_prompt(shown, ideas, notes))


def with_second_look(notes: Notes, look: SecondLook, reply: str | None) -> Notes:
    """Settles the doubts by the reply, which is `None` if no sentence was like any of the ideas."""
    found: dict[tuple[Text, int], Point] = {}
    for claim in claims_in(reply)["ideas"] if reply is not None else ():
        if (idea := known_index(notes.ideas, "I", claim.label)) is not None:
            found = {(text, idea): point for text, point in claim.points(idea, look.prompt).items()} | found
        elif claim.numbers["for"] or claim.numbers["against"]:
            raise UnusableReplyError("Its reply named an idea that is not on the list.")
    noted = notes.by_text
    for text in look.passages:
        settled = (found.get((text, each.idea)) if each.stance == "unsure" else each for each in noted[text.key].points)
        notes = notes.with_note(noted[text.key].model_copy(update={"points": tuple(filter(None, settled))}))
    return notes


def _doubts(notes: Notes, text: Text) -> list[int]:
    note = notes.by_text.get(text.key)
    return [point.idea for point in note.points if point.stance == "unsure"] if note else []


def _traces(notes: Notes, texts: Sequence[Text]) -> list[_Trace]:
    traces, noted = [_Trace(set(words_of(label)), set()) for label in notes.ideas], notes.by_text
    for text in (text for text in texts if text.key in noted):
        for point in (point for point in noted[text.key].points if point.stance != "unsure"):
            traces[point.idea].words.update(words_of(text.text[slice(*point.span)]))
            traces[point.idea].steps.add(text.step)
    return traces


def _passage(text: Text, traces: list[_Trace]) -> list[Sentence]:
    """Picks a long text's sentences that are most like the ideas, since one that was taken from it keeps some words.

    Writers of the same step cannot have taken from each other, so for their ideas it is shown whole.
    """
    sentences = sentences_of(text.text)
    if len(text.text) <= _MOST_CHARS_SHOWN_WHOLE or any(text.step in trace.steps for trace in traces):
        return list(sentences)
    alike = {each for trace in traces for each in by_likeness(sentences, trace.words)[:_SENTENCES_FOR_AN_IDEA]}
    return [sentence for sentence in sentences if sentence in alike]
