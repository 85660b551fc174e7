"""A run's reading: its positions and ideas, with the credit for each.

The analyst only says which sentence holds what. Credit is decided by code (`credit.py`), so nothing that an
answer or an analyst says can claim it. A reading holds nothing from after its state, as a replay needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from massgen_core.analysis.corrections import Regrouped, Source
from massgen_core.analysis.credit import Exposure
from massgen_core.analysis.credit import Role as Role
from massgen_core.analysis.marks import Mark, Marks, Outcome, Row, idea_rows
from massgen_core.analysis.notes import FINAL, AnswerId, Given, Note, Notes, Span, Text, texts_of
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import sentences_of

Fate = Literal["open", "kept", "new", "left out", "unknown"]
"""What became of an idea. It is "open" while there is no final answer, and "new" if only the presenter wrote it."""

CORRECTED = " (corrected)"
"""How the label of a position or an idea ends if a person has corrected it, so that every surface shows that."""


@dataclass(frozen=True)
class Quote:
    """A sentence of an answer or, if `version` is `FINAL`, of the final answer. An own line has no extent."""

    agent: str
    version: int
    start: int
    end: int
    text: str
    is_corrected: bool = field(default=False, compare=False)
    """Whether it was a person who marked it."""

    @property
    def key(self) -> AnswerId:
        return self.agent, self.version


@dataclass(frozen=True)
class Position:
    label: str
    held_by: tuple[Quote, ...]
    final: Quote | None
    """Where the final answer takes it, if it does."""
    is_corrected: bool = False

    @property
    def name(self) -> str:
        """The label, without the word that says it was corrected."""
        return self.label.removesuffix(CORRECTED * self.is_corrected)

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
    given: Given | None = None
    """Where it came from, if it is no agent's. It has no sentence if only a person says so."""
    is_checked: bool = True
    """Whether all that its first writers had been given was searched for it."""
    is_corrected: bool = False
    is_added: bool = False
    """Whether it was a person who found it."""
    is_passed_on: bool = True
    """False if the final answer has it, but was written from answers that do not."""
    final_from: tuple[str, ...] = ()
    """Those who raised it in an answer that led to the final one, which can therefore have it from them."""

    @property
    def name(self) -> str:
        """The text, without the word that says it was corrected."""
        return self.text.removesuffix(CORRECTED * self.is_corrected)

    @property
    def source(self) -> Source:
        return self.given.source if self.given else "agent"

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
    corrections: tuple[Outcome, ...] = ()
    """People's corrections that apply and, once the run and its reading have ended, those that do not."""

    @property
    def regrouped(self) -> frozenset[AnswerId]:
        """The texts whose position a person has set."""
        applied = (each.correction for each in self.corrections if each.applies)
        return frozenset(each.answer for each in applied if isinstance(each, Regrouped))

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
    marks, by_rule = _marks_of(state, notes)
    analysts = notes if notes and notes.is_read else None
    ideas: tuple[Idea, ...] = ()
    if rows := marks.rows("idea"):
        exposure = Exposure(state, analysts.unseen if analysts else ())
        found = (_idea(row, marks.texts, exposure, has_final=state.final is not None) for row in rows)
        ideas = tuple(idea for idea in found if idea.final or any(each.stance == "for" for each in idea.mentions))
    has_ended = state.status != "running" and not (analysts and analysts.is_under_way)
    corrections = tuple(each for each in marks.outcomes if has_ended or (each.applies and each.is_in_view))
    return Reading(marked_positions(marks), ideas, analysts, by_rule, corrections)


def marks_of(state: RunState, notes: Notes | None) -> Marks:
    """Gives the marks that a run's reading is worked out from, which are what a person corrects."""
    return _marks_of(state, notes)[0]


def _marks_of(state: RunState, notes: Notes | None) -> tuple[Marks, bool]:
    """Gives the marks, and tells whether the positions among them were found by rule."""
    texts = texts_of(state)
    positions = analyst_positions(texts, notes.by_text, notes.positions) if notes else ()
    if by_rule := not positions or has_exact_positions(state):
        positions = rule_positions(state.start.prompt, texts)[0]
    rows = position_rows(_with_agreed(state, texts, positions)) + (idea_rows(texts, notes) if notes else [])
    return Marks(texts, rows, notes.corrections if notes else ()), by_rule


