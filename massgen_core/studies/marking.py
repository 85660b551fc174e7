"""Makes a cell's result from its run: what it spent, and the mark of each of its replies."""

import json
from functools import cache, partial
from statistics import fmean

from massgen_core import events as ev
from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.record import agent_errors
from massgen_core.grading.marks import GRADING, Mark, answer_form, grade
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question
from massgen_core.store.derived import derived
from massgen_core.store.runs import Store
from massgen_core.studies.disruptions import busy_s, disruption_of
from massgen_core.studies.earlier_rules import rests_on_a_guess
from massgen_core.studies.first_answers import borrowed_usage, borrowed_usd
from massgen_core.studies.results import RESULTS_VERSION, Marker, Reply, Result

_SHARES_VERSION = 1


def spending_of(state: RunState) -> Result:
    """The part of a result that a judge's run has too."""
    calls = [call for step in state.steps for call in step.calls.values()]
    cause = next(iter(agent_errors(state).values()), state.ending_note)
    agents = tuple(f"{name}: " for name in state.names.values())
    borrowed = borrowed_usage(state)
    return Result(
        run_id=state.start.run_id,
        error="" if state.final else cause or "It gave no answer.",
        disruption=disruption_of(state),
        calls=state.spending.calls - len(borrowed),
        known_cost_usd=max(0, state.spending.known_cost_usd - borrowed_usd(state)),
        borrowed_usd=borrowed_usd(state),
        priced=state.spending.cost_usd is not None,
        input_tokens=state.spending.input_tokens - sum(each.input_tokens for each in borrowed),
        output_tokens=state.spending.output_tokens - sum(each.output_tokens for each in borrowed),
        estimated=state.spending.estimated,
        warnings=[text for text in state.warnings if text.startswith(agents) and text not in state.start.warnings],
        duration_s=round(min(busy_s(calls), state.duration_s), 3),
        grading=GRADING,
        version=RESULTS_VERSION,
    )


def result_of(state: RunState, question: Question, store: Store | None = None) -> Result:
    """Grades a team's run. Given its `store`, its wording is traced only once, however often it is graded."""
    result = spending_of(state)
    if not (state.final and state.winner):
        return result
    first_step = state.steps[0]
    answered = [agent for agent, turn in first_step.writing.items() if turn.reply]
    turns = [[call for call in first_step.calls.values() if call.agent == agent] for agent in answered]
    costs = [sum(call.reply.usage.cost_usd or 0 for call in turn if call.reply) for turn in turns]
    result.alone_cost_usd = fmean(costs)
    result.first_usd = dict(zip(answered, costs, strict=True)) if len(state.names) > 1 else {}
    result.alone_s = round(min(fmean(map(busy_s, turns)), result.duration_s), 3)
    result.winner = state.winner.agent
    open_votes = [step for step in state.steps if step.is_open_vote]
    if open_votes:
        result.votes = {vote.agent: vote.choice for vote in open_votes[-1].votes}
    if len(state.names) > 1:
        work_out = partial(_shares, state)
        shares = derived(store, result.run_id, "shares", _SHARES_VERSION, work_out) if store else work_out()
        result.shares = json.loads(shares)
    return graded(result, state, question)


def replies_of(state: RunState) -> dict[str, Reply]:
    """The replies that a study marks, by their place: "final", "winning", and "first" or "last" with an agent's id."""
    if not (state.final and state.winner):
        return {}
    winning = _reply(state.answer(state.winner.agent, state.winner.version))
    final = winning if state.final.text == winning.text else Reply(state.final.text)
    first = {f"first {answer.agent}": _reply(answer) for answer in state.steps[0].answers}
    last = {f"last {agent}": reply for agent, reply in _last_replies(state).items() if f"first {agent}" in first}
    return {"final": final, "winning": winning, **first, **last}


