"""One question of a study, close up: the replies, their marks, which the user can set, and the judge's reasons."""

import streamlit as st

from dashboard import components, services
from dashboard.elements import aside, macros
from dashboard.session import per_tab, seeded
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.grid import Cell, MarkedReply, cell_of, marked_replies, questions_where
from massgen_core.findings.study.judgements import reasons_for
from massgen_core.grading.marks import short_key
from massgen_core.questions.sets import Question
from massgen_core.store.studies import Slot
from massgen_core.studies.gradebook import set_mark

_CHOICES = {"Automatic": None, "Right": True, "Wrong": False}

_opened = per_tab(set[str])
"""The studies whose replies have been opened unasked, which happens once."""


def show(found: Findings) -> None:
    plan = found.plan
    unclear = questions_where(found, "unclear")
    title = "Read the replies, and set marks yourself" if plan.keyed else "Read the replies, and the judge's reasons"
    widget = f"review-{found.id}"
    if unclear and found.progress.status != "running" and found.id not in _opened():
        _opened().add(found.id)
        st.session_state[widget] = True
    with st.expander(title, key=widget, on_change="rerun") as section:
        if section.open:
            _question(found, *_pick_question(found, unclear))


def _pick_question(found: Findings, unclear: list[int]) -> tuple[int, int]:
    """Returns the question and the repeat that are chosen, both from 0."""
    plan, widget = found.plan, f"review-question-{found.id}"
    shown = st.session_state[seeded(widget, unclear[0] + 1 if unclear else 1)] - 1
    ahead = [number for number in unclear if number > shown] or [number for number in unclear if number < shown]

    def go_on() -> None:
        st.session_state[widget] = ahead[0] + 1

    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input("Question", 1, len(plan.questions), key=widget, width=150)
        repeat = st.number_input("Repeat", 1, plan.repeats, width=150) if plan.repeats > 1 else 1
        if plan.keyed:
            st.button("Next unclear", disabled=not ahead, on_click=go_on)
            aside(f"Questions with an unclear reply: {len(unclear):,}.")
    return number - 1, repeat - 1


def _question(found: Findings, number: int, repeat: int) -> None:
    question = found.plan.questions[number]
    components.sheet("review-question", macros("study").asked(question.text, short_key(question.key)))
    for mix in range(len(found.mixes)):
        slot = Slot(number, repeat, mix)
        if slot in found.results or not found.plan.search:
            _run(found, slot)
        if found.judge and (scoring := found.judge.scorings.get(slot)):
            reasons = reasons_for(found.plan, found.results[slot])
            components.sheet(f"review-scores-{mix}", macros("study").scores(reasons, scoring.run_id))
    judged = found.judge.judgements if found.judge else []
    if judgements := [each for each in judged if (each.slot.question, each.slot.repeat) == (number, repeat)]:
        components.sheet("review-reasons", macros("study").reasons(judgements))


def _run(found: Findings, slot: Slot) -> None:
    question = found.plan.questions[slot.question]
    replies = marked_replies(services.store(), found, slot)
    if not replies:
        _reply(found, slot, 0, "", cell_of(found, slot), "")
    shows_all = any(reply.cell.outcome == "unclear" or reply.users_mark is not None for reply in replies[1:])
    for position, reply in enumerate(replies):
        if position == 1 and not shows_all and not st.toggle("Show its earlier answers", key=f"earlier-{slot}"):
            return
        _reply(found, slot, position, reply.title, reply.cell, reply.text)
        if reply.id:
            _offer_marks(found.id, slot, question, reply)


def _reply(found: Findings, slot: Slot, position: int, title: str, cell: Cell, text: str) -> None:
    components.sheet(f"review-{slot.mix}-{position}", macros("study").reply(found, slot.mix, title, cell, text))


def _offer_marks(study_id: str, slot: Slot, question: Question, reply: MarkedReply) -> None:
    widget = f"mark-{reply.cell.run_id}-{reply.id}"
    st.session_state[widget] = next(label for label, right in _CHOICES.items() if right is reply.users_mark)

    def keep() -> None:
        right = _CHOICES.get(st.session_state.get(widget, ""), reply.users_mark)
        if right is not reply.users_mark:
            set_mark(services.store(), study_id, slot, question, reply.id, right)

    st.segmented_control("Your mark", _CHOICES, required=True, key=widget, on_change=keep)