def position_rows(positions: Sequence[Position]) -> list[Row]:
    rows = []
    for position in positions:
        quotes = filter(None, (*position.held_by, position.final))
        marks = {quote.key: Mark("for", (quote.start, quote.end)) for quote in quotes}
        rows.append(Row("position", position.label, marks, [(key, 0) for key in marks]))
    return rows


def marked_positions(marks: Marks) -> tuple[Position, ...]:
    rows = marks.rows("position")
    held = {key: (index, mark) for index, row in enumerate(rows) for key, mark in row.marks.items()}
    quotes: list[tuple[int, Quote | None]] = []
    for key, text in marks.texts.items():
        if key in held:
            index, mark = held[key]
            quote = _holding(text, mark.span) or Quote(*key, 0, len(text.text), text.text)
            quotes.append((index, replace(quote, is_corrected=True) if mark.is_corrected else quote))
    return _positions([label_of(row) for row in rows], quotes, [row.is_corrected for row in rows])


def label_of(row: Row) -> str:
    return row.name + CORRECTED * row.is_corrected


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


def _holding(text: Text, span: Span) -> Quote | None:
    """Gives the words that show a text's position. An empty span stands for its author's own line."""
    return Quote(*text.key, 0, 0, text.line) if text.line and span == (0, 0) else quote_of(text, span)


def rule_positions(prompt: str, texts: list[Text]) -> tuple[tuple[Position, ...], bool]:
    """Finds the positions that need no model, and tells whether every text plainly gives a letter or a number."""
    from massgen_core.analysis.closed import closed_positions  # slow to import, and a run must start without it

    labels, held = closed_positions(prompt, texts)
    quotes = [(each[0], _holding(text, each[1].span)) for text, each in zip(texts, held, strict=True) if each]
    return _positions(labels, quotes), all(each and each[1].is_exact for each in held)


def analyst_positions(texts: list[Text], noted: dict[AnswerId, Note], labels: Sequence[str]) -> tuple[Position, ...]:
    held = []
    for text in texts:
        note = noted.get(text.key)
        if note and note.position is not None and 0 <= note.position < len(labels):
            held.append((note.position, _holding(text, note.span)))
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


def _positions(
    labels: list[str], held: list[tuple[int, Quote | None]], corrected: Sequence[bool] = ()
) -> tuple[Position, ...]:
    quotes: dict[int, list[Quote]] = {}
    for index, quote in held:
        if quote:
            quotes.setdefault(index, []).append(quote)
    positions = []
    for index, its_quotes in quotes.items():
        final = next((quote for quote in its_quotes if quote.version == FINAL), None)
        held_by = tuple(quote for quote in its_quotes if quote is not final)
        positions.append(Position(labels[index], held_by, final, bool(corrected) and corrected[index]))
    return tuple(positions)


def _idea(row: Row, texts: dict[AnswerId, Text], exposure: Exposure, has_final: bool) -> Idea:
    doubted, mentions, final = set(), [], None
    for key, text in texts.items():
        if (mark := row.marks.get(key)) is None:
            continue
        quote = quote_of(text, mark.span)
        if mark.stance == "unsure" or quote is None:
            doubted.add(key)
            continue
        quote = replace(quote, is_corrected=True) if mark.is_corrected else quote
        if text.version != FINAL:
            mentions.append(Mention(quote, mark.stance))
        elif mark.stance == "for":
            final = quote
    quotes = {each.quote.key: each.quote for each in mentions}
    stances = [(texts[each.quote.key], each.stance == "for") for each in mentions]
    credit = exposure.credit(row, stances, texts[final.key] if final else None, doubted)
    is_passed_on = final is None or exposure.is_passed_on({*quotes, *doubted})
    reached = {agent for agent, _ in filter(exposure.led_to_the_final, quotes)} if final and is_passed_on else set()
    return Idea(
        label_of(row),
        tuple(mentions),
        {agent: (role, quotes[key]) for agent, (role, key) in credit.roles.items()},
        _fate(mentions, final, doubted) if has_final else "open",
        final,
        frozenset(doubted),
        credit.given,
        credit.is_checked,
        row.is_corrected,
        is_added=bool(row.added_as),
        is_passed_on=is_passed_on,
        final_from=tuple(agent for agent, (role, _) in credit.roles.items() if role == "raised" and agent in reached),
    )


def _fate(mentions: list[Mention], final: Quote | None, doubted: set[AnswerId]) -> Fate:
    if final is None:
        is_doubted = any(version == FINAL for _, version in doubted)
        return "unknown" if is_doubted else "left out"
    return "kept" if mentions or doubted else "new"
