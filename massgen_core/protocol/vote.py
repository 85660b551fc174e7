"""The vote protocol (`protocol: vote`), which is MassGen's way of working.

1. Every agent answers alone.
2. Every agent with an answer votes, and may ask to revise. The last round offers no revision.
3. If any revision lands, the vote is held again. Otherwise it stands.
4. A tie gets one run-off, in which nobody sees their own answer, and then a seeded draw.
5. The winner presents the final answer. If it cannot, its winning answer is the final answer.
"""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.protocol import jobs, orders, rules, turns
from massgen_core.protocol.interface import Protocol, StepType
from massgen_core.protocol.labels import defused, first_labels
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask
from massgen_core.text.formats import ordinal

_WHEN_TO_IMPROVE = {
    "lenient": "yes only if you could write a clearly better answer than the best one here",
    "balanced": "yes if the best answer leaves a real gap or error that you could mend",
    "strict": "yes unless the best answer is correct, complete and could hardly be bettered",
}


def _after_step(state: RunState, step: Step) -> ev.Event:
    if state.winner:
        return presentation(state, state.winner)
    if shortcut := rules.nothing_to_judge(state, step):
        return shortcut
    if revisers := _revisers(state, step):
        order = orders.shuffled(state.start.seed, f"revise {step.round}", list(state.standing))
        return ev.StepStarted(kind="revise", round=step.round + 1, shown=dict.fromkeys(revisers, order))
    if step.answers or step.after_note or not state.vote_steps or not rules.still_holds(state, state.vote_steps[-1]):
        shown = orders.rotations(state.start.seed, step.round, list(state.standing))
        offers_revision = _can_revise(state, step.round)
        return ev.StepStarted(kind="vote", round=step.round, shown=shown, offers_revision=offers_revision)
    if step.kind == "runoff":
        counted = step if step.votes else state.vote_steps[-2]
        return rules.winner_of(state, counted, "runoff" if len(counted.leaders) == 1 else "draw")
    return _count(state, state.vote_steps[-1])


def presentation(state: RunState, winner: ev.WinnerDecided) -> ev.Event:
    """The step in which the winner presents. A local model only polishes its answer, and is spared the others."""
    step = rules.presentation(state, winner, presenter=winner.agent)
    if isinstance(step, ev.StepStarted) and turns.is_asked_afterwards(state, winner.agent):
        return step.model_copy(update={"shown": {winner.agent: (winner.agent,)}})
    return step


def _count(state: RunState, vote: Step) -> ev.Event:
    if len(vote.leaders) == 1:
        return rules.winner_of(state, vote, rules.margin(vote))
    if shown := orders.runoff_rotations(state.start.seed, list(vote.shown), vote.leaders):
        return ev.StepStarted(kind="runoff", round=vote.round, shown=shown)
    return rules.winner_of(state, vote, "draw")


def _can_revise(state: RunState, round_: int) -> bool:
    return round_ < state.team.orchestrator.max_rounds and bool(rules.within_caps(state, list(state.standing)))


def _revisers(state: RunState, step: Step) -> list[str]:
    if not step.offers_revision:
        return []
    if step.round < state.team.orchestrator.min_rounds:
        willing = list(step.shown)
    else:
        willing = [vote.agent for vote in step.votes if vote.wants_revision]
    return rules.within_caps(state, [agent for agent in willing if agent in state.standing])


def _ballot_job(state: RunState, step: Step, ask: Ask) -> str:
    agent = state.team.agent(ask.agent)
    fields = [f"VOTE: one of {', '.join(first_labels(len(step.shown[agent.id])))}"]
    if step.offers_revision:
        sensitivity = agent.voting_sensitivity or state.team.orchestrator.voting_sensitivity
        fields.append(f"IMPROVE: {_WHEN_TO_IMPROVE[sensitivity]}, otherwise no")
    return jobs.ballot(agent, ask, "Choose the answer that best does the task.", fields)


def _revision_job(state: RunState, step: Step, ask: Ask) -> str:
    agent = state.team.agent(ask.agent)
    if agent.backend.type == "local":
        return (
            "Write a better answer in your own way. Take the best ideas above and mend any mistakes, but do not "
            f"mention those answers.{jobs.task_again(state)}{jobs.word_limit(agent)}"
        )
    return (
        "These are the answers so far. Write a better one: keep what is right, mend what is wrong and add what is "
        "missing. Reply with the whole new answer alone. Its reader has not seen the others, so do not mention them."
    )


def _presentation_job(state: RunState, step: Step, ask: Ask) -> str:
    agent, labels = state.team.agent(ask.agent), jobs.labels_of(step, ask.agent)
    if agent.backend.type == "local" and len(labels) == 1:
        return "Write that text again, lightly polished and just as long. Add nothing."
    said = jobs.voters_reasons(state, labels)
    if agent.backend.type == "local":
        # Given only a label, a small model presents whichever answer it likes. Given a word limit, it summarises.
        winning = defused(step.standing[agent.id].text)
        return f"{said}The winner was:\n{winning}\n\nWrite the winning text again in full, lightly polished."
    how = "Keep its substance, and take in anything better from the others"
    if state.team.orchestrator.final_answer_strategy == "synthesize":
        how = "Merge the best of all the answers into one"
    return (
        f"{said}{labels[agent.id]} was chosen. Write the final answer to the task. {how}. "
        "Reply with that answer alone. Its reader has not seen the others or the voting, so do not mention them."
    )


def _outline(rounds: int) -> list[ev.StepKind]:
    later_round: list[ev.StepKind] = ["revise", "vote"]
    return ["answer", "vote", *later_round * (rounds - 1), "present"]


def _revisions_title(number: int) -> str:
    return "Revisions" if number == 1 else f"{ordinal(number)} revisions"


VOTE = StepType(lambda number: f"{ordinal(number)} vote", "Voting", turns.vote, _ballot_job)

PROTOCOL = Protocol(
    name="vote",
    version=1,
    label="Revise and vote",
    description="Each agent answers on its own. Then they read each other's answers, revise and vote, and the winner "
    "presents.",
    steps={
        "answer": rules.FIRST_ANSWERS,
        "vote": VOTE,
        "revise": StepType(_revisions_title, "Revising", turns.revision, _revision_job),
        "runoff": replace(VOTE, title=lambda _: "Run-off"),
        "present": StepType(lambda _: "Final answer", "Presenting", turns.final_answer, _presentation_job),
    },
    after_step=_after_step,
    outline=_outline,
    settings=frozenset({"max_rounds"}),
    charts_title="How they voted",
)
