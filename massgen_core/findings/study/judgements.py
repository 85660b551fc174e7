"""What a study's judge said, and what it cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.mixes import model_label
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import JudgeRun, Result, Scoring
from massgen_core.studies.rubric import FULL_MARKS
from massgen_core.text.formats import count, dollars, listed, plural


@dataclass(frozen=True)
class Judgement:
    """One look at a pair of answers, in one order."""

    slot: PairSlot
    first: str
    second: str
    """The teams, in the order in which their answers were shown."""
    preferred: str
    reason: str
    """The judge's words, with the team's name beside each label."""
    result: Result

    @property
    def sentence(self) -> str:
        shown = f"Shown {self.first} and then {self.second}"
        if self.result.error:
            return f"{shown}, the judge failed: {self.result.error}"
        if not self.reason:
            return f"{shown}, the judge chose {self.preferred}, and gave no reason."
        return f"{shown}, the judge chose {self.preferred}: {self.reason}"


@dataclass(frozen=True)
class JudgesWork:
    names: list[str]
    judgements: list[Judgement]
    """The judgements that took a call."""
    readings: list[JudgeRun]
    scorings: dict[Slot, Scoring]
    """Those of the final answers."""
    others: list[Result | JudgeRun]
    """The scorings of first answers, the exams and the groupings."""

    @property
    def name(self) -> str:
        return listed(self.names)

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self._runs)

    @property
    def cost_usd(self) -> float | None:
        return cost_usd_of(self._runs)

    @property
    def sentence(self) -> str:
        jobs = []
        if self.judgements:
            jobs.append(f"made {count(len(self.judgements), 'judgement')}")
        if self.scorings:
            jobs.append(f"had {count(len(self.scorings), 'final answer')} to score")
        if self.readings:
            jobs.append(f"saw {count(len(self.readings), 'unclear reply', 'unclear replies')} without the key")
        if self.cost_usd is None:
            cost = "No price is known for it."
        elif self.cost_usd == 0:
            cost = "That cost nothing."
        else:
            cost = f"That cost {dollars(self.cost_usd)}, which is in no team's cost."
        return f"The {plural(len(self.names), 'judge')} {listed(jobs)}. {cost}"

    @property
    def _runs(self) -> list[Result | JudgeRun]:
        return [*(each.result for each in self.judgements), *self.readings, *self.scorings.values(), *self.others]


def judges_work(
    plan: Plan, results: Mapping[Slot, Result], pairs: Mapping[PairSlot, Result], chores: Sequence[Result]
) -> JudgesWork | None:
    """Gathers what the judge did, once it has been called."""
    names = [mix.name for mix in plan.mixes]
    judged = [(slot, result) for slot, result in pairs.items() if result.run_id]
    readings = [reading for result in results.values() for reading in result.readings.values()]
    scorings = {slot: result.scoring for slot, result in results.items() if result.scoring}
    judges = [each.judge for each in (*scorings.values(), *readings)]
    if plan.judge:
        judges += [result.judge or model_label(plan.judge.team.agents[0]) for _, result in judged]
    if not judges:
        return None
    judgements = [_judgement(names, slot, result) for slot, result in judged]
    of_first_answers = [each for result in results.values() for each in result.first_scorings.values()]
    names = list(dict.fromkeys([*judges, *(each.judge for each in of_first_answers)]))
    return JudgesWork(names, judgements, readings, scorings, [*of_first_answers, *chores])


def cost_usd_of(runs: list[Result | JudgeRun]) -> float | None:
    """Adds up what the runs cost, or returns `None` if a price is unknown."""
    if all(each.priced for each in runs):
        return sum(each.known_cost_usd for each in runs)
    return None


def reasons_for(plan: Plan, result: Result) -> list[str]:
    """Returns the judge's score and reason for each criterion of the rubric, if it was asked about this run."""
    if result.scoring is None:
        return []
    if result.scoring.error:
        return [f"The judge failed: {result.scoring.error}"]
    scored = zip(plan.rubric, result.scoring.scores, result.scoring.standing, strict=True)
    return [
        f"{criterion.rstrip('.?')}: {score} of {FULL_MARKS}{f' (overruled: {own})' * (own != score)}. {reason}".strip()
        for criterion, (score, reason), own in scored
    ]


def _judgement(names: list[str], slot: PairSlot, result: Result) -> Judgement:
    pieces = [f"{each.text} [{names[int(each.agent)]}]" if each.agent else each.text for each in result.reason]
    preferred = "" if result.preferred is None else names[result.preferred]
    return Judgement(slot, names[slot.first], names[slot.second], preferred, "".join(pieces), result)
