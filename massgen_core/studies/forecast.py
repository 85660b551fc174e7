"""What to expect of one run of a team, in sentences: how long it takes, what it costs, and whose key pays."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from massgen_core.analysis.summary import RunSummary
from massgen_core.config import keychain
from massgen_core.config.providers import PROVIDERS
from massgen_core.config.schema import Backend, Team
from massgen_core.errors import MassGenError
from massgen_core.models.routing import key_slots, missing_key, recipient, route
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.studies.estimate import run_cost_usd
from massgen_core.studies.mixes import Mix
from massgen_core.teams.keys import key_of
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import basename, count, dollars, duration, listed, plural

_RUNS_SEARCHED, _RUNS_OPENED, _RUNS_TOLD = 100, 8, 5
_MOST_NAMED = 3
_LEAST_SHOWN_USD = 0.001


@dataclass(frozen=True)
class Forecast:
    """The sentences on what to expect of a run. Whatever is not known is empty."""

    time: str
    cost: str
    assumptions: str
    keys: list[str]


def forecast(
    team: Team, prompt_chars: int, typed_keys: Mapping[str, str], earlier: list[RunSummary], local_duration: str
) -> Forecast:
    """Forecasts a run, given the team's `earlier_runs`. Raises `ConfigError` if a model's provider is not known."""
    cost, assumptions = _cost(team, prompt_chars)
    keys = [_whose_key(agent.backend, typed_keys) for agent in team.agents]
    time = _as_before(earlier)
    if local_duration and not earlier:
        time = f"A run takes {local_duration}."
    return Forecast(time, cost, assumptions, [sentence for sentence in dict.fromkeys(keys) if sentence])


def earlier_runs(store: Store, team: Team) -> list[RunSummary]:
    """The latest completed runs here of this very team."""
    names, settings = [agent.name for agent in team.agents], _settings(team)
    latest = store.summaries(_RUNS_SEARCHED, Filter(status="completed", kind="run"))
    alike = [run for run in latest if run.agent_names == names][:_RUNS_OPENED]
    return [run for run in alike if _settings_of_run(store, run.id) == settings][:_RUNS_TOLD]


@lru_cache(maxsize=256)
def _settings_of_run(store: Store, run_id: str) -> str:
    """Returns the hash of a run's team, or nothing for a run that says nothing about the whole team."""
    try:
        state = store.state(run_id)
    except MassGenError:
        return ""
    return "" if state.dropped else _settings(state.team)


def _settings(team: Team) -> str:
    return Mix(name="", team=team).settings


def _as_before(earlier: list[RunSummary]) -> str:
    if not earlier:
        return ""
    runs = plural(len(earlier), "run", f"{len(earlier)} runs")
    seconds = [run.duration_s for run in earlier]
    sentence = f"Its last {runs} here took {_span(duration(min(seconds)), duration(max(seconds)))}"
    costs = [run.cost_usd for run in earlier if run.cost_usd]
    if len(costs) == len(earlier):
        sentence += f" and cost {_span(dollars(min(costs)), dollars(max(costs)))}"
    return f"{sentence}."


def _cost(team: Team, prompt_chars: int) -> tuple[str, str]:
    if all(agent.backend.type == "local" and not agent.backend.price for agent in team.agents):
        return "Free: it runs on this computer, with no key.", ""
    unpriced = list(dict.fromkeys(basename(agent.backend.model) for agent in team.agents if is_unpriced(agent)))
    models = listed(unpriced) if len(unpriced) <= _MOST_NAMED else count(len(unpriced), "model")
    least_usd, most_usd = run_cost_usd(team, prompt_chars)
    if not most_usd:
        return f"No price is known for {models}." if unpriced else "Free, by the prices that you set.", ""
    if most_usd < _LEAST_SHOWN_USD:
        cost = f"Expect {dollars(most_usd)} a run"
    elif least_usd < _LEAST_SHOWN_USD:
        cost = f"Expect up to about {dollars(most_usd)} a run"
    else:
        cost = f"Expect about {_span(dollars(least_usd), dollars(most_usd))} a run"
    if unpriced:
        cost += f", without {models}, for which no price is known"
    return f"{cost}.", "That is for answers of up to 1,500 words. Thinking, searches, images and PDFs cost extra."


def _whose_key(backend: Backend, typed: Mapping[str, str]) -> str:
    if backend.type == "local":
        return ""
    receiver = recipient(route(backend))
    source = _source_of_key(backend, typed)
    is_a_provider = any(provider.label == receiver for provider in PROVIDERS.values())
    if source and is_a_provider:
        return f"It uses {source}, so {receiver} charges that key's account."
    if source:
        return f"It sends {source} to {receiver}."
    if missing_key(backend, typed):
        return f"It needs a key for {receiver}."
    return ""


def _source_of_key(backend: Backend, typed: Mapping[str, str]) -> str:
    if backend.api_key:
        return "the key in the team's file"
    key, slots = key_of(backend, typed), key_slots(backend)
    for slot in slots:
        if key and typed.get(slot.variable) == key:
            return "the key that you pasted"
        if key and os.environ.get(slot.variable, "").strip() == key:
            return f"your {slot.variable} from the environment"
        if not key and keychain.has(slot):
            return f"your {slot.variable} from the keychain"
    return ""


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
