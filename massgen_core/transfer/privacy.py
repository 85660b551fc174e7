"""What must not travel with a run: keys, local paths, and addresses that a key could follow."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

from massgen_core import events as ev
from massgen_core.config.keys import REMOVED, KeyRemover, looks_random, server_variable
from massgen_core.config.providers import PROVIDERS
from massgen_core.config.schema import Backend, Team
from massgen_core.errors import InputError
from massgen_core.system.paths import data_home
from massgen_core.text.formats import listed, storable

# Which of a config's settings hold keys. What becomes of a text is for `massgen_core.config.keys` to decide.
_NAMES_A_KEY = re.compile(
    r"((api|secret|access|auth)[_-]?(keys?|token)|\btoken|(?-i:_TOKEN)"
    r"|secrets?|password|authorization|credentials?|_pat)$",
    re.IGNORECASE,
)
_MAY_NAME_A_KEY = re.compile(r"(keys?|token)$", re.IGNORECASE)  # but so end partition_key and stop_token
_SETTING_IN_TEXT = re.compile(r"([\w-]{0,40}(?:key|token|secret|password))=([^&\s]+)", re.IGNORECASE)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_BEARER_HEADER = re.compile(r"(?:^|[:=] ?)Bearer (\S+)", re.IGNORECASE)
_MASKED_KEY = re.compile(r"[\w-]{0,40}\*{4,}[\w-]*")

_PATH_START = re.compile(r"[/~.]|[A-Za-z]:|.*\\|[^/]+/[^/]+\.gguf$")
_PLAIN_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[^\s\\$]*)?", re.ASCII | re.IGNORECASE)
_MESSAGE_FIELDS = ("message", "note", "warnings", "changes", "model", "args", "cwd")


class Redactor:
    """Removes keys from the texts of a MassGen run, with those in its config counted as in use."""

    def __init__(self, metadata: Any) -> None:
        self._remover = KeyRemover(key.strip() for key in _keys_in(metadata) if "${" not in key)
        self._changed: list[str] = []

    def text(self, text: str) -> str:
        """Removes keys from a name or a path."""
        return storable(self._remover.text(text))

    def passage(self, text: str, what: str) -> str:
        """Removes keys from what a person or a model wrote. If it held one, `warning` names the text as `what`."""
        clean = self._remover.text(text)
        if clean != text and what not in self._changed:
            self._changed.append(what)
        return storable(clean)

    def error(self, text: str) -> str:
        """Removes keys from an error. Providers quote the key that they reject, often with its middle masked."""
        on_one_line = " ".join(self._remover.error(text).split())
        return storable(_MASKED_KEY.sub(REMOVED, on_one_line))

    @property
    def warning(self) -> str:
        """The sentence that says which passages had a key removed, or nothing if none had."""
        if not self._changed:
            return ""
        return f"On import, a key was removed from {listed(self._changed)}. {REMOVED} stands in its place."


def _keys_in(value: Any, name: str = "") -> Iterator[str]:
    """The keys in a config's setting, at any depth."""
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            if inner_name not in ("query", "question"):
                yield from _keys_in(inner, str(inner_name))
    elif isinstance(value, list):
        for before, inner in pairwise(["", *value]):
            follows_a_flag = isinstance(before, str) and before.startswith("-")
            yield from _keys_in(inner, before if follows_a_flag else name)
    elif type(value) in (str, int):
        text = str(value)
        for setting, content in [(name, text), *_SETTING_IN_TEXT.findall(text)]:
            if _holds_a_key(setting, content):
                yield content
        yield from _PASSWORD_IN_ADDRESS.findall(text)
        yield from _BEARER_HEADER.findall(text)


def _holds_a_key(name: str, value: str) -> bool:
    if _NAMES_A_KEY.search(name):
        return True
    return bool(_MAY_NAME_A_KEY.search(name)) and looks_random(value)


def file_name(path: str) -> str:
    return PureWindowsPath(path).name or "model"


def model_name(model: str) -> str:
    """A model's name, or the last part of it if it is a path or an address."""
    if _PATH_START.match(model) or "://" in model:
        return file_name(model)
    return model


def path_remover(teams: Iterable[Team], folders: Iterable[Path]) -> Callable[[str], str]:
    """Makes a function that cuts a local model's path, or one under `folders` or the user's own, to a file name."""
    names = _model_files(teams)
    paths = [path for path in sorted(names, key=len, reverse=True) if re.search(r"\w[/\\]|[/\\]\w", path)]
    roots = [str(folder) for folder in (*folders, data_home(), Path.home(), Path.cwd()) if folder.name]
    roots.sort(key=len, reverse=True)
    under = [re.compile(rf"(?<![\w/]){re.escape(root)}[/\\]([^\s/\\]+[/\\])*") for root in roots]

    def remove(text: str) -> str:
        if text in names:
            return names[text]
        for path in paths:
            text = text.replace(path, names[path])
        for pattern in under:
            text = pattern.sub("", text)
        return text

    return remove


