"""What the runs of one runtime share: local models, MCP servers, and what is known of each provider's limits."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Self

from massgen_core.models import ollama
from massgen_core.models.elimination import Keys
from massgen_core.models.local.pool import LocalPool
from massgen_core.runtime.pace import Pace

if TYPE_CHECKING:
    from massgen_core.tools.servers import ServerPool


@dataclass
class SharedResources:
    local: LocalPool = field(default_factory=LocalPool)
    gates: dict[tuple[str, int], asyncio.Semaphore] = field(default_factory=dict)
    paces: defaultdict[tuple[str, str], Pace] = field(default_factory=lambda: defaultdict(Pace))
    """The line of calls for each endpoint and model."""
    ollama_windows: dict[tuple[str, str], ollama.Window] = field(default_factory=dict)
    """The context window for each of Ollama's endpoints and models."""
    refused: dict[tuple[str, str], Keys] = field(default_factory=dict)
    """The optional parts that were last found to be refused, by endpoint and model. Each run sends them again."""
    analysts_usd: dict[str, float] = field(default_factory=dict)
    """What has been spent on reading each live run, which counts toward its budget."""
    tool_servers: "ServerPool | None" = None
    """The MCP servers, once a run has had one."""
    is_crowded: bool = False
    """Whether so many runs are under way that replies arrive whole, where that spares the processor."""

    async def server_pool(self) -> "ServerPool":
        servers = await asyncio.to_thread(import_module, "massgen_core.tools.servers")  # the SDK is slow to import
        pool: ServerPool = self.tool_servers or servers.ServerPool()
        self.tool_servers = pool
        return pool

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Stops any local model and any server that was started."""
        await self.local.close()
        if self.tool_servers:
            await self.tool_servers.close()
