"""What an agent's card says between one answer or vote and the next."""

import re
from dataclasses import dataclass, replace

from massgen_core import events as ev
from massgen_core.analysis.activity import unfinished
from massgen_core.analysis.votes import changed_mind
from massgen_core.protocol.labels import first_labels
from massgen_core.protocol.state import Call, RunState, Step
from massgen_core.text.formats import listed

_LABEL = re.compile(r"\bAnswer ([A-Z]{1,2})\b")
_OPTION = re.compile(r"\b([A-Z])[).:]")


@dataclass(frozen=True)
class Card:
    agent: str
    names: dict[str, str]
    versions: list[tuple[ev.AnswerSubmitted, Call | None]]
    """Each answer, with the call that wrote it."""
    dropped: ev.Failure | None
    vote: ev.VoteCast | None = None
    changed: bool = False
    replaced: bool = False
    remark: str = ""
    """A revision or a vote that came to nothing, and whose answers its latest version names by letter."""
    unfinished: tuple[tuple[Step, Call], ...] = ()
    is_final: bool = False
    """Whether it worked alone, so that its latest version is shown as the final answer and not on the card."""
    prompt: str = ""


def card_for(state: RunState, agent: str) -> Card:
    turns = [(step, step.outcomes[agent]) for step in state.steps if agent in step.outcomes]
    written = [(step, done) for step, done in turns if isinstance(done, ev.AnswerSubmitted)]
    versions = [(done, step.writing.get(agent)) for step, done in written]
    card = Card(
        agent,
        state.names,
        versions,
        state.dropped.get(agent),
        unfinished=tuple(unfinished(state, agent)),
        is_final=len(state.names) == 1 and state.final is not None and not state.final.presented,
        prompt=state.start.prompt,
    )
    revision = next((outcome for step, outcome in reversed(turns) if step.gives_answers), None)
    remarks = [_why_kept(state, revision)] if isinstance(revision, ev.RevisionDropped) else []
    if written and not state.start.imported_from:
        remarks += _key_to_labels(state, *written[-1])
    for step, outcome in reversed(turns):
        if isinstance(outcome, ev.VoteWithheld):
            return replace(card, remark=" ".join([*remarks, f"Abstained. {outcome.failure.message}"]))
        if isinstance(outcome, ev.VoteCast):
            changed, replaced = changed_mind(state, step, outcome), state.is_replaced(step)
            return replace(card, vote=outcome, changed=changed, replaced=replaced, remark=" ".join(remarks))
    return replace(card, remark=" ".join(remarks))


def _why_kept(state: RunState, dropped: ev.RevisionDropped) -> str:
    if dropped.failure:
        return f"Kept its answer: the revision failed. {dropped.failure.message}"
    if dropped.repeats == dropped.agent:
        return "Kept its answer: the revision was the same, or nearly."
    return f"Kept its answer: the revision only repeated {state.names.get(dropped.repeats or '')}'s."


def _key_to_labels(state: RunState, step: Step, answer: ev.AnswerSubmitted) -> list[str]:
    """An agent knows the others' answers by letters of its own, which are not the letters on our badges."""
    authors = dict(zip(first_labels(len(step.shown[answer.agent])), step.shown[answer.agent], strict=True))
    letters = set(_LABEL.findall(answer.text)) - set(_OPTION.findall(state.start.prompt))
    mentioned = sorted(letters & authors.keys())
    meanings = [f"“Answer {letter}” was {state.names[authors[letter]]}'s" for letter in mentioned]
    return [f"In what it was shown, {listed(meanings)}."] if meanings else []
