"""The one place a model is called: a single attempt through LiteLLM. Retrying is the runtime's job.

Only two things are the provider's fault: an exception while we wait for LiteLLM, and a reply of the wrong shape.
"""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from massgen_core.events import CallFinished, TextStreamed
from massgen_core.models import internals, tool_calls
from massgen_core.models.endings import StreamTail
from massgen_core.models.exchange import Request, TrialTaken
from massgen_core.models.failures import explain, explain_wrong_shape
from massgen_core.models.library import close_connections_with_the_loop, litellm
from massgen_core.models.optional import STREAM, TOKEN_COUNTS, Part
from massgen_core.models.pauses import Recording
from massgen_core.models.reply import IncomingReply
from massgen_core.models.settings import CallPlan, plan_call
from massgen_core.models.shapes import Chunk, WrongShapeError
from massgen_core.models.shortcut import take_plain_text

# The runtime enforces the config's time limits; LiteLLM's own, which is per read, must not come first.
_NO_READ_TIMEOUT_S = 86_400
# The routes that stream a chunk for each token.
_CHAT_COMPLETIONS = ("hosted_vllm", "openai", "azure", "openrouter")
_STREAM = Part(STREAM, STREAM, ("stream", "streaming"))
_TOKEN_COUNTS = Part(TOKEN_COUNTS, TOKEN_COUNTS, (TOKEN_COUNTS, "include_usage"))


async def call_model(
    request: Request, on_text: Callable[[TextStreamed], None], on_note: Callable[[str], None]
) -> CallFinished:
    """Gets one reply, which is either paused, or whole and says something.

    Raises `CallError` for what the provider or the connection did. An exception in our own code, or in `on_text` or
    `on_note`, is raised as itself. A trial gets no reply: if it is not refused, it raises `TrialTaken`.
    """
    await close_connections_with_the_loop()
    plan = plan_call(request)
    for note in () if request.is_trial else plan.notes:
        on_note(note)
    reply = IncomingReply(request, (lambda _: None) if request.is_trial else on_text)
    try:
        await _Attempt(plan, reply).make()
        if request.is_trial:
            raise TrialTaken(reply.usage_so_far())
        finished = reply.finished()
    except WrongShapeError as error:
        raise explain_wrong_shape(error, request, streamed=reply.begun) from None
    if finished.unknown_ending:
        on_note(f"a reply ended for a reason that is not known (“{finished.unknown_ending}”), and may be incomplete.")
    return finished


async def _as_one_response(chunks: list[Any]) -> Any:
    tool_calls.number_streamed_calls(chunks)
    return internals.as_one_response(litellm, chunks)


class _Attempt:
    """Sends one request, and hands what comes back to `reply`."""

    def __init__(self, plan: CallPlan, reply: IncomingReply) -> None:
        self._plan = plan
        self._reply = reply
        self._arguments: dict[str, Any] = plan.arguments | {"max_retries": 0, "timeout": _NO_READ_TIMEOUT_S}
        self._line_filter: internals.LineFilter | None = None
        self._tail = StreamTail()
        self._streams_by_token = (
            plan.request.route.prefix in _CHAT_COMPLETIONS
            and not plan.tools
            and not internals.uses_responses_api(litellm, plan.arguments)
        )

    async def make(self) -> None:
        request = self._plan.request
        # A stream costs several times the processor, which would limit how many of a study's runs can go at once.
        wants_a_stream = request.watched or request.is_trial
        if not self._streams_by_token or (wants_a_stream and self._plan.include(_STREAM)):
            await self._read_as_stream()
        else:
            await self._read_at_once()

    async def _send(self, **options: object) -> Any:
        sending = internals.complete(litellm, self._arguments | options, with_bill=self._plan.request.goes_by_bill)
        return await self._from_provider(sending)

    async def _read_at_once(self) -> None:
        response = await self._send()
        self._reply.take(Chunk.read(response))
        if self._plan.functions:
            self._reply.take_message(response)
        counts = self._reply.counts
        if counts is None or not counts.total_tokens:
            self._reply.counts = None
        elif counts.cost is None:
            counts.cost = internals.billed_usd(response)

    async def _read_as_stream(self) -> None:
        counted = {TOKEN_COUNTS: {"include_usage": True}} if self._plan.include(_TOKEN_COUNTS) else {}
        stream = await self._send(stream=True, **counted)
        try:
            await self._from_provider(internals.connect(stream))
            reader = internals.line_reader(stream)
            self._filter_lines(stream)
            chunks = []
            while (chunk := await self._from_provider(anext(stream, None))) is not None:
                self._reply.take(Chunk.read(chunk))
                if self._plan.request.is_trial and self._reply.begun:
                    return
                if self._plan.functions:
                    chunks.append(chunk)
            if chunks:
                self._reply.take_message(await self._from_provider(_as_one_response(chunks)))
            self._reply.take_ending(self._tail.reason())
            self._reply.take_output(internals.whole_output(reader))
        finally:
            with contextlib.suppress(Exception):
                await stream.aclose()
        if not internals.provider_counted(stream):
            self._reply.counts = None  # LiteLLM's own estimate, from a text that it has not seen whole

    def _filter_lines(self, stream: Any) -> None:
        if self._streams_by_token:
            self._line_filter = take_plain_text(stream, self._reply.take_text, self._tail.add)
            return
        if self._plan.request.route.prefix == "anthropic":
            self._reply.recording = Recording()
        self._line_filter = internals.LineFilter(stream, self._note_line)

    def _note_line(self, line: str) -> bool:
        self._tail.add(line)
        if self._reply.recording:
            self._reply.recording.add(line)
        return True  # LiteLLM needs every line too

    async def _from_provider(self, step: Awaitable[Any]) -> Any:
        """Waits for LiteLLM, and turns what it raises into a `CallError`, unless our line filter was the cause."""
        result = error = None
        try:
            result = await step
        except Exception as raised:  # noqa: BLE001  (a call ends here, whatever LiteLLM met)
            error = raised
        # Raised out here so as not to be chained to LiteLLM's error, which can quote a key.
        if self._line_filter and self._line_filter.fault is not None:
            raise self._line_filter.fault
        if error is not None:
            raise explain(error, self._plan.request, self._plan.sent.values(), self._reply.begun, self._tail.error())
        return result
