"""Runs an agent's Python in pydantic-monty, which has no files, network or environment to give it."""

from pydantic import BaseModel
from pydantic_monty import AsyncMonty, CollectString, MontyError, MontyRuntimeError, MontySyntaxError, ResourceLimits

from massgen_core.analysis.tool_use import RUN_PYTHON
from massgen_core.tools.tool import Tool, ToolError, ToolOutput, own_tool

MOST_S = 5
MOST_MB = 200

_LIMITS: ResourceLimits = {"max_feed_duration_secs": MOST_S, "max_memory": MOST_MB * 1_000_000}
_MOST_PRINTED_BYTES = 1_000_000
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
    """Each call has a process of its own, so that nothing is left of it."""
    printed = CollectString(_MOST_PRINTED_BYTES)
    try:
        async with (
            AsyncMonty(max_processes=1, request_timeout=2 * MOST_S) as pool,
            pool.checkout(limits=_LIMITS) as box,
        ):
            value = await box.feed_run(arguments.code, print_callback=printed)
        result = printed.output + ("" if value is None else repr(value))
    except (MontyRuntimeError, MontySyntaxError) as error:
        raise ToolError(printed.output[-2000:] + error.display()) from None
    except (MontyError, ValueError, RecursionError) as error:  # the last two are for a value that cannot be written out
        raise ToolError(f"The code could not be run to its end: {error}") from None
    return ToolOutput(result or "It ran, and printed nothing. Print what you want to know.")
