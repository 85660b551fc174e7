"""How often each model left a right answer for a wrong one, and the reverse, once it had read the others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from massgen_core.store.studies import Slot
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.text.formats import basename


@dataclass
class MindChanges:
    """What came of the chances to revise. A run is listed once for each agent that changed in it."""

    right_to_wrong: list[Slot] = field(default_factory=list)
    began_right: int = 0
    wrong_to_right: list[Slot] = field(default_factory=list)
    began_wrong: int = 0
    unclear: int = 0
    """The chances in which the first answer or the last is unclear. They are in no other count."""

    @classmethod
    def sum_of(cls, several: Collection["MindChanges"]) -> "MindChanges":
        return cls(
            right_to_wrong=sorted(slot for each in several for slot in each.right_to_wrong),
            began_right=sum(each.began_right for each in several),
            wrong_to_right=sorted(slot for each in several for slot in each.wrong_to_right),
            began_wrong=sum(each.began_wrong for each in several),
            unclear=sum(each.unclear for each in several),
        )


def changes_by_agent(plan: Plan, results: Mapping[Slot, Result]) -> dict[tuple[int, str], MindChanges]:
    """Counts the changes of each agent that had a chance, by its team's position and its own id."""
    by_agent: defaultdict[tuple[int, str], MindChanges] = defaultdict(MindChanges)
    for slot, result in results.items():
        if result.disruption or not plan.questions[slot.question].key:
            continue
        for agent, last in result.last.items():
            first, changes = result.first[agent], by_agent[slot.mix, agent]
            if first.unclear or last.unclear:
                changes.unclear += 1
                continue
            changes.began_right += first.right
            changes.began_wrong += not first.right
            if first.right != last.right:
                (changes.right_to_wrong if first.right else changes.wrong_to_right).append(slot)
    return dict(by_agent)


def changes_by_model(plan: Plan, by_agent: Mapping[tuple[int, str], MindChanges]) -> dict[str, MindChanges]:
    """Adds up each model's changes over all teams, under its name without publisher or folder."""
    by_model: defaultdict[str, list[MindChanges]] = defaultdict(list)
    for number, mix in enumerate(plan.mixes):
        for agent in mix.team.agents:
            if changes := by_agent.get((number, agent.id)):
                by_model[agent.backend.model].append(changes)
    named = {}
    namesakes: Counter[str] = Counter()
    for model, several in by_model.items():
        name = basename(model)
        namesakes[name] += 1
        named[f"{name} ({namesakes[name]})" if namesakes[name] > 1 else name] = MindChanges.sum_of(several)
    return named
