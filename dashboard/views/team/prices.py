"""Asks for the user's own price of each model in a study, and remembers it."""

import streamlit as st

from dashboard import services
from dashboard.elements import aside
from dashboard.views.team.settings import price_fields
from massgen_core.config.schema import Price
from massgen_core.studies.mixes import Mix, model_label
from massgen_core.studies.prices import remember_price, with_remembered_prices
from massgen_core.teams.warnings import is_unpriced


def with_own_prices(mixes: list[Mix], place: str) -> list[Mix]:
    """Returns the teams at the prices that the fields show. `place` tells apart two uses on one page."""
    home = services.store().home
    mixes = with_remembered_prices(home, mixes)
    models = {model_label(agent): agent for mix in mixes for agent in mix.team.agents}
    changed: dict[str, Price | None] = {}
    is_open = any(is_unpriced(agent.with_backend(price=None)) for agent in models.values())
    with st.expander("Your own prices", expanded=is_open):
        for label, agent in models.items():
            before = agent.backend.price
            name, fields = st.columns([1, 2], vertical_alignment="center")
            with name:
                aside(f"{label}: no price is listed" if is_unpriced(agent) else label)
            with fields:
                typed = price_fields(before.model_dump() if before else None, f"{place}-{label}")
            if (price := Price(**typed) if typed else None) != before:
                changed[label] = price
                remember_price(home, agent.backend, price)
        aside("A price is remembered for its model, in every study.")
    return [
        mix.with_agents(
            [each.with_backend(price=changed.get(model_label(each), each.backend.price)) for each in mix.team.agents]
        )
        for mix in mixes
    ]
