"""The rules that hold under every protocol: how a run begins, takes a note, names its winner and ends early."""

from collections.abc import Sequence

from massgen_core import events as ev
from massgen_core.protocol import jobs, orders, turns
from massgen_core.protocol.interface import StepType, protocol_of, type_of
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask, Move

FIRST_ANSWERS = StepType(
    title=lambda number: "First answers" if number == 1 else "More answers",
    doing="Writing",
    turn=turns.first_answer,
    job=jobs.first_answer,
)


def next_move(state: RunState) -> Move:
    """Decides what the run does next. That follows from the state alone, so a run can be resumed at any point."""
    if state.final:
        return ev.RunEnded(status="completed")
    if not state.steps:
        everyone = [agent for agent in state.names if agent not in state.removed]
        return ev.StepStarted(kind="answer", round=1, shown=dict.fromkeys(everyone, ()))
    step = state.steps[-1]
    due: list[Ask] = []
    people = {agent.id for agent in state.team.agents if agent.is_person}
    for agent in step.waiting_for:
        move = [] if agent in people else type_of(step).turn(state, step, agent)
        if not isinstance(move, list):
            return move
        due += move
    if due:
        return due
    if waits_for := tuple(agent for agent in step.waiting_for if agent in people):
        return ev.RunPaused(waits_for=waits_for)
    return _round_for_notes(state, step) or protocol_of(state.team).after_step(state, step)


def _round_for_notes(state: RunState, step: Step) -> ev.StepStarted | None:
    """The step in which all who have just been given a note write again. Only if that is everyone is it a new round."""
    new = [note for note in state.notes if note.step == len(state.steps) and note.has_a_round]
    writers = [agent for agent in sorted(state.standing) if any(note.given.to in (None, agent) for note in new)]
    if not writers:
        return None
    order = orders.shuffled(state.start.seed, f"note {len(state.steps)}", list(state.standing))
    round_ = step.round + (len(writers) == len(order))
    return ev.StepStarted(kind="revise", round=round_, shown=dict.fromkeys(writers, order), after_note=True)


def nothing_to_judge(state: RunState, step: Step) -> ev.Event | None:
    """What follows `step` if answers are still missing, or there are fewer than two. Otherwise `None`."""
    # In a what-if on an imported run, an agent can have been slower than the step that it starts from.
    heard_from = {*state.standing, *state.dropped, *state.removed}
    late = [agent for agent in state.names if agent not in heard_from]
    if late:
        return ev.StepStarted(kind="answer", round=step.round, shown=dict.fromkeys(late, ()))
    if not state.standing:
        return ev.RunEnded(status="failed", note="No agent gave an answer.")
    if len(state.standing) == 1:
        return winner_of(state, None, "uncontested")
    return None


def still_holds(state: RunState, vote: Step) -> bool:
    """Whether a vote still counts: no what-if removed a candidate, and it is no imported log's partial vote."""
    everyone_asked = vote.kind == "runoff" or state.standing.keys() <= vote.shown.keys()
    return everyone_asked and vote.standing.keys() <= state.standing.keys()


def margin(vote: Step) -> ev.DecidedBy:
    """Names the margin by which a vote was won. Abstainers count, so one vote and two abstentions is not unanimous."""
    won, asked = max(vote.tally.values()), len(vote.shown)
    if won == asked:
        return "unanimous"
    if 2 * won > asked:
        return "majority"
    return "plurality"


def within_caps(state: RunState, agents: Sequence[str]) -> list[str]:
    """Those of `agents` that may revise under the team's limits on the number of answers."""
    settings = state.team.orchestrator
    most_each, most_in_all = settings.max_new_answers_per_agent, settings.max_new_answers_global
    allowed = [agent for agent in agents if most_each is None or state.standing[agent].version < most_each]
    if most_in_all is None:
        return sorted(allowed)
    room = max(0, most_in_all - len(state.answers))
    return sorted(orders.shuffled(state.start.seed, f"caps {len(state.steps)}", allowed)[:room])


def winner_of(state: RunState, counted: Step | None, decided_by: ev.DecidedBy) -> ev.WinnerDecided:
    """The leader of the `counted` vote. A seeded draw decides among equals, or among all if nobody voted."""
    answers = counted.standing if counted else state.standing
    leaders = counted.leaders if counted and counted.votes else sorted(answers)
    agent = orders.shuffled(state.start.seed, "draw", leaders)[0]
    return ev.WinnerDecided(
        agent=agent,
        version=answers[agent].version,
        decided_by=decided_by,
        counted_step=counted.index if counted else None,
        drawn_among=tuple(leaders) if len(leaders) > 1 else (),
    )


def presentation(state: RunState, winner: ev.WinnerDecided, presenter: str) -> ev.Event:
    """The step in which `presenter` writes the final answer, unless the winning answer is to stand as it is."""
    if not state.team.presents or winner.decided_by == "uncontested" or state.team.agent(presenter).is_person:
        return ev.FinalAnswerGiven(text=state.answer(winner.agent, winner.version).text, presented=False)
    others = orders.shuffled(state.start.seed, "present", [agent for agent in state.standing if agent != winner.agent])
    # The winning answer comes last, where it is freshest in a small model's mind.
    return ev.StepStarted(kind="present", round=state.steps[-1].round, shown={presenter: (*others, winner.agent)})


def cut_short(state: RunState, status: ev.Ending, note: str) -> list[ev.Event]:
    """The events that end a run early, with the best result that it has so far."""
    ending: list[ev.Event] = []
    winner = state.winner
    if winner is None and state.standing:
        usable = [step for step in state.vote_steps if step.votes and still_holds(state, step)]
        winner = winner_of(state, usable[-1] if usable else None, "fallback")
        ending.append(winner)
    if winner and not state.final:
        text = state.answer(winner.agent, winner.version).text
        why = "The run ended before the presentation was finished." if state.winner else ""
        ending.append(ev.FinalAnswerGiven(text=text, presented=False, note=why))
    return [*ending, ev.RunEnded(status=status, note=note)]
