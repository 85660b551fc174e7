"""Runs a team from Python, in the caller's own process."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from massgen_core.analysis.record import RunRecord, run_record
from massgen_core.api.arguments import as_path, require_id
from massgen_core.api.blocking import blocking
from massgen_core.config import consent
from massgen_core.config.loading import ConfigSource, load_config
from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.errors import InputError, StuckError
from massgen_core.models.routing import load_dotenv
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import read_file
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.journal import Watcher
from massgen_core.runtime.launch import Launch, NewRun, prepare, prepare_resume
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_store_thread
from massgen_core.teams.keys import config_of, replacement_name

Files = str | Path | Iterable[str | Path]


async def arun(
    prompt: str,
    config: ConfigSource = None,
    *,
    files: Files = (),
    follows: str | None = None,
    watcher: Watcher | None = None,
    allow_tools: bool = False,
) -> RunRecord:
    """Runs a team on `prompt`, stores the run and returns its record. Cancelling it stops the run.

    `config` is a path, `@examples/NAME` or a mapping. Without one, the team is that of the run whose id is
    `follows`, or else the default local team. Bad input raises `InputError`; a failed run is a record.

    `allow_tools` agrees to the team's MCP servers, now and from now on.
    """
    load_dotenv()
    async with Runtime() as runtime:
        launch = await with_reader(partial(_prepare, await runtime.store(), prompt, config, files, follows))
        if allow_tools:
            await in_store_thread(consent.agree_to, launch.start.team.mcp_servers)
        return run_record(await _run(runtime, launch, watcher))


def run(
    prompt: str,
    config: ConfigSource = None,
    *,
    files: Files = (),
    follows: str | None = None,
    watcher: Watcher | None = None,
    allow_tools: bool = False,
) -> RunRecord:
    """Runs a team on `prompt` as `arun` does, for code that does not await."""
    return blocking(arun(prompt, config, files=files, follows=follows, watcher=watcher, allow_tools=allow_tools))


async def aresume(
    run_id: str,
    *,
    keys: Mapping[str, str] | None = None,
    waits_for_all: bool = True,
    watcher: Watcher | None = None,
    step_by_step: bool | None = None,
) -> RunRecord:
    """Goes on with a paused or interrupted run, and repeats no finished call. One that has ended is returned as it is.

    `keys` are by variable name; a missing one raises `MissingKeyError`. If an agent cannot be reached, the record is
    still `interrupted` and its last warning says why, unless `waits_for_all` is false. `step_by_step` says whether
    it pauses after each step from here on.
    """
    require_id(run_id)
    load_dotenv()
    async with Runtime() as runtime:
        store = await runtime.store()
        state = await in_store_thread(store.state, run_id)
        if not state.has_ended:
            given = {name: key for own, key in (keys or {}).items() for name in (own, replacement_name(own))}
            launch = await in_store_thread(
                prepare_resume, store, state, given, waits_for_all=waits_for_all, step_by_step=step_by_step
            )
            state = await _run(runtime, launch, watcher)
        return run_record(state)


def resume(
    run_id: str,
    *,
    keys: Mapping[str, str] | None = None,
    waits_for_all: bool = True,
    watcher: Watcher | None = None,
    step_by_step: bool | None = None,
) -> RunRecord:
    """Goes on with a run as `aresume` does, for code that does not await."""
    return blocking(aresume(run_id, keys=keys, waits_for_all=waits_for_all, watcher=watcher, step_by_step=step_by_step))


async def carry_out(store: Store, launch: Launch, watcher: Watcher | None = None) -> RunState:
    """Runs one prepared order, then stops any local model that it started."""
    async with Runtime(store) as runtime:
        return await _run(runtime, launch, watcher)


async def _run(runtime: Runtime, launch: Launch, watcher: Watcher | None) -> RunState:
    """Carries out a run. One that is stuck is returned as the store has it, with the cause as its `ending_note`."""
    try:
        return await runtime.run(launch, watcher)
    except StuckError as error:
        store = await runtime.store()
        return replace(await in_store_thread(store.state, launch.run_id), ending_note=str(error))


def _prepare(
    store: Store,
    prompt: str,
    config: ConfigSource,
    files: Files,
    follows: str | None,
    reader: DocumentReader,
) -> NewRun:
    if not isinstance(prompt, str):
        raise InputError(f"The prompt must be a text, and not {type(prompt).__name__}.")
    if follows:
        require_id(follows)
    earlier = store.state(follows) if follows else None
    if earlier and config is None:
        config = config_of(store, earlier)
    paths = [files] if isinstance(files, str | Path) else files
    attached = [read_file(as_path(file, "file")) for file in paths]
    return prepare(store, prompt, load_config(config), files=attached, follows=earlier, reader=reader)
