"""A run in a line or two, to introduce it on a card, in a list or above its page."""

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.summary import RunSummary
from massgen_core.findings.finding import Line, Strong, joined, plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cost import price
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, duration, listed, score

_MOST_GIST_CHARS = 220


def gist(run: Account) -> str:
    """Tells what the team concluded, who moved and who won, in the headlines that the run's page has."""
    found = run.findings
    has_words = "conclusion" in found and bool(found["conclusion"].facts.words)
    kinds = ("what_if", "conclusion" if has_words else "beginning", "changes", "vote")
    headlines = [found[kind].headline for kind in kinds if kind in found]
    if has_words and len(plain(joined(headlines))) > _MOST_GIST_CHARS:
        headlines.pop()  # the conclusion already names the final answer's author
    return plain(joined(headlines))


def origin(state: RunState) -> str:
    """Says where a run came from, if it is a recording or an import."""
    start = state.start
    if start.example:
        models = dict.fromkeys(basename(agent.backend.model) for agent in state.team.agents)
        return f"A recorded run of {listed(list(models))}, chosen as an example."
    if start.imported_from:
        steps = "whose agents do not move in rounds: the steps follow the order of its log"
        return f"Imported from {start.imported_from}, {steps}."
    return ""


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
