"""The engine process. It carries out the dashboard's runs, so that nothing a page does can disturb them.

Orders arrive as JSON lines on standard input, which is how keys stay off the disk, and each gets a JSON line
in reply. Everything else goes through the store. When the input closes, the process ends at once, and any
unfinished run can be resumed.
"""

import asyncio
import json
import os
import sys
from typing import Any, TextIO

from massgen_core.errors import MassGenError
from massgen_core.runtime.calls import Shared
from massgen_core.runtime.launch import Launch
from massgen_core.runtime.rehearsal import rehearse
from massgen_core.runtime.runner import Runner
from massgen_core.runtime.warmup import load_adapter
from massgen_core.store.log import Store


class _Engine:
    def __init__(self, replies: TextIO) -> None:
        self._replies = replies
        self._shared = Shared()
        self._store: Store | None = None

    async def serve(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(load_adapter())
            while line := await asyncio.to_thread(sys.stdin.buffer.readline):
                tasks.create_task(self._obey(json.loads(line)))
            os._exit(0)

    async def _obey(self, order: dict[str, Any]) -> None:
        launch = Launch.model_validate(order["launch"])
        try:
            if order["do"] == "rehearse":
                checks = await rehearse(launch, self._shared)
                return self._reply(order=order["id"], checks=[check.model_dump() for check in checks])
            store = self._store = self._store or Store()
            if launch.start and store.exists(launch.run_id):
                return self._reply(order=order["id"])  # the second click of a double click
            runner = Runner(store, launch, self._shared)
            self._reply(order=order["id"])
            await runner.finish()
        except Exception as error:  # noqa: BLE001  (a run ends here; the others go on)
            cause = str(error) if isinstance(error, MassGenError) else f"The engine failed: {error!r}."
            self._reply(order=order["id"], run_id=launch.run_id, error=cause)
        return None

    def _reply(self, **message: object) -> None:
        print(json.dumps(message), file=self._replies, flush=True)


if __name__ == "__main__":
    # Libraries print too, and must not do so into the replies.
    replies, sys.stdout = sys.stdout, sys.stderr
    asyncio.run(_Engine(replies).serve())
