"""The search for the best team: a study that tries each model alone, and then its finalists on other questions."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from massgen_core.config.loading import Config
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.models.prices import cost_usd
from massgen_core.questions.sets import Question
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import MAX_MIXES, Plan, Search, make_plan
from massgen_core.studies.results import Result
from massgen_core.studies.subsets import SoloAnswer, Subset, estimate_subsets, most_promising
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import listed

DEFAULT_MARGIN_POINTS = 3.0
TOO_FEW_TO_CHOOSE = "No finalists were chosen, since most questions lack a result for some model."

Resource = Literal["cost", "time"]


def make_search(
    models: Config,
    questions: Sequence[Question],
    source: str,
    *,
    margin_points: float = DEFAULT_MARGIN_POINTS,
    budget_usd: float | None = None,
    judge: Mix | None = None,
    rubric: tuple[str, ...] = (),
    documents: Sequence[Attachment] = (),
) -> Plan:
    """Checks and plans a search among the agents of `models`, whose other settings hold for every team tried."""
    given = Mix.of(models)
    team = given.team
    if not 2 <= len(team.agents) <= MAX_MIXES:
        raise InputError(f"Choose 2 to {MAX_MIXES} models, not {len(team.agents)}.")
    if len({question.text for question in questions}) < 2:
        raise InputError("It takes at least two different questions: some to choose on, and others to measure on.")
    if not 0 <= margin_points <= 100:
        raise InputError("The margin must be from 0 to 100 points.")
    if not rubric and not all(question.key for question in questions):
        raise InputError("Some questions have no key. Write a rubric, which tells the judge what makes an answer good.")
    singles = []
    for agent in team.agents:
        alone = Team(agents=(agent,), timeout_settings=team.timeout_settings)
        alone = alone.with_settings(context_paths=team.orchestrator.context_paths)
        singles.append(Mix(name=agent.name, team=alone, config_path=given.config_path))
    singles[0] = singles[0].model_copy(update={"warnings": given.warnings})
    plan = make_plan(singles, questions, source, judge=judge, budget_usd=budget_usd, rubric=rubric, documents=documents)
    together = team.with_settings(protocol="majority" if plan.keyed else "vote", chair=None, analyst=None)
    if "max_rounds" not in team.orchestrator.model_fields_set:
        together = together.with_settings(max_rounds=team.orchestrator.min_rounds)
    search = Search(together=together.without_keys(), margin=margin_points / 100)
    return Plan(**dict(plan) | {"search": search})


def ranking_basis(plan: Plan) -> tuple[Resource, str]:
    """Returns whether a search ranks by cost or by time and, if it is by time, why."""
    agents = [mix.team.agents[0] for mix in plan.models]
    if unpriced := [agent.name for agent in agents if is_unpriced(agent)]:
        return "time", f"No price is known for {listed(unpriced)}, so all the models are ranked by time, not by cost."
    if not any(cost_usd(agent.backend, 1, 1) for agent in agents):
        return "time", "These models cost nothing, so they are ranked by time."
    return "cost", ""


def expense_of(runs: Sequence[Result], by: Resource) -> float | None:
    """The mean cost or time of the runs that answered, if any did. One that fails at once would look cheap."""
    expenses = [run.known_cost_usd if by == "cost" else run.duration_s for run in runs if not run.error]
    return fmean(expenses) if expenses else None


def complete_rows(
    plan: Plan, results: Mapping[Slot, Result], questions: Sequence[int], mixes: Sequence[int]
) -> dict[int, list[Result]]:
    """The runs of those mixes, for each of those questions on which all of them can be scored."""
    rows = {}
    for question in questions:
        runs = [results.get(Slot(question, 0, mix)) for mix in mixes]
        scored = [run for run in runs if run and run.score_range(plan.questions[question])]
        if len(scored) == len(mixes):
            rows[question] = scored
    return rows


def solo_answers(plan: Plan, results: Mapping[Slot, Result]) -> dict[int, list[Result]]:
    return complete_rows(plan, results, plan.to_choose_on, range(len(plan.models)))


def subsets_of(plan: Plan, results: Mapping[Slot, Result], by: Resource) -> list[Subset]:
    rows = solo_answers(plan, results)
    answers = [[_solo_answer(run, plan.questions[question]) for run in runs] for question, runs in rows.items()]
    expenses = {model: expense_of(runs, by) for model, runs in enumerate(zip(*rows.values(), strict=True))}
    hosted = [model for model, mix in enumerate(plan.models) if not mix.team.agents[0].backend.is_on_this_computer]
    known = {model: expense for model, expense in expenses.items() if expense is not None}
    return estimate_subsets(answers, known, side_by_side=hosted if by == "time" else ())


def _solo_answer(run: Result, question: Question) -> SoloAnswer:
    score = run.score_range(question)
    assert score
    return SoloAnswer(score[0], run.final.value if question.key else None)


def is_enough_to_choose(plan: Plan, usable_questions: int) -> bool:
    return 2 * usable_questions >= len(plan.to_choose_on)


def with_finalists_chosen(plan: Plan, results: Mapping[Slot, Result]) -> Plan | None:
    """Adds the most promising finalists to any that a search has. Returns `None` if too little is known."""
    assert plan.search
    usable = len(solo_answers(plan, results))
    found = subsets_of(plan, results, ranking_basis(plan)[0])
    if not (is_enough_to_choose(plan, usable) and found):
        return None
    chosen = [*plan.search.finalists, *most_promising(found, plan.search.margin, usable)]
    return plan.with_finalists(list(dict.fromkeys(chosen)))
