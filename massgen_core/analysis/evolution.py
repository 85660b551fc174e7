"""The data of the chart of how a run's answers evolved, which Plotly, the slides and PowerPoint each draw."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from massgen_core.analysis.borrowing import Borrowing, Traced
from massgen_core.analysis.notes import FINAL, Text, texts_of
from massgen_core.analysis.own_words import OwnWords, opening_words, words_for
from massgen_core.analysis.positions import reasons_in, trajectories_of
from massgen_core.analysis.reading import Position, Reading, rule_positions
from massgen_core.protocol.state import RunState, Step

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

    @property
    def every_stop(self) -> list[Stop]:
        """All the agents' stops, and then the final answer."""
        return [stop for path in (*self.stops.values(), [self.final]) for stop in path if stop]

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
    """Lays out the chart's data. An answer that `borrowing` has not traced has no loans."""
    texts = {text.key: text for text in texts_of(state)}
    words = {key: words_for(state, reading, text) or opening_words(text) for key, text in texts.items()}
    steps = [step for step in state.steps if step.gives_answers and (step.answers or reasons_in(state, step))]
    regrouped = reading.regrouped
    stops: dict[str, list[Stop]] = {agent: [] for agent in state.names}
    for column, step in enumerate(steps):
        written, reasons = {answer.agent: answer for answer in step.answers}, reasons_in(state, step)
        for agent, path in stops.items():
            answer = written.get(agent) or step.standing.get(agent)
            if answer is None or (agent in step.shown and agent not in step.outcomes and state.status == "running"):
                continue
            key, is_new = (agent, answer.version), agent in written
            loans = _loans(borrowing.answers.get(key)) if is_new else ()
            said = (words[key], reasons.get(agent, ""), loans)
            path.append(Stop(agent, column, answer.version, reading.position_of(*key), is_new, *said, key in regrouped))
    final = None
    if author := state.final_author:
        said = (words[author, FINAL], "", _loans(borrowing.final))
        final = Stop(author, len(steps), FINAL, reading.conclusion, True, *said, (author, FINAL) in regrouped)
    visited = {stop.position for path in (*stops.values(), [final]) for stop in path if stop}
    return Evolution(
        steps,
        {agent: path for agent, path in stops.items() if path},
        final,
        _gone(state, stops),
        [row for row in (*reading.positions, None) if row in visited],
        _has_paths(state, reading, list(texts.values())),
        _remarks(state, reading),
    )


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


def _has_paths(state: RunState, reading: Reading, texts: list[Text]) -> bool:
    firsts = [text for text in texts if text.version == 1]
    is_waiting = state.status == "running" and not state.winner and len(firsts) + len(_absent(state)) < len(state.names)
    if len(firsts) < 2 or is_waiting:
        return False
    enough = _KNOWN_FOR_PATHS * len(firsts)
    if sum(reading.position_of(*text.key) is not None for text in firsts) >= enough:
        return True
    # An analyst that has only begun to read must not take back the paths that the rules had given.
    is_being_read = reading.notes is not None and reading.notes.is_under_way and not reading.positions_by_rule
    return is_being_read and sum(len(each.held_by) for each in rule_positions(state.start.prompt, firsts)[0]) >= enough


def _absent(state: RunState) -> set[str]:
    """Gives the agents that will never give a first answer."""
    return {*state.dropped, *state.removed} - {answer.agent for answer in state.answers}
