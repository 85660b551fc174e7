"""Traces each sentence of each answer to the earlier answer it came from, and to whoever wrote it first.

A writer is credited only with text it had been shown. Wording that comes from the prompt, or that several agents
wrote without seeing each other, belongs to nobody. This measures shared wording, not ideas or quality.
"""

from collections import Counter
from dataclasses import dataclass, replace

from massgen_core.analysis.sentences import Sentence, SentenceIndex, sentences_of
from massgen_core.protocol.state import RunState, Step

Version = tuple[str, int]
"""An author, and the number of its answer."""


@dataclass(frozen=True)
class Trace:
    """Where one sentence came from."""

    sentence: Sentence
    author: str | None
    """Who first wrote it; `None` for wording that belongs to nobody."""
    source: Version | None = None
    """The answer it was taken from; `None` if it is new here."""
    original: str = ""
    """The sentence as its author first wrote it."""


@dataclass(frozen=True)
class Traced:
    """One answer, sentence by sentence."""

    agent: str
    version: int
    step: int
    traces: tuple[Trace, ...]

    @property
    def words(self) -> int:
        return sum(len(trace.sentence.words) for trace in self.traces)

    @property
    def taken(self) -> Counter[Version]:
        """How many of its words lie in sentences taken from each earlier answer."""
        counts: Counter[Version] = Counter()
        for trace in self.traces:
            if trace.source:
                counts[trace.source] += len(trace.sentence.words)
        return counts


@dataclass(frozen=True)
class Borrowing:
    answers: dict[Version, Traced]
    final: Traced | None


def trace_run(state: RunState) -> Borrowing:
    start = state.start
    given = [
        start.prompt,
        *(file.text for file in start.attachments),
        *(t for e in start.history for t in (e.prompt, e.answer)),
    ]
    prompt = SentenceIndex((sentence, None) for text in given for sentence in sentences_of(text))
    answers: dict[Version, Traced] = {}
    for step in state.steps:
        if step.answers:
            seen = _seen_in(step, answers)
            written = [
                Traced(a.agent, a.version, step.index, _trace(a.text, a.agent, step, seen, prompt))
                for a in step.answers
            ]
            answers |= {(traced.agent, traced.version): traced for traced in _without_coincidences(written)}
    if not (state.final and state.winner):
        return Borrowing(answers, None)
    winner, last = state.winner, state.steps[-1]
    if state.final.presented:
        traces = _trace(state.final.text, winner.agent, last, _seen_in(last, answers), prompt)
    else:
        version = (winner.agent, winner.version)
        traces = tuple(replace(trace, source=version) for trace in answers[version].traces)
    return Borrowing(answers, Traced(winner.agent, 0, len(state.steps), traces))


_Seen = SentenceIndex[tuple[Version, Trace]]


def _seen_in(step: Step, answers: dict[Version, Traced]) -> _Seen:
    versions = [(author, answer.version) for author, answer in step.standing.items()]
    return SentenceIndex(
        (trace.sentence, (version, trace)) for version in versions for trace in answers[version].traces
    )


def _trace(text: str, writer: str, step: Step, seen: _Seen, prompt: SentenceIndex[None]) -> tuple[Trace, ...]:
    traces = []
    for sentence in sentences_of(text):
        matches = [
            (score, version, old) for score, (version, old) in seen.alike(sentence) if version[0] in step.shown[writer]
        ]
        from_prompt = max((score for score, _ in prompt.alike(sentence)), default=0)
        # Among equals, a writer kept its own sentence rather than borrowed it; failing that, took it from its author.
        best = max(matches, key=lambda m: (m[0], m[1][0] == writer, m[1][0] == m[2].author), default=None)
        if best is None or best[0] < from_prompt:
            traces.append(Trace(sentence, None if from_prompt else writer, original=sentence.text))
        else:
            _, version, old = best
            credited = old.author is not None or version[0] == writer
            traces.append(Trace(sentence, old.author, version if credited else None, old.original))
    return tuple(traces)


def _without_coincidences(written: list[Traced]) -> list[Traced]:
    """Agents in one step cannot see each other's new sentences, so those they share are nobody's."""
    new = SentenceIndex((t.sentence, traced.agent) for traced in written for t in traced.traces if t.source is None)

    def checked(trace: Trace, writer: str) -> Trace:
        shared = trace.source is None and any(other != writer for _, other in new.alike(trace.sentence))
        return replace(trace, author=None) if shared else trace

    return [replace(traced, traces=tuple(checked(t, traced.agent) for t in traced.traces)) for traced in written]
