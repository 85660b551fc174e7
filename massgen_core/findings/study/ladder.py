"""How often a team passes at each stage of the same runs, from its agents' first answers to its final one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal, NamedTuple

from massgen_core.config.schema import Agent
from massgen_core.findings.study import statistics
from massgen_core.findings.study.comparison import Score, score_within
from massgen_core.findings.study.statistics import Interval
from massgen_core.store.studies import Slot
from massgen_core.studies.passing import first_range, pass_range
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result

Effect = Literal["fixed", "broke", "settled_right", "settled_wrong", "outvoted"]

EFFECTS: dict[Effect, str] = {
    "fixed": "Fixed by discussion",
    "broke": "Broken by discussion",
    "settled_right": "Tied at first, ended right",
    "settled_wrong": "Tied at first, ended wrong",
    "outvoted": "A right answer was outvoted",
}


@dataclass(frozen=True)
class Ladder:
    """One team's share of passes at each stage. Open answers have no majority, and a winning one is not scored."""

    first: dict[str, Score]
    """Each agent's first answers, by its id."""
    average_first: Score
    majority: Score | None
    winning: Score | None
    final: Score
    turns: dict[Effect, list[Slot]]
    """The runs in which the discussion had each effect."""
    gain: statistics.Difference
    """The final answer over the average agent's first answer."""
    tests: int = 1
    p_value: float = 1
    hangs_on_unclear: bool = False


class _Stages(NamedTuple):
    """The least and the most that one run scored at each stage."""

    first: dict[str, Interval]
    average_first: Interval
    majority: Interval
    """Under a rubric, it is 1 if most first answers passed, and a half if half of them did."""
    winning: Interval
    final: Interval


def _effects_of(result: Result, stages: _Stages) -> list[Effect]:
    """What became of the majority of first answers, as far as unclear replies leave no doubt of it.

    A tie among them is neither fixed nor broken.
    """
    (majority, at_best), right = stages.majority, bool(stages.final[0])
    if stages.final[0] != stages.final[1] or majority != at_best:
        return ["outvoted"] if result.outvoted else []
    happened: dict[Effect, bool] = {
        "fixed": majority == 0 and right,
        "broke": majority == 1 and not right,
        "settled_right": 0 < majority < 1 and right,
        "settled_wrong": 0 < majority < 1 and not right,
        "outvoted": result.outvoted,
    }
    return [effect for effect, so in happened.items() if so]


def ladders(plan: Plan, runs: list[dict[Slot, Result]], by_rubric: bool = False) -> dict[int, Ladder]:
    """Returns the ladder of each team of several, by its position, on the questions with a key or `by_rubric`."""
    found = {}
    for number, mix in enumerate(plan.mixes):
        its_runs = runs[number].items() if len(mix.team.agents) > 1 else ()
        wanted = {slot: run for slot, run in its_runs if by_rubric != bool(plan.questions[slot.question].key)}
        if graded := {slot: (run, stages) for slot, run in wanted.items() if (stages := _stages_of(plan, slot, run))}:
            ladder = _ladder(mix.team.agents, graded, plan.repeats)
            found[number] = replace(ladder, majority=None, winning=None) if by_rubric else ladder
    tested = statistics.corrected([ladder.gain for ladder in found.values()])
    return {
        number: replace(found[number], tests=len(found), p_value=p_value, hangs_on_unclear=hangs)
        for number, (p_value, hangs) in zip(found, tested, strict=True)
    }


def _stages_of(plan: Plan, slot: Slot, result: Result) -> _Stages | None:
    """Scores a run's stages. The average leaves out an agent that failed, or the rest would look like teamwork."""
    final = pass_range(plan, slot, result)
    first = {agent: scored for agent in result.first if (scored := first_range(plan, slot, result, agent))}
    if final is None or len(first) < len(result.first):
        return None
    least, most = map(sum, zip((0, 0), *first.values(), strict=True))
    average = least / (len(first) or 1), most / (len(first) or 1)
    if plan.questions[slot.question].key:
        return _Stages(first, average, result.majority_range, result.range_at("winning"), final)
    majority = 0.5 if average[0] == 0.5 else float(average[0] > 0.5)
    return _Stages(first, average, (majority, majority), final, final)


def _ladder(agents: tuple[Agent, ...], runs: Mapping[Slot, tuple[Result, _Stages]], repeats: int) -> Ladder:
    by_question: defaultdict[int, list[_Stages]] = defaultdict(list)
    by_effect: dict[Effect, list[Slot]] = {effect: [] for effect in EFFECTS}
    for slot, (result, stages) in runs.items():
        by_question[slot.question].append(stages)
        for effect in _effects_of(result, stages):
            by_effect[effect].append(slot)

    def score(range_of: Callable[[_Stages], Interval]) -> Score:
        return score_within([list(map(range_of, each)) for each in by_question.values()])

    def first_of(agent: str) -> Score:
        return score(lambda run: run.first.get(agent, (0, 0)))

    return Ladder(
        first={agent.id: first_of(agent.id) for agent in agents},
        average_first=score(attrgetter("average_first")),
        majority=score(attrgetter("majority")),
        winning=score(attrgetter("winning")),
        final=score(attrgetter("final")),
        turns=by_effect,
        gain=_gain([each for each in by_question.values() if len(each) == repeats], len(agents), repeats),
    )


def _gain(by_question: list[list[_Stages]], agents: int, repeats: int) -> statistics.Difference:
    marked, least, most = [], [], []
    for runs in by_question:
        final_low, final_high, first_low, first_high = map(
            sum, zip(*(run.final + run.average_first for run in runs), strict=True)
        )
        # The test takes whole numbers.
        marked.append(round(agents * (final_low - first_low)))
        least.append(round(agents * (final_low - first_high)))
        most.append(round(agents * (final_high - first_low)))
    return statistics.paired_with_doubt(marked, least, most, agents * repeats)
