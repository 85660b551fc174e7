"""Where an agent's calls go, and which key may go with them.

A provider's key goes only to that provider, or to the `base_url` on an agent of that provider's own type.
A key from the keychain goes only where it was going when it was remembered.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from massgen_core.config import keychain
from massgen_core.config.keychain import KeySlot
from massgen_core.config.keys import server_variable
from massgen_core.config.providers import ALIASES, PROVIDERS, Provider, provider_at
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError
from massgen_core.models import catalogue
from massgen_core.models.local.files import CONTEXT_TOKENS, SLOTS

_HOSTED_CONCURRENCY = 16
_OWN_SERVER_CONCURRENCY = 64
_OLLAMA_CONCURRENCY = 1  # its default. It queues other calls, whose time would run out there.

_LAST_STEP = re.compile(r"/(chat/completions|responses|messages|models)$")
# What these routes add by themselves.
_ADDED_BY_ROUTE = {"anthropic": re.compile(r"/v1$"), "ollama_chat": re.compile(r"/(v1|api|api/chat)$")}
# Where servers for these routes usually listen.
_USUAL_PATH = {"hosted_vllm": "/v1", "openai": "/v1", "xai": "/v1", "gemini": "/v1beta"}


@dataclass(frozen=True)
class Route:
    """How one backend is reached."""

    label: str
    prefix: str
    model: str
    base_url: str | None
    key_variables: tuple[str, ...]
    facts: catalogue.ModelFacts
    window_tokens: int | None
    """The model's context window, or `None` if it is not known. Ollama is asked for it when a run calls it."""
    concurrency: int
    bare_url: str | None = None
    """The address as it was typed, if we added a path to it."""

    @property
    def endpoint(self) -> str:
        """An identifier that is equal for routes that share one provider's rate limit."""
        if self.base_url:
            return self.base_url
        if self.label == PROVIDERS["local"].label:
            return self.model
        return self.prefix


def load_dotenv() -> None:
    """Adds `.env` in the working directory to the environment, which wins where both set a name."""
    if Path(".env").is_file():
        with Path(".env").open(encoding="utf-8-sig", errors="replace") as file:
            for name, value in dotenv_values(stream=file).items():
                os.environ.setdefault(name, value or "")


def route(backend: Backend) -> Route:
    """Works out how a backend is reached. Raises `ConfigError` if its provider is not known."""
    provider, model = _provider_and_model(backend)
    if provider.prefix in ("gemini", "anthropic", "xai", "azure"):
        model = model.removeprefix(f"{provider.prefix}/")
    owner = _owner(backend, provider)
    if backend.base_model:
        facts = catalogue.facts_of_base_model(owner.prefix if owner.priced else provider.prefix, backend.base_model)
    else:
        facts = catalogue.facts(owner.prefix if owner.priced else "", model)
    base_url = _typed_address(backend, provider)
    bare_url = None
    if base_url:
        base_url, bare_url = _base_url_and_bare(provider.prefix, base_url)
    return Route(
        label=owner.label,
        prefix=provider.prefix,
        model=model,
        base_url=base_url,
        key_variables=(backend.api_key_env,) if backend.api_key_env else owner.key_variables,
        facts=facts,
        window_tokens=_window_tokens(backend, provider, facts),
        concurrency=_concurrency(backend, provider, owner),
        bare_url=bare_url,
    )


def find_key(backend: Backend, typed: Mapping[str, str]) -> str | None:
    """The key from the config, else one typed into the page, else the environment's, else an uploaded file's."""
    if backend.api_key:
        return backend.api_key.get_secret_value().strip()
    variables = route(backend).key_variables
    for source in (typed, os.environ):
        for name in variables:
            key = source.get(name, "").strip()
            if key:
                return key
    return typed.get(key_place(backend))


def key_place(backend: Backend) -> str:
    """The name under which a page remembers a key from an uploaded config, for the same model at the same address."""
    return f"{backend.type} {backend.base_url} {backend.model}"


def missing_key(backend: Backend, typed: Mapping[str, str]) -> str | None:
    """The variable to set, if this backend needs a key and has none. The keychain is not opened to find out."""
    variables = route(backend).key_variables
    if variables and not find_key(backend, typed) and not any(map(keychain.has, key_slots(backend))):
        return variables[0]
    return None


