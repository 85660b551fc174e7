"""A run in a line or two, for a card that invites someone to open it."""

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.summary import RunSummary
from massgen_core.findings.finding import Line, Strong, joined, plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cost import price
from massgen_core.text.formats import duration, listed, score


def gist(run: Account) -> str:
    """Tells where the agents began, who moved and who won, in the headlines that the run's page has."""
    kinds = ("what_if", "beginning", "changes", "vote")
    return plain(joined(finding.headline for kind, finding in run.findings.items() if kind in kinds))


def listed_result(run: RunSummary) -> Line:
    """Says who won, from the few facts that a list of thousands of runs has at hand."""
    if run.status != "completed" or not run.winner_name:
        return [STATUS_WORDS[run.status]]
    match run.decided_by:
        case "uncontested":
            how = "gave the only answer" + " left" * (run.kind == "what_if" and len(run.agent_names) > 1)
        case "draw":
            how = "was picked in a random draw"
        case "agreement":
            how = "gave the majority's answer"
        case "ranking":
            how = "was ranked first"
        case "imported":
            how = "was named the winner"
        case decided_by:
            how = f"won {'the run-off ' * (decided_by == 'runoff')}{score(run.votes)}"
    return [Strong(run.winner_name, run.agent_names.index(run.winner_name)), f" {how}"]


def listed_change(run: RunSummary) -> str:
    return f"What if {listed(run.changes)}?" if run.changes else ""


def listed_cost(run: RunSummary) -> str:
    return f"{duration(run.duration_s)} · {price(run.cost_usd, run.is_cost_estimated)}"
