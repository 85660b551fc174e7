"""The search for the best team: each model answers every question alone, and the likeliest teams are then run."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from massgen_core.config.loading import Config
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.models.prices import cost_usd
from massgen_core.questions.sets import Question
from massgen_core.store.studies import Slot
from massgen_core.studies.chances import Contender, Odds
from massgen_core.studies.mixes import Mix
from massgen_core.studies.passing import PassTable, pass_table
from massgen_core.studies.plan import MAX_MIXES, Plan, Search, make_plan
from massgen_core.studies.results import Result
from massgen_core.studies.subsets import NO_ANSWER, OPEN_ANSWER, Members, Scores, team_expense, teams_of, together
from massgen_core.teams.warnings import is_unpriced
from massgen_core.text.formats import listed

MOST_TEAMS = 2
TOO_FEW_TO_CHOOSE = "No team was tried, since most questions lack a result for some model."

Resource = Literal["cost", "time"]


def make_search(models: Config, questions: Sequence[Question], source: str, **options: Any) -> Plan:
    """Plans a search among the agents of `models`, whose other settings hold for every team that is tried."""
    return plan_search(singles_of(models), models.team, questions, source, **options)


def singles_of(models: Config) -> list[Mix]:
    """Makes a mix of each of a team's agents, alone."""
    given = Mix.of(models)
    team = given.team
    if not 2 <= len(team.agents) <= MAX_MIXES:
        raise InputError(f"Choose 2 to {MAX_MIXES} models, not {len(team.agents)}.")
    singles = []
    for agent in team.agents:
        alone = Team(agents=(agent,), timeout_settings=team.timeout_settings)
        alone = alone.with_settings(context_paths=team.orchestrator.context_paths)
        singles.append(Mix(name=agent.name, team=alone, config_path=given.config_path))
    return [singles[0].model_copy(update={"warnings": given.warnings}), *singles[1:]]


def plan_search(
    mixes: Sequence[Mix], settings: Team | None, questions: Sequence[Question], source: str, **options: Any
) -> Plan:
    """Plans a study that also tries teams of its single models. Every such team has the other `settings` of that one.

    The options are those of `make_plan`.
    """
    if not (options.get("rubric") or options.get("musts") or all(question.key for question in questions)):
        raise InputError("Some questions have no key. Write a rubric, which tells the judge what makes an answer good.")
    plan = make_plan(mixes, questions, source, **options)
    if len(plan.models) < 2:
        raise InputError("It takes at least two single models to make a team of.")
    if len({question.text for question in plan.questions}) < 2:
        raise InputError("It takes at least two different questions to find the best team.")
    plan = with_models_apart(plan)
    team = settings or Team(agents=tuple(plan.mixes[place].team.agents[0] for place in plan.models))
    protocol = "majority" if plan.keyed else "vote"
    shared = team.with_settings(protocol=protocol, chair=None, analyst=None)
    if "max_rounds" not in team.orchestrator.model_fields_set:
        shared = shared.with_settings(max_rounds=team.orchestrator.min_rounds)
    return plan.changed(search=Search(together=shared.without_keys(), teams={}))


def with_models_apart(plan: Plan) -> Plan:
    """Gives a single model's agent its mix's name, if an earlier one has its id or name, so that they can be a team."""
    mixes, taken = list(plan.mixes), set[str]()
    for place in plan.models:
        agent = mixes[place].team.agents[0]
        if not taken.isdisjoint([agent.id, agent.name]):
            name = mixes[place].name[:190]
            name = f"{name} ({place + 1})" if name in taken else name
            agent = agent.model_copy(update={"id": name, "name": name})
            mixes[place] = mixes[place].with_agents([agent])
        taken |= {agent.id, agent.name}
    return plan.changed(mixes=mixes)


def ranking_basis(plan: Plan) -> tuple[Resource, str]:
    """Returns whether a study's pick goes by cost or by time and, if it is by time, why."""
    mixes = [plan.mixes[place] for place in plan.given]
    if unpriced := [mix.name for mix in mixes if any(map(is_unpriced, mix.team.agents))]:
        return "time", f"No price is known for {listed(unpriced)}, so all the models are ranked by time, not by cost."
    if not any(cost_usd(agent.backend, 1, 1) for mix in mixes for agent in mix.team.agents):
        return "time", "These models cost nothing, so they are ranked by time."
    return "cost", ""


