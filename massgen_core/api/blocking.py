"""Waits for a coroutine in code that does not await."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def blocking(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Runs `work` to its end, also in a notebook, whose thread already has a loop. Ctrl-C cancels it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_a_thread(work)
    return asyncio.run(work)


def _in_a_thread(work: Coroutine[Any, Any, _Result]) -> _Result:
    begun: Future[asyncio.Task[_Result]] = Future()

    async def run() -> _Result:
        begun.set_result(asyncio.create_task(work))
        return await begun.result()

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, run()).result()
        except KeyboardInterrupt:
            task = begun.result()
            with suppress(RuntimeError):  # it has just ended, and its loop is closed
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
