"""Checks a study before it starts or continues, and gathers what the engine needs. No model is called."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from massgen_core.config.keys import REMOVED, KeyRemover, with_each_text
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.judges import model_of
from massgen_core.studies.mixes import Mix, model_label
from massgen_core.studies.plan import Plan
from massgen_core.studies.search import ranking_basis, teams_to_try
from massgen_core.teams.keys import keys_for, team_to_store, with_written_keys
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.teams.server_needs import require_secrets_of
from massgen_core.teams.warnings import is_unpriced, team_warnings
from massgen_core.text.formats import count, listed


class StudyOrder(BaseModel):
    """An order to run what a stored study still lacks. It holds keys, so it is passed in memory and never stored."""

    study_id: str
    keys: list[dict[str, str]] = Field(repr=False)
    """By agent id, for each mix."""
    judges_keys: list[dict[str, str]] = Field(repr=False)
    cluster: str | None = None
    retry_failed: bool = False
    at_once: int | None = None

    def keys_of(self, plan: Plan, mix: int) -> dict[str, str]:
        """Returns the keys for a team's run. A search's team has those of its models."""
        return {name: key for member in plan.made.get(mix, (mix,)) for name, key in self.keys[member].items()}


def prepare_study(
    store: Store,
    plan: Plan,
    *,
    typed_keys: Mapping[str, str] | None = None,
    cluster: str | None = None,
    retry_failed: bool = False,
    at_once: int | None = None,
) -> StudyOrder:
    """Stores the plan. Raises `InputError` with the fix if the study could not succeed."""
    if store.is_live(plan.id):
        raise InputError("This study is already running. Follow it, or stop it, on the dashboard's Compare page.")
    if cluster and any(mix.team.mcp_servers or mix.team.orchestrator.context_paths for mix in plan.mixes):
        raise InputError("A cluster has neither this computer's MCP servers nor its files. Leave out --cluster.")
    plan = as_planned(store, plan)
    keys = [
        {} if cluster or place in plan.made else keys_for(team_with_its_keys(mix), typed_keys or {})
        for place, mix in enumerate(plan.teams)
    ]
    servers = [server for mix in plan.teams for server in team_with_its_keys(mix).mcp_servers]
    require_secrets_of(servers, typed_keys or {})
    remover = KeyRemover(key for each in keys for key in each.values())
    save_plan(store, with_each_text(_to_store(plan), remover.text), plan.id)
    return StudyOrder(
        study_id=plan.id,
        keys=keys[: len(plan.mixes)],
        judges_keys=keys[len(plan.mixes) :],
        cluster=cluster,
        retry_failed=retry_failed,
        at_once=at_once,
    )


def save_plan(store: Store, plan: Plan, study_id: str) -> None:
    """Stores a plan that holds no key."""
    Studies(store).save(study_id, plan.title, plan.model_dump_json())


def as_planned(store: Store, plan: Plan) -> Plan:
    """Returns a plan as it will be carried out, which for a stored study depends on what has happened to it.

    One that was begun without the ANSWER line goes on so. Its name and whatever was added to it stay, and new
    prices or marks can have a search try another team.
    """
    if not Studies(store).rows(plan.id):
        return plan
    stored = stored_plan(store, plan.id)
    if plan.stored_as and not _has_all_of(plan, stored):
        raise InputError("This study has been added to meanwhile. Open it again, and then make your change.")
    if not plan.stored_as:
        plan = plan.changed(
            stored_as=plan.id,
            name=plan.name or stored.name,
            mixes=(*plan.mixes, *stored.mixes[len(plan.mixes) :]),
            other_judges=(*plan.other_judges, *stored.other_judges[len(plan.other_judges) :]),
            answer_line=stored.answer_line,
            repeats=stored.repeats,
            search=stored.search,
        )
        if plan.needs_a_judge and not plan.judge:  # one team needed none, and a second was added
            plan = plan.changed(judge=stored.judge, judge_is_named=stored.judge_is_named)
    if not plan.search:
        return plan
    plan = plan.with_teams()
    return plan.with_teams(teams_to_try(plan, current_results(store, plan.id, plan).runs) or ())


def _has_all_of(plan: Plan, stored: Plan) -> bool:
    """Whether a plan has each of a stored one's teams in its place. If not, their results would pass to other teams."""
    settings = [mix.settings for mix in plan.mixes[: len(stored.mixes)]]
    return settings == [mix.settings for mix in stored.mixes] and plan.repeats >= stored.repeats


