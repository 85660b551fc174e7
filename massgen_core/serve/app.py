"""The endpoint's routes. Each request is one ordinary run, which ends if its client hangs up."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from massgen_core import events as ev
from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.errors import ConfigError, InputError, MassGenError
from massgen_core.logfile import own_fault
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.journal import Watcher
from massgen_core.runtime.launch import Launch, prepare
from massgen_core.serve.chats import Chat, read_chat
from massgen_core.serve.completions import KEEP_ALIVE, Completion, as_event, progress_in
from massgen_core.serve.guard import admit
from massgen_core.serve.housekeeping import housekeeper_of, is_housekeeping
from massgen_core.serve.refusals import RUN_FAILED, RefusalError
from massgen_core.serve.runs import Runs
from massgen_core.serve.teams import Teams
from massgen_core.store.runs import Store

MOST_BODY_BYTES = 20_000_000
MOST_AT_ONCE = 32

_MOST_WATCHED = 4
_BODY_S, _KEEP_ALIVE_S = 60, 10
_SIGNS_OF_LIFE = (ev.TextStreamed, ev.CallFinished)


class Endpoint:
    """An ASGI app."""

    def __init__(self, runtime: Runtime, teams: Teams, key: str = "") -> None:
        self._runtime, self._teams, self._key = runtime, teams, key
        self._runs = Runs(runtime)
        self._under_way = 0
        self._created = int(time.time())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive, send)
        try:
            admit(request, self._key)
            path = scope["path"].removeprefix("/v1").rstrip("/")
            if (request.method, path) == ("POST", "/chat/completions"):
                await self._complete(request, send)
            elif request.method == "GET" and path.startswith("/models"):
                models = await asyncio.to_thread(self._models, path.removeprefix("/models").removeprefix("/"))
                await JSONResponse(models)(scope, receive, send)
            else:
                raise RefusalError(404, "not_found", "This offers GET /v1/models and POST /v1/chat/completions.")
        except ClientDisconnect:
            return
        except Exception as error:  # noqa: BLE001  (a request ends here)
            await _as_refusal(error).response(scope, receive, send)

    def _models(self, name: str) -> dict[str, object]:
        about = {"object": "model", "created": self._created, "owned_by": "massgen"}
        if name:
            self._teams.named(name)
            return {"id": name, **about}
        return {"object": "list", "data": [{"id": each, **about} for each in self._teams.names()]}

    async def _complete(self, request: Request, send: Send) -> None:
        if self._under_way >= MOST_AT_ONCE:
            raise RefusalError(429, "too_many_requests", f"{MOST_AT_ONCE} requests are under way. Try again shortly.")
        self._count(+1)
        try:
            store, body = await self._runtime.store(), await _body_of(request)
            async with _until_hung_up(request):
                chat, launch = await with_reader(partial(self._prepare, store, body))
                completion = Completion(launch.run_id, chat.model, int(time.time()))
                if chat.streams:
                    await _Stream(completion, send).follow(partial(self._runs.run, body, launch), chat.wants_usage)
                    return
                whole = completion.whole(await self._runs.run(body, launch))
                await JSONResponse(whole)(request.scope, request.receive, send)
        finally:
            self._count(-1)

    def _count(self, more: int) -> None:
        self._under_way += more
        self._runtime.shared.is_crowded = self._under_way > _MOST_WATCHED

    def _prepare(self, store: Store, body: bytes, reader: DocumentReader) -> tuple[Chat, Launch]:
        chat = read_chat(body)
        config = self._teams.named(chat.model)
        if is_housekeeping(chat):
            config = housekeeper_of(config)
        launch = prepare(store, chat.prompt, chat.instructing(config), files=chat.files, reader=reader)
        assert launch.start
        launch.start = launch.start.model_copy(update={"history": chat.history})
        launch.in_lockstep = False
        return chat, launch


class _Stream:
    """It begins once a model has shown a sign of life, so that a run which fails at once is still an HTTP error."""

    def __init__(self, completion: Completion, send: Send) -> None:
        self._completion, self._send = completion, send
        self._unsent: list[str] = []
        self._has_news = asyncio.Event()
        self._is_alive = self._has_begun = False

    async def follow(self, run: Callable[[Watcher], Coroutine[None, None, RunState]], with_usage: bool) -> None:
        running = asyncio.create_task(run(self._watch))
        running.add_done_callback(lambda _: self._has_news.set())
        try:
            while not running.done():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_news.wait(), _KEEP_ALIVE_S)
                self._has_news.clear()
                if self._is_alive and not running.done():
                    await self._write(self._progress() or KEEP_ALIVE)
            ending = self._completion.ending(running.result(), with_usage)
            await self._write(self._progress() + ending, is_last=True)
        except Exception as error:
            if not self._has_begun:
                raise
            await self._write(as_event(_as_refusal(error).body), is_last=True)
        finally:
            running.cancel()
            await asyncio.wait([running])

    def _watch(self, state: RunState, event: ev.Event) -> None:
        comes_alive = not self._is_alive and isinstance(event, _SIGNS_OF_LIFE)
        self._is_alive |= comes_alive
        if text := progress_in(state, event):
            self._unsent.append(text)
        if text or comes_alive:
            self._has_news.set()

    def _progress(self) -> bytes:
        text, self._unsent = "".join(self._unsent), []
        return self._completion.piece(reasoning_content=text) if text else b""

    async def _write(self, content: bytes, is_last: bool = False) -> None:
        if not self._has_begun:
            self._has_begun = True
            headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            content = self._completion.piece(role="assistant") + content
        await self._send({"type": "http.response.body", "body": content, "more_body": not is_last})


async def _body_of(request: Request) -> bytes:
    too_large = RefusalError(413, "request_too_large", f"A request can have {MOST_BODY_BYTES // 1_000_000} MB.")
    if int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise RefusalError(408, "request_timeout", f"The request had not arrived after {_BODY_S} s.") from None
    return bytes(body)


@asynccontextmanager
async def _until_hung_up(request: Request) -> AsyncIterator[None]:
    """Cancels its body when the client goes."""

    async def watch(limit: asyncio.Timeout) -> None:
        await request.receive()  # once the body has been read, the only message is that of a disconnection
        limit.reschedule(0)

    with suppress(TimeoutError):
        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch(limit))
            try:
                yield
            finally:
                watching.cancel()


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError) and not isinstance(error, ConfigError):
        return RefusalError(400, "invalid_request", str(error))
    cause = str(error) if isinstance(error, MassGenError) else own_fault("serving a request", error)
    return RefusalError(RUN_FAILED, "failed", cause)
