"""Checks a run's votes for the habits of model judges: backing themselves, a position, or the longest answer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.analysis.votes import current_vote, tally_without_self_votes
from massgen_core.analysis.wording import listed, ordinal, score
from massgen_core.protocol.state import RunState, Step

# Fewer votes than this, or a smaller share of them, line up by chance too often to mention.
_FEWEST_VOTES, _SUSPICIOUS_SHARE = 3, 0.8
_CLEARLY_LONGER = 1.2

_Votes = list[tuple[Step, ev.VoteCast]]


@dataclass(frozen=True)
class Fairness:
    step: Step
    self_votes: str
    """What leaving out self-votes does to the result."""
    warnings: list[str]
    all_clear: str
    """What was checked, to say when there is no warning."""
    dissent: list[ev.VoteCast]
    abstentions: list[ev.VoteWithheld]


def fairness(state: RunState) -> Fairness | None:
    """`None` until someone has voted or abstained."""
    step = current_vote(state) or next((step for step in reversed(state.vote_steps) if step.outcomes), None)
    if step is None:
        return None
    latest = [(step, vote) for vote in step.votes]
    every = [(earlier, vote) for earlier in state.vote_steps for vote in earlier.votes]
    # An imported run does not record the order in which answers were shown.
    checks: list[Callable[[_Votes], str]] = [_by_length] if state.start.imported_from else [_by_position, _by_length]
    leaders = [state.winner.agent] if state.winner else step.leaders
    return Fairness(
        step,
        self_votes(state, step),
        [warning for check in checks if (warning := check(every) or check(latest))],
        "No sign that votes followed length. The order shown is unknown."
        if state.start.imported_from
        else "No sign that votes followed position or length.",
        [vote for vote in step.votes if vote.choice not in leaders],
        [outcome for outcome in step.outcomes.values() if isinstance(outcome, ev.VoteWithheld)],
    )


def self_votes(state: RunState, step: Step) -> str:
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
    effect = (
        f"a tie between {names}" if len(leaders) > 1 else f"and {names} {'still ' * (leaders == step.leaders)}leads"
    )
    return f"Without self-votes, {score(step.tally.values())} becomes {score(others.values())}, {effect}."


def _by_position(votes: _Votes) -> str:
    """A score ballot sees each answer alone, so it has no position to follow."""
    places = [(step.shown[v.agent].index(v.choice), len(step.shown[v.agent])) for step, v in votes if not v.scores]
    chosen = Counter("last" if at == size - 1 else ordinal(at + 1).lower() for at, size in places)
    for place, times in chosen.most_common(1):
        if _suspicious(times, len(places)):
            share = f"{times} of {len(places)} votes"
            return f"{share} went to whichever answer was shown {place}: the order may have swayed them."
    return ""


def _by_length(votes: _Votes) -> str:
    times = 0
    for step, vote in votes:
        others = (len(step.standing[author].text) for author in step.shown[vote.agent] if author != vote.choice)
        runner_up = max(others, default=None)
        times += runner_up is not None and len(step.standing[vote.choice].text) >= _CLEARLY_LONGER * runner_up
    if _suspicious(times, len(votes)):
        return (
            f"{times} of {len(votes)} votes went to the longest answer. It may be the best, but models favour length."
        )
    return ""


def _suspicious(times: int, votes: int) -> bool:
    return votes >= _FEWEST_VOTES and times >= _SUSPICIOUS_SHARE * votes
