"""Starts a what-if, which is a new run from a finished run's earlier steps, with something changed."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from massgen_core import events as ev
from massgen_core.config.keys import KeyRemover, with_each_text
from massgen_core.config.limits import checked_prompt
from massgen_core.config.schema import PERSON, Backend, Team
from massgen_core.errors import InputError
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import KEY_IN_REQUEST
from massgen_core.runtime.launch import Resumption, new_run_id
from massgen_core.store.readings import copy_corrections
from massgen_core.store.runs import Store
from massgen_core.teams.keys import keys_for, team_to_store, with_written_keys
from massgen_core.teams.server_needs import require_secrets

# Decisions are made afresh from the reused steps, and an imported run's totals are not the branch's.
_NOT_REUSED = (ev.WinnerDecided, ev.FinalAnswerGiven, ev.RunEnded, ev.ModelProgressed, ev.UsageImported)


@dataclass(frozen=True)
class WhatIf:
    """What is different in a what-if, from step number `step` on (counted from 0)."""

    step: int
    swap: tuple[str, Backend] | None = None
    remove: str | None = None
    note: str = ""
    chair: str | None = None
    told: ev.NoteGiven | None = None
    """A note that came too late for the original. Unlike `note`, it has the agents write again before they go on."""


def prepare_branch(
    store: Store, original: RunState, what_if: WhatIf, typed_keys: Mapping[str, str], run_id: str | None = None
) -> Resumption:
    """Stores the reused steps as a new run, and returns the order to finish it. The original is only read."""
    if original.status == "running" and not original.winner:
        raise InputError("This run is still going. Wait for its end, or stop it.")
    if not 0 <= what_if.step < len(original.steps) + bool(what_if.told):
        raise InputError(f"This run has {len(original.steps)} steps. Choose one of them.")
    source_id, run_id = original.start.run_id, run_id or new_run_id()
    reused = _before_step(store.entries(source_id), what_if.step)
    so_far = fold(reused)
    team = with_written_keys(so_far.team, store.config_path(source_id))
    team, changes = _changed(team, what_if, [] if what_if.told else agents_at(original, what_if.step))
    removed, notes = list(so_far.removed), [what_if.note.strip()]
    if so_far.change and original.start.branch:
        changes += tuple(f"(as before) {old.removeprefix('(as before) ')}" for old in original.start.branch.changes)
        notes.insert(0, so_far.change.note)
    if what_if.remove:
        removed.append(what_if.remove)
    keys = keys_for(team, typed_keys, without=removed)
    require_secrets(original, team.without_agents(removed), typed_keys)

    branch = ev.Branch(run_id=source_id, step=what_if.step, changes=changes)
    start = original.start.model_copy(update={"run_id": run_id, "example": False, "study": None, "branch": branch})
    change = ev.TeamChanged(team=team_to_store(team), removed=tuple(removed), note="\n".join(filter(None, notes)))
    remover = KeyRemover(keys.values())
    news: list[ev.Event] = [with_each_text(change, remover.text)]
    if news[0] is not change:
        news.append(ev.WarningRaised(text=KEY_IN_REQUEST))
    if what_if.told:
        news.insert(0, what_if.told)
    entries = [*reused, *(replace(reused[-1], event=event) for event in news)]
    return resume_from_copy(store, source_id, with_each_text(start, remover.text), entries, keys)


def resume_from_copy(
    store: Store, source_id: str, start: ev.RunStarted, entries: Sequence[ev.Entry], keys: dict[str, str]
) -> Resumption:
    """Stores a run's `entries` under a new `start`, as if they had just happened, and returns the order to go on."""
    shift_s = time.time() - entries[-1].at
    copied = [replace(entries[0], event=start), *entries[1:]]
    shifted = [replace(entry, at=ev.whole_ms(entry.at + shift_s)) for entry in copied]
    copy_corrections(store, source_id, store.add(shifted, store.config_path(source_id)))
    return Resumption(run_id=start.run_id, keys=keys)


def agents_at(state: RunState, step: int) -> list[str]:
    """Lists the agents that were still in the run when that step began."""
    then = state.steps[step]
    had_a_turn = {agent for earlier in state.steps[:step] for agent in earlier.outcomes}
    gone = {*state.removed, *had_a_turn.intersection(state.dropped)}
    return [a for a in state.names if a in then.standing or a in then.shown or a not in gone]


def _before_step(entries: list[ev.Entry], step: int) -> list[ev.Entry]:
    starts = [i for i, entry in enumerate(entries) if isinstance(entry.event, ev.StepStarted)]
    end = starts[step] if step < len(starts) else len(entries)
    return [entry for entry in entries[:end] if not isinstance(entry.event, _NOT_REUSED)]


def _changed(team: Team, what_if: WhatIf, present: list[str]) -> tuple[Team, tuple[str, ...]]:
    changes = []
    swapped = what_if.swap[0] if what_if.swap else None
    for agent in (what_if.remove, what_if.chair, swapped):
        if agent and agent not in present:
            raise InputError(f"“{agent}” was not in the run at that step. Choose another agent, or an earlier step.")
    if what_if.swap:
        old, backend = team.agent(what_if.swap[0]), what_if.swap[1]
        if PERSON in (backend.type, old.backend.type):
            raise InputError("A what-if cannot put a person in a model's place, or a model in a person's.")
        if backend == old.backend:
            raise InputError(f"{old.name} already uses that model. Pick another one.")
        agents = tuple(a.model_copy(update={"backend": backend}) if a is old else a for a in team.agents)
        team = team.model_copy(update={"agents": agents})
        changes.append(f"{old.name} uses {backend.model} instead of {old.backend.model}")
    if what_if.remove:
        if len(present) == 1:
            raise InputError("That is the only agent left at this step, so it cannot be removed.")
        changes.append(f"{team.agent(what_if.remove).name} is removed")
    if what_if.chair:
        name = team.agent(what_if.chair).name
        if "chair" not in protocol_of(team).settings:
            raise InputError("This team has no chair. Only a council has one.")
        if team.agent(what_if.chair).is_person:
            raise InputError("A person cannot be the chair. Pick an agent that has a model.")
        if what_if.chair == team.orchestrator.chair:
            raise InputError(f"{name} is the chair already. Pick another agent.")
        team = team.with_settings(chair=what_if.chair)
        changes.append(f"{name} is the chair")
    if what_if.note.strip():
        changes.append(f"the team is told “{checked_prompt(what_if.note)}”")
    if told := what_if.told:
        changes.append(f"{team.agent(told.to).name if told.to else 'the team'} is told “{told.text}”")
    if not changes:
        raise InputError("Nothing is changed yet. Swap or remove an agent, or write a note.")
    return team, tuple(changes)
