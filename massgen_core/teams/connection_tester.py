"""Carries out a connection test. It is apart from the order, which the dashboard imports, as it needs LiteLLM."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from massgen_core.config.keys import environment_keys, without_keys
from massgen_core.config.schema import Agent
from massgen_core.events import Message
from massgen_core.faults import fault_of
from massgen_core.models.elimination import Elimination
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.local.files import on_disk
from massgen_core.models.local.pool import LocalPool
from massgen_core.models.routing import route
from massgen_core.models.warmup import load_adapter
from massgen_core.teams.connection_test import AgentCheck, ConnectionTest

_LIMIT_S = 90


async def check_connections(test: ConnectionTest, local: LocalPool) -> list[AgentCheck]:
    """Calls each agent with its real settings, and stores and downloads nothing.

    A call is repeated only to leave out what its provider refuses, as a run would.
    """
    await load_adapter()
    agents = test.team.agents
    results = await asyncio.gather(*(_try(agent, test.keys.get(agent.id), local) for agent in agents))
    keys = [*test.keys.values(), *environment_keys()]
    return [
        AgentCheck(agent=agent.id, name=agent.name, ok=ok, message=without_keys(message, keys))
        for agent, (ok, message) in zip(agents, results, strict=True)
    ]


async def _try(agent: Agent, key: str | None, local: LocalPool) -> tuple[bool, str]:
    backend, where = agent.backend, route(agent.backend)
    if agent.is_person:
        return True, "A person, so there is no model to call."
    if backend.type == "local" and not on_disk(backend.model):
        return False, "Its model is not downloaded yet. The first run downloads it; do one before a demo."
    try:
        async with asyncio.timeout(_LIMIT_S), AsyncExitStack() as held:
            if backend.type == "local":
                server = await held.enter_async_context(local.use(backend))
                await server.ready(lambda _: None)
                where, key = replace(where, base_url=server.url, model="local"), server.key
                backend = backend.model_copy(update={"max_tokens": 16})
            messages = (Message(role="user", content="Reply with the single word: ready"),)
            began = time.monotonic()
            notes = await _call(Request("test", "answer", backend, where, messages, key))
    except TimeoutError:
        return False, f"It did not reply within {_LIMIT_S} s. Check the connection, or choose a faster model."
    except CallError as error:
        return False, str(error)
    except Exception as error:  # noqa: BLE001  (a call ends here)
        return False, fault_of("testing this agent", error).message
    return True, " ".join([f"Replied in {time.monotonic() - began:.1f} s.", *(f"Note: {note}" for note in notes)])


async def _call(request: Request) -> list[str]:
    """Makes the call, and returns the notes on the settings that it was made with."""
    from massgen_core.models.adapter import call_model

    elimination = Elimination()
    while True:
        notes: list[str] = []
        try:
            await call_model(elimination.applied_to(request), lambda _: None, notes.append)
        except CallError as error:
            if not elimination.goes_on_after(error):
                raise (error.refusal and elimination.first_error) or error from None
        else:
            return notes + elimination.warnings()
