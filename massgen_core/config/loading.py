"""Turns a config file or mapping into a team, with a warning for whatever will be ignored."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from massgen_core.config import schema
from massgen_core.config.document import ConfigFile, KeyPath, plain_key, read_document
from massgen_core.config.examples import DEFAULT_TEAM, example_path
from massgen_core.config.limits import MAX_AGENTS, MAX_CONFIG_BYTES
from massgen_core.config.saved import TEAMS, server_model, server_models
from massgen_core.config.sections import Section
from massgen_core.config.tools import Coordination, McpServer, servers_in
from massgen_core.config.upstream import missing_capability, translate
from massgen_core.errors import ConfigError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SECTIONS: dict[str, type[Section]] = {
    "agent": schema.Agent,
    "agents": schema.Agent,
    "backend": schema.Backend,
    "analyst": schema.Backend,
    "reasoning": schema.Reasoning,
    "text": schema.TextSettings,
    "orchestrator": schema.Orchestrator,
    "coordination": Coordination,
    "timeout_settings": schema.Timeouts,
}
_MAX_LISTED = 12


@dataclass(frozen=True)
class Config:
    """A team, what was ignored in reading it, and the file it came from."""

    team: schema.Team
    warnings: tuple[str, ...] = ()
    path: Path | None = None


ConfigSource = Config | schema.Team | Mapping[str, Any] | str | Path | None


def load_config(source: ConfigSource = None) -> Config:
    """Loads a path, `@examples/NAME`, a saved name, a mapping or a team. `None` is the default local team."""
    if isinstance(source, Config):
        return source
    if isinstance(source, schema.Team):
        return Config(source)
    if isinstance(source, Mapping):
        return _build(ConfigFile(source, "The team"), None)
    name = DEFAULT_TEAM if source is None else str(source)
    if name.startswith("@examples"):
        return _load_file(example_path(name), name)
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path.expanduser fails on a name such as "~draft")
    is_a_file = os.path.exists(path) and not path.is_dir()  # noqa: PTH110  (Path.exists fails on a very long name)
    if isinstance(source, str) and not is_a_file and (saved := _saved(name)):
        return saved
    return _load_file(path, name)


def unattended(config: Config, what: str) -> Config:
    """The team for work that nobody steers, which `what` names. It never pauses, and cannot have a person."""
    if config.team.has_person:
        raise ConfigError(f"{what} cannot wait for the person in this team. Choose a team of models only.")
    return replace(config, team=config.team.with_settings(step_by_step=False))


def load_named(name: str) -> Config:
    """A packaged or saved team, even if a file in the working directory has the same name."""
    if name.startswith("@examples"):
        return load_config(name)
    if saved := _saved(name):
        return saved
    raise ConfigError(f"No team is saved as “{name}”. See massgen --list-saved.")


def _saved(name: str) -> Config | None:
    if path := TEAMS.find(name):
        return _load_file(path, str(path))
    if team := server_model(name):
        return Config(team)
    return None


def _load_file(path: Path, name: str) -> Config:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {name}: {error.strerror}. {_what_else(name)}") from None
    config = _build(read_document(content, path.name), path.absolute())
    if path.absolute().parent == TEAMS.folder:
        return replace(config, team=config.team.model_copy(update={"name": TEAMS.name_of(path)}))
    return config


def _what_else(name: str) -> str:
    saved = [*TEAMS.files(), *server_models()]
    if not saved:
        return "Check the path, or see massgen --list-examples."
    advice = "Check the path, or see massgen --list-saved and --list-examples."
    for close in get_close_matches(name, saved, n=1, cutoff=0.5):
        return f"Did you mean “{close}”? {advice}"
    return advice


def parse_config(content: bytes, name: str) -> Config:
    """Loads an uploaded file."""
    return _build(read_document(content, name), None)


def parse_servers(text: str) -> tuple[tuple[McpServer, ...], list[str]]:
    """Reads MCP servers from other clients' JSON, whole or from a server's name on, with a note on each left out."""
    text = re.sub(r"(?m)^\s*(?:```|//).*", "", text)  # a README's fence, and VS Code's comments
    if text.lstrip().startswith('"'):
        text = f"{{{text.strip().removesuffix(',')}}}"
    data = read_document(text.encode(errors="replace"), "What you pasted").data if text.strip() else None
    if not isinstance(data, Mapping | list) or not data:
        raise ConfigError('Paste a server as JSON, such as {"time": {"command": "uvx", "args": ["mcp-server-time"]}}.')
    notes: list[str] = []
    try:
        servers = tuple(map(McpServer.model_validate, servers_in(data, notes)))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "it"
        raise ConfigError(
            f"That server cannot be used ({where}: {problem['msg'].removeprefix('Value error, ')})."
        ) from None
    if not servers:
        raise ConfigError("\n".join(notes) or "That holds no server that is switched on.")
    return servers, notes


def to_yaml(team: schema.Team) -> str:
    """The team as a config file. A key's value is never part of it."""
    return yaml.safe_dump(team.model_dump(mode="json", exclude_defaults=True), sort_keys=False, allow_unicode=True)


def _build(document: ConfigFile, path: Path | None) -> Config:
    if not isinstance(document.data, Mapping):
        raise ConfigError(f"{document.source} has no team in it. Start it with “agents:” and a list of agents.")
    reader = _SectionReader(document)
    data = reader.section(document.data, schema.Team, ())
    single = "agent" in data
    if single and "agents" in data:
        raise ConfigError(f"{document.describe(('agent',))}: both “agent” and “agents” are set. Keep one.")
    if single:
        data["agents"] = data.pop("agent")
    data["agents"] = _listed_agents(data.get("agents"), document)
    try:
        return Config(_with_absolute_paths(schema.Team.model_validate(data), path), reader.warnings(), path)
    except ValidationError as error:
        problems = [_explain(problem, document, single) for problem in error.errors() if _is_cause(problem)]
        raise ConfigError("\n".join(problems[:_MAX_LISTED])) from None


