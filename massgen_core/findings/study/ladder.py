"""A team's accuracy at each stage of the same runs, from its agents' first answers to its final one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from massgen_core.config.schema import Agent
from massgen_core.findings.study import statistics
from massgen_core.findings.study.comparison import Score, score_within
from massgen_core.findings.study.statistics import Interval
from massgen_core.store.studies import Slot
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result

Effect = Literal["fixed", "broke", "settled_right", "settled_wrong", "outvoted"]

EFFECTS: dict[Effect, str] = {
    "fixed": "Fixed by discussion",
    "broke": "Broken by discussion",
    "settled_right": "Split at first, ended right",
    "settled_wrong": "Split at first, ended wrong",
    "outvoted": "A right answer was outvoted",
}


@dataclass(frozen=True)
class Ladder:
    """One team's accuracy at each stage."""

    first: dict[str, Score]
    """Each agent's first answers, by its id."""
    average_first: Score
    majority: Score
    winning: Score
    final: Score
    turns: dict[Effect, list[Slot]]
    """The runs in which the discussion had each effect."""
    gain: statistics.Difference
    """The final answer over the average agent's first answer."""
    tests: int = 1
    p_value: float = 1
    hangs_on_unclear: bool = False


def effects_of(result: Result) -> list[Effect]:
    """What became of the majority of first answers, as far as unclear replies leave no doubt of it.

    A tie among them is neither fixed nor broken.
    """
    majority, at_best = result.majority_range
    right = result.final.right
    if result.unclear or majority != at_best:
        return ["outvoted"] if result.outvoted else []
    happened: dict[Effect, bool] = {
        "fixed": majority == 0 and right,
        "broke": majority == 1 and not right,
        "settled_right": 0 < majority < 1 and right,
        "settled_wrong": 0 < majority < 1 and not right,
        "outvoted": result.outvoted,
    }
    return [effect for effect, so in happened.items() if so]


def ladders(plan: Plan, runs: list[dict[Slot, Result]]) -> dict[int, Ladder]:
    """Returns the ladder of each team that has several agents and a graded run, by its position."""
    found = {}
    for number, mix in enumerate(plan.mixes):
        graded = {slot: run for slot, run in runs[number].items() if plan.questions[slot.question].key}
        if len(mix.team.agents) > 1 and graded:
            found[number] = _ladder(mix.team.agents, graded, plan.repeats)
    tested = statistics.corrected([ladder.gain for ladder in found.values()])
    return {
        number: replace(found[number], tests=len(found), p_value=p_value, hangs_on_unclear=hangs)
        for number, (p_value, hangs) in zip(found, tested, strict=True)
    }


def _ladder(agents: tuple[Agent, ...], runs: Mapping[Slot, Result], repeats: int) -> Ladder:
    by_question: defaultdict[int, list[Result]] = defaultdict(list)
    by_effect: dict[Effect, list[Slot]] = {effect: [] for effect in EFFECTS}
    for slot, result in runs.items():
        by_question[slot.question].append(result)
        for effect in effects_of(result):
            by_effect[effect].append(slot)

    def stage(range_of: Callable[[Result], Interval]) -> Score:
        return score_within([[range_of(result) for result in results] for results in by_question.values()])

    def first_of(agent: str) -> Score:
        return stage(lambda result: result.range_at(f"first {agent}") if agent in result.first else (0, 0))

    finished = [results for results in by_question.values() if len(results) == repeats]
    return Ladder(
        first={agent.id: first_of(agent.id) for agent in agents},
        average_first=stage(_average_first),
        majority=stage(lambda result: result.majority_range),
        winning=stage(lambda result: result.range_at("winning")),
        final=stage(lambda result: result.range_at("final")),
        turns=by_effect,
        gain=_gain(finished, len(agents), repeats),
    )


def _average_first(result: Result) -> Interval:
    """Averages the agents that answered, since one that always fails would make the rest look like teamwork."""
    marks = result.first.values()
    if not marks:
        return 0, 0
    return fmean(mark.right for mark in marks), fmean(mark.right or mark.unclear for mark in marks)


def _gain(by_question: list[list[Result]], agents: int, repeats: int) -> statistics.Difference:
    marked, least, most = [], [], []
    for results in by_question:
        final_low, final_high = map(sum, zip(*(run.range_at("final") for run in results), strict=True))
        first_low, first_high = map(sum, zip(*map(_average_first, results), strict=True))
        # The test takes whole numbers.
        marked.append(round(agents * (final_low - first_low)))
        least.append(round(agents * (final_low - first_high)))
        most.append(round(agents * (final_high - first_low)))
    return statistics.paired_with_doubt(marked, least, most, agents * repeats)
