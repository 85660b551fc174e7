"""Who reads a run, and the order that starts a reading. No model is called."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from massgen_core.config.local_models import GRANITE
from massgen_core.config.schema import NO_ANALYST, Agent, Backend, Team
from massgen_core.errors import InputError
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import OWN_ANALYST, config_of, keys_for
from massgen_core.store.runs import Store
from massgen_core.text.formats import basename


class ReadingOrder(BaseModel):
    """It holds keys, so it is passed in memory and never stored."""

    run_id: str
    analyst: Agent | None = None
    """`None` for the team's own choice, which goes on from any notes that it has made already."""
    keys: dict[str, str] = Field(default={}, repr=False)
    """By agent id."""


def reads_by_itself(team: Team) -> bool:
    """Whether a run that is started in the page is read. One agent alone has nobody to differ from."""
    return team.orchestrator.analyst != NO_ANALYST and len(team.agents) > 1


def analyst_of(state: RunState, team: Team | None = None) -> Agent:
    """The one that the team names or else, of its models that have answered, the first that is best at reading."""
    team = team or state.team
    named = team.orchestrator.analyst
    if isinstance(named, Backend):
        return own_analyst(named)
    members = [agent for agent in team.agents if agent.id not in state.removed]
    agent = min(
        members,
        key=lambda agent: (
            agent.id != named,
            agent.id in state.dropped,
            agent.backend.type == "local",
            agent.backend.type == "local" and agent.backend.model != GRANITE,
        ),
    )
    return as_analyst(agent)


def own_analyst(backend: Backend) -> Agent:
    """A model that was given for the purpose, and keeps its settings."""
    return Agent(id=OWN_ANALYST, name="the analyst", backend=backend).without_any_tools()


def as_analyst(agent: Agent) -> Agent:
    """A member of a team, without its role, its tools and the settings that were meant for its answers."""
    bare = agent.model_copy(update={"system_message": ""})
    return bare.with_backend(max_tokens=None, temperature=None, top_p=None).without_any_tools()


def model_of(analyst: Agent) -> str:
    """A local file is named without its folders, since notes are exported."""
    backend = analyst.backend
    return basename(backend.model) if backend.type == "local" else backend.model


def waits_for_the_team(analyst: Agent, team: Team) -> bool:
    """Whether reading along would take the processor, or a place in a provider's line, from an agent."""
    return analyst.backend.is_on_this_computer or route(analyst.backend).concurrency <= len(team.agents)


def prepare_reading(
    store: Store, state: RunState, typed_keys: Mapping[str, str] | None = None, analyst: Agent | None = None
) -> ReadingOrder:
    """The order to read a run afresh, by `analyst` or by the team's own. Raises `MissingKeyError` before any call."""
    if not state.answers:
        raise InputError("No agent has answered in this run, so there is nothing to read.")
    analyst = analyst or analyst_of(state, config_of(store, state).team)
    keys = keys_for(Team(agents=(analyst,)), typed_keys or {})
    return ReadingOrder(run_id=state.start.run_id, analyst=analyst.with_backend(api_key=None), keys=keys)
