"""The conversation beside a run: its notes, interviews and follow-ups, and the one box that sends any of them."""

from dataclasses import dataclass, field

import streamlit as st

from dashboard import components, services, tray
from dashboard.elements import aside, explained, notices
from dashboard.live import steering
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab, seeded
from dashboard.views.common import attachments, launcher, tab_keys
from dashboard.views.run import thread, what_if
from dashboard.views.team import tools_consent
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import attachment_warnings
from massgen_core.store.conversations import later_runs
from massgen_core.teams.keys import config_of
from massgen_core.teams.requirements import downloads_ahead

_FOLLOW_UP = "follow-up"
_BOXES = {
    _FOLLOW_UP: ("Follow-up", "Ask a follow-up…", "Ask"),
    "tell": ("Note", "Add a fact, or object…", "Send"),
    "ask": ("Question", "Why did you…", "Ask"),
}
"""The label, the placeholder and the button of the box, by what it sends."""


@dataclass
class _Box:
    ways: dict[str, str] = field(default_factory=dict)
    """By run, the way of speaking that was chosen. It outlasts the end of the run, which changes the list."""
    sent: set[str] = field(default_factory=set)
    """The runs whose box is to be emptied before it is next drawn."""


_box = per_tab(_Box)


def show(state: RunState, asked: str | None) -> None:
    """Draws the conversation. `asked` is the agent whose Ask button has just been pressed."""
    run_id = state.start.run_id
    st.subheader("Conversation", anchor=False)
    components.conversation(run_id)
    later = []
    with explained():
        later = later_runs(services.store(), run_id)
        thread.show_later(run_id, later)
    if state.status != "interrupted":
        with explained():
            _compose(state, asked, has_follow_ups=bool(later))
    if state.steps and state.has_ended:
        with explained():
            what_if.show(state)


def _compose(state: RunState, asked: str | None, has_follow_ups: bool) -> None:
    run_id, way = state.start.run_id, _chosen_way(state, asked)
    verb = way.partition(" ")[0]
    if way == _FOLLOW_UP and has_follow_ups:
        aside("A question asked here follows this page's answer. To go on from a follow-up, open that one.")
    label, placeholder, send = _BOXES[verb]
    button, text_key = f"follow-up {run_id}", f"follow-{run_id}"
    if run_id in _box().sent:
        _box().sent.remove(run_id)
        st.session_state[text_key] = ""
    with st.form(button, border=False), st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        text = st.text_input(label, placeholder=placeholder, key=text_key, label_visibility="collapsed")
        is_sent = launcher.pressed(button, st.form_submit_button(send, key=f"send-{run_id}"))
    config = config_of(services.store(), state)
    if state.status != "running":
        notices("info", downloads_ahead([config.team]))
    tab_keys.key_fields(tab_keys.backends_of(config.team), stored=True)
    tools_consent.ask_before_going_on(state, config.team, "follow-up-")
    with st.container(horizontal=True, vertical_alignment="center"):
        if verb != "ask":
            attachments.attach_button(run_id)
        tab_keys.other_key_fields(tab_keys.backends_of(config.team))
    files = [] if verb == "ask" else attachments.attached_files(run_id)
    if files:
        notices("warning", attachment_warnings(config.team, attachments.read_so_far(run_id)))
    if not is_sent:
        return
    if way == _FOLLOW_UP:
        opened = launcher.launch(text, config, files, follows=state)
    else:
        opened, remarks = steering.say(run_id, way, text, tab_keys.typed_keys(), files)
        if remarks:
            tray.tell("warning", "\n".join(remarks))
        _box().sent.add(run_id)
    if files:
        attachments.replace_all(run_id)
    if opened:
        launcher.open_run(opened)
    redraw_when_done()


def _chosen_way(state: RunState, asked: str | None) -> str:
    run_id, ways = state.start.run_id, steering.ways_to_speak(state)
    if state.final:
        ways = {_FOLLOW_UP: "Follow up with the team"} | ways
    key = f"way-{run_id}-{hash(tuple(ways.items()))}"
    if f"ask {asked}" in ways:
        st.session_state[key] = _box().ways[run_id] = f"ask {asked}"
    first, earlier = next(iter(ways)), _box().ways.get(run_id)
    way: str = st.selectbox(
        "To whom",
        ways,
        format_func=ways.__getitem__,
        key=seeded(key, earlier if earlier in ways else first),
        label_visibility="collapsed",
    )
    if way != first or earlier:
        _box().ways[run_id] = way
    return way
