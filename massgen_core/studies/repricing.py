"""A finished run at today's prices, so that setting a price repeats no call."""

from massgen_core import events as ev
from massgen_core.config.schema import Backend
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.state import RunState
from massgen_core.studies.mixes import Mix
from massgen_core.studies.results import Result


def repriced(result: Result, state: RunState, mix: Mix) -> Result:
    """Works out a result's costs again at the prices of `mix`, which is otherwise the run's team."""
    costs: list[float | None] = []
    first_usd = 0.0
    for step in state.steps:
        for call in step.calls.values():
            then, now = state.team.agent(call.agent).backend, mix.team.agent(call.agent).backend
            costs += [_cost_usd(failed.usage, then, now) for failed in call.failures if failed.usage]
            if call.reply:
                costs.append(_cost_usd(call.reply.usage, then, now))
                first_usd += (costs[-1] or 0) if step.index == 0 else 0
    changes = {"known_cost_usd": sum(filter(None, costs)), "priced": None not in costs, "prices": mix.prices}
    return result.model_copy(update=changes | {"alone_cost_usd": first_usd / max(len(result.first), 1)})


def _cost_usd(usage: ev.Usage, then: Backend, now: Backend) -> float | None:
    """Prices one call. What was billed stands if the price is the same, as it includes searches and cached input."""
    if then.price == now.price:
        return usage.cost_usd
    return cost_usd(now, usage.input_tokens, usage.output_tokens)
