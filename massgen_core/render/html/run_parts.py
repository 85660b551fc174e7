"""Renders a run's state as named parts of the page: HTML for each slot, and a figure for each chart."""

from dataclasses import replace
from functools import cache, partial

from markupsafe import Markup, escape

from massgen_core.analysis.authorship import Authorship, Credit, authorship
from massgen_core.analysis.borrowing import Borrowing, Tracer
from massgen_core.analysis.duration import expected_duration
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.what_if import swapped_models
from massgen_core.findings.run.activity import preparation
from massgen_core.findings.run.conclusion import final_heading, why_no_final
from massgen_core.findings.run.cost import meter
from massgen_core.findings.run.fairness import fairness, small_models, weak_judges
from massgen_core.findings.run.gist import origin
from massgen_core.findings.run.phrases import name
from massgen_core.findings.run.progress import narrate, story
from massgen_core.findings.run.what_if import question
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.fairness import fairness_chart
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.render.charts.timeline import timeline_chart
from massgen_core.render.charts.votes import backing_chart, rounds_chart
from massgen_core.render.html.built import previews
from massgen_core.render.html.card_parts import live_card, settled_card
from massgen_core.render.html.credits import marked
from massgen_core.render.html.drawing import Drawing, Parts, macros
from massgen_core.render.html.reading_parts import contained_reading, reading_parts
from massgen_core.render.html.scene import scene, step_list

_LONG_CHARS = 150_000
_LOADING = Chart("Loading…")


