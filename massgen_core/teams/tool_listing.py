"""Starts one MCP server to see which tools it has. No model is called."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from massgen_core.config import consent
from massgen_core.config.tools import McpServer
from massgen_core.errors import ConfigError

if TYPE_CHECKING:
    from massgen_core.tools.servers import ServerPool


class ToolListing(BaseModel):
    """An order to list a server's tools. It holds keys, so it is passed in memory and never stored."""

    server: McpServer
    keys: dict[str, str] = Field(default={}, repr=False)


class OfferedTool(BaseModel):
    name: str
    description: str
    conduct: str
    """How its server marks it: "reads", "writes" or "unmarked"."""


async def list_tools_of(listing: ToolListing, pool: "ServerPool") -> list[OfferedTool]:
    """Lists a server's tools, or raises `ConfigError`. A server that works is kept for the run that may follow."""
    from massgen_core.tools.tool import ToolError

    if consent.not_agreed([listing.server]):
        raise ConfigError(" ".join(consent.warnings_for([listing.server])))
    try:
        server = pool.take(listing.server, listing.keys)
        try:
            tools, _ = await server.offer(listing.server.name)
        finally:
            await server.release(at_once=False)
    except ToolError as error:
        raise ConfigError(str(error)) from None
    return [
        OfferedTool(name=tool.other_names[0], description=tool.function.description, conduct=tool.conduct)
        for tool in tools
    ]
