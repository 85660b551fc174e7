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
from massgen_core.analyst.contrast_orders import ContrastOrder
from massgen_core.analyst.orders import ReadingOrder
from massgen_core.errors import EngineError
from massgen_core.logfile import log_path
from massgen_core.runtime.launch import Check, Launch
from massgen_core.runtime.server_trial import OfferedTool, ServerTrial
from massgen_core.system.paths import APART_FROM_CTRL_C, child_environment
from massgen_core.system.pipes import REPLIES_BEGIN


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
        self._order_ids = count()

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
        """Returns once the run is in the store and under way. The same new run twice starts once."""
        self.faults.pop(launch.run_id, None)
        self._order("run", launch)

    def launch_study(self, study_id: str, order: BaseModel) -> None:
        """Returns once the study, prepared by `studies.orders`, is under way."""
        self.faults.pop(study_id, None)
        self._order("study", order)

    def read(self, order: ReadingOrder) -> None:
        """Returns once an analyst has begun to read the run."""
        self._order("read", order)

    def contrast(self, order: ContrastOrder) -> None:
        """Returns once an analyst has begun to compare the runs' final answers, or to wait for them."""
        self._order("contrast", order)

    def consult(self, launch: Launch) -> RunRecord:
        """Carries out a run without storing it, and returns once it has ended."""
        return RunRecord.model_validate(self._order("consult", launch)["record"])

    def rehearse(self, launch: Launch) -> list[Check]:
        """Makes one tiny call for each agent, and stores nothing."""
        return [Check.model_validate(check) for check in self._order("rehearse", launch)["checks"]]

    def try_server(self, trial: ServerTrial) -> list[OfferedTool]:
        """Starts an MCP server, and lists its tools."""
        return [OfferedTool.model_validate(tool) for tool in self._order("try server", trial)["tools"]]

    def close(self) -> None:
        with self._guard:
            if self._process:
                self._process.kill()
                self._process.wait()

    def _order(self, do: str, launch: BaseModel) -> dict[str, Any]:
        reply: Future[dict[str, Any]] = Future()
        with self._guard:
            pipe = self.start().stdin
            assert pipe
            order_id = next(self._order_ids)
            order = {"id": order_id, "do": do, "launch": launch.model_dump(mode="json")}
            self._waiting[order_id] = reply
            try:
                pipe.write(json.dumps(order).encode() + b"\n")
                pipe.flush()
            except OSError as error:
                raise EngineError(_gone()) from error
        if "error" in reply.result():
            raise EngineError(reply.result()["error"])
        return reply.result()

    def _listen(self, process: subprocess.Popen[bytes], waiting: dict[int, Future[dict[str, Any]]]) -> None:
        assert process.stdout
        for line in process.stdout:
            if line.endswith(REPLIES_BEGIN):
                break
        for line in process.stdout:
            message = json.loads(line)
            if reply := waiting.pop(message["order"], None):
                reply.set_result(message)
            else:
                self.faults[message["run_id"]] = message["error"]
        with suppress(OSError), process:
            process.wait()
        with self._guard:
            for reply in waiting.values():
                reply.set_result({"error": _gone()})