class RunView(Drawing):
    """Remembers what it rendered of one run, so that a new token costs only the text it belongs to.

    Each part is drawn through `Faults`, with the analysis under it, so that one that raises leaves the others whole.
    """

    def __init__(
        self, theme: Theme, charts: bool = True, tracers: dict[bool, Tracer] | None = None, abridged: bool = False
    ) -> None:
        """Makes a view. Those of one run that take turns can share their `tracers`, before and after a what-if.

        An `abridged` view stands in for a run that `is_long`, until a whole view is ready. Each answer stops after a
        screenful, no wording is traced, and what is missing says that it is loading.
        """
        super().__init__(theme, charts, abridged)
        self._tracers = {} if tracers is None else tracers

    def parts(self, state: RunState, replayed: bool, scales: Scales = OWN_SCALES, notes: Notes | None = None) -> Parts:
        """Draws every part. `replayed` marks an earlier moment, at which there is nothing to stop or skip.

        `notes` may cover more than `state` does. Nothing is shown of any later text.
        """
        sizes = replace(scales, seconds=0)
        agents = tuple((agent.name, agent.backend.model) for agent in state.team.agents)
        standing = (agents, state.status, state.winner, bool(state.final), state.removed, sizes)
        answers = (standing, _writing_done(state))
        outcomes = len(state.steps[-1].outcomes) if state.steps else 0
        moment = (standing, replayed, len(state.steps), outcomes)
        second = int(state.updated_at)
        timeline = partial(timeline_chart, state, self.theme, scales)
        timed = (moment if replayed else standing, second, scales.seconds)

        parts: Parts = {"frame": self.once("frame", agents, lambda: self._frame(state))}
        parts |= self.once("answers", answers, lambda: self._at_answer(state))
        read = partial(self._at_reading, state, notes, replayed, sizes)
        parts |= self.once("reading", (answers, notes, replayed), read)
        parts |= self.once("moment", moment, lambda: self._at_moment(state, replayed, sizes))
        parts |= self.once("second", timed, lambda: self.charts(timeline=timeline))
        parts["meter"] = self.html_once("meter", (moment, second), lambda: escape(meter(state)))
        if not state.final:
            parts["final"] = self._final_to_come(state)
        for index, agent in enumerate(state.names):
            parts |= live_card(self, state, agent, index, replayed)
        # Last, so that it can tell of a fault in any of the others.
        notices = self.html(lambda: self._notices(state, replayed))
        parts["notices"] = self.notice + notices
        return parts

    def evolution_part(self, state: RunState, notes: Notes | None) -> Parts:
        """Draws the one chart in view that an abridged view lacks."""
        return self._evolution(state, contained_reading(self, state, notes), OWN_SCALES, is_traced=True)

    def _at_reading(self, state: RunState, notes: Notes | None, replayed: bool, scales: Scales) -> Parts:
        reading = contained_reading(self, state, notes)
        chart = self._evolution(state, reading, scales, is_traced=not self.abridged)
        return reading_parts(self, state, reading, replayed) | chart

    def _evolution(self, state: RunState, reading: Reading, scales: Scales, is_traced: bool) -> Parts:
        if not is_traced:
            return self.charts(evolution=lambda: _LOADING)
        return self.charts(
            evolution=lambda: evolution_chart(state, reading, self._borrowing(state), self.theme, scales)
        )

    def _frame(self, state: RunState) -> str:
        def draw() -> str:
            warning = weak_judges(small_models(state))
            return str(macros("run").frame(state, origin(state), warning, swapped_models(state)))

        return self.contain("laying out this page", draw, partial(macros("faults").frame, state))

    def _at_answer(self, state: RunState) -> Parts:
        """Draws what changes only when an answer or a decision lands."""
        parts = self.charts(agreement=lambda: _LOADING if self.abridged else agreement_chart(state, self.theme))
        parts["built"] = self.html(lambda: macros("built").built(state, previews(state)))
        parts["wording"] = self.html(partial(self._reused_wording, state))
        return parts

    def _borrowing(self, state: RunState) -> Borrowing:
        changed = state.change is not None
        if changed not in self._tracers:
            self._tracers[changed] = Tracer(state)
        return self._tracers[changed].borrowing(state)

    def _reused_wording(self, state: RunState) -> str:
        """Draws the final answer's second view."""
        if state.final is None or len(state.names) == 1:
            return ""
        if self.abridged:
            return Markup(macros("words").beginning(""))
        traced = self._borrowing(state).final
        assert traced
        credits = authorship(traced)
        return Markup(macros("final").wording(credited_text(state, credits), any(credits.credits)))

    def _at_moment(self, state: RunState, replayed: bool, scales: Scales) -> Parts:
        """Draws what changes with each vote too."""
        step = state.steps[-1] if state.steps else None
        # Some parts change only as a step begins, gets its first outcome, or ends.
        phase = (state.roster, state.status, state.winner, bool(state.final), len(state.steps))
        begun = step is not None and bool(step.answers or step.votes)
        ended = step is not None and not step.waiting_for
        parts = {
            "scene": scene(state),
            "what-if": escape(question(state)) if state.start.branch and state.status == "running" else "",
            "actions": self.html(lambda: macros("run").actions(state, replayed)),
            "steps": self.html_once("steps", phase, lambda: macros("run").steps(step_list(state))),
            "narration": self.html(lambda: macros("words").sentence(narrate(state))),
            "story": self.html_once("story", (phase, ended), lambda: self._story(state)),
            **self._votes(state, scales),
        }
        for index, agent in enumerate(state.names):
            finished = step is not None and agent in step.outcomes
            draw = partial(settled_card, self, state, agent, index)
            parts |= self.once(f"card-{index}", (phase, begun, finished), draw)
        return parts

    def _votes(self, state: RunState, scales: Scales) -> Parts:
        """Draws the panel on how they voted."""
        audit = cache(partial(fairness, state))

        def audit_text() -> str:
            found = audit()
            return macros("run").fairness(found, state) if found else ""

        def flag() -> str:
            found = audit()
            return " ⚠" if found and found.warnings else ""

        charts = self.charts(
            rounds=lambda: rounds_chart(state, self.theme, scales),
            backing=lambda: backing_chart(state, self.theme, scales),
            fairness=lambda: fairness_chart(state, audit(), self.theme, scales),
        )
        return {
            "fairness": self.html(audit_text),
            # The flag is in a tab's title, which has no room for a sentence.
            "fairness-flag": self.contain("checking the vote's fairness", flag, lambda _: ""),
            **charts,
        }

    def _story(self, state: RunState) -> Markup:
        chapters = [
            self.once(f"chapter-{at}", chapter, partial(macros("run").chapter, at, *chapter))
            for at, chapter in enumerate(story(state))
        ]
        return Markup(macros("run").story(chapters))

    def _final_to_come(self, state: RunState) -> str:
        call = state.steps[-1].writing.get(state.presenter) if state.presenter else None
        heading = partial(final_heading, state)
        if call is None:
            return self.html(lambda: macros("final").final_to_come(state, heading(), None, why_no_final(state)))
        return self.answer(lambda: macros("final").final_to_come(state, heading(), call, written(call)), call.text)

    def _notices(self, state: RunState, replayed: bool) -> Markup:
        expected = ""
        if state.status == "running" and not replayed:
            expected = self.once("expected", state.team, partial(expected_duration, state.team))
        return Markup(macros("run").notices(state, preparation(state), expected))


def credited_text(state: RunState, credits: Authorship) -> Markup:
    """Draws the final answer, with each passage of reused wording in the colour of the agent that first used it."""
    assert state.final
    html = macros("final")

    def mark(credit: Credit, words: str) -> Markup:
        return Markup(html.credited(words, credit, name(state, credit.author)))

    return marked(state.final.text, credits, mark)


def is_long(state: RunState) -> bool:
    """Tells whether formatting all of a run's answers would keep a reader waiting."""
    return sum(len(answer.text) for answer in (*state.answers, state.final) if answer) > _LONG_CHARS


def _writing_done(state: RunState) -> tuple[int, int] | None:
    """Gives the latest writing step, and how many agents have finished it."""
    for step in reversed(state.steps):
        if not step.is_vote:
            return step.index, len(step.outcomes)
    return None
