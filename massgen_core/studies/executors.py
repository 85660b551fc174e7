"""What carries out a study's runs: this process, or a Dask cluster (`cluster.py`)."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from massgen_core.config.schema import Team
from massgen_core.models.routing import route
from massgen_core.models.warmup import load_adapter
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.studies.plan import Plan


class Executor(Protocol):
    at_once: int
    """How many runs keep it busy."""
    resumes: bool
    """Whether it can finish an interrupted run."""

    async def run(self, launch: Launch) -> RunState:
        """Returns once the run has ended and is in the store."""


class LocalExecutor:
    """Carries out runs in this process."""

    resumes = True

    def __init__(self, store: Store, shared: SharedResources, plan: Plan) -> None:
        self._runtime = Runtime(store, shared)
        self.at_once = min(_room_for(mix.team) for mix in plan.teams)

    async def run(self, launch: Launch) -> RunState:
        await load_adapter()
        return await self._runtime.run(launch, resumable=True)


@asynccontextmanager
async def executor_for(
    store: Store, shared: SharedResources, plan: Plan, cluster: str | None
) -> AsyncIterator[Executor]:
    if cluster is None:
        yield LocalExecutor(store, shared, plan)
    else:
        from massgen_core.studies.cluster import connect

        async with connect(store, cluster) as executor:
            yield executor


def _room_for(team: Team) -> int:
    if any(agent.backend.type == "local" for agent in team.agents):
        return 1  # one run already fills the processor
    routes = [route(agent.backend) for agent in team.agents]
    sharing = Counter(each.endpoint for each in routes)
    # Half as many again as fit, since a run that is presenting leaves most of its places free.
    return max(1, min(3 * each.concurrency // (2 * sharing[each.endpoint]) for each in routes))
