"""A study's results as they stand today: by today's rules and prices, with the user's marks, without deleted runs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from massgen_core import events as ev
from massgen_core.config.schema import Backend
from massgen_core.errors import InputError, StoreError
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot, Studies
from massgen_core.studies.judge import judgement_of
from massgen_core.studies.marking import graded
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result, Results
from massgen_core.studies.rubric import FULL_MARKS

_KEPT_AT_A_TIME = 200

_NOT_KEPT: dict[tuple[Path, str], dict[str, str]] = {}
"""For each study in a folder that cannot be written to, the renewed result of each stored one."""


def current_results(store: Store, study_id: str, plan: Plan) -> Results:
    """Reads a study's results. One from older rules is graded again with no call, and kept so that it happens once."""
    not_kept = _NOT_KEPT.get((store.path, study_id), {})
    stored, runs, pairs, renewed = Studies(store).results(study_id), {}, {}, []
    for slot, body in stored.items():
        if isinstance(slot, Slot) and slot.mix >= len(plan.mixes):
            continue  # a search has added its finalists since `plan` was read
        result = Result.model_validate_json(not_kept.get(body, body))
        if not _is_current(plan, slot, result):
            result = _renewed(store, plan, slot, result)
            renewed.append((slot, body, result.as_stored()))
        if len(renewed) == _KEPT_AT_A_TIME:
            _keep(store, study_id, renewed)
            renewed = []
        if isinstance(slot, Slot):
            runs[slot] = result
        elif all(side in stored for side in slot.sides):
            pairs[slot] = result
    if renewed:
        _keep(store, study_id, renewed)
    return Results(runs, pairs)


def to_run_again(plan: Plan, results: Results, retry_failed: bool) -> set[Slot | PairSlot]:
    """The cells that an earlier release got wrong, those that failed if that is asked for, and their judgements."""
    again = {
        slot
        for slot, result in results.cells
        if result.guessed_agreement
        or (result.told_key_type and plan.earlier_forms is None)
        or (retry_failed and (result.error or result.disruption))
    }
    return again | {slot for slot in results.pairs if not again.isdisjoint(slot.sides)}


def needs_scoring(plan: Plan, slot: Slot, result: Result, retry_failed: bool = False) -> bool:
    """Whether a finished run's final answer or, in a team, its first answers have yet to be scored by the rubric."""
    if not plan.rubric or plan.questions[slot.question].key or result.error or result.disruption:
        return False
    lacks_first = len(plan.mixes[slot.mix].team.agents) > 1 and not result.first_scorings
    return result.scoring is None or lacks_first or (result.scoring_failed and retry_failed)


def set_mark(store: Store, study_id: str, slot: Slot, question: Question, reply_id: str, right: bool | None) -> None:
    """Gives a reply the user's own mark or, with `None`, hands it back to the rules."""

    def change(result: Result) -> None:
        result.user_marks.pop(reply_id, None)
        if right is not None:
            result.user_marks[reply_id] = right

    amend(store, study_id, slot, question, change)


def set_scores(store: Store, study_id: str, slot: Slot, question: Question, scores: Sequence[int]) -> None:
    """Gives a final answer the user's own scores, which may be the judge's. With none, the judge's stand unchecked."""

    studies = Studies(store)
    judged = Result.model_validate_json(studies.result(study_id, slot) or "{}").scoring
    if not (judged and len(scores) in (0, len(judged.scores)) and all(0 <= score <= FULL_MARKS for score in scores)):
        raise InputError(f"Give each criterion of a judged reply a score from 0 to {FULL_MARKS}.")

    def change(result: Result) -> None:
        for scoring in result.scorings:
            if scoring.run_id == judged.run_id:
                scoring.checked = list(scores)

    for mix in studies.mixes_with_a_result(
        study_id, slot.question, slot.repeat
    ):  # a team can have it as a first answer
        if judged.run_id in (studies.result(study_id, slot._replace(mix=mix)) or ""):
            amend(store, study_id, slot._replace(mix=mix), question, change)


def amend(store: Store, study_id: str, slot: Slot, question: Question, change: Callable[[Result], None]) -> Result:
    """Changes a stored result and grades it again. What a page or the engine changes meanwhile is not lost."""
    studies = Studies(store)
    while before := studies.result(study_id, slot):
        result = Result.model_validate_json(before)
        change(result)
        result = graded(result, store.state(result.run_id), question)
        if studies.replace_results(study_id, [(slot, before, result.as_stored())]):
            return result
    raise InputError("That run is no longer part of the study: it was deleted, or is being run again.")


def repriced(result: Result, state: RunState, mix: Mix) -> Result:
    """Works out a result's costs again at the prices of `mix`, which is otherwise the run's team."""
    costs: list[float | None] = []
    first_usd: defaultdict[str, float] = defaultdict(float)
    for step in state.steps:
        for call in step.calls.values():
            then, now = state.team.agent(call.agent).backend, mix.team.agent(call.agent).backend
            costs += [_cost_usd(failed.usage, then, now) for failed in call.failures if failed.usage]
            if call.reply:
                costs.append(_cost_usd(call.reply.usage, then, now))
                if step.index == 0:
                    first_usd[call.agent] += costs[-1] or 0
    borrowed_usd = sum(first_usd[agent] for agent in state.start.first_answers_from)
    changes = {
        "known_cost_usd": max(0, sum(filter(None, costs)) - borrowed_usd),
        "borrowed_usd": borrowed_usd,
        "alone_cost_usd": sum(first_usd.values()) / max(len(result.first), 1),
        "first_usd": first_usd if len(state.names) > 1 else {},
        "priced": None not in costs,
        "prices": mix.prices,
    }
    return result.model_copy(update=changes)


def _cost_usd(usage: ev.Usage, then: Backend, now: Backend) -> float | None:
    """Prices one call. What was billed stands if the price is the same, as it includes searches and cached input."""
    if then.price == now.price:
        return usage.cost_usd
    return cost_usd(now, usage.input_tokens, usage.output_tokens)


def _is_current(plan: Plan, slot: Slot | PairSlot, result: Result) -> bool:
    return result.is_current and (isinstance(slot, PairSlot) or result.prices == plan.mixes[slot.mix].prices)


def _renewed(store: Store, plan: Plan, slot: Slot | PairSlot, result: Result) -> Result:
    with suppress(InputError):  # deleted in this very moment, and so missing from the next look
        state = store.state(result.run_id)
        if isinstance(slot, PairSlot):
            return judgement_of(state, slot)
        return repriced(graded(result, state, plan.questions[slot.question]), state, plan.mixes[slot.mix])
    return result


def _keep(store: Store, study_id: str, changes: list[tuple[Slot | PairSlot, str, str]]) -> None:
    try:
        Studies(store).replace_results(study_id, changes)
    except StoreError:
        _NOT_KEPT.setdefault((store.path, study_id), {}).update((old, new) for _, old, new in changes)
