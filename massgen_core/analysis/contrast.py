"""Several runs' final answers against each other: whether they conclude the same, and which ideas only one has.

Labels from separate readings cannot be compared, so the notes here come from one analyst that read all the answers
together. In them, and in each `Quote`, a run's id stands where an agent's would.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.corrections import Source
from massgen_core.analysis.marks import Marks, Outcome, Row, idea_rows
from massgen_core.analysis.notes import Notes, Text
from massgen_core.analysis.reading import (
    Position,
    Quote,
    analyst_positions,
    label_of,
    marked_positions,
    position_rows,
    quote_of,
    reading_of,
    rule_positions,
)
from massgen_core.analysis.what_if import reused_answers
from massgen_core.protocol.state import RunState

Obstacle = Literal["running", "other prompts", "too few", "same text"]
"""Why there is nothing for an analyst to compare."""


@dataclass(frozen=True)
class ContrastedIdea:
    text: str
    stated: dict[str, Quote]
    opposed: dict[str, Quote]
    doubted_in: tuple[str, ...]
    """The runs whose answer was not read, or of which the analyst was unsure."""


@dataclass(frozen=True)
class Contrast:
    run_ids: tuple[str, ...]
    answered: tuple[str, ...]
    """The runs that have a final answer."""
    obstacle: Obstacle | None = None
    conclusions: tuple[Position, ...] = ()
    by_rule: bool = True
    """Whether the conclusions were all found by rule, with no model and no person."""
    ideas: tuple[ContrastedIdea, ...] = ()
    unread: tuple[str, ...] = ()
    unchosen: tuple[str, ...] = ()
    """The runs whose answer was left to a draw or a fallback."""
    corrections: tuple[Outcome, ...] = ()

    def conclusion_of(self, run_id: str) -> Position | None:
        return next((each for each in self.conclusions for quote in each.held_by if quote.agent == run_id), None)

    def only_in(self, run_id: str) -> list[ContrastedIdea]:
        """Lists the ideas that a run states, and that every other answer surely does not."""
        return [idea for idea in self.ideas if list(idea.stated) == [run_id] and not idea.doubted_in]

    @property
    def shared(self) -> dict[tuple[str, ...], list[ContrastedIdea]]:
        """The ideas that several answers state, by those runs, the most first."""
        shared: dict[tuple[str, ...], list[ContrastedIdea]] = {}
        for idea in sorted(self.ideas, key=lambda idea: -len(idea.stated)):
            if len(idea.stated) > 1:
                shared.setdefault(tuple(idea.stated), []).append(idea)
        return shared

    @property
    def doubted(self) -> list[ContrastedIdea]:
        """The ideas that one answer states and another may."""
        return [idea for idea in self.ideas if len(idea.stated) == 1 and idea.doubted_in]


def contrast_of(states: Sequence[RunState], notes: Notes | None = None) -> Contrast:
    """Sets the runs' final answers against each other. Without `notes`, only rules find conclusions."""
    run_ids = tuple(dict.fromkeys(state.start.run_id for state in states))
    finals = _finals(states)
    answered = tuple(text.agent for text in finals)
    obstacle = obstacle_to_reading(states)
    if obstacle in ("running", "other prompts", "too few"):
        return Contrast(run_ids, answered, obstacle)
    notes = None if obstacle else notes
    marks, by_rule = _marks(states[0].start.prompt, finals, notes)
    conclusions, noted = marked_positions(marks), _shared_out(finals, notes).by_text if notes else {}
    ideas = (_idea(row, finals) for row in marks.rows("idea") if source_of(row) == "agent")
    return Contrast(
        run_ids,
        answered,
        obstacle,
        conclusions,
        by_rule and not any(each.is_corrected for each in conclusions),
        ideas=tuple(idea for idea in ideas if idea.stated),
        unread=tuple(text.agent for text in finals if text.key not in noted),
        unchosen=tuple(dict.fromkeys(state.start.run_id for state in states if is_unchosen(state))),
        corrections=tuple(each for each in marks.outcomes if each.applies or not (notes and notes.is_under_way)),
    )


def marks_of_finals(states: Sequence[RunState], notes: Notes | None) -> Marks:
    """Gives the marks that a contrast is worked out from, which are what a person corrects."""
    return _marks(states[0].start.prompt, _finals(states), notes)[0]


def source_of(idea: Row) -> Source:
    """Tells where an idea came from. What the prompt stated is no team's."""
    return idea.source or next((each.source for each in idea.givens), "agent")


