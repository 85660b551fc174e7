"""The table of what people have sent to runs. See `protocol/inbox.py`. Call these off the event loop."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from massgen_core.protocol.inbox import Item
from massgen_core.store.runs import Store

_ITEM: TypeAdapter[Item] = TypeAdapter(Annotated[Item, Field(discriminator="type")])


def inbox_of(store: Store, run_id: str) -> list[Item]:
    """Lists a run's items in the order sent, with those that have entered it."""
    bodies = store.values("SELECT body FROM inbox WHERE run_id = ? ORDER BY rowid", run_id)
    return [_ITEM.validate_json(body) for body in bodies]


def post(store: Store, run_id: str, item: Item) -> bool:
    """Adds an item, and says whether it is new. Of two with one id, the first counts."""
    return bool(store.change("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?)", run_id, item.id, item.model_dump_json()))


def take_back(store: Store, run_id: str, item: Item) -> None:
    store.change("DELETE FROM inbox WHERE (run_id, id) = (?, ?)", run_id, item.id)