class Field:
    """Some of a study's mixes on the questions that all of them have a score on, and the teams that they would make."""

    def __init__(self, plan: Plan, results: Mapping[Slot, Result], table: PassTable, mixes: Sequence[int]) -> None:
        self._plan, self._table = plan, table
        self.questions = table.questions_with_all(mixes)
        self._runs = {
            mix: [results[Slot(question, repeat, mix)] for question in self.questions for repeat in range(plan.repeats)]
            for mix in mixes
        }
        self._answers = self._numbered_answers() if plan.search else np.empty(0, int)
        self._expenses = {(mix, by): self._mean(mix, by) for mix in mixes for by in ("cost", "time")}

    def measured(self, mix: int, by: Resource) -> Contender:
        least, most = (each[self.questions, :, mix].mean(axis=1) for each in self._table)
        return Contender(self._plan.made.get(mix, (mix,)), least, most, self.expense(mix, by))

    def expense(self, mix: int, by: Resource) -> float | None:
        """The mean cost or time of the runs that answered, if any did. One that fails at once would look cheap."""
        return self._expenses[mix, by]

    def teams(self) -> list[Members]:
        """Lists every team of the single models that have answered."""
        models = [place for place in self._plan.models if self._expenses.get((place, "time")) is not None]
        return list(teams_of(models)) if self._plan.search else []

    def estimated(self, members: Members, by: Resource) -> Contender:
        scores, votes = self.together(members, self._table.least)
        return Contender(members, scores, scores, self.estimated_expense(members, votes, by))

    def together(self, members: Members, scored: Scores) -> tuple[Scores, float]:
        """Gives a team's score on each question, and the share of them that it would vote on."""
        alone = scored[self.questions][:, :, members].reshape(-1, len(members))
        scores, needs_a_vote = together(self._answers[:, members], alone)
        return scores.reshape(len(self.questions), -1).mean(axis=1), float(needs_a_vote.mean())

    def estimated_expense(self, members: Members, votes: float, by: Resource) -> float | None:
        alone = {member: expense for member in members if (expense := self.expense(member, by)) is not None}
        hosted = [each for each in members if not self._plan.mixes[each].team.agents[0].backend.is_on_this_computer]
        return team_expense(alone, votes, hosted if by == "time" else ()) if len(alone) == len(members) else None

    def _mean(self, mix: int, by: str) -> float | None:
        answered = [run for run in self._runs[mix] if not run.error]
        if not answered or (by == "cost" and not all(run.priced for run in answered)):
            return None
        return fmean(run.whole_cost_usd if by == "cost" else run.duration_s for run in answered)

    def _numbered_answers(self) -> NDArray[np.int_]:
        plan, numbers = self._plan, {"": NO_ANSWER}
        answers = np.full((len(self.questions) * plan.repeats, len(plan.mixes)), NO_ANSWER)
        for mix, runs in self._runs.items():
            answers[:, mix] = [numbers.setdefault(run.final.value, len(numbers)) for run in runs]
        is_open = [not plan.questions[question].key for question in self.questions for _ in range(plan.repeats)]
        answers[np.array(is_open, bool)] = OPEN_ANSWER
        return answers


def is_enough_to_choose(plan: Plan, usable_questions: int) -> bool:
    return 2 * usable_questions >= len(plan.questions)


def teams_to_try(plan: Plan, results: Mapping[Slot, Result]) -> list[Members] | None:
    """Chooses the teams to run, once all that the user gave have run. It is `None` if too little is known.

    It goes only by those, so the same study always chooses the same teams.
    """
    given = plan.given
    if any(slot not in results for slot in plan.slots() if slot.mix not in plan.made):
        return None
    field, (by, _) = Field(plan, results, pass_table(plan, results), given), ranking_basis(plan)
    if not is_enough_to_choose(plan, len(field.questions)):
        return None
    contenders = [*(field.measured(mix, by) for mix in given), *(field.estimated(each, by) for each in field.teams())]
    return likeliest_teams(contenders, plan.margin, has_majorities=plan.keyed == len(plan.questions))


def likeliest_teams(contenders: Sequence[Contender], margin: float, has_majorities: bool) -> list[Members]:
    """Returns the pick, if it is a team. Where the teams' scores are only guesses, it is the two likeliest.

    Running the cheaper choice too would give it a second chance of luck, which in simulation made the pick worse.
    """
    odds = Odds(contenders, margin)
    teams = [at for at, each in enumerate(contenders) if len(each.members) > 1]
    if has_majorities:
        pick = odds.pick()
        return [contenders[at].members for at in teams if at == pick]
    teams.sort(key=lambda at: (-round(odds.chances[at], 2), contenders[at].expense or 0))
    return [contenders[at].members for at in teams[:MOST_TEAMS]]