def _marks(prompt: str, finals: list[Text], notes: Notes | None) -> tuple[Marks, bool]:
    """Gives the marks, and tells whether the conclusions among them were found by rule."""
    conclusions, are_exact = rule_positions(prompt, finals)
    if notes is None:
        return Marks(finals, position_rows(conclusions), ()), True
    notes = _shared_out(finals, notes)
    by_analyst = analyst_positions(finals, notes.by_text, notes.positions)
    by_rule = are_exact or _known(by_analyst) < _known(conclusions) or not by_analyst
    rows = position_rows(conclusions if by_rule else by_analyst) + idea_rows(finals, notes)
    return Marks(finals, rows, notes.corrections), by_rule


def conclusions_through_reused_answer(*runs: tuple[RunState, Notes | None]) -> tuple[Position, ...]:
    """Compares a what-if's conclusion with its original's, from the reading of each by itself.

    That is possible if either conclusion is held by a reused answer, since both readings place that answer.
    """
    ids = {state.start.run_id for state, _ in runs}
    runs = tuple(sorted(runs, key=lambda run: bool(run[0].start.branch and run[0].start.branch.run_id in ids)))
    (original, _), (what_if, _) = runs
    if not (what_if.start.branch and what_if.start.branch.run_id == original.start.run_id):
        return ()
    before, after = (reading_of(*run) for run in runs)
    old, new = before.conclusion, after.conclusion
    if not (old and old.final and new and new.final):
        return ()
    placed = [(before.position_of(*key), after.position_of(*key)) for key in reused_answers(what_if)]
    matches = {(one is old, other is new) for one, other in placed if one and other} - {(False, False)}
    first = replace(old.final, agent=original.start.run_id, version=1)
    second = replace(new.final, agent=what_if.start.run_id, version=1)
    if matches == {(True, True)}:
        return (Position(old.label, (first, second), None),)
    if matches and (True, True) not in matches:
        return Position(old.label, (first,), None), Position(new.label, (second,), None)
    return ()


def obstacle_to_reading(states: Sequence[RunState]) -> Obstacle | None:
    if len({state.start.prompt for state in states}) > 1:
        return "other prompts"
    if any(state.status == "running" for state in states):
        return "running"
    if len(_finals(states)) < 2:
        return "too few"
    return "same text" if len(finals_to_read(states)) < 2 else None


def finals_to_read(states: Sequence[RunState]) -> list[Text]:
    """Lists the distinct final answers, whatever the order of the runs, so that equal ones cannot be told apart."""
    distinct: dict[str, Text] = {}
    for text in sorted(_finals(states), key=lambda text: (text.text, text.agent)):
        distinct.setdefault(text.text, text)
    return list(distinct.values())


def _finals(states: Sequence[RunState]) -> list[Text]:
    """Gives each final answer as a first answer, since none was written with another in view."""
    finals = {}
    for state in states:
        if state.final and state.winner:
            winning = state.answer(state.winner.agent, state.winner.version)
            is_cut_off = winning.hit_length_limit and winning.text == state.final.text
            line = state.final_position
            finals[state.start.run_id] = Text(state.start.run_id, 1, state.final.text, 0, is_cut_off, line)
    return list(finals.values())


def is_unchosen(state: RunState) -> bool:
    """Tells whether a draw or a fallback gave the final answer. A chair writes from all, whichever was drawn."""
    if not (state.final and state.winner) or (has_chair(state) and state.final.presented):
        return False
    return state.winner.decided_by in ("draw", "fallback")


def _shared_out(finals: list[Text], notes: Notes) -> Notes:
    """Gives each final answer a note of its own. Equal answers were read as one."""
    by_words = {text.text: notes.by_text[text.key] for text in finals if text.key in notes.by_text}
    each = (by_words[text.text].model_copy(update={"agent": text.agent}) for text in finals if text.text in by_words)
    return notes.model_copy(update={"notes": tuple(each)})


def _known(conclusions: tuple[Position, ...]) -> int:
    return sum(len(conclusion.held_by) for conclusion in conclusions)


def _idea(row: Row, finals: list[Text]) -> ContrastedIdea:
    stated, opposed, doubted_in = {}, {}, []
    for text in finals:
        if (mark := row.marks.get(text.key)) is None:
            continue
        quote = quote_of(text, mark.span)
        if quote is None or mark.stance == "unsure":
            doubted_in.append(text.agent)
        elif mark.stance == "for":
            stated[text.agent] = quote
        else:
            opposed[text.agent] = quote
    return ContrastedIdea(label_of(row), stated, opposed, tuple(doubted_in))
