"""The fair baseline for a team: its best model, asked as many times as the team has agents."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from massgen_core.config.schema import Agent
from massgen_core.findings.study.comparison import Score, difference_within, score_of
from massgen_core.findings.study.statistics import Difference
from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import Mix
from massgen_core.studies.passing import PassTable, Range, first_range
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


def baselines(plan: Plan, runs_by_team: list[dict[Slot, Result]], table: PassTable) -> dict[int, Baseline]:
    """Returns the baseline of each team that has scored first answers, and is not such a baseline itself."""
    found = {}
    protocol = "majority" if plan.keyed else "vote"
    for number, (mix, runs) in enumerate(zip(plan.mixes, runs_by_team, strict=True)):
        size = len(mix.team.agents)
        if size == 1 or not (best := _best_agent(plan, mix, runs)):
            continue
        asked_again = mix.asked_again(best, size, protocol)
        if asked_again.settings == mix.settings:
            continue
        place = next((at for at, each in enumerate(plan.mixes) if each.settings == asked_again.settings), None)
        if place is not None:
            questions = table.questions_with_all([number, place])
            ranges = {at: (table.least[at, :, place].mean(), table.most[at, :, place].mean()) for at in questions}
            found[number] = _against(plan, table, number, Baseline(asked_again, place), ranges)
        else:
            found[number] = _from_repeats(plan, runs, table, number, best, asked_again)
    return found


def _best_agent(plan: Plan, mix: Mix, runs: Mapping[Slot, Result]) -> Agent | None:
    passed = dict.fromkeys((agent.id for agent in mix.team.agents), 0.0)
    is_known = False
    for slot, run in runs.items():
        for agent in run.first:
            if scored := first_range(plan, slot, run, agent):
                passed[agent], is_known = passed[agent] + scored[0], True
    return mix.team.agent(max(passed, key=passed.__getitem__)) if is_known else None


def _from_repeats(
    plan: Plan, runs: Mapping[Slot, Result], table: PassTable, number: int, best: Agent, asked_again: Mix
) -> Baseline:
    """Takes the majority of the model's first answers. Open answers have none, so there the judge's best one counts."""
    size = len(asked_again.team.agents)
    if plan.repeats < size:
        return Baseline(asked_again)
    ranges = {}
    for question in table.questions_with_all([number]):
        tries = {slot: runs[slot] for slot in (Slot(question, repeat, number) for repeat in range(size))}
        scored = [each for slot, run in tries.items() if (each := first_range(plan, slot, run, best.id))]
        if len(scored) == size and plan.questions[question].key:
            ranges[question] = majority_range([run.first[best.id] for run in tries.values()])
        elif len(scored) == size:
            ranges[question] = max(scored)
    costs = [run.first_usd[best.id] for run in runs.values() if run.priced and best.id in run.first_usd]
    return _against(plan, table, number, Baseline(asked_again, cost_usd=size * fmean(costs) if costs else None), ranges)


def _against(plan: Plan, table: PassTable, number: int, baseline: Baseline, ranges: Mapping[int, Range]) -> Baseline:
    if not ranges:
        return baseline
    least, most = (each[list(ranges), :, number] for each in table)
    ours = list(zip(least.mean(axis=1), most.mean(axis=1), strict=True))
    theirs = np.array(list(ranges.values()), float)
    # The test takes whole steps, and a tie among first answers scores a half or a third.
    lead = difference_within(ours, list(ranges.values()), 6 * plan.repeats)
    score = score_of(theirs[:, :1], theirs[:, 1:])
    return Baseline(baseline.mix, baseline.team, score, score_of(least, most), lead, baseline.cost_usd)
