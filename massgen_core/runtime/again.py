"""Run again: a new run that is asked what a stored one was, with the same team, files and earlier questions."""

import time
from collections.abc import Mapping
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import reading_warnings
from massgen_core.runtime.launch import Launch, config_of, prepare
from massgen_core.runtime.server_needs import require_secrets
from massgen_core.store.runs import Store


def prepare_again(store: Store, original: RunState, typed_keys: Mapping[str, str], run_id: str | None = None) -> Launch:
    """The order for the new run, which has a new seed unless the team fixes one. The original is only read.

    A what-if is run again from the step at which it branched, with the same change, and is stored at once.
    """
    config = config_of(store, original)
    require_secrets(original, config.team, typed_keys)
    launch = prepare(store, original.start.prompt, config, typed_keys=typed_keys, run_id=run_id)
    assert launch.start
    if original.start.branch and original.change:
        _store_reused_steps(store, original, launch.start)
        return Launch(run_id=launch.run_id, keys=launch.keys, waits_for_all=True)
    start = original.start
    given = {
        "follows": start.follows,
        "history": start.history,
        "attachments": start.attachments,
        "warnings": (*launch.start.warnings, *reading_warnings(config.team, start.attachments)),
    }
    return launch.model_copy(update={"start": launch.start.model_copy(update=given)})


def _store_reused_steps(store: Store, what_if: RunState, fresh: ev.RunStarted) -> None:
    """They come from the what-if's own log, so the run that it started from need not be here."""
    source_id = what_if.start.run_id
    entries = store.entries(source_id)
    changed_at = max(at for at, entry in enumerate(entries) if isinstance(entry.event, ev.TeamChanged))
    start = what_if.start.model_copy(update={"run_id": fresh.run_id, "seed": fresh.seed})
    reused = [replace(entries[0], event=start), *entries[1 : changed_at + 1]]
    shift_s = time.time() - reused[-1].at
    shifted = [replace(entry, at=ev.whole_ms(entry.at + shift_s)) for entry in reused]
    store.add(shifted, config_path=store.config_path(source_id))
