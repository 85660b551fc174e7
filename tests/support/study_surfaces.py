"""What each surface says of a study, as plain text."""

import html
import re

from dashboard.elements import macros
from dashboard.views.study.explorer import opening_charts
from dashboard.views.study.folds import findings_html, on_method, on_teamwork
from dashboard.views.study.pick import banner_html
from massgen_core.cli.study import as_text
from massgen_core.findings.finding import plain
from massgen_core.findings.study.replies import Wanted
from massgen_core.reports.document import Heading, Statement, Table
from massgen_core.reports.study_report import study_report
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.reports.talks.slides import Tabulation


def page_html(found):
    """The page with every fold open, and with each team's reasons. It has the findings' quotations in its replies."""
    reasons = [macros("replies").reasons(found, Wanted(), 0, each) for each in found.leading_of("reasons")]
    folded = findings_html(found, [*on_teamwork(found), *on_method(found)])
    return "".join(map(str, [banner_html(found), macros("study").charts(opening_charts(found)), *reasons, folded]))


def surfaces(found):
    """The page, the report, the talk and the command's output. The talk includes the slides that begin hidden."""
    report, talk = [], []
    for block in study_report(found, str, lambda _: "An answer."):
        if isinstance(block, Heading | Statement):
            report.append(block.text if isinstance(block, Heading) else plain(block.line))
        elif isinstance(block, Table):
            report += [plain([cell]) for row in block.rows for cell in row]
    for slide in study_slides(found, lambda _: "An answer."):
        talk += [slide.title, slide.lead, slide.source, slide.notes, *(each.markdown for each in slide.also)]
        talk += [cell for row in slide.figure.rows for cell in row] if isinstance(slide.figure, Tabulation) else []
    page = html.unescape(re.sub(r"<[^>]*>", "", page_html(found)))
    texts = {"page": page, "report": " ".join(report), "talk": " ".join(talk), "command": as_text(found)}
    return {name: " ".join(text.split()) for name, text in texts.items()}


def said(found, kind):
    return " ".join(plain(each.text) for each in found.of_kind(kind))


def rows(found, kind):
    """The rows of a finding's table, as text."""
    [finding] = found.of_kind(kind)
    return [[cell.text for cell in row] for row in finding.facts.table.rows]
