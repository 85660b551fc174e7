"""Who reads several runs' final answers together, and the order that starts such a reading. No model is called."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from massgen_core.analyst.orders import analyst_of
from massgen_core.config.local_models import GRANITE
from massgen_core.config.schema import NO_ANALYST, Agent, Team
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Launch, keys_for


class ContrastOrder(BaseModel):
    """It holds keys, so it is passed in memory and never stored."""

    run_ids: list[str]
    analyst: Agent | None = None
    """`None` for one of the runs' own, which is chosen once they have ended."""
    keys: dict[str, str] = Field(default={}, repr=False)
    """For `analyst`, by its id."""
    keys_of_runs: dict[str, dict[str, str]] = Field(default={}, repr=False)
    is_asked_for: bool = True
    """If not, it is left undone where a run was stopped or has used up its budget."""


def lender_of_analyst(states: Sequence[RunState]) -> RunState:
    """The run whose analyst reads for all: one that works, is named by its team, and is best at reading."""

    def rank(state: RunState) -> tuple[bool, ...]:
        analyst = analyst_of(state)
        is_local = analyst.backend.type == "local"
        return (
            state.final is None or analyst.id in state.dropped,
            state.team.orchestrator.analyst in (None, NO_ANALYST),
            is_local,
            is_local and analyst.backend.model != GRANITE,
        )

    return min(states, key=rank)


def reads_unasked(teams: Sequence[Team]) -> bool:
    """One team that wants no analyst is enough, since its answer would be read too."""
    return all(team.orchestrator.analyst != NO_ANALYST for team in teams)


def contrast_after(launches: Sequence[Launch]) -> ContrastOrder:
    """For runs that are started together. Only a model that was chosen for one of them will read their answers."""
    keys = {launch.run_id: launch.keys for launch in launches}
    return ContrastOrder(run_ids=list(keys), keys_of_runs=keys, is_asked_for=False)


def prepare_contrast(run_ids: Sequence[str], analyst: Agent, typed_keys: Mapping[str, str]) -> ContrastOrder:
    """Raises `MissingKeyError` before any call."""
    keys = keys_for(Team(agents=(analyst,)), typed_keys)
    return ContrastOrder(run_ids=list(run_ids), analyst=analyst.with_backend(api_key=None), keys=keys)
