"""The parts of a run's page that come from its reading: the banner, the positions, the ideas and the credits."""

from functools import cache, partial

from markupsafe import Markup

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.stands import Stand, stands_of
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.positions import positions_chart
from massgen_core.render.charts.style import Scales, Theme
from massgen_core.render.html.byline import byline_of
from massgen_core.render.html.drawing import Drawing, Parts
from massgen_core.render.html.ideas import idea_table
from massgen_core.render.html.margin import with_credits
from massgen_core.render.html.outcome import outcome_of
from massgen_core.render.html.templates import SHARED
from massgen_core.text.markdown import render


class ReadingParts:
    def __init__(self, drawing: Drawing, theme: Theme, glance: bool) -> None:
        self._drawing = drawing
        self._faults = drawing.faults
        self._theme = theme
        self._glance = glance
        self._banner = SHARED.macros("banner")
        self._cards = SHARED.macros("cards")
        self._ideas = SHARED.macros("ideas")
        self._final = SHARED.macros("final")
        self._words = SHARED.macros("words")
        self._stand_ins = SHARED.macros("faults")

    def parts(
        self, state: RunState, notes: Notes | None, colour_indexes: dict[str, int], replayed: bool, scales: Scales
    ) -> Parts:
        """They change only with an answer, a decision or the notes."""
        reading = self._faults.contain(
            "working out the positions and ideas", partial(reading_of, state, notes), lambda _: Reading()
        )
        html = self._faults.html
        stands = cache(partial(stands_of, state, reading))
        byline = cache(partial(byline_of, state, reading, replayed))
        parts: Parts = {
            "banner": html(partial(self._outcome, state, reading, colour_indexes)),
            "ideas": html(lambda: self._ideas.table(idea_table(state, reading, replayed), state, colour_indexes)),
            "byline": html(lambda: self._banner.byline(byline())),
            "reading-cost": html(lambda: self._banner.cost(byline())),
            "reading-action": html(lambda: self._banner.action(byline(), state.start.run_id)),
            "reading-trouble": html(lambda: self._banner.trouble(byline())),
            **self._drawing.charts(positions=lambda: positions_chart(state, reading, self._theme, scales)),
        }

        def position(agent: str) -> str:
            return self._position(state, reading, stands().get(agent))

        for agent, colour_index in colour_indexes.items():
            parts[f"position-{colour_index}"] = html(partial(position, agent))
        if state.final:
            parts["final"] = self._faults.contain(
                "formatting this answer and crediting its ideas",
                partial(self._final_answer, state, reading, colour_indexes),
                partial(self._stand_ins.final, state),
            )
        return parts

    def _outcome(self, state: RunState, reading: Reading, colour_indexes: dict[str, int]) -> str:
        if state.status == "running":
            return ""
        return Markup(self._banner.banner(outcome_of(state, reading), colour_indexes))

    def _position(self, state: RunState, reading: Reading, stand: Stand | None) -> str:
        """While no answer has a known position, the cards say nothing of any."""
        if stand is None or len(state.names) == 1 or not any(each.held_by for each in reading.positions):
            return ""
        notes = reading.notes
        latest = (stand.agent, state.standing[stand.agent].version)
        is_being_read = notes is not None and notes.is_under_way and latest not in notes.by_text
        step = state.steps[-1]
        is_revising = state.status == "running" and step.gives_answers and stand.agent in step.waiting_for
        return Markup(self._cards.position(stand, is_being_read, is_revising))

    def _final_answer(self, state: RunState, reading: Reading, colour_indexes: dict[str, int]) -> Markup:
        assert state.final
        call = state.steps[-1].writing.get(state.presenter) if state.presenter else None
        draw = partial(self._final.final, state, colour_indexes, call)
        if self._glance:
            return Markup(draw(self._words.beginning(state.final.text)))
        if credited := with_credits(state, reading, colour_indexes):
            return Markup(draw(credited, has_margin=True))
        return Markup(draw(render(state.final.text)))
