"""The two charts of a study, and below them its reasons for failure and its replies, which those charts open."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from dashboard import components, services, tray
from dashboard.elements import explained, macros
from dashboard.session import per_tab
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.evidence import StudyFinding
from massgen_core.findings.study.grid import marked_replies
from massgen_core.findings.study.replies import Wanted, filters_of, side_by_side, worst_first
from massgen_core.render.charts.study import study_charts
from massgen_core.store.studies import Slot
from massgen_core.studies.gradebook import set_mark, set_scores

_REPLIES_ON_A_PAGE = 6


@dataclass
class _View:
    study_id: str = ""
    wanted: Wanted = field(default_factory=Wanted)
    page: int = 0
    is_stale: bool = False
    """Whether a mark has changed since the findings were read."""


_view = per_tab(_View)


def opening_charts(found: Findings) -> list[StudyFinding]:
    """Chooses the charts that are in view: quality against what the pick goes by, and the heat map."""
    tradeoffs = found.leading_of("cost", "time")[:1] if len(found.recommendation.measured) > 1 else []
    return [*tradeoffs, *found.leading_of("categories")]


@st.fragment
def show(found: Findings) -> None:
    """Is drawn again by itself for a filter, with the findings that it was first given."""
    view = _view()
    if view.study_id != found.id:
        view.study_id, view.wanted, view.page = found.id, Wanted(), 0
    if view.is_stale:
        view.is_stale = False
        st.rerun()
    with explained("showing the replies"):
        charts, act = opening_charts(found), partial(_act, found)
        if charts:
            components.sheet("charts", macros("study").charts(charts), partial(study_charts, charts), act)
        if found.results:
            components.sheet("replies", _replies_html(found, view), on_act=act)
    tray.show("replies")


def _replies_html(found: Findings, view: _View) -> str:
    wanted, asked = view.wanted, worst_first(found, view.wanted)
    to_a_page = max(1, _REPLIES_ON_A_PAGE // (len(found.plan.mixes) if wanted.team is None else 2))
    pages = max(1, math.ceil(len(asked) / to_a_page))
    page = min(view.page, pages - 1)
    shown = []
    for question, repeat in asked[page * to_a_page :][:to_a_page]:
        replies = side_by_side(found, question, repeat, wanted.team)
        shown.append(
            (question, repeat, [(each, marked_replies(services.store(), found, each.slot)) for each in replies])
        )
    reasons = {
        each.facts.table.rows[0][1].runs[0].mix: each for each in found.leading_of("reasons") if each.facts.table
    }
    best_first = sorted(reasons, key=lambda team: -(found.tallies[team].share or 0))
    why = [(team, reasons[team]) for team in (best_first if wanted.team is None else [wanted.team]) if team in reasons]
    return str(macros("replies").replies(found, wanted, filters_of(found), why, shown, len(asked), page, pages))


def _act(found: Findings, act: dict[str, Any]) -> None:
    view = _view()
    match act:
        case {"cell": {"team": int(team), "category": str(category)}}:
            view.wanted, view.page = Wanted(team, category), 0
        case {"show": dict(changes)}:
            view.wanted, view.page = view.wanted._replace(reason=None)._replace(**changes), 0
        case {"page": int(page)}:
            view.page = max(0, page)
        case {"mark": [*place], "reply": str(reply), "right": bool() | None as right}:
            slot = Slot(*place)
            set_mark(services.store(), found.id, slot, found.plan.questions[slot.question], reply, right)
            view.is_stale = True
        case {"score": [*place], "values": list(values)}:
            slot = Slot(*place)
            set_scores(services.store(), found.id, slot, found.plan.questions[slot.question], list(map(int, values)))
            view.is_stale = True
