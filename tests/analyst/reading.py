"""Reads a run as the engine and the command do."""

import asyncio

from massgen_core.analyst.orders import prepare_reading, reading_along
from massgen_core.analyst.reader import RunReader
from massgen_core.config.loading import load_config
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import prepare


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def along(store, team, meanwhile=None):
    """Runs the team with its analyst beside it, as the engine does."""

    async def both():
        launch = prepare(store, "Write a story.", load_config(team))
        async with Runtime(store) as runtime:
            runner = await runtime.start(launch)
            reader = await RunReader.begin(runtime, reading_along(launch))
            running, reading = asyncio.create_task(runner.finish()), asyncio.create_task(reader.finish())
            if meanwhile:
                await meanwhile(launch.run_id, running)
            return await running, await reading

    return asyncio.run(both())


def afterwards(store, run_id, analyst=None):
    async def read():
        async with Runtime(store) as runtime:
            reader = await RunReader.begin(runtime, prepare_reading(store, [store.state(run_id)], analyst=analyst))
            return await reader.finish()

    return asyncio.run(read())
