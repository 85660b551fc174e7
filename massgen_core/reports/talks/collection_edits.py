"""Stores an edit to a collection's talk where it belongs: with an item's own talk, or with the collection."""

from collections.abc import Sequence

from massgen_core.errors import InputError
from massgen_core.reports.library.collection import Collection, OwnSlide, change_collection
from massgen_core.reports.talks.edits import OWN, Add, Amendment, Edits, Move, Reword, SlideEdit, Undo, amended
from massgen_core.reports.talks.makers import amend, change_edits, edits_of
from massgen_core.reports.talks.of_collection import Section, own_key, own_section
from massgen_core.store.runs import Store

_GONE = "That slide is no longer in the talk."


def amend_collection(store: Store, collection_id: str, sections: Sequence[Section], change: Amendment) -> None:
    """Stores one change. `sections` are those of the editor, and `change` has the keys and places of the whole talk."""
    owners = {key: section for section in sections for key in section.slides}
    keys = list(owners)
    if isinstance(change, Add):
        if not any(key.endswith(f"/{change.slide}") for key in keys):
            _add(store, collection_id, owners[keys[min(max(change.to, 1), len(keys)) - 1]], keys, change)
        return
    section = owners.get(change.slide)
    if section is None:
        raise InputError(_GONE)
    change = change.model_copy(update={"slide": section.slides[change.slide].key})
    if isinstance(change, Move):
        _move(store, collection_id, section, owners[keys[min(change.to, len(keys) - 1)]], keys, change)
    elif section.key and not section.ids:
        _amend_own(store, collection_id, section, change)
    else:
        amend(store, section.ids or [collection_id], section.made, change)


def _within(section: Section, keys: list[str], change: Add | Move) -> Amendment:
    return change.model_copy(update={"to": max(change.to - keys.index(next(iter(section.slides))), 0)})


def _place(collection: Collection, section: Section) -> int:
    """Finds a section's place among the items. The title slide comes before them all."""
    return collection.items.index(collection.item(section.key)) if section.key else -1


def _add(store: Store, collection_id: str, after: Section, keys: list[str], change: Add) -> None:
    """Adds a slide to the talk of the slide before it, which for the title or an own slide is the collection."""
    if after.ids:
        amend(store, after.ids, after.made, _within(after, keys, change))
        return
    added = OwnSlide(key=change.slide.removeprefix(OWN))

    def add(collection: Collection) -> None:
        if all(item.key != added.key for item in collection.items):
            collection.items.insert(_place(collection, after) + 1, added)

    change_collection(store, collection_id, add)


def _move(store: Store, collection_id: str, section: Section, target: Section, keys: list[str], change: Move) -> None:
    """Moves a slide within its section, or an own slide of the collection's past the whole of the `target`."""
    if not section.key:
        raise InputError("The title slide stays first. You can hide it.")
    if section.ids and target is not section:
        raise InputError("A slide stays with its run or study. To move the whole of that, use the collection's page.")
    if section.ids:
        amend(store, section.ids, section.made, _within(section, keys, change))
        return

    def move(collection: Collection) -> None:
        to = max(_place(collection, target), 0)
        collection.items.insert(to, collection.items.pop(_place(collection, section)))

    change_collection(store, collection_id, move)


def _amend_own(store: Store, collection_id: str, section: Section, change: Amendment) -> None:
    """Changes an own slide of the collection's. Its title and text are the item's, and the rest is an edit."""
    is_of_the_item = isinstance(change, Undo) or (isinstance(change, Reword) and change.field in ("title", "text"))
    stored, item = edits_of(store, [collection_id]), OwnSlide(key=section.key)

    def changed(slide: OwnSlide, edits: Edits) -> SlideEdit | None:
        return amended(section.made, own_section(slide, edits).edits, change).slides.get(change.slide)

    def change_item(collection: Collection) -> None:
        slide = collection.item(section.key)
        assert isinstance(slide, OwnSlide)
        if edit := changed(slide, stored):
            slide.title, slide.text = edit.title or "", edit.text or ""
        else:
            collection.items.remove(slide)

    def change_rest(edits: Edits) -> Edits:
        edit = None if is_of_the_item else changed(item, edits)
        edits.slides.pop(own_key(item), None)
        return edits.model_copy(update={"slides": edits.slides | ({own_key(item): edit} if edit else {})})

    if is_of_the_item:
        change_collection(store, collection_id, change_item)
    if isinstance(change, Undo) or not is_of_the_item:
        change_edits(store, [collection_id], change_rest)
