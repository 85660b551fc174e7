"""Each agent's way between positions, from which its card, the chart and the findings are all made."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from massgen_core.analysis.own_words import OwnWords, cited_words, stated_in
from massgen_core.analysis.reading import Position, Reading
from massgen_core.analysis.votes import because_text
from massgen_core.events import AnswerSubmitted, RevisionDropped
from massgen_core.protocol.state import RunState, Step, per_step

Dissent = Literal["held out", "gave way", "differs"]
"""How an agent voted that differs from the final answer: for its own position and lost, for that one, or neither."""


@dataclass(frozen=True)
class PositionChange:
    """A change from one known position to another. Versions whose position is not known may lie between the two."""

    old_version: int
    new_version: int
    old: Position
    new: Position


@dataclass(frozen=True)
class Trajectory:
    """The positions that one agent took, in order."""

    agent: str
    positions: dict[int, Position | None]
    """The position of each version of its answer, or `None` where that is not known."""
    conclusion: Position | None
    dissent: Dissent | None
    """How it voted, if it is still in the team and its latest answer differs from the final one."""
    words: dict[int, OwnWords]
    """What each version holds, in the agent's own words."""
    reasons: dict[int, str]
    """Its own reason for writing each later version, where it gave one."""
    held: dict[int, str]
    """Its own latest reason for keeping a version, where it gave one."""

    @property
    def first_words(self) -> OwnWords:
        return next(iter(self.words.values()))

    @property
    def last_words(self) -> OwnWords:
        return next(reversed(self.words.values()))

    @property
    def turn(self) -> int:
        """The version that matters most: its last change of position, or else the one that brought its last words."""
        if self.moves:
            return self.moves[-1].new_version
        latest = max(self.words)
        return self.since(latest) if self.since(latest) > 1 else latest

    def since(self, version: int) -> int:
        """Gives the version that first had this one's words, with no other words in between."""
        while (
            self.words[version] and version - 1 in self.words and self.words[version - 1].repeats(self.words[version])
        ):
            version -= 1
        return version

    @property
    def first(self) -> Position | None:
        return next(iter(self.positions.values()))

    @property
    def now(self) -> Position | None:
        return next(reversed(self.positions.values()))

    @property
    def moves(self) -> list[PositionChange]:
        known = [(version, position) for version, position in self.positions.items() if position]
        return [
            PositionChange(before, after, old, new) for (before, old), (after, new) in pairwise(known) if old is not new
        ]

    @property
    def came_round(self) -> bool:
        """Whether it began from another position, and ended on the final answer's."""
        return self.now is not None and self.now is self.conclusion and self.first not in (None, self.now)

    @property
    def held_out(self) -> bool:
        return self.dissent == "held out" and not self.moves

    @property
    def has_revised(self) -> bool:
        return len(self.positions) > 1

    @property
    def is_unchanged(self) -> bool:
        """Whether it has revised, and is known to have kept its position throughout."""
        return self.has_revised and None not in self.positions.values() and not self.moves


def trajectories_of(state: RunState, reading: Reading) -> dict[str, Trajectory]:
    """Gives one for each agent that has answered, in the team's order, even if a what-if has since removed it."""
    ways = {
        agent: Trajectory(agent, {}, reading.conclusion, _dissent(state, reading, agent), {}, {}, {})
        for agent in state.names
    }
    for step in state.steps:
        if not step.gives_answers:
            continue
        stated = stated_in(state, step)
        for answer in step.answers:
            way, key = ways[answer.agent], (answer.agent, answer.version)
            position = way.positions[answer.version] = reading.position_of(*key)
            words = stated[answer.agent]
            way.words[answer.version] = words if not position or words else cited_words(reading, key, answer.text)
        for agent, reason in reasons_in(state, step).items():
            if isinstance(outcome := step.outcomes[agent], AnswerSubmitted):
                ways[agent].reasons[outcome.version] = reason
            else:
                ways[agent].held[step.standing[agent].version] = reason
    return {agent: way for agent, way in ways.items() if way.positions}


@per_step
def reasons_in(state: RunState, step: Step) -> dict[str, str]:
    """Gives each agent's own reason for revising or keeping its answer in a step, if it gave one."""
    turns = (each for each in step.outcomes.values() if isinstance(each, AnswerSubmitted | RevisionDropped))
    return {each.agent: because_text(state, each) for each in turns if each.because}


def _dissent(state: RunState, reading: Reading, agent: str) -> Dissent | None:
    answer, counted = state.standing.get(agent), state.counted_step
    own = reading.position_of(agent, answer.version) if answer else None
    if own is None or reading.conclusion in (None, own):
        return None
    # Nobody may rank its own answer, or back it in a run-off, so those votes do not show that it gave way.
    votes = counted.votes if counted and counted.kind == "vote" else []
    backed = next((reading.position_of(vote.choice, vote.version) for vote in votes if vote.agent == agent), None)
    if backed is reading.conclusion:
        return "gave way"
    # If the final answer left the winning one's position, nobody who voted for that was holding out.
    has_won = state.winner is not None and reading.position_of(state.winner.agent, state.winner.version) is own
    return "held out" if backed is own and not has_won else "differs"
