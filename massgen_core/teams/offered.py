"""The teams that the first page offers, in order, and the one that it starts with."""

from dataclasses import dataclass
from functools import cache

from massgen_core.config import keychain
from massgen_core.config.examples import DEFAULT_TEAM, example_names
from massgen_core.config.keys import is_placeholder
from massgen_core.config.loading import Config, load_config
from massgen_core.config.schema import Backend
from massgen_core.models.routing import find_key, key_slots
from massgen_core.teams.saved import last_team, saved_teams

_PROVIDERS_TEAMS = "@examples/teams/"


@dataclass(frozen=True)
class OfferedTeam:
    config: Config
    note: str = ""
    """What the list says beside its name."""


def offered_teams() -> dict[str, OfferedTeam]:
    """Lists the teams by the names that `--config` takes: first those whose keys are at hand, then the saved ones."""
    packaged = _packaged()
    saved, _ = saved_teams()
    offers = {name: OfferedTeam(packaged[name], "uses your key") for name in _with_keys_at_hand()}
    offers |= {name: OfferedTeam(config, "saved") for name, config in saved.items()}
    for name, config in packaged.items():
        offers.setdefault(name, OfferedTeam(config))
    return offers


def starting_team(given: str | None) -> tuple[Config, str | None]:
    """Picks the team that was `given`, else the last used, else a provider's whose key is at hand, else the local one.

    With it comes its name among `offered_teams`, if it has one.
    """
    if given:
        config = load_config(given)
        names = (name for name, offer in offered_teams().items() if offer.config.path == config.path)
        return config, next(names, None)
    if last := last_team():
        return last
    name = next(iter(_with_keys_at_hand()), DEFAULT_TEAM)
    return _packaged()[name], name


@cache
def _packaged() -> dict[str, Config]:
    def place(name: str) -> tuple[bool, ...]:
        return name != DEFAULT_TEAM, not name.startswith("@examples/local/"), not name.startswith(_PROVIDERS_TEAMS)

    return {name: load_config(name) for name in sorted(example_names(), key=place)}


def _with_keys_at_hand() -> list[str]:
    """Lists the providers' teams whose keys are at hand. A team of several providers comes before a team of one."""
    providers = {}
    for name, config in _packaged().items():
        backends = [agent.backend for agent in config.team.agents]
        if name.startswith(_PROVIDERS_TEAMS) and all(map(_has_a_key, backends)):
            providers[name] = len({backend.type for backend in backends})
    return sorted(providers, key=lambda name: -providers[name])


def _has_a_key(backend: Backend) -> bool:
    """Says whether a real key is at hand. People also set a variable to a word, for tools that insist on one."""
    if key := find_key(backend, {}):
        return not is_placeholder(key)
    return any(map(keychain.has, key_slots(backend)))
