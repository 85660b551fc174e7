"""The small phrases that the pages, charts and command line share."""

from collections.abc import Iterable, Sequence

from massgen_core.config.schema import Team
from massgen_core.events import Status
from massgen_core.protocol.state import RunState, Step

_ORDINALS = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth", "Tenth")

STATUS_WORDS: dict[Status, str] = {
    "running": "Running",
    "completed": "Completed",
    "failed": "Failed",
    "timed_out": "Out of time",
    "over_budget": "Over budget",
    "stopped": "Stopped",
    "interrupted": "Interrupted",
}


def ordinal(number: int) -> str:
    return _ORDINALS[number - 1] if number <= len(_ORDINALS) else f"No. {number}"


def step_title(step: Step) -> str:
    if step.kind == "vote":
        return f"{ordinal(step.ordinal)} vote"
    if step.kind == "revise":
        return "Revisions" if step.ordinal == 1 else f"{ordinal(step.ordinal)} revisions"
    if step.kind == "answer":
        return "First answers" if step.ordinal == 1 else "More answers"
    return "Run-off" if step.kind == "runoff" else "Final answer"


def basename(model: str) -> str:
    """A model's name without its publisher or folder."""
    return model.replace("\\", "/").rpartition("/")[2]


def team_title(team: Team) -> str:
    """The team's name, or else its agents' names."""
    names = [agent.name for agent in team.agents]
    return team.name or (listed(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} others")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def score(votes: Iterable[int]) -> str:
    """For example 2–1, or 3–0."""
    ranked = sorted(votes, reverse=True)
    return "–".join(map(str, ranked if len(ranked) > 1 else [*ranked, 0]))


def duration(seconds: float) -> str:
    whole = round(seconds)
    if whole >= 3600:
        return f"{whole // 3600} h {whole % 3600 // 60} min"
    return f"{seconds:.1f} s" if seconds < 9.95 else f"{whole} s" if whole < 60 else f"{whole // 60} min {whole % 60} s"


def dollars(cost_usd: float | None) -> str:
    if cost_usd is None:
        return "cost unknown"
    if cost_usd == 0:
        return "no cost"
    return "under $0.001" if cost_usd < 0.001 else f"${cost_usd:.3f}" if cost_usd < 1 else f"${cost_usd:,.2f}"


def spent(state: RunState) -> str:
    """For example "41 s · 12 calls · $0.004"."""
    spending = state.spending
    about = "about " if spending.estimated and (spending.cost_usd or 0) >= 0.001 else ""
    cost = about + dollars(spending.cost_usd) if spending.cost_usd != 0 or spending.input_tokens else ""
    calls = count(spending.calls, "new call" if state.change else "call")
    if state.start.imported_from and not state.change and not spending.calls:
        calls = "calls unknown"
    return " · ".join(filter(None, [duration(state.duration_s), calls, cost]))
