"""A study's results as they stand today: graded by today's rules, with the user's marks, and without deleted runs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from massgen_core.errors import InputError, StoreError
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.judge import judgement_of
from massgen_core.studies.plan import Plan
from massgen_core.studies.repricing import repriced
from massgen_core.studies.results import Result, graded

_KEPT_AT_A_TIME = 200

_NOT_KEPT: dict[tuple[Path, str], dict[str, str]] = {}
"""For each study in a folder that cannot be written to, the renewed result of each stored one."""


def current_results(store: Store, study_id: str, plan: Plan) -> dict[Slot, Result]:
    """A result from older rules is worked out again from its run, with no call, and kept so that this happens once."""
    # A search can have added its finalists since `plan` was read.
    bodies = {slot: body for slot, body in Studies(store).results(study_id).items() if slot.mix < len(plan.mixes)}
    not_kept = _NOT_KEPT.get((store.path, study_id), {})
    results = {slot: Result.model_validate_json(not_kept.get(body, body)) for slot, body in bodies.items()}
    outdated = [slot for slot, result in results.items() if not _is_current(plan, slot, result)]
    for start in range(0, len(outdated), _KEPT_AT_A_TIME):
        batch = outdated[start : start + _KEPT_AT_A_TIME]
        results |= {slot: _renewed(store, plan, slot, results[slot]) for slot in batch}
        _keep(store, study_id, [(slot, bodies[slot], results[slot].as_stored()) for slot in batch])
    return {slot: result for slot, result in results.items() if _has_its_sides(slot, results)}


def to_run_again(plan: Plan, results: dict[Slot, Result], retry_failed: bool) -> set[Slot]:
    """The cells that an earlier release got wrong, those that failed if that is asked for, and their judgements."""
    again = {
        slot
        for slot, result in results.items()
        if result.guessed_agreement
        or (result.told_key_type and plan.earlier_forms is None)
        or (retry_failed and (result.error or result.disruption))
    }
    return again | {slot for slot in results if slot.versus >= 0 and not again.isdisjoint(slot.sides)}


def set_mark(store: Store, study_id: str, slot: Slot, question: Question, reply_id: str, right: bool | None) -> None:
    """Gives a reply the user's own mark or, with `None`, hands it back to the rules."""

    def change(result: Result) -> None:
        result.user_marks.pop(reply_id, None)
        if right is not None:
            result.user_marks[reply_id] = right

    amend(store, study_id, slot, question, change)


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


def _is_current(plan: Plan, slot: Slot, result: Result) -> bool:
    return result.is_current and (slot.versus >= 0 or result.prices == plan.mixes[slot.mix].prices)


def _renewed(store: Store, plan: Plan, slot: Slot, result: Result) -> Result:
    with suppress(InputError):  # deleted in this very moment, and so missing from the next look
        state = store.state(result.run_id)
        if slot.versus >= 0:
            return judgement_of(state, slot)
        return repriced(graded(result, state, plan.questions[slot.question]), state, plan.mixes[slot.mix])
    return result


def _keep(store: Store, study_id: str, changes: list[tuple[Slot, str, str]]) -> None:
    try:
        Studies(store).replace_results(study_id, changes)
    except StoreError:
        _NOT_KEPT.setdefault((store.path, study_id), {}).update((old, new) for _, old, new in changes)


def _has_its_sides(slot: Slot, results: dict[Slot, Result]) -> bool:
    return slot.versus < 0 or all(side in results for side in slot.sides)
