"""The parts of a run's page that come from its reading: the banner, the positions, the ideas and the credits."""

from functools import cache, partial

from markupsafe import Markup, escape

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.positions import Trajectory, trajectories_of
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.record import not_presented
from massgen_core.findings.run.account import run_findings
from massgen_core.findings.run.conclusion import final_heading
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.positions import positions_chart
from massgen_core.render.charts.style import Scales
from massgen_core.render.html.banner import banner_of, byline_of, foot_of
from massgen_core.render.html.drawing import Drawing, Parts, macros
from massgen_core.render.html.ideas import idea_table
from massgen_core.render.html.margin import with_credits
from massgen_core.text.markdown import render


def reading_parts(view: Drawing, state: RunState, notes: Notes | None, replayed: bool, scales: Scales) -> Parts:
    """Draws the parts that change only with an answer, a decision or the notes."""
    reading = view.contain(
        "working out the positions and ideas", partial(reading_of, state, notes), lambda _: Reading()
    )
    trajectories = cache(partial(trajectories_of, state, reading))
    findings = cache(partial(run_findings, state, reading))
    has_ended = state.status != "running"
    byline = cache(partial(byline_of, state, reading, replayed))
    parts: Parts = {
        "banner": view.html(lambda: macros("banner").banner(banner_of(state, findings()))) if has_ended else "",
        "foot": view.html(lambda: macros("words").sentence(foot_of(findings()))) if has_ended else "",
        "ideas": view.html(lambda: macros("ideas").table(idea_table(state, reading, replayed), state)),
        "byline": view.html(lambda: macros("banner").byline(byline())),
        "reading-cost": view.html(lambda: escape(byline().cost)),
        "reading-action": view.html(lambda: macros("banner").action(byline(), state.start.run_id)),
        "reading-trouble": view.html(lambda: macros("banner").trouble(byline())),
        **view.charts(positions=lambda: positions_chart(state, reading, view.theme, scales)),
    }

    def position(agent: str) -> str:
        return _position(state, reading, trajectories().get(agent))

    for index, agent in enumerate(state.names):
        parts[f"position-{index}"] = view.html(partial(position, agent))
    if state.final:
        parts["final"] = view.contain(
            "formatting this answer and crediting its ideas",
            partial(_final_answer, view, state, reading),
            partial(macros("faults").final, state),
        )
    return parts


def _position(state: RunState, reading: Reading, trajectory: Trajectory | None) -> str:
    """Draws an agent's position. While no answer has a known one, the cards say nothing of any."""
    if trajectory is None or len(state.names) == 1 or not any(each.held_by for each in reading.positions):
        return ""
    notes, agent, step = reading.notes, trajectory.agent, state.steps[-1]
    latest = (agent, max(trajectory.positions))
    is_being_read = notes is not None and notes.is_under_way and latest not in notes.by_text
    is_revising = state.status == "running" and step.gives_answers and agent in step.waiting_for
    return Markup(macros("cards").position(trajectory, is_being_read, is_revising))


def _final_answer(view: Drawing, state: RunState, reading: Reading) -> Markup:
    assert state.final
    call = state.steps[-1].writing.get(state.presenter) if state.presenter else None
    draw = partial(macros("final").final, state, final_heading(state), not_presented(state.final), call)
    if view.abridged:
        return Markup(draw(macros("words").beginning(state.final.text)))
    if credited := with_credits(state, reading):
        return Markup(draw(credited, has_margin=True))
    return Markup(draw(render(state.final.text)))
