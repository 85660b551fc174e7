"""Traces each word of each answer to the earlier answer it came from, and to whoever wrote it first.

A writer is credited only with text it had been shown. Wording that comes from the prompt or a note, or that several
agents wrote without seeing each other, belongs to nobody. This measures shared wording, not ideas or quality.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from massgen_core.analysis.notes import AnswerId
from massgen_core.protocol.state import RunState, Step, TeamNote
from massgen_core.text.matching import Corpus, Match, Spot, Vocabulary
from massgen_core.text.sentences import Sentence, length_in_words, sentences_of

_SOURCE = attrgetter("source")


class Origin(NamedTuple):
    """Where one word came from."""

    author: str | None
    """Who first wrote it; `None` for wording that belongs to nobody."""
    original: str
    """The sentence in which its author first wrote it."""
    source: AnswerId | None = None
    """The answer it was taken from; `None` if it is new here."""


@dataclass(frozen=True)
class Traced:
    """One answer, with an origin for each word of each sentence."""

    agent: str
    version: int
    step: int
    sentences: tuple[Sentence, ...]
    origins: tuple[tuple[Origin, ...], ...]

    @cached_property
    def words(self) -> int:
        """How many words are traced, of which "isn't" is two."""
        return sum(map(len, self.origins))

    @cached_property
    def length(self) -> int:
        """Its length in words, as people count them."""
        return sum(length_in_words(sentence.text) for sentence in self.sentences)

    @cached_property
    def taken(self) -> Counter[AnswerId]:
        """How many of its words came from each earlier answer."""
        return Counter(filter(None, map(_SOURCE, chain.from_iterable(self.origins))))


@dataclass(frozen=True)
class Borrowing:
    answers: dict[AnswerId, Traced]
    final: Traced | None


def trace_run(state: RunState) -> Borrowing:
    return Tracer(state).borrowing(state)


class Tracer:
    """Traces one run at any of its moments, and no answer twice."""

    def __init__(self, state: RunState) -> None:
        start = state.start
        given = [start.prompt, *(file.text for file in start.attachments)]
        given += [text for exchange in start.history for text in (exchange.prompt, exchange.answer)]
        self._vocabulary = Vocabulary()
        self._in_prompt = [sentence for text in given for sentence in sentences_of(text)]
        self._notes: tuple[TeamNote, ...] = ()
        self._given = self._index_given()
        self._written: dict[AnswerId, Traced] = {}
        """Each answer traced to earlier ones only, without regard to the others of its step."""
        self._steps: dict[tuple[int, int], dict[AnswerId, Traced]] = {}
        """A step's answers, by its index and how many it had."""
        self._presented: Traced | None = None
        self._corpora: dict[tuple[AnswerId, ...], Corpus[AnswerId]] = {}
        self.answers: dict[AnswerId, Traced] = {}

    def borrowing(self, state: RunState) -> Borrowing:
        self.answers = {}
        if len(state.notes) > len(self._notes):
            self._notes = state.notes
            self._given = self._index_given()
        for step in state.steps:
            if step.is_vote:
                continue
            reached = (step.index, len(step.answers))
            if reached not in self._steps:
                self._steps[reached] = self._traced(step)
            self.answers |= self._steps[reached]
        return Borrowing(self.answers, self._final(state))

    def _index_given(self) -> Corpus[int]:
        """Indexes the prompt as 0, and each note with its files by its number from 1."""
        notes = ([note.given.text, *(file.text for file in note.given.attachments)] for note in self._notes)
        given = [self._in_prompt, *([each for text in texts for each in sentences_of(text)] for texts in notes)]
        return Corpus(enumerate(given), self._vocabulary)

    def _final(self, state: RunState) -> Traced | None:
        if not (state.final and state.winner):
            return None
        if state.final.presented:
            if self._presented is None:
                last = state.steps[-1]
                assert state.presenter
                self._presented = self.trace(state.final.text, (state.presenter, 0), last, self.seen_in(last))
            return self._presented
        winning = (state.winner.agent, state.winner.version)
        traced = self.answers[winning]
        origins = tuple(tuple(Origin(each.author, each.original, winning) for each in own) for own in traced.origins)
        return replace(traced, version=0, origins=origins)

    def _traced(self, step: Step) -> dict[AnswerId, Traced]:
        written = {}
        for answer in step.answers:
            version = (answer.agent, answer.version)
            if version not in self._written:
                self._written[version] = self.trace(answer.text, version, step, self.seen_in(step))
            written[version] = self._written[version]
        if len(written) < 2:
            return written
        alongside = self._corpus(tuple(written))
        return {version: _without_coincidences(version, written, alongside) for version in written}

    def seen_in(self, step: Step) -> Corpus[AnswerId]:
        """Gives the answers that stood when the step began."""
        return self._corpus(tuple((author, answer.version) for author, answer in step.standing.items()))

    def _corpus(self, versions: tuple[AnswerId, ...]) -> Corpus[AnswerId]:
        """Indexes some answers. Two are kept, since a step under way needs those at its start and its own in turn."""
        corpus = self._corpora.pop(versions, None)
        if corpus is None:
            corpus = Corpus(((version, self._written[version].sentences) for version in versions), self._vocabulary)
        latest = list(self._corpora.items())[-1:]
        self._corpora = dict([*latest, (versions, corpus)])
        return corpus

    def trace(self, text: str, version: AnswerId, step: Step, seen: Corpus[AnswerId]) -> Traced:
        writer, _ = version
        shown = {(author, answer.version) for author, answer in step.standing.items() if author in step.shown[writer]}
        sentences = sentences_of(text)
        taken = seen.matches(sentences, shown, partial(self._rank, writer))
        told = (number for number, note in enumerate(self._notes, 1) if note.has_reached(writer, step.index))
        prompted = self._given.matches(sentences, {0, *told})
        origins = []
        for sentence, from_answers, from_prompt in zip(sentences, taken, prompted, strict=True):
            own = [Origin(writer, sentence.text)] * len(sentence.words)
            for start, end, _ in from_prompt:
                own[start:end] = [Origin(None, sentence.text)] * (end - start)
            for match in from_answers:
                own[match.start : match.end] = self._borrowed(writer, match)
            origins.append(tuple(own))
        return Traced(*version, step.index, sentences, tuple(origins))

    def _rank(self, writer: str, spot: Spot[AnswerId]) -> int:
        """Ranks equal matches: a writer kept its own words; failing that, it took them from their author."""
        holder, _ = spot.text
        if holder == writer:
            return 3
        if self.answers[spot.text].origins[spot.sentence][spot.word].author == holder:
            return 2
        return 1

    def _borrowed(self, writer: str, match: Match[AnswerId]) -> list[Origin]:
        """Gives the origins of matched words. Wording that is nobody's can be kept, but not taken from another."""
        source = match.spot.text
        is_own = source[0] == writer
        origins: list[Origin] = []
        for (author, original, _), alike in groupby(_origins_at(match, self.answers)):
            origins += [Origin(author, original, source if author or is_own else None)] * len(list(alike))
        return origins


def _origins_at(match: Match[AnswerId], answers: dict[AnswerId, Traced]) -> tuple[Origin, ...]:
    """Gives the origins that the matched words have where they were found."""
    version, sentence, word = match.spot
    return answers[version].origins[sentence][word : word + match.end - match.start]


def _without_coincidences(version: AnswerId, written: dict[AnswerId, Traced], alongside: Corpus[AnswerId]) -> Traced:
    """Credits nobody with the new words that agents in one step share, since they cannot see each other's."""
    traced = written[version]
    with_new_words = [number for number, own in enumerate(traced.origins) if not all(map(_SOURCE, own))]
    sentences = (traced.sentences[number] for number in with_new_words)
    origins = list(traced.origins)
    for number, shared in zip(with_new_words, alongside.matches(sentences, written.keys() - {version}), strict=True):
        if not shared:
            continue
        own = list(origins[number])
        nobodys = Origin(None, traced.sentences[number].text)
        for match in shared:
            for at, theirs in enumerate(_origins_at(match, written), match.start):
                if own[at].source is None and theirs.source is None and own[at].author:
                    own[at] = nobodys
        origins[number] = tuple(own)
    return replace(traced, origins=tuple(origins))
