"""Starts the engine process and gives it orders. Importing this does not load LiteLLM."""

import json
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic import BaseModel

from massgen_core.analysis.record import RunRecord
from massgen_core.analyst.orders import ReadingOrder
from massgen_core.errors import EngineError
from massgen_core.inquiry.orders import InquiryOrder
from massgen_core.logfile import log_path
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.system.paths import APART_FROM_CTRL_C, child_environment
from massgen_core.system.pipes import REPLIES_BEGIN
from massgen_core.teams.connection_test import AgentCheck, ConnectionTest
from massgen_core.teams.tool_listing import OfferedTool, ToolListing


class UnstoredRun(BaseModel):
    """An order to carry out a run that nobody will look at again, such as a model's draft of a case study."""

    launch: NewRun


def _gone() -> str:
    return f"The engine stopped unexpectedly. Try again; it restarts by itself. Any details are in {log_path()}"


class EngineClient:
    """One engine process, started again whenever it is found dead. Safe to share between threads."""

    def __init__(self) -> None:
        self.faults: dict[str, str] = {}
        """Why the engine had to abandon a run or a study, by its id. The store may be the very thing that failed."""
        self._guard = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._numbers = count()

    def start(self) -> subprocess.Popen[bytes]:
        """Makes sure the engine is running and warming up."""
        with self._guard:
            if self._process is None or self._process.poll() is not None:
                self._waiting = {}
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "massgen_core.engine.process"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=child_environment(),
                    **APART_FROM_CTRL_C,
                )
                threading.Thread(target=self._listen, args=(self._process, self._waiting), daemon=True).start()
            return self._process

    def launch(self, launch: Launch) -> None:
        """Starts a run, and returns once it is in the store and under way. The same new run twice starts once."""
        self._order(launch, about=launch.run_id)

    def launch_study(self, study_id: str, order: BaseModel) -> None:
        """Starts a study that `studies.orders` has prepared, and returns once it is under way."""
        self._order(order, about=study_id)

    def read(self, order: ReadingOrder) -> None:
        """Starts an analyst, and returns once it has begun to read or to wait for its runs."""
        self._order(order)

    def inquire(self, order: InquiryOrder) -> None:
        """Starts an interview or a probe, and returns once it is in the store. The same one twice starts once."""
        self._order(order)

    def run_unstored(self, launch: NewRun) -> RunRecord:
        """Carries out a run without storing it, and returns once it has ended."""
        return RunRecord.model_validate(self._order(UnstoredRun(launch=launch)))

    def check_connections(self, test: ConnectionTest) -> list[AgentCheck]:
        """Makes one tiny call for each agent, and stores nothing."""
        return [AgentCheck.model_validate(check) for check in self._order(test)]

    def list_tools_of(self, listing: ToolListing) -> list[OfferedTool]:
        """Starts an MCP server, and lists its tools."""
        return [OfferedTool.model_validate(tool) for tool in self._order(listing)]

    def close(self) -> None:
        with self._guard:
            if self._process:
                self._process.kill()
                self._process.wait()

    def _order(self, order: BaseModel, about: str = "") -> Any:
        """Sends an order and returns its result. A fault that comes later goes into `faults`, under `about`."""
        self.faults.pop(about, None)
        fields, reply = order.model_dump(mode="json"), Future[dict[str, Any]]()
        with self._guard:
            pipe = self.start().stdin
            assert pipe
            number = next(self._numbers)
            line = {"number": number, "about": about, "kind": type(order).__name__, "order": fields}
            self._waiting[number] = reply
            try:
                pipe.write(json.dumps(line).encode() + b"\n")
                pipe.flush()
            except OSError as error:
                raise EngineError(_gone()) from error
        if "error" in reply.result():
            raise EngineError(reply.result()["error"])
        return reply.result().get("result")

    def _listen(self, process: subprocess.Popen[bytes], waiting: dict[int, Future[dict[str, Any]]]) -> None:
        assert process.stdout
        for line in process.stdout:
            if line.endswith(REPLIES_BEGIN):
                break
        for line in process.stdout:
            message = json.loads(line)
            if reply := waiting.pop(message["number"], None):
                reply.set_result(message)
            else:
                self.faults[message["about"]] = message["error"]
        with suppress(OSError), process:
            process.wait()
        with self._guard:
            for reply in waiting.values():
                reply.set_result({"error": _gone()})
