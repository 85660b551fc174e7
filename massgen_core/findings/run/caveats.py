"""What went wrong in a run, and how much it can be taken to show."""

from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.record import agent_errors
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.agents import support
from massgen_core.findings.run.fairness import fairness, small_models
from massgen_core.protocol.state import RunState

MORE_IS_NOT_BETTER = "More ideas is not better quality."
NO_CAUSE_SHOWN = "The run shows what an agent had read, but not what persuaded it."

_MOST_FAULTS = 6
_ONE_RUN = "One run shows how this team behaved. It does not show that the answer is right, or better than one model's."


def assessment(run: Account) -> Line:
    """Sums up what the run shows about working together."""
    state, found = run.state, run.findings
    conclusion, teamwork = found["conclusion"], found.get("teamwork")
    if state.final is None:
        return joined([found["vote"].text, ["There is no result to judge."]])
    if len(state.names) == 1:
        return ["With one agent, there was no teamwork to judge. Compare it with a team to see what that adds."]
    if not (conclusion.facts.is_the_teams or (has_chair(state) and state.final.presented)):
        unchosen = "The team did not choose this answer, so the run says little about teamwork."
        return joined([found["vote"].text, [unchosen]])
    sentences = [conclusion.headline if conclusion.facts.words else found["vote"].headline, support(run)]
    if teamwork:
        sentences += [teamwork.text, [MORE_IS_NOT_BETTER] if teamwork.facts and teamwork.facts.added else []]
    return joined([*sentences, doubts_about_vote(state), [_ONE_RUN]])


def doubts_about_vote(state: RunState) -> Line:
    audit = fairness(state)
    return [" ".join([audit.self_votes, *audit.warnings])] if audit else []


def caution(state: RunState) -> str:
    """Warns a room against taking the answer on trust. It names no model, since the names may be hidden."""
    if small_models(state):
        return "Small models wrote this. They are weak judges, and get facts wrong without knowing it."
    return f"Nothing here checks the facts{', and agents that agree can still be wrong' * (len(state.names) > 1)}."


def faults(state: RunState) -> Line:
    """Lists what the log shows to have gone wrong. A failure's message can name a server, so it is not for a room."""
    names, audit = state.names, fairness(state)
    found = [f"{names[agent]} failed: {error}" for agent, error in agent_errors(state).items()]
    for agent, answer in state.standing.items():
        if answer.hit_length_limit:
            found.append(f"{names[agent]}'s answer was cut off at the length limit.")
        if answer.unknown_ending:
            found.append(f"{names[agent]}'s answer ended with “{answer.unknown_ending}”, and may be incomplete.")
    found += filter(None, [state.ending_note, state.final.note if state.final else ""])
    found += audit.warnings if audit else []
    return [" ".join(found[:_MOST_FAULTS]) or "The log shows no failed call, cut-off answer or suspect vote."]