def _with_absolute_paths(team: schema.Team, config: Path | None) -> schema.Team:
    """Makes `context_paths` absolute, so that a run can be resumed elsewhere. The working directory is tried first."""
    if not team.orchestrator.context_paths:
        return team
    folders = [Path.cwd(), config.parent] if config else [Path.cwd()]
    paths = []
    for each in team.orchestrator.context_paths:
        written = os.path.expanduser(os.path.expandvars(each.path))  # noqa: PTH111
        places = [os.path.normpath(folder / written) for folder in folders]
        paths.append(each.model_copy(update={"path": next(filter(os.path.exists, places), places[0])}))
    return team.with_settings(context_paths=tuple(paths))


def _listed_agents(agents: Any, document: ConfigFile) -> list[Any]:
    """The config's agents as a list in which each has an id. The schema refuses any item that is no agent."""
    if isinstance(agents, dict) and "backend" in agents:
        agents = [agents]
    if not isinstance(agents, list) or not agents:
        raise ConfigError(
            f"{document.describe(('agents',))}: no list of agents. Add “agents:” with at least one "
            "“- backend: {type: …, model: …}” under it."
        )
    if len(agents) > MAX_AGENTS:
        raise ConfigError(f"{document.describe(('agents',))}: {len(agents)} agents; the limit is {MAX_AGENTS}.")
    return [{"id": f"agent{n}", **agent} if isinstance(agent, dict) else agent for n, agent in enumerate(agents, 1)]


@dataclass
class _SectionReader:
    """Reads a config's sections, keeping the settings that the schema knows and noting the others."""

    document: ConfigFile
    notes: list[str] = field(default_factory=list)
    ignored: dict[str, None] = field(default_factory=dict)
    capabilities: dict[str, dict[str, None]] = field(default_factory=dict)

    def section(self, raw: Mapping[Any, Any], kind: type[Section], place: KeyPath) -> dict[str, Any]:
        known = list(kind.model_fields)
        if kind is schema.Team:
            known.append("agent")
        given = {plain_key(key): value for key, value in raw.items() if value is not None and value != ""}
        kept: dict[str, Any] = {}
        for key, value in translate(given, kind, self.notes).items():
            inner = (*place, key)
            if key not in known:
                self._ignore(key, value, known, inner)
            elif key == "api_key" and _VARIABLE.fullmatch(str(value).strip()):
                kept["api_key_env"] = str(value).strip().removeprefix("${").removesuffix("}")
            else:
                kept[key] = self._value(value, key, inner)
        return kept

    def _value(self, value: Any, key: str, place: KeyPath) -> Any:
        if key in _SECTIONS and isinstance(value, Mapping):
            return self.section(value, _SECTIONS[key], place)
        if key == "agents" and isinstance(value, list | tuple):
            return [self._value(item, "agent", (*place, i)) for i, item in enumerate(value) if item is not None]
        if isinstance(value, str):
            return _VARIABLE.sub(lambda match: self._expand(match, key), value)
        return value

    def _expand(self, match: re.Match[str], key: str) -> str:
        if key != "api_key" and _SECRET_NAME.search(match[1]):
            self.notes.append(f"{match[0]} in {key} is left as written: it names a secret, and {key} is stored.")
        elif match[1] in os.environ:
            return os.environ[match[1]]
        else:
            self.notes.append(f"{match[0]} in {key} is not set. Set it in the environment or in .env.")
        return match[0]

    def _ignore(self, key: str, value: Any, known: list[str], place: KeyPath) -> None:
        if found := missing_capability(key, value):
            for capability, cause in found:
                self.capabilities.setdefault(capability, {})[cause] = None
            return
        if len(self.notes) < _MAX_LISTED:
            close = get_close_matches(key, known, n=1, cutoff=0.85)
            if close:
                self.notes.append(f"{self.document.describe(place)} is ignored. Did you mean “{close[0]}”?")
                return
        # Without the agent's position, a setting that every agent has is named once.
        names = [part for part in place if isinstance(part, str) and part not in ("agent", "agents")]
        self.ignored[".".join(names)] = None

    def warnings(self) -> tuple[str, ...]:
        found = [
            f"{capability} are not supported here, so the agents work without them (ignored: {', '.join(keys)})."
            for capability, keys in self.capabilities.items()
        ]
        if self.ignored:
            found.append(f"These settings have no effect here and are ignored: {', '.join(list(self.ignored)[:50])}.")
        return tuple(dict.fromkeys([*self.notes, *found]))


def _is_cause(problem: ErrorDetails) -> bool:
    """Whether an error is worth reporting. Pydantic also calls a list too short when its only item is invalid."""
    return not (problem["type"] == "too_short" and problem["loc"] == ("agents",))


def _explain(problem: ErrorDetails, document: ConfigFile, single: bool) -> str:
    place: KeyPath = problem["loc"]
    if single and place[0] == "agents":
        place = ("agent", *place[2:])
    if problem["type"] == "missing" and place[-1] == "backend":
        message = "missing. Add “backend: {type: openai, model: NAME}”"
    elif problem["type"] == "missing":
        message = f"missing. Add “{place[-1]}: NAME”"
    elif problem["type"] == "model_type":
        message = "should hold “key: value” settings, indented under it"
    elif problem["type"] == "string_type":
        message = "should be text. Put it in quotes"
    elif problem["type"] == "float_parsing":
        message = "should be a plain number with a decimal point, such as 0.5"
    else:
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not message.endswith("?"):
        message += "."
    return f"{document.describe(place)}: {message}"
