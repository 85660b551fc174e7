"""The time, the calls and the money that a run took."""

from massgen_core.analysis.reading import Reading
from massgen_core.analysis.summary import has_imported_usage, known_cost
from massgen_core.findings.finding import Finding
from massgen_core.protocol.state import RunState, Spending
from massgen_core.text.formats import count, dollars, duration


def cost(state: RunState, _: Reading) -> Finding[Spending]:
    took = f"The run took {duration(state.duration_s)}"
    if calls := _calls(state):
        took += f" with its reused steps, and {calls}" if state.reused_steps else f" and {calls}"
    cost_usd = known_cost(state)
    if cost_usd is None:
        headline = f"{took}; its cost is unknown."
    else:
        headline = f"{took}, and cost {run_price(state)}." if cost_usd else f"{took}, at no cost."
    detail = ["The earlier steps are reused from the original run, which paid for them."] * bool(state.reused_steps)
    return Finding("cost", "What it took", state.spending, [headline], detail)


def meter(state: RunState) -> str:
    """Gives the same figures in brief, such as "41 s · 12 calls · $0.004". A price waits for the first reply."""
    has_price = state.spending.cost_usd != 0 or state.spending.input_tokens
    parts = [duration(state.duration_s), _calls(state) or "calls unknown", run_price(state) if has_price else ""]
    return " · ".join(filter(None, parts))


def run_price(state: RunState) -> str:
    return price(known_cost(state), state.spending.estimated)


def price(cost_usd: float | None, is_estimated: bool) -> str:
    """Gives a cost as "$0.420", "about $0.004", "under $0.001", "no cost" or "cost unknown"."""
    amount = dollars(cost_usd)
    return f"about {amount}" if is_estimated and amount.startswith("$") else amount


def _calls(state: RunState) -> str:
    calls = state.spending.calls
    return "" if has_imported_usage(state) and not calls else count(calls, "new call" if state.change else "call")
