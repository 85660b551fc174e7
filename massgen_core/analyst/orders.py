"""Who reads a run or several, and the order that starts a reading. No model is called."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from massgen_core.config.local_models import GRANITE
from massgen_core.config.schema import NO_ANALYST, Agent, Backend, Team
from massgen_core.errors import InputError
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.teams.keys import OWN_ANALYST, config_of, keys_for
from massgen_core.text.formats import basename


class ReadingOrder(BaseModel):
    """An order to read one run, or the final answers of several. It holds keys, so it is never stored."""

    run_ids: list[str]
    keys: dict[str, dict[str, str]] = Field(repr=False)
    """The keys by run id, and then by agent id."""
    analyst: Agent | None = None
    """The model that reads, or `None` for the runs' own, which is chosen once it is known which have answered."""
    is_requested: bool = False
    """Whether a person asked. If not, it goes on from earlier notes, and compares no run that was cut short."""


def reads_by_itself(team: Team) -> bool:
    """Says whether a run that is started in the page is read. One agent alone has nobody to differ from."""
    return team.orchestrator.analyst != NO_ANALYST and len(team.agents) > 1


def reading_along(*launches: Launch) -> ReadingOrder:
    """Returns the order to read runs that are being started, by a model that was chosen for one of them."""
    keys = {launch.run_id: launch.keys for launch in launches}
    return ReadingOrder(run_ids=list(keys), keys=keys)


def prepare_reading(
    store: Store, states: Sequence[RunState], typed_keys: Mapping[str, str] | None = None, analyst: Agent | None = None
) -> ReadingOrder:
    """Returns the order to read afresh, by `analyst` or the runs' own. It raises `MissingKeyError` before any call."""
    if not any(state.answers for state in states):
        raise InputError("No agent has answered in this run, so there is nothing to read.")
    analyst = analyst or default_analyst(store, states)
    return _read_by(analyst, [state.start.run_id for state in states], typed_keys or {}, is_requested=True)


def reading_side_by_side(
    store: Store, launches: Sequence[NewRun], beside: Sequence[RunState], typed_keys: Mapping[str, str]
) -> ReadingOrder | None:
    """Returns the order to compare new runs with each other and with those `beside` them, if that may be done unasked.

    One team that wants no analyst is enough to forbid it, since its answer would be read too. Stored runs may never
    have been meant for each other's providers, so only a model that has compared them already reads them again.
    """
    teams = [*(launch.start.team for launch in launches), *(state.team for state in beside)]
    if any(team.orchestrator.analyst == NO_ANALYST for team in teams):
        return None
    if not beside:
        return reading_along(*launches)
    run_ids = [state.start.run_id for state in beside]
    earlier, analyst = notes_on(store, *run_ids), default_analyst(store, beside)
    if earlier is None or earlier.status == "stopped" or earlier.analyst != model_of(analyst):
        return None
    return _read_by(analyst, [*run_ids, *(launch.run_id for launch in launches)], typed_keys, is_requested=False)


def _read_by(analyst: Agent, run_ids: list[str], typed_keys: Mapping[str, str], is_requested: bool) -> ReadingOrder:
    keys = dict.fromkeys(run_ids, keys_for(Team(agents=(analyst,)), typed_keys))
    keyless = analyst.with_backend(api_key=None)
    return ReadingOrder(run_ids=run_ids, keys=keys, analyst=keyless, is_requested=is_requested)


def default_analyst(store: Store, states: Sequence[RunState]) -> Agent:
    """Returns the runs' own analyst, with any key that its config file holds."""
    state = run_with_the_analyst(states)
    return analyst_of(state, config_of(store, state).team)


def run_with_the_analyst(states: Sequence[RunState]) -> RunState:
    """Picks the run whose analyst reads for all: one that works, is named by its team, and is best at reading."""

    def rank(state: RunState) -> tuple[bool, ...]:
        analyst = analyst_of(state)
        has_failed = state.final is None or analyst.id in state.dropped
        return has_failed, state.team.orchestrator.analyst in (None, NO_ANALYST), *_weakness(analyst)

    return min(states, key=rank)


def analyst_of(state: RunState, team: Team | None = None) -> Agent:
    """Picks the model that the team names or else, of those that have answered, the first that is best at reading."""
    team = team or state.team
    named = team.orchestrator.analyst
    if isinstance(named, Backend):
        return own_analyst(named)
    members = [agent for agent in team.agents if agent.id not in state.removed]
    return as_analyst(min(members, key=lambda agent: (agent.id != named, agent.id in state.dropped, *_weakness(agent))))


def _weakness(agent: Agent) -> tuple[bool, bool]:
    """Ranks a model as a reader: any hosted one comes first, and then the local one that the reading was tuned on."""
    is_local = agent.backend.type == "local"
    return is_local, is_local and agent.backend.model != GRANITE


def own_analyst(backend: Backend) -> Agent:
    """Makes an analyst of a model that was given for the purpose, which keeps its settings."""
    return Agent(id=OWN_ANALYST, name="the analyst", backend=backend).without_any_tools()


def as_analyst(agent: Agent) -> Agent:
    """Makes an analyst of a team's member, without its role, its tools and the settings meant for its answers."""
    bare = agent.model_copy(update={"system_message": ""})
    return bare.with_backend(max_tokens=None, temperature=None, top_p=None).without_any_tools()


def model_of(analyst: Agent) -> str:
    """Names the analyst's model. A local file is named without its folders, since notes are exported."""
    backend = analyst.backend
    return basename(backend.model) if backend.type == "local" else backend.model


def waits_for_the_team(analyst: Agent, team: Team) -> bool:
    """Says whether reading along would take the processor, or a place in a provider's line, from an agent."""
    return analyst.backend.is_on_this_computer or route(analyst.backend).concurrency <= len(team.agents)
