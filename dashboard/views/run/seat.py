"""The form in which the person in a team takes their turn."""

import streamlit as st

from dashboard import components, services
from dashboard.elements import explained, macros
from dashboard.live.steering import go_on
from dashboard.navigation import redraw_when_done
from dashboard.views.common.tab_keys import typed_keys
from massgen_core.findings.run.inquiry_records import TurnRecord, turn_record
from massgen_core.protocol.position_tags import MOST_BECAUSE_CHARS, MOST_POSITION_CHARS
from massgen_core.protocol.seat import Reply, Seat
from massgen_core.runtime.taking_part import take_turn


def show(seat: Seat) -> None:
    turn, key = turn_record(seat), f"seat-{seat.state.start.run_id}-{seat.step.index}-{seat.agent}"
    with st.container(border=True, gap="xsmall"), explained():
        components.sheet(f"shown-{key}".replace("__", "-"), macros("pages").turn(seat.state.names[seat.agent], turn))
        with st.form(key, border=False, enter_to_submit=False):
            reply = _vote(turn, key) if seat.step.is_vote else _answer(seat, turn, key)
            with st.container(horizontal=True):
                is_sent = st.form_submit_button("Send to the team", type="primary", key=f"once-send-{key}")
                is_skipped = st.form_submit_button("Skip this turn", key=f"once-skip-{key}")
        if is_sent or is_skipped:
            if launch := take_turn(services.store(), seat, reply if is_sent else Reply(skips=True), typed_keys()):
                go_on(launch)
            redraw_when_done()


def _answer(seat: Seat, turn: TurnRecord, key: str) -> Reply:
    earlier = seat.step.standing.get(seat.agent)
    text = st.text_area("Your answer", earlier.text if earlier else "", key=f"text-{key}", height=140)
    position = st.text_input(
        "Your conclusion, in a few words", earlier.position if earlier else "", MOST_POSITION_CHARS, f"line-{key}"
    )
    reason = _reason("What made you change, or hold", key) if turn.kind == "revise" else ""
    return Reply(text, position, reason)


def _vote(turn: TurnRecord, key: str) -> Reply:
    named = "Answer {}".format
    if turn.kind == "rank":
        labels = st.multiselect("Pick them all, the best first", turn.answers, format_func=named, key=f"rank-{key}")
    else:
        chosen = st.radio("The best is", turn.answers, None, named, key=f"vote-{key}", horizontal=True)
        labels = [chosen] if chosen else []
    reason = _reason("Why, in a sentence", key)
    wants_revision = turn.may_revise and st.checkbox("I want to revise my own answer", key=f"revise-{key}")
    return Reply(reason=reason, labels=labels, wants_revision=wants_revision)


def _reason(label: str, key: str) -> str:
    return st.text_input(label, max_chars=MOST_BECAUSE_CHARS, key=f"reason-{key}")
