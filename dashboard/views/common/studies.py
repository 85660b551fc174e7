"""What the form for a study and a study's own page share: what it will take, its budget, and starting it."""

from collections.abc import Callable

import streamlit as st

from dashboard import navigation, services
from dashboard.elements import notice, notices
from dashboard.views.common import tab_keys
from massgen_core.studies.estimate import estimate
from massgen_core.studies.orders import prepare_study, study_warnings, team_with_its_keys
from massgen_core.studies.plan import Plan


def start(
    plan: Plan,
    retry_failed: bool = False,
    keys: dict[str, str] | None = None,
    when_started: Callable[[], None] = lambda: None,
) -> None:
    """Starts or continues a study, and opens its page. Without `keys`, it is taken for one that is stored."""
    store = services.store()
    if not store.is_live(plan.id):
        keys = tab_keys.typed_keys() if keys is None else keys
        order = prepare_study(store, plan, typed_keys=keys, retry_failed=retry_failed)
        services.ENGINE.launch_study(plan.id, order)
    when_started()
    navigation.go_to("study", id=plan.id)


def say_what_it_takes(plan: Plan) -> None:
    notices("warning", study_warnings(plan))
    notice("info", estimate(services.store(), plan).sentence)


def ask_for_stored_keys(plan: Plan, place: str) -> None:
    teams = [team_with_its_keys(mix) for at, mix in enumerate(plan.teams) if at not in plan.made]
    backends = [agent.backend for team in teams for agent in team.agents]
    tab_keys.key_fields(backends, stored=True, place=place)
    tab_keys.secret_fields([server for team in teams for server in team.mcp_servers], stored=True, place=place)
    tab_keys.other_key_fields(backends, place)


def budget_field(key: str) -> float | None:
    """Shows a field for the budget that can be emptied, which one that is given a `value` cannot."""
    return st.number_input(
        "Budget in dollars", 0.0, value=None, format="%g", placeholder="No limit", key=key, width=180
    )
