"""The Compare page's socket: several runs side by side, with their charts on the same scales."""

from collections.abc import Callable
from functools import cache, partial
from string import ascii_uppercase

from starlette.websockets import WebSocket

from dashboard import services
from dashboard.elements import macros
from dashboard.faults import explanation
from dashboard.live.channel import Channel, closing_on_fault, theme_of
from dashboard.live.feed import looks_from
from dashboard.live.followers import follower
from massgen_core.analysis.captions import team_title
from massgen_core.analysis.contrast import Contrast, contrast_of
from massgen_core.analysis.excerpts import as_inline_markdown
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Quote, reading_of
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import Scales, Theme
from massgen_core.render.html.run_parts import Parts, RunView
from massgen_core.store.contrasts import ContrastShelf

MOST_COLUMNS = 4

_SHOWN = ("meter", "narration", "notices", "final", "fairness", "badge-", "draft-", "chart-")


class _Columns:
    def __init__(self, run_ids: list[str], theme: Theme) -> None:
        self._runs = [follower(run_id) for run_id in run_ids]
        self._views = [RunView(theme) for _ in run_ids]

    def render(self) -> Parts:
        found = [(state, run.notes) for run in self._runs if (state := run.now())]
        states = [state for state, _ in found]
        if not states:
            return {}
        html, store = macros("compare"), services.store()
        notes = ContrastShelf(store, (state.start.run_id for state in states)).notes()
        status = status_of(states)
        titles = column_titles(states)
        contrast = cache(partial(contrast_of, states, notes))
        parts = {
            "frame": html.frame(states, titles),
            "scene": {"writing": status == "running"},
            "status": status,
            "actions": html.actions(status),
            "contrast": _contained("comparing the conclusions", lambda: contrast_panel(states, titles, contrast())),
            "differences": _contained("comparing the final answers", partial(html.differences, states, titles)),
        }
        scales = Scales.of(states)
        for number, ((state, own_notes), view) in enumerate(zip(found, self._views, strict=False)):
            for name, part in _column(view, state, own_notes, scales, contrast).items():
                parts[f"{name}-of-{number}"] = part
        return parts


def _column(
    view: RunView, state: RunState, notes: Notes | None, scales: Scales, contrast: Callable[[], Contrast]
) -> Parts:
    try:
        parts = view.parts(state, replayed=False, scales=scales, notes=notes)
    except Exception as error:  # noqa: BLE001  (a column ends here)
        sentence = f"This column cannot be kept up to date just now. {explanation('drawing it', error)}"
        return {"notices": macros("pages").notice("error", sentence)}
    shown = {name: part for name, part in parts.items() if name.startswith(_SHOWN)}
    return shown | {"concluded": _contained("finding its conclusion", lambda: _concluded(state, notes, contrast()))}


def _concluded(state: RunState, notes: Notes | None, contrast: Contrast) -> str:
    """In the words of the page's opening, if that has it, and otherwise in those of the run's own reading."""
    reading = reading_of(state, notes)
    conclusion = contrast.conclusion_of(state.start.run_id) or reading.conclusion
    is_charted = len(state.names) > 1 and any(position.held_by for position in reading.positions)
    analyst = notes.analyst if notes and not reading.positions_by_rule else ""
    return str(macros("compare").concluded(conclusion.label if conclusion else "", is_charted, analyst))


def contrast_panel(states: list[RunState], titles: list[str], contrast: Contrast) -> str:
    finals = {state.start.run_id: state.final.text for state in states if state.final}
    named: dict[str, str] = {}
    for state, title in zip(states, titles, strict=True):
        named.setdefault(state.start.run_id, title)
    letters = {run_id: f"mix {title[0]}" for run_id, title in named.items()}

    def excerpt(quote: Quote) -> str:
        return as_inline_markdown(quote, finals[quote.agent])

    return str(macros("compare").contrast(contrast, named, letters, excerpt))


def _contained(doing: str, draw: Callable[[], str]) -> str:
    try:
        return str(draw())
    except Exception as error:  # noqa: BLE001  (a part of a page ends here)
        return str(macros("pages").notice("error", explanation(doing, error)))


def column_titles(states: list[RunState]) -> list[str]:
    return [f"{letter} · {team_title(state.team)}" for letter, state in zip(ascii_uppercase, states, strict=False)]


def status_of(states: list[RunState]) -> str:
    return "running" if any(state.status == "running" for state in states) else "ended"


async def serve_columns(socket: WebSocket) -> None:
    run_ids = socket.query_params.getlist("id")[:MOST_COLUMNS]
    await socket.accept()
    async with closing_on_fault(socket):
        channel = Channel(_Columns(run_ids, theme_of(socket)).render)
        async with channel.sending_to(socket):
            async for _ in looks_from(socket, run_ids):
                channel.wake()
