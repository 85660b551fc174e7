"""Keeps a break in a run from costing an agent its turn.

A break is an interruption that has been resumed, or a sleep of the computer. Afterwards a key may be wrong, a server
down or the network not yet back. So until an agent has replied again, a call of its that cannot get through is not
given up. It is left for the next resume, and the run is interrupted once nothing else can be done.
"""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from massgen_core import events as ev
from massgen_core.errors import StuckError
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import listed

# Any other failure says nothing about the model, and may be gone at the next try.
_FINAL_KINDS = ("refusal", "empty", "too_long", "rejected", "unreadable", "endless", "cancelled", "skipped", "internal")
_BEAT_S = 0.5
_SHORTEST_SLEEP_S = 2
_CONNECTIONS_LAST_S = 60


class Recovery:
    """Notices one run's breaks, and reviews each of its events before it is recorded."""

    def __init__(self, on_waking: Callable[[], None]) -> None:
        self._on_waking = on_waking
        self._times = _times()
        self._is_watching = False
        self._not_heard_from: set[str] = set()
        self._slept_through: set[str] = set()
        self._leaves_out = False
        self._left_out: dict[str, ev.Failure] = {}
        self.unreachable: dict[str, ev.Failure] = {}
        """The failure of each agent whose call is left for the next resume."""
        self.slept_s = 0.0
        """The time asleep by `time.monotonic`, which counts a sleep on some systems and not on others."""
        self.connections_are_stale = False
        """Whether a long sleep has just ended. A connection that died meanwhile gives no sign of it."""

    def after_a_break(self, state: RunState, leaves_out: bool = False) -> None:
        """Expects to hear from every agent. If it `leaves_out` those out of reach, it waits only for the last."""
        self._not_heard_from = set(state.names)
        self._leaves_out = leaves_out

    @contextmanager
    def watching(self, state: Callable[[], RunState]) -> Iterator[None]:
        """Looks at the clocks at short intervals, so that a long one shows a sleep."""

        async def beat() -> None:
            while True:
                await asyncio.sleep(_BEAT_S)
                self.notice_sleep(state())

        self._times, self._is_watching = _times(), True
        beating = asyncio.create_task(beat())
        try:
            yield
        finally:
            self._is_watching = False
            beating.cancel()

    def notice_sleep(self, state: RunState) -> None:
        """Finds out whether the computer has slept. A process that was only busy has used the processor meanwhile."""
        before, self._times = self._times, _times()
        wall_s, monotonic_s, busy_s = (now - then for now, then in zip(self._times, before, strict=True))
        absent_s = max(wall_s, monotonic_s) - busy_s
        if absent_s < _SHORTEST_SLEEP_S or not self._is_watching or state.status != "running":
            return
        self.slept_s += monotonic_s
        self.connections_are_stale |= absent_s > _CONNECTIONS_LAST_S
        self._slept_through = set(state.names)
        self.after_a_break(state)
        self._on_waking()

    def reviewed(self, state: RunState, event: ev.Event) -> ev.Event:
        """Returns the event to record. A call that is given up through no fault of its model is left open instead."""
        self.notice_sleep(state)
        if isinstance(event, ev.CallFinished):
            self._not_heard_from.discard(state.steps[-1].calls[event.call].agent)
        if isinstance(event, ev.StepStarted):
            self._slept_through.clear()
        if not isinstance(event, ev.CallFailed) or event.retry_in_s is not None or event.failure.kind in _FINAL_KINDS:
            return event
        if event.agent in self._slept_through:  # its time ran out, or its attempts did, while nothing could happen
            self._slept_through.remove(event.agent)
        elif event.agent not in self._not_heard_from:
            return event
        elif self._leaves_out and state.names.keys() - {event.agent, *self._left_out, *state.dropped, *state.removed}:
            self._left_out[event.agent] = event.failure
            return event
        else:
            self.unreachable[event.agent] = event.failure
        return event.model_copy(update={"retry_in_s": 0})

    def why_stuck(self, state: RunState) -> StuckError:
        names_by_cause: dict[str, list[str]] = {}
        failures = self._left_out | self.unreachable
        for agent, name in state.roster:
            if agent in failures:
                names_by_cause.setdefault(failures[agent].message, []).append(name)
        return stuck_error(f"{listed(names)}: {cause}" for cause, names in names_by_cause.items())


def stuck_error(causes: Iterable[str]) -> StuckError:
    return StuckError("\n".join(["The run could not go on. Nothing is lost, and it can be resumed.", *causes]))


def _times() -> tuple[float, float, float]:
    return time.time(), time.monotonic(), time.process_time()
