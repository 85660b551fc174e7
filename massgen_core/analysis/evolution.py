"""The data of the chart of how a run's answers evolved, which Plotly, the slides and PowerPoint each draw."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

from massgen_core.analysis.borrowing import Borrowing, Traced
from massgen_core.analysis.notes import FINAL, texts_of
from massgen_core.analysis.own_words import OwnWords, cited_words, opening_words, own_words, stated_words, text_of
from massgen_core.analysis.polls import poll_options, rooms_choice
from massgen_core.analysis.positions import reasons_in, trajectories_of
from massgen_core.analysis.reading import Position, Reading, rule_positions
from massgen_core.protocol.state import RunState, Step, TeamNote, per_step

_LEAST_LOAN = 0.03
_KNOWN_FOR_PATHS = 0.75
"""The share of the first answers whose positions must be known for paths to be worth drawing."""


class Loan(NamedTuple):
    """The share of a text's words that came from one earlier answer, which may be its author's own."""

    agent: str
    version: int
    share: float


@dataclass(frozen=True)
class Stop:
    """Where an agent stood after a step, or the final answer."""

    agent: str
    column: int
    version: int
    position: Position | None
    is_new: bool
    """Whether it wrote that version in this step."""
    words: OwnWords
    reason: str = ""
    """Its own reason for revising or, if the version is not new, for keeping it."""
    loans: tuple[Loan, ...] = ()
    """Where a new version's wording came from, largest first."""
    is_regrouped: bool = False
    """Whether a person has corrected its position."""


@dataclass(frozen=True)
class Evolution:
    steps: list[Step]
    """A column for each step in which an answer was written or kept."""
    stops: dict[str, list[Stop]]
    final: Stop | None
    gone: dict[str, tuple[int, Literal["dropped out", "removed"]]]
    """The column in which an agent's lane ends for want of an answer, and why."""
    rows: list[Position | None]
    """The positions in the order in which they first appear, which tells nothing of the end. `None` is unknown."""
    has_paths: bool
    """Whether the agents are drawn on paths between the `rows`, rather than each in a lane of its own.

    Only the first answers decide it, once they are all in. So a live chart changes its form at most once.
    """
    remarks: dict[str, Literal["came round", "held out"]]
    """What can be said at the end of a path, once the final answer's position is known."""
    notes: dict[int, list[TeamNote]]
    """The notes that came before each column."""
    room: dict[int, Position]
    """The position that the room chose, in the first column and in the last."""

    @property
    def every_stop(self) -> list[Stop]:
        """All the agents' stops, and then the final answer."""
        return [stop for stop in chain(*self.stops.values(), [self.final]) if stop]

    @property
    def firsts(self) -> list[Position | None]:
        return [path[0].position for path in self.stops.values()]

    @property
    def taken(self) -> set[Position]:
        return {stop.position for path in self.stops.values() for stop in path if stop.position}

    def lasts(self, removed: tuple[str, ...]) -> list[Position | None]:
        """Gives each agent's latest position, unless it was `removed` before the last column."""
        ends = {agent: path[-1] for agent, path in self.stops.items()}
        return [
            end.position for agent, end in ends.items() if agent not in removed or end.column == len(self.steps) - 1
        ]


def evolution_of(state: RunState, reading: Reading, borrowing: Borrowing) -> Evolution:
    """Lays out the chart's data."""
    steps = [step for step in state.steps if _has_a_column(state, step)]
    stops: dict[str, list[Stop]] = {agent: [] for agent in state.names}
    regrouped = reading.regrouped
    for column, step in enumerate(steps):
        is_under_way = step is state.steps[-1] and state.status == "running"
        for stop, text in _column(state, step, column, is_under_way, borrowing=borrowing):
            key = (stop.agent, stop.version)
            position = reading.position_of(*key)
            if position or key in regrouped:
                cited = cited_words(reading, key, text) if stop.words.kind == "opening" else None
                stop = replace(stop, position=position, words=cited or stop.words, is_regrouped=key in regrouped)
            stops[stop.agent].append(stop)
    final = None
    if state.final and (author := state.final_author):
        words = own_words(state, reading, author, FINAL) or opening_words(state.final.text)
        said = (words, "", _loans(borrowing.final))
        final = Stop(author, len(steps), FINAL, reading.conclusion, True, *said, (author, FINAL) in regrouped)
    visited = {id(stop.position) for stop in chain(*stops.values(), [final]) if stop}
    return Evolution(
        steps,
        {agent: path for agent, path in stops.items() if path},
        final,
        _gone(state, stops),
        [row for row in (*reading.positions, None) if id(row) in visited],
        _has_paths(state, reading, [path[0] for path in stops.values() if path]),
        _remarks(state, reading),
        _notes(state, steps),
        _room(state, reading, len(steps) - 1),
    )


