"""Saves teams and servers, without their keys, and knows which team was used last."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from pydantic import BaseModel

from massgen_core.config import yaml_files
from massgen_core.config.keys import KeyRemover, with_each_text
from massgen_core.config.loading import Config, load_config, load_named
from massgen_core.config.providers import PROVIDERS
from massgen_core.config.saved import SERVERS, TEAMS, Server, checked_name, saved_servers
from massgen_core.config.schema import Team
from massgen_core.errors import ConfigError, InputError, StoreError
from massgen_core.system.paths import data_home
from massgen_core.teams.keys import team_to_store, with_written_keys


class _LastTeam(BaseModel):
    """The team that was used last: the name of a packaged or saved one, or else the team itself."""

    name: str | None = None
    team: Team | None = None
    config_path: Path | None = None


def saved_teams() -> tuple[dict[str, Config], dict[str, str]]:
    """Returns the saved teams by name, and what is wrong with each file that cannot be used."""
    teams, faults = {}, {}
    for name, path in TEAMS.files().items():
        try:
            teams[name] = load_config(path)
        except ConfigError as error:
            faults[name] = str(error)
    return teams, faults


def save_team(name: str, team: Team, typed_keys: Iterable[str] = (), replace: bool = False) -> Config:
    """Saves a team, and returns it as it will be loaded. It raises `NameTakenError` unless it may `replace` another."""
    remover = _remover(team, typed_keys)
    name = name_without_keys(name, remover)
    keyless = with_each_text(team_to_store(team), remover.text)
    return load_config(TEAMS.put(name, keyless.model_copy(update={"name": ""}), replace))


def rename_team(name: str, new_name: str, typed_keys: Iterable[str] = ()) -> Config | None:
    """Renames a saved team, and returns it unless its file is damaged."""
    last = last_team()
    path = TEAMS.rename(name, name_without_keys(new_name, KeyRemover(typed_keys)))
    try:
        config = load_config(path)
    except ConfigError:
        return None
    if last and last[1] == name:
        note_last_team(config, config.team.name)
    return config


def save_server(name: str, server: Server, typed_keys: Iterable[str] = ()) -> str:
    """Saves a server, and returns its name. One that is saved already keeps its own unless it is given another."""
    servers, _ = saved_servers()
    place = (server.type, server.base_url)
    known = next((each for each, other in servers.items() if (other.type, other.base_url) == place), None)
    if name.strip():
        name = name_without_keys(name, KeyRemover(typed_keys))
    else:
        name = known or _free_name(PROVIDERS[server.type].label)
    if known:
        SERVERS.rename(known, name)
    SERVERS.put(name, server, replace=bool(known))
    return name


def _free_name(usual: str) -> str:
    numbered = (f"{usual} {number}" for number in count(2))
    return next(name for name in chain([usual], numbered) if not SERVERS.find(name))


def name_without_keys(name: str, remover: KeyRemover) -> str:
    if remover.text(name) != name:
        raise InputError("That name holds a key, and keys are never saved. Choose another.")
    return checked_name(name)


def note_last_team(config: Config, name: str | None, typed_keys: Iterable[str] = ()) -> None:
    """Remembers a team, by its `name` if it is a packaged or saved one. A failure here never holds up a run."""
    if name:
        last = _LastTeam(name=name)
    else:
        keyless = with_each_text(team_to_store(config.team), _remover(config.team, typed_keys).text)
        last = _LastTeam(team=keyless, config_path=config.path)
    with suppress(StoreError), yaml_files.changing():
        yaml_files.write(_last_path(), last)


def last_team() -> tuple[Config, str | None] | None:
    """Returns the team used last, with its name if it has one, or `None` if it is gone or cannot be read."""
    with suppress(ConfigError):
        last = yaml_files.read(_last_path(), _LastTeam)
        if last.name:
            return load_named(last.name), last.name
        if last.team:
            return Config(with_written_keys(last.team, last.config_path), path=last.config_path), None
    return None


def _last_path() -> Path:
    return data_home() / "last-team.yaml"


def _remover(team: Team, typed_keys: Iterable[str]) -> KeyRemover:
    written = [agent.backend.api_key.get_secret_value().strip() for agent in team.agents if agent.backend.api_key]
    return KeyRemover([*written, *typed_keys])
