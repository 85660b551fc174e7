"""What a run does next.

1. Every agent answers alone.
2. Every agent with an answer votes, and may ask to revise. The last round offers no revision.
3. If any revision lands, the vote is held again. Otherwise it stands.
4. A tie gets one run-off, in which nobody sees their own answer, and then a seeded draw.
5. The winner presents the final answer. If it cannot, its winning answer is the final answer.

Everything follows from the state alone, so a run can be picked up from its log at any point.
"""

from collections.abc import Sequence

from massgen_core import events as ev
from massgen_core.protocol import orders
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask, turn

Move = ev.Event | list[Ask]
"""An event to record now, or the calls that the run is waiting for."""


def next_move(state: RunState) -> Move:
    """The next thing to do in a run that has not ended."""
    if state.final:
        return ev.RunEnded(status="completed")
    if not state.steps:
        return ev.StepStarted(kind="answer", round=1, shown={a: () for a in state.names if a not in state.removed})
    step = state.steps[-1]
    due: list[Ask] = []
    for agent in step.waiting_for:
        move = turn(state, step, agent)
        if not isinstance(move, list):
            return move
        due += move
    return due or _after(state, step)


def cut_short(state: RunState, status: ev.Ending, note: str) -> list[ev.Event]:
    """The events that end a run early, with the best result there is so far."""
    ending: list[ev.Event] = []
    winner = state.winner
    if winner is None and state.standing:
        voted = next((step for step in reversed(state.vote_steps) if step.votes and _still_holds(state, step)), None)
        winner = _winner(state, voted, "fallback")
        ending.append(winner)
    if winner and not state.final:
        text = state.answer(winner.agent, winner.version).text
        why = "The run ended before the presentation was finished." if state.winner else ""
        ending.append(ev.FinalAnswerGiven(text=text, presented=False, note=why))
    return [*ending, ev.RunEnded(status=status, note=note)]


def _after(state: RunState, step: Step) -> ev.Event:
    """What follows a step in which everyone has had their turn."""
    if state.winner:
        return _presentation(state, state.winner, step.round)
    # In a what-if on an imported run, an agent can have been slower than the step that it starts from.
    if late := [a for a in state.names if not (a in state.standing or a in state.dropped or a in state.removed)]:
        return ev.StepStarted(kind="answer", round=step.round, shown=dict.fromkeys(late, ()))
    if not state.standing:
        return ev.RunEnded(status="failed", note="No agent gave an answer.")
    if len(state.standing) == 1:
        return _winner(state, None, "uncontested")

    if step.kind == "vote" and (revisers := _revisers(state, step)):
        order = orders.shuffled(state.start.seed, f"revise {step.round}", list(state.standing))
        return ev.StepStarted(kind="revise", round=step.round + 1, shown=dict.fromkeys(revisers, order))
    if step.answers or not state.vote_steps or not _still_holds(state, state.vote_steps[-1]):
        shown = orders.rotations(state.start.seed, step.round, list(state.standing))
        return ev.StepStarted(
            kind="vote", round=step.round, shown=shown, offers_revision=_can_revise(state, step.round)
        )
    if step.kind == "runoff":
        counted = step if step.votes else state.vote_steps[-2]
        return _winner(state, counted, "runoff" if len(counted.leaders) == 1 else "draw")
    return _count(state, state.vote_steps[-1])


def _still_holds(state: RunState, vote: Step) -> bool:
    """A vote is void once a what-if has removed one of its candidates, or if it is an imported log's partial one."""
    whole = vote.kind == "runoff" or state.standing.keys() <= vote.shown.keys()
    return whole and vote.standing.keys() <= state.standing.keys()


def _count(state: RunState, vote: Step) -> ev.Event:
    if len(vote.leaders) == 1:
        # Measured against everyone asked, so that one vote and two abstentions is not called unanimous.
        won, asked = max(vote.tally.values()), len(vote.shown)
        return _winner(state, vote, "unanimous" if won == asked else "majority" if 2 * won > asked else "plurality")
    if shown := orders.runoff_rotations(state.start.seed, list(vote.shown), vote.leaders):
        return ev.StepStarted(kind="runoff", round=vote.round, shown=shown)
    return _winner(state, vote, "draw")


def _winner(state: RunState, counted: Step | None, decided_by: ev.DecidedBy) -> ev.WinnerDecided:
    answers = counted.standing if counted else state.standing
    leaders = (counted.leaders if counted else []) or sorted(answers)
    agent = orders.shuffled(state.start.seed, "draw", leaders)[0]
    return ev.WinnerDecided(
        agent=agent,
        version=answers[agent].version,
        decided_by=decided_by,
        counted_step=counted.index if counted else None,
        drawn_among=tuple(leaders) if len(leaders) > 1 else (),
    )


def _presentation(state: RunState, winner: ev.WinnerDecided, round_: int) -> ev.Event:
    settings = state.team.orchestrator
    reuse = settings.skip_final_presentation or settings.final_answer_strategy == "winner_reuse"
    if reuse or winner.decided_by == "uncontested":
        return ev.FinalAnswerGiven(text=state.answer(winner.agent, winner.version).text, presented=False)
    others = orders.shuffled(state.start.seed, "present", [a for a in state.standing if a != winner.agent])
    # Its own comes last, where it is freshest in a small model's mind.
    return ev.StepStarted(kind="present", round=round_, shown={winner.agent: (*others, winner.agent)})


def _can_revise(state: RunState, round_: int) -> bool:
    return round_ < state.team.orchestrator.max_rounds and bool(_within_caps(state, list(state.standing)))


def _revisers(state: RunState, vote: Step) -> list[str]:
    if not vote.offers_revision:
        return []
    everyone = vote.round < state.team.orchestrator.min_rounds
    willing = list(vote.shown) if everyone else [v.agent for v in vote.votes if v.wants_revision]
    return _within_caps(state, [agent for agent in willing if agent in state.standing])


def _within_caps(state: RunState, agents: Sequence[str]) -> list[str]:
    settings = state.team.orchestrator
    each, overall = settings.max_new_answers_per_agent, settings.max_new_answers_global
    allowed = [agent for agent in agents if each is None or state.standing[agent].version < each]
    room = len(allowed) if overall is None else max(0, overall - len(state.answers))
    return sorted(orders.shuffled(state.start.seed, f"caps {len(state.steps)}", allowed)[:room])
