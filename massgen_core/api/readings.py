"""Explains a stored run from Python, and has an analyst read it first if none has."""

import warnings
from collections.abc import Callable

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analyst.orders import ReadingOrder, own_analyst, prepare_reading
from massgen_core.analyst.reader import RunReader
from massgen_core.api.arguments import require_id
from massgen_core.api.blocking import blocking
from massgen_core.config.loading import ConfigSource, load_config
from massgen_core.config.schema import NO_ANALYST, Agent
from massgen_core.errors import ConfigError, InputError
from massgen_core.findings.run.record import ReadingRecord, reading_record
from massgen_core.models.routing import load_dotenv
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import stored_run


def explain(run_id: str, *, analyst: ConfigSource = None, no_analyst: bool = False) -> ReadingRecord:
    """Returns what the agents of a stored run held, who changed position, and what became of each idea.

    A run that has no reading is read by its team's analyst, if one is capable, unless there is to be `no_analyst`.
    `analyst` is a team, given as for `run`, whose first model reads it afresh, even if it fails the exam. A reading
    that fails is a record, not an exception.
    """
    require_id(run_id)
    return reading_record(*read_run(run_id, analyst, no_analyst, lambda text: warnings.warn(text, stacklevel=5)))


def read_run(
    run_id: str,
    analyst: ConfigSource,
    no_analyst: bool,
    warn: Callable[[str], None],
    before_reading: Callable[[Agent], None] = lambda _: None,
) -> tuple[RunState, Reading]:
    """Returns a stored run and its reading. A finished reading is made again only by an `analyst` that is named."""
    if analyst and no_analyst:
        raise InputError("--analyst names a model to read the run, and --no-analyst wants none. Give one of them.")
    load_dotenv()
    with Store() as store:
        state = stored_run(store, run_id)
        stored = StoredReading(store, state.start.run_id)
        notes = None if no_analyst else stored.notes()
        if not no_analyst and (order := _order(store, state, analyst, notes, warn)):
            assert order.candidates
            before_reading(order.candidates[0].analyst)
            notes = blocking(_read(store, order))
            state = store.state(state.start.run_id)  # a run that was still going has ended by now
        return state, reading_of(state, stored.corrected(notes))


def _order(
    store: Store, state: RunState, config: ConfigSource, kept: Notes | None, warn: Callable[[str], None]
) -> ReadingOrder | None:
    analyst = own_analyst(load_config(config).team.agents[0].backend) if config else None
    if not state.answers:
        return None
    if analyst:
        return prepare_reading(store, [state], analyst=analyst)
    if state.team.orchestrator.analyst == NO_ANALYST or (kept and (kept.status == "done" or kept.is_under_way)):
        return None
    try:
        order = prepare_reading(store, [state])
    except ConfigError as error:
        warn(f"no analyst read the run. {error} Or choose another with --analyst FILE.")
        return None
    return order if order.candidates else None


async def _read(store: Store, order: ReadingOrder) -> Notes:
    async with Runtime(store) as runtime:
        reader = await RunReader.begin(runtime, order)
        return await reader.finish()
