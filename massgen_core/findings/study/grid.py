"""The question-by-team grid: what became of each run and of its replies, and which questions are worth a look."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.ladder import EFFECTS
from massgen_core.grading.marks import Mark, short_key
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot
from massgen_core.studies.marking import replies_of
from massgen_core.studies.passing import passes
from massgen_core.studies.results import Marker, Result
from massgen_core.text.formats import listed

CellOutcome = Literal[
    "right",
    "wrong",
    "unclear",
    "failed",
    "disrupted",
    "preferred",
    "not preferred",
    "no preference",
    "answered",
    "scored",
    "not run",
]

MARKED_BY: dict[Marker, str] = {"rules": "", "judge": "read by the judge", "user": "marked by the owner"}

_ON_ANY_STUDY = [
    ("all", "All questions"),
    ("not passed", "A reply did not pass"),
    ("worse", "It got worse"),
    ("better", "It got better"),
    ("differ", "The teams differ"),
    ("unclear", "A reply is unclear"),
    ("marked", "You set a mark"),
    ("failed", "A run failed"),
    ("disrupted", "A run was disrupted"),
]
_CHANGES_OF_MIND = [("turned wrong", "An agent left a right answer"), ("turned right", "An agent left a wrong answer")]
FILTERS = dict([*_ON_ANY_STUDY, *EFFECTS.items(), *_CHANGES_OF_MIND])


@dataclass(frozen=True)
class Cell:
    outcome: CellOutcome
    run_id: str = ""
    detail: str = ""
    """The answer that was extracted, or why the run failed or was disrupted."""
    marked_by: Marker = "rules"
    passed: bool | None = None
    """By the rubric."""
    share: float = 0
    """Of the rubric's marks."""


@dataclass(frozen=True)
class GridRow:
    number: int
    text: str
    key: str
    cells: list[list[Cell]]
    """The repeats of each team."""


@dataclass(frozen=True)
class MarkedReply:
    title: str
    """Every place that this text has in the run."""
    text: str
    cell: Cell
    id: str = ""
    """The reply's id for `gradebook.set_mark`, or empty if it cannot be marked."""
    users_mark: bool | None = None


def cell_of(found: Study, slot: Slot) -> Cell:
    result = found.results.get(slot)
    if result is None:
        return Cell("not run")
    if result.disruption:
        return Cell("disrupted", result.run_id, result.disruption.message)
    if result.error:
        return Cell("failed", result.run_id, result.error)
    if result.scoring and result.scoring.scores:
        scores, steps = result.scoring.standing, found.plan.steps
        marker: Marker = "user" if result.is_overruled else "rules"
        detail = f"{sum(scores)} of {steps}"
        return Cell("scored", result.run_id, detail, marker, passes(found.plan, scores), sum(scores) / steps)
    if not found.plan.questions[slot.question].key:
        return Cell(_judged_outcome(found, slot), result.run_id, "not scored" if result.scoring_failed else "")
    return Cell(outcome_of(result.final), result.run_id, result.final.extracted, result.final_marker)


def outcome_of(mark: Mark) -> Literal["right", "wrong", "unclear"]:
    if mark.unclear:
        return "unclear"
    return "right" if mark.right else "wrong"


def _judged_outcome(found: Study, slot: Slot) -> CellOutcome:
    leads = [found.judged_leads.get(PairSlot(*slot, other)) for other in range(len(found.plan.mixes))]
    judged = [lead for lead in leads if lead is not None]
    if not judged:
        return "answered"
    if sum(judged) > 0:
        return "preferred"
    if sum(judged) < 0:
        return "not preferred"
    return "no preference"


def row_of(found: Study, question: int) -> GridRow:
    plan = found.plan
    asked = plan.questions[question]
    cells = []
    for mix in range(len(plan.mixes)):
        cells.append([cell_of(found, Slot(question, repeat, mix)) for repeat in range(plan.repeats)])
    return GridRow(question + 1, asked.text, short_key(asked.key), cells)


def questions_where(found: Study, wanted: str) -> list[int]:
    """Returns the positions of the questions that pass one of the `FILTERS`."""
    if wanted == "all":
        return list(range(len(found.plan.questions)))
    return sorted({slot.question for slot in slots_where(found, wanted)})


def slots_where(found: Study, wanted: str) -> list[Slot]:
    """Returns the runs that pass one of the `FILTERS`."""
    least, most = found.passes
    if wanted == "all":
        return list(found.results)
    if wanted == "not passed":
        return list(map(Slot._make, np.argwhere(most == 0).tolist()))
    if wanted in ("worse", "better"):
        changes = [
            each for trend in found.trends for each in trend.changes if (each.now < each.was) == (wanted == "worse")
        ]
        return [Slot(each.question, repeat, each.mix) for each in changes for repeat in range(found.plan.repeats)]
    if wanted == "differ":
        # NaN stands for a team whose result is not known, and `fmax` and `fmin` pass over it.
        passed = np.where(least == most, least, np.nan).sum(axis=1)
        differ = np.fmax.reduce(passed, axis=1) > np.fmin.reduce(passed, axis=1)
        differ[[slot.question for slot, lead in found.judged_leads.items() if lead]] = True
        is_among = differ.tolist()
        return [slot for slot in found.results if is_among[slot.question]]
    if wanted in EFFECTS:
        ladders = [ladder for team in found.mixes for ladder in (team.ladder, team.rubric_ladder) if ladder]
        return [
            slot for ladder in ladders for effect, slots in ladder.turns.items() if effect == wanted for slot in slots
        ]
    return [slot for slot, result in found.results.items() if _is(wanted, found, slot, result)]


def _is(wanted: str, found: Study, slot: Slot, result: Result) -> bool:
    if result.disruption:
        return wanted == "disrupted"
    if wanted == "unclear":
        return bool(found.plan.questions[slot.question].key) and result.has_unclear_reply
    if wanted == "marked":
        return result.is_checked
    if wanted.startswith("turned "):
        return bool(result.agents_who_turned(right=wanted == "turned right"))
    return wanted == "failed" and bool(result.error)


def marked_replies(store: Store, found: Study, slot: Slot) -> list[MarkedReply]:
    """Returns a run's replies, the final answer first. A run that is not graded has only that, or nothing."""
    result, question = found.results.get(slot), found.plan.questions[slot.question]
    if result is None or result.error:
        return []
    if result.disruption or not question.key:
        return [MarkedReply("the final answer", store.final_answer(result.run_id), cell_of(found, slot))]
    state = store.state(result.run_id)
    replies = replies_of(state)
    places_of: defaultdict[str, list[str]] = defaultdict(list)
    for place, reply in replies.items():
        places_of[reply.id_for(question)].append(place)
    marked = []
    for reply_id, places in places_of.items():
        mark, marker = result.mark_at(places[0]), result.marked_by.get(places[0], "rules")
        cell = Cell(outcome_of(mark), result.run_id, mark.extracted, marker)
        text, users_mark = replies[places[0]].text, result.user_marks.get(reply_id)
        marked.append(MarkedReply(_title(places, state.names), text, cell, reply_id, users_mark))
    return marked


def _title(places: list[str], names: dict[str, str]) -> str:
    if len(names) == 1:
        return "its answer"
    titles = {"final": "the final answer", "winning": "the winning answer"}
    titles |= {f"first {agent}": f"{name}'s first answer" for agent, name in names.items()}
    titles |= {f"last {agent}": f"{name}'s last answer" for agent, name in names.items()}
    unrevised = {f"last {agent}" for agent in names if f"first {agent}" in places}
    return listed([titles[place] for place in places if place not in unrevised])
