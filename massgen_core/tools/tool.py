"""The interface that every tool has, whether it is ours or an MCP server's."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from massgen_core.events import Source
from massgen_core.models.exchange import Function

Conduct = Literal["reads", "writes", "unmarked"]
"""What its server or the user says of a tool. One that is unmarked is treated as one that writes."""

_Arguments = TypeVar("_Arguments", bound=BaseModel)


class ToolError(Exception):
    """One call of a tool failed. The message goes back to the model and is shown, and the run goes on."""

    def __init__(self, message: str, *, is_unknown: bool = False) -> None:
        super().__init__(message)
        self.is_unknown = is_unknown
        """Whether the tool may have acted all the same."""


class ToolOutput(NamedTuple):
    text: str
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Tool:
    function: Function
    call: Callable[[dict[str, Any]], Awaitable[ToolOutput]]
    conduct: Conduct = "reads"
    other_names: tuple[str, ...] = ()
    """The further names by which a config can allow, exclude or mark it."""
    is_idempotent: bool = False
    """Whether its server says that the same call again changes nothing more."""

    def is_among(self, names: tuple[str, ...]) -> bool:
        return any(name in names for name in (self.function.name, *self.other_names))


def own_tool(
    name: str, description: str, kind: type[_Arguments], work: Callable[[_Arguments], Awaitable[ToolOutput]]
) -> Tool:
    """Makes one of our own read-only tools, whose arguments are checked against the model `kind`."""

    async def call(given: dict[str, Any]) -> ToolOutput:
        try:
            arguments = kind.model_validate(given)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise ToolError(f"The arguments are wrong. {'; '.join(problems)}.") from None
        return await work(arguments)

    schema = kind.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return Tool(Function(name, description, schema), call)
