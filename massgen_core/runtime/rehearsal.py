"""Tests a team: one tiny call for each agent, with its real settings, before a demo depends on them."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from massgen_core.config.keys import environment_keys, without_keys
from massgen_core.config.schema import Agent
from massgen_core.errors import LocalModelError
from massgen_core.events import Message
from massgen_core.logfile import own_fault
from massgen_core.models.elimination import Elimination
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.local.files import on_disk
from massgen_core.models.routing import route
from massgen_core.runtime.calls import Shared
from massgen_core.runtime.launch import Check, Launch
from massgen_core.runtime.warmup import load_adapter

_LIMIT_S = 90


async def rehearse(launch: Launch, shared: Shared) -> list[Check]:
    """Nothing is stored or downloaded, and a call is repeated only to leave out what is refused, as a run would."""
    assert launch.start
    await load_adapter()
    agents = launch.start.team.agents
    results = await asyncio.gather(*(_try(agent, launch.keys.get(agent.id), shared) for agent in agents))
    keys = [*launch.keys.values(), *environment_keys()]
    return [
        Check(agent=agent.id, name=agent.name, ok=ok, message=without_keys(message, keys))
        for agent, (ok, message) in zip(agents, results, strict=True)
    ]


async def _try(agent: Agent, key: str | None, shared: Shared) -> tuple[bool, str]:
    backend, where = agent.backend, route(agent.backend)
    if backend.type == "local" and not on_disk(backend.model):
        return False, "Its model is not downloaded yet. The first run downloads it; do one before a demo."
    try:
        async with asyncio.timeout(_LIMIT_S), AsyncExitStack() as held:
            if backend.type == "local":
                server = await held.enter_async_context(shared.local.use(backend))
                await server.ready(lambda _: None)
                where, key = replace(where, base_url=server.url, model="local"), server.key
                backend = backend.model_copy(update={"max_tokens": 16})
            messages = (Message(role="user", content="Reply with the single word: ready"),)
            began = time.monotonic()
            notes = await _call(Request("test", "answer", backend, where, messages, key))
    except TimeoutError:
        return False, f"It did not reply within {_LIMIT_S} s. Check the connection, or choose a faster model."
    except (CallError, LocalModelError) as error:
        return False, str(error)
    except Exception as error:  # noqa: BLE001  (a call ends here)
        return False, own_fault("testing this agent", error)
    return True, " ".join([f"Replied in {time.monotonic() - began:.1f} s.", *(f"Note: {note}" for note in notes)])


async def _call(request: Request) -> list[str]:
    """Returns the notes on the settings that it was made with."""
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
