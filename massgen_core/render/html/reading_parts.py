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
from massgen_core.render.charts.style import Scales, Theme
from massgen_core.render.html.banner import banner_of, byline_of, foot_of
from massgen_core.render.html.drawing import Drawing, Parts
from massgen_core.render.html.ideas import idea_table
from massgen_core.render.html.margin import with_credits
from massgen_core.render.html.templates import SHARED
from massgen_core.text.markdown import render


class ReadingParts:
    def __init__(self, drawing: Drawing, theme: Theme, abridged: bool) -> None:
        self._drawing = drawing
        self._faults = drawing.faults
        self._theme = theme
        self._abridged = abridged
        self._banner = SHARED.macros("banner")
        self._cards = SHARED.macros("cards")
        self._ideas = SHARED.macros("ideas")
        self._final = SHARED.macros("final")
        self._words = SHARED.macros("words")
        self._stand_ins = SHARED.macros("faults")

    def parts(self, state: RunState, notes: Notes | None, replayed: bool, scales: Scales) -> Parts:
        """Draws the parts, which change only with an answer, a decision or the notes."""
        reading = self._faults.contain(
            "working out the positions and ideas", partial(reading_of, state, notes), lambda _: Reading()
        )
        html = self._faults.html
        trajectories = cache(partial(trajectories_of, state, reading))
        findings = cache(partial(run_findings, state, reading))
        has_ended = state.status != "running"
        byline = cache(partial(byline_of, state, reading, replayed))
        parts: Parts = {
            "banner": html(lambda: self._banner.banner(banner_of(state, findings()))) if has_ended else "",
            "foot": html(lambda: self._words.sentence(foot_of(findings()))) if has_ended else "",
            "ideas": html(lambda: self._ideas.table(idea_table(state, reading, replayed), state)),
            "byline": html(lambda: self._banner.byline(byline())),
            "reading-cost": html(lambda: escape(byline().cost)),
            "reading-action": html(lambda: self._banner.action(byline(), state.start.run_id)),
            "reading-trouble": html(lambda: self._banner.trouble(byline())),
            **self._drawing.charts(positions=lambda: positions_chart(state, reading, self._theme, scales)),
        }

        def position(agent: str) -> str:
            return self._position(state, reading, trajectories().get(agent))

        for index, agent in enumerate(state.names):
            parts[f"position-{index}"] = html(partial(position, agent))
        if state.final:
            parts["final"] = self._faults.contain(
                "formatting this answer and crediting its ideas",
                partial(self._final_answer, state, reading),
                partial(self._stand_ins.final, state),
            )
        return parts

    def _position(self, state: RunState, reading: Reading, trajectory: Trajectory | None) -> str:
        """Draws an agent's position. While no answer has a known one, the cards say nothing of any."""
        if trajectory is None or len(state.names) == 1 or not any(each.held_by for each in reading.positions):
            return ""
        notes, agent, step = reading.notes, trajectory.agent, state.steps[-1]
        latest = (agent, max(trajectory.positions))
        is_being_read = notes is not None and notes.is_under_way and latest not in notes.by_text
        is_revising = state.status == "running" and step.gives_answers and agent in step.waiting_for
        return Markup(self._cards.position(trajectory, is_being_read, is_revising))

    def _final_answer(self, state: RunState, reading: Reading) -> Markup:
        assert state.final
        call = state.steps[-1].writing.get(state.presenter) if state.presenter else None
        draw = partial(self._final.final, state, final_heading(state), not_presented(state.final), call)
        if self._abridged:
            return Markup(draw(self._words.beginning(state.final.text)))
        if credited := with_credits(state, reading):
            return Markup(draw(credited, has_margin=True))
        return Markup(draw(render(state.final.text)))
