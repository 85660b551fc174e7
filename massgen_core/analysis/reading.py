"""A run's reading: its positions and ideas, with the credit for each.

The analyst only says which sentence holds what. Credit is decided here, from who had been shown which answer, so
nothing that an answer or an analyst says can claim it. A reading holds nothing from after its state, as a replay needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from massgen_core.analysis.notes import FINAL, AnswerId, Note, Notes, Point, Span, Text, texts_of
from massgen_core.analysis.what_if import reused_answers
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import sentences_of

Role = Literal["raised", "took up", "stated", "argued against"]
"""What an agent did with an idea. It only "stated" one if we cannot tell whether it had seen it first."""
Fate = Literal["open", "kept", "new", "left out", "unknown"]
"""What became of an idea. It is "open" while there is no final answer, and "new" if only the presenter wrote it."""

_NOTE: AnswerId = ("", 1)
"""Stands for a what-if's note among the answers that an agent had been shown."""


@dataclass(frozen=True)
class Quote:
    """A sentence of an answer or, if `version` is `FINAL`, of the final answer."""

    agent: str
    version: int
    start: int
    end: int
    text: str

    @property
    def key(self) -> AnswerId:
        return self.agent, self.version


@dataclass(frozen=True)
class Position:
    label: str
    held_by: tuple[Quote, ...]
    final: Quote | None
    """Where the final answer takes it, if it does."""

    def quote_in(self, agent: str, version: int) -> Quote:
        return next(quote for quote in self.held_by if quote.key == (agent, version))


@dataclass(frozen=True)
class Mention:
    quote: Quote
    stance: Literal["for", "against"]


@dataclass(frozen=True)
class Idea:
    text: str
    mentions: tuple[Mention, ...]
    """The mentions in the agents' answers, in the order written."""
    roles: dict[str, tuple[Role, Quote]]
    """What each agent that mentions it did, with the sentence that shows it."""
    fate: Fate
    final: Quote | None
    doubted_in: frozenset[AnswerId]
    """The texts that were not read, or of which the analyst was unsure."""

    def agents_who(self, role: Role) -> list[str]:
        return [agent for agent, (its_role, _) in self.roles.items() if its_role == role]

    @property
    def raised_by(self) -> list[str]:
        return self.agents_who("raised")

    def is_in(self, key: AnswerId) -> bool | None:
        """Tells whether that answer states it, or gives `None` if we cannot tell."""
        if key in self.doubted_in:
            return None
        return any(each.stance == "for" and each.quote.key == key for each in self.mentions)


@dataclass(frozen=True)
class Reading:
    positions: tuple[Position, ...] = ()
    """The positions in the order in which they first appear, as the ideas are."""
    ideas: tuple[Idea, ...] = ()
    notes: Notes | None = None
    """Who read the run, and how that went. They cover the whole run, so a replay must show nothing else of them."""
    positions_by_rule: bool = True
    """Whether the positions were found with no model."""

    @property
    def conclusion(self) -> Position | None:
        return next((position for position in self.positions if position.final), None)

    def position_of(self, agent: str, version: int) -> Position | None:
        return self._held.get((agent, version))

    @cached_property
    def _held(self) -> dict[AnswerId, Position]:
        return {quote.key: position for position in self.positions for quote in position.held_by}


def reading_of(state: RunState, notes: Notes | None = None) -> Reading:
    """Works out a run's reading. Without `notes`, it has only the positions that need no model."""
    texts = texts_of(state)
    by_rule = _with_agreed(state, texts, rule_positions(state.start.prompt, texts)[0])
    if notes is None:
        return Reading(by_rule)
    ideas = _ideas(state, texts, notes)
    by_analyst = analyst_positions(texts, notes.by_text, notes.positions)
    if not by_analyst or has_exact_positions(state):
        return Reading(by_rule, ideas, notes)
    return Reading(_with_agreed(state, texts, by_analyst), ideas, notes, positions_by_rule=False)


def has_exact_positions(state: RunState) -> bool:
    """Tells whether every first answer plainly gives a letter or a number, so that no analyst need be asked."""
    firsts = [text for text in texts_of(state) if text.version == 1]
    return bool(firsts) and rule_positions(state.start.prompt, firsts)[1]


def quote_of(text: Text, span: Span) -> Quote | None:
    """Gives the words in a span, if it lies in the text. Notes can come from a file, so it may not."""
    start, end = span
    if not 0 <= start < end <= len(text.text):
        return None
    return Quote(text.agent, text.version, start, end, text.text[start:end])


def rule_positions(prompt: str, texts: list[Text]) -> tuple[tuple[Position, ...], bool]:
    """Finds the positions that need no model, and tells whether every text plainly gives a letter or a number."""
    from massgen_core.analysis.closed import closed_positions  # slow to import, and a run must start without it

    labels, held = closed_positions(prompt, texts)
    quotes = [(each[0], quote_of(text, each[1].span)) for text, each in zip(texts, held, strict=True) if each]
    return _positions(labels, quotes), all(each and each[1].is_exact for each in held)


def analyst_positions(texts: list[Text], noted: dict[AnswerId, Note], labels: Sequence[str]) -> tuple[Position, ...]:
    held = []
    for text in texts:
        note = noted.get(text.key)
        if note and note.position is not None and 0 <= note.position < len(labels):
            held.append((note.position, quote_of(text, note.span)))
    return _positions([as_label(label) for label in labels], held)


