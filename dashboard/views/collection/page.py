"""A collection's page: its cards in order, and the ways to present and publish it."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained, macros, present_button
from dashboard.live.lent_keys import lend
from dashboard.navigation import go_to, link_to
from dashboard.session import per_tab
from dashboard.views.collection import adding, publishing
from dashboard.views.common.downloads import download_button, file_stem
from dashboard.views.common.launcher import open_case
from dashboard.views.common.tab_keys import typed_keys, without_own_keys
from massgen_core.errors import InputError
from massgen_core.reports.library.cards import card_or_gap
from massgen_core.reports.library.collection import (
    EXAMPLES_ID,
    MOST_CHARS,
    ChangeItem,
    Collection,
    ComparisonItem,
    Item,
    LiveSlot,
    OwnSlide,
    RunItem,
    StudyItem,
    change_collection,
    collection_with_id,
)
from massgen_core.reports.library.portable import to_file
from massgen_core.store.collections import delete_collection

_removed = per_tab(dict[str, tuple[int, Item]])
"""What this tab last took out of each collection, and where it stood."""


def show() -> None:
    try:
        collection = collection_with_id(services.store(), st.query_params.get("id", ""))
    except InputError:
        st.title("This collection is not here", anchor=False)
        st.write("It may have been deleted, or be stored in another data folder. Or the link is incomplete.")
        link_to("library", "Open the Library")
        return
    lend(collection.id, typed_keys())
    has_cases = any(not isinstance(item, OwnSlide) for item in collection.items)
    with st.container(horizontal=True, vertical_alignment="center", key="collection-head"):
        st.html(macros("library").heading(collection))
        if st.button("Add", key="once-add", icon=":material/add:", type="secondary" if has_cases else "primary"):
            adding.offer(collection.id)
        if collection.items:
            present_button([collection.id])
        if has_cases and st.button("Publish", key="once-publish", type="primary"):
            publishing.offer(collection.id)
        with st.popover("More"), explained():
            _more(collection)
    with st.container():
        _offer_undo(collection)
        if not collection.items:
            aside("It is empty. Add runs, comparisons, studies and slides of your own, in the order of your talk.")
    with st.container(key="collection-cards"):
        for place, item in enumerate(collection.items):
            with st.container(key=f"collection-item-{item.key}", gap="xsmall"), explained():
                _item(collection, place, item)


def _change(collection: Collection, change: Callable[[Collection], object]) -> None:
    with tray.reported("changing this collection"):
        change_collection(services.store(), collection.id, change)


def _item(collection: Collection, place: int, item: Item) -> None:
    kind = "Live on stage" if isinstance(item, LiveSlot) else "Your slide" if isinstance(item, OwnSlide) else ""
    label = " · ".join(filter(None, [str(place + 1), kind, item.label]))
    st.html(macros("library").item(card_or_gap(services.store(), item), _address(item), label))
    with st.container(horizontal=True, gap="xsmall"):
        for word, icon, step in (("Earlier", "arrow_back", -1), ("Later", "arrow_forward", 1)):
            move = partial(Collection.move, key=item.key, by=step)
            is_last = not 0 <= place + step < len(collection.items)
            st.button(
                word,
                f"once-{word}-{item.key}",
                on_click=_change,
                args=(collection, move),
                type="tertiary",
                icon=f":material/{icon}:",
                disabled=is_last,
            )
        st.space("stretch")
        with st.popover("Edit", type="tertiary"):
            _edit(collection, item)


def _address(item: Item) -> str:
    match item:
        case RunItem(run=run_id) | LiveSlot(rehearsal=run_id):
            return f"run?{urlencode({'id': run_id})}"
        case ComparisonItem():
            return f"teams?{urlencode({'id': item.runs}, doseq=True)}"
        case ChangeItem():
            return f"case?{urlencode({'id': item.draft})}"
        case StudyItem():
            return f"study?{urlencode({'id': item.study})}"
    return ""


def _edit(collection: Collection, item: Item) -> None:
    if isinstance(item, OwnSlide):
        _field(collection, item, "title", "Title")
        _field(collection, item, "text", "Text, in Markdown")
    else:
        _field(collection, item, "label", "Label over its title, such as “A decision”")
    if isinstance(item, RunItem | LiveSlot):
        run_id = item.run if isinstance(item, RunItem) else item.rehearsal
        is_live = isinstance(item, LiveSlot)
        swap = partial(Collection.set_live, key=item.key, is_live=not is_live)
        words = "Show the recording instead" if is_live else "Run it live on stage"
        st.button(words, f"once-live-{item.key}-{is_live}", on_click=_change, args=(collection, swap))
        aside("Live, its prompt and team run during the talk. This run is the rehearsal, to fall back on.")
        if st.button("Edit its case study", f"once-case-{item.key}"):
            open_case(services.run(run_id).start.run_id)
    st.button("Take it out", f"once-remove-{item.key}", on_click=_remove, args=(collection, item.key))


def _field(collection: Collection, item: Item | None, name: str, label: str) -> None:
    """Shows a field of an item or of the collection itself, which is stored as it is left."""
    stored = getattr(item or collection, name)
    key = f"{collection.id}-{item.key if item else ''}-{name}-{hash(stored)}"

    def save() -> None:
        text = without_own_keys(st.session_state.get(key, stored)).strip()
        if text != stored and (text or item or name != "title"):
            _change(collection, lambda now: setattr(now.item(item.key) if item else now, name, text))

    if name in ("text", "introduction"):
        st.text_area(label, stored, max_chars=MOST_CHARS[name], key=key, on_change=save)
    else:
        st.text_input(label, stored, max_chars=MOST_CHARS[name], key=key, on_change=save)


def _remove(collection: Collection, key: str) -> None:
    def remove(now: Collection) -> None:
        for place, item in enumerate(now.items):
            if item.key == key:
                _removed()[now.id] = (place, now.items.pop(place))

    _change(collection, remove)


def _offer_undo(collection: Collection) -> None:
    if collection.id not in _removed():
        return
    place, item = _removed()[collection.id]
    if not collection.holds(item):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Taken out of this collection.", width="content")
            st.button("Undo", on_click=_change, args=(collection, partial(Collection.add, item=item, place=place)))


def _more(collection: Collection) -> None:
    store = services.store()
    _field(collection, None, "title", "Title")
    _field(collection, None, "introduction", "Introduction")
    name = f"{file_stem('collection', collection.title)}.json"
    download_button("Download it as one file", lambda: to_file(store, collection_with_id(store, collection.id)), name)
    aside("For another copy of this dashboard. It has your edits and the runs whole, with attachments and interviews.")
    is_example = collection.id == EXAMPLES_ID
    with st.expander("Reset…" if is_example else "Delete…"):
        st.write("Its order and its own slides are lost. Its runs, studies and case studies stay.")
        if st.button("Reset the example" if is_example else "Delete for good", type="primary"):
            delete_collection(store, collection.id)
            go_to("library")
