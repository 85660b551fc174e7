"""The searchable list of models, and the servers that add to it."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import streamlit as st
from pydantic import ValidationError

from dashboard.elements import Tone, notice
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from massgen_core.config.keys import server_variable
from massgen_core.config.loading import load_config
from massgen_core.config.local_models import KNOWN
from massgen_core.config.providers import PROVIDERS
from massgen_core.config.saved import MAX_NAME_CHARS, Server, saved_servers
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.errors import MassGenError, MissingKeyError
from massgen_core.models import catalogue
from massgen_core.models.routing import route
from massgen_core.teams.keys import keys_for
from massgen_core.teams.saved import save_server
from massgen_core.text.formats import basename, count

_LISTED_TYPES = ("openai", "claude", "gemini", "grok")
_SERVER_TYPES = ("ollama", "lmstudio", "vllm")
_WHERE = ("type", "model", "base_url")
_MOST_NAMED = 8

_Options = dict[str, dict[str, Any]]
"""Backends as in a config, by their labels."""


@dataclass
class _Picker:
    """What one list of models remembers. Its first model stays on offer, since a changed list resets its widget."""

    first: dict[str, Any]
    first_label: str
    typed: _Options = field(default_factory=dict)


_pickers = per_tab(dict[str, _Picker])
_outcomes = per_tab(dict[tuple[str, str], tuple[Tone, str]])
"""What came of asking each server for its models, by its kind and its address as typed."""
_keyed_servers = per_tab(dict[tuple[str, str], Backend])
_unsaved_models = per_tab(_Options)


def pick_model(backend: dict[str, Any], key: str) -> dict[str, Any]:
    """Offers the models, and returns the chosen backend. It starts from plain settings, but keeps its server's key."""
    own = _own_models()
    if key not in _pickers():
        label = next((label for label, option in own.items() if _is_at(option, backend)), _label(backend))
        _pickers()[key] = _Picker(backend, label)
    picker = _pickers()[key]
    options, typed = {picker.first_label: picker.first}, picker.typed
    for label, option in (own | listed_models()).items():
        options.setdefault(label, option)

    def read_typed_name() -> None:
        """Turns a typed name into a label that says where its model is, as a listed one's does."""
        name = st.session_state[key]
        if name and name not in options and name not in typed:
            meant = _typed(name.strip(), backend, options)
            st.session_state[key] = _label(meant)
            typed[_label(meant)] = meant

    chosen = st.selectbox(
        "Model",
        options,
        key=key,
        on_change=read_typed_name,
        accept_new_options=True,
        persist_state="session",
        help="Type to search. On a server of your own, a typed name is a model of that server. Elsewhere any LiteLLM "
        "name works, such as `openrouter/vendor/model`, and so does `local/owner/repository` for a model on Hugging "
        "Face. Prices are per million tokens in and out.",
    )
    picked = typed.get(chosen) or options.get(chosen) or backend
    if _is_at(picked, backend):
        return backend
    if picked.get("base_url") and picked["base_url"] == backend.get("base_url"):
        return picked | {name: backend[name] for name in ("api_key", "api_key_env") if backend.get(name)}
    return dict(picked)


def offer(backends: list[Backend]) -> None:
    """Adds models on the user's own servers to every picker in this tab."""
    found = [backend.model_dump(include={*_WHERE, "api_key_env"}) for backend in backends]
    _unsaved_models().update({_label(backend): backend for backend in found})


def connect_server() -> None:
    """Offers to add a server's models. Nothing is contacted until the button is pressed."""
    kind = st.radio("Kind", _SERVER_TYPES, format_func=lambda name: PROVIDERS[name].label, horizontal=True)
    address = st.text_input("Address", PROVIDERS[kind].base_url, key=f"address-{kind}") or ""
    name = st.text_input("Call it", max_chars=MAX_NAME_CHARS, placeholder="Optional", key=f"server-name-{kind}")
    if st.button("List its models"):
        _outcomes()[kind, address] = _add_models_of(kind, address, name)
        redraw_when_done()  # the lists of models may have been drawn already
    if outcome := _outcomes().get((kind, address)):
        notice(*outcome)
    if keyed := _keyed_servers().get((kind, address)):
        tab_keys.key_field(keyed, "server")


