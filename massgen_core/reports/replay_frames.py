"""A run's replay as frames that play without a server. Each holds only its changes from the one before."""

from collections.abc import Sequence
from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import History
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.patches import changes
from massgen_core.render.html.run_parts import RunView
from massgen_core.render.html.templates import SHARED
from massgen_core.store.runs import as_seen

_SHOWN = (
    "scene",
    "steps",
    "meter",
    "narration",
    "byline",
    "final",
    "said",
    "position-",
    "badge-",
    "draft-",
    "versions-",
    "vote-",
)


def replay_frames(
    entries: Sequence[ev.Entry], between_steps: int, tracer: Tracer | None = None, notes: Notes | None = None
) -> dict[str, Any]:
    """Draws the end of every step, and about `between_steps` more moments spread evenly over the events.

    A `tracer` that has traced the run's end already is spared doing so again.
    """
    history = History()
    history.extend(entries)
    assert history.latest
    moments = _moments(entries, history, between_steps)
    view = RunView(LIGHT, charts=False, tracers=[tracer] if tracer else None, details=False)
    frames = []
    before: Parts = {}
    for moment in moments:
        state = history.at(moment) if moment < len(history) else as_seen(history.latest, live=False)
        every_part = view.parts(state, replayed=True, notes=notes)
        parts = {name: part for name, part in every_part.items() if name.startswith(_SHOWN)}
        frames.append(changes(before, parts))
        before = parts
    frames[0]["frame"] = SHARED.macros("run").short_frame(history.latest)
    times_s = history.times_s
    times = [times_s[moment - 1] - times_s[moments[0] - 1] for moment in moments]
    stops = [moments.index(stop) + 1 for stop in history.stops]
    return {"frames": frames, "pace": {"times": times, "stops": stops}}


def _moments(entries: Sequence[ev.Entry], history: History, between_steps: int) -> list[int]:
    moments = {*history.stops, len(history)}
    if between_steps:
        steps = (moment for moment, entry in enumerate(entries, 1) if isinstance(entry.event, ev.StepStarted))
        moments.update(range(next(steps, 1), len(history), max(1, len(history) // between_steps)))
    return sorted(moments)
