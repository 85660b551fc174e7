"""What working together added: the final answer against the winner's first."""

from dataclasses import dataclass

from massgen_core.analysis.reading import Fate, Idea, Reading
from massgen_core.analysis.what_if import reused_answers, swapped_models
from massgen_core.findings.finding import Finding, Line, joined
from massgen_core.findings.run.phrases import idea_list, name
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words, plural

FATES: dict[Fate, str] = {
    "kept": "kept",
    "new": "only in the final answer",
    "left out": "left out",
    "unknown": "not known",
    "open": "",
}
"""What became of an idea, in the words of every table of ideas."""


@dataclass(frozen=True)
class Teamwork:
    """The ideas that the final answer gained and lost. More ideas is not better quality."""

    added: list[Idea]
    lost: list[Idea]
    doubted: list[Idea]
    """The ideas that may have been added or lost."""
    after_change: list[Idea]
    """The ideas gained that may have come from a what-if's note or new model, and so are not in `added`."""


def teamwork(state: RunState, reading: Reading) -> Finding[Teamwork | None] | None:
    """Sets the final answer against the winner's first. Its facts are `None` until both have been read."""
    if not (state.winner and state.final) or len({answer.agent for answer in state.answers}) < 2:
        return None
    winner = state.winner.agent
    first_answer: Line = [name(state, winner), "'s first answer"]
    is_verbatim = state.final.text.split() == state.answer(winner, 1).text.split()
    ideas = _ideas_against_first(state, reading, winner, is_verbatim)
    sentences = [_new_conclusion(state, reading)]
    if is_verbatim:
        sentences = [["Nothing was added: ", *first_answer, " stood, word for word."]]
        if state.winner.agreed:
            sentences.append(["No agent read another's answer. The team only checked that most of them agreed."])
    elif ideas:
        sentences += _gains(state, ideas, sum(idea.final is not None for idea in reading.ideas), first_answer)
    else:
        sentences += _why_unknown(state, reading, winner)
    headline, *detail = filter(None, sentences)
    return Finding("teamwork", "What working together added", ideas, headline, joined(detail))


def _outside_cause(state: RunState) -> str:
    """Names what a what-if brought in that can be the source of an idea or a conclusion, if anything."""
    if state.change and state.change.note:
        return "the note"
    return "the change of model" if state.reused_steps and swapped_models(state) else ""


def _ideas_against_first(state: RunState, reading: Reading, winner: str, is_verbatim: bool) -> Teamwork | None:
    first = (winner, 1)
    if not reading.notes or first not in reading.notes.by_text or all(idea.fate == "unknown" for idea in reading.ideas):
        return None
    ideas, reused = Teamwork([], [], [], []), reused_answers(state)
    for idea in () if is_verbatim else reading.ideas:
        at_first = idea.is_in(first)
        if idea.final and at_first is False:
            is_the_teams = not _outside_cause(state) or any(map(idea.is_in, reused))
            (ideas.added if is_the_teams else ideas.after_change).append(idea)
        elif idea.fate == "left out" and at_first:
            was_lost_before = any(
                agent == winner and idea.is_in((agent, version)) is False for agent, version in reused
            )
            (ideas.lost if was_lost_before or not _outside_cause(state) else ideas.doubted).append(idea)
        elif idea.fate == "unknown" or (idea.final and at_first is None):
            ideas.doubted.append(idea)
    return ideas


def _new_conclusion(state: RunState, reading: Reading) -> Line:
    winner = state.winner
    if not (winner and reading.conclusion):
        return []
    if _outside_cause(state) and (winner.agent, winner.version) in reused_answers(state):
        return []
    winning, first = reading.position_of(winner.agent, winner.version), reading.position_of(winner.agent, 1)
    if winning and winning is not reading.conclusion:
        return [f"The final answer departs from the winning one, which said “{winning.label}”."]
    if first and first is not reading.conclusion and not _outside_cause(state):
        how = "at first" if state.start.imported_from else "alone"  # there, a first answer can have others in view
        return [f"The conclusion changed: {how}, ", name(state, winner.agent), f" had said “{first.label}”."]
    return []


def _gains(state: RunState, ideas: Teamwork, kept: int, first_answer: Line) -> list[Line]:
    sentences: list[Line] = []
    if ideas.added:
        share = f"{in_words(len(ideas.added)).capitalize()} of the answer's {in_words(kept)} ideas"
        if ideas.after_change:
            sentences.append([f"{share} came from working together."])
        elif len(ideas.added) == kept > 1:
            sentences.append([f"None of the answer's {in_words(kept)} ideas was in ", *first_answer, "."])
        else:
            share = "The answer's one idea" if kept == 1 else share
            sentences.append([f"{share} {plural(len(ideas.added), 'was', 'were')} not in ", *first_answer, "."])
        sentences.append(["Added: ", *idea_list(state, ideas.added, credited=True), "."])
    elif ideas.doubted or ideas.after_change or not kept:
        sentences.append(["It is not clear whether teamwork added any idea to ", *first_answer, "."])
    else:
        sentences.append(["No new idea: all that were found in the final answer were in ", *first_answer, "."])
    if ideas.after_change:
        why = f"Not counted, since {_outside_cause(state)} may be the source: "
        sentences.append([why, *idea_list(state, ideas.after_change), "."])
    if ideas.lost:
        sentences.append(["Lost: ", *idea_list(state, ideas.lost), "."])
    return sentences


def _why_unknown(state: RunState, reading: Reading, winner: str) -> list[Line]:
    notes, unknown = reading.notes, "Which ideas teamwork added is not known"
    if notes is None or notes.status == "declined":
        if reading.conclusion and reading.position_of(winner, 1) is reading.conclusion:
            began: Line = [name(state, winner), "'s first answer had reached this conclusion already."]
            return [began, ["Its reasons have not been compared with the others'."]]
        return [[f"{unknown} without an analyst's reading."]]
    if notes.is_under_way:
        return [[f"{unknown} until the analyst has finished."]]
    if notes.status == "done":
        return [[f"{unknown}: the analyst found too little that it was sure of."]]
    return [[f"{unknown}, since the reading did not finish."]]
