"""What went wrong in a run, and how much it can be taken to show."""

from massgen_core.analysis.record import agent_errors
from massgen_core.analysis.votes import tally_without_self_votes
from massgen_core.findings.finding import Line
from massgen_core.findings.run.fairness import fairness, small_models
from massgen_core.protocol.state import RunState

MORE_IS_NOT_BETTER = "More ideas is not better quality."
NO_CAUSE_SHOWN = "The run shows what an agent had read, but not what persuaded it."

_MOST_FAULTS = 6


def doubts_about_vote(state: RunState) -> Line:
    audit = fairness(state)
    return [" ".join([audit.self_votes, *audit.warnings])] if audit else []


def grave_doubts(state: RunState) -> Line:
    """Gives the doubts about the vote that a reader must not miss: a bias, or a win that rests on a self-vote."""
    audit = fairness(state)
    if audit is None:
        return []
    others = tally_without_self_votes(audit.step)
    leaders = sorted(agent for agent in others if others[agent] == max(others.values()))
    turns_on_self_votes = not audit.step.is_ranking and leaders != sorted(audit.step.leaders)
    return [" ".join([audit.self_votes] * turns_on_self_votes + audit.warnings)]


def caution(state: RunState) -> str:
    """Warns a room against taking the answer on trust. It names no model, since the names may be hidden."""
    if small_models(state):
        return "Small models wrote this. They are weak judges, and get facts wrong without knowing it."
    return f"Nothing here checks the facts{', and agents that agree can still be wrong' * (len(state.names) > 1)}."


def faults(state: RunState) -> list[str]:
    """Lists the calls that failed or were cut off. A failure's message can name a server, so it is not for a room."""
    names = state.names
    found = [f"{names[agent]} failed: {error}" for agent, error in agent_errors(state).items()]
    for agent, answer in state.standing.items():
        if answer.hit_length_limit:
            found.append(f"{names[agent]}'s answer was cut off at the length limit.")
        if answer.unknown_ending:
            found.append(f"{names[agent]}'s answer ended with “{answer.unknown_ending}”, and may be incomplete.")
    is_implied = state.status == "failed" and bool(found)
    return found[:_MOST_FAULTS] + [state.ending_note] * bool(state.ending_note and not is_implied)
