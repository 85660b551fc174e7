"""A study's results as CSV and XLSX, in which no text from a person or a model can become a formula."""

import re
from io import BytesIO
from typing import Any

import pandas as pd
from openpyxl.worksheet.worksheet import Worksheet

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.record import study_record
from massgen_core.findings.study.table import results_table
from massgen_core.store.runs import Store
from massgen_core.text.formats import UNPRINTABLE

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[+-](?![\d.,]+\Z))")
_MOST_CELL_UNITS = 32_767
_CUT = "… (cut to fit a cell)"


def to_csv(store: Store, found: Findings) -> bytes:
    """Writes the CSV, with an apostrophe before text that a spreadsheet would compute, and a BOM for Excel."""
    table = results_table(store, found).map(_printable).map(_never_computed)
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_xlsx(store: Store, found: Findings) -> bytes:
    record, without_paths = study_record(found), found.plan.path_remover(store.home)
    sheets = {
        "Runs": results_table(store, found),
        "Teams": _with_bounds(
            [
                mix.model_dump(exclude={"ladder", "rubric_ladder", "baseline", "mind_changes", "by_category"})
                for mix in record.mixes
            ]
        ),
        "Pairs": _with_bounds([pair.model_dump() for pair in (*record.pairs, *record.judged_pairs)]),
    }
    if record.mind_changes:
        by_model = [{"model": model, **each.model_dump()} for model, each in record.mind_changes.items()]
        sheets["Changes of mind"] = pd.DataFrame(by_model, dtype=object)
    if record.judgements:
        rows = [each.model_dump() | {"error": without_paths(each.error or "")} for each in record.judgements]
        sheets["Judgements"] = pd.DataFrame(rows, dtype=object)
    if found.categories:
        by_category = [
            {"team": mix.name, "category": name, "share_passed": share}
            for mix in record.mixes
            for name, share in mix.by_category.items()
        ]
        sheets["Categories"] = pd.DataFrame(by_category, dtype=object)
    if record.changes:
        sheets["Changes"] = pd.DataFrame([each.model_dump() for each in record.changes], dtype=object)
    said = (f"{plain(each.text)} {each.facts.private}".strip() for each in found.of_kind("since", "verdict", "judge"))
    notes = [record.verdict, *said, *map(without_paths, record.warnings)]
    if found.judge:
        notes.append(found.judge.sentence)
    sheets["Verdict"] = pd.DataFrame({"verdict_and_notes": notes}, dtype=object)
    file = BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.map(_printable).map(_fitted).to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            _keep_as_text(writer.sheets[name])
    return file.getvalue()


def _printable(value: object) -> object:
    return UNPRINTABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _never_computed(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value


def _keep_as_text(sheet: Worksheet) -> None:
    """Stores cells as text where openpyxl took "=A1" for a formula or "#N/A" for an error."""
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
    """Cuts a text to what a cell holds. Excel counts in UTF-16, where an emoji is two."""
    if not isinstance(value, str):
        return value
    units = value.encode("utf-16-le")
    if len(units) <= 2 * _MOST_CELL_UNITS:
        return value
    return units[: 2 * (_MOST_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
