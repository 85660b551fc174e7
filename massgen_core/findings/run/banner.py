"""A finished run in three statements: what was concluded, how the team got there, and what working together added.

They are built from the reading, as the charts are, and leave out whatever it does not know.
"""

from dataclasses import dataclass

from massgen_core.analysis.reading import Idea, Position, Reading
from massgen_core.analysis.stands import Stand, stands_of
from massgen_core.findings.run.narration import Line, line_of, plain, result
from massgen_core.findings.run.story import Part, clause, sentence_of
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words

_MOST_IDEAS_NAMED = 3
_MOST_POSITIONS_NAMED = 3


@dataclass(frozen=True)
class Teamwork:
    """The final answer against the winner's first. More ideas is not better quality."""

    winner: str
    added: tuple[Idea, ...]
    lost: tuple[Idea, ...]
    doubted: tuple[Idea, ...]
    """Those that may have been added or lost."""


@dataclass(frozen=True)
class Banner:
    conclusion: str
    """The final answer's position, or empty if that is not known."""
    journey: Line
    """Where they began, who changed position and who differs. Empty if no position is known."""
    result: Line
    """Who won, or why nobody did."""
    added: Line
    """Empty if nothing is known of it."""

    @property
    def headline(self) -> str:
        opening = f"The team's answer: {self.conclusion}." if self.conclusion else ""
        return " ".join(filter(None, [opening, plain(self.journey), plain(self.result), plain(self.added)]))


def banner_of(state: RunState, reading: Reading) -> Banner:
    conclusion = reading.conclusion
    return Banner(
        conclusion=conclusion.label if conclusion else "",
        journey=line_of(state, _journey(state, reading)),
        result=result(state),
        added=line_of(state, _sentences([_new_conclusion(state, reading), *_added(state, reading)])),
    )


def journey_in_brief(state: RunState, reading: Reading) -> str:
    """The banner's journey without the positions' names. Empty if none is known."""
    if not _journey(state, reading):
        return ""
    stands = list(stands_of(state, reading).values())
    clauses = [
        clause([stand.agent for stand in stands if stand.came_round], "came round"),
        clause([stand.agent for stand in stands if stand.before and not stand.came_round], "changed position"),
        clause([stand.agent for stand in stands if stand.dissent == "held out" and not stand.before], "held out"),
    ]
    return plain(line_of(state, _sentences([_beginning(stands), sentence_of(clauses)])))


def teamwork_of(state: RunState, reading: Reading) -> Teamwork | None:
    """`None` for one agent alone, and until the final answer and the winner's first have both been read."""
    if not (state.winner and state.final and reading.notes and reading.ideas) or len(state.answers) < 2:
        return None
    first = (state.winner.agent, 1)
    if first not in reading.notes.by_text or all(idea.fate == "unknown" for idea in reading.ideas):
        return None
    added, lost, doubted = [], [], []
    for idea in reading.ideas:
        at_first = idea.is_in(first)
        if idea.final and at_first is False:
            added.append(idea)
        elif idea.fate == "left out" and at_first:
            lost.append(idea)
        elif idea.fate == "unknown" or (idea.final and at_first is None):
            doubted.append(idea)
    return Teamwork(state.winner.agent, tuple(added), tuple(lost), tuple(doubted))


def _sentences(sentences: list[list[Part]]) -> list[Part]:
    parts: list[Part] = []
    for sentence in filter(None, sentences):
        if parts:
            parts.append(" ")
        parts += sentence
    return parts


def _quoted(position: Position) -> str:
    return f"“{position.label}”"


def _journey(state: RunState, reading: Reading) -> list[Part]:
    stands = list(stands_of(state, reading).values())
    if len(stands) < 2 or not any(position.held_by for position in reading.positions):
        return []
    unknown = clause([stand.agent for stand in stands if stand.now is None], "stands", "stand")
    return _sentences(
        [
            _beginning(stands),
            sentence_of([*_changes(stands), *_dissents(stands)]),
            ["It is not known where ", *unknown, "."] if unknown else [],
        ]
    )


def _beginning(stands: list[Stand]) -> list[Part]:
    firsts = [stand.path[0] for stand in stands]
    different = len({first for first in firsts if first})
    if None in firsts:
        return [f"They began with at least {in_words(different)} different positions."] if different > 1 else []
    if different > 1:
        return [f"They began with {in_words(different)} different positions."]
    everyone = "Both" if len(stands) == 2 else f"All {in_words(len(stands))}"
    if all(set(stand.path) == {firsts[0]} for stand in stands):
        return [f"{everyone} took the same position from the start."]
    return [f"{everyone} began with the same position."]


