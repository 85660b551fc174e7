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
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.render.html.banner import pause_banner
from massgen_core.render.html.built import previews
from massgen_core.render.html.card_parts import live_card, settled_card
from massgen_core.render.html.conversation import conversation_html, probe_offers, probes_html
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
        self,
        theme: Theme,
        charts: bool = True,
        tracers: list[Tracer] | None = None,
        abridged: bool = False,
        details: bool = True,
    ) -> None:
        """Makes a view. Those of one run that take turns can share `tracers`, which holds its tracer once there is one.

        An `abridged` view stands in for a run that `is_long`, until a whole view is ready. Each answer stops after a
        screenful, no wording is traced, and what is missing says that it is loading.
        """
        super().__init__(theme, charts, abridged)
        self._tracers = [] if tracers is None else tracers
        self._has_details = details

    def parts(self, state: RunState, replayed: bool, scales: Scales = OWN_SCALES, notes: Notes | None = None) -> Parts:
        """Draws every part. `replayed` marks an earlier moment, at which there is nothing to stop or skip.

        `notes` may cover more than `state` does. Nothing is shown of any later text.
        """
        sizes = replace(scales, seconds=0)
        agents = tuple((agent.name, agent.backend.model) for agent in state.team.agents)
        standing = (
            agents,
            state.status,
            state.winner,
            bool(state.final),
            state.removed,
            sizes,
            state.pause,
            state.notes,
        )
        answers = (standing, _writing_done(state))
        outcomes = len(state.steps[-1].outcomes) if state.steps else 0
        moment = (standing, replayed, len(state.steps), outcomes)
        second = int(state.updated_at)

        parts: Parts = {"frame": self.once("frame", agents, lambda: self._frame(state))}
        parts |= self.once("answers", answers, lambda: self._at_answer(state))
        reading = self.once("read", (answers, notes), partial(contained_reading, self, state, notes))
        read = partial(self._at_reading, state, reading, replayed, sizes)
        parts |= self.once("reading", (answers, notes, replayed, state.inquiries.polls), read)
        asked = partial(self._at_inquiry, state, reading, replayed)
        parts |= self.once("inquiries", (answers, notes, replayed, state.inquiries.asked), asked)
        parts |= self.once("moment", moment, lambda: self._at_moment(state, replayed, sizes))
        if state.pause and not replayed:
            parts["banner"] = self.html_once("pause", (moment, notes), partial(pause_banner, state, reading))
        if self._has_details:
            timed = (moment if replayed else standing, second, scales.seconds)
            parts |= self.detail_parts(state, scales, (answers, moment, timed))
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

    def detail_parts(
        self, state: RunState, scales: Scales = OWN_SCALES, keys: tuple[object, object, object] = (None, None, None)
    ) -> Parts:
        """Draws the word overlap, the fairness figures and the timeline, each again only when its key has changed."""
        overlap = partial(self.charts, agreement=partial(agreement_chart, state, self.theme))
        timeline = partial(self.charts, timeline=partial(timeline_chart, state, self.theme, scales))
        audit = partial(self._fairness, state, scales)
        return {
            **self.once("overlap", keys[0], overlap),
            **self.once("audit", keys[1], audit),
            **self.once("timeline", keys[2], timeline),
        }

    def _at_reading(self, state: RunState, reading: Reading, replayed: bool, scales: Scales) -> Parts:
        chart = self._evolution(state, reading, scales, is_traced=not self.abridged)
        return reading_parts(self, state, reading, replayed) | chart

    def _at_inquiry(self, state: RunState, reading: Reading, replayed: bool) -> Parts:
        """Draws the probes. A replay also has the conversation so far, which is otherwise beside the run."""
        offers = (
            {} if replayed else self.contain("offering a probe", partial(probe_offers, state, reading), lambda _: {})
        )
        return {
            "said": self.html(partial(conversation_html, state)) if replayed else "",
            "probes": self.html(partial(probes_html, state, reading, is_live=not replayed)),
            **{f"probe-{index}": offers.get(agent, "") for index, agent in enumerate(state.names)},
        }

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
        return {
            "built": self.html(lambda: macros("built").built(state, previews(state))),
            "wording": self.html(partial(self._reused_wording, state)),
        }

    def _borrowing(self, state: RunState) -> Borrowing:
        if not self._tracers:
            self._tracers.append(Tracer(state))
        return self._tracers[0].borrowing(state)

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
        phase = (state.roster, state.shown_status, state.winner, bool(state.final), len(state.steps))
        begun = step is not None and bool(step.answers or step.votes)
        ended = step is not None and not step.waiting_for
        parts = {
            "scene": scene(state),
            "what-if": escape(question(state)) if state.start.branch and state.status == "running" else "",
            "actions": self.html(lambda: macros("run").actions(state, replayed)),
            "steps": self.html_once("steps", phase, lambda: macros("run").steps(step_list(state))),
            "narration": self.html(lambda: macros("words").sentence(narrate(state))),
            "story": self.html_once("story", (phase, ended), lambda: self._story(state)),
            "vote-warnings": self.html(lambda: macros("run").vote_warnings(fairness(state))),
            **self.charts(rounds=lambda: rounds_chart(state, self.theme, scales)),
        }
        for index, agent in enumerate(state.names):
            finished = step is not None and agent in step.outcomes
            draw = partial(settled_card, self, state, agent, index)
            parts |= self.once(f"card-{index}", (phase, begun, finished), draw)
        return parts

    def _fairness(self, state: RunState, scales: Scales) -> Parts:
        audit = cache(partial(fairness, state))
        chart = self.charts(fairness=lambda: fairness_chart(state, audit(), self.theme, scales))
        return chart | {"fairness": self.html(lambda: macros("run").fairness(audit(), state))}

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
        if state.shown_status == "running" and not replayed:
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
