import pytest

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.errors import ConfigError
from massgen_core.models.prices import cost_usd

PRICE = {"input_per_million_usd": 2, "output_per_million_usd": 10}


@pytest.mark.parametrize(
    "backend", [{"type": "chatcompletion", "model": "own"}, {"type": "openai", "model": "gpt-4.1"}]
)
def test_the_users_price_replaces_any_listed_one(server, backend):
    backend = backend | {"base_url": server.url, "api_key": "a-key-for-the-loopback"}
    usage = run("Go.", {"agent": {"backend": backend | {"price": PRICE}}}).usage
    assert usage.cost_usd == pytest.approx((2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6)
    assert run("Go.", {"agent": {"backend": backend | {"price": dict.fromkeys(PRICE, 0)}}}).usage.cost_usd == 0


def test_a_local_model_can_have_one():
    [agent] = load_config({"agent": {"backend": {"type": "local", "model": "a/b", "price": PRICE}}}).team.agents
    assert cost_usd(agent.backend, 10**6, 10**6) == 12


@pytest.mark.parametrize("price", [{"input_per_million_usd": 1}, PRICE | {"input_per_million_usd": -1}, 3])
def test_half_a_price_is_refused(price):
    with pytest.raises(ConfigError, match="price"):
        load_config({"agent": {"backend": {"model": "openai/x", "price": price}}})
