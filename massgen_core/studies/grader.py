"""Grades and traces a large study's runs in a second process, since the calls alone can fill this one's core.

Each line on its input names a stored run and its question, and is answered by a line with the result. It ends when
its input closes.

`ProcessPoolExecutor` does not serve here. Forking is unsafe beside our threads and open database; spawning imports the
user's script again, so one that calls `compare` with no `__main__` guard fails; and a worker outlives a killed parent.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Self

from massgen_core.errors import EngineError
from massgen_core.logfile import log_fault, log_path
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.studies.marking import result_of
from massgen_core.studies.results import Result
from massgen_core.system.paths import child_environment
from massgen_core.system.pipes import REPLIES_BEGIN, take_reply_pipe

_LONGEST_LINE = 2**22


class Grader:
    """The second process, which starts with the first run that it is given."""

    def __init__(self, store: Store) -> None:
        self._home, self._turn = store.home, asyncio.Lock()
        self._process: Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()

    async def result_of(self, state: RunState, question: Question) -> Result:
        async with self._turn:
            process = self._process or await self._start()
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([state.start.run_id, question.model_dump()]).encode() + b"\n")
            if not (line := await process.stdout.readline()):
                raise EngineError(
                    "The process that grades the runs stopped. Continue the study; no call is repeated. If it had a "
                    f"fault, the details are in {log_path()}"
                )
        return Result.model_validate_json(line)

    async def _start(self) -> Process:
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, self._home),
            stdin=PIPE,
            stdout=PIPE,
            limit=_LONGEST_LINE,
            env=child_environment(),
            start_new_session=True,
        )
        assert self._process.stdout
        with suppress(asyncio.IncompleteReadError):  # it has died, as its first reply will show
            await self._process.stdout.readuntil(REPLIES_BEGIN)
        return self._process


def _serve(store: Store) -> None:
    replies = take_reply_pipe()
    for line in sys.stdin.buffer:
        run_id, question = json.loads(line)
        result = result_of(store.state(run_id), Question.model_validate(question), store)
        replies.write(json.dumps(result.model_dump(mode="json")).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    try:
        _serve(Store(Path(sys.argv[1])))
    except BrokenPipeError:
        pass
    except Exception as error:  # noqa: BLE001  (the program ends here)
        log_fault("grading a study's runs", error)
