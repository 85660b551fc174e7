"""The dialog that adds to a collection."""

from collections.abc import Callable, Sequence

import streamlit as st

from dashboard import services
from dashboard.elements import aside, day_and_time, explained
from dashboard.views.common.run_picker import run_titles
from dashboard.views.common.tab_keys import without_own_keys
from massgen_core.errors import InputError
from massgen_core.reports.drafts import drafts
from massgen_core.reports.library.cards import card_or_gap
from massgen_core.reports.library.collection import (
    MOST_CHARS,
    ChangeItem,
    Collection,
    ComparisonItem,
    Item,
    OwnSlide,
    RunItem,
    StudyItem,
    change_collection,
)
from massgen_core.reports.talks.makers import MOST_RUNS
from massgen_core.store.studies import Studies
from massgen_core.studies.recording import RECORDED_ID


@st.dialog("Add to the collection", width="medium")
def offer(collection_id: str) -> None:
    kind = st.segmented_control("What to add", list(_KINDS), default="Runs", required=True)
    with st.form(f"add-{kind}", border=False), explained("adding this"):
        chosen = _KINDS[kind]()
        if st.form_submit_button("Add", key="once-added", type="primary"):
            _add(collection_id, chosen())
            st.rerun()


def _add(collection_id: str, items: Sequence[Item]) -> None:
    def add(collection: Collection) -> None:
        for item in items:
            collection.add(item)

    if not items:
        raise InputError("Choose something to add first.")
    change_collection(services.store(), collection_id, add)


Chosen = Callable[[], Sequence[Item]]
"""Gives what a form's fields stand for. It raises `InputError` if they cannot be added."""


def _several(label: str, titles: dict[str, str], most: int | None = None) -> list[str]:
    return st.multiselect(label, titles, format_func=titles.__getitem__, max_selections=most, placeholder="Choose")


def _runs() -> Chosen:
    chosen = _several("Runs, each a case of its own", run_titles())
    return lambda: [RunItem(run=each) for each in chosen]


def _comparison() -> Chosen:
    chosen = _several("Two to four runs, side by side", run_titles(), MOST_RUNS)

    def items() -> list[Item]:
        if len(chosen) < 2:
            raise InputError("A comparison needs at least two runs. Choose another.")
        return [ComparisonItem(runs=tuple(chosen))]

    return items


def _studies() -> Chosen:
    titles = {row.id: f"{row.title} · {day_and_time(row.started_at)}" for row in Studies(services.store()).rows()}
    chosen = _several("Studies", titles | {RECORDED_ID: "Support replies · recorded example"})
    return lambda: [StudyItem(study=each) for each in chosen]


def _changes() -> Chosen:
    store = services.store()
    cards = {each.id: card_or_gap(store, ChangeItem(draft=each.id)) for each in drafts(store) if each.baseline}
    if not cards:
        aside("There is no case study of a baseline and a new run yet. Start one in the Library.")
    chosen = _several("Case studies of a change", {key: f"{it.title} · {it.prompt}" for key, it in cards.items()})
    return lambda: [ChangeItem(draft=each) for each in chosen]


def _slide() -> Chosen:
    title = st.text_input("Title", max_chars=MOST_CHARS["title"])
    text = st.text_area("Text, in Markdown", max_chars=MOST_CHARS["text"])
    aside("On the site, it is a heading and a text between the cards.")

    def items() -> list[Item]:
        if not title.strip():
            raise InputError("The slide has no title. Type one.")
        return [OwnSlide(title=without_own_keys(title).strip(), text=without_own_keys(text))]

    return items


_KINDS = {"Runs": _runs, "A comparison": _comparison, "Studies": _studies, "A change": _changes, "A slide": _slide}
