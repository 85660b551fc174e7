"""What a study's page folds away. Each part is worked out only once it is opened."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

import streamlit as st

from dashboard import components
from dashboard.elements import aside, explained, macros
from dashboard.views.study.explorer import opening_charts
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.evidence import StudyFinding
from massgen_core.findings.study.grid import FILTERS, questions_where, row_of
from massgen_core.render.charts.study import study_charts

_ROWS = 50
_ON_TEAMWORK = ("teamwork", "baseline", "minds", "agents", "overlap")


def show(found: Findings) -> None:
    with st.container(gap="xsmall"):
        if found.groups or found.plan.search:
            _fold("Did the teamwork help?", found, lambda: _findings("teamwork", found, on_teamwork(found)))
        _fold("Question by question", found, partial(_grid, found))
        _fold("Intervals, pairs and method", found, lambda: _findings("method", found, on_method(found)))


def on_teamwork(found: Findings) -> list[StudyFinding]:
    return [each for each in found.further if each.kind in _ON_TEAMWORK]


def on_method(found: Findings) -> list[StudyFinding]:
    in_view = [each.kind for each in opening_charts(found)]
    leading = [each for each in found.leading_of("since", "cost", "time") if each.kind not in in_view]
    further = [each for each in found.further if each.kind not in _ON_TEAMWORK]
    return [*further[:-2], *leading, *further[-2:]]


def findings_html(found: Findings, findings: Sequence[StudyFinding]) -> str:
    sections = [list(section) for _, section in groupby(findings, lambda each: each.title)]
    return str(macros("study").findings(found, sections))


@st.fragment
def _fold(title: str, found: Findings, draw: Callable[[], None]) -> None:
    with st.expander(title, key=f"fold-{title}-{found.id}", on_change="rerun") as fold, explained():
        if fold.open:
            draw()


def _findings(key: str, found: Findings, findings: Sequence[StudyFinding]) -> None:
    if findings:
        components.sheet(key, findings_html(found, findings), partial(study_charts, findings))
    else:
        aside("No team has a result yet.")


def _grid(found: Findings) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        wanted = st.selectbox("Show", FILTERS, format_func=FILTERS.__getitem__, width=280)
        questions = questions_where(found, wanted)
        if not questions:
            aside("There is no such question.")
            return
        pages = math.ceil(len(questions) / _ROWS)
        page = 1
        if pages > 1:
            page = st.number_input("Page", 1, key=f"page-{wanted}", width=140)
        first = (min(page, pages) - 1) * _ROWS
        rows = [row_of(found, question) for question in questions[first : first + _ROWS]]
        what = "the answer that was found in the reply" if found.plan.keyed else "what the judge made of it"
        aside(f"{first + 1:,} to {first + len(rows):,} of {len(questions):,}. A cell shows {what}, and opens its run.")
    components.sheet("grid", macros("study").grid(found, rows))
