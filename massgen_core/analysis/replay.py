"""A run at any earlier moment. A moment is a count of events, so nothing later can show through."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.hidden_names import matcher, names_in, unnamed_correction, with_statements_unnamed
from massgen_core.analysis.notes import MODEL_LABELLED, Notes
from massgen_core.analysis.what_if import swapped_models
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.protocol.orders import reshuffled
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState, Step, per_step

UNNAMED_ANALYST = "an analyst"

_CHECKPOINT_EVERY = 100
_MOST_JOINED = 400
_LONGEST_GAP_S = 2.5
_STEP_PAUSE_S = 2.0
_OUTCOME_PAUSE_S = 0.4


class History:
    """A run's events so far, with the pace at which to play them."""

    def __init__(self) -> None:
        self.latest: RunState | None = None
        self.stops: list[int] = []
        """The moment at which each step was complete."""
        self.titles: list[tuple[int, str]] = []
        """The moment at which each step began, with its title."""
        self._entries: list[ev.Entry] = []
        self._times_s: list[float] = []
        self._before_steps = 0
        """How many events there were until the first step had started. A replay takes no time over those."""
        self._checkpoints: list[tuple[int, RunState | None]] = [(0, None)]
        """Some moments, with the state at each."""

    def __len__(self) -> int:
        return len(self._entries)

    def extend(self, entries: Iterable[ev.Entry]) -> None:
        for stretch in _stretches(entries):
            if self.latest is None or not self.latest.steps:
                self._before_steps += len(stretch)
            self.latest = state = fold(stretch, self.latest)
            self._entries += stretch
            if isinstance(stretch[-1].event, ev.StepStarted):
                self.titles.append((len(self), step_title(state.steps[-1])))
            if isinstance(stretch[-1].event, ev.Outcome) and not state.steps[-1].waiting_for:
                self.stops.append(len(self))
            if len(self) - self._checkpoints[-1][0] >= _CHECKPOINT_EVERY:
                self._checkpoints.append((len(self), state))

    def at(self, moment: int) -> RunState:
        moment = max(1, min(moment, len(self)))
        nearest = bisect_right(self._checkpoints, moment, key=lambda checkpoint: checkpoint[0]) - 1
        reached, state = self._checkpoints[nearest]
        return fold(self._entries[reached:moment], state)

    @property
    def times_s(self) -> list[float]:
        """The time at which each event appears in a replay, with long waits shortened and each result held a while."""
        times_s = list(self._times_s)  # a copy, since several pages may ask at once
        stops = set(self.stops)
        for earlier in range(len(times_s), len(self)):
            if earlier < self._before_steps:
                times_s.append(0)
            else:
                gap_s = _gap_s(self._entries[earlier - 1], self._entries[earlier], ends_step=earlier in stops)
                times_s.append(round(times_s[-1] + gap_s, 2))
        self._times_s = times_s
        return times_s


def _gap_s(before: ev.Entry, entry: ev.Entry, ends_step: bool) -> float:
    """Gives the time in a replay from one event to the next. `ends_step` is whether the first completed a step."""
    if isinstance(entry.event, ev.ModelProgressed | ev.RunPaused | ev.RunResumed):
        return _STEP_PAUSE_S * ends_step
    gap_s = min(max(entry.at - before.at, 0), _LONGEST_GAP_S)
    if ends_step:
        gap_s += _STEP_PAUSE_S
    if isinstance(entry.event, ev.Outcome):
        gap_s += _OUTCOME_PAUSE_S
    return gap_s


def _stretches(entries: Iterable[ev.Entry]) -> Iterator[list[ev.Entry]]:
    """Groups the streamed pieces that follow one another, and gives each other event alone."""
    for kind, group in groupby(entries, key=lambda entry: type(entry.event)):
        most = _MOST_JOINED if kind is ev.TextStreamed else 1
        while stretch := list(islice(group, most)):
            yield stretch


def hides_a_person(state: RunState) -> bool:
    """Tells whether a run must be shown without names, so that an audience can guess which member is the person."""
    return state.status == "running" and state.team.has_person


def disguised(state: RunState) -> RunState:
    """Shuffles a run's agents and, until it ends, hides their names, so that a room can guess who is who."""
    if state.status == "running":
        return nameless(state)
    return _with_agents(state, _shuffled(state, state.start.team), _shuffled(state, state.team))


def nameless(state: RunState) -> RunState:
    """Shuffles a run's agents, and hides their names and models. That a what-if swapped a model is not hidden."""
    unknown, earlier = Backend(model="Which model is it?"), {"backend": Backend(model="Another model")}
    agents = [
        agent.model_copy(update={"name": f"Agent {number}", "backend": unknown})
        for number, agent in enumerate(_shuffled(state, state.team), 1)
    ]
    swapped, state = swapped_models(state), _veiled(state) if hides_a_person(state) else state
    at_start = [agent.model_copy(update=earlier) if agent.id in swapped else agent for agent in agents]
    return replace(_with_agents(with_statements_unnamed(state), at_start, agents), warnings=(), models={})


def _veiled(state: RunState) -> RunState:
    """Leaves out the calls, which a person does not make, and the step under way until all have had their turn."""
    steps, standing = [_without_calls(state, step) for step in state.steps], state.standing
    if steps and steps[-1].waiting_for and not steps[-1].presents:
        steps[-1], standing = replace(steps[-1], outcomes={}), steps[-1].standing
    dropped = {agent: why for agent, why in state.dropped.items() if any(agent in step.outcomes for step in steps)}
    return replace(state, steps=tuple(steps), standing=standing, dropped=dropped, is_veiled=True)


@per_step
def _without_calls(_: RunState, step: Step) -> Step:
    return replace(step, calls=step.calls if step.presents else {})


def nameless_notes(notes: Notes, *teams: Team) -> Notes:
    """Hides the analyst, which is usually one of the run's models, and any failure, which can name it.

    The names in `teams` are also taken out of people's corrections.
    """
    analyst = MODEL_LABELLED if notes.analyst == MODEL_LABELLED else UNNAMED_ANALYST
    names = matcher(name for name in names_in(teams) if len(name) > 1)
    corrections = tuple(unnamed_correction(each, names) for each in notes.corrections)
    hidden = {"analyst": analyst, "earlier_analysts": (), "trouble": "", "corrections": corrections}
    return notes.model_copy(update=hidden)


def _shuffled(state: RunState, team: Team) -> list[Agent]:
    return [team.agent(agent) for agent in reshuffled(state.start.seed, "disguise", list(state.names))]


def _with_agents(state: RunState, at_start: list[Agent], now: list[Agent]) -> RunState:
    first = state.start.team.model_copy(update={"agents": tuple(at_start)})
    latest = state.team.model_copy(update={"agents": tuple(now)})
    change = state.change.model_copy(update={"team": latest}) if state.change else None
    return replace(state, start=state.start.model_copy(update={"team": first, "branch": None}), change=change)
