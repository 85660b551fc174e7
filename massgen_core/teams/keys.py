"""Finds a team's keys for a run, and takes them out of a team that is to be stored."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from massgen_core.config import keychain
from massgen_core.config.keys import is_no_key, server_variable
from massgen_core.config.loading import Config, load_config
from massgen_core.config.providers import provider_at
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.config.stored import check_for_a_new_run
from massgen_core.errors import ConfigError, MissingKeyError
from massgen_core.models.routing import find_key, key_slots, key_variable, route
from massgen_core.protocol.state import RunState
from massgen_core.store.runs import Store
from massgen_core.teams.server_needs import secrets_of

OWN_ANALYST = "the analyst"
"""The id of an analyst that is not one of the team's agents."""


def team_to_store(team: Team) -> Team:
    """Removes a team's keys, and names a variable for each one that nothing else would show to be needed.

    So whatever later runs the stored team asks for that key, and never calls without it or with a provider's.
    """
    keys_at: dict[str, list[str]] = {}
    agents = [agent.model_copy(update={"backend": _without_key(agent.backend, keys_at)}) for agent in team.agents]
    if isinstance(analyst := team.orchestrator.analyst, Backend):
        team = team.with_settings(analyst=_without_key(analyst, keys_at))
    return team.model_copy(update={"agents": tuple(agents)})


def _without_key(backend: Backend, keys_at: dict[str, list[str]]) -> Backend:
    key = backend.api_key.get_secret_value().strip() if backend.api_key else ""
    variable = backend.api_key_env
    if key and not variable and backend.type != "local":
        variable = _variable_for_written(key, backend, keys_at)
    servers = tuple(server.model_copy(update={"secrets": {}}) for server in backend.mcp_servers)
    return backend.model_copy(update={"api_key": None, "api_key_env": variable, "mcp_servers": servers})


def _variable_for_written(key: str, backend: Backend, keys_at: dict[str, list[str]]) -> str | None:
    """Names the variable for a written key. `keys_at` gathers each server's, as a gateway can have one a model."""
    where = route(backend)
    if is_no_key(key) and not where.key_variables:
        return None
    if where.base_url and not provider_at(where.base_url):
        known = keys_at.setdefault(server_variable(where.base_url), [])
        if key not in known:
            known.append(key)
        return server_variable(where.base_url, known.index(key) + 1)
    return None if where.key_variables else key_variable(backend)


def replacement_name(variable: str) -> str:
    """Names a typed key that takes the place of any other, such as a config's that has expired."""
    return f"in place of {variable}"


def key_of(backend: Backend, typed: Mapping[str, str]) -> str | None:
    """Finds a model's key outside the keychain. A server not known to need one gets only its own variable's."""
    if replacement := typed.get(replacement_name(key_variable(backend))):
        return replacement
    if backend.api_key or route(backend).key_variables:
        return find_key(backend, typed)
    if address := route(backend).base_url:
        return os.environ.get(server_variable(address), "").strip() or None
    return None


def config_of(store: Store, state: RunState) -> Config:
    """Returns the team that a stored run ended with, and any keys that its config file still holds."""
    path = store.config_path(state.start.run_id)
    return Config(with_written_keys(state.team, path).without_agents(state.removed), path=path)


def with_written_keys(team: Team, path: Path | None) -> Team:
    """Gives a stored team the keys that the config at `path` holds for the same agents at the same addresses."""
    written: dict[str, Backend] = {}
    with suppress(ConfigError):
        if path:
            in_file = load_config(path).team
            written = {agent.id: agent.backend for agent in in_file.agents}
            stored, its_own = team.orchestrator.analyst, in_file.orchestrator.analyst
            if isinstance(stored, Backend) and isinstance(its_own, Backend):
                team = team.with_settings(analyst=stored.model_copy(update={"api_key": _written_key(stored, its_own)}))
    agents = tuple(_with_written_secrets(agent, written.get(agent.id)) for agent in team.agents)
    return team.model_copy(update={"agents": agents})


def _with_written_secrets(agent: Agent, written: Backend | None) -> Agent:
    in_file = {server.reach: server for server in written.mcp_servers} if written else {}
    servers = [
        server.model_copy(update={"secrets": in_file.get(server.reach, server).secrets})
        for server in agent.backend.mcp_servers
    ]
    return agent.with_backend(api_key=_written_key(agent.backend, written), mcp_servers=tuple(servers))


def _written_key(stored: Backend, written: Backend | None) -> SecretStr | None:
    if written and written.api_key and route(written).endpoint == route(stored).endpoint:
        return written.api_key
    return None


def keys_for(team: Team, typed: Mapping[str, str], without: Sequence[str] = ()) -> dict[str, str]:
    """Gathers each agent's key, or raises a `ConfigError` that names every key or address that is missing."""
    team = team.without_agents(without)
    check_for_a_new_run(team)
    lacking: dict[str, list[str]] = {}
    keys = {}
    remembered, withheld = _from_keychain([agent for agent in team.agents if not key_of(agent.backend, typed)])
    for agent in team.agents:
        key = key_of(agent.backend, typed) or remembered.get(agent.id)
        for variable in _unset_variables(agent.backend, has_key=bool(key)):
            lacking.setdefault(variable, []).append(agent.name)
        if key:
            if not re.fullmatch(r"[ -~]+", key):
                raise ConfigError(f"The key for {agent.name} has a line break or an unusual character. Copy it again.")
            keys[agent.id] = key
    if lacking:
        lines = [f"{variable} is not set, and is needed by {', '.join(names)}." for variable, names in lacking.items()]
        if withheld:
            lines.append("The keychain did not give the key that you had it remember. If it is locked, unlock it.")
        message = "\n".join([*lines, "Set it in the environment or in a .env file in this folder."])
        if lacking.keys() <= {key_variable(agent.backend) for agent in team.agents}:
            raise MissingKeyError(message, "\n".join(lines))
        raise ConfigError(message)
    return keys | _analysts_key(team, typed) | secrets_of(team.mcp_servers, typed)


def _analysts_key(team: Team, typed: Mapping[str, str]) -> dict[str, str]:
    """Finds the key of a team's own analyst. The run can do without it, and its reading then says what is missing."""
    backend = team.orchestrator.analyst
    if isinstance(backend, Backend):
        with suppress(ConfigError):
            return keys_for(Team(agents=(Agent(id=OWN_ANALYST, name="the analyst", backend=backend),)), typed)
    return {}


def _from_keychain(agents: Sequence[Agent]) -> tuple[dict[str, str], bool]:
    """Returns the remembered keys by agent id, and whether the keychain kept back any that it should have."""
    listed = set(keychain.remembered())
    slots = {agent.id: listed.intersection(key_slots(agent.backend)) for agent in agents if listed}
    wanted = {slot for its_slots in slots.values() for slot in its_slots}
    given = keychain.fetch(wanted)
    keys = {agent: given[slot] for agent, its_slots in slots.items() for slot in its_slots if slot in given}
    return keys, len(given) < len(wanted)


def _unset_variables(backend: Backend, has_key: bool) -> list[str]:
    where = route(backend)
    unset = re.findall(r"\$\{(\w+)\}", f"{backend.model} {backend.base_url}")
    if where.prefix == "azure" and not where.base_url:
        unset.append("AZURE_OPENAI_ENDPOINT")
    if where.key_variables and not has_key:
        unset.append(where.key_variables[0])
    return unset
