"""The engine process, which carries out the dashboard's runs and studies so that nothing a page does can disturb them.

Orders arrive as JSON lines on standard input, which is how keys stay off the disk, and each gets a JSON line
in reply. Everything else goes through the store. When the input closes, the process ends at once, and any
unfinished run can be resumed.
"""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from massgen_core.analysis.record import run_record
from massgen_core.analyst.orders import ReadingOrder, reading_along, reads_by_itself
from massgen_core.analyst.reader import RunReader
from massgen_core.engine.client import UnstoredRun
from massgen_core.faults import contained
from massgen_core.inquiry.inquirer import Inquirer
from massgen_core.inquiry.orders import InquiryOrder
from massgen_core.models.warmup import load_in_own_process
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch, NewRun, Resumption
from massgen_core.store.readings import notes_on
from massgen_core.studies.driver import start_study
from massgen_core.studies.orders import StudyOrder
from massgen_core.system.pipes import take_parents_pipe, take_reply_pipe
from massgen_core.system.threads import favour_the_event_loop, in_store_thread
from massgen_core.teams.connection_test import ConnectionTest
from massgen_core.teams.connection_tester import check_connections
from massgen_core.teams.tool_listing import ToolListing, list_tools_of

_KINDS: dict[str, type[BaseModel]] = {
    kind.__name__: kind
    for kind in (NewRun, Resumption, UnstoredRun, ReadingOrder, InquiryOrder, StudyOrder, ConnectionTest, ToolListing)
}

_Reply = Callable[..., None]


class _Engine:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._runtime = Runtime()
        self._tasks = asyncio.TaskGroup()
        self._one_start_at_a_time = asyncio.Lock()

    async def serve(self) -> None:
        orders = take_parents_pipe()
        async with self._tasks:
            favour_the_event_loop()
            load_in_own_process()
            while line := await asyncio.to_thread(orders.readline):
                self._tasks.create_task(self._take(**json.loads(line)))
            os._exit(0)

    async def _take(self, number: int, about: str, kind: str, order: object) -> None:
        """Carries out one order. A fault ends only that order, and is reported even after its first reply."""
        reply = partial(self._send, number=number, about=about)
        with contained("carrying out a run or a study", lambda fault: reply(error=fault.message)):
            await self._carry_out(_KINDS[kind].model_validate(order), reply)

    async def _carry_out(self, order: BaseModel, reply: _Reply) -> None:
        shared = self._runtime.shared
        match order:
            case NewRun() | Resumption():
                await self._run(order, reply)
            case ReadingOrder():
                await self._read(order, reply)
            case InquiryOrder():
                await self._inquire(order, reply)
            case StudyOrder():
                driver = await start_study(self._runtime, order)
                reply()
                await driver.finish()
            case UnstoredRun():
                reply(result=run_record(await self._runtime.run_unstored(order.launch)))
            case ConnectionTest():
                reply(result=await check_connections(order, shared.local))
            case ToolListing():
                reply(result=await list_tools_of(order, await shared.server_pool()))

    async def _run(self, launch: Launch, reply: _Reply) -> None:
        async with self._one_start_at_a_time:
            store = await self._runtime.store()
            if isinstance(launch, NewRun) and await in_store_thread(store.exists, launch.run_id):
                reply()  # the second click of a double click
                return
            runner = await self._runtime.start(launch)
        reply()
        if reads_by_itself(runner.state.team):
            self._tasks.create_task(self._read_along(launch))
        await runner.finish()

    @contained("reading a run", lambda _: None)  # whatever becomes of the reading, the run goes on
    async def _read_along(self, launch: Launch) -> None:
        """Has the run read as it goes, unless a person stopped its reading before it was resumed."""
        earlier = await in_store_thread(notes_on, await self._runtime.store(), launch.run_id)
        if not (earlier and earlier.status == "stopped"):
            await self._read(reading_along(launch), lambda: None)

    async def _read(self, order: ReadingOrder, reply: _Reply) -> None:
        reader = await RunReader.begin(self._runtime, order)
        reply()
        await reader.finish()

    async def _inquire(self, order: InquiryOrder, reply: _Reply) -> None:
        async with self._one_start_at_a_time:
            known = await in_store_thread((await self._runtime.store()).inquiries, order.run_id)
            is_under_way = any(each.status == "asking" and each.asks == order.inquiry.asks for each in known.asked)
            inquirer = None if is_under_way else await Inquirer.begin(self._runtime, order)
        reply()
        if inquirer:
            await inquirer.finish()

    def _send(self, **message: object) -> None:
        self._replies.write(json.dumps(to_jsonable_python(message)).encode() + b"\n")
        self._replies.flush()


if __name__ == "__main__":
    # A broken pipe means that the dashboard ended while this process was starting, which is no fault.
    with contained("running the engine", lambda fault: sys.exit(fault.message)), suppress(BrokenPipeError):
        asyncio.run(_Engine(take_reply_pipe()).serve())