def key_variable(backend: Backend) -> str:
    """The variable for a backend's key, even if the backend is not known to need one."""
    where = route(backend)
    if where.key_variables:
        return where.key_variables[0]
    return server_variable(where.base_url) if where.base_url else f"{where.prefix.upper()}_API_KEY"


def key_slots(backend: Backend) -> list[KeySlot]:
    """Where in the keychain this backend's key may be. A new one goes into the first."""
    where = route(backend)
    variables = where.key_variables or (key_variable(backend),)
    return [KeySlot(variable=variable, recipient=recipient(where)) for variable in variables]


def recipient(where: Route) -> str:
    """Who gets the calls and the key: a provider by its name, or any other server by its address."""
    if not where.base_url:
        return where.label
    if provider := provider_at(where.base_url):
        return provider.label
    address = urlsplit(where.base_url)
    if not address.netloc:  # a ${VARIABLE} that is not set
        return where.base_url
    return f"{address.scheme}://{address.netloc.lower()}"


def _provider_and_model(backend: Backend) -> tuple[Provider, str]:
    if not backend.type:
        return _split(backend.model)
    # A stored run can hold a type that has since been renamed or dropped.
    provider = PROVIDERS.get(ALIASES.get(backend.type, backend.type))
    if provider is None:
        raise ConfigError(
            f"This version has no backend of type “{backend.type}”, so it cannot call {backend.model}. "
            f"Start a new run with one of: {', '.join(PROVIDERS)}."
        )
    return provider, backend.model


def _split(name: str) -> tuple[Provider, str]:
    """The provider and model in a LiteLLM name."""
    prefix, slash, model = name.partition("/")
    if not slash:
        prefix, model = catalogue.prefix_of(name) or "", name
    if not prefix:
        raise ConfigError(f"The provider of “{name}” is not known. Write it in front, as in ollama/{name}.")
    known = PROVIDERS.get(ALIASES.get(prefix, prefix))
    if known and prefix != "local":
        return known, model
    # Any other route finds its own credentials, inside LiteLLM.
    return Provider(prefix, prefix), model


def _owner(backend: Backend, provider: Provider) -> Provider:
    """The provider whose key, name and prices apply. If the backend's type names none, its address decides."""
    if backend.base_url and backend.type in (None, "chatcompletion"):
        return provider_at(backend.base_url) or PROVIDERS["chatcompletion"]
    return provider


def _typed_address(backend: Backend, provider: Provider) -> str | None:
    if backend.type == "local":
        return None  # known only once its process serves
    base_url = backend.base_url or provider.base_url
    if provider.prefix == "azure":
        return base_url or os.environ.get("AZURE_OPENAI_ENDPOINT") or os.environ.get("AZURE_API_BASE")
    return base_url


def _base_url_and_bare(prefix: str, typed: str) -> tuple[str, str | None]:
    """Turns a typed address into the route's own and, if its path is our guess, one to try when nothing is there."""
    if "${" in typed or (prefix not in _ADDED_BY_ROUTE and prefix not in _USUAL_PATH):
        return typed, None
    parts = urlsplit(typed)
    root = f"{parts.scheme}://{parts.netloc}"
    path = _LAST_STEP.sub("", parts.path)
    if prefix in _ADDED_BY_ROUTE:
        return root + _ADDED_BY_ROUTE[prefix].sub("", path), None
    if parts.path:
        return root + path, None
    return root + _USUAL_PATH[prefix], root


def _window_tokens(backend: Backend, provider: Provider, facts: catalogue.ModelFacts) -> int | None:
    if backend.context_window:
        return backend.context_window
    if backend.type == "local":
        return CONTEXT_TOKENS
    if provider.prefix == "ollama_chat":
        return None
    return facts.max_input_tokens


def _concurrency(backend: Backend, provider: Provider, owner: Provider) -> int:
    if backend.max_concurrent_calls:
        return backend.max_concurrent_calls
    if backend.type == "local":
        return SLOTS
    if provider.prefix == "ollama_chat":
        return _OLLAMA_CONCURRENCY
    if owner.priced:
        return _HOSTED_CONCURRENCY
    return _OWN_SERVER_CONCURRENCY