def _has_a_column(state: RunState, step: Step) -> bool:
    return step.gives_answers and bool(step.answers or reasons_in(state, step) or (step.after_note and step.outcomes))


def _notes(state: RunState, steps: list[Step]) -> dict[int, list[TeamNote]]:
    notes: dict[int, list[TeamNote]] = {}
    for note in state.notes:
        if column := next((at for at, step in enumerate(steps) if step.index >= note.step), 0):
            notes.setdefault(column, []).append(note)
    return notes


def _room(state: RunState, reading: Reading, last: int) -> dict[int, Position]:
    chosen = {
        0 if name == "first" else last: rooms_choice(poll_options(state, reading, name))
        for name in sorted(state.inquiries.polls)
    }
    return {column: option.position for column, option in chosen.items() if option and option.position}


@per_step
def _column(
    state: RunState, step: Step, column: int, is_under_way: bool, *, borrowing: Borrowing
) -> list[tuple[Stop, str]]:
    """Gives a step's stops without their positions, each with its text."""
    written, reasons, stops = {answer.agent: answer for answer in step.answers}, reasons_in(state, step), []
    for agent in state.names:
        answer = written.get(agent) or step.standing.get(agent)
        if answer is None or (is_under_way and agent in step.shown and agent not in step.outcomes):
            continue
        words = stated_words(state, text_of(answer, step)) or opening_words(answer.text)
        loans = _loans(borrowing.answers.get((agent, answer.version))) if agent in written else ()
        stop = Stop(agent, column, answer.version, None, agent in written, words, reasons.get(agent, ""), loans)
        stops.append((stop, answer.text))
    return stops


def _loans(traced: Traced | None) -> tuple[Loan, ...]:
    if traced is None:
        return ()
    loans = (Loan(*source, words / traced.words) for source, words in traced.taken.most_common())
    return tuple(loan for loan in loans if loan.share >= _LEAST_LOAN)


def _gone(state: RunState, stops: dict[str, list[Stop]]) -> dict[str, tuple[int, Literal["dropped out", "removed"]]]:
    return {
        agent: (path[-1].column + 1 if path else 0, "removed" if agent in state.removed else "dropped out")
        for agent, path in stops.items()
        if agent in state.removed or (agent in state.dropped and not path)
    }


def _remarks(state: RunState, reading: Reading) -> dict[str, Literal["came round", "held out"]]:
    ways = trajectories_of(state, reading).values() if reading.conclusion else ()
    return {way.agent: "came round" if way.came_round else "held out" for way in ways if way.came_round or way.held_out}


def _has_paths(state: RunState, reading: Reading, firsts: list[Stop]) -> bool:
    to_come = state.names.keys() - {*state.dropped, *state.removed} - {stop.agent for stop in firsts}
    if len(firsts) < 2 or (to_come and state.status == "running" and not state.winner):
        return False
    enough = _KNOWN_FOR_PATHS * len(firsts)
    if sum(stop.position is not None for stop in firsts) >= enough:
        return True
    # An analyst that has only begun to read must not take back the paths that the rules had given.
    if not (reading.notes and reading.notes.is_under_way) or reading.positions_by_rule:
        return False
    by_rule, _ = rule_positions(state.start.prompt, [text for text in texts_of(state) if text.version == 1])
    return sum(len(each.held_by) for each in by_rule) >= enough
