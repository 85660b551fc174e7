"""The page of a study or a search: its progress while it runs, and what it has found."""

import math
from functools import partial
from itertools import groupby

import streamlit as st

from dashboard import components, navigation, services, tray
from dashboard.elements import aside, explained, macros, notice, present_button
from dashboard.views.common import studies, tab_keys
from dashboard.views.common.downloads import download_button, offer_downloads
from dashboard.views.study import pick, review
from dashboard.views.team import team_picker
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.study.grid import FILTERS, questions_where, row_of
from massgen_core.findings.study.method import SEARCH_METHOD
from massgen_core.render.charts.study import study_charts
from massgen_core.reports.case_study import report_of
from massgen_core.store.studies import Studies
from massgen_core.studies.orders import team_with_its_keys
from massgen_core.studies.plan import Plan
from massgen_core.studies.progress import progress_of
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
from massgen_core.studies.search import TOO_FEW_TO_CHOOSE
from massgen_core.text.formats import count

_ROWS = 50
_CELLS_READ_PER_S = 500
"""Paces a running study's page, so that redrawing a large one does not slow it down."""


def show() -> None:
    study_id = st.query_params.get("id", "")
    if study_id == RECORDED_ID:
        add_recorded_study(services.store())
    if not Studies(services.store()).rows(study_id):
        st.title("This study is not here", anchor=False)
        st.write("It may have been deleted, or be stored in another data folder. Or the link is incomplete.")
        navigation.link_to("compare", "See all studies", on="Study")
        return
    progress = progress_of(services.store(), study_id)
    if progress.status == "running":
        _progress(study_id)
        st.fragment(_findings_so_far, run_every=max(2, progress.total / _CELLS_READ_PER_S))(study_id)
    else:
        _findings(study_id)


@st.fragment(run_every=1)
def _progress(study_id: str) -> None:
    with explained():
        progress = progress_of(services.store(), study_id)
        if progress.status != "running":
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(macros("pages").progress(progress.sentence, progress.done, progress.total))
            st.button("Stop", on_click=services.store().ask_to_stop, args=(study_id,))


def _findings_so_far(study_id: str) -> None:
    with explained():
        _findings(study_id)
    tray.show("findings")


def _findings(study_id: str) -> None:
    found = findings_of(services.store(), study_id)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        components.sheet("title", macros("words").heading(found.plan.title))
        present_button([study_id])
    is_at_rest = found.progress.status != "running" and study_id != RECORDED_ID
    if study_id == RECORDED_ID:
        aside("A recording of a real study, with assumed prices.")
    if is_at_rest:
        with explained():
            _offer_to_continue(found)
    with explained("drawing the findings"):
        components.sheet("verdict", macros("study").verdicts(found))
        pick.offer(found)
        components.sheet("findings", findings_html(found), partial(study_charts, found))
    st.header("Question by question", anchor="questions")
    with explained():
        review.show(found)
        if is_at_rest:
            _offer_a_reader(found)
    with explained():
        _grid(found)
    _downloads(found)
    if is_at_rest:
        st.divider()
        _offer_to_delete(study_id)


def findings_html(found: Findings) -> str:
    """Lays out all the findings but the verdicts, with a panel for each title. A search opens with its chart."""
    opening = found.of_kind("cost", "time") if found.plan.search else []
    others = [each for each in found.in_order if each.kind not in ("verdict", "caveat") and each not in opening]
    sections = [list(section) for _, section in groupby(others, lambda each: each.title)]
    return str(macros("study").findings(found, opening, sections))


def _downloads(found: Findings) -> None:
    stem = f"study-{found.id}"
    st.header("Download", anchor=False)
    aside("A report to send or publish:")
    offer_downloads(partial(report_of, services.store(), found), stem)
    aside("Every run, as a table:")
    with st.container(horizontal=True):
        for label in ("CSV", "XLSX"):
            download_button(label, partial(_spreadsheet, found, label), f"{stem}.{label.lower()}")


def _offer_to_delete(study_id: str) -> None:
    with st.popover("Delete…"):
        st.write("The study is removed, with those of its runs that no other study uses. This cannot be undone.")
        if st.button("Delete for good", type="primary"):
            Studies(services.store()).delete(study_id)
            navigation.go_to("compare", on="Study")


def _spreadsheet(found: Findings, kind: str) -> bytes:
    from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx  # pandas is slow to import

    write = to_csv if kind == "CSV" else to_xlsx
    return write(services.store(), found)


def _offer_to_continue(found: Findings) -> None:
    progress = found.progress
    unfinished = progress.done < progress.total
    if not (unfinished or progress.failed):
        aside(progress.sentence)
        return
    cause = progress.note or services.ENGINE.faults.get(found.id, "")
    sentences = [f"{progress.sentence}.", cause, "No finished run is made again."]
    only_a_retry_helps = not unfinished or (cause == TOO_FEW_TO_CHOOSE and progress.failed > 0)
    if found.plan.search and progress.failed and not found.plan.finalists:
        sentences.append("To leave a model out or change the judge, set the search up again: its runs are reused.")
    if progress.on_cluster:
        sentences.append("It ran on a cluster; from this page it goes on here, with your keys.")
    notice("info", " ".join(filter(None, sentences)))
    _ask_for_keys(found.plan, "continue-")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        budget_usd = studies.budget_field(found.plan.budget_usd)
        going_on = not only_a_retry_helps and st.button("Continue", type="primary")
        retrying = bool(progress.failed) and st.button(f"Run the {progress.which_to_retry} ones again")
    if going_on or retrying:
        studies.start(found.plan.with_budget(budget_usd), retry_failed=retrying)


def _ask_for_keys(plan: Plan, place: str) -> None:
    backends = [agent.backend for mix in plan.teams for agent in team_with_its_keys(mix).agents]
    tab_keys.key_fields(backends, stored=True, place=place)
    servers = [server for mix in plan.teams for server in team_with_its_keys(mix).mcp_servers]
    tab_keys.secret_fields(servers, stored=True, place=place)
    tab_keys.other_key_fields(backends, place)


def _offer_a_reader(found: Findings) -> None:
    """Offers a judge for the unclear replies, once a study is finished. Before, it would make the other runs too."""
    plan, unread = found.plan, sum(result.unread for result in found.results.values())
    if not unread or found.progress.done < found.progress.total:
        return
    with st.popover("Have a model read the unclear replies…"):
        if plan.judge and plan.needs_a_judge:
            judge = plan.judge
        else:
            judge = team_picker.pick_model("Judge", list(plan.mixes))
        plan = plan.read_by(judge)
        aside(f"{judge.name} sees each reply without the key, and says what it answers: {count(unread, 'call')}.")
        _ask_for_keys(plan, "read-")
        if st.button("Read them", type="primary"):
            tab_keys.keys_with(judge.team)  # so that a key in its file serves a retry too
            studies.start(plan)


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
    if found.plan.search:
        aside(SEARCH_METHOD)
    components.sheet("grid", macros("study").grid(found, rows))
