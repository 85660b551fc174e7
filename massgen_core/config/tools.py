"""The parts of a config that give agents tools: MCP servers, files, and planning mode."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, model_validator

from massgen_core.config.sections import Section
from massgen_core.config.server_secrets import (
    is_a_script,
    is_secret,
    is_secret_address,
    is_secret_in_a_request,
    is_secret_name,
    secrets_in_a_script,
    secrets_within,
)

VARIABLE = re.compile(r"\$\{(?:env:|input:)?([\w-]+)\}")

_SCHEME = re.compile(r"(?:Bearer|Basic|Token) ", re.I)
_KEYS_OF_ONE_SERVER = ("command", "url", "serverUrl")


class McpServer(Section):
    """An MCP server: a program to start, or an address. A secret in it becomes a variable, so it is never stored."""

    name: str = Field(min_length=1, max_length=200)
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    allowed_tools: tuple[str, ...] | None = None
    exclude_tools: tuple[str, ...] = ()
    read_only_tools: tuple[str, ...] = ()
    """The tools that the config marks as changing nothing. The marks count only once the user has agreed to them."""
    timeout: Annotated[float, Field(gt=0)] = 60
    """The time limit in seconds for its start and for each call."""
    secrets: dict[str, SecretStr] = Field(default={}, exclude=True)
    """The secrets that were written in its settings, by the variable that replaced each."""

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a command or a url")
        if self.url and not re.match(r"https?://|\$\{", self.url):
            raise ValueError("its url must be a web address, such as http://localhost:8000/mcp")
        return self

    @property
    def reach(self) -> str:
        """The command line or address, with every setting that decides what it does, for a person to agree to."""
        if self.url:
            return " ".join([self.url, *(f"[{name}: {value}]" for name, value in self.headers.items())])
        line = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        line.append(shlex.join([self.command, *self.args]))
        return " ".join([*line, f"[in {self.cwd}]"] if self.cwd else line)

    @property
    def marks(self) -> list[str]:
        """The short names of `read_only_tools`."""
        return list(dict.fromkeys(name.removeprefix(f"mcp__{self.name}__") for name in self.read_only_tools))

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(VARIABLE.findall(self.reach)))

    @property
    def secret_variables(self) -> list[str]:
        named = [*self.env.items(), *((name, f"${{{name}}}") for name in self.variables)]
        values = [*self.headers.values(), *(value for name, value in named if is_secret_name(name))]
        return list(dict.fromkeys(VARIABLE.findall(" ".join(values))))

    def values(self, secrets: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
        """Finds each variable's value among `secrets`, which are by `${VARIABLE}`, or else in the environment."""
        return {name: secrets.get(f"${{{name}}}") or environment.get(name, "") for name in self.variables}

    def unset_in(self, values: Mapping[str, str]) -> str:
        """Says why it cannot be started with these values, if it cannot."""
        unset = ", ".join(name for name, value in values.items() if not value)
        advice = "Set it in the environment or in a .env file."
        return f"The MCP server “{self.name}” cannot be started, since {unset} is not set. {advice}" if unset else ""


class ContextPath(Section):
    """A file or a folder that every agent may read."""

    path: str = Field(min_length=1)


class Coordination(Section):
    enable_planning_mode: bool = False
    planning_mode_instruction: str = ""


def servers_in(given: Any, notes: list[str]) -> list[Any]:
    """Reads MCP servers from a list, a mapping by name, or other clients' JSON. An unusable one gets a note."""
    servers: list[Any] = []
    for name, server in _named(given):
        if isinstance(server, McpServer):
            servers.append(server)
        elif not isinstance(server, Mapping) or not any(server.get(key) for key in _KEYS_OF_ONE_SERVER):
            notes.append(f"The MCP server “{name}” has neither a command nor a url, and is left out.")
        elif server.get("type") == "sse":
            notes.append(
                f"The MCP server “{name}” is left out: “sse” is not supported. Use its streamable HTTP address."
            )
        elif not server.get("disabled"):
            servers.append(_without_secrets(name, server))
    return servers


