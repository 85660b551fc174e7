"""Where blocking work is done, so that the event loop is always free to read every run's replies.

These are not asyncio's default threads, which LiteLLM and name look-ups need for every call.
"""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

Given = ParamSpec("Given")
Returned = TypeVar("Returned")

_FOR_THE_STORE = ThreadPoolExecutor(8, "store")
# Python computes in one thread at a time. A second only keeps short analyses from queueing behind a long one.
_FOR_ANALYSES = ThreadPoolExecutor(2, "analysis")
_SWITCH_S = 0.001


def favour_the_event_loop() -> None:
    """Makes threads switch sooner, or a program's event loop would wait 5 ms at every turn while an analysis computes.

    Switching threads so often takes more of the processor when many calls are under way.
    """
    sys.setswitchinterval(_SWITCH_S)


async def in_store_thread(work: Callable[Given, Returned], *args: Given.args, **named: Given.kwargs) -> Returned:
    return await _finished(_FOR_THE_STORE, partial(work, *args, **named))


async def in_analysis_thread(work: Callable[Given, Returned], *args: Given.args, **named: Given.kwargs) -> Returned:
    return await _finished(_FOR_ANALYSES, partial(work, *args, **named))


async def _finished(threads: ThreadPoolExecutor, work: Callable[[], Returned]) -> Returned:
    """Does work in a thread. It cannot be stopped, so a cancelled caller waits for it, and may then close the store."""
    submitted = threads.submit(work)
    result = asyncio.wrap_future(submitted)
    try:
        return await asyncio.shield(result)
    except asyncio.CancelledError:
        submitted.cancel()
        await asyncio.gather(result, return_exceptions=True)
        raise
