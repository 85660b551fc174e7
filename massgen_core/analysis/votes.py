"""Facts about votes that go beyond the tally."""

from collections import Counter
from collections.abc import Sequence

from massgen_core.events import AnswerSubmitted, Outcome, Phrase, RevisionDropped, VoteCast
from massgen_core.protocol.labels import spelled
from massgen_core.protocol.state import RunState, Step


def reason_text(state: RunState, vote: VoteCast) -> str:
    """Gives the voter's reason, with names in place of its own labels."""
    return _with_names(state, vote.reason)


def because_text(state: RunState, revision: AnswerSubmitted | RevisionDropped) -> str:
    """Gives an agent's own reason for changing or holding its answer, with names in place of its own labels."""
    return _with_names(state, revision.because)


def _with_names(state: RunState, reason: Sequence[Phrase]) -> str:
    names = state.names
    return spelled(reason, lambda author: f"{names[author]}'s answer")


def earlier_choice(state: RunState, step: Step, voter: str) -> str | None:
    """Gives whom `voter` backed the last time it voted before `step`."""
    earlier = (previous.outcomes.get(voter) for previous in reversed(state.steps[: step.index]))
    return next((outcome.choice for outcome in earlier if isinstance(outcome, VoteCast)), None)


def changed_mind(state: RunState, step: Step, vote: VoteCast) -> bool:
    """Tells whether the voter left an answer that it could still have chosen, as in a run-off it often cannot."""
    before = earlier_choice(state, step, vote.agent)
    return before != vote.choice and before in step.shown[vote.agent]


def tally_without_self_votes(step: Step) -> Counter[str]:
    return Counter(vote.choice for vote in step.votes if vote.choice != vote.agent)


def current_vote(state: RunState) -> Step | None:
    """Gives the vote that decided the run, or else the latest in which anyone has voted."""
    if state.counted_step:
        return state.counted_step
    return next((step for step in reversed(state.vote_steps) if step.votes), None)


def with_outcome(step: Step, kind: type[Outcome]) -> list[str]:
    return [agent for agent, outcome in step.outcomes.items() if isinstance(outcome, kind)]


def names_were_hidden(state: RunState) -> bool:
    """Tells whether the voters are known to have judged unnamed answers. Another program's log does not say."""
    return not state.start.imported_from
