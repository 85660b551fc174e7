"""The room's two polls: on the first answers, and on the latest. Answers that share a position are one option."""

import re
from dataclasses import dataclass

from massgen_core.analysis.notes import AnswerId
from massgen_core.analysis.reading import Position, Reading
from massgen_core.events import AnswerSubmitted
from massgen_core.protocol.inquiries import PollName
from massgen_core.protocol.state import RunState

_CHOICE = re.compile(r"@(\d{1,6}) (.*)", re.DOTALL)


@dataclass(frozen=True)
class PollOption:
    answer: AnswerSubmitted
    """The answer that stands for it."""
    holders: tuple[str, ...]
    """The agents that hold it. There are none for a position that all have left, and that the room may keep to."""
    position: Position | None
    votes: int
    picked_as: tuple[str, ...] = ()
    """What those votes are stored as, since another answer may have stood for it then."""

    @property
    def choice(self) -> str:
        """What a vote for it is stored as."""
        return f"@{self.answer.version} {self.answer.agent}"


def poll_options(state: RunState, reading: Reading, name: PollName) -> list[PollOption]:
    """Lists a poll's options with the room's votes. Neither their order nor their answers show the team's order."""
    if state.status == "running" and (not state.steps or state.steps[0].waiting_for):
        return []
    firsts = sorted((answer for answer in state.answers if answer.version == 1), key=lambda answer: answer.agent)
    offered = firsts if name == "first" else [state.standing[agent] for agent in sorted(state.standing)]
    stored = state.inquiries.polls.get(name, {})
    written = {(answer.agent, answer.version): answer for answer in state.answers}
    picked = {choice: answer for choice in sorted(stored) if (answer := written.get(_answer_in(choice, offered)))}
    known = (*firsts, *offered, *picked.values())
    positions = {reading.position_of(answer.agent, answer.version) or answer.agent for answer in known}
    # Where all have one position, the room can only choose among their answers. So did the polls of earlier releases.
    is_on_positions = len(positions) > 1 and all(map(_CHOICE.fullmatch, stored))

    def key_of(answer: AnswerSubmitted) -> Position | AnswerId:
        if is_on_positions and (position := reading.position_of(answer.agent, answer.version)):
            return position
        same = next((each for each in offered if _says_the_same(reading, answer, each)), answer)
        if same is not answer:
            return key_of(same)
        return answer.agent, answer.version

    groups: dict[Position | AnswerId, list[AnswerSubmitted]] = {}
    for answer in offered:
        groups.setdefault(key_of(answer), []).append(answer)
    if all(isinstance(key, Position) for key in groups):
        left = ((reading.position_of(answer.agent, 1), answer) for answer in reversed(firsts))
        groups |= {position: [answer] for position, answer in left if position and position not in groups}
    choices: dict[Position | AnswerId, list[str]] = {}
    for choice, answer in picked.items():  # a vote stays with what was picked, even if its author has moved on
        groups.setdefault(key_of(answer), [answer])
        choices.setdefault(key_of(answer), []).append(choice)
    return [
        PollOption(
            answers[0],
            tuple(answer.agent for answer in answers if answer in offered),
            key if isinstance(key, Position) else None,
            sum(stored[choice] for choice in choices.get(key, ())),
            tuple(choices.get(key, ())),
        )
        for key, answers in groups.items()
    ]


def _says_the_same(reading: Reading, one: AnswerSubmitted, other: AnswerSubmitted) -> bool:
    """Tells whether two answers are versions of one agent's that are known to conclude the same."""
    if one.agent != other.agent:
        return False
    positions = [reading.position_of(each.agent, each.version) for each in (one, other)]
    if all(positions):
        return positions[0] is positions[1]
    return one.text == other.text or bool(one.position and one.position == other.position)


def rooms_choice(options: list[PollOption]) -> PollOption | None:
    """Gives the option with most of the room's votes, unless there are none or it is a tie."""
    most = max((option.votes for option in options), default=0)
    leaders = [option for option in options if option.votes == most]
    return leaders[0] if most and len(leaders) == 1 else None


def _answer_in(choice: str, offered: list[AnswerSubmitted]) -> AnswerId:
    """Reads a stored vote. In store formats 2 to 5 it is an agent's id, for whichever answer is on offer."""
    if named := _CHOICE.fullmatch(choice):
        return named[2], int(named[1])
    return choice, next((answer.version for answer in offered if answer.agent == choice), 0)
