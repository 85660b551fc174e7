"""The prices that the user has set in studies, remembered for each model in the data folder."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from massgen_core.config.schema import Backend, Price
from massgen_core.models.routing import route
from massgen_core.studies.mixes import Mix
from massgen_core.system.atomic import write_file

_PRICES = TypeAdapter(dict[str, Price])
_FILE = "prices.json"


def remember_price(home: Path, backend: Backend, price: Price | None) -> None:
    """Remembers a model's price or, with `None`, forgets it."""
    before = _read(home)
    prices = {name: each for name, each in (before | {_name(backend): price}).items() if each}
    if prices != before:
        write_file(home / _FILE, _PRICES.dump_json(prices, indent=2))


def with_remembered_prices(home: Path, mixes: Iterable[Mix]) -> list[Mix]:
    """Gives each agent that has no price of its own the one that is remembered for its model."""
    prices = _read(home)
    return [
        mix.with_agents(
            [each.with_backend(price=each.backend.price or prices.get(_name(each.backend))) for each in mix.team.agents]
        )
        for mix in mixes
    ]


def _read(home: Path) -> dict[str, Price]:
    with suppress(FileNotFoundError, ValidationError):
        return _PRICES.validate_json((home / _FILE).read_bytes())
    return {}


def _name(backend: Backend) -> str:
    """Names a model with its server, since the same one can cost more at another."""
    where = route(backend)
    return f"{where.model} at {where.endpoint}"
