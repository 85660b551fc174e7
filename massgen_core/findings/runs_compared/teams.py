"""How a new run's team and program differ from its baseline's."""

from collections.abc import Iterator
from typing import Any

from massgen_core.config.schema import Team
from massgen_core.findings.finding import Line
from massgen_core.findings.runs_compared.compared import sentences
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, clipped, count, listed

_MOST_DIFFERENCES = 12
_SETTINGS = {"orchestrator", "timeout_settings"}


def team_changes(baseline: RunState, new_run: RunState, extra_body_changed: bool) -> Line:
    """Lists the differences. `extra_body` can hold secrets, so it is left out of a shared run, and never shown."""
    old, new = (state.team.without_agents(state.removed) for state in (baseline, new_run))
    found = []
    if joined := _only_in(new, old):
        found.append(f"{listed(joined)} joined the team.")
    if left := _only_in(old, new):
        found.append(f"{listed(left)} left the team.")
    before = {agent.id: agent for agent in old.agents}
    for agent in new.agents:
        if agent.id in before:
            found += [
                f"For {agent.name}, {each}." for each in _changed(before[agent.id].model_dump(), agent.model_dump())
            ]
    settings = _changed(old.model_dump(include=_SETTINGS), new.model_dump(include=_SETTINGS))
    found += [f"For the team, {each}." for each in settings]
    if extra_body_changed:
        found.append("The extra_body settings changed.")
    found += [f"The agents were given a note: “{clipped(note.given.text, 200)}”" for note in new_run.notes]
    if (more := len(found) - _MOST_DIFFERENCES) > 0:
        found[_MOST_DIFFERENCES:] = [f"The config shows {count(more, 'more change')}."]
    return sentences(*found)


def made_with(state: RunState) -> str:
    """Names the program that made a run, with its version."""
    return state.start.imported_from or f"MassGen Dashboard {state.start.version}".strip()


def version_change(baseline: RunState, new_run: RunState) -> Line:
    """Says which program made each run, if the two are known to differ. Early releases did not record a version."""
    starts, old, new = (baseline.start, new_run.start), made_with(baseline), made_with(new_run)
    is_known = all(start.version for start in starts) or any(start.imported_from for start in starts)
    return [f"The baseline ran on {old}, and the new run on {new}."] if is_known and old != new else []


def _only_in(team: Team, other: Team) -> list[str]:
    """Gives the names and models of the agents that `other` lacks."""
    others = {agent.id for agent in other.agents}
    return [f"{agent.name} ({basename(agent.backend.model)})" for agent in team.agents if agent.id not in others]


def _changed(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            yield from _changed(before[key], value)
        elif value != before.get(key):
            yield f"{key} went from {_shown(before.get(key))} to {_shown(value)}"


def _shown(value: object) -> str:
    if value in (None, ""):
        return "unset"
    if isinstance(value, str):
        return f"“{clipped(value, 80)}”"
    return str(value).lower().removesuffix(".0")
