"""Lays out a study's findings as a report of its own, or as evidence in a case study."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from massgen_core.findings.finding import Line, Strong, joined
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.evidence import FactTable, StudyFinding, TableCell
from massgen_core.findings.study.grid import MARKED_BY, Cell, row_of
from massgen_core.findings.study.judgements import reasons_for
from massgen_core.findings.study.replies import Reply, contrasts
from massgen_core.reports.document import Block, Heading, Picture, Quoted, SideBySide, Statement, Table, cited
from massgen_core.text.formats import clipped, count
from massgen_core.text.sentences import excerpt

_MOST_ROWS = 200
_MARKS = {"right": "✓", "wrong": "✕"}
_MOST_QUESTIONS_QUOTED, _MOST_QUOTED_CHARS = 5, 1200
_OPENING = ("pick", "rivals", "sure", "caveat")


def evidence(found: Findings, without_paths: Callable[[str], str]) -> list[Block]:
    """Returns the main findings, with no headings."""
    main = found.of_kind(*_OPENING, "verdict", "scores", "cost", "time")
    return [Statement([f"{found.plan.title}."], "aside"), *_blocks(main, without_paths)]


def study_report(
    found: Findings, without_paths: Callable[[str], str], final_answer: Callable[[str], str]
) -> list[Block]:
    """Returns every finding under its heading, with the worst replies, and then the cells and the judge's reasons."""
    blocks = _blocks(found.of_kind(*_OPENING), without_paths)
    blocks += _sections([each for each in found.leading if each.kind not in _OPENING], without_paths)
    blocks += _worst_replies(found, final_answer)
    blocks += _sections(found.further, without_paths)
    blocks += [Heading(2, "Question by question"), *_questions(found)]
    return blocks + _reasons(found, without_paths)


def _sections(findings: Iterable[StudyFinding], without_paths: Callable[[str], str]) -> list[Block]:
    sections = groupby(findings, lambda each: each.title)
    return [block for title, section in sections for block in (Heading(2, title), *_blocks(section, without_paths))]


def _blocks(findings: Iterable[StudyFinding], without_paths: Callable[[str], str]) -> list[Block]:
    blocks: list[Block] = []
    for each in findings:
        facts = each.facts
        tone = {"pick": "result", "caveat": "aside"}.get(each.kind, "")
        blocks += [Statement(joined([each.text, [without_paths(facts.private)]]), tone), *cited(each.quotations)]
        if facts.chart and each.kind != "verdict":  # the table of scores has the same figures
            blocks.append(Picture(f"study-{facts.key}", facts.chart.quality))
        if facts.table:
            blocks.append(_table(facts.table))
        if facts.note:
            blocks.append(Statement([facts.note], "aside"))
    return blocks


def _worst_replies(found: Findings, final_answer: Callable[[str], str]) -> list[Block]:
    def column(reply: Reply) -> list[Block]:
        faults = [
            [each.reason, f" It points at: “{clipped(each.quote, 300)}”" * bool(each.quote)] for each in reply.faults
        ]
        text = excerpt(final_answer(reply.cell.run_id), _MOST_QUOTED_CHARS)
        return [*[Quoted(text)] * bool(text), *(Statement([Strong("The judge: "), *each], "aside") for each in faults)]

    blocks: list[Block] = []
    for bad, *other in contrasts(found, _MOST_QUESTIONS_QUOTED):
        number = bad.slot.question
        blocks.append(Heading(3, f"Question {number + 1}: {clipped(found.plan.questions[number].text, 200)}"))
        titles = [f"{each.team}: {each.outcome}" for each in (bad, *other)]
        if other:
            blocks.append(SideBySide(column(bad), column(other[0]), (titles[0], titles[1])))
        else:
            blocks += [Statement([Strong(titles[0])]), *column(bad)]
    return [Heading(2, "Replies, worst first"), *blocks] if blocks else []


def _table(table: FactTable) -> Table:
    def coloured(cell: TableCell) -> str | Strong:
        return cell.whole if cell.team is None else Strong(cell.whole, cell.team)

    return Table([table.header, *(list(map(coloured, row)) for row in table.rows)])


def _questions(found: Findings) -> list[Block]:
    total, rows = len(found.plan.questions), []
    for question in range(min(total, _MOST_ROWS)):
        row = row_of(found, question)
        by_team = [", ".join(map(_spelled, repeats)) for repeats in row.cells]
        rows.append([f"{row.number}. {clipped(row.text, 110)}", clipped(row.key, 30), *by_team])
    return _first_rows(["Question", "Key", *(mix.name for mix in found.plan.mixes)], rows, total, "question")


def _reasons(found: Findings, without_paths: Callable[[str], str]) -> list[Block]:
    judge, rows = found.judge, []
    if not judge or not (judge.judgements or judge.scorings):
        return []
    for each in judge.judgements[:_MOST_ROWS]:
        reason = without_paths(each.result.error) or each.reason
        rows.append([str(each.slot.question + 1), each.first, each.second, each.preferred or "–", reason])
    for slot in list(judge.scorings)[:_MOST_ROWS]:
        reasons = without_paths(" ".join(reasons_for(found.plan, found.results[slot])))
        rows.append([str(slot.question + 1), found.plan.mixes[slot.mix].name, reasons])
    if judge.scorings:
        table = _first_rows(["Question", "Team", "Scores and reasons"], rows, len(judge.scorings), "answer")
    else:
        header = ["Question", "Shown first", "Shown second", "Chosen", "Reason"]
        table = _first_rows(header, rows, len(judge.judgements), "judgement")
    return [Heading(2, "The judge's reasons"), *table]


def _first_rows(header: Line, rows: Sequence[Line], total: int, noun: str) -> list[Block]:
    rest = Statement([f"The study's download has the other {count(total - len(rows), noun)}."], "aside")
    return [Table([header, *rows]), rest] if total > len(rows) else [Table([header, *rows])]


def _spelled(cell: Cell) -> str:
    if cell.outcome == "scored":
        return f"{'✓' if cell.passed else '✕'} {cell.detail}"
    if cell.outcome not in _MARKS:
        return cell.outcome
    text = f"{_MARKS[cell.outcome]} {clipped(cell.detail, 30) or cell.outcome}"
    if by := MARKED_BY[cell.marked_by]:
        text += f" ({by})"
    return text
