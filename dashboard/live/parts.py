"""Renders a run's state as named parts of the page: HTML for each slot, and a figure for each chart."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dashboard.live.cards import card_for
from dashboard.rendering import macros
from massgen_core.analysis.activity import activity, draft, models_in_progress, progress_text
from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.fairness import fairness
from massgen_core.analysis.narration import narrate, story
from massgen_core.analysis.wording import step_title
from massgen_core.charts.agreement import agreement_chart
from massgen_core.charts.borrowing import borrowing_chart
from massgen_core.charts.fairness import fairness_chart
from massgen_core.charts.style import Theme
from massgen_core.charts.timeline import timeline_chart
from massgen_core.charts.votes import backing_chart, rounds_chart
from massgen_core.marking import marked
from massgen_core.models.local.files import is_small
from massgen_core.protocol.state import Call, RunState
from massgen_core.protocol.turns import written

Parts = dict[str, Any]

_SLOW_AFTER_S = 5


class RunView:
    """Remembers what it rendered, so that a new token costs only the text it belongs to."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._html = macros("run")
        self._kept: dict[str, tuple[object, Parts]] = {}

    def parts(self, state: RunState, replayed: bool) -> Parts:
        """`replayed` marks an earlier moment, at which there is nothing to stop or skip."""
        step = state.steps[-1] if state.steps else None
        cast = tuple((agent.name, agent.backend.model) for agent in state.team.agents)
        decided = (state.winner, bool(state.final), state.removed)
        moment = (cast, replayed, state.status, len(state.steps), step and len(step.outcomes), decided)
        return {
            **self._once(
                "frame", cast, lambda: {"frame": self._html.frame(state, _weak_judge(state), _swapped(state))}
            ),
            **self._once("moment", moment, lambda: self._at_moment(state, replayed)),
            **self._once("second", (moment, int(state.updated_at)), lambda: self._at_second(state)),
            **self._streaming(state, replayed),
        }

    def _once(self, name: str, key: object, make: Callable[[], Parts]) -> Parts:
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = (key, make())
        return self._kept[name][1]

    def _at_moment(self, state: RunState, replayed: bool) -> Parts:
        """What changes only when an answer, a vote or a decision lands."""
        html, theme, seats = self._html, self._theme, _seats(state)
        borrowing, audit = trace_run(state), fairness(state)
        stage = "final" if state.winner else "vote" if state.steps and state.steps[-1].is_vote else "write"
        parts = {
            "scene": {"stage": stage, "writing": state.status == "running"},
            "actions": html.actions(state, replayed),
            "steps": html.steps(_steps(state)),
            "narration": html.line(narrate(state), seats),
            "story": html.story(story(state), seats),
            "fairness": html.fairness(audit, state.names, seats) if audit else "",
            "fairness-flag": " ⚠" if audit and audit.warnings else "",
            "chart-borrowing": asdict(borrowing_chart(state, borrowing, theme)),
            "chart-agreement": asdict(agreement_chart(state, theme)),
            "chart-rounds": asdict(rounds_chart(state, theme)),
            "chart-backing": asdict(backing_chart(state, theme)),
            "chart-fairness": asdict(fairness_chart(state, audit, theme)),
        }
        if state.final and borrowing.final:
            credits, names = authorship(borrowing.final), state.names
            text = marked(
                state.final.text, credits, lambda c, words: html.credited(words, c, names[c.author], seats[c.author])
            )
            parts["final"] = html.final(state, seats, _presenting(state), text, credits.shares, credits.common)
        for agent, seat in seats.items():
            card = card_for(state, agent)
            parts |= {f"versions-{seat}": html.versions(card), f"vote-{seat}": html.card_foot(card, seats)}
        return parts

    def _at_second(self, state: RunState) -> Parts:
        return {"meter": self._html.meter(state), "chart-timeline": asdict(timeline_chart(state, self._theme))}

    def _streaming(self, state: RunState, replayed: bool) -> Parts:
        html, seats = self._html, _seats(state)
        parts = {"notices": html.notices(state, [(progress_text(p), p) for p in models_in_progress(state)])}
        if not state.final:
            presenting = _presenting(state)
            parts["final"] = html.final_to_come(state, seats, presenting, written(presenting) if presenting else "")
        for agent, seat in seats.items():
            call, doing = draft(state, agent), activity(state, agent)
            parts[f"badge-{seat}"] = html.badge(doing)
            parts[f"help-{seat}"] = html.card_help(
                agent, doing, not replayed and _can_skip(state, agent), len(state.steps) - 1
            )
            parts[f"draft-{seat}"] = html.draft(call, written(call), state.status == "running") if call else ""
        return parts


def _presenting(state: RunState) -> Call | None:
    return next((call for step in state.steps[-1:] if step.kind == "present" for call in step.calls.values()), None)


def _swapped(state: RunState) -> dict[str, str]:
    """The earlier model of each agent that a what-if gave another."""
    pairs = zip(state.start.team.agents, state.team.agents, strict=True)
    return {old.id: old.backend.model for old, new in pairs if old.backend.model != new.backend.model}


def _seats(state: RunState) -> dict[str, int]:
    return {agent: seat for seat, agent in enumerate(state.names)}


def _weak_judge(state: RunState) -> bool:
    return any(agent.backend.type == "local" and is_small(agent.backend.model) for agent in state.team.agents)


def _steps(state: RunState) -> list[tuple[str, str]]:
    """Each step's title, and whether it is done, current or ahead."""
    titles = [step_title(step) for step in state.steps if step.kind != "present"] or ["First answers"]
    if state.winner:
        return [*((title, "done") for title in titles), ("Final answer", "current")]
    ahead = ["First vote"] if len(titles) == 1 and len(state.names) > 1 else []
    ahead = [*ahead, "Final answer"] if state.status == "running" else []
    return [
        *((title, "done") for title in titles[:-1]),
        (titles[-1], "current"),
        *((title, "ahead") for title in ahead),
    ]


def _can_skip(state: RunState, agent: str) -> bool:
    """An agent is slow once the others have had to wait for it a while."""
    if state.status != "running" or not state.steps or not state.standing or agent not in state.steps[-1].waiting_for:
        return False
    step = state.steps[-1]
    others = [call.ended_at for call in step.calls.values() if call.agent in step.outcomes and call.ended_at]
    waited_s = state.updated_at - min(others) if others else (state.updated_at - step.started_at) / 6
    return waited_s >= _SLOW_AFTER_S
