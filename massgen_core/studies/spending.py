"""What a study has paid for: its runs that were cut off, replaced or deleted too, and none that it only reuses."""

from dataclasses import dataclass

from massgen_core.models.exchange import Request
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.first_answers import borrowed_usd


@dataclass(frozen=True)
class Reuse:
    """The runs that a study took over from others, who paid for them."""

    run_ids: set[str]
    resumed_at_usd: dict[str, float]
    """What each that was unfinished had cost by then. The rest is this study's."""

    def own_usd(self, run_id: str, cost_usd: float) -> float:
        if run_id not in self.run_ids:
            return cost_usd
        return max(0, cost_usd - self.resumed_at_usd.get(run_id, cost_usd))


def paid_by_run(store: Store, study_id: str, resumed_at_usd: dict[str, float]) -> dict[str, float]:
    """The known dollars that this study paid for the run of each cell, finished or not."""
    reuse = Reuse(Studies(store).reused_runs(study_id), resumed_at_usd)
    paid = {}
    for run_id, cost_usd in Studies(store).costs(study_id).items():
        if cost_usd is None and store.exists(run_id):
            cost_usd = paid_so_far_usd(store.state(run_id))
        if own_usd := reuse.own_usd(run_id, cost_usd or 0):
            paid[run_id] = own_usd
    return paid


def paid_so_far_usd(state: RunState) -> float:
    """What an unfinished run has cost. A call that was cut off is priced by its length, as it is on resuming."""
    total_usd = state.spending.known_cost_usd - borrowed_usd(state)
    for step in state.steps[-1:]:
        for name, call in step.calls.items():
            if call.ended_at is None:
                backend = state.team.agent(call.agent).backend
                sent = Request(name, call.purpose, backend, route(backend), tuple(call.messages))
                total_usd += sent.usage_from_length(call.text + call.thinking).cost_usd or 0
    return total_usd
