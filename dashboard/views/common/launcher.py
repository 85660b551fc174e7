"""Starts runs from the pages, and opens the page of what was started."""

from collections.abc import Sequence

import streamlit as st

from dashboard import services
from dashboard.views.common.tab_keys import keys_with, typed_keys
from massgen_core.config.loading import Config
from massgen_core.events import Attachment, RunStarted
from massgen_core.models.exchange import File
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import draft_for
from massgen_core.runtime.launch import new_run_id, prepare
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.drafts import all_drafts


def id_for(button: str) -> str:
    """The id of the run that `button` starts. It stays the same until the button has been shown unpressed.

    So two clicks that both reach the button start one run.
    """
    run_id: str = st.session_state.setdefault("ids_by_button", {}).setdefault(button, new_run_id())
    return run_id


def pressed(button: str, clicked: bool) -> bool:
    """Passes on whether a button that starts runs was clicked."""
    if not clicked:
        st.session_state.get("ids_by_button", {}).pop(button, None)
    return clicked


def launch(
    prompt: str,
    config: Config,
    files: Sequence[File | Attachment] = (),
    follows: RunState | None = None,
    sibling: RunStarted | None = None,
) -> str:
    """Starts a run and returns its id. It follows whatever its `sibling` did, even a run that has been deleted."""
    button = f"follow-up {follows.start.run_id}" if follows else "run"
    run_id = st.session_state["starting"] = id_for(button)
    keys = typed_keys() if follows else keys_with(config.team)
    order = prepare(services.store(), prompt, config, typed_keys=keys, files=files, follows=follows, run_id=run_id)
    if sibling and order.start:
        order.start = order.start.model_copy(update={"follows": sibling.follows, "history": sibling.history})
    services.ENGINE.launch(order)
    return run_id


def branch(original: RunState, what_if: WhatIf) -> None:
    """Starts a what-if and opens its page."""
    run_id = id_for(f"what-if {original.start.run_id}")
    if not services.store().exists(run_id):
        services.ENGINE.launch(prepare_branch(services.store(), original, what_if, typed_keys(), run_id))
    open_run(run_id)


def open_run(run_id: str) -> None:
    st.switch_page(st.session_state["pages"]["run"], query_params={"id": run_id})


def open_case(run: str | None, baseline: str | None = None) -> None:
    """Opens the draft about these runs, which is made if there is none."""
    draft = draft_for(services.store(), run, baseline)
    if not all_drafts(services.store(), draft.id):
        draft.save(services.store())
    st.switch_page(st.session_state["pages"]["case"], query_params={"id": draft.id})


def arrived(run_id: str) -> None:
    """Called by the run page: New run need not lead there any more, and Edit and run fills in the form anew."""
    if st.session_state.get("starting") == run_id:
        del st.session_state["starting"]
    if st.session_state.get("filled in from") == run_id:
        del st.session_state["filled in from"]
