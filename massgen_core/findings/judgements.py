"""What a study's judge said, and what it cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from massgen_core.store.studies import Slot
from massgen_core.studies.mixes import model_label
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import JudgeReading, Result, Scoring
from massgen_core.text.formats import count, dollars, listed


@dataclass(frozen=True)
class Judgement:
    """One look at a pair of answers, in one order."""

    slot: Slot
    first: str
    second: str
    """The mixes, in the order in which their answers were shown."""
    preferred: str
    reason: str
    """In the judge's words, with the mix's name beside each label."""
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
    name: str
    judgements: list[Judgement]
    """Those that took a call."""
    readings: list[JudgeReading]
    scorings: dict[Slot, Scoring] = field(default_factory=dict)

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
            jobs.append(f"was asked to score {count(len(self.scorings), 'answer')}")
        if self.readings:
            replies = "reply" if len(self.readings) == 1 else "replies"
            jobs.append(f"was shown {len(self.readings):,} unclear {replies} without the key")
        if self.cost_usd is None:
            cost = "No price is known for it."
        elif self.cost_usd == 0:
            cost = "That cost nothing."
        else:
            cost = f"That cost {dollars(self.cost_usd)}, which is in no mix's cost."
        return f"The judge, {self.name}, {listed(jobs)}. {cost}"

    def on(self, question: int) -> list[Judgement]:
        return [each for each in self.judgements if each.slot.question == question]

    @property
    def _runs(self) -> list[Result | JudgeReading]:
        return [*(each.result for each in self.judgements), *self.readings, *self.scorings.values()]


def judges_work(plan: Plan, results: Mapping[Slot, Result]) -> JudgesWork | None:
    """`None` until it has been called."""
    names = [mix.name for mix in plan.mixes]
    judged = [(slot, result) for slot, result in results.items() if slot.versus >= 0 and result.run_id]
    readings = [reading for result in results.values() for reading in result.readings.values()]
    scorings = {slot: result.scoring for slot, result in results.items() if result.scoring}
    judges = [each.judge for each in (*scorings.values(), *readings)]
    if plan.judge and judged:
        judges.insert(0, model_label(plan.judge.team.agents[0]))
    if not judges:
        return None
    judgements = [_judgement(names, slot, result) for slot, result in judged]
    return JudgesWork(", then ".join(dict.fromkeys(judges)), judgements, readings, scorings)


def cost_usd_of(runs: list[Result | JudgeReading]) -> float | None:
    """`None` if a price is unknown."""
    if all(each.priced for each in runs):
        return sum(each.known_cost_usd for each in runs)
    return None


def _judgement(names: list[str], slot: Slot, result: Result) -> Judgement:
    pieces = [f"{each.text} [{names[int(each.agent)]}]" if each.agent else each.text for each in result.reason]
    preferred = "" if result.preferred is None else names[result.preferred]
    return Judgement(slot, names[slot.mix], names[slot.versus], preferred, "".join(pieces), result)
