"""What the banner shows of a run that has ended, with or without a reading."""

from dataclasses import dataclass

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.stands import stands_of
from massgen_core.findings.run.banner import banner_of, journey_in_brief
from massgen_core.findings.run.gist import gist
from massgen_core.findings.run.narration import Line, narrate
from massgen_core.protocol.state import RunState
from massgen_core.text.sentences import sentences_of

_SHORT_CHARS, _SHORT_LINES = 280, 4
_HEADLINE_CHARS = 60
_OPENING_CHARS = 700


@dataclass(frozen=True)
class Outcome:
    label: str
    conclusion: str
    answer: str
    """The final answer if it is short, its opening if its conclusion is not known, and otherwise empty."""
    is_headline: bool
    """Whether the answer is brief enough to stand in the conclusion's place."""
    has_more: bool
    """Whether there is a final answer that the banner does not show whole."""
    journey: Line
    result: Line
    added: Line
    not_added: str
    """Why nothing is said of what working together added. Empty where the question does not arise."""


def is_short(answer: str) -> bool:
    lines = [line for line in answer.splitlines() if line.strip()]
    return len(answer) <= _SHORT_CHARS and len(lines) <= _SHORT_LINES


def outcome_of(state: RunState, reading: Reading) -> Outcome:
    banner = banner_of(state, reading)
    # One agent's answer comes straight after the banner.
    final = state.final.text if state.final and len(state.names) > 1 else ""
    conclusion = banner.conclusion
    answer = ""
    if is_short(final):
        answer = final
    elif not conclusion:
        answer = _opening(final)
    is_headline = 0 < len(final) <= _HEADLINE_CHARS and "\n" not in final.strip()
    if is_headline and conclusion.casefold() in final.casefold():
        conclusion = ""  # the answer says it in as few words
    return Outcome(
        label=_label(state, reading),
        conclusion=conclusion,
        answer=answer,
        is_headline=is_headline and not conclusion,
        has_more=not is_short(final),
        journey=banner.journey,
        result=banner.result if banner.journey else narrate(state),
        added=banner.added,
        not_added="" if banner.added else _why_nothing_is_added(state, reading),
    )


def what_happened(state: RunState, notes: Notes | None) -> str:
    """For a card that invites someone to watch the run."""
    return gist(state, journey_in_brief(state, reading_of(state, notes)))


def _label(state: RunState, reading: Reading) -> str:
    winner = state.winner
    if state.final is None or winner is None:
        return "No final answer"
    if winner.decided_by == "fallback":
        return "A fallback, not the team's choice"
    if len(state.names) == 1:
        return "One agent's answer"
    if winner.decided_by == "uncontested":
        return "The only answer"
    held = {stand.now for stand in stands_of(state, reading).values()}
    is_unanimous = reading.conclusion is not None and held == {reading.conclusion}
    if winner.drawn_among and not is_unanimous:
        return "No clear winner"
    return "The team's answer"


def _opening(text: str) -> str:
    """It ends with a sentence, so that no formula or emphasis is left open."""
    if len(text) <= _OPENING_CHARS:
        return text
    ends = [sentence.end for sentence in sentences_of(text[: 2 * _OPENING_CHARS]) if sentence.end <= _OPENING_CHARS]
    return text[: max(ends, default=_OPENING_CHARS)]


def _why_nothing_is_added(state: RunState, reading: Reading) -> str:
    if state.final is None or len({answer.agent for answer in state.answers}) < 2:
        return ""
    if state.winner and state.winner.agreed:
        return "No agent read another's answer. The team only checked that most of them agreed."
    notes = reading.notes
    if notes is None or notes.status == "declined":
        if _winner_began_with_the_conclusion(state, reading):
            return "The winner had reached this answer alone. Its reasons have not been compared with the others'."
        return "Not known until an analyst has read the answers."
    if notes.is_under_way:
        return "It appears here once the analyst has finished."
    if notes.status == "done":
        return "Not known: the analyst found too little that it was sure of."
    return "Not known, since the reading did not finish."


def _winner_began_with_the_conclusion(state: RunState, reading: Reading) -> bool:
    winner = state.winner
    if winner is None or winner.decided_by == "fallback" or reading.conclusion is None:
        return False
    return reading.position_of(winner.agent, 1) is reading.conclusion
