"""Offers to finish a study: to continue it, to run what failed again, or to have its unclear replies read."""

import streamlit as st

from dashboard import services
from dashboard.elements import aside, notice
from dashboard.session import seeded
from dashboard.views.common import studies, tab_keys
from dashboard.views.team import team_picker
from massgen_core.findings.overview import Findings
from massgen_core.studies.estimate import estimate
from massgen_core.studies.search import TOO_FEW_TO_CHOOSE
from massgen_core.text.formats import count


def offer(found: Findings) -> None:
    plan, progress = found.plan, found.progress
    if found.is_finished and not progress.failed:
        return
    cause = progress.note or services.ENGINE.faults.get(found.id, "")
    only_a_retry_helps = found.is_finished or (cause == TOO_FEW_TO_CHOOSE and progress.failed > 0)
    ahead = estimate(services.store(), plan, retry_failed=only_a_retry_helps).to_come
    sentences = [f"{progress.sentence}.", cause, "No finished run is made again."]
    if progress.on_cluster:
        sentences.append("It ran on a cluster; from this page it goes on here, with your keys.")
    notice("info", " ".join(filter(None, sentences)) + f"\nThat leaves {ahead}")
    studies.ask_for_stored_keys(plan, "continue-")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        budget_usd = studies.budget_field(seeded(f"budget-{found.id}-{plan.budget_usd}", plan.budget_usd))
        is_going_on = not only_a_retry_helps and st.button("Continue", type="primary")
        retrying = bool(progress.failed) and st.button(f"Run the {progress.which_to_retry} ones again")
    if is_going_on or retrying:
        studies.start(plan.with_budget(budget_usd), retry_failed=retrying)


def offer_a_reader(found: Findings) -> None:
    """Offers a judge for the unclear replies, once a study is finished. Before, it would make the other runs too."""
    plan, unread = found.plan, sum(result.unread for result in found.results.values())
    if not unread or not found.is_finished:
        return
    with st.popover("Have a model read the unclear replies…"):
        judge = plan.judge if plan.judge and plan.needs_a_judge else team_picker.pick_model("Judge", list(plan.mixes))
        plan = plan.read_by(judge)
        aside(f"{judge.name} sees each reply without the key, and says what it answers: {count(unread, 'call')}.")
        studies.ask_for_stored_keys(plan, "read-")
        if st.button("Read them", type="primary"):
            tab_keys.keys_with(judge.team)  # so that a key in its file serves a retry too
            studies.start(plan)
