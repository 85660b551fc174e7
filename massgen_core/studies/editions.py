"""What can be done with a stored study: add to it, or run it again as a new edition.

The first edition's id is the study's. A later one has its number after that, as in `s1a2b3c4d5e6-2`.
"""

from collections.abc import Sequence

from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies, StudyRow
from massgen_core.studies.judges import model_of
from massgen_core.studies.mixes import Mix, told_apart
from massgen_core.studies.orders import stored_plan
from massgen_core.studies.plan import MAX_MIXES, MAX_REPEATS, Plan
from massgen_core.studies.progress import progress_of
from massgen_core.studies.recording import is_a_recording
from massgen_core.studies.search import with_models_apart


def first_id(study_id: str) -> str:
    return study_id.partition("-")[0]


def editions_of(store: Store, study_id: str) -> list[StudyRow]:
    """Lists the editions of the study that any one of them belongs to, the first first."""
    editions = [row for row in Studies(store).rows() if first_id(row.id) == first_id(study_id)]
    return sorted(editions, key=lambda row: int(row.id.partition("-")[2] or 1))


def latest_edition(store: Store, study_id: str) -> Plan:
    """Returns the plan that is added to or run again."""
    if is_a_recording(study_id):
        raise InputError("That study is a recording, so it cannot be run. Set up one of your own.")
    editions = editions_of(store, study_id)
    return stored_plan(store, editions[-1].id if editions else study_id)


def next_edition(store: Store, plan: Plan, against: str | None = None) -> Plan:
    """Plans a new edition, which reuses no run. An unfinished edition is finished first, so this returns that one."""
    if against and against not in [row.id for row in editions_of(store, plan.id)]:
        raise InputError(f"“{against}” is not an edition of this study.")
    progress = progress_of(store, plan.id)
    if progress.done < progress.total:
        return plan
    number = plan.edition + 1
    study_id = f"{first_id(plan.id)}-{number}"
    return plan.with_teams().changed(stored_as=study_id, edition=number, compared_with=against or plan.id)


def with_added(plan: Plan, mixes: Sequence[Mix], judge: Mix | None = None) -> Plan:
    """Adds teams to a stored study. One that it has already is not added twice, but gives it its prices and keys."""
    every = list(plan.mixes)
    for mix in mixes:
        same = [at for at in plan.given if _is_the_same(every[at], mix)]
        if same:
            agents = zip(every[same[0]].team.agents, mix.team.agents, strict=True)
            every[same[0]] = mix.with_agents([own.model_copy(update={"backend": new.backend}) for own, new in agents])
            every[same[0]] = every[same[0]].model_copy(update={"name": plan.mixes[same[0]].name})
        else:
            every.append(mix)
    if len(every) - len(plan.made) > MAX_MIXES:
        raise InputError(f"A study takes up to {MAX_MIXES} teams. Start another study to try more.")
    added = plan.changed(mixes=told_apart(every))
    added = with_models_apart(added).with_teams() if plan.search else added
    if plan.needs_a_judge and judge:
        raise InputError("A study keeps its judge, so that its scores compare. Start another study to change it.")
    if judge or not plan.judge:
        return added.with_judges(judge)
    if plan.judge_is_named:
        return added
    known = {model_of(each.team.agents[0]) for each in plan.judges}
    more = [each for each in added.with_judges().judges if model_of(each.team.agents[0]) not in known]
    return added.changed(other_judges=(*plan.other_judges, *more))


def with_repeats(plan: Plan, repeats: int) -> Plan:
    if not plan.repeats <= repeats <= MAX_REPEATS:
        raise InputError(f"This study can run each question {plan.repeats} to {MAX_REPEATS} times, not {repeats}.")
    return plan.changed(repeats=repeats)


def _is_the_same(stored: Mix, given: Mix) -> bool:
    """Whether two mixes are one team. A search may have given a single model's agent another id."""
    if len(stored.team.agents) == len(given.team.agents) == 1:
        given = given.with_agents([given.team.agents[0].model_copy(update={"id": stored.team.agents[0].id})])
    return stored.settings == given.settings
