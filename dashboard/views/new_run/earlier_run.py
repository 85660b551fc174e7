"""Edit and run: fills in the first page from the run that its address names, as in `?from=ID`."""

from dataclasses import dataclass, field, replace

import streamlit as st

from dashboard import services
from dashboard.elements import macros, notice
from dashboard.session import per_tab
from dashboard.views.common import attachments, launcher, tab_keys
from dashboard.views.team import choice
from dashboard.views.team.draft import NOT_SAVED, draft
from massgen_core import events as ev
from massgen_core.errors import InputError
from massgen_core.models.exchange import File
from massgen_core.protocol.state import RunState
from massgen_core.teams.keys import config_of

FILES = "edit"
"""The place of an edit's attached files. They stay with the edit, and go with no other prompt."""

_QUERY = "from"


@dataclass
class EarlierRun:
    """The run that the form was filled in from."""

    start: ev.RunStarted
    cautions: list[str]
    follows: bool
    """Whether the new run is to be told the same earlier questions and answers."""
    started: list[str] = field(default_factory=list)
    """The ids of the edited runs."""


@dataclass
class _Editing:
    run: EarlierRun | None = None


_editing = per_tab(_Editing)


def fill_in() -> None:
    """Fills in the form before it is drawn, but only once, so that a rerun or Back does not undo an edit."""
    run_id = st.query_params.get(_QUERY)
    if not run_id or launcher.launches().filled_in_from == run_id:
        return
    try:
        state = services.run(run_id)
    except InputError:
        notice("warning", "The run to edit is not here. It may have been deleted, or be in another data folder.")
        return
    store = services.store()
    config = config_of(store, state)
    config = replace(config, team=tab_keys.with_known_keys(config.team))
    files = [
        File(each.name, each.media_type, store.file(each.sha256)) if each.sha256 else each
        for each in state.start.attachments
    ]
    draft().load(config, choice.name_of(config) or NOT_SAVED)
    attachments.replace_all(FILES, files)
    st.session_state["prompt"] = state.start.prompt
    _editing().run = EarlierRun(state.start, _cautions(state), follows=bool(state.start.history))
    launcher.launches().filled_in_from = run_id


def being_edited() -> EarlierRun | None:
    """Returns the run that is being edited. Once the edit has been started, only Back leads to it again."""
    known = _editing().run
    if known is None or not known.started:
        return known
    # On its way to a new run, Streamlit leaves this page in the browser's history with that run's query.
    if st.query_params.get(_QUERY) == known.start.run_id or st.query_params.get("id") in known.started:
        return known
    return None


def explain(known: EarlierRun) -> None:
    if known.follows:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(macros("first_page").follows(known.start.history))
            st.button("Ask it afresh", key="once-afresh", on_click=setattr, args=(known, "follows", False))
    for caution in known.cautions:
        notice("info", caution)


def _cautions(state: RunState) -> list[str]:
    cautions = []
    if state.start.imported_from:
        cautions.append(
            f"The run that you are editing was made by {state.start.imported_from}. Its models are filled in, "
            "but not the roles, tools and other settings that the import left behind."
        )
    if state.change:
        cautions.append(
            "The run that you are editing was a what-if. This one starts from the beginning, with the team as it "
            "ended and without any note to it."
        )
    return cautions
