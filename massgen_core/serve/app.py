"""The endpoint's routes. Each request is one ordinary run, which ends if its client hangs up."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Conversation, NewRun, prepare
from massgen_core.serve.chats import Chat, read_chat
from massgen_core.serve.completions import Completion
from massgen_core.serve.guard import admit
from massgen_core.serve.housekeeping import housekeeper_of, is_housekeeping
from massgen_core.serve.refusals import RefusalError, as_refusal
from massgen_core.serve.runs import Runs
from massgen_core.serve.streams import stream_run
from massgen_core.serve.teams import Teams
from massgen_core.store.runs import Store

MOST_BODY_BYTES = 20_000_000
MOST_AT_ONCE = 32

_MOST_WATCHED = 4
_BODY_S = 60


def endpoint(runtime: Runtime, teams: Teams, key: str = "") -> Starlette:
    """Makes the app that offers `teams` as models. Clients must send the `key`, if there is one."""
    about = {"object": "model", "created": int(time.time()), "owned_by": "massgen"}

    def models(_: Request) -> JSONResponse:
        return JSONResponse({"object": "list", "data": [{"id": name, **about} for name in teams.names()]})

    def model(request: Request) -> JSONResponse:
        teams.named(request.path_params["name"])
        return JSONResponse({"id": request.path_params["name"], **about})

    routes = [
        Route("/chat/completions", _ChatCompletions(runtime, teams), methods=["POST"]),
        Route("/models", models),
        Route("/models/{name:path}", model),
    ]
    middleware = [Middleware(_guarded, key)]
    if key:  # many desktop apps are web pages, whose browser asks before it sends one
        middleware.insert(0, Middleware(CORSMiddleware, ["*"], ["GET", "POST"], ["*"], allow_private_network=True))
    return Starlette(routes=routes, middleware=middleware, exception_handlers={404: _not_found, 405: _not_found})


def _guarded(app: ASGIApp, key: str) -> ASGIApp:
    """Wraps the routes so that only the owner's clients reach them, and so that every error has OpenAI's form."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            admit(Request(scope), key)
            # Apps differ in whether they add /v1 to the address that they are given.
            await app({**scope, "path": scope["path"].removeprefix("/v1").rstrip("/")}, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:  # noqa: BLE001  (a request ends here)
            await as_refusal(error).response(scope, receive, send)

    return serve


def _not_found(*_: object) -> JSONResponse:
    return RefusalError(404, "not_found", "This offers GET /v1/models and POST /v1/chat/completions.").response


class _ChatCompletions:
    """The route that runs a team. It sends its own response, since it watches the client until the last byte."""

    def __init__(self, runtime: Runtime, teams: Teams) -> None:
        self._runtime, self._teams = runtime, teams
        self._runs = Runs(runtime)
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._under_way >= MOST_AT_ONCE:
            raise RefusalError(429, "too_many_requests", f"{MOST_AT_ONCE} requests are under way. Try again shortly.")
        request = Request(scope, receive)
        self._count(+1)
        try:
            store, body = await self._runtime.store(), await _body_of(request)
            async with _until_hung_up(request):
                chat, launch = await with_reader(partial(self._prepare, store, body))
                completion = Completion(launch.run_id, chat.model, int(time.time()))
                run = partial(self._runs.run, body, launch)
                if chat.streams:
                    await stream_run(run, completion, chat.wants_usage, send)
                else:
                    await JSONResponse(completion.whole(await run()))(scope, receive, send)
        finally:
            self._count(-1)

    def _count(self, more: int) -> None:
        self._under_way += more
        self._runtime.shared.is_crowded = self._under_way > _MOST_WATCHED

    def _prepare(self, store: Store, body: bytes, reader: DocumentReader) -> tuple[Chat, NewRun]:
        chat = read_chat(body)
        config = self._teams.named(chat.model)
        if is_housekeeping(chat):
            config = housekeeper_of(config)
        config, earlier = chat.instructing(config), Conversation(chat.history)
        return chat, prepare(store, chat.prompt, config, files=chat.files, conversation=earlier, reader=reader)


async def _body_of(request: Request) -> bytes:
    """Reads the body within its limits. Starlette's own limit answers in plain text, which clients do not show."""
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
    """Cancels its block when the client goes. Starlette would notice that only in a stream that has begun."""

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
