"""Where each agent stands, and how it got there. The cards, the chart and the banner all say it from here."""

from dataclasses import dataclass
from typing import Literal

from massgen_core.analysis.reading import Position, Reading
from massgen_core.protocol.state import RunState

Dissent = Literal["held out", "gave way", "differs"]
"""It voted against the team's conclusion, voted for it all the same, or cast no vote that tells."""


@dataclass(frozen=True)
class Stand:
    agent: str
    path: tuple[Position | None, ...]
    """The position of each version of its answer, or `None` where that is not known."""
    came_round: bool
    """Whether it changed to what the team concluded."""
    dissent: Dissent | None
    """Set if its latest answer differs from what the team concluded."""

    @property
    def now(self) -> Position | None:
        return self.path[-1]

    @property
    def before(self) -> Position | None:
        """The last other position that it held, if it has changed."""
        if self.now is None:
            return None
        return next((each for each in reversed(self.path) if each and each is not self.now), None)

    @property
    def is_unchanged(self) -> bool:
        """Whether it has revised, and is known to have kept its position throughout."""
        return len(self.path) > 1 and self.now is not None and all(each is self.now for each in self.path)


def stands_of(state: RunState, reading: Reading) -> dict[str, Stand]:
    """For each agent that has answered and is still in the team."""
    conclusion = reading.conclusion
    stands = {}
    for agent in filter(state.standing.__contains__, state.names):
        versions = [answer.version for answer in state.answers if answer.agent == agent]
        path = tuple(reading.position_of(agent, version) for version in versions)
        now = path[-1]
        came_round = conclusion is not None and now is conclusion and path[0] not in (None, conclusion)
        dissent = None
        if conclusion and now and now is not conclusion:
            dissent = _dissent(state, reading, agent)
        stands[agent] = Stand(agent, path, came_round, dissent)
    return stands


def _dissent(state: RunState, reading: Reading, agent: str) -> Dissent:
    """Nobody may rank its own answer, or back it in a run-off, so those votes do not show that it gave way."""
    counted = state.counted_step
    if counted is None or counted.kind != "vote":
        return "differs"
    for vote in counted.votes:
        backed = reading.position_of(vote.choice, vote.version)
        if vote.agent == agent and backed:
            return "gave way" if backed is reading.conclusion else "held out"
    return "differs"
