"""The debate protocol (`protocol: debate`), in which agents revise round after round and vote once at the end.

1. Every agent answers alone.
2. In each further round, all revise with every answer in view. There is no vote in between.
3. That ends once they all give the same answer, nobody changes a word, or the rounds are used up.
4. One vote names the winner, and a seeded draw decides a tie. The winner presents.
"""

from dataclasses import replace
from functools import partial

from massgen_core import events as ev
from massgen_core.protocol import jobs, orders, rules, turns, vote
from massgen_core.protocol.agreement import largest_agreeing_group
from massgen_core.protocol.interface import StepType
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask

_VOTING = vote.PROTOCOL.steps


def _after_step(state: RunState, step: Step) -> ev.Event:
    if state.winner:
        return vote.presentation(state, state.winner)
    if shortcut := rules.nothing_to_judge(state, step):
        return shortcut
    if step.is_vote and rules.still_holds(state, step):
        return rules.winner_of(state, step, rules.margin(step) if len(step.leaders) == 1 else "draw")
    shown = orders.rotations(state.start.seed, step.round, list(state.standing))
    if debaters := _debaters(state, step):
        return ev.StepStarted(kind="revise", round=step.round + 1, shown={agent: shown[agent] for agent in debaters})
    return ev.StepStarted(kind="vote", round=step.round, shown=shown)


def _debaters(state: RunState, step: Step) -> list[str]:
    settings = state.team.orchestrator
    if step.is_vote or step.round >= settings.max_rounds:
        return []
    is_settled = not (step.answers or step.after_note) or len(largest_agreeing_group(state)) == len(state.standing)
    if is_settled and step.round >= settings.min_rounds:
        return []
    return rules.within_caps(state, list(state.standing))


def has_skipped_a_round(state: RunState) -> bool:
    """Whether a debate went to the vote where today's rules would have held another round."""
    writing = [step for step in state.steps if step.kind in ("answer", "revise")]
    return bool(state.vote_steps and writing and _debaters(state, writing[-1]))


def _reply_job(state: RunState, step: Step, ask: Ask) -> str:
    if state.team.agent(ask.agent).backend.type == "local":
        return _VOTING["revise"].job(state, step, ask)  # a small model cannot follow labels
    own = jobs.labels_of(step, ask.agent)[ask.agent]
    return (
        f"{own} is yours. Test its reasoning against the others', and theirs against yours. Change your conclusion "
        "where an argument shows it to be wrong, and never because you are outnumbered. Reply with your whole answer "
        "as it now stands. Its reader has not seen the others, so do not mention them."
    )


def _outline(rounds: int) -> list[ev.StepKind]:
    later_round: list[ev.StepKind] = ["revise"]
    return ["answer", *later_round * (rounds - 1), "vote", "present"]


PROTOCOL = replace(
    vote.PROTOCOL,
    name="debate",
    version=1,
    label="Debate",
    description="Each agent answers on its own. Then all read each other's answers and revise, round after round, "
    "until they agree or the rounds run out. One vote ends it.",
    steps={
        "answer": rules.FIRST_ANSWERS,
        "revise": StepType(
            lambda number: f"Round {number + 1}", "Revising", partial(turns.revision, may_copy=True), _reply_job
        ),
        "vote": replace(vote.VOTE, title=lambda number: "Vote" if number == 1 else "New vote"),
        "present": _VOTING["present"],
    },
    after_step=_after_step,
    outline=_outline,
)
