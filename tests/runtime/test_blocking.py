"""Waiting for a coroutine in a notebook, whose thread already has a loop."""

import asyncio
import os
import signal
import threading

import pytest

from massgen_core.api.blocking import blocking


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send a signal to a thread")
def test_ctrl_c_cancels_the_work_and_waits_for_it_to_tidy_up():
    tidied = []

    async def work():
        try:
            await asyncio.sleep(0.2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            await asyncio.sleep(0.05)
            tidied.append(True)
            raise

    async def cell():
        assert blocking(asyncio.sleep(0, "a result")) == "a result"
        with pytest.raises(KeyboardInterrupt):
            blocking(work())

    loop = asyncio.new_event_loop()  # unlike `asyncio.run`, it leaves Ctrl-C to Python, as a notebook does
    try:
        loop.run_until_complete(cell())
    finally:
        loop.close()
    assert tidied
