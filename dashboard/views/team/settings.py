"""The less common settings of an agent, and a line that shows every setting in force that has no field in view."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

import streamlit as st
from pydantic import ValidationError

from dashboard.elements import aside
from dashboard.session import per_tab, seeded
from dashboard.views.common.model_picker import usual_local_settings
from massgen_core.config.keys import server_variable
from massgen_core.config.schema import Agent, Backend, Effort, Price, Team
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route

_LABELS = {
    "looks_for": "Votes for answers that are",
    "temperature": "Temperature",
    "max_tokens": "Longest reply, in tokens",
    "context_window": "Context window, in tokens",
    "max_concurrent_calls": "Calls at once, at most",
    "base_model": "Underlying model",
    "reasoning.effort": "Reasoning effort",
    "enable_web_search": "Web search",
    "api_key_env": "Key variable",
    "price.input_per_million_usd": "Dollars per million tokens in",
    "price.output_per_million_usd": "Dollars per million tokens out",
    "min_rounds": "Rounds, at least",
    "max_cost_usd": "Budget in dollars",
}
_LEAST = {"max_tokens": 1, "context_window": 512, "max_concurrent_calls": 1}
_DEFAULT = "The model's default"

_key_variables = per_tab(dict[str, str])
"""The variable for each server's key, which is kept while that key is switched off."""


def more_settings(agent: dict[str, Any], number: int, is_unseen: bool) -> None:
    """Edits `agent`, which is as in a config."""
    agent["looks_for"] = st.text_input(
        _LABELS["looks_for"],
        key=seeded(f"looks-{number}", agent.get("looks_for", ""), is_unseen),
        placeholder="correct and helpful",
    )
    backend = agent["backend"]
    which = f"{number}-{backend.get('type')}-{backend.get('base_url')}-{backend['model']}"  # each model has its own

    def key(name: str, default: object = None) -> str:
        return seeded(f"{name}-{which}", backend.get(name, default), is_unseen)

    backend["temperature"] = st.number_input(
        _LABELS["temperature"], 0.0, 2.0, None, 0.1, "%g", key("temperature"), placeholder=_DEFAULT
    )
    for name, least in _LEAST.items():
        backend[name] = st.number_input(_LABELS[name], least, value=None, key=key(name), placeholder=_DEFAULT)
    backend["price"] = price_fields(backend.get("price"), which, is_unseen)
    if backend.get("type") == "local":
        return
    reasoning = backend.get("reasoning", {})
    effort = st.selectbox(
        _LABELS["reasoning.effort"],
        ("default", *get_args(Effort)),
        key=seeded(f"effort-{which}", reasoning.get("effort") or "default", is_unseen),
    )
    backend["reasoning"] = reasoning | {"effort": None if effort == "default" else effort}
    backend["enable_web_search"] = st.toggle(_LABELS["enable_web_search"], key=key("enable_web_search", False))
    base_model = st.text_input(
        _LABELS["base_model"],
        None,
        key=key("base_model"),
        help="The model behind a name of your own, such as an Azure deployment's. It gives the price and the settings.",
    )
    backend["base_model"] = base_model or None
    _offer_a_key(backend, which, is_unseen)


def price_fields(price: Mapping[str, float] | None, which: str, is_unseen: bool = False) -> dict[str, float] | None:
    """Asks for a price, and returns it as in a config. Half of one is none, since the other half may not be free."""
    given = {}
    with st.container(horizontal=True):
        for name in Price.model_fields:
            key = seeded(f"{name}-{which}", price[name] if price else None, is_unseen)
            usd = st.number_input(
                _LABELS[f"price.{name}"], 0.0, value=None, format="%g", key=key, placeholder="As listed"
            )
            if usd is not None:
                given[name] = usd
    if len(given) == 1:
        aside("Give both prices, or neither is used.")
    return given if len(given) == len(Price.model_fields) else None


def _offer_a_key(backend: dict[str, Any], which: str, is_unseen: bool) -> None:
    """Asks whether a server of the user's own needs a key."""
    with suppress(ConfigError, ValidationError):
        where = route(Backend.model_validate(backend | {"api_key_env": None}))
        if not where.base_url or where.key_variables or backend.get("api_key"):
            return
        variable = _key_variables().setdefault(which, backend.get("api_key_env") or server_variable(where.base_url))
        key = seeded(f"keyed-{which}", bool(backend.get("api_key_env")), is_unseen)
        needs_one = st.toggle("This server needs a key", key=key)
        backend["api_key_env"] = variable if needs_one else None


def of_agent(agent: Agent) -> str:
    """Lists an agent's settings, but not those that every local model is given, which nobody has chosen."""
    settings = agent.model_dump(exclude_defaults=True, exclude={"id", "name", "system_message", "backend"})
    settings |= agent.backend.model_dump(exclude_defaults=True, exclude={"type", "model", "base_url"})
    usual = usual_local_settings() if agent.backend.type == "local" else {}
    settings = {name: value for name, value in settings.items() if value != usual.get(name)}
    if agent.backend.api_key:
        settings["Key"] = "from the team's file"
    return " · ".join(_described(settings))


def of_team(team: Team) -> str:
    in_view = {"protocol", "chair", "max_rounds", "analyst", "step_by_step", "context_paths", "coordination"}
    settings = team.orchestrator.model_dump(exclude_defaults=True, exclude=in_view)
    settings |= team.timeout_settings.model_dump(exclude_defaults=True)
    return " · ".join(_described(settings))


def _described(settings: Mapping[str, Any], within: str = "") -> list[str]:
    parts = []
    for name, value in settings.items():
        place = within + name
        label = _LABELS.get(place, place)
        if name == "extra_body":  # only its names, since a value can be a secret
            parts.append(f"{label}: {', '.join(value)}")
        elif isinstance(value, dict):
            parts += _described(value, f"{place}.")
        elif value is True:
            parts.append(f"{label}: on")
        elif isinstance(value, str):
            parts.append(f"{label}: {value}")
        else:
            parts.append(f"{label}: {json.dumps(value).removesuffix('.0')}")
    return parts
