"""The slide that follows a run while it goes on."""

import re
from collections.abc import Iterable
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.positions import reasons_in
from massgen_core.analysis.replay import hides_a_person
from massgen_core.findings.finding import plain
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.pause import paused
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.brief import cut_to, has_room, in_brief
from massgen_core.reports.talks.common import note_reminder
from massgen_core.reports.talks.layout import MOST_IN_ONE_ROW, MOST_PANELS
from massgen_core.reports.talks.panels import (
    agent_panel,
    answer_panel,
    ballot_panel,
    with_earlier,
    with_reason,
)
from massgen_core.reports.talks.poll import run_poll
from massgen_core.reports.talks.slides import Audience, Panel, QuotedText, Slide
from massgen_core.text.markdown import render_growing

_MOST_NOTE_WORDS = 20


def live_slides(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Makes the live slide, a poll once every first answer is in, and another once a later step has been heard.

    The live slide then comes after the first poll, so that the next slide is always the poll on what it shows.
    """
    done = [step for step in run.state.steps if not step.waiting_for]
    first = run_poll(run, audience, "first") if done else []
    latest = run_poll(run, audience) if len(done) > 1 else []
    slides = [*first, live_slide(run), *latest] if latest else [live_slide(run), *first]
    return [in_brief(slide) for slide in slides]


def live_slide(run: ReportedRun) -> Slide:
    state = run.state
    title, lead = title_and_lead(plain(narrate(state)), state.names.values())
    slide = Slide("live", title, lead)
    if not state.steps:
        return slide
    step = state.steps[-1]
    slide = replace(slide, source=f"Step {step.index + 1}: {step_title(step)}.")
    if state.pause and state.is_between_steps:
        slide = replace(slide, source=f"{slide.source} {paused(state)}.")
    if note := note_reminder(state, [note for note in state.notes if note.step >= step.index]):
        brief = replace(note, headline=cut_to(note.headline, _MOST_NOTE_WORDS))
        slide = replace(slide, lead="", reminder=brief, more=note.headline * (brief != note))
    if state.final:
        return replace(slide, prose=QuotedText("final", "The final answer", state.final.text))
    if state.presenter:
        return replace(slide, panels=(_panel(run, state.presenter),))
    agents = list(state.names)
    if len(agents) > MOST_PANELS:
        slide = replace(slide, source=f"{slide.source} The first {MOST_PANELS} of {len(agents)} agents.")
    slide = replace(slide, panels=tuple(_panel(run, agent) for agent in agents[:MOST_PANELS]))
    if note and step.after_note and step.answers and not has_room(slide):  # the replies to it matter more
        return replace(slide, reminder=None, more=note.headline)
    return slide


def title_and_lead(statement: str, names: Iterable[str]) -> tuple[str, str]:
    """Splits a statement at its first full stop or colon that is in no name or quotation."""
    whole = [*map(re.escape, sorted(names, key=len, reverse=True)), "“[^”]*”"]
    for match in re.finditer("|".join([*whole, r"(?P<stop>[.:] )"]), statement):
        if match["stop"]:
            rest = statement[match.end() :]
            opens_with_a_name = rest.startswith(tuple(names))
            return statement[: match.start()], rest if opens_with_a_name else rest[:1].upper() + rest[1:]
    return statement.removesuffix("."), ""


def growing_html(slide: Slide, state: RunState) -> list[str]:
    """Renders the text that is arriving in each panel. `state` can be later than the slide."""
    is_shown = state.steps and (state.presenter or not hides_a_person(state))
    writing = state.steps[-1].writing if is_shown else {}
    calls = [writing.get(panel.writer) if panel.writer is not None else None for panel in slide.panels]
    return [str(render_growing(written(call))) if call else "" for call in calls]


def _panel(run: ReportedRun, agent: str) -> Panel:
    state, step = run.state, run.state.steps[-1]
    doing = activity(state, agent).label
    outcome = step.outcomes.get(agent)
    if not step.is_vote and agent in step.waiting_for:
        return replace(agent_panel(run, agent, doing), writer=agent)
    if isinstance(outcome, ev.VoteCast):
        return ballot_panel(run, outcome)
    if agent in state.standing:
        panel = answer_panel(run, state.standing[agent], doing)
        if isinstance(outcome, ev.AnswerSubmitted) and outcome.version > 1 and len(state.names) <= MOST_IN_ONE_ROW:
            panel = with_earlier(panel, run.trajectories[agent], outcome.version - 1, outcome.version)
        return with_reason(panel, reasons_in(state, step).get(agent, ""))
    return agent_panel(run, agent, doing)
