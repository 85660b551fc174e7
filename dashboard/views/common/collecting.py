"""Starts a collection, and adds to one from the page of a run, a comparison or a study."""

import streamlit as st

from dashboard import services
from dashboard.elements import explained, macros
from dashboard.views.common.tab_keys import without_own_keys
from massgen_core.reports.library.collection import (
    EXAMPLES_ID,
    MOST_CHARS,
    Collection,
    Item,
    change_collection,
    collections,
)

_UNTITLED = "Untitled collection"


def new_collection(title: str) -> Collection:
    """Makes a collection. An empty one of that title serves as well, so a second click makes no second one."""
    title = " ".join(without_own_keys(title).split()) or _UNTITLED
    alike = (each for each in collections(services.store()) if each.title == title and not each.items)
    collection = next(alike, Collection(title=title))
    collection.save(services.store())
    return collection


def offer(item: Item) -> None:
    """Shows which collections hold an item, and offers to add it to another."""
    with explained("adding this to a collection"):
        own = {each.id: each for each in collections(services.store()) if each.id != EXAMPLES_ID}
        others = {each.id: each.title for each in own.values() if not each.holds(item)}
        if holding := [each for each in own.values() if each.holds(item)]:
            st.html(macros("library").held_by(holding))
        choices = others | {"": "A new collection"}
        key = f"collect-{len(holding)}"
        chosen = st.selectbox("Collection", choices, format_func=choices.__getitem__, key=f"{key}-in") if others else ""
        if not chosen:
            st.text_input("The new collection's title", max_chars=MOST_CHARS["title"], key=f"{key}-title")
        label = "Add to the collection" if chosen else "Start a collection with it"
        st.button(label, key=f"once-{key}", on_click=_add, args=(item, chosen, f"{key}-title"))


def _add(item: Item, collection_id: str, title_widget: str) -> None:
    collection_id = collection_id or new_collection(st.session_state.get(title_widget, "")).id
    change_collection(services.store(), collection_id, lambda collection: collection.add(item))
