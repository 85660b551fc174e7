"""The replies of one run of a study with their marks, for a person to check."""

from collections import defaultdict
from dataclasses import dataclass

from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.grid import Cell, cell_of, outcome_of
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.results import replies_of
from massgen_core.text.formats import listed


@dataclass(frozen=True)
class MarkedReply:
    title: str
    """Every place that this text has in the run."""
    text: str
    cell: Cell
    id: str = ""
    """The reply's id for `gradebook.set_mark`, or empty if it cannot be marked."""
    users_mark: bool | None = None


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
