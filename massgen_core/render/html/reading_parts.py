"""The parts of a run's page that come from its reading: the banner, the positions, the ideas and the credits."""

from functools import cache, partial

from markupsafe import Markup, escape

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.positions import Trajectory, trajectories_of
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.record import not_presented
from massgen_core.findings.run.account import run_findings
from massgen_core.findings.run.cards import summaries
from massgen_core.findings.run.conclusion import final_heading
from massgen_core.findings.run.room import option_title, room
from massgen_core.protocol.state import RunState
from massgen_core.render.html.banner import banner_of, byline_of, foot_of
from massgen_core.render.html.drawing import Drawing, Parts, macros
from massgen_core.render.html.ideas import idea_table
from massgen_core.render.html.margin import with_credits
from massgen_core.text.markdown import render


def contained_reading(view: Drawing, state: RunState, notes: Notes | None) -> Reading:
    return view.contain("working out the positions and ideas", partial(reading_of, state, notes), lambda _: Reading())


def reading_parts(view: Drawing, state: RunState, reading: Reading, replayed: bool) -> Parts:
    """Draws the parts that change only with an answer, a decision or the notes."""
    trajectories = cache(partial(trajectories_of, state, reading))
    findings = cache(partial(run_findings, state, reading))
    has_ended = state.status != "running"
    byline = cache(partial(byline_of, state, reading, replayed))
    parts: Parts = {
        "banner": view.html(lambda: macros("banner").banner(banner_of(state, findings()))) if has_ended else "",
        "foot": view.html(lambda: macros("words").sentence(foot_of(findings()))) if has_ended else "",
        "ideas": view.html(lambda: macros("ideas").table(idea_table(state, reading, replayed), state)),
        "room": view.html(partial(_room, state, reading)),
        "byline": view.html(lambda: macros("banner").byline(byline())),
        "reading-cost": view.html(lambda: escape(byline().cost)),
        "reading-action": view.html(lambda: macros("banner").action(byline(), state.start.run_id)),
        "reading-trouble": view.html(lambda: macros("banner").trouble(byline())),
    }

    def position(agent: str) -> str:
        return _position(view, state, trajectories().get(agent))

    for index, agent in enumerate(state.names):
        parts[f"position-{index}"] = view.html(partial(position, agent))
    if state.final:
        parts["final"] = view.contain(
            "formatting this answer and crediting its ideas",
            partial(_final_answer, view, state, reading),
            partial(macros("faults").final, state),
        )
    return parts


def _room(state: RunState, reading: Reading) -> str:
    found = room(state, reading)
    return macros("conversation").room(found, state, partial(option_title, state, reading)) if found else ""


def _position(view: Drawing, state: RunState, way: Trajectory | None) -> str:
    """Draws the head of an agent's card, in its own words."""
    if way is None or len(state.names) == 1:
        return ""
    step = state.steps[-1]
    is_revising = state.status == "running" and step.gives_answers and way.agent in step.waiting_for
    labels = [position and position.label for position in way.positions.values()]
    return view.once(
        f"position-{way.agent}",
        (way.words, way.reasons, way.held, labels, is_revising, state.winner, state.roster),
        lambda: Markup(macros("cards").position(summaries(state, way), max(way.words), is_revising)),
    )


def _final_answer(view: Drawing, state: RunState, reading: Reading) -> Markup:
    assert state.final
    call = state.steps[-1].writing.get(state.presenter) if state.presenter else None
    draw = partial(macros("final").final, state, final_heading(state), not_presented(state.final), call)
    if view.abridged:
        return Markup(draw(macros("words").beginning(state.final.text)))
    if credited := with_credits(state, reading):
        return Markup(draw(credited, has_margin=True))
    return Markup(draw(render(state.final.text)))
