"""Renders a run's state as named parts of the page: HTML for each slot, and a figure for each chart."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dashboard.live.cards import card_for
from dashboard.rendering import macros
from massgen_core.analysis.activity import activity, draft, models_in_progress, progress_text
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.narration import narrate
from massgen_core.analysis.wording import step_title
from massgen_core.charts.agreement import agreement_chart
from massgen_core.charts.borrowing import borrowing_chart
from massgen_core.charts.style import Theme
from massgen_core.charts.timeline import timeline_chart
from massgen_core.charts.votes import backing_chart, rounds_chart
from massgen_core.models.local.files import is_small
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written

Parts = dict[str, Any]

_SLOW_AFTER_S = 5


class RunView:
    """Remembers what it rendered, so that a new token costs only the text it belongs to."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._html = macros("run")
        self._kept: dict[str, tuple[object, Parts]] = {}

    def parts(self, state: RunState) -> Parts:
        step = state.steps[-1] if state.steps else None
        moment = (state.status, len(state.steps), step and len(step.outcomes), state.winner, bool(state.final))
        return {
            **self._once("frame", state.start.run_id, lambda: {"frame": self._html.frame(state, _weak_judge(state))}),
            "status": state.status,
            **self._once("moment", moment, lambda: self._at_moment(state)),
            **self._once("second", (moment, int(state.updated_at)), lambda: self._at_second(state)),
            **self._streaming(state),
        }

    def _once(self, name: str, key: object, make: Callable[[], Parts]) -> Parts:
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = (key, make())
        return self._kept[name][1]

    def _at_moment(self, state: RunState) -> Parts:
        """What changes only when an answer, a vote or a decision lands."""
        html, theme, seats = self._html, self._theme, _seats(state)
        parts = {
            "actions": html.actions(state),
            "steps": html.steps(_steps(state)),
            "narration": html.line(narrate(state), seats),
            "chart-borrowing": asdict(borrowing_chart(state, trace_run(state), theme)),
            "chart-agreement": asdict(agreement_chart(state, theme)),
            "chart-rounds": asdict(rounds_chart(state, theme)),
            "chart-backing": asdict(backing_chart(state, theme)),
        }
        for agent, seat in seats.items():
            card = card_for(state, agent)
            parts |= {f"versions-{seat}": html.versions(card), f"vote-{seat}": html.card_foot(card, seats)}
        return parts

    def _at_second(self, state: RunState) -> Parts:
        return {"meter": self._html.meter(state), "chart-timeline": asdict(timeline_chart(state, self._theme))}

    def _streaming(self, state: RunState) -> Parts:
        html, seats = self._html, _seats(state)
        presenting = next(
            (call for step in state.steps[-1:] if step.kind == "present" for call in step.calls.values()), None
        )
        parts = {
            "notices": html.notices(state, [(progress_text(p), p) for p in models_in_progress(state)]),
            "final": html.final(state, seats, presenting, written(presenting) if presenting else ""),
        }
        for agent, seat in seats.items():
            call = draft(state, agent)
            parts[f"badge-{seat}"] = html.badge(activity(state, agent))
            parts[f"help-{seat}"] = html.card_help(
                agent, activity(state, agent), _can_skip(state, agent), len(state.steps) - 1
            )
            parts[f"draft-{seat}"] = html.draft(call, written(call), state.status == "running") if call else ""
        return parts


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
