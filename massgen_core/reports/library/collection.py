"""A collection: runs, comparisons, studies and the author's own slides, in an order.

It holds only ids, so what an author changes in a case study or a talk shows in every collection that has it. All of
this is stored, so a new field needs a default.
"""

import secrets
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from massgen_core.config.examples import FOLDER
from massgen_core.errors import InputError
from massgen_core.store.collections import add_collection, change_stored_collection, stored_collections
from massgen_core.store.runs import Store

MOST_ITEMS = 100
MOST_CHARS = {"title": 200, "introduction": 2000, "label": 60, "text": 20_000}

_ID_PREFIX = "collection-"
EXAMPLES_ID = f"{_ID_PREFIX}examples"


class _Item(BaseModel):
    key: str = Field(default_factory=lambda: secrets.token_hex(4), pattern=r"^[a-z0-9]{1,20}$")
    """What names it within its collection, wherever it is moved."""
    label: str = ""
    """A few words over its card's title, such as "A decision"."""


class RunItem(_Item):
    kind: Literal["run"] = "run"
    run: str


class ComparisonItem(_Item):
    """Runs side by side."""

    kind: Literal["comparison"] = "comparison"
    runs: tuple[str, ...] = Field(min_length=2, max_length=4)


class ChangeItem(_Item):
    """The case study of a baseline and a new run."""

    kind: Literal["change"] = "change"
    draft: str


class StudyItem(_Item):
    kind: Literal["study"] = "study"
    study: str


class OwnSlide(_Item):
    kind: Literal["slide"] = "slide"
    title: str = ""
    text: str = ""
    """Markdown."""


class LiveSlot(_Item):
    """A prompt and a team to run on stage. They are those of its rehearsal, which is also what is published."""

    kind: Literal["live"] = "live"
    rehearsal: str
    on_stage: str | None = None
    """The run that was last started from the talk."""
    shows_recording: bool = False
    """Whether the presenter has gone to the rehearsal."""


Item = Annotated[RunItem | ComparisonItem | ChangeItem | StudyItem | OwnSlide | LiveSlot, Field(discriminator="kind")]


def new_id() -> str:
    return f"{_ID_PREFIX}{secrets.token_hex(4)}"


class Collection(BaseModel):
    id: str = Field(default_factory=new_id, pattern=rf"^{_ID_PREFIX}\w{{1,40}}$")
    title: str
    introduction: str = ""
    """Plain text for the site's index and the talk's first slide."""
    items: list[Item] = []
    address: str = ""
    """Where its site is online."""

    def holds(self, item: Item) -> bool:
        """Says whether one of its items is about the same. A live slot holds its rehearsal."""
        return any(each.key == item.key or _subject(each) == _subject(item) for each in self.items)

    def add(self, item: Item, place: int | None = None) -> None:
        """Adds an item that it does not hold yet, by default at the end."""
        if not self.holds(item):
            self.items.insert(len(self.items) if place is None else place, item)

    def move(self, key: str, by: int) -> None:
        place = self.items.index(self.item(key))
        self.items.insert(max(place + by, 0), self.items.pop(place))

    def set_live(self, key: str, is_live: bool) -> None:
        """Makes a run the rehearsal of a live slot, or a live slot a run again."""
        item = self.item(key)
        if isinstance(item, RunItem) and is_live:
            self.items[self.items.index(item)] = LiveSlot(key=key, label=item.label, rehearsal=item.run)
        elif isinstance(item, LiveSlot) and not is_live:
            self.items[self.items.index(item)] = RunItem(key=key, label=item.label, run=item.rehearsal)

    def item(self, key: str) -> Item:
        for item in self.items:
            if item.key == key:
                return item
        raise InputError("That is no longer in the collection.")

    def save(self, store: Store) -> None:
        """Stores it, unless a collection has its id."""
        add_collection(store, self.id, checked(self).model_dump_json())


def _subject(item: Item) -> object:
    match item:
        case RunItem(run=one) | LiveSlot(rehearsal=one) | ChangeItem(draft=one) | StudyItem(study=one):
            return one
        case ComparisonItem():
            return set(item.runs)
    return item.title, item.text


def is_collection(any_id: str) -> bool:
    return any_id.startswith(_ID_PREFIX)


def collections(store: Store) -> list[Collection]:
    """Lists the collections, the last changed first."""
    return [Collection.model_validate_json(body) for body in stored_collections(store)]


def collection_with_id(store: Store, collection_id: str) -> Collection:
    """Finds a collection. That of the packaged recordings is stored only once it has been changed."""
    for body in stored_collections(store, collection_id):
        return Collection.model_validate_json(body)
    if collection_id == EXAMPLES_ID:
        return Collection.model_validate_json((FOLDER / "recorded-collection.json").read_bytes())
    raise InputError(f"There is no collection “{collection_id}”. The dashboard's Library lists them.")


def change_collection(store: Store, collection_id: str, change: Callable[[Collection], object]) -> Collection:
    """Changes a collection as it is stored, and returns the result."""

    def changed(body: str) -> str:
        collection = Collection.model_validate_json(body)
        change(collection)
        return checked(collection).model_dump_json()

    if collection_id == EXAMPLES_ID:
        collection_with_id(store, collection_id).save(store)
    change_stored_collection(store, collection_id, changed)
    return collection_with_id(store, collection_id)


def checked(collection: Collection) -> Collection:
    """Returns a collection that is within the limits, or raises `InputError`."""
    if len({item.key for item in collection.items}) < len(collection.items):
        raise InputError("Two things in the collection have the same key. Export it again.")
    if len(collection.items) > MOST_ITEMS:
        raise InputError(f"A collection can hold {MOST_ITEMS} things. Remove one, or start another collection.")
    for part in (collection, *collection.items):
        for field, most in MOST_CHARS.items():
            if len(getattr(part, field, "")) > most:
                raise InputError(f"That {field} is too long: keep it to {most:,} characters.")
    return collection
