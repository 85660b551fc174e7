"""What the first page says to expect of a run."""

import pytest

from massgen_core import run
from massgen_core.config import keychain as remembered
from massgen_core.config.keychain import KeySlot
from massgen_core.config.loading import load_config
from massgen_core.models.routing import route
from massgen_core.store.runs import Store
from massgen_core.studies.estimate import run_cost_usd
from massgen_core.studies.forecast import earlier_runs, forecast
from massgen_core.text.formats import duration
from tests.support import scenes
from tests.support.wire import Say

GPT = {"type": "openai", "model": "gpt-6-luna"}
OWN = {"type": "vllm", "model": "qwen3"}


def team_on(*backends):
    return load_config({"agents": [{"backend": backend} for backend in backends]}).team


def expected(team, typed=None, earlier=(), local_duration=""):
    return forecast(team, 40, typed or {}, list(earlier), local_duration)


def test_one_agents_cost_is_its_price_for_a_short_and_for_a_long_answer():
    team = team_on(GPT)
    price = route(team.agents[0].backend).facts.cost_usd
    assert run_cost_usd(team, 4000) == pytest.approx((price(1100, 400), price(1100, 2000)))
    assert run_cost_usd(team_on(GPT | {"max_tokens": 50}), 0) == pytest.approx((price(100, 50), price(100, 50)))


def test_a_price_or_a_time_that_is_not_known_is_not_made_up():
    own, mixed = expected(team_on(OWN)), expected(team_on(GPT, OWN))
    assert (own.time, own.cost, own.keys) == ("", "No price is known for qwen3.", [])
    assert mixed.cost.endswith("a run, without qwen3, for which no price is known.")
    local = expected(load_config().team, local_duration="about 5 minutes")
    assert (local.time, local.cost) == ("A run takes about 5 minutes.", "Free: it runs on this computer, with no key.")


def test_it_says_whose_key_pays_and_where_it_goes(keychain, monkeypatch):
    team = team_on(GPT, GPT)
    assert expected(team).keys == ["It needs a key for OpenAI."]
    remembered.remember(KeySlot(variable="OPENAI_API_KEY", recipient="OpenAI"), "one-key")
    charges = "so OpenAI charges that key's account."
    assert expected(team).keys == [f"It uses your OPENAI_API_KEY from the keychain, {charges}"]
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    assert expected(team).keys == [f"It uses your OPENAI_API_KEY from the environment, {charges}"]
    assert expected(team, {"OPENAI_API_KEY": "a-third"}).keys == [f"It uses the key that you pasted, {charges}"]
    elsewhere = team_on(GPT | {"base_url": "https://gateway.example/v1"})
    assert expected(elsewhere).keys == ["It sends your OPENAI_API_KEY from the environment to https://gateway.example."]


def test_the_time_comes_only_from_whole_runs_of_the_very_same_team(server):
    config = server.team("one", "two")
    same = run("Hi", config)
    run("Hi", server.team("one", "two", max_rounds=1))
    server.script = scenes.with_exceptions(answer_two=Say(status=400))
    assert run("Hi", config).status == "completed"
    team = load_config(config).team
    with Store() as store:
        earlier = earlier_runs(store, team)
    assert [each.id for each in earlier] == [same.id]
    time = expected(team, earlier=earlier, local_duration="about 5 minutes").time
    assert time == f"Its last run here took {duration(earlier[0].duration_s)}."
