"""The slide that follows a run while it goes on."""

import re
from collections.abc import Iterable
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.positions import reasons_in
from massgen_core.findings.finding import plain
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import answer_panel, ballot_panel, name_of, with_reason
from massgen_core.reports.talks.poll import run_poll
from massgen_core.reports.talks.slides import Audience, Panel, QuotedText, Slide
from massgen_core.text.markdown import render_growing


def live_slides(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Makes the live slide, and the poll once every first answer is in, so that its letters never change."""
    steps = run.state.steps
    has_all_answers = bool(steps) and not steps[0].waiting_for
    return [live_slide(run), *(run_poll(run, audience) if has_all_answers else ())]


def live_slide(run: ReportedRun) -> Slide:
    state = run.state
    title, lead = title_and_lead(plain(narrate(state)), state.names.values())
    slide = Slide("live", title, lead)
    if not state.steps:
        return slide
    step = state.steps[-1]
    slide = replace(slide, source=f"Step {step.index + 1}: {step_title(step)}.")
    if state.final:
        return replace(slide, prose=QuotedText("final", "The final answer", state.final.text))
    if state.presenter:
        return replace(slide, panels=(_panel(run, state.presenter),))
    agents = list(state.names)
    if len(agents) > MOST_PANELS:
        slide = replace(slide, source=f"{slide.source} The first {MOST_PANELS} of {len(agents)} agents.")
    return replace(slide, panels=tuple(_panel(run, agent) for agent in agents[:MOST_PANELS]))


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
    writing = state.steps[-1].writing if state.steps else {}
    calls = [writing.get(panel.writer) if panel.writer is not None else None for panel in slide.panels]
    return [str(render_growing(written(call))) if call else "" for call in calls]


def _panel(run: ReportedRun, agent: str) -> Panel:
    state, step = run.state, run.state.steps[-1]
    doing = activity(state, agent).label
    outcome = step.outcomes.get(agent)
    if not step.is_vote and agent in step.waiting_for:
        return Panel(name_of(run, agent), run.colour(agent), doing, writer=agent)
    if isinstance(outcome, ev.VoteCast):
        return ballot_panel(run, outcome)
    if agent in state.standing:
        return with_reason(answer_panel(run, state.standing[agent], doing), reasons_in(state, step).get(agent, ""))
    return Panel(name_of(run, agent), run.colour(agent), doing)
