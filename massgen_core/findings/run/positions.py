"""Where the agents began, who changed position, and who did not go along with the final answer."""

from massgen_core.analysis.captions import has_ranking
from massgen_core.analysis.positions import PositionChange, Trajectory, trajectories_of
from massgen_core.analysis.reading import Position, Reading
from massgen_core.analysis.what_if import reused_answers, swapped_models
from massgen_core.findings.finding import Finding, Line, Strong, joined, sentence_of
from massgen_core.findings.run.phrases import MOST_LISTED, all_of, clause, name, names, quotation
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words

Trajectories = list[Trajectory]

_DISSENTS = {
    "held out": ("held out for {}", "held out"),
    "gave way": (
        "said {}, but backed the final answer's position",
        "said otherwise, but backed the final answer's position",
    ),
    "differs": ("said {}, unlike the final answer", "kept to another position than the final answer's"),
}
"""The words for each kind of dissent: with its position, and without where there are too many to name."""


def beginning(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Counts the first answers' positions. Its facts are the trajectories of all who answered."""
    everyone = list(trajectories_of(state, reading).values())
    if len(everyone) < 2:
        return None
    camps: dict[Position, list[str]] = {}
    for each in everyone:
        if each.first:
            camps.setdefault(each.first, []).append(each.agent)
    clauses = [clause(state, agents, f"began from “{position.label}”") for position, agents in camps.items()]
    if camps and (unknown := [each.agent for each in everyone if each.first is None]):
        clauses.append(["the position of ", *names(state, unknown), " is not known"])
    detail = sentence_of(clauses) if len(camps) <= MOST_LISTED + 1 else []
    quotations = [
        quotation(state, position.quote_in(agent, 1), [name(state, agent), ": ", Strong(position.label)])
        for position, agents in camps.items()
        for agent in agents
    ]
    return Finding("beginning", "Where they began", everyone, [_began(state, everyone)], detail, quotations)


def _began(state: RunState, everyone: Trajectories) -> str:
    firsts, size = [each.first for each in everyone], len(everyone)
    different = len(set(firsts) - {None})
    they, all_of_them = "They", all_of(size)
    if size < len(state.names):
        they = all_of_them = f"The {in_words(size)} that answered"
    if len({answer.text for answer in state.answers if answer.version == 1}) == 1:
        return f"{all_of_them} began with the same answer, word for word."
    if different > 1:
        return f"{they} began with {'at least ' * (None in firsts)}{in_words(different)} different positions."
    if None in firsts:
        return f"{in_words(size).capitalize()} agents gave a first answer."
    return f"{all_of_them} began with the same position."


def changes(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Says who changed position. Its facts are the trajectories of all who revised, whether they moved or not."""
    everyone = trajectories_of(state, reading).values()
    if len(everyone) < 2:
        return None
    revisers = [each for each in everyone if each.has_revised]
    movers = [each for each in revisers if each.moves]
    steady = [each.agent for each in revisers if each.is_unchanged]
    unclear = [each.agent for each in revisers if not (each.moves or each.is_unchanged)]
    kept = clause(state, steady, "revised, but kept its position", "revised, but kept their positions")
    detail = [sentence_of([kept])]
    if movers:
        headline = sentence_of(_moves(state, movers))
        detail = [_had_read(state, reading, movers), *detail, _not_known("whether ", clause(state, unclear, "moved"))]
        lost = [each.agent for each in movers if each.now is None]
        detail.append(_not_known("where ", clause(state, lost, "stands now", "stand now")))
    elif unclear:
        revised = clause(state, [each.agent for each in revisers], "revised its answer", "revised their answers")
        headline = sentence_of([revised, ["whether a position changed is not known"]])
    elif steady:
        headline = ["Nobody changed position."]
    else:
        headline, detail = ["No answer was revised."], [["A council has no step for that."]] * has_ranking(state)
    quotations = [
        quotation(state, move.new.quote_in(each.agent, move.new_version), went(state, each.agent, move))
        for each in movers
        for move in each.moves
    ]
    return Finding("changes", "Who changed their mind", revisers, headline, joined(detail), quotations)


def went(state: RunState, agent: str, move: PositionChange) -> Line:
    """Tells of one change of position."""
    return [name(state, agent), f" went from “{move.old.label}” to ", Strong(f"“{move.new.label}”"), "."]


def _not_known(question: str, about: Line) -> Line:
    return [f"It is not known {question}", *about, "."] if about else []


def _moves(state: RunState, movers: Trajectories) -> list[Line]:
    """Gives a clause for each way in which agents moved, with the positions if those are few."""
    left = {each.first for each in movers if each.came_round}
    reached = {each.now for each in movers if not each.came_round}
    deeds: dict[str, list[str]] = {}
    for each in sorted(movers, key=lambda each: not each.came_round):
        if each.came_round:
            deed = f"came round from “{each.moves[0].old.label}”" if len(left) == 1 else "came round"
        elif each.now and each.now is each.first:
            deed = "changed position, then changed back"
        elif len(reached) > MOST_LISTED:
            deed = "changed position"
        elif each.now:
            deed = f"changed to “{each.now.label}”"
        else:
            deed = f"changed from “{each.moves[-1].old.label}” to “{each.moves[-1].new.label}”"
        deeds.setdefault(deed + _after_the_change(state, each), []).append(each.agent)
    return [clause(state, agents, deed) for deed, agents in deeds.items()]


def _after_the_change(state: RunState, mover: Trajectory) -> str:
    """Names what a what-if changed between the two answers, which a reader would otherwise put down to the team."""
    version, reused = mover.moves[-1].old_version, reused_answers(state)
    if not state.change or (mover.agent, version) not in reused or (mover.agent, version + 1) in reused:
        return ""
    causes = ["the note"] * bool(state.change.note) + ["a change of model"] * (mover.agent in swapped_models(state))
    return f" after {' and '.join(causes)}" if causes else ""


def _had_read(state: RunState, reading: Reading, movers: Trajectories) -> Line:
    """Says whose answers already held the position that the movers took, if that is the same for them all."""
    if state.change and (state.change.note or swapped_models(state)):
        return []
    holders = {_holders_seen(state, reading, each.agent, each.moves[-1]) for each in movers}
    if len(holders) > 1 or not (seen := holders.pop()):
        return []
    who, whom = ("It", "it") if len(movers) == 1 else ("They", "them")
    return [f"{who} did so after reading ", *names(state, seen), f", though the run cannot show what persuaded {whom}."]


def _holders_seen(state: RunState, reading: Reading, agent: str, move: PositionChange) -> frozenset[str]:
    answer = state.answer(agent, move.old_version + 1)  # if its position is not known, it may hold the new one
    step = next(step for step in state.steps if step.outcomes.get(agent) is answer)
    seen = [step.standing[author] for author in step.shown.get(agent, ()) if author in step.standing]
    holders = frozenset(each.agent for each in seen if reading.position_of(each.agent, each.version) is move.new)
    return holders - {agent}


def dissent(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Says who kept to another position than the final answer's. `changes` tells of those who moved to one."""
    everyone = trajectories_of(state, reading).values()
    dissenters = [each for each in everyone if each.dissent and not each.moves and each.agent != state.final_author]
    if len(everyone) < 2 or not dissenters:
        return None
    is_brief = len({each.now for each in dissenters}) > MOST_LISTED
    deeds: dict[str, list[str]] = {}
    quotations = []
    for each in sorted(dissenters, key=lambda each: list(_DISSENTS).index(each.dissent or "")):
        assert each.now and each.dissent
        named, brief = _DISSENTS[each.dissent]
        deed = named.format(f"“{each.now.label}”")
        deeds.setdefault(brief if is_brief else deed, []).append(each.agent)
        quote = each.now.quote_in(each.agent, max(each.positions))
        quotations.append(quotation(state, quote, [name(state, each.agent), f" {deed}."]))
    headline = sentence_of(clause(state, agents, deed) for deed, agents in deeds.items())
    return Finding("dissent", "Who said otherwise", dissenters, headline, quotations=quotations)
