"""Runs an agent's Python in pydantic-monty, which has no files, network or environment to give it."""

import asyncio
from io import StringIO

from pydantic import BaseModel
from pydantic_monty import AsyncMonty, MontyError, MontyRuntimeError, MontySyntaxError, ResourceLimits

from massgen_core.analysis.tool_use import RUN_PYTHON
from massgen_core.tools.tool import Tool, ToolError, ToolOutput, own_tool

MOST_S = 5
MOST_MB = 200

_LIMITS: ResourceLimits = {"max_feed_duration_secs": MOST_S, "max_memory": MOST_MB * 1_000_000}
_MOST_PRINTED_CHARS = 1_000_000
_DESCRIPTION = (
    "Runs Python, and returns what it prints and the value of its last line. Use it for any calculation. "
    f"It has no files, network or NumPy, keeps nothing between calls, and stops after {MOST_S} seconds."
)


class _Code(BaseModel):
    code: str


def python_tool() -> Tool:
    tool = own_tool(RUN_PYTHON, _DESCRIPTION, _Code, _run)
    return Tool(tool.function, tool.call, other_names=("python",))


async def _run(arguments: _Code) -> ToolOutput:
    """Runs the code in a process of its own, so that nothing is left of it."""
    printed, value, failure = StringIO(), "", ""

    def take(_stream: str, text: str) -> None:
        if printed.tell() <= _MOST_PRINTED_CHARS:
            printed.write(text)

    try:
        async with (
            AsyncMonty(max_processes=1, request_timeout=2 * MOST_S) as pool,
            pool.checkout(limits=_LIMITS) as box,
            asyncio.timeout(MOST_S),  # Monty's own limit leaves out the time that the code spends waiting
        ):
            last = await box.feed_run(arguments.code, print_callback=take)
        value = "" if last is None else repr(last)
    except TimeoutError:
        failure = f"TimeoutError: the code was stopped after {MOST_S} seconds."
    except (MontyRuntimeError, MontySyntaxError) as error:
        failure = error.display()
    except (MontyError, ValueError, RecursionError) as error:  # the last two are for a value that cannot be written out
        failure = f"The code could not be run to its end: {error}"
    if printed.tell() > _MOST_PRINTED_CHARS:
        failure = f"MemoryError: the code printed over {_MOST_PRINTED_CHARS:,} characters."
    if failure:
        raise ToolError(printed.getvalue()[-2000:] + failure)
    return ToolOutput(printed.getvalue() + value or "It ran, and printed nothing. Print what you want to know.")