def _add_models_of(kind: str, address: str, name: str) -> tuple[Tone, str]:
    from massgen_core.models.servers import KeyRefusedError  # httpx is slow to import

    try:
        backends = _ask_for_models(kind, address)
    except KeyRefusedError as error:
        return "error", f"{error} Give it one below, then list its models again."
    except MassGenError as error:
        return "error", str(error)
    models = tuple(backend.model for backend in backends)
    found = f"Found {count(len(models), 'model')}, now in each agent's list: {', '.join(models[:_MOST_NAMED])}"
    if len(models) > _MOST_NAMED:
        found += " and more"
    server = Server(models=models, **backends[0].model_dump(include={"type", "base_url", "api_key_env"}))
    try:
        name = save_server(name, server, tab_keys.typed_keys().values())
    except MassGenError as error:
        offer(backends)
        return "warning", f"{found}. But the server is not saved. {error}"
    return "ok", f"{found}. The server is saved as “{name}”."


def _ask_for_models(kind: str, address: str) -> list[Backend]:
    """Lists a server's models. A key is sent only once the server has asked for one."""
    from massgen_core.models.servers import KeyRefusedError, list_models, server_url

    with suppress(KeyRefusedError):
        return list_models(kind, address)
    url = server_url(address)
    keyed = Backend(type=kind, model="any", base_url=url, api_key_env=server_variable(url))
    _keyed_servers()[kind, address] = keyed
    try:
        keys = keys_for(Team(agents=(Agent(id="it", name="the server", backend=keyed),)), tab_keys.keys_with())
    except MissingKeyError:
        raise KeyRefusedError(f"{url} needs a key.") from None
    backends = list_models(kind, address, keys["it"])
    return [backend.model_copy(update={"api_key_env": keyed.api_key_env}) for backend in backends]


def _own_models() -> _Options:
    """Returns the models on saved servers, and on any that could be added only to this tab."""
    servers, _ = saved_servers()
    options = {}
    for name, server in servers.items():
        host = server.base_url.partition("://")[2]
        for backend in server.backends():
            options[f"{backend.model} · {name} · {host}"] = backend.model_dump(include={*_WHERE, "api_key_env"})
    return options | {label: backend for label, backend in _unsaved_models().items() if backend not in options.values()}


def _is_at(backend: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(backend.get(name) == other.get(name) for name in _WHERE)


def _typed(name: str, backend: dict[str, Any], options: _Options) -> dict[str, Any]:
    """Returns the backend that is meant by a name typed in place of that of `backend`."""
    if not name:
        return backend
    if " · " in name:  # the start of an option, which says where its model is
        return next((option for label, option in options.items() if label.startswith(name)), backend)
    if name.startswith("local/"):
        return {"type": "local", "model": name.removeprefix("local/")}
    if backend.get("base_url") or backend.get("type") in _SERVER_TYPES:
        # Servers name their models like "Qwen/Qwen3-8B" and "openai/gpt-oss-20b", so no name leads away from one.
        if not backend.get("type"):  # then the name has to say how the server is spoken to
            prefix = f"{_protocol_prefix(backend['model'])}/"
            name = prefix + name.removeprefix(prefix)
        return backend | {"model": name, "base_model": None}
    for listed in options.values():
        if name in (listed["model"], basename(listed["model"])):
            return listed
    return {"model": name}


def _protocol_prefix(model: str) -> str:
    prefix, slash, _ = model.partition("/")
    return prefix if slash else catalogue.prefix_of(model) or "openai"


@cache
def usual_local_settings() -> dict[str, Any]:
    """Gives the settings that a model on this computer starts with, which are the default team's."""
    return load_config().team.agents[0].backend.model_dump(exclude_defaults=True)


@cache
def listed_models() -> _Options:
    backends = [usual_local_settings() | {"model": model} for model in KNOWN]
    for kind in _LISTED_TYPES:
        backends += [{"type": kind, "model": facts.name} for facts in catalogue.current_models(PROVIDERS[kind].prefix)]
    return {_label(backend): backend for backend in backends}


def _label(backend: dict[str, Any]) -> str:
    model = str(backend["model"])
    if backend.get("type") == "local":
        return f"{basename(model)} · on this computer · free"
    try:
        where = route(Backend.model_validate({name: backend.get(name) for name in _WHERE}))
    except (MassGenError, ValidationError):
        return model
    sent_usd = where.facts.cost_usd(10**6, 0)
    received_usd = where.facts.cost_usd(0, 10**6)
    if sent_usd and received_usd is not None:
        detail = f"${sent_usd:.2f} in, ${received_usd:.2f} out"
    else:
        detail = (where.base_url or "").partition("://")[2]
    return " · ".join(filter(None, [model, where.label, detail]))