def _with_agreed(state: RunState, texts: list[Text], positions: tuple[Position, ...]) -> tuple[Position, ...]:
    """Gives the answers that a stored decision found equal one position, where today's rules read only some of them."""
    agreed = [text for text in texts if state.winner and text.agent in state.winner.agreed]
    placed = {quote.key: each for each in positions for quote in (*each.held_by, each.final) if quote}
    known = {placed[text.key] for text in agreed if text.key in placed}
    if len(known) != 1:
        return positions
    shared = whole = known.pop()
    for text in (text for text in agreed if text.key not in placed):
        naming = (each for each in sentences_of(text.text) if shared.label.casefold() in each.text.casefold())
        quote = quote_of(text, next(((each.start, each.end) for each in naming), (0, len(text.text))))
        assert quote
        whole = (
            replace(whole, final=quote) if text.version == FINAL else replace(whole, held_by=(*whole.held_by, quote))
        )
    return tuple(whole if each is shared else each for each in positions)


def _positions(labels: list[str], held: list[tuple[int, Quote | None]]) -> tuple[Position, ...]:
    quotes: dict[int, list[Quote]] = {}
    for index, quote in held:
        if quote:
            quotes.setdefault(index, []).append(quote)
    positions = []
    for index, its_quotes in quotes.items():
        final = next((quote for quote in its_quotes if quote.version == FINAL), None)
        positions.append(Position(labels[index], tuple(quote for quote in its_quotes if quote is not final), final))
    return tuple(positions)


def _ideas(state: RunState, texts: list[Text], notes: Notes) -> tuple[Idea, ...]:
    noted = notes.by_text
    unread = {text.key for text in texts if text.key not in noted}
    points: dict[int, list[tuple[Text, Point]]] = {}
    for text in texts:
        if text.key in noted:
            for point in {point.idea: point for point in noted[text.key].points}.values():
                points.setdefault(point.idea, []).append((text, point))
    seen = _seen_before(state, texts)
    if state.change and state.change.note:  # no analyst reads the note, so any later idea may have come from it
        seen |= {text.key: seen[text.key] | {_NOTE} for text in texts[len(reused_answers(state)) :] if text.key in seen}
    ideas = []
    for index, label in enumerate(notes.ideas):
        idea = _idea(as_label(label), points.get(index, []), unread, seen, has_final=state.final is not None)
        if idea.final or any(mention.stance == "for" for mention in idea.mentions):
            ideas.append(idea)
    return tuple(ideas)


def _seen_before(state: RunState, texts: list[Text]) -> dict[AnswerId, set[AnswerId]]:
    """Gives, for each answer, the others' answers that its author had been shown, to vote on or to revise by."""
    seen: dict[str, set[AnswerId]] = {agent: set() for agent in state.names}
    before: dict[AnswerId, set[AnswerId]] = {}
    for step in state.steps:
        for agent, authors in step.shown.items():
            others = [author for author in authors if author != agent and author in step.standing]
            seen[agent] = seen[agent] | {(author, step.standing[author].version) for author in others}
        before |= {text.key: seen[text.agent] for text in texts if text.step == step.index}
    return before


def _idea(
    label: str,
    points: list[tuple[Text, Point]],
    unread: set[AnswerId],
    seen: dict[AnswerId, set[AnswerId]],
    has_final: bool,
) -> Idea:
    doubted = set(unread)
    mentions = []
    final = None
    for text, point in points:
        quote = quote_of(text, point.span)
        if point.stance == "unsure" or quote is None:
            doubted.add(text.key)
        elif text.version != FINAL:
            mentions.append(Mention(quote, point.stance))
        elif point.stance == "for":
            final = quote
    roles = _roles(mentions, doubted, seen)
    fate = _fate(mentions, final, doubted) if has_final else "open"
    return Idea(label, tuple(mentions), roles, fate, final, frozenset(doubted))


def _roles(
    mentions: list[Mention], doubted: set[AnswerId], seen: dict[AnswerId, set[AnswerId]]
) -> dict[str, tuple[Role, Quote]]:
    """Decides what each agent did with an idea. Whoever raised it keeps the credit; of others, the latest counts."""
    mentioned_in = {mention.quote.key for mention in mentions}
    roles: dict[str, tuple[Role, Quote]] = {}
    for mention in mentions:
        quote = mention.quote
        earlier = roles[quote.agent][0] if quote.agent in roles else None
        if earlier == "raised":
            continue
        if mention.stance == "against":
            roles[quote.agent] = ("argued against", quote)
        elif earlier in (None, "argued against"):
            roles[quote.agent] = (_role_in_stating(quote, mentioned_in, doubted, seen[quote.key]), quote)
    return roles


def _role_in_stating(quote: Quote, mentioned_in: set[AnswerId], doubted: set[AnswerId], seen: set[AnswerId]) -> Role:
    if not seen & (mentioned_in | doubted | {_NOTE}):
        return "raised"
    may_have_said_it_before = any((quote.agent, version) in doubted for version in range(1, quote.version))
    if seen & mentioned_in and not may_have_said_it_before:
        return "took up"
    return "stated"


def _fate(mentions: list[Mention], final: Quote | None, doubted: set[AnswerId]) -> Fate:
    if final is None:
        is_doubted = any(version == FINAL for _, version in doubted)
        return "unknown" if is_doubted else "left out"
    return "kept" if mentions or doubted else "new"
