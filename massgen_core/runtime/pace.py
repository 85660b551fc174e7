"""When each call to one model may start: in order of arrival, and no faster than its provider has shown that it allows.

A call that is refused for its rate closes the line for as long as the provider asks. When the line opens again, calls
are spaced at the rate that was let through, and each success shortens the space a little. So the pace follows the
provider's limit, whether that counts calls or tokens, without being told it.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from massgen_core.models.exchange import CallError

LONGEST_WAIT_S = 120
"""A call that is asked to wait longer is given up."""

_WINDOW_S = 60  # providers count by the minute
_FIRST_BACKOFF_S, _LONGEST_BACKOFF_S = 0.5, 30
_FEWEST_TRIES = 3
_PATIENCE_S, _PATIENCE_WITH_NO_SUCCESS_S = 120, 15
_CALLS_THAT_SHOW_A_RATE = 5
_QUICKENING = 0.98


class Pace:
    """The line of calls to one model at one address."""

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._under_way = 0
        self._last_used_at = -math.inf
        self._opens_at = 0.0
        self._given_up: CallError | None = None
        self._forget()

    def _forget(self) -> None:
        self._space_s = 0.0
        self._starts: deque[float] = deque()  # of the last minute's calls that were not refused
        self._closed_for_s: float | None = None
        self._has_closed_before = False
        self._has_succeeded = False
        self._closings_in_a_row = 0
        self._refusing_since = 0.0

    @property
    def is_slowed(self) -> bool:
        """Whether a call that comes now may have to wait a noticeable time."""
        return self._space_s >= 1 or self._opens_at - time.monotonic() >= 1

    @asynccontextmanager
    async def turn(self, gate: asyncio.Semaphore) -> AsyncIterator[None]:
        """Waits until an attempt may start, and holds a place at `gate` for it.

        A rate limit that is raised in it leaves with `retry_after_s` set to the wait, or with `retryable` false if
        nothing gets through any more. Those still in line then get that error too.
        """
        started_at = await self._wait_in_line(gate)
        self._under_way += 1
        try:
            yield
        except CallError as error:
            if error.failure.kind == "rate_limit" and error.retryable:
                self._note_refusal(error, started_at)
            raise
        else:
            self._has_succeeded = True
            self._closings_in_a_row = 0
            self._space_s *= _QUICKENING
        finally:
            self._under_way -= 1
            self._last_used_at = time.monotonic()
            gate.release()

    async def _wait_in_line(self, gate: asyncio.Semaphore) -> float:
        given_up_before = self._given_up
        async with self._line:
            if not self._under_way and time.monotonic() > max(self._last_used_at, self._opens_at) + _WINDOW_S:
                self._forget()
            while True:
                await gate.acquire()
                is_given_up = self._given_up is not given_up_before
                wait_s = self._next_start_at() - time.monotonic()
                if wait_s <= 0 and not is_given_up:
                    return self._note_start()
                gate.release()  # the provider's other models share it, so no place is held while waiting
                if is_given_up:
                    raise CallError("rate_limit", str(self._given_up))
                await asyncio.sleep(min(wait_s, 1))

    def _next_start_at(self) -> float:
        if self._starts:
            return max(self._opens_at, self._starts[-1] + self._space_s)
        return self._opens_at

    def _note_start(self) -> float:
        now = time.monotonic()
        if self._closed_for_s is not None:
            self._slow_down(self._closed_for_s)
        self._starts.append(now)
        while self._starts[0] < now - _WINDOW_S:
            self._starts.popleft()
        return now

    def _slow_down(self, closed_for_s: float) -> None:
        """Sets the space between calls as the line opens, when it is known how many of a burst were let through."""
        let_through = len(self._starts)
        if let_through >= _CALLS_THAT_SHOW_A_RATE or (let_through and self._has_closed_before):
            space_s = (self._opens_at - self._starts[0]) / let_through
            self._space_s = max(self._space_s, min(space_s, closed_for_s))
        self._starts.clear()
        self._closed_for_s = None
        self._has_closed_before = True

    def _note_refusal(self, error: CallError, started_at: float) -> None:
        now = time.monotonic()
        if started_at in self._starts:
            self._starts.remove(started_at)
        if self._closed_for_s is None:
            if not self._closings_in_a_row:
                self._refusing_since = now
            self._closings_in_a_row += 1
        stated_s = error.retry_after_s or 0
        if stated_s > LONGEST_WAIT_S:
            error.retryable = False
            return
        if self._is_hopeless(now):
            error.retryable = False
            self._given_up = error
            self._opens_at = now + stated_s
            self._forget()
            return
        wait_s = stated_s
        if not stated_s or self._closings_in_a_row > 1:
            doublings = min(self._closings_in_a_row - 1, 10)
            wait_s = max(stated_s, min(_FIRST_BACKOFF_S * 2**doublings, _LONGEST_BACKOFF_S))
        self._closed_for_s = max(self._closed_for_s or 0, wait_s)
        self._opens_at = max(self._opens_at, now + wait_s)
        error.retry_after_s = round(self._opens_at - now, 1)

    def _is_hopeless(self, now: float) -> bool:
        """Says whether to give up. It is not while another call is under way, which the provider may be waiting for."""
        patience_s = _PATIENCE_S if self._has_succeeded else _PATIENCE_WITH_NO_SUCCESS_S
        has_tried = self._closings_in_a_row >= _FEWEST_TRIES and now - self._refusing_since >= patience_s
        return has_tried and self._under_way == 1
