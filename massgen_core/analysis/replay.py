"""A run at any earlier moment. A moment is a count of events, so nothing later can show through."""

from collections.abc import Iterable
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.protocol.orders import shuffled
from massgen_core.protocol.reducer import apply, fold
from massgen_core.protocol.state import RunState

_CHECKPOINT_EVERY = 100
_LONGEST_GAP_S = 2.5
_STEP_PAUSE_S = 2.0
_OUTCOME_PAUSE_S = 0.4


class History:
    """A run's events so far, with the pace at which to play them."""

    def __init__(self) -> None:
        self.latest: RunState | None = None
        self.times_s: list[float] = []
        """When each event appears in a replay: long waits are shortened, and each result is held long enough to see."""
        self.stops: list[int] = []
        """The moment at which each step was complete."""
        self._entries: list[ev.Entry] = []
        self._checkpoints: list[RunState | None] = []

    def __len__(self) -> int:
        return len(self._entries)

    def extend(self, entries: Iterable[ev.Entry]) -> None:
        for entry in entries:
            before = self.latest
            if len(self) % _CHECKPOINT_EVERY == 0:
                self._checkpoints.append(before)
            self.times_s.append(round((self.times_s[-1] if before else 0) + self._gap_s(entry), 2))
            self._entries.append(entry)
            self.latest = state = apply(before, entry)
            if isinstance(entry.event, ev.Outcome) and not state.steps[-1].waiting_for:
                self.stops.append(len(self))

    def at(self, moment: int) -> RunState:
        moment = max(1, min(moment, len(self)))
        checkpoint = (moment - 1) // _CHECKPOINT_EVERY
        return fold(self._entries[checkpoint * _CHECKPOINT_EVERY : moment], self._checkpoints[checkpoint])

    def _gap_s(self, entry: ev.Entry) -> float:
        if self.latest is None or not self.latest.steps or isinstance(entry.event, ev.ModelProgressed):
            return 0
        held_s = _STEP_PAUSE_S if self.stops[-1:] == [len(self)] else 0
        waited_s = min(max(entry.at - self.latest.updated_at, 0), _LONGEST_GAP_S)
        return held_s + waited_s + (_OUTCOME_PAUSE_S if isinstance(entry.event, ev.Outcome) else 0)


def disguised(state: RunState) -> RunState:
    """The run with its agents reseated and, until it ends, unnamed, so that a room can guess who is who."""
    order = shuffled(state.start.seed, "disguise", list(state.names))
    agents = [state.team.agent(agent) for agent in order]
    if state.status == "running":
        unknown = agents[0].backend.model_validate({"model": "Which model is it?"})
        agents = [a.model_copy(update={"name": f"Agent {i}", "backend": unknown}) for i, a in enumerate(agents, 1)]
        state = replace(state, warnings=(), models={})
    team = state.team.model_copy(update={"agents": tuple(agents)})
    change = state.change and state.change.model_copy(update={"team": team})
    return replace(state, start=state.start.model_copy(update={"team": team, "branch": None}), change=change)
