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
from massgen_core.render.html.drawing import Drawing, Parts, macros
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


def settled_card(view: Drawing, state: RunState, agent: str, index: int) -> Parts:
    """Draws what changes only with an answer or a vote."""
    latest = state.standing[agent].text if agent in state.standing else ""
    return {
        f"versions-{index}": view.answer(lambda: _versions(view, _card(state, agent)), latest),
        f"vote-{index}": view.html(
            lambda: macros("cards").card_foot(state, latest_vote(state, agent), remarks(state, agent))
        ),
    }


def live_card(view: Drawing, state: RunState, agent: str, index: int, replayed: bool) -> Parts:
    """Draws what can change with any event."""
    badge, help_ = view.contain(
        "telling what this agent is doing",
        partial(_activity, view, state, agent, replayed),
        lambda sentence: ("", macros("faults").fault(sentence)),
    )
    return {
        f"badge-{index}": badge,
        f"help-{index}": help_,
        f"draft-{index}": view.html(partial(_draft, view, state, agent)),
    }


def _versions(view: Drawing, card: Card) -> Markup:
    def draw() -> Markup:
        numbers = range(len(card.versions))
        texts = [
            view.once(f"text-{at}-{card.agent}", card.is_final, partial(_version, view, card, at)) for at in numbers
        ]
        halves = [(step, written(call), _half_written(view, call)) for step, call in card.unfinished]
        return Markup(macros("cards").versions(card, texts, halves))

    key = (len(card.versions), card.dropped, card.is_final, card.names, [call for _, call in card.unfinished])
    return view.once(f"versions-{card.agent}", key, draw)


def _half_written(view: Drawing, call: Call) -> str:
    return view.answer(lambda: macros("cards").half_written(call, written(call)), call.text)


def _version(view: Drawing, card: Card, at: int) -> tuple[int, str, str]:
    """Gives a version's number, its HTML, and that of its changes."""
    answer, call = card.versions[at]
    is_latest = at == len(card.versions) - 1
    if is_latest and card.is_final:
        return answer.version, macros("cards").version(answer, call, is_final=True), ""
    if view.abridged:
        visible = answer.text if is_latest else ""
        text = view.answer(lambda: macros("words").beginning(visible), answer.text)
        return answer.version, text, macros("words").beginning("")
    text = view.answer(lambda: macros("cards").version(answer, call), answer.text)
    if at == 0:
        return answer.version, text, ""
    earlier, _ = card.versions[at - 1]
    return answer.version, text, view.html(lambda: in_one_text(earlier.text, answer.text))


def _activity(view: Drawing, state: RunState, agent: str, replayed: bool) -> tuple[str, str]:
    """Draws the agent's badge, and the help under its card."""
    doing = activity(state, agent)
    asked = (agent, doing, not replayed and _can_skip(state, agent), len(state.steps) - 1)
    return view.once(
        f"activity-{agent}", asked, lambda: (macros("cards").badge(doing), macros("cards").card_help(*asked))
    )


def _draft(view: Drawing, state: RunState, agent: str) -> str:
    call = draft(state, agent)
    if call is None or state.status != "running":
        return ""
    draw = partial(view.answer, lambda: macros("cards").draft(call, written(call)), call.text)
    return view.once(f"draft-{agent}", call, draw)


def _can_skip(state: RunState, agent: str) -> bool:
    """Tells whether the others have had to wait a while for this agent."""
    if state.status != "running" or not state.steps or not state.standing or state.is_veiled:
        return False
    step = state.steps[-1]
    if agent not in step.waiting_for:
        return False
    others_ended = [call.ended_at for call in step.calls.values() if call.agent in step.outcomes and call.ended_at]
    if others_ended:
        return state.updated_at - min(others_ended) >= _SLOW_AFTER_S
    return state.updated_at - step.started_at >= _SLOW_ALONE_AFTER_S