def _last_replies(state: RunState) -> dict[str, Reply]:
    """The last replies of the agents that could revise. A ballot or a revision that failed shows nothing."""
    last = {}
    for step in state.steps:
        for agent, outcome in step.outcomes.items():
            if agent not in step.standing:
                continue
            if isinstance(outcome, ev.AnswerSubmitted):
                last[agent] = _reply(outcome)
            elif isinstance(outcome, ev.RevisionDropped) and outcome.repeats:
                # The run sets aside a copy of another's answer, but its writer has left its own all the same.
                last[agent] = Reply(step.writing[agent].text.strip())
            elif isinstance(outcome, ev.VoteCast) and step.offers_revision and not outcome.wants_revision:
                last.setdefault(agent, _reply(step.standing[agent]))
    return last


def graded(earlier: Result, state: RunState, question: Question) -> Result:
    """Marks a result again, by today's rules, the judge's readings and the user's own marks, with no call."""
    result = earlier.model_copy(update={"grading": GRADING, "version": RESULTS_VERSION})
    result.disruption = disruption_of(state)
    result.guessed_agreement = rests_on_a_guess(state)
    result.told_key_type = state.start.answer_form not in ("", answer_form(question.text))
    replies = replies_of(state)
    if not replies:
        return result

    @cache
    def marked(reply: Reply) -> tuple[Mark, Marker]:
        return _marked(reply, question, earlier)

    ids = {reply.id_for(question) for reply in replies.values()}  # another study of this run can have another key
    result.user_marks = {reply_id: right for reply_id, right in earlier.user_marks.items() if reply_id in ids}
    marks = {place: marked(reply)[0] for place, reply in replies.items()}
    result.final, result.winning = marks["final"], marks["winning"]
    result.first, result.last = _by_agent(marks, "first "), _by_agent(marks, "last ")
    result.marked_by = {place: marked(reply)[1] for place, reply in replies.items() if marked(reply)[1] != "rules"}
    a_wrong_one_won = not (result.winning.right or result.winning.unclear)
    result.outvoted = a_wrong_one_won and any(marked(_reply(answer))[0].right for answer in _contenders(state))
    readings = [result.readings.get(reply_id) for reply_id in unclear_replies(result, state, question)]
    result.unread = readings.count(None)
    result.failed_readings = sum(bool(reading.error) for reading in readings if reading)
    return result


def _contenders(state: RunState) -> list[ev.AnswerSubmitted]:
    """The answers among which the winner was chosen."""
    if state.winner and state.winner.agreed:
        return list(state.standing.values())
    return list(state.counted_step.standing.values()) if state.counted_step else []


def unclear_replies(result: Result, state: RunState, question: Question) -> dict[str, Reply]:
    """Returns the replies that a judge is to read, by id. No score rests on a last answer or a disrupted run."""
    if not question.key or result.disruption:
        return {}
    scored = {place: reply for place, reply in replies_of(state).items() if not place.startswith("last ")}
    return {reply.id_for(question): reply for place, reply in scored.items() if result.mark_at(place).unclear}


def _by_agent(marks: dict[str, Mark], prefix: str) -> dict[str, Mark]:
    return {place.removeprefix(prefix): mark for place, mark in marks.items() if place.startswith(prefix)}


def _marked(reply: Reply, question: Question, result: Result) -> tuple[Mark, Marker]:
    """Marks a reply. The user's word comes first, and the judge's counts only where the rules cannot tell."""
    if not question.key:
        return Mark(), "rules"
    mark, reply_id = grade(reply.text, question.key, question.text, reply.cut_off), reply.id_for(question)
    if reply_id in result.user_marks:
        right = result.user_marks[reply_id]
        if right == mark.right and not mark.unclear:
            return mark, "user"
        return Mark(mark.extracted, "right" if right else f"wrong: {mark.extracted or reply_id}", right), "user"
    reading = result.readings.get(reply_id)
    if mark.unclear and reading and reading.statement:
        as_read = grade(reading.statement, question.key, question.text)
        if not as_read.unclear:
            return as_read, "judge"
    return mark, "rules"


def _reply(answer: ev.AnswerSubmitted) -> Reply:
    return Reply(answer.text, answer.hit_length_limit)


def _shares(state: RunState) -> str:
    """Each agent's part of the final answer's wording, as JSON."""
    traced = trace_run(state).final
    assert traced
    return json.dumps({agent: round(share, 3) for agent, share in authorship(traced).shares.items()})
