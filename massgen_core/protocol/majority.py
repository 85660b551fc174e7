"""The majority protocol (`protocol: majority`), which skips the vote when most first answers agree.

1. Every agent answers alone.
2. If more than half of the team give one answer, it is the result, with no further call.
   A seeded draw says in whose words.
3. Otherwise the run goes on as `vote`.
"""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.protocol import orders, rules, vote
from massgen_core.protocol.agreement import largest_agreeing_group
from massgen_core.protocol.state import RunState, Step


def _after_step(state: RunState, step: Step) -> ev.Event:
    if state.winner and state.winner.agreed:
        return ev.FinalAnswerGiven(text=state.standing[state.winner.agent].text, presented=False)
    if state.winner or state.vote_steps or step.after_note:
        return vote.PROTOCOL.after_step(state, step)
    return rules.nothing_to_judge(state, step) or _majority(state) or vote.PROTOCOL.after_step(state, step)


def agreeing_majority(state: RunState) -> list[str]:
    """The agents that give the same answer, if they are more than half of the team. Dropouts count in its size."""
    group = largest_agreeing_group(state)
    return group if 2 * len(group) > len(state.names) - len(state.removed) else []


def _majority(state: RunState) -> ev.WinnerDecided | None:
    group = agreeing_majority(state)
    if not group:
        return None
    drawn = orders.shuffled(state.start.seed, "draw", group)
    chosen = min((state.standing[agent] for agent in drawn), key=lambda answer: answer.hit_length_limit)
    return ev.WinnerDecided(agent=chosen.agent, version=chosen.version, decided_by="agreement", agreed=tuple(group))


PROTOCOL = replace(
    vote.PROTOCOL,
    name="majority",
    version=1,
    label="Majority first",
    description="Each agent answers on its own. If more than half give the same answer, that settles it. Otherwise "
    "it goes to a vote.",
    after_step=_after_step,
    charts_title="How they decided",
    may_end_after_first_answers=True,
)
