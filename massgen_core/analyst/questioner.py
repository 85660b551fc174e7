"""Puts an analyst's small questions to a local model, giving way to any team that needs the processor."""

import asyncio
from dataclasses import replace

from massgen_core.analysis.notes import AnalystUsage
from massgen_core.config.schema import Backend
from massgen_core.events import CallFinished, Message, Purpose
from massgen_core.models.exchange import Request
from massgen_core.models.local.pool import LocalPool, LocalServer
from massgen_core.models.routing import route

_POLL_S = 0.5
_LIMIT_S = 600
_MOST_TOKENS = 120


class LocalQuestioner:
    def __init__(self, pool: LocalPool, server: LocalServer, backend: Backend) -> None:
        self._pool, self._backend = pool, backend
        self._route = replace(route(backend), base_url=server.url, model="local")
        self._key = server.key
        self._usage = AnalystUsage()

    def take_usage(self) -> AnalystUsage:
        """Since it was last taken."""
        usage, self._usage = self._usage, AnalystUsage()
        return usage

    async def yes(self, prompt: str) -> float:
        reply = await self._ask("score", prompt, {"extra_body": {}})
        return 0.5 if reply.yes_probability is None else reply.yes_probability

    async def write(self, prompt: str, grammar: str) -> str:
        body = {"grammar": grammar, "chat_template_kwargs": {"enable_thinking": False}}
        reply = await self._ask("answer", prompt, {"extra_body": body, "temperature": 0, "max_tokens": _MOST_TOKENS})
        return reply.text

    async def _ask(self, purpose: Purpose, prompt: str, settings: dict[str, object]) -> CallFinished:
        from massgen_core.models.adapter import call_model  # slow to import; it has been loaded by now

        while self._pool.has_a_team_at_work:
            await asyncio.sleep(_POLL_S)
        messages = (Message(role="user", content=prompt),)
        backend = self._backend.model_copy(update=settings)
        request = Request("reading", purpose, backend, self._route, messages, self._key, watched=False)
        async with asyncio.timeout(_LIMIT_S):
            reply = await call_model(request, lambda _: None, lambda _: None)
        used = AnalystUsage(calls=1, input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
        self._usage = self._usage.plus(used)
        return reply
