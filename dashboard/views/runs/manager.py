"""The dialog that renames, exports or deletes a run, or exports or deletes its whole thread."""

from functools import partial

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained
from dashboard.views.common import tab_keys
from dashboard.views.common.downloads import download_button
from massgen_core.analysis.summary import RunSummary
from massgen_core.errors import InputError
from massgen_core.render.html.answer_files import file_name
from massgen_core.reports.transcript import transcript
from massgen_core.store.conversations import Thread, later_runs
from massgen_core.transfer.portable import to_portable


@st.dialog("Manage this run", on_dismiss="rerun")
def manage(run: RunSummary, thread: Thread) -> None:
    with explained():
        store = services.store()
        aside(run.prompt)
        with st.form("rename", border=False):
            title = st.text_input("Name", run.title, max_chars=200, placeholder="The prompt is shown if there is none")
            if st.form_submit_button("Rename"):
                store.rename(run.id, tab_keys.without_own_keys(title))
                st.rerun()  # it closes the dialog
        with st.container(horizontal=True):
            download_button("Export as a file", partial(to_portable, store, run.id), f"run-{run.id}.json", icon=None)
            if len(thread.runs) > 1:
                name = file_name(thread.runs[0].title or thread.runs[0].prompt, "thread")
                download_button("The thread as Markdown", partial(transcript, store, thread.runs), name, icon=None)
        with st.expander("Delete…"):
            _offer_deleting(run, thread)
    tray.show("dialog")


def _offer_deleting(run: RunSummary, thread: Thread) -> None:
    store = services.store()
    st.write("Its answers and votes are removed from this computer. This cannot be undone.")
    if later_runs(store, run.id):
        st.write("Its follow-ups stay, and each keeps a copy of its question, final answer and attached files.")
    if st.button("Delete for good", key="once-delete-run", type="primary"):
        store.delete(run.id)
        st.rerun()
    if len(thread.runs) > 1 and st.button(
        f"Delete the whole thread: {len(thread.runs)} runs", key="once-delete-thread"
    ):
        _delete_all([each.id for each in thread.runs])
        st.rerun()


def _delete_all(run_ids: list[str]) -> None:
    store = services.store()
    if any(map(store.is_live, run_ids)):
        raise InputError("A run of this thread is still going. Stop it first. Nothing was deleted.")
    for run_id in filter(store.exists, reversed(run_ids)):
        store.delete(run_id)
