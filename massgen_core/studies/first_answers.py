"""Begins a team's run with the answers that its models have already given alone, so that they are paid for once."""

import time
from collections.abc import Sequence

from massgen_core import events as ev
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.rules import next_move
from massgen_core.protocol.state import RunState


def can_be_borrowed(alone: RunState) -> bool:
    """Whether a lone run is one finished call. One that used tools or failed is made again in the team."""
    calls = list(alone.steps[0].calls.values()) if alone.steps else []
    return bool(alone.final) and len(calls) == 1 and bool(calls[0].reply)


def begun_with(start: ev.RunStarted, alone: Sequence[RunState]) -> list[ev.Entry]:
    """Makes the events of a run in which these answers have just come, each after the time that it really took."""
    start = start.model_copy(update={"first_answers_from": {run.team.agents[0].id: run.start.run_id for run in alone}})
    step = next_move(apply(None, ev.Entry(0, start)))
    assert isinstance(step, ev.StepStarted)
    timed: list[tuple[float, ev.Event]] = [(0, start), (0, step)]
    busy_until = 0.0
    for run in alone:
        [(name, call)] = run.steps[0].calls.items()
        assert call.reply and call.ended_at is not None
        takes_turns = run.team.agents[0].backend.is_on_this_computer
        began = busy_until if takes_turns else 0
        ended = began + call.ended_at - (call.retried_at or call.started_at)
        busy_until = ended if takes_turns else busy_until
        asking = ev.CallStarted(call=name, agent=call.agent, purpose=call.purpose, messages=tuple(call.messages))
        timed += [(began, asking), (ended, call.reply)]
    timed.sort(key=lambda each: each[0])
    first_at = time.time() - timed[-1][0]
    return [ev.Entry(ev.whole_ms(first_at + at), event) for at, event in timed]


def borrowed_usage(state: RunState) -> list[ev.Usage]:
    """Lists the usage of the calls that a run copied from others."""
    calls = state.steps[0].calls.values() if state.start.first_answers_from else ()
    return [call.reply.usage for call in calls if call.reply and call.agent in state.start.first_answers_from]


def borrowed_usd(state: RunState) -> float:
    return sum(usage.cost_usd or 0 for usage in borrowed_usage(state))
