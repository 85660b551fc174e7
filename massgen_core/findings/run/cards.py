"""What an agent's card says of each version of its answer, its latest vote and its latest revision."""

import re
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.votes import changed_mind
from massgen_core.findings.finding import Line
from massgen_core.findings.run.vote import choice, whom
from massgen_core.protocol.labels import first_labels
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import listed

_LABEL = re.compile(r"\bAnswer ([A-Z]{1,2})\b")
_OPTION = re.compile(r"\b([A-Z])[).:]")
_MOST_RANKED = 3


@dataclass(frozen=True)
class Summary:
    """One version of an answer at the head of its card. All but the remark and the leads are its author's words."""

    version: int
    words: OwnWords
    remark: str
    earlier: OwnWords
    """What the remark leads up to: its last words that were not these."""
    reasons: list[tuple[str, str]]
    """Its reason for these words, and then its latest for staying with them, each with a lead."""


def summaries(state: RunState, way: Trajectory) -> list[Summary]:
    """Sums up each version of which the agent has said anything."""
    others_revised = state.winner is not None and any(answer.version > 1 for answer in state.standing.values())
    found = (_summary(way, version, others_revised) for version in way.words)
    return [each for each in found if each.words or each.reasons]


def _summary(way: Trajectory, version: int, others_revised: bool) -> Summary:
    words, since = way.words[version], way.since(version)
    earlier = way.words.get(since - 1, OwnWords())
    position, remark = way.positions[version], ""
    if earlier:
        remark = "same position, was:" if position and position is way.positions[since - 1] else "was:"
    elif since < version:
        remark = "unchanged" if position and position is way.positions[since] else "revised, with the same line"
    elif version in way.held:
        remark = "kept its answer"
    elif others_revised and not way.has_revised:
        remark = "not revised"
    reasons = [("Its reason:", way.reasons.get(since, ""))]
    later = way.held.get(version) or (way.reasons.get(version, "") if since < version else "")
    if since == 1 and (version == 1 or version not in way.held):
        reasons = [("Its reason:", later)]
    else:
        reasons.append(("On keeping it:" if version in way.held else "On revising again:", later))
    return Summary(version, words, remark, earlier, [(lead, reason) for lead, reason in reasons if reason])


def latest_vote(state: RunState, agent: str) -> tuple[ev.VoteCast, Line] | None:
    """Gives the agent's latest vote with the words that lead up to its reason, unless it has abstained since."""
    step, vote = _latest_say(state, agent)
    if not (step and isinstance(vote, ev.VoteCast)):
        return None
    verb, *rest = choice(state, vote, _MOST_RANKED)
    if state.is_replaced(step):
        return vote, ["Earlier ", verb, *rest]
    if changed_mind(state, step, vote):
        return vote, ["Switched its vote to ", whom(state, vote)]
    return vote, [str(verb).capitalize(), *rest]


def remarks(state: RunState, agent: str) -> str:
    """Tells of a revision or a vote that came to nothing, and of the answers that the agent names by letter."""
    sentences = []
    turns = [(step, step.outcomes[agent]) for step in state.steps if step.gives_answers and agent in step.outcomes]
    if turns and isinstance(dropped := turns[-1][1], ev.RevisionDropped) and not dropped.because:
        cause = dropped.failure.message if dropped.failure else ""
        sentences += [f"Kept its answer: {why_kept(state, dropped)}.", cause]
    written = [(step, answer) for step, answer in turns if isinstance(answer, ev.AnswerSubmitted)]
    if written and not state.start.imported_from:
        sentences.append(_key_to_labels(state, *written[-1]))
    _, say = _latest_say(state, agent)
    if isinstance(say, ev.VoteWithheld):
        sentences.append(f"Abstained. {say.failure.message}")
    return " ".join(filter(None, sentences))


def why_kept(state: RunState, dropped: ev.RevisionDropped) -> str:
    if dropped.repeats == dropped.agent:
        return "the revision was the same, or nearly"
    return f"the revision only repeated {state.names[dropped.repeats]}'s" if dropped.repeats else "the revision failed"


def _latest_say(state: RunState, agent: str) -> tuple[Step | None, ev.Outcome | None]:
    says = ((step, step.outcomes[agent]) for step in reversed(state.vote_steps) if agent in step.outcomes)
    return next(says, (None, None))


def _key_to_labels(state: RunState, step: Step, answer: ev.AnswerSubmitted) -> str:
    """Explains the letters by which an agent knew the others' answers, which are not the letters on our badges."""
    authors = dict(zip(first_labels(len(step.shown[answer.agent])), step.shown[answer.agent], strict=True))
    letters = set(_LABEL.findall(answer.text)) - set(_OPTION.findall(state.start.prompt))
    mentioned = sorted(letters & authors.keys())
    meanings = [f"“Answer {letter}” was {state.names[authors[letter]]}'s" for letter in mentioned]
    return f"In what it was shown, {listed(meanings)}." if meanings else ""
