"""Several runs' final answers against each other: whether they conclude the same, and which ideas only one has.

Labels from separate readings cannot be compared, so the notes here come from one analyst that read all the answers
together. In them, and in each `Quote`, a run's id stands where an agent's would.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.notes import Note, Notes, Text
from massgen_core.analysis.reading import Position, Quote, analyst_positions, quote_of, reading_of, rule_positions
from massgen_core.analysis.what_if import reused_answers
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import as_label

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
    """Whether the conclusions were found with no model."""
    ideas: tuple[ContrastedIdea, ...] = ()
    unread: tuple[str, ...] = ()
    unchosen: tuple[str, ...] = ()
    """The runs whose answer was left to a draw or a fallback."""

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
    conclusions, are_exact = rule_positions(states[0].start.prompt, finals)
    unchosen = tuple(dict.fromkeys(state.start.run_id for state in states if is_unchosen(state)))
    if notes is None or obstacle:
        return Contrast(run_ids, answered, obstacle, conclusions, unread=answered, unchosen=unchosen)
    noted = _noted(finals, notes)
    by_analyst = analyst_positions(finals, {(run_id, 1): note for run_id, note in noted.items()}, notes.positions)
    given = {each.idea for each in notes.givens}  # what the prompt stated is no team's idea
    ideas = (_idea(at, as_label(label), finals, noted) for at, label in enumerate(notes.ideas) if at not in given)
    by_rule = are_exact or _known(by_analyst) < _known(conclusions) or not by_analyst
    return Contrast(
        run_ids,
        answered,
        conclusions=conclusions if by_rule else by_analyst,
        by_rule=by_rule,
        ideas=tuple(idea for idea in ideas if idea.stated),
        unread=tuple(run_id for run_id in answered if run_id not in noted),
        unchosen=unchosen,
    )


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


def _noted(finals: list[Text], notes: Notes) -> dict[str, Note]:
    """Gives each final answer's note by run id. Equal answers share one."""
    by_words = {text.text: notes.by_text[text.key] for text in finals if text.key in notes.by_text}
    return {text.agent: by_words[text.text] for text in finals if text.text in by_words}


def _known(conclusions: tuple[Position, ...]) -> int:
    return sum(len(conclusion.held_by) for conclusion in conclusions)


def _idea(index: int, label: str, finals: list[Text], noted: dict[str, Note]) -> ContrastedIdea:
    stated, opposed, doubted_in = {}, {}, []
    for text in finals:
        if text.agent not in noted:
            doubted_in.append(text.agent)
            continue
        point = next((point for point in noted[text.agent].points if point.idea == index), None)
        if point is None:
            continue
        quote = quote_of(text, point.span)
        if quote is None or point.stance == "unsure":
            doubted_in.append(text.agent)
        elif point.stance == "for":
            stated[text.agent] = quote
        else:
            opposed[text.agent] = quote
    return ContrastedIdea(label, stated, opposed, tuple(doubted_in))