def _named(given: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(given, Mapping) and any(isinstance(given.get(key), str) for key in _KEYS_OF_ONE_SERVER):
        given = [given]
    if isinstance(given, Mapping):
        for name, server in given.items():
            if name in ("mcpServers", "servers", "mcp", "mcp_servers"):
                yield from _named(server)
            elif name != "inputs":
                yield str(name), server
        return
    for number, server in enumerate(given if isinstance(given, list | tuple) else [given], 1):
        name = server.get("name") if isinstance(server, Mapping) else getattr(server, "name", server)
        yield str(name or f"server{number}"), server


def _without_secrets(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    server = {key: value for key, value in given.items() if value is not None} | {"name": name}
    server["url"] = server.get("url") or server.get("serverUrl", "")
    secrets: dict[str, str] = {}

    def hidden(setting: str, value: object, must_hide: Callable[[str], bool]) -> object:
        text = str(value).lower() if isinstance(value, bool) else value
        if not isinstance(text, str | int | float):
            return value  # for the schema to refuse
        text = str(text)
        if not text or VARIABLE.search(text):
            return text
        if not must_hide(text):
            return hidden_at(setting, text, secrets_within(text))
        scheme = _SCHEME.match(text)
        opening = scheme[0] if scheme else ""
        variable = _variable_for(server, setting)
        secrets[variable] = text.removeprefix(opening)
        return f"{opening}${{{variable}}}"

    def hidden_at(setting: str, text: str, spans: list[tuple[int, int]]) -> str:
        for number, (start, end) in reversed(list(enumerate(spans, 1))):
            text = f"{text[:start]}{hidden(f'{setting}_{number}', text[start:end], bool)}{text[end:]}"
        return text

    def hidden_in_argument(setting: str, before: str, argument: object) -> object:
        if isinstance(argument, str) and is_a_script(before, argument):
            return hidden_at(setting, argument, secrets_in_a_script(argument))
        return hidden(setting, argument, partial(_is_secret_argument, before))

    if isinstance(env := server.get("env"), Mapping):
        server["env"] = {key: hidden(key, value, partial(is_secret, str(key))) for key, value in env.items()}
    if isinstance(headers := server.get("headers"), Mapping):
        server["headers"] = {
            key: hidden(key, each, partial(is_secret_in_a_request, str(key))) for key, each in headers.items()
        }
    if isinstance(args := server.get("args"), list | tuple):
        server["args"] = [
            hidden_in_argument(f"arg{at}", str(args[at - 1]) if at else "", each) for at, each in enumerate(args)
        ]
    if isinstance(url := server["url"], str) and (parts := re.fullmatch(r"(https?://)(?:([^/]*)@)?([^/?]*)(.*)", url)):
        scheme, user, host, rest = parts.groups()
        login = f"{hidden('login', user, bool)}@" if user else ""
        server["url"] = f"{scheme}{login}{host}{hidden('path', rest, is_secret_address)}"
    return server | {"secrets": secrets}


def _is_secret_argument(before: str, argument: str) -> bool:
    """Finds a secret in such forms as "--api-key abc", "--token=abc" and "Authorization: Bearer abc"."""
    option = before if before.startswith("-") and "=" not in before and not argument.startswith("-") else ""
    if named := re.fullmatch(r"([\w.-]+)(?:=(?=[^=])|: )(.*)", argument, re.DOTALL):
        return is_secret_name(option) or is_secret(named[1], named[2])
    return is_secret(option, argument)


def _variable_for(server: Mapping[str, Any], setting: object) -> str:
    """Names the variable for a secret. The digest in it keeps the secret from another server of the same name."""
    where = re.sub(r"^(https?://)[^/]*@", r"\1", str(server.get("url"))).split("/")[:3], server.get("command")
    digest = sha256(repr(where).encode()).hexdigest()[:4]
    return re.sub(r"[^A-Z0-9]+", "_", f"MCP_{server['name']}_{digest}_{setting}_KEY".upper()).replace(
        "_KEY_KEY", "_KEY"
    )
