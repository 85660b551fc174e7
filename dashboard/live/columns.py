"""The Compare page's socket: several runs side by side, with their charts on the same scales."""

from collections.abc import Sequence
from functools import partial
from string import ascii_uppercase

from starlette.websockets import WebSocket

from dashboard import services
from dashboard.elements import macros
from dashboard.live.channel import Channel, closing_on_fault, theme_of
from dashboard.live.feed import looks_from
from dashboard.live.followers import follower
from massgen_core.analysis.captions import team_title
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import hides_a_person, nameless
from massgen_core.faults import Fault, contained
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.conclusion import conclusion
from massgen_core.findings.run.gist import concluded
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import as_conclusion, conclusion_of, sentence_at
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import Scales, Theme
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.run_parts import RunView
from massgen_core.store.readings import notes_on

MOST_COLUMNS = 4

_SHOWN = ("meter", "narration", "notices", "final", "fairness", "badge-", "position-", "draft-", "chart-")


class _Columns:
    def __init__(self, run_ids: list[str], theme: Theme) -> None:
        self._runs = [follower(run_id) for run_id in run_ids]
        self._views = [RunView(theme) for _ in run_ids]

    def render(self) -> Parts:
        found = [(_as_shown(state), run.notes) for run in self._runs if (state := run.now())]
        states = [state for state, _ in found]
        if not states:
            return {}
        together = notes_on(services.store(), *(state.start.run_id for state in states))
        runs = compared(states, together, [notes for _, notes in found])
        html, status = macros("compare"), status_of(states)
        parts = {
            "frame": html.frame(states, column_titles(states)),
            "scene": {"writing": status == "running"},
            "status": status,
            "actions": html.actions(status),
            "contrast": findings_panel(runs),
            "differences": _differences(states),
        }
        scales = Scales.of(states)
        for number, ((state, own_notes), view) in enumerate(zip(found, self._views, strict=False)):
            column = _column(view, state, own_notes, scales, runs)
            parts |= {f"{name}-of-{number}": part for name, part in column.items()}
        return parts


def _as_shown(state: RunState) -> RunState:
    return nameless(state) if hides_a_person(state) else state


def _stale_column(fault: Fault) -> Parts:
    return {
        "notices": macros("pages").notice("error", f"This column cannot be kept up to date just now. {fault.message}")
    }


@contained("drawing it", _stale_column)
def _column(view: RunView, state: RunState, notes: Notes | None, scales: Scales, runs: ComparedRuns) -> Parts:
    parts = view.parts(state, replayed=False, scales=scales, notes=notes)
    shown = {name: part for name, part in parts.items() if name.startswith(_SHOWN)}
    run = Account(state, notes)
    return shown | {"concluded": _concluded(run, runs), "charted": _charted(run)}


def _notice(fault: Fault) -> str:
    return str(macros("pages").notice("error", fault.message))


@contained("finding its conclusion", _notice)
def _concluded(run: Account, runs: ComparedRuns) -> str:
    state, words = run.state, conclusion_of(runs, run)
    found = conclusion(state, run.reading)
    whose = plain(found.facts.lead) if found else "Its answer"
    said = as_conclusion(words) or (concluded(run) if state.final else "")
    return str(macros("compare").concluded(whose, said))


@contained("finding its positions", _notice)
def _charted(run: Account) -> str:
    """Heads the chart of a team's answers, which stays out of sight until there are two."""
    source = source_of_reading(run.state, run.reading) if run.reading.positions else ""
    return str(macros("compare").charted(source)) if len(run.trajectories) > 1 else ""


@contained("comparing the conclusions", _notice)
def findings_panel(runs: ComparedRuns) -> str:
    return str(macros("compare").findings(runs, comparison_findings(runs), partial(sentence_at, runs)))


@contained("comparing the final answers", _notice)
def _differences(states: list[RunState]) -> str:
    return str(macros("compare").differences(states, column_titles(states)))


def compared(
    states: Sequence[RunState], notes: Notes | None = None, own_notes: Sequence[Notes | None] = ()
) -> ComparedRuns:
    """Compares runs under the names that the page gives them: "Team A", "Team B" and so on."""
    names: dict[str, str] = {}
    for letter, state in zip(ascii_uppercase, states, strict=False):
        names.setdefault(state.start.run_id, f"Team {letter}")
    return ComparedRuns(states, names, notes, own_notes)


def column_titles(states: Sequence[RunState]) -> list[str]:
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
