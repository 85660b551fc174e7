"""The engine process. It carries out the dashboard's runs and studies, so that nothing a page does can disturb them.

Orders arrive as JSON lines on standard input, which is how keys stay off the disk, and each gets a JSON line
in reply. Everything else goes through the store. When the input closes, the process ends at once, and any
unfinished run can be resumed.
"""

import asyncio
import json
import os
import sys
from typing import Any, BinaryIO

from massgen_core.analysis.record import run_record
from massgen_core.analyst.contrast_orders import ContrastOrder
from massgen_core.analyst.contrast_reader import ContrastReader
from massgen_core.analyst.orders import ReadingOrder, reads_by_itself
from massgen_core.analyst.reader import Reader
from massgen_core.errors import MassGenError
from massgen_core.logfile import log_fault, own_fault
from massgen_core.protocol.reducer import fold
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch
from massgen_core.runtime.rehearsal import rehearse
from massgen_core.runtime.server_trial import ServerTrial, try_server
from massgen_core.runtime.threads import favour_the_event_loop, in_store_thread
from massgen_core.runtime.warmup import load_in_own_process
from massgen_core.studies.driver import start_study
from massgen_core.studies.orders import StudyOrder
from massgen_core.system.pipes import take_parents_pipe, take_reply_pipe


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
                self._tasks.create_task(self._obey(json.loads(line)))
            os._exit(0)

    async def _obey(self, order: dict[str, Any]) -> None:
        ways = {
            "run": self._run,
            "read": self._read,
            "contrast": self._contrast,
            "study": self._study,
            "rehearse": self._rehearse,
            "consult": self._consult,
            "try server": self._try_server,
        }
        launch = order["launch"]
        try:
            await ways[order["do"]](order["id"], launch)
            return
        except MassGenError as error:
            cause = str(error)
        except Exception as error:  # noqa: BLE001  (a run or a study ends here; the others go on)
            cause = own_fault("carrying out a run or a study", error)
        self._reply(order=order["id"], run_id=launch.get("study_id") or launch.get("run_id", ""), error=cause)

    async def _run(self, order_id: int, given: object) -> None:
        launch = Launch.model_validate(given)
        async with self._one_start_at_a_time:
            store = await self._runtime.store()
            is_stored = await in_store_thread(store.exists, launch.run_id)
            if launch.start and is_stored:
                self._reply(order=order_id)  # the second click of a double click
                return
            runner = await self._runtime.start(launch)
        self._reply(order=order_id)
        if reads_by_itself(runner.state.team):
            self._tasks.create_task(self._read_along(ReadingOrder(run_id=launch.run_id, keys=launch.keys)))
        await runner.finish()

    async def _read_along(self, order: ReadingOrder) -> None:
        """Whatever becomes of the reading, the run goes on."""
        try:
            reader = await Reader.begin(self._runtime, order)
            await reader.finish()
        except Exception as error:  # noqa: BLE001  (a reading ends here)
            log_fault(f"reading run {order.run_id}", error)

    async def _read(self, order_id: int, given: object) -> None:
        reader = await Reader.begin(self._runtime, ReadingOrder.model_validate(given))
        self._reply(order=order_id)
        await reader.finish()

    async def _contrast(self, order_id: int, given: object) -> None:
        reader = await ContrastReader.begin(self._runtime, ContrastOrder.model_validate(given))
        self._reply(order=order_id)
        await reader.finish()

    async def _study(self, order_id: int, given: object) -> None:
        driver = await start_study(self._runtime, StudyOrder.model_validate(given))
        self._reply(order=order_id)
        await driver.finish()

    async def _rehearse(self, order_id: int, given: object) -> None:
        checks = await rehearse(Launch.model_validate(given), self._runtime.shared)
        self._reply(order=order_id, checks=[check.model_dump() for check in checks])

    async def _consult(self, order_id: int, given: object) -> None:
        entries = await self._runtime.run_unstored(Launch.model_validate(given))
        self._reply(order=order_id, record=run_record(fold(entries)).model_dump(mode="json"))

    async def _try_server(self, order_id: int, given: object) -> None:
        tools = await try_server(ServerTrial.model_validate(given), await self._runtime.shared.server_pool())
        self._reply(order=order_id, tools=[tool.model_dump() for tool in tools])

    def _reply(self, **message: object) -> None:
        self._replies.write(json.dumps(message).encode() + b"\n")
        self._replies.flush()


if __name__ == "__main__":
    try:
        asyncio.run(_Engine(take_reply_pipe()).serve())
    except Exception as error:  # noqa: BLE001  (the program ends here)
        sys.exit(own_fault("running the engine", error))
