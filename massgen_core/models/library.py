"""LiteLLM, set up so that importing it fetches nothing and reads no stray `.env`. Import it only from here."""

import asyncio
import logging
import os
import warnings
from collections.abc import AsyncIterator

from massgen_core.models import internals
from massgen_core.models.connections import new_trusted_context

os.environ.update(internals.OFFLINE_ENVIRONMENT)

import litellm

for _switch, _value in internals.SWITCHES.items():
    setattr(litellm, _switch, _value)
internals.make_tls_contexts_with(litellm, new_trusted_context)
# Its log can quote a provider's reply, key and all. Failures reach people as events instead.
logging.getLogger(internals.LOGGER_NAME).disabled = True
warnings.filterwarnings("ignore", message="Pydantic serializer warnings|.*is using the `ReadOnly` qualifier")

__all__ = ["close_connections_with_the_loop", "litellm", "warm_up"]

_closers: dict[asyncio.AbstractEventLoop, AsyncIterator[None]] = {}


async def close_connections_with_the_loop() -> None:
    """Has the running loop close LiteLLM's connections as it ends. Until then, all its runs share them.

    A loop has no hook for its end, but `asyncio.run` finishes each asynchronous generator that is still open.
    """
    loop = asyncio.get_running_loop()
    if loop not in _closers:
        _closers[loop] = _closer()
        await anext(_closers[loop])


async def _closer() -> AsyncIterator[None]:
    try:
        yield
    finally:
        del _closers[asyncio.get_running_loop()]
        await internals.close_clients_of_this_loop(litellm)


async def warm_up() -> None:
    """Makes a mock call, since LiteLLM's first call spends seconds loading, which must not count as an agent's time.

    The call is answered inside the library: nothing is sent, and the reply is thrown away.
    """
    await close_connections_with_the_loop()
    messages = [{"role": "user", "content": "Hello"}]
    async for _ in await litellm.acompletion("openai/gpt-4o", messages, api_key="none", stream=True, mock_response="."):
        pass
