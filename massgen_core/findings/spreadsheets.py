"""A study's results as CSV and XLSX, in which no text from a person or a model can become a formula."""

import re
from collections import defaultdict
from io import BytesIO
from typing import Any

import pandas as pd
from openpyxl.worksheet.worksheet import Worksheet

from massgen_core.findings.grid import cell_of
from massgen_core.findings.judgements import Judgement, cost_usd_of
from massgen_core.findings.overview import Findings
from massgen_core.findings.record import study_record
from massgen_core.findings.summaries import reasons_for
from massgen_core.grading.marks import short_key
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.results import Result
from massgen_core.text.formats import UNPRINTABLE

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[+-](?![\d.,]+\Z))")
_MOST_CELL_UNITS = 32_767
_CUT = "… (cut to fit a cell)"


def results_table(store: Store, found: Findings) -> pd.DataFrame:
    """A row for each run."""
    without_paths = found.plan.path_remover(store.home)
    judgements = _judgements_by_run(found)
    to_choose_on = set(found.plan.to_choose_on if found.plan.search else ())
    rows = []
    for slot, result in found.results.items():
        if slot.versus >= 0:
            continue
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
            "cost_usd": result.known_cost_usd if result.priced else None,
            "duration_s": result.duration_s,
            "run_id": result.run_id,
            "disruption": without_paths(result.disruption.message) if result.disruption else None,
        }
        is_graded = question.key and not result.disruption
        row["marked_by"] = result.final_marker if is_graded else None
        row["first_answers_unclear"] = sum(mark.unclear for mark in result.first.values()) if is_graded else None
        if found.judge:
            reasons = [*(each.sentence for each in judgements[slot]), *reasons_for(found, slot)]
            row["judge_reasons"] = without_paths("\n".join(reasons))
            row["judge_cost_usd"] = _judges_cost_usd(slot, result, judgements[slot])
        scores = result.scoring.scores if result.scoring else []
        for number, criterion in enumerate(found.plan.rubric):
            row[f"score: {UNPRINTABLE.sub('', criterion)}"] = scores[number][0] if scores else None
        if found.plan.search:
            row["used_to"] = "choose" if slot.question in to_choose_on else "measure"
        if found.mind_changes:
            row["right_to_wrong"] = ", ".join(result.agents_who_turned(right=False)) if is_graded else None
            row["wrong_to_right"] = ", ".join(result.agents_who_turned(right=True)) if is_graded else None
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def to_csv(store: Store, found: Findings) -> bytes:
    """An apostrophe goes before text that a spreadsheet would compute. The BOM tells Excel that it is UTF-8."""
    table = results_table(store, found).map(_printable).map(_never_computed)
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_xlsx(store: Store, found: Findings) -> bytes:
    record, without_paths = study_record(found), found.plan.path_remover(store.home)
    sheets = {
        "Runs": results_table(store, found),
        "Mixes": _with_bounds([mix.model_dump(exclude={"ladder", "mind_changes"}) for mix in record.mixes]),
        "Pairs": _with_bounds([pair.model_dump() for pair in (*record.pairs, *record.judged_pairs)]),
    }
    if record.mind_changes:
        by_model = [{"model": model, **each.model_dump()} for model, each in record.mind_changes.items()]
        sheets["Changes of mind"] = pd.DataFrame(by_model, dtype=object)
    if record.judgements:
        rows = [each.model_dump() | {"error": without_paths(each.error or "")} for each in record.judgements]
        sheets["Judgements"] = pd.DataFrame(rows, dtype=object)
    notes = [record.verdict, *map(without_paths, record.warnings)]
    if found.judge:
        notes.append(found.judge.sentence)
    sheets["Verdict"] = pd.DataFrame({"verdict_and_notes": notes}, dtype=object)
    file = BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.map(_printable).map(_fitted).to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            _keep_as_text(writer.sheets[name])
    return file.getvalue()


def _marks(question: Question, result: Result) -> dict[str, object]:
    """What is not known is left empty."""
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


def _judgements_by_run(found: Findings) -> defaultdict[Slot, list[Judgement]]:
    by_run: defaultdict[Slot, list[Judgement]] = defaultdict(list)
    for judgement in found.judge.judgements if found.judge else ():
        for side in judgement.slot.sides:
            by_run[side].append(judgement)
    return by_run


def _judges_cost_usd(slot: Slot, result: Result, judgements: list[Judgement]) -> float | None:
    """A judgement counts for the run that it was shown first, so that the column adds up to the judge's cost."""
    shown_first = [each.result for each in judgements if each.slot.mix == slot.mix]
    return cost_usd_of([*shown_first, *result.judges_runs])


def _printable(value: object) -> object:
    return UNPRINTABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _never_computed(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value


def _keep_as_text(sheet: Worksheet) -> None:
    """openpyxl takes "=A1" for a formula and "#N/A" for an error."""
    for row in sheet.iter_rows():
        for cell in row:
            if cell.data_type in ("f", "e"):
                cell.data_type = "s"
                cell.quotePrefix = True


def _with_bounds(rows: list[dict[str, Any]]) -> pd.DataFrame:
    for row in rows:
        row["interval_low"], row["interval_high"] = row.pop("interval") or (None, None)
    return pd.DataFrame(rows, dtype=object)


def _fitted(value: object) -> object:
    """Excel counts in UTF-16, where an emoji is two."""
    if not isinstance(value, str):
        return value
    units = value.encode("utf-16-le")
    if len(units) <= 2 * _MOST_CELL_UNITS:
        return value
    return units[: 2 * (_MOST_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
