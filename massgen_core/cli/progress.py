"""A run's progress on standard error: a live table in a terminal, and a line for each development anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from massgen_core import events as ev
from massgen_core.analysis.activity import models_in_progress
from massgen_core.analysis.replay import hides_a_person, nameless
from massgen_core.cli.terminal import printable
from massgen_core.findings.finding import plain
from massgen_core.findings.run.activity import activity, preparation, progress_text
from massgen_core.findings.run.developments import developments, problems
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.style import DARK
from massgen_core.runtime.journal import Watcher
from massgen_core.text.formats import clipped


@contextmanager
def live_progress(shown: bool) -> Iterator[Watcher]:
    """Yields the watcher to run with. Warnings and failures are reported even when progress is not shown."""
    console = Console(stderr=True, soft_wrap=True)
    latest: RunState | None = None
    told: set[tuple[str, str, int]] = set()

    def watch(state: RunState, event: ev.Event) -> None:
        nonlocal latest
        latest = state
        lines = problems(state, event)
        if shown:
            lines += developments(state, event)
        is_preparing = event in models_in_progress(state)
        if shown and isinstance(event, ev.ModelProgressed) and is_preparing and not console.is_terminal:
            quarter = 4 * event.done // (event.total or 1) if event.stage == "downloading" else 0
            if (event.model, event.stage, quarter) not in told:
                told.add((event.model, event.stage, quarter))
                lines.append(progress_text(event))
        for line in lines:
            console.print(Text(printable(line)))

    if not (shown and console.is_terminal):
        yield watch
        return
    with Live(
        get_renderable=lambda: _board(latest, console.width), console=console, transient=True, refresh_per_second=8
    ):
        yield watch


def _board(state: RunState | None, width: int) -> RenderableType:
    if state is None:
        return Text("Starting…")
    if hides_a_person(state):
        state = nameless(state)
    parts: list[RenderableType] = [Text(f"\n{printable(plain(narrate(state)))}", style="bold")]
    if preparing := preparation(state):
        bar = ProgressBar(None if preparing.share is None else 1, preparing.share or 0, width=40)
        parts += [Text(printable(preparing.text)), bar, Text()]
    table = Table.grid(padding=(0, 2))
    for agent, colour in DARK.colours(state).items():
        call = state.steps[-1].writing.get(agent) if state.steps else None
        room, answer = max(10, width - 45), state.standing.get(agent)
        tail = f"“{clipped(answer.position, room - 3)}”" if answer and answer.position else ""
        if call and not call.settled:
            tail = " ".join(call.text[-400:].split())[-room:]
        cells = (state.names[agent], colour), (activity(state, agent).label, ""), (tail, "dim")
        table.add_row(*(Text(printable(text), style=style, no_wrap=True) for text, style in cells))
    return Group(*parts, table)
