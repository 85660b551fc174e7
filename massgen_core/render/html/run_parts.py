"""Renders a run's state as named parts of the page: HTML for each slot, and a figure for each chart."""

from dataclasses import replace
from functools import cache, partial

from markupsafe import Markup

from massgen_core.analysis.activity import preparation
from massgen_core.analysis.authorship import Authorship, Credit, authorship
from massgen_core.analysis.borrowing import Borrowing, Tracer
from massgen_core.analysis.duration import expected_duration
from massgen_core.analysis.fairness import fairness
from massgen_core.analysis.notes import Notes
from massgen_core.findings.run.narration import narrate, story
from massgen_core.models.local.files import is_small
from massgen_core.protocol.state import Call, RunState
from massgen_core.protocol.turns import written
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.borrowing import borrowing_chart
from massgen_core.render.charts.fairness import fairness_chart
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.render.charts.timeline import timeline_chart
from massgen_core.render.charts.votes import backing_chart, rounds_chart
from massgen_core.render.html.built import exhibits
from massgen_core.render.html.card_parts import CardParts
from massgen_core.render.html.credits import marked
from massgen_core.render.html.drawing import Drawing
from massgen_core.render.html.drawing import Parts as Parts
from massgen_core.render.html.reading_parts import ReadingParts
from massgen_core.render.html.scene import scene, step_list
from massgen_core.render.html.templates import SHARED
from massgen_core.text.formats import basename

_LONG_CHARS = 150_000
_LOADING = Chart("Loading…")


class RunView:
    """Remembers what it rendered of one run, so that a new token costs only the text it belongs to.

    Each part is drawn through `Faults`, with the analysis under it, so that one that raises leaves the others whole.
    """

    def __init__(
        self, theme: Theme, charts: bool = True, tracers: dict[bool, Tracer] | None = None, glance: bool = False
    ) -> None:
        """Views of one run that take turns can share their `tracers`: one for before a what-if, and one for after.

        A `glance` has only what can be seen as the page opens. It is for a run that `is_long`, until a whole view is
        ready: each answer stops after a screenful, no wording is traced, and what is missing says that it is loading.
        """
        self._theme = theme
        self._glance = glance
        self._tracers = {} if tracers is None else tracers
        drawing = Drawing(charts)
        self._once, self._html, self._charts = drawing.once, drawing.html, drawing.charts
        self._faults = drawing.faults
        self._cards = CardParts(drawing, glance)
        self._reading = ReadingParts(drawing, theme, glance)
        self._page = SHARED.macros("run")
        self._final = SHARED.macros("final")
        self._words = SHARED.macros("words")
        self._stand_ins = SHARED.macros("faults")

    def parts(self, state: RunState, replayed: bool, scales: Scales = OWN_SCALES, notes: Notes | None = None) -> Parts:
        """`replayed` marks an earlier moment, at which there is nothing to stop or skip.

        `notes` may cover more than `state` does. Nothing is shown of any later text.
        """
        sizes = replace(scales, seconds=0)
        cast = tuple((agent.name, agent.backend.model) for agent in state.team.agents)
        standing = (cast, state.status, state.winner, bool(state.final), state.removed, sizes)
        answers = (standing, _writing_done(state))
        outcomes = len(state.steps[-1].outcomes) if state.steps else 0
        moment = (standing, replayed, len(state.steps), outcomes)
        second = int(state.updated_at)
        timed = (moment if replayed else standing, second, scales.seconds)

        parts: Parts = {"frame": self._once("frame", cast, lambda: self._frame(state))}
        parts |= self._once("answers", answers, lambda: self._at_answer(state, sizes))
        parts |= self._once(
            "reading",
            (answers, notes, replayed),
            lambda: self._reading.parts(state, notes, colour_indexes_of(state), replayed, sizes),
        )
        parts |= self._once("moment", moment, lambda: self._at_moment(state, replayed, sizes))
        parts |= self._once("second", timed, lambda: self._at_second(state, scales))
        parts["meter"] = self._html("meter", (moment, second), lambda: self._page.meter(state))
        parts |= self._at_token(state, replayed)
        # Last, so that it can tell of a fault in any of the others.
        notices = self._faults.html(lambda: self._notices(state, replayed))
        parts["notices"] = self._faults.notice + notices
        return parts

    def borrowing_part(self, state: RunState, scales: Scales = OWN_SCALES) -> Parts:
        """The one chart in view that a glance lacks."""
        return self._charts(borrowing=lambda: borrowing_chart(state, self._borrowing(state), self._theme, scales))

    def _frame(self, state: RunState) -> str:
        return self._faults.contain(
            "laying out this page",
            lambda: str(self._page.frame(state, _small_models(state), _swapped(state))),
            partial(self._stand_ins.frame, state),
        )

    def _at_answer(self, state: RunState, scales: Scales) -> Parts:
        """What changes only when an answer or a decision lands."""
        if self._glance:
            parts = self._charts(borrowing=lambda: _LOADING, agreement=lambda: _LOADING)
        else:
            parts = self.borrowing_part(state, scales)
            parts |= self._charts(agreement=lambda: agreement_chart(state, self._theme))
        parts["built"] = self._faults.html(
            lambda: SHARED.macros("built").built(state, exhibits(state), colour_indexes_of(state))
        )
        parts["wording"] = self._faults.html(partial(self._reused_wording, state))
        return parts

    def _borrowing(self, state: RunState) -> Borrowing:
        changed = state.change is not None
        if changed not in self._tracers:
            self._tracers[changed] = Tracer(state)
        return self._tracers[changed].borrowing(state)

    def _reused_wording(self, state: RunState) -> str:
        """The final answer's second view."""
        if state.final is None or len(state.names) == 1:
            return ""
        if self._glance:
            return Markup(self._words.beginning(""))
        traced = self._borrowing(state).final
        assert traced
        credits = authorship(traced)
        return Markup(self._final.wording(credited_text(state, credits), any(credits.credits)))

    def _at_moment(self, state: RunState, replayed: bool, scales: Scales) -> Parts:
        """What changes with each vote too."""
        colour_indexes = colour_indexes_of(state)
        step = state.steps[-1] if state.steps else None
        # Some parts change only as a step begins, gets its first outcome, or ends.
        phase = (state.roster, state.status, state.winner, bool(state.final), len(state.steps))
        begun = step is not None and bool(step.answers or step.votes)
        ended = step is not None and not step.waiting_for
        parts = {
            "scene": scene(state),
            "actions": self._faults.html(lambda: self._page.actions(state, replayed)),
            "steps": self._html("steps", phase, lambda: self._page.steps(step_list(state))),
            "narration": self._faults.html(lambda: self._words.line(narrate(state), colour_indexes)),
            "story": self._html("story", (phase, ended), lambda: self._story(state, colour_indexes)),
            **self._votes(state, colour_indexes, scales),
        }
        for agent, colour_index in colour_indexes.items():
            finished = step is not None and agent in step.outcomes
            draw = partial(self._cards.settled, state, agent, colour_indexes)
            parts |= self._once(f"card-{colour_index}", (phase, begun, finished), draw)
        return parts

    def _votes(self, state: RunState, colour_indexes: dict[str, int], scales: Scales) -> Parts:
        """The panel on how they voted."""
        audit = cache(partial(fairness, state))

        def findings() -> str:
            found = audit()
            return self._page.fairness(found, state.names, colour_indexes) if found else ""

        def flag() -> str:
            found = audit()
            return " ⚠" if found and found.warnings else ""

        charts = self._charts(
            rounds=lambda: rounds_chart(state, self._theme, scales),
            backing=lambda: backing_chart(state, self._theme, scales),
            fairness=lambda: fairness_chart(state, audit(), self._theme, scales),
        )
        return {
            "fairness": self._faults.html(findings),
            # The flag is in a tab's title, which has no room for a sentence.
            "fairness-flag": self._faults.contain("checking the vote's fairness", flag, lambda _: ""),
            **charts,
        }

    def _story(self, state: RunState, colour_indexes: dict[str, int]) -> Markup:
        chapters = [
            self._once(
                f"chapter-{at}", (chapter, colour_indexes), partial(self._page.chapter, at, *chapter, colour_indexes)
            )
            for at, chapter in enumerate(story(state))
        ]
        return Markup(self._page.story(chapters))

    def _at_second(self, state: RunState, scales: Scales) -> Parts:
        """What changes with the clock."""
        return self._charts(timeline=lambda: timeline_chart(state, self._theme, scales))

    def _at_token(self, state: RunState, replayed: bool) -> Parts:
        """What can change with any event."""
        colour_indexes = colour_indexes_of(state)
        parts: Parts = {}
        if not state.final:
            parts["final"] = self._final_to_come(state, colour_indexes)
        for agent, colour_index in colour_indexes.items():
            parts |= self._cards.live(state, agent, colour_index, replayed)
        return parts

    def _final_to_come(self, state: RunState, colour_indexes: dict[str, int]) -> str:
        call = _presenting(state)
        if call is None:
            return self._faults.html(lambda: self._final.final_to_come(state, colour_indexes, None, ""))
        return self._faults.answer(
            lambda: self._final.final_to_come(state, colour_indexes, call, written(call)), call.text
        )

    def _notices(self, state: RunState, replayed: bool) -> Markup:
        expected = ""
        if state.status == "running" and not replayed:
            expected = self._once("expected", state.team, partial(expected_duration, state.team))
        return Markup(self._page.notices(state, preparation(state), expected))