def mix_warnings(mixes: Sequence[Mix]) -> list[str]:
    return [f"{mix.name}: {text}" for mix in mixes for text in (*mix.warnings, *team_warnings(mix.team))]


def study_warnings(plan: Plan, cluster: str | None = None) -> list[str]:
    """What a person should know before starting. Needs no key."""
    warnings = mix_warnings([plan.mixes[place] for place in plan.given])
    agents = [agent for mix in plan.teams for agent in mix.team.agents]
    if not cluster:
        warnings += downloads_ahead([mix.team for mix in plan.teams])
    remover = KeyRemover(agent.backend.api_key.get_secret_value() for agent in agents if agent.backend.api_key)
    if with_a_key := sum(remover.text(question.text) != question.text for question in plan.questions):
        warnings.append(
            f"An API key is removed from {count(with_a_key, 'question')}. The agents see {REMOVED} instead."
        )
    if plan.judge:
        warnings += _judges_duties(plan)
    unpriced = list(dict.fromkeys(agent.backend.model for agent in agents if is_unpriced(agent)))
    if plan.budget_usd and unpriced:
        warnings.append(f"The budget cannot count {listed(unpriced)}: no price is known for the model.")
    if plan.search and (why_by_time := ranking_basis(plan)[1]):
        warnings.append(why_by_time)
    if cluster and any(agent.backend.api_key for agent in agents):
        warnings.append("A key written in a config is not sent to workers. Write api_key: ${NAME}, and set NAME there.")
    return warnings


def stored_plan(store: Store, study_id: str) -> Plan:
    return Plan.model_validate_json(Studies(store).plan(study_id)).model_copy(update={"stored_as": study_id})


def team_with_its_keys(mix: Mix) -> Team:
    """Gives a stored team the keys that are written in its file, if that is still there."""
    if any(agent.backend.api_key for agent in mix.team.agents):
        return mix.team
    return with_written_keys(mix.team, mix.config_path)


def judge_bias_warning(plan: Plan) -> str:
    """Returns a warning if the judge that the user named is also a contestant, and otherwise nothing."""
    model = model_of(plan.judge.team.agents[0]) if plan.judge and plan.judge_is_named else ""
    takes_part = any(model_of(agent) == model for mix in plan.mixes for agent in mix.team.agents)
    return "It is also a contestant, and models tend to favour their own answers." if takes_part else ""


def _judges_duties(plan: Plan) -> list[str]:
    duties = []
    judge, *others = (model_label(each.team.agents[0]) for each in plan.judges)
    if plan.needs_a_judge:
        keyless = count(len(plan.questions) - plan.keyed, "question")
        job = "score each answer by the rubric" if plan.rubric else "judge which answer it prefers"
        stand_ins = f"If it fails its exam, or wrote the reply, the next of these steps in: {', '.join(others)}."
        more = stand_ins if others else judge_bias_warning(plan)
        duties.append(f"For {keyless} without a key, {judge} will {job}. {more}".strip())
    if plan.judge_reads:
        duties.append(f"If a reply is unclear, {judge} will read out its answer: one call each, beyond the estimate.")
    return duties


def _to_store(plan: Plan) -> Plan:
    """Takes the keys out of a plan. A team names a variable for each, so that continuing asks for that key."""
    teams = [mix.model_copy(update={"team": team_to_store(mix.team)}) for mix in plan.teams]
    mixes, judges = teams[: len(plan.mixes)], teams[len(plan.mixes) :]
    return plan.changed(mixes=mixes, judge=next(iter(judges), None), other_judges=judges[1:])
