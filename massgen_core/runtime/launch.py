"""Checks a prompt and a team before a run, and gathers what the engine needs. No model is called."""

import os
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr

from massgen_core import events as ev
from massgen_core.config import keychain
from massgen_core.config.keys import is_no_key, server_variable
from massgen_core.config.limits import checked_prompt
from massgen_core.config.loading import Config, load_config
from massgen_core.config.providers import provider_at
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.config.stored import check_for_a_new_run
from massgen_core.documents.reader import DocumentReader
from massgen_core.errors import ConfigError, InputError, MissingKeyError
from massgen_core.models.exchange import File
from massgen_core.models.prices import cost_usd
from massgen_core.models.retirement import retirement_warnings
from massgen_core.models.routing import find_key, key_slots, key_variable, route
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import attach, reading_warnings
from massgen_core.runtime.outlook import local_outlook
from massgen_core.runtime.server_needs import require_secrets, secrets_of
from massgen_core.store.runs import Store
from massgen_core.version import VERSION

OWN_ANALYST = "the analyst"
"""The id of an analyst that is not one of the team's agents."""


class Launch(BaseModel):
    """An order to the engine. It holds keys, so it is passed in memory and never stored."""

    run_id: str
    start: ev.RunStarted | None = None
    """`None` to resume a stored run."""
    keys: dict[str, str] = Field(default={}, repr=False)
    """By agent id and, for the secrets of MCP servers, by `${VARIABLE}`."""
    config_path: Path | None = None
    waits_for_all: bool = False
    """For a stored run: if an agent cannot be reached, the run stays interrupted and `StuckError` says why."""
    leaves_out: bool = False
    """For a stored run: an agent that cannot be reached loses its turn, unless none of them can be."""
    repeats_writes: bool = False
    """For a stored run: a tool that may write, and whose result was lost, is called again."""
    watched: bool = True
    """If not, replies arrive whole where that spares the processor, as they always do in a study."""
    in_lockstep: bool = True
    """A watcher finds the store just as far on as the event that it is shown. That takes a write for each event."""


class Check(BaseModel):
    """How one agent did in a test of its team."""

    agent: str
    name: str
    ok: bool
    message: str


def new_run_id() -> str:
    return secrets.token_hex(6)


def is_unpriced(agent: Agent) -> bool:
    return cost_usd(agent.backend, 1, 1) is None


def team_warnings(team: Team) -> list[str]:
    """What a person should know about a team before running it. Needs no key."""
    warnings = retirement_warnings(team, date.today())
    unpriced = [a.name for a in team.agents if is_unpriced(a)]
    if team.orchestrator.max_cost_usd and unpriced:
        warnings.append(f"The budget cannot count {', '.join(unpriced)}: no price is known for the model.")
    if team.orchestrator.chair and "chair" not in protocol_of(team).settings:
        warnings.append(f"The chair is ignored: “protocol: {team.orchestrator.protocol}” has none.")
    for each in team.orchestrator.context_paths:
        if not os.path.exists(each.path):  # noqa: PTH110  (Path's own way raises on a very long name)
            warnings.append(f"The agents cannot read {each.path}: there is no such file or folder.")
    return warnings


def downloads_ahead(teams: Sequence[Team]) -> list[str]:
    """What has to be downloaded for these teams, and whether this computer lacks the room."""
    outlook = local_outlook(teams)
    return [*outlook.downloads, *outlook.problems]