def credited_text(state: RunState, credits: Authorship) -> Markup:
    """The final answer, with each passage of reused wording in the colour of the agent that first used it."""
    assert state.final
    html = SHARED.macros("final")
    names = state.names
    colour_indexes = colour_indexes_of(state)

    def mark(credit: Credit, words: str) -> Markup:
        return Markup(html.credited(words, credit, names[credit.author], colour_indexes[credit.author]))

    return marked(state.final.text, credits, mark)


def is_long(state: RunState) -> bool:
    """Whether formatting all its answers would keep a reader waiting."""
    return sum(len(answer.text) for answer in (*state.answers, state.final) if answer) > _LONG_CHARS


def colour_indexes_of(state: RunState) -> dict[str, int]:
    return {agent: colour_index for colour_index, agent in enumerate(state.names)}


def weak_judge(state: RunState) -> bool:
    return bool(_small_models(state))


def _small_models(state: RunState) -> list[str]:
    local = [agent.backend.model for agent in state.team.agents if agent.backend.type == "local"]
    return list(dict.fromkeys(basename(model) for model in local if is_small(model)))


def _writing_done(state: RunState) -> tuple[int, int] | None:
    """The latest writing step, and how many agents have finished it."""
    for step in reversed(state.steps):
        if not step.is_vote:
            return step.index, len(step.outcomes)
    return None


def _presenting(state: RunState) -> Call | None:
    return state.steps[-1].writing.get(state.presenter) if state.presenter else None


def _swapped(state: RunState) -> dict[str, str]:
    """The earlier model of each agent that a what-if gave another."""
    pairs = zip(state.start.team.agents, state.team.agents, strict=True)
    return {old.id: old.backend.model for old, new in pairs if old.backend.model != new.backend.model}
