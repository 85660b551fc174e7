"""Who reads a run or several, and the order that starts a reading. No model is called."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from massgen_core.analyst.exam_results import has_passed
from massgen_core.config.schema import NO_ANALYST, Agent, Backend, Team
from massgen_core.errors import ConfigError, InputError
from massgen_core.models.routing import route
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.teams.keys import OWN_ANALYST, config_of, keys_for
from massgen_core.text.formats import basename


class Candidate(BaseModel):
    """A model that may read."""

    analyst: Agent
    run_id: str
    """The run whose keys, time limits and budget it has."""
    is_named: bool
    """Whether a person chose it, in which case it reads even if it fails the exam."""


class ReadingOrder(BaseModel):
    """An order to read one run, or the final answers of several. It holds keys, so it is never stored."""

    run_ids: list[str]
    keys: dict[str, dict[str, str]] = Field(repr=False)
    """The keys by run id, and then by agent id."""
    candidates: list[Candidate] | None = None
    """The models to try in turn, or `None` for the runs' own, which are ranked once it is known which have answered."""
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
    run_ids = [state.start.run_id for state in states]
    if analyst:
        candidates = [Candidate(analyst=analyst, run_id=run_ids[0], is_named=True)]
    else:
        candidates = stored_candidates(store, states)
    return _read_by(candidates, run_ids, typed_keys or {}, is_requested=True)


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
    earlier = notes_on(store, *run_ids)
    if earlier is None or earlier.status in ("stopped", "declined"):
        return None
    same = [each for each in stored_candidates(store, beside) if model_of(each.analyst) == earlier.analyst]
    run_ids += [launch.run_id for launch in launches]
    return _read_by(same[:1], run_ids, typed_keys, is_requested=False) if same else None


def _read_by(
    candidates: Sequence[Candidate], run_ids: list[str], typed_keys: Mapping[str, str], is_requested: bool
) -> ReadingOrder:
    """Makes an order for the candidates that have their keys. If none has, it raises the first one's error."""
    keys: dict[str, dict[str, str]] = {run_id: {} for run_id in run_ids}
    usable, errors = [], []
    for candidate in candidates:
        try:
            keys[candidate.run_id] |= keys_for(Team(agents=(candidate.analyst,)), typed_keys)
        except ConfigError as error:
            errors.append(error)
        else:
            usable.append(candidate.model_copy(update={"analyst": candidate.analyst.with_backend(api_key=None)}))
    if errors and not usable:
        raise errors[0]
    return ReadingOrder(run_ids=run_ids, keys=keys, candidates=usable, is_requested=is_requested)


def stored_candidates(store: Store, states: Sequence[RunState]) -> list[Candidate]:
    """Lists the candidates of stored runs, with any keys that their config files hold."""
    return candidates_of(store, [(state, config_of(store, state).team) for state in states])


def candidates_of(store: Store, runs: Sequence[tuple[RunState, Team]]) -> list[Candidate]:
    """Lists the model that a team names or else, hosted ones first, the members that have not failed the exam.

    Those of a run that came to nothing are last.
    """
    ranked = [
        ((state.final is None or each.analyst.id in state.dropped, not each.is_named, _is_local(each.analyst)), each)
        for state, team in runs
        for each in _candidates_in(state, team)
        if each.is_named or has_passed(store, each.analyst.backend) is not False
    ]
    candidates = [candidate for _, candidate in sorted(ranked, key=lambda pair: pair[0])]
    return candidates[:1] if candidates and candidates[0].is_named else candidates


def _candidates_in(state: RunState, team: Team) -> list[Candidate]:
    named, run_id = team.orchestrator.analyst, state.start.run_id
    if isinstance(named, Backend):
        return [Candidate(analyst=own_analyst(named), run_id=run_id, is_named=True)]
    members = [agent for agent in team.agents if agent.id not in state.removed and not agent.is_person]
    chosen = [agent for agent in members if agent.id == named]
    chosen = chosen or [agent for agent in members if agent.id not in state.dropped] or members
    return [Candidate(analyst=as_analyst(agent), run_id=run_id, is_named=agent.id == named) for agent in chosen]


def _is_local(agent: Agent) -> bool:
    return agent.backend.type == "local"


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
    return basename(backend.model) if _is_local(analyst) else backend.model


def waits_for_the_team(analyst: Agent, team: Team) -> bool:
    """Says whether reading along would take the processor, or a place in a provider's line, from an agent."""
    return analyst.backend.is_on_this_computer or route(analyst.backend).concurrency <= len(team.agents)
