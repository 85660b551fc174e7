"""The slide that follows a run while it goes on."""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.activity import activity
from massgen_core.analysis.captions import step_title
from massgen_core.findings.run.narration import narrate, plain
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written
from massgen_core.reports.talks.cast import Cast
from massgen_core.reports.talks.common import title_and_lead
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Audience, Panel, QuotedText, Slide
from massgen_core.text.markdown import render_growing


def live_slides(cast: Cast, audience: Audience) -> list[Slide]:
    """The poll waits until every first answer is in, so that its letters never change."""
    steps = cast.state.steps
    has_all_answers = bool(steps) and not steps[0].waiting_for
    return [live_slide(cast), *(cast.poll(audience) if has_all_answers else ())]


def live_slide(cast: Cast) -> Slide:
    state = cast.state
    title, lead = title_and_lead(plain(narrate(state)), state.names.values())
    slide = Slide("live", title, lead)
    if not state.steps:
        return slide
    step = state.steps[-1]
    slide = replace(slide, source=f"Step {step.index + 1}: {step_title(step)}.")
    if state.final:
        return replace(slide, prose=QuotedText("final", "The final answer", state.final.text))
    if state.presenter:
        return replace(slide, panels=(_panel(cast, state.presenter),))
    agents = list(state.names)
    if len(agents) > MOST_PANELS:
        slide = replace(slide, source=f"{slide.source} The first {MOST_PANELS} of {len(agents)} agents.")
    return replace(slide, panels=tuple(_panel(cast, agent) for agent in agents[:MOST_PANELS]))


def growing_html(slide: Slide, state: RunState) -> list[str]:
    """For each panel. `state` can be later than the slide."""
    writing = state.steps[-1].writing if state.steps else {}
    calls = [writing.get(panel.writer) if panel.writer is not None else None for panel in slide.panels]
    return [str(render_growing(written(call))) if call else "" for call in calls]


def _panel(cast: Cast, agent: str) -> Panel:
    state, step = cast.state, cast.state.steps[-1]
    doing = activity(state, agent).label
    outcome = step.outcomes.get(agent)
    if not step.is_vote and agent in step.waiting_for:
        return Panel(cast.name(agent), cast.colour_indexes[agent], doing, writer=agent)
    if isinstance(outcome, ev.VoteCast):
        return cast.ballot(outcome)
    if agent in state.standing:
        return cast.answer_panel(state.standing[agent], doing)
    return Panel(cast.name(agent), cast.colour_indexes[agent], doing)
