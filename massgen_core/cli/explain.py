"""`massgen explain`: what the agents of a stored run thought."""

import asyncio

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Idea, Position, Reading, reading_of
from massgen_core.analyst.orders import ReadingOrder, own_analyst, prepare_reading
from massgen_core.analyst.reader import Reader
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result, say, stop_on_kill
from massgen_core.config.loading import load_config
from massgen_core.config.schema import NO_ANALYST, Team
from massgen_core.errors import ConfigError, InputError
from massgen_core.findings.run.banner import banner_of
from massgen_core.findings.run.record import reading_record
from massgen_core.models.routing import load_dotenv
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import downloads_ahead
from massgen_core.runtime.warmup import load_in_own_process
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.text.formats import count, dollars, listed
from massgen_core.transfer.recordings import stored_run

_FATES = {
    "kept": "kept in the final answer",
    "new": "only in the final answer, so nobody voted on it",
    "left out": "left out",
    "unknown": "not known whether it was kept",
}


def explain(run_id: str, analyst: str | None, no_analyst: bool, as_json: bool) -> int:
    if analyst and no_analyst:
        raise InputError("--analyst names a model to read the run, and --no-analyst wants none. Give one of them.")
    load_dotenv()
    with Store() as store:
        state = stored_run(store, run_id)
        notes = None if no_analyst else _notes(store, state, analyst)
        if notes:
            state = store.state(run_id)  # a run that was still going has ended by now
    reading = reading_of(state, notes)
    if notes and notes.status == "declined":
        say(notes.trouble)
    elif notes and notes.trouble:
        say(f"Warning: the reading did not finish. {notes.trouble}")
    if as_json:
        print_json(reading_record(state, reading).model_dump(mode="json"))
    else:
        result(_in_words(state, reading))
    return 0


def _notes(store: Store, state: RunState, config: str | None) -> Notes | None:
    """A finished reading is made again only by an analyst that is named."""
    analyst = own_analyst(load_config(config).team.agents[0].backend) if config else None
    kept = notes_on(store, state.start.run_id)
    if not state.answers:
        return kept
    if analyst:
        return _read(store, prepare_reading(store, state, analyst=analyst))
    is_switched_off = state.team.orchestrator.analyst == NO_ANALYST
    if is_switched_off or (kept and (kept.status == "done" or kept.is_under_way)):
        return kept
    try:
        order = prepare_reading(store, state)
    except ConfigError as error:
        say(f"Warning: no analyst read the run. {error} Or choose another with --analyst FILE.")
        return kept
    return _read(store, order)


def _read(store: Store, order: ReadingOrder) -> Notes:
    assert order.analyst
    for sentence in downloads_ahead([Team(agents=(order.analyst,))]):
        say(sentence)
    say(f"{order.analyst.backend.model} is reading the run.")
    stop_on_kill()
    load_in_own_process()

    async def read() -> Notes:
        async with Runtime(store) as runtime:
            reader = await Reader.begin(runtime, order)
            return await reader.finish()

    return asyncio.run(read())


def _in_words(state: RunState, reading: Reading) -> str:
    parts = [banner_of(state, reading).headline]
    if reading.positions:
        parts.append("\n".join(["== Positions ==", *(_position(state, each) for each in reading.positions)]))
    if reading.ideas:
        parts.append("\n".join(["== Ideas ==", *(_idea(state, each) for each in reading.ideas)]))
    if reading.notes and reading.notes.notes:
        usage = reading.notes.usage
        spent = f"{count(usage.calls, 'call')}, {dollars(usage.cost_usd)}"
        parts.append(f"Read by {reading.notes.analyst}, which can be wrong ({spent}).")
    elif reading.positions:
        parts.append("The positions were found by rule, with no model. Ideas need an analyst.")
    elif state.answers:
        parts.append("No position could be found by rule. An analyst can find them, and the ideas: --analyst FILE")
    return "\n\n".join(parts)


def _position(state: RunState, position: Position) -> str:
    holders = [f"{state.names[quote.agent]} (version {quote.version})" for quote in position.held_by]
    if position.final:
        holders.append("the final answer")
    return f"{position.label}: {listed(holders)}"


def _idea(state: RunState, idea: Idea) -> str:
    facts = [f"{state.names[agent]} {role}" for agent, (role, _) in idea.roles.items()]
    if idea.fate in _FATES:
        facts.append(_FATES[idea.fate])
    return f"{idea.text}: {'; '.join(facts)}"
