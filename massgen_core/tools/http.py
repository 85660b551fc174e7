"""The HTTP client under the SDK, which by itself reports no status and sets no limit to a reply."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2

from massgen_core.models.waits import stated_wait_s

MOST_REPLY_BYTES = 8_000_000

_USUAL_WAIT_S = 1
_CLOSING_TIMEOUT_S = 2


class RefusedError(httpx2.RequestError):
    """A request did not arrive, or was turned away. The SDK gives this as the cause of that one request's failure."""

    def __init__(self, message: str, retry_in_s: float | None = None, ends_session: bool = False) -> None:
        super().__init__(message)
        self.retry_in_s, self.ends_session = retry_in_s, ends_session


class HttpClient(httpx2.AsyncClient):
    def __init__(self, headers: dict[str, str]) -> None:
        super().__init__(headers=headers, timeout=httpx2.Timeout(30, read=None), event_hooks={"response": [_check]})

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "DELETE":  # a server that hangs must not hold up the end of its session
            request.extensions["timeout"] = httpx2.Timeout(_CLOSING_TIMEOUT_S).as_dict()
        try:
            return await super().send(request, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            if request.method != "POST":
                raise  # the SDK is looking for the reply to a request that did arrive
            raise RefusedError(f"Nothing answers at its address. {error}", ends_session=True) from error


async def _check(response: httpx2.Response) -> None:
    request, status = response.request, response.status_code
    if request.method != "POST":
        return
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Capped(response.stream)
    if status == 429:
        wait_s = stated_wait_s(response.headers, "")
        asked = "" if wait_s is None else f", and asks for a wait of {wait_s:.0f} s"
        raise RefusedError(
            f"It has had too many requests (HTTP 429){asked}.", _USUAL_WAIT_S if wait_s is None else wait_s
        )
    # An older server refuses the SDK's probe for the newest protocol in any way, and the SDK then tries the handshake.
    if not response.is_client_error or request.headers.get("mcp-method") == "server/discover":
        return
    body = await response.aread()
    # The specification says 404 for a session that is gone. Many servers say 400.
    if "mcp-session-id" in request.headers and (status == 404 or (status == 400 and b"session" in body.lower())):
        raise RefusedError(f"It no longer knows the session (HTTP {status}).", 0, ends_session=True)
    if status in (401, 403):
        raise RefusedError(f"It refused the request (HTTP {status}). Check its headers.")
    if status in (400, 404) and b'"jsonrpc"' in body:
        return  # an error of the protocol's own, from some of which the SDK recovers
    said = "" if "html" in response.headers.get("content-type", "") else response.text
    raise RefusedError(f"It refused the request (HTTP {status} {response.reason_phrase}). {said}")


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MOST_REPLY_BYTES:
                raise httpx2.ReadError(f"It sent over {MOST_REPLY_BYTES // 1_000_000} MB in one reply.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
