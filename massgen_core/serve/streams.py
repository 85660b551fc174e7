"""Streams a run to a client: its progress as reasoning, and then its answer."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress

from starlette.responses import StreamingResponse
from starlette.types import Send

from massgen_core import events as ev
from massgen_core.protocol.state import RunState
from massgen_core.runtime.journal import Watcher
from massgen_core.serve.completions import KEEP_ALIVE, Completion, as_event, final_answer, progress_in
from massgen_core.serve.refusals import as_refusal

_KEEP_ALIVE_S = 10
_SIGNS_OF_LIFE = (ev.TextStreamed, ev.CallFinished)
_HEADERS = {"content-type": "text/event-stream", "cache-control": "no-cache"}


async def stream_run(
    run: Callable[[Watcher], Coroutine[None, None, RunState]], completion: Completion, with_usage: bool, send: Send
) -> None:
    """Sends the response once a model shows a sign of life, so that a run which fails at once is an HTTP error."""
    unsent: list[str] = []
    is_alive, has_news = asyncio.Event(), asyncio.Event()

    def watch(state: RunState, event: ev.Event) -> None:
        if isinstance(event, _SIGNS_OF_LIFE):
            is_alive.set()
        if text := progress_in(state, event):
            unsent.append(text)
            has_news.set()

    def progress() -> bytes:
        text = "".join(unsent)
        unsent.clear()
        has_news.clear()
        return completion.piece(reasoning_content=text) if text else b""

    async def chunks() -> AsyncIterator[bytes]:
        yield completion.piece(role="assistant")
        try:
            while not running.done():
                yield progress() or KEEP_ALIVE
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_news.wait(), _KEEP_ALIVE_S)
            yield progress() + completion.ending(running.result(), with_usage)
        except Exception as error:  # noqa: BLE001  (a stream ends here)
            yield as_event(as_refusal(error).body)

    running = asyncio.create_task(run(watch))
    running.add_done_callback(lambda _: is_alive.set())
    running.add_done_callback(lambda _: has_news.set())
    try:
        await is_alive.wait()
        if running.done():
            final_answer(running.result())  # it raises if there is none
        await StreamingResponse(chunks(), headers=_HEADERS).stream_response(send)
    finally:
        running.cancel()
        await asyncio.wait([running])