def _changes(stands: list[Stand]) -> list[list[Part]]:
    came_round = [stand for stand in stands if stand.came_round]
    left = {stand.path[0] for stand in came_round}
    deed = "came round"
    if len(left) == 1 and (only := left.pop()):
        deed = f"came round from {_quoted(only)}"
    clauses = [clause([stand.agent for stand in came_round], deed)]

    changed = [stand for stand in stands if stand.before and not stand.came_round]
    wavered = [stand.agent for stand in changed if stand.path[0] is stand.now]
    clauses.append(clause(wavered, "changed position, then changed back"))
    moved = [stand for stand in changed if stand.agent not in wavered]
    return clauses + _by_position(moved, "changed to {}", "changed position")


def _dissents(stands: list[Stand]) -> list[list[Part]]:
    """An agent that changed has been named already."""
    stayed = [stand for stand in stands if not stand.before]
    wordings = {
        "held out": ("held out for {}", "held out"),
        "gave way": ("said {}, but voted for the team's answer", "said otherwise, but voted for the team's answer"),
        "differs": ("said {}", "said otherwise"),
    }
    clauses = []
    for dissent, (named, unnamed) in wordings.items():
        clauses += _by_position([stand for stand in stayed if stand.dissent == dissent], named, unnamed)
    return clauses


def _by_position(stands: list[Stand], named: str, unnamed: str) -> list[list[Part]]:
    holders: dict[Position, list[str]] = {}
    for stand in stands:
        assert stand.now
        holders.setdefault(stand.now, []).append(stand.agent)
    if len(holders) > _MOST_POSITIONS_NAMED:
        return [clause([stand.agent for stand in stands], unnamed)]
    return [clause(agents, named.format(_quoted(position))) for position, agents in holders.items()]


def _new_conclusion(state: RunState, reading: Reading) -> list[Part]:
    if not (state.winner and reading.conclusion) or len(state.answers) < 2:
        return []
    winner = state.winner
    winning, first = reading.position_of(winner.agent, winner.version), reading.position_of(winner.agent, 1)
    if winning and winning is not reading.conclusion:
        return [f"The final answer departs from the winning one, which said {_quoted(winning)}."]
    if first and first is not reading.conclusion:
        return ["The conclusion changed: alone, ", [winner.agent], f" had said {_quoted(first)}."]
    return []


def _added(state: RunState, reading: Reading) -> list[list[Part]]:
    teamwork = teamwork_of(state, reading)
    if teamwork is None:
        return []
    first_answer: list[Part] = [[teamwork.winner], "'s first answer"]
    kept = sum(idea.final is not None for idea in reading.ideas)
    if teamwork.added:
        verb = "was" if len(teamwork.added) == 1 else "were"
        share = f"{in_words(len(teamwork.added)).capitalize()} of the answer's {in_words(kept)} ideas"
        if kept == 1:
            share = "The answer's one idea"
        gain = [f"{share} {verb} not in ", *first_answer, ": ", *_listed(teamwork.added, credited=True), "."]
    elif teamwork.doubted or not kept:
        gain = ["It is not clear whether any idea was added to ", *first_answer, "."]
    else:
        gain = ["No new idea: all that were found in the final answer were in ", *first_answer, "."]
    if not teamwork.lost:
        return [gain]
    return [gain, ["Lost from it: ", *_listed(teamwork.lost, credited=False), "."]]


def _listed(ideas: tuple[Idea, ...], credited: bool) -> list[Part]:
    items: list[list[Part]] = []
    for idea in ideas[:_MOST_IDEAS_NAMED]:
        items.append([f"“{idea.text}”", *(_source(idea) if credited else [])])
    if len(ideas) > len(items):
        items.append([f"{in_words(len(ideas) - len(items))} more"])
    parts = list(items[0])
    for item in items[1:]:
        parts += [" and " if item is items[-1] else ", ", *item]
    return parts


def _source(idea: Idea) -> list[Part]:
    if idea.fate == "new":
        return [" (only in the final answer)"]
    return [" (from ", idea.raised_by, ")"] if idea.raised_by else []
