"""Runs a stored run again, with the same prompt, team, files and earlier questions."""

from collections.abc import Mapping

from massgen_core import events as ev
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Conversation, Launch, prepare
from massgen_core.runtime.what_if import resume_from_copy
from massgen_core.store.runs import Store
from massgen_core.teams.keys import config_of
from massgen_core.teams.server_needs import require_secrets
from massgen_core.text.formats import listed


def prepare_again(store: Store, original: RunState, typed_keys: Mapping[str, str], run_id: str | None = None) -> Launch:
    """Returns the order for the new run, which has a new seed unless the team fixes one. The original is only read.

    A what-if is run again from the step at which it branched, with the same change, and is stored at once. Its reused
    steps come from its own log, so the run that it started from need not be here.
    """
    start, config = original.start, config_of(store, original)
    require_secrets(original, config.team, typed_keys)
    fresh = prepare(
        store,
        start.prompt,
        config,
        typed_keys=typed_keys,
        files=start.attachments,
        conversation=Conversation.before(start),
        run_id=run_id,
    )
    if not (start.branch and original.change):
        return fresh
    entries = store.entries(start.run_id)
    changed_at = max(at for at, entry in enumerate(entries) if isinstance(entry.event, ev.TeamChanged))
    its_start = start.model_copy(update={"run_id": fresh.run_id, "seed": fresh.start.seed})
    return resume_from_copy(store, start.run_id, its_start, entries[: changed_at + 1], fresh.keys)


def cautions_before(state: RunState) -> list[str]:
    """Lists what a person should be told before that run is run again."""
    cautions = []
    if state.start.imported_from and not state.start.branch:
        models = listed(list(dict.fromkeys(agent.backend.model for agent in state.team.agents)))
        cautions.append(
            f"This run was made by {state.start.imported_from}. The new one asks {models}, but by this dashboard's "
            "rules, and without the roles, tools and other settings that the import left behind."
        )
    if writes := list(dict.fromkeys(use.request.short_name for use in state.tool_uses if use.may_write)):
        cautions.append(f"This run called {listed(writes)}, which can change things. The new one may do so again.")
    return cautions
