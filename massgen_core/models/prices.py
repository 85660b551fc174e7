"""What a model's tokens cost: by the user's own price if there is one, and otherwise by the list."""

from massgen_core.config.schema import PERSON, Backend
from massgen_core.models.routing import route


def cost_usd(backend: Backend, input_tokens: int, output_tokens: int) -> float | None:
    """The cost of those tokens, or `None` if no price is known. An unknown price never counts as free."""
    if price := backend.price:
        return (input_tokens * price.input_per_million_usd + output_tokens * price.output_per_million_usd) / 1e6
    if backend.type in ("local", PERSON):
        return 0.0
    return route(backend).facts.cost_usd(input_tokens, output_tokens)
