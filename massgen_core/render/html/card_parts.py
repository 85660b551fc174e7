"""The parts of an agent's card: its versions, its vote, what it is doing, and the text that it is writing."""

from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from massgen_core.analysis.activity import draft, unfinished
from massgen_core.events import AnswerSubmitted, Failure
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.cards import latest_vote, remarks
from massgen_core.protocol.state import Call, RunState, Step
from massgen_core.protocol.turns import written
from massgen_core.render.html.drawing import Drawing, Parts
from massgen_core.render.html.templates import SHARED
from massgen_core.text.diff import in_one_text

_SLOW_AFTER_S = 5
_SLOW_ALONE_AFTER_S = 30


@dataclass(frozen=True)
class Card:
    """All that an agent has written."""

    agent: str
    names: dict[str, str]
    prompt: str
    versions: list[tuple[AnswerSubmitted, Call | None]]
    """Each answer, with the call that wrote it."""
    unfinished: list[tuple[Step, Call]]
    dropped: Failure | None
    is_final: bool
    """Whether it worked alone, so that its latest version is shown as the final answer and not on the card."""


def _card(state: RunState, agent: str) -> Card:
    versions = [(each, step.writing.get(agent)) for step in state.steps for each in step.answers if each.agent == agent]
    is_final = len(state.names) == 1 and state.final is not None and not state.final.presented
    halves, dropped = unfinished(state, agent), state.dropped.get(agent)
    return Card(agent, state.names, state.start.prompt, versions, halves, dropped, is_final)


class CardParts:
    def __init__(self, drawing: Drawing, abridged: bool) -> None:
        self._once = drawing.once
        self._faults = drawing.faults
        self._abridged = abridged
        self._cards = SHARED.macros("cards")
        self._words = SHARED.macros("words")
        self._stand_ins = SHARED.macros("faults")

    def settled(self, state: RunState, agent: str, index: int) -> Parts:
        """Draws what changes only with an answer or a vote."""
        latest = state.standing[agent].text if agent in state.standing else ""
        return {
            f"versions-{index}": self._faults.answer(lambda: self._versions(_card(state, agent)), latest),
            f"vote-{index}": self._faults.html(
                lambda: self._cards.card_foot(state, latest_vote(state, agent), remarks(state, agent))
            ),
        }

    def live(self, state: RunState, agent: str, index: int, replayed: bool) -> Parts:
        """Draws what can change with any event."""
        badge, help_ = self._faults.contain(
            "telling what this agent is doing",
            partial(self._activity, state, agent, replayed),
            lambda sentence: ("", self._stand_ins.fault(sentence)),
        )
        return {
            f"badge-{index}": badge,
            f"help-{index}": help_,
            f"draft-{index}": self._faults.html(partial(self._draft, state, agent)),
        }

    def _versions(self, card: Card) -> Markup:
        def draw() -> Markup:
            numbers = range(len(card.versions))
            texts = [
                self._once(f"text-{at}-{card.agent}", card.is_final, partial(self._version, card, at)) for at in numbers
            ]
            halves = [(step, written(call), self._half_written(call)) for step, call in card.unfinished]
            return Markup(self._cards.versions(card, texts, halves))

        key = (len(card.versions), card.dropped, card.is_final, card.names, [call for _, call in card.unfinished])
        return self._once(f"versions-{card.agent}", key, draw)

    def _half_written(self, call: Call) -> str:
        return self._faults.answer(lambda: self._cards.half_written(call, written(call)), call.text)

    def _version(self, card: Card, at: int) -> tuple[int, str, str]:
        """Gives a version's number, its HTML, and that of its changes."""
        answer, call = card.versions[at]
        is_latest = at == len(card.versions) - 1
        if is_latest and card.is_final:
            return answer.version, self._cards.version(answer, call, is_final=True), ""
        if self._abridged:
            visible = answer.text if is_latest else ""
            text = self._faults.answer(lambda: self._words.beginning(visible), answer.text)
            return answer.version, text, self._words.beginning("")
        text = self._faults.answer(lambda: self._cards.version(answer, call), answer.text)
        if at == 0:
            return answer.version, text, ""
        earlier, _ = card.versions[at - 1]
        return answer.version, text, self._faults.html(lambda: in_one_text(earlier.text, answer.text))

    def _activity(self, state: RunState, agent: str, replayed: bool) -> tuple[str, str]:
        """Draws the agent's badge, and the help under its card."""
        doing = activity(state, agent)
        asked = (agent, doing, not replayed and _can_skip(state, agent), len(state.steps) - 1)
        return self._once(f"activity-{agent}", asked, lambda: (self._cards.badge(doing), self._cards.card_help(*asked)))

    def _draft(self, state: RunState, agent: str) -> str:
        call = draft(state, agent)
        if call is None or state.status != "running":
            return ""
        draw = partial(self._faults.answer, lambda: self._cards.draft(call, written(call)), call.text)
        return self._once(f"draft-{agent}", call, draw)


def _can_skip(state: RunState, agent: str) -> bool:
    """Tells whether the others have had to wait a while for this agent."""
    if state.status != "running" or not state.steps or not state.standing:
        return False
    step = state.steps[-1]
    if agent not in step.waiting_for:
        return False
    others_ended = [call.ended_at for call in step.calls.values() if call.agent in step.outcomes and call.ended_at]
    if others_ended:
        return state.updated_at - min(others_ended) >= _SLOW_AFTER_S
    return state.updated_at - step.started_at >= _SLOW_ALONE_AFTER_S