def prepare(
    store: Store,
    prompt: str,
    config: Config,
    *,
    typed_keys: Mapping[str, str] | None = None,
    files: Sequence[File | ev.Attachment] = (),
    follows: RunState | None = None,
    run_id: str | None = None,
    reader: DocumentReader | None = None,
) -> Launch:
    """The order for a new run. Raises `InputError` with the fix if it could not succeed."""
    prompt, team = checked_prompt(prompt), config.team
    if follows and not follows.final:
        raise InputError(f"Run {follows.start.run_id} has no final answer to follow up. Resume it, or start afresh.")
    attachments = attach(prompt, files, follows.start.attachments if follows else (), reader)
    keys = keys_for(team, typed_keys or {})
    if follows:
        require_secrets(follows, team, typed_keys or {})
    for file, attachment in zip(files, attachments[len(attachments) - len(files) :], strict=True):
        if attachment.sha256 and isinstance(file, File):
            store.keep_file(attachment.sha256, file.content)
    start = ev.RunStarted(
        run_id=run_id or new_run_id(),
        prompt=prompt,
        team=team_to_store(team),
        seed=secrets.randbelow(2**31) if team.orchestrator.seed is None else team.orchestrator.seed,
        warnings=(*config.warnings, *team_warnings(team), *reading_warnings(team, attachments)),
        follows=follows.start.run_id if follows else None,
        history=follows.conversation if follows else (),
        attachments=attachments,
        version=VERSION,
        protocol_version=protocol_of(team).version,
    )
    return Launch(run_id=start.run_id, start=start, keys=keys, config_path=config.path)


def prepare_resume(
    store: Store,
    state: RunState,
    typed_keys: Mapping[str, str] | None = None,
    *,
    waits_for_all: bool = True,
    repeats_writes: bool = False,
) -> Launch:
    """The order to finish an interrupted run. Unless it `waits_for_all`, an agent out of reach loses its turn."""
    team = config_of(store, state).team
    keys = keys_for(team, typed_keys or {})
    if waits_for_all:
        require_secrets(state, team, typed_keys or {})
    return Launch(
        run_id=state.start.run_id,
        keys=keys,
        waits_for_all=waits_for_all,
        leaves_out=not waits_for_all,
        repeats_writes=repeats_writes,
    )


def prepare_rehearsal(team: Team, typed_keys: Mapping[str, str]) -> Launch:
    """The order to test a team."""
    start = ev.RunStarted(run_id=new_run_id(), prompt="", team=team, seed=0)
    return Launch(run_id=start.run_id, start=start, keys=keys_for(team, typed_keys))


def team_to_store(team: Team) -> Team:
    """The team without its keys. Where nothing else would show that an agent needs one, it names a variable for it.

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
    """`keys_at` gathers each server's keys, since a gateway can have one for each model."""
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
    """Among typed keys, the name of one that takes the place of any other, such as a config's that has expired."""
    return f"in place of {variable}"


def key_of(backend: Backend, typed: Mapping[str, str]) -> str | None:
    """A server that is not known to need a key gets only its own variable's, and none from another team."""
    if replacement := typed.get(replacement_name(key_variable(backend))):
        return replacement
    if backend.api_key or route(backend).key_variables:
        return find_key(backend, typed)
    if address := route(backend).base_url:
        return os.environ.get(server_variable(address), "").strip() or None
    return None


def config_of(store: Store, state: RunState) -> Config:
    """The team that a stored run ended with."""
    team = team_with_keys(store, state, state.team)
    return Config(team.without_agents(state.removed), path=store.config_path(state.start.run_id))


def team_with_keys(store: Store, state: RunState, team: Team) -> Team:
    """A key written in a run's config file was never stored, so it is read from there again."""
    return with_written_keys(team, store.config_path(state.start.run_id))


def with_written_keys(team: Team, path: Path | None) -> Team:
    """`team`, with the keys that the config at `path` holds for the same agents at the same addresses."""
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
    """Each agent's key. Raises `ConfigError` if the team cannot run, naming every key or address that is missing."""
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
    """A run can do without it. Its reading then says what is missing."""
    backend = team.orchestrator.analyst
    if isinstance(backend, Backend):
        with suppress(ConfigError):
            return keys_for(Team(agents=(Agent(id=OWN_ANALYST, name="the analyst", backend=backend),)), typed)
    return {}


def _from_keychain(agents: Sequence[Agent]) -> tuple[dict[str, str], bool]:
    """The remembered keys by agent id, and whether the keychain kept back any that it should have."""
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
