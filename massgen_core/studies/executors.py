"""What carries out a study's runs: this process, or a Dask cluster (`cluster.py`)."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from massgen_core.config.schema import Team
from massgen_core.events import Entry
from massgen_core.models.routing import route
from massgen_core.models.warmup import load_adapter
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch, NewRun, Resumption
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.studies.plan import Plan
from massgen_core.system.threads import in_store_thread


class Executor(Protocol):
    at_once: int
    """How many runs keep it busy."""
    resumes: bool
    """Whether it can finish an interrupted run."""

    async def run(self, launch: Launch, begun: Sequence[Entry] = ()) -> RunState:
        """Returns once the run has ended and is in the store. A new one goes on from what it has `begun` with."""


class LocalExecutor:
    """Carries out runs in this process."""

    resumes = True

    def __init__(self, store: Store, shared: SharedResources, plan: Plan) -> None:
        self._runtime = Runtime(store, shared)
        self.at_once = min(_room_for(mix.team) for mix in (*plan.mixes, *plan.judges[:1]))

    async def run(self, launch: Launch, begun: Sequence[Entry] = ()) -> RunState:
        await load_adapter()
        return await carry_out(self._runtime, launch, begun)


async def carry_out(runtime: Runtime, launch: Launch, begun: Sequence[Entry]) -> RunState:
    if begun and isinstance(launch, NewRun):
        await in_store_thread((await runtime.store()).add, begun, launch.config_path)
        launch = Resumption(run_id=launch.run_id, keys=launch.keys)
    return await runtime.run(launch, resumable=True)


def _room_for(team: Team) -> int:
    if any(agent.backend.type == "local" for agent in team.agents):
        return 1  # one run already fills the processor
    routes = [route(agent.backend) for agent in team.agents]
    sharing = Counter(each.endpoint for each in routes)
    # Half as many again as fit, since a run that is presenting leaves most of its places free.
    return max(1, min(3 * each.concurrency // (2 * sharing[each.endpoint]) for each in routes))
