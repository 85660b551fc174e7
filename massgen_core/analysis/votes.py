"""Facts about votes that go beyond the tally."""

from collections import Counter

from massgen_core.events import Outcome, VoteCast
from massgen_core.protocol.labels import spelled
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import count, in_words, points


def reason_text(state: RunState, vote: VoteCast) -> str:
    """The voter's reason, with names in place of its own labels."""
    names = state.names
    return spelled(vote.reason, lambda author: f"{names[author]}'s answer")


def vote_text(state: RunState, vote: VoteCast) -> str:
    """The vote and its reason, on one line."""
    names = state.names
    if vote.ranking:
        choice = f"ranked {', then '.join(names[author] for author in vote.ranking)}"
    else:
        choice = f"voted for {names[vote.choice]}"
    return f"{names[vote.agent]} {choice}. {reason_text(state, vote)}"


def earned(step: Step, author: str) -> str:
    """For example "2 votes" or, in a ranking, "3 points"."""
    return points(step.points[author]) if step.is_ranking else count(step.tally[author], "vote")


def agreement(state: RunState) -> str:
    """The sentence on a run that was decided by it."""
    assert state.winner
    agreed, size = len(state.winner.agreed), len(state.names) - len(state.removed)
    if agreed < size:
        who = f"{in_words(agreed).capitalize()} of the {in_words(size)}"
    elif size == 2:
        who = "Both"
    else:
        who = f"All {in_words(size)}"
    return f"{who} agents gave the same answer, so no vote was needed."


def level_places(ranking: Step) -> str:
    """Where points come from that nobody gave, if there are any."""
    if len(ranking.votes) == len(ranking.shown):
        return ""
    return "A missing ranking counts as putting all its answers level."


def earlier_choice(state: RunState, step: Step, voter: str) -> str | None:
    """Whom `voter` backed the last time it voted before `step`."""
    earlier = (previous.outcomes.get(voter) for previous in reversed(state.steps[: step.index]))
    return next((outcome.choice for outcome in earlier if isinstance(outcome, VoteCast)), None)


def changed_mind(state: RunState, step: Step, vote: VoteCast) -> bool:
    """Whether the voter left an answer that it could still have chosen, which in a run-off it often cannot."""
    before = earlier_choice(state, step, vote.agent)
    return before != vote.choice and before in step.shown[vote.agent]


def tally_without_self_votes(step: Step) -> Counter[str]:
    return Counter(vote.choice for vote in step.votes if vote.choice != vote.agent)


def current_vote(state: RunState) -> Step | None:
    """The vote that decided the run, or else the latest in which anyone has voted."""
    if state.counted_step:
        return state.counted_step
    return next((step for step in reversed(state.vote_steps) if step.votes), None)


def with_outcome(step: Step, kind: type[Outcome]) -> list[str]:
    return [agent for agent, outcome in step.outcomes.items() if isinstance(outcome, kind)]


def names_were_hidden(state: RunState) -> bool:
    """Tells whether the voters are known to have judged unnamed answers. Another program's log does not say."""
    return not state.start.imported_from
