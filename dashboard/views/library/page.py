"""The Library: the collections and the case studies, and the ways to start one of each."""

from functools import partial

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained, macros, notice
from dashboard.navigation import go_to
from dashboard.session import per_tab
from dashboard.views.common.collecting import new_collection
from dashboard.views.common.launcher import open_case
from dashboard.views.common.run_picker import pick_run
from massgen_core.reports.drafts import drafts
from massgen_core.reports.library.cards import card_or_gap, collection_card
from massgen_core.reports.library.cases import item_for
from massgen_core.reports.library.collection import EXAMPLES_ID, MOST_CHARS, collection_with_id, collections
from massgen_core.reports.library.portable import import_collection

_DRAFTS_AT_A_TIME = 12

_pages_of_drafts = per_tab(lambda: [1])


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Library", anchor=False)
        with st.popover("Import"), explained("importing this collection"):
            _import()
        if st.button("New collection", key="once-collection", type="primary"):
            _name_a_collection()
    aside(
        "A collection puts runs, comparisons and studies in an order. Present it as one talk, or publish it as a site."
    )
    with explained():
        _collections()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Case studies", anchor=False)
        if st.button("New case study", key="once-case"):
            _start_a_case_study()
    with explained():
        _drafts()


def _collections() -> None:
    store = services.store()
    own = [each for each in collections(store) if each.id != EXAMPLES_ID]
    shown = [*own, collection_with_id(store, EXAMPLES_ID)]
    links = [
        (collection_card(store, each), f"collection?id={each.id}", "Example" * (each not in own)) for each in shown
    ]
    st.html(macros("library").cards(links))


def _drafts() -> None:
    store, pages = services.store(), _pages_of_drafts()
    saved, links = drafts(store), []
    if not saved:
        aside("A case study is a run as a two-page article, which you can edit. Yours will be listed here.")
    for draft in saved[: pages[0] * _DRAFTS_AT_A_TIME]:
        label = "" if not draft.baseline else "Baseline and new run" if draft.run else "The new run is to come"
        links.append((card_or_gap(store, item_for(draft)), f"case?id={draft.id}", label))
    st.html(macros("library").cards(links))
    if len(links) < len(saved):
        st.button("Show more", on_click=partial(pages.__setitem__, 0, pages[0] + 1))


@st.dialog("New collection")
def _name_a_collection() -> None:
    with st.form("new-collection", border=False), explained():
        title = st.text_input("Title", max_chars=MOST_CHARS["title"], placeholder="What it is about")
        if st.form_submit_button("Create", key="once-create", type="primary"):
            go_to("collection", id=new_collection(title).id)


def _import() -> None:
    file = st.file_uploader("A collection's file", type=["json"])
    if file and st.button("Import it", key="once-import", type="primary"):
        imported = import_collection(services.store(), file.name, file.getvalue())
        if imported.kept:
            tray.tell("warning", imported.sentence)
        go_to("collection", id=imported.collection.id)


@st.dialog("New case study")
def _start_a_case_study() -> None:
    of_one, of_a_change = st.tabs(["Of one run", "Of a change"])
    with of_one, explained():
        run = pick_run("Run", "case-run")
        if st.button("Write it up", key="once-write", type="primary", disabled=not run):
            open_case(run)
    with of_a_change, explained():
        baseline = pick_run("Baseline run", "case-baseline")
        new = pick_run("New run", "case-new", placeholder="It can be added later")
        if baseline and new and services.run(baseline).start.prompt != services.run(new).start.prompt:
            notice("warning", "These runs had different prompts, so a difference says little about the change.")
        if st.button(
            "Compare them" if new else "Start the plan", key="once-plan", type="primary", disabled=not baseline
        ):
            open_case(new, baseline)