def _model_files(teams: Iterable[Team]) -> dict[str, str]:
    """The file name of each local model that is given as a path, by each way of writing that path."""
    backends = [each for team in teams for each in (team.orchestrator.analyst, *(a.backend for a in team.agents))]
    models = {backend.model for backend in backends if isinstance(backend, Backend) and backend.type == "local"}
    names = {}
    for model in models:
        if _PATH_START.match(model) or Path(model).exists():
            names[model] = file_name(model)
            if model.startswith("~/"):
                names[str(Path.home() / model[2:])] = file_name(model)
    return names


def pathless(entries: Sequence[ev.Entry], folders: Iterable[Path]) -> list[ev.Entry]:
    """The events, with no local path in their models or messages, no `extra_body`, and no variables of a server."""
    teams = [entry.event.team for entry in entries if isinstance(entry.event, ev.RunStarted | ev.TeamChanged)]
    remove = path_remover(teams, folders)

    def shorten(value: Any, is_message: bool) -> Any:
        if isinstance(value, dict):
            warning = value.get("type") == "warning_raised" or value.get("ok") is False
            kept = {key: inner for key, inner in value.items() if key != "extra_body" or "model" not in value}
            if "command" in value:  # an MCP server
                kept |= {"command": file_name(value["command"]) if value["command"] else "", "env": {}, "headers": {}}
            if "context_paths" in value:
                kept["context_paths"] = [{"path": file_name(each["path"])} for each in value["context_paths"]]
            return {key: shorten(inner, warning or key in _MESSAGE_FIELDS) for key, inner in kept.items()}
        if isinstance(value, list):
            return [shorten(inner, is_message) for inner in value]
        return remove(value) if isinstance(value, str) and is_message else value

    def without_path(entry: ev.Entry) -> ev.Entry:
        if isinstance(entry.event, ev.CallStarted | ev.TextStreamed | ev.CallFinished | ev.AnswerSubmitted):
            return entry  # these are most of a run, and hold only what people and models wrote
        return ev.Entry(entry.at, ev.EVENT.validate_python(shorten(entry.event.model_dump(mode="json"), False)))

    return [without_path(entry) for entry in entries]


def disarmed(event: ev.Event, name: str) -> ev.Event:
    """The event, with nothing that could start a program, open a file, or send keys or requests to a stranger."""
    if isinstance(event, ev.CallFinished):
        return event.model_copy(update={"to_send_back": ""})
    if not isinstance(event, ev.RunStarted | ev.TeamChanged):
        return event
    agents = tuple(agent.model_copy(update={"backend": _disarmed(agent.backend, name)}) for agent in event.team.agents)
    team = event.team.model_copy(update={"agents": agents}).without_tools()
    if isinstance(team.orchestrator.analyst, Backend):
        team = team.with_settings(analyst=_disarmed(team.orchestrator.analyst, name))
    changes: dict[str, Any] = {"team": team}
    if isinstance(event, ev.RunStarted):
        changes["study"] = None  # it stayed behind, so the run is listed like any other
    return event.model_copy(update=changes)


def _disarmed(backend: Backend, name: str) -> Backend:
    # Without a type, LiteLLM may add credentials of its own, and some of its routes take an address as the model.
    if backend.type is None and re.search(r"https?:", backend.model, re.IGNORECASE):
        raise InputError(f"{name} has an address in place of a model's name. Remove it, or export the run again.")
    keyless = backend.type in PROVIDERS and not PROVIDERS[backend.type].key_variables
    # A `chatcompletion` address gets a provider's key only on that provider's domain, so its host must be unambiguous.
    plain = _PLAIN_ADDRESS.fullmatch(backend.base_url or "")
    if backend.type == "chatcompletion" and not plain:
        raise InputError(f"{name} has a base_url that is not a plain web address. Correct it, or export the run again.")
    base_url = backend.base_url if keyless and plain else None
    # The variable that is named after a server can hold no key but that server's.
    is_its_own = base_url and backend.api_key_env == server_variable(base_url)
    variable = backend.api_key_env if is_its_own else None
    emptied: dict[str, object] = {"api_key": None, "extra_body": {}, "tools": (), "mcp_servers": ()}
    return backend.model_copy(update={"base_url": base_url, "api_key_env": variable, **emptied})
