"""What the forms for a study and a study's own page share: starting it, and the fields that limit it."""

from collections.abc import Callable

import streamlit as st

from dashboard import navigation, services, session
from dashboard.elements import notice, notices
from dashboard.views.common import tab_keys
from massgen_core.studies.estimate import estimate
from massgen_core.studies.orders import prepare_study, study_warnings
from massgen_core.studies.plan import Plan


def start(plan: Plan, retry_failed: bool = False, keys: dict[str, str] | None = None) -> None:
    """Starts or continues a study, and opens its page. Without `keys`, it is taken for one that is stored."""
    store = services.store()
    if not store.is_live(plan.id):
        keys = tab_keys.typed_keys() if keys is None else keys
        order = prepare_study(store, plan, typed_keys=keys, retry_failed=retry_failed)
        services.ENGINE.launch_study(plan.id, order)
    navigation.go_to("study", id=plan.id)


def offer_to_start(label: str, plan: Plan, without_api_keys: Callable[[], Plan]) -> None:
    """Ends a form with the warnings, the estimate, a field for each key that is missing, and the button."""
    notices("warning", study_warnings(plan))
    notice("info", estimate(services.store(), plan).sentence)
    teams = [mix.team for mix in plan.teams]
    tab_keys.ask_for_keys(teams)
    if st.button(label, type="primary"):
        keys = tab_keys.keys_with(*teams)  # first, so that a file's key is known for one
        start(without_api_keys(), keys=keys)


def limit_field(least: int) -> int | None:
    return st.number_input(
        "Use only the first",
        least,
        value=None,
        placeholder="All questions",
        key=f"limit-{least}",
        width=180,
        persist_state="session",
    )


def budget_field(budget_usd: float | None) -> float | None:
    """Shows a field for the budget that can be emptied, which one that is given a `value` cannot."""
    return st.number_input(
        "Budget in dollars",
        0.0,
        value=None,
        format="%g",
        placeholder="No limit",
        key=session.seeded(f"budget-{st.query_params.get('id')}-{budget_usd}", budget_usd),
        width=180,
        persist_state="session",
    )
