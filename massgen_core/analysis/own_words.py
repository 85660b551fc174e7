"""What an answer holds, in words that are surely its author's. A position's label is never such words."""

from dataclasses import dataclass
from typing import Literal

from massgen_core.analysis.excerpts import as_plain_text
from massgen_core.analysis.notes import FINAL, AnswerId, Text, texts_of
from massgen_core.analysis.reading import Quote, Reading
from massgen_core.events import AnswerSubmitted
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.text.sentences import sentences_of

_MOST_SKIPPED = 4
"""How many headings and fragments may be passed over on the way to a text's first whole sentence."""


@dataclass(frozen=True)
class OwnWords:
    """Plain text on one line. It is false if there is none."""

    text: str = ""
    kind: Literal["line", "answer", "sentence", "opening", ""] = ""
    """Its author's own line, the closed answer that it states, the sentence that an analyst cited, or its first."""

    def __bool__(self) -> bool:
        return bool(self.text)

    def repeats(self, other: "OwnWords") -> bool:
        """Tells whether the words are the same, but for capitals and a full stop."""
        return self.text.rstrip(".。").casefold() == other.text.rstrip(".。").casefold()


_NONE = OwnWords()


def own_words(state: RunState, reading: Reading, agent: str, version: int) -> OwnWords:
    """Gives the words for one version of an agent's answer, or for the `FINAL` one."""
    text = next(text for text in texts_of(state) if text.key == (agent, version))
    return stated_words(state, text) or cited_words(reading, text.key, text.text)


@per_step
def stated_in(state: RunState, step: Step) -> dict[str, OwnWords]:
    """Gives the `stated_words` of each answer that was written in a step."""
    return {answer.agent: stated_words(state, text_of(answer, step)) for answer in step.answers}


def text_of(answer: AnswerSubmitted, step: Step) -> Text:
    return Text(answer.agent, answer.version, answer.text, step.index, answer.hit_length_limit, answer.position)


def cited_words(reading: Reading, key: AnswerId, text: str) -> OwnWords:
    """Gives the sentence of a text by which its position is known."""
    position = reading.conclusion if key[1] == FINAL else reading.position_of(*key)
    quote = position and (position.final if key[1] == FINAL else position.quote_in(*key))
    return OwnWords(as_plain_text(quote, text), "sentence") if quote else _NONE


def stated_words(state: RunState, text: Text) -> OwnWords:
    """Gives a text's own line or else its closed answer. Where the two disagree, the text is what the others read."""
    from massgen_core.grading.stated import lines_differ, stated  # slow to import, and a run must start without it

    prompt = state.start.prompt
    closed = stated(prompt, text.text, text.is_cut_off, "")
    if text.line and not (closed and lines_differ(prompt, text.line, closed.answer)):
        return OwnWords(text.line, "line")
    return OwnWords(closed.label, "answer") if closed else _NONE


def opening_words(text: str) -> OwnWords:
    """Gives a text's first whole sentence, which tells two answers apart but need not be what either concludes."""
    firsts = sentences_of(text)[: _MOST_SKIPPED + 1]
    if not firsts:
        return _NONE
    first = next((each for each in firsts if each.text.rstrip("*_\"'”’)").endswith(tuple(".!?。！？"))), firsts[0])
    return OwnWords(as_plain_text(Quote("", 0, first.start, first.end, first.text), text), "opening")
