"""Whether a run's vote can be trusted: what self-votes did to it, and whether it followed order or length."""

from collections.abc import Sequence
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.analysis.biases import LAST, length_bias, order_bias
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.votes import current_vote, tally_without_self_votes
from massgen_core.findings.finding import Line
from massgen_core.findings.run.phrases import name
from massgen_core.findings.run.vote import whom
from massgen_core.models.local.files import is_small
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import basename, listed, ordinal, plural, score


@dataclass(frozen=True)
class Fairness:
    step: Step
    self_votes: str
    """What leaving out self-votes does to the result."""
    warnings: list[str]
    all_clear: str
    """What was checked, if there is no warning and there were enough votes to check."""
    dissent: list[tuple[ev.VoteCast, Line]]
    """Each vote against the leader, with the words that lead up to its reason."""
    abstentions: list[ev.VoteWithheld]


def fairness(state: RunState) -> Fairness | None:
    """Checks the vote that counts, or else the latest. There is nothing to check until someone has had a say."""
    step = current_vote(state) or next((step for step in reversed(state.vote_steps) if step.outcomes), None)
    if step is None:
        return None
    choices, warnings = "first places" if step.is_ranking else "votes", []
    all_clear = f"No sign that {choices} followed position or length."
    if state.start.imported_from:  # its log does not record the order in which answers were shown
        all_clear = f"No sign that {choices} followed length. The order shown is unknown."
    elif bias := order_bias(state, state.vote_steps) or order_bias(state, [step]):
        place = "last" if bias.place == LAST else ordinal(bias.place).lower()
        share = f"{bias.followed} of {bias.votes} {choices}"
        warnings.append(f"{share} went to whichever answer was shown {place}: the order may have swayed them.")
    if bias := length_bias(state, state.vote_steps) or length_bias(state, [step]):
        share = f"{bias.followed} of {bias.votes} {choices}"
        warnings.append(f"{share} went to the longest answer. It may be the best, but models favour length.")
    leaders = {state.winner.agent} if state.winner else set(step.leaders)
    could_have_agreed = [vote for vote in step.votes if not leaders.isdisjoint(step.shown[vote.agent])]
    return Fairness(
        step,
        self_votes(state, step),
        warnings,
        all_clear if not warnings and len(step.votes) > 2 else "",
        [(vote, _dissent(state, vote)) for vote in could_have_agreed if vote.choice not in leaders],
        [outcome for outcome in step.outcomes.values() if isinstance(outcome, ev.VoteWithheld)],
    )


def _dissent(state: RunState, vote: ev.VoteCast) -> Line:
    return [name(state, vote.agent), " preferred " if vote.ranking else " dissented, for ", whom(state, vote)]


def self_votes(state: RunState, step: Step) -> str:
    """Says what self-votes did to a vote, and which vote that is if there were several."""
    effect = _effect_of_self_votes(state, step)
    if len(state.vote_steps) > 1 and step.kind == "vote" and not step.waiting_for:
        return f"In the {step_title(step).lower()}, {effect[0].lower()}{effect[1:]}"
    return effect


def _effect_of_self_votes(state: RunState, step: Step) -> str:
    if step.is_ranking:
        return "No agent ranks its own answer, so none can favour itself."
    others = tally_without_self_votes(step)
    if step.waiting_for and state.status == "running":
        return "The vote is still open."
    if not step.votes:
        return "Nobody cast a vote."
    if others == step.tally:
        return "In a run-off, nobody can vote for itself." if step.kind == "runoff" else "Nobody voted for itself."
    if not others:
        return "Every vote was a self-vote."
    leaders = sorted(agent for agent in others if others[agent] == max(others.values()))
    names = listed([name for agent, name in state.names.items() if agent in leaders])
    if len(leaders) > 1:
        effect = f"a tie between {names}"
    elif leaders == step.leaders:
        effect = f"and {names} still leads"
    else:
        effect = f"and {names} leads"
    return f"Without self-votes, {score(step.tally.values())} becomes {score(others.values())}, {effect}."


def small_models(state: RunState) -> list[str]:
    local = [agent.backend.model for agent in state.team.agents if agent.backend.type == "local"]
    return list(dict.fromkeys(basename(model) for model in local if is_small(model)))


def weak_judges(models: Sequence[str]) -> str:
    """Warns of a team's `small_models`, if it has any."""
    one = "is a small model, which makes a weak judge and gets"
    many = "are small models, which make weak judges and get"
    return f"{listed(models)} {plural(len(models), one, many)} facts wrong without knowing it." if models else ""
