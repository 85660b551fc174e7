"""A study's results as a table with a row for each run, for its CSV, its workbook and its DataFrame."""

from collections import defaultdict

import pandas as pd

from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.grid import cell_of
from massgen_core.findings.study.judgements import Judgement, cost_usd_of, reasons_for
from massgen_core.grading.marks import short_key
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.passing import passed
from massgen_core.studies.results import Result
from massgen_core.text.formats import UNPRINTABLE


def results_table(store: Store, found: Study) -> pd.DataFrame:
    without_paths = found.plan.path_remover(store.home)
    judgements = _judgements_by_run(found)
    rows = []
    for slot, result in found.results.items():
        question = found.plan.questions[slot.question]
        row = {
            "number": slot.question + 1,
            "question": question.text,
            "category": question.category,
            "mix": found.plan.mixes[slot.mix].name,
            "repeat": slot.repeat + 1,
            "outcome": cell_of(found, slot).outcome,
            **_marks(question, result),
            "final_answer": store.final_answer(result.run_id),
            "error": without_paths(result.error),
            "winner": result.winner,
            "calls": result.calls,
            "cost_usd": result.whole_cost_usd if result.priced else None,
            "duration_s": result.duration_s,
            "run_id": result.run_id,
            "disruption": without_paths(result.disruption.message) if result.disruption else None,
        }
        is_graded = question.key and not result.disruption
        row["marked_by"] = result.final_marker if is_graded else None
        row["first_answers_unclear"] = sum(mark.unclear for mark in result.first.values()) if is_graded else None
        if found.judge:
            reasons = [*(each.sentence for each in judgements[slot]), *reasons_for(found.plan, result)]
            row["judge_reasons"] = without_paths("\n".join(reasons))
            row["judge_cost_usd"] = _judges_cost_usd(slot, result, judgements[slot])
        scores = result.scoring.standing if result.scoring else []
        for number, criterion in enumerate(found.plan.rubric):
            row[f"score: {UNPRINTABLE.sub('', criterion)}"] = scores[number] if scores else None
        row["passed"] = passed(found.plan, slot, result)
        if found.mind_changes:
            row["right_to_wrong"] = ", ".join(result.agents_who_turned(right=False)) if is_graded else None
            row["wrong_to_right"] = ", ".join(result.agents_who_turned(right=True)) if is_graded else None
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def _marks(question: Question, result: Result) -> dict[str, object]:
    """Returns the columns on grading, in which what is not known is left empty."""
    is_graded = question.key and not result.disruption

    def is_right(place: str) -> bool | None:
        least, most = result.range_at(place)
        return bool(least) if is_graded and least == most else None

    return {
        "key": short_key(question.key) if question.key else None,
        "extracted": result.final.extracted if question.key else None,
        "correct": is_right("final"),
        "winning_answer_correct": is_right("winning"),
        "first_answers_correct": sum(mark.right for mark in result.first.values()) if is_graded else None,
    }


def _judgements_by_run(found: Study) -> defaultdict[Slot, list[Judgement]]:
    by_run: defaultdict[Slot, list[Judgement]] = defaultdict(list)
    for judgement in found.judge.judgements if found.judge else ():
        for side in judgement.slot.sides:
            by_run[side].append(judgement)
    return by_run


def _judges_cost_usd(slot: Slot, result: Result, judgements: list[Judgement]) -> float | None:
    """Returns what the judge cost for one run. A pair counts for the run shown first, so that the column adds up."""
    shown_first = [each.result for each in judgements if each.slot.first == slot.mix]
    return cost_usd_of([*shown_first, *result.judges_runs])
