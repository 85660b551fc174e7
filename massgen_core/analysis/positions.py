"""Each agent's way between positions, from which its card, the chart and the findings are all made."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from massgen_core.analysis.reading import Position, Reading
from massgen_core.protocol.state import RunState, Step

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
    positions: dict[str, dict[int, Position | None]] = {agent: {} for agent in state.names}
    for answer in state.answers:
        positions[answer.agent][answer.version] = reading.position_of(answer.agent, answer.version)
    return {
        agent: Trajectory(agent, held, reading.conclusion, _dissent(state, reading, agent))
        for agent, held in positions.items()
        if held
    }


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


@dataclass(frozen=True)
class Stop:
    """Where an agent stood after a step."""

    column: int
    version: int
    position: Position | None
    is_new: bool
    """Whether it wrote that version in this step."""


@dataclass(frozen=True)
class Paths:
    """The data of the chart of positions, which Plotly, the slides and PowerPoint each draw."""

    steps: list[Step]
    """A column for each step in which an answer was written."""
    rows: list[Position | None]
    """The positions in the order in which they first appear, which tells nothing of the end. `None` is unknown."""
    stops: dict[str, list[Stop]]

    @property
    def firsts(self) -> list[Position | None]:
        return [path[0].position for path in self.stops.values()]

    @property
    def taken(self) -> set[Position]:
        return {stop.position for path in self.stops.values() for stop in path if stop.position}

    def lasts(self, removed: tuple[str, ...]) -> list[Position | None]:
        """Gives each agent's latest position, unless it was `removed` before the last column."""
        ends = {agent: path[-1] for agent, path in self.stops.items()}
        return [
            end.position for agent, end in ends.items() if agent not in removed or end.column == len(self.steps) - 1
        ]


def paths_of(state: RunState, reading: Reading) -> Paths:
    """Lays out the chart's data. An answer that the analyst has yet to reach is left out, and not shown as unknown."""
    notes = reading.notes
    is_being_read = notes is not None and notes.is_under_way and not reading.positions_by_rule
    read = notes.by_text if notes else {}
    steps = [step for step in state.steps if step.answers]
    stops: dict[str, list[Stop]] = {agent: [] for agent in state.names}
    for column, step in enumerate(steps):
        written = {answer.agent: answer for answer in step.answers}
        is_under_way = step is state.steps[-1] and state.status == "running"
        for agent, path in stops.items():
            answer = written.get(agent) or step.standing.get(agent)
            if answer is None or (is_under_way and agent in step.waiting_for):
                continue
            if not is_being_read or (agent, answer.version) in read:
                path.append(Stop(column, answer.version, reading.position_of(agent, answer.version), agent in written))
    visited = {stop.position for path in stops.values() for stop in path}
    rows = [row for row in (*reading.positions, None) if row in visited or (row and row.final)]
    return Paths(steps, rows, {agent: path for agent, path in stops.items() if path})
