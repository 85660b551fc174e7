"""The fair baseline for a team: its best model, asked as many times as the team has agents."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from massgen_core.config.schema import Agent
from massgen_core.findings.study.comparison import Score, difference_within, score_of
from massgen_core.findings.study.statistics import Difference
from massgen_core.grading.marks import Mark
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.passing import PassTable, Range, first_range, pass_range
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result, majority_range


@dataclass(frozen=True)
class Baseline:
    mix: Mix
    """The team that asks that model so many times."""
    team: int | None = None
    """Its position, if the study has that team."""
    score: Score | None = None
    """It is unknown unless the study has that team, or enough repeats to work it out."""
    teams_score: Score | None = None
    lead: Difference | None = None
    """The team's lead over it, on the same questions."""
    cost_usd: float | None = None
    """For one question, where it is worked out from repeats."""
    goes_by_runs_alone: bool = False
    """Whether runs outside the team had a say in which of its models is the best."""


class _Try(NamedTuple):
    """One answer that a model gave before it had read any other."""

    score: Range
    mark: Mark
    cost_usd: float | None


_Tries = dict[tuple[int, int], _Try]
"""By question and repeat."""


def baselines(plan: Plan, runs_by_team: list[dict[Slot, Result]], table: PassTable) -> dict[int, Baseline]:
    """Returns the baseline of each team that has scored first answers, and is not such a baseline itself."""
    found = {}
    protocol = "majority" if plan.keyed else "vote"
    for number, (mix, runs) in enumerate(zip(plan.mixes, runs_by_team, strict=True)):
        agents = mix.team.agents
        if len(agents) == 1 or not _has_scored_first_answers(plan, runs):
            continue
        # The baseline has no roles, and neither has a model alone, so those runs say more than first answers do.
        alone = {agent.id: _answers_alone(plan, runs_by_team, mix, agent) for agent in agents}
        best = max(agents, key=lambda agent: _passes(plan, runs, agent, alone[agent.id]))
        asked_again = mix.asked_again(best, len(agents), protocol)
        if asked_again.settings == mix.settings:
            continue
        place = next((at for at, each in enumerate(plan.mixes) if each.settings == asked_again.settings), None)
        baseline = Baseline(asked_again, place, goes_by_runs_alone=any(alone.values()))
        if place is not None:
            questions = table.questions_with_all([number, place])
            ranges = {at: (table.least[at, :, place].mean(), table.most[at, :, place].mean()) for at in questions}
            found[number] = _against(plan, table, number, baseline, ranges)
        elif plan.repeats < len(agents):
            found[number] = baseline
        else:
            tries = _first_answers(plan, runs, best) | alone[best.id]
            found[number] = _from_repeats(plan, tries, table, number, baseline)
    return found


def _has_scored_first_answers(plan: Plan, runs: Mapping[Slot, Result]) -> bool:
    return any(first_range(plan, slot, run, agent) for slot, run in runs.items() for agent in run.first)


def _passes(plan: Plan, runs: Mapping[Slot, Result], agent: Agent, alone: _Tries) -> float:
    """Counts a model's passes alone, and those of its first answers where it has no run alone."""
    firsts = (first_range(plan, slot, run, agent.id) for slot, run in runs.items() if slot[:2] not in alone)
    return sum(each.score[0] for each in alone.values()) + sum(each[0] for each in firsts if each)


def _first_answers(plan: Plan, runs: Mapping[Slot, Result], agent: Agent) -> _Tries:
    tries = {}
    for slot, run in runs.items():
        if score := first_range(plan, slot, run, agent.id):
            cost_usd = run.first_usd.get(agent.id) if run.priced else None
            tries[slot.question, slot.repeat] = _Try(score, run.first[agent.id], cost_usd)
    return tries


def _answers_alone(plan: Plan, runs_by_team: list[dict[Slot, Result]], mix: Mix, agent: Agent) -> _Tries:
    """Returns the answers of an agent's model where the study also has it by itself, with no role."""
    for other, runs in zip(plan.mixes, runs_by_team, strict=True):
        lone, *more = other.team.agents
        if more or lone.system_message or other.team.mcp_servers or lone.backend.model != agent.backend.model:
            continue
        if other.alone(lone.model_copy(update={"id": agent.id})).settings == mix.alone(agent).settings:
            return {
                (slot.question, slot.repeat): _Try(score, run.final, run.whole_cost_usd if run.priced else None)
                for slot, run in runs.items()
                if (score := pass_range(plan, slot, run))
            }
    return {}


def _from_repeats(plan: Plan, tries: _Tries, table: PassTable, number: int, baseline: Baseline) -> Baseline:
    """Takes the majority of the model's answers. Open answers have none, so there the judge's best one counts."""
    size, ranges = len(baseline.mix.team.agents), {}
    for question in table.questions_with_all([number]):
        given = [each for repeat in range(size) if (each := tries.get((question, repeat)))]
        if len(given) == size and plan.questions[question].key:
            ranges[question] = majority_range([each.mark for each in given])
        elif len(given) == size:
            ranges[question] = max(each.score for each in given)
    costs = [each.cost_usd for each in tries.values() if each.cost_usd is not None]
    return _against(plan, table, number, replace(baseline, cost_usd=size * fmean(costs) if costs else None), ranges)


def _against(plan: Plan, table: PassTable, number: int, baseline: Baseline, ranges: Mapping[int, Range]) -> Baseline:
    if not ranges:
        return baseline
    least, most = (each[list(ranges), :, number] for each in table)
    ours = list(zip(least.mean(axis=1), most.mean(axis=1), strict=True))
    theirs = np.array(list(ranges.values()), float)
    # The test takes whole steps, and a tie among first answers scores a half or a third.
    lead = difference_within(ours, list(ranges.values()), 6 * plan.repeats)
    score = score_of(theirs[:, :1], theirs[:, 1:])
    return replace(baseline, score=score, teams_score=score_of(least, most), lead=lead)
