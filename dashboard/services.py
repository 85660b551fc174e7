"""The store and the engine, one of each for the whole dashboard. Importing this reads `.env`."""

from functools import cache

from massgen_core.engine.client import EngineClient
from massgen_core.models.routing import load_dotenv
from massgen_core.protocol.state import RunState
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import stored_run

load_dotenv()
ENGINE = EngineClient()


@cache
def store() -> Store:
    """Opens the store on first use, so that a damaged one is a message in the page rather than a failed start."""
    return Store()


def run(run_id: str) -> RunState:
    return stored_run(store(), run_id)
