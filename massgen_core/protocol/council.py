"""The council protocol (`protocol: council`), in which agents rank each other's answers and a chair merges them.

1. Every agent answers alone.
2. Every agent with an answer ranks the others' answers, never its own.
3. The answer with most points wins (`Step.points`), and a seeded draw decides among equals.
4. The chair merges the answers, with the ranking in view. If it cannot, the winning answer is the final answer.

The chair is `orchestrator.chair`. If there is none, or it gave no answer, the winner takes the chair.
"""

from massgen_core import events as ev
from massgen_core.protocol import jobs, orders, rules, turns
from massgen_core.protocol.interface import Protocol, StepType
from massgen_core.protocol.labels import defused, first_labels
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask
from massgen_core.text.formats import points

_FEWEST_TO_RANK = 3
"""Ranking needs three answers, since with two each agent could only put the other's first."""


def _after_step(state: RunState, step: Step) -> ev.Event:
    if state.winner:
        return rules.presentation(state, state.winner, presenter=_chair(state, state.winner))
    if shortcut := rules.nothing_to_judge(state, step):
        return shortcut
    if len(state.standing) < _FEWEST_TO_RANK:
        return rules.winner_of(state, None, "draw")
    if not (step.is_ranking and rules.still_holds(state, step)):
        shown = orders.rotations_without_own(state.start.seed, "ranking", list(state.standing))
        return ev.StepStarted(kind="rank", round=step.round, shown=shown)
    return rules.winner_of(state, step, "ranking" if len(step.leaders) == 1 else "draw")


def _chair(state: RunState, winner: ev.WinnerDecided) -> str:
    chosen = state.team.orchestrator.chair
    return chosen if chosen in state.standing else winner.agent


def _ranking_job(state: RunState, step: Step, ask: Ask) -> str:
    labels = ", ".join(first_labels(len(step.shown[ask.agent])))
    field = f"RANK: each of {labels} exactly once, from best to worst, with commas between"
    return jobs.ballot(state.team.agent(ask.agent), ask, "Rank these answers by how well they do the task.", [field])


def _merge_job(state: RunState, step: Step, ask: Ask) -> str:
    assert state.winner
    chair, labels = state.team.agent(ask.agent), jobs.labels_of(step, ask.agent)
    said = jobs.voters_reasons(state, labels)
    if chair.backend.type == "local":
        # A small model cannot follow labels.
        best, limit = defused(step.standing[state.winner.agent].text), jobs.word_limit(chair)
        return (
            f"{said}Start from this:\n{best}\n\nWrite one final answer, adding the best of the others without "
            f"mentioning them.{jobs.task_again(state)}{limit}"
        )
    return (
        f"{_ranking_so_far(state, labels)}\n\n{said}You chair this council. Write the final answer to the task by "
        "merging these answers. Where they disagree, weigh their arguments, and do not simply follow the ranking. "
        "Reply with that answer alone. Its reader has not seen the others or the ranking, so do not mention them."
    )


def _ranking_so_far(state: RunState, labels: dict[str, str]) -> str:
    ranking = state.counted_step
    if ranking is None or not ranking.votes:
        return "These answers have not been ranked, and their order means nothing."
    lines = [f"- {labels[author]}: {points(earned)}" for author, earned in ranking.points.items()]
    return "The members ranked each other's answers. From best to worst:\n" + "\n".join(lines)


def _rankings_title(number: int) -> str:
    return "Rankings" if number == 1 else "New rankings"


PROTOCOL = Protocol(
    name="council",
    version=1,
    label="Council with a chair",
    description="Each agent answers on its own, then ranks the others' answers. A chair merges them into one.",
    steps={
        "answer": rules.FIRST_ANSWERS,
        "rank": StepType(_rankings_title, "Ranking", turns.ranking, _ranking_job),
        "present": StepType(lambda _: "Chair's answer", "Merging", turns.final_answer, _merge_job),
    },
    after_step=_after_step,
    outline=lambda _: ["answer", "rank", "present"],
    settings=frozenset({"chair"}),
    charts_title="How they ranked",
)
