"""What the agents were given, and how much of it an analyst is shown. An idea that it states is none of theirs."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from massgen_core.analysis.notes import Given, Notes, Text, Unseen
from massgen_core.analyst.material import MOST_SENTENCE_CHARS, by_likeness
from massgen_core.protocol.evidence import LAST_CHANCE
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.sentences import Sentence, sentences_of

MOST_GIVEN_CHARS = 40_000
FEWEST_WORDS_REPEATED = 5
_TASK = "the task"
_SENTENCES_AT_EACH_END = 3


class Source(NamedTuple):
    """Something that was put before the agents, or before one of them."""

    title: str
    """What the analyst is told that it is."""
    text: str
    kind: Literal["prompt", "note", "tool"] = "prompt"
    name: str = ""
    agent: str | None = None
    step: int = 0
    is_all_text: bool = True
    """Whether `text` is all that the agents got. It is not for an image, or for the pages that a provider searched."""

    def giving(self, idea: int, sentence: Sentence) -> Given:
        said = sentence.text[:MOST_SENTENCE_CHARS]
        return Given(idea=idea, source=self.kind, name=self.name, sentence=said, agent=self.agent, step=self.step)


class Excerpt(NamedTuple):
    """The sentences that an analyst is shown of some sources with equal texts."""

    sources: tuple[Source, ...]
    sentences: tuple[Sentence, ...]
    is_whole: bool

    @property
    def chars(self) -> int:
        return sum(len(sentence.text) for sentence in self.sentences)

    @property
    def unseen(self) -> list[Unseen]:
        lacking = [each for each in self.sources if not (self.is_whole and each.is_all_text)]
        return [Unseen(source=each.kind, name=each.name, agent=each.agent, step=each.step) for each in lacking]


def task_as_source(prompt: str) -> Source:
    return Source(_TASK, prompt)


def sources_for_all(state: RunState) -> list[Source]:
    """Lists what every agent had from the start."""
    start = state.start
    sources = [Source("an earlier exchange", f"{each.prompt}\n{each.answer}") for each in start.history]
    sources += [Source("a file", file.text, name=file.name, is_all_text=not file.sha256) for file in start.attachments]
    return [*sources, task_as_source(start.prompt)]


def sources_of(state: RunState) -> list[Source]:
    """Lists all that any agent has been given so far."""
    sources = sources_for_all(state)
    roles = {(agent.id, agent.system_message): state.reused_steps for agent in state.team.agents}
    roles |= {(agent.id, agent.system_message): 0 for agent in state.start.team.agents}
    sources += [Source("a role", role, agent=agent, step=step) for (agent, role), step in roles.items() if role]
    for note in state.notes:
        told = Source("a note", note.given.text, "note", agent=note.given.to, step=note.step)
        files = note.given.attachments
        sources += [
            told,
            *(told._replace(text=each.text, name=each.name, is_all_text=not each.sha256) for each in files),
        ]
    return sources + [source for step in state.steps for source in _looked_up_in(step)]


def _looked_up_in(step: Step) -> Iterator[Source]:
    for use in step.tool_uses:
        if use.result and use.result.ok:
            text = use.result.text.removesuffix(LAST_CHANCE)
            yield Source("a tool's result", text, "tool", use.request.short_name, use.agent, step.index)
    for agent, call in step.writing.items():
        pages = call.reply.sources if call.reply else ()
        if pages or call.searches:
            titles = "\n".join(page.title for page in pages)
            yield Source("titles of web pages", titles, "tool", "web search", agent, step.index, is_all_text=False)


def excerpts_for(texts: Sequence[Text], sources: Sequence[Source], most_chars: int) -> list[Excerpt]:
    """Chooses what to show of the sources that the texts' authors could have used.

    The room is shared evenly, and a source that does not fit in its share keeps the sentences most like the texts.
    """
    alike: dict[str, list[Source]] = {}
    for source in sources:
        if source.step <= texts[0].step:
            alike.setdefault(source.text, []).append(source)
    words = {word for text in texts for sentence in sentences_of(text.text) for word in sentence.words}
    excerpts: dict[str, Excerpt] = {}
    for text in sorted(alike, key=len):
        excerpts[text] = _excerpt(tuple(alike[text]), words, most_chars // (len(alike) - len(excerpts)))
        most_chars -= excerpts[text].chars
    return [excerpts[text] for text in alike]


def _excerpt(sources: tuple[Source, ...], words: set[str], room: int) -> Excerpt:
    sentences = sentences_of(sources[0].text)
    lengths = [len(sentence.text) for sentence in sentences]
    if sum(lengths) <= room:
        return Excerpt(sources, sentences, is_whole=max(lengths, default=0) <= MOST_SENTENCE_CHARS)
    ends: tuple[Sentence, ...] = ()
    if sources[0].title == _TASK:  # the question can be at either
        ends = sentences[-_SENTENCES_AT_EACH_END:] + sentences[:_SENTENCES_AT_EACH_END]
    chosen: dict[str, Sentence] = {}
    for sentence in (*ends, *by_likeness(sentences, words)):
        if len(sentence.text) <= room and sentence.text not in chosen:
            chosen[sentence.text] = sentence
            room -= len(sentence.text)
    return Excerpt(sources, tuple(sorted(chosen.values(), key=lambda each: each.start)), is_whole=False)


def with_givens(notes: Notes, more: Sequence[Given]) -> Notes:
    """Adds givens, and keeps the first sentence for each idea and source."""
    givens: dict[tuple[object, ...], Given] = {}
    for given in (*notes.givens, *more):
        givens.setdefault((given.idea, given.source, given.name, given.agent, given.step), given)
    return notes.model_copy(update={"givens": tuple(givens.values())})


def with_copied_givens(notes: Notes, texts: Sequence[Text], sources: Sequence[Source]) -> Notes:
    """Notes an idea as given if a sentence that states it stands word for word in a source, shown or not."""
    noted = notes.by_text
    stating = set()
    for text in (text for text in texts if text.key in noted):
        starts = {sentence.start: sentence.words for sentence in sentences_of(text.text)}
        for point in noted[text.key].points:
            if point.stance == "for" and len(words := starts.get(point.span[0], ())) >= FEWEST_WORDS_REPEATED:
                stating.add((point.idea, _spaced(words)))
    found = []
    for source in sources:
        sentences = {_spaced(sentence.words): sentence for sentence in sentences_of(source.text)}
        whole = "\n".join(sentences)
        for idea, stated in sorted(stating):
            if stated in whole:
                found.append(source.giving(idea, next(each for said, each in sentences.items() if stated in said)))
    return with_givens(notes, found)


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
