"""What working together added: the final answer against the winner's first."""

from dataclasses import dataclass

from massgen_core.analysis.credit import presenters_view
from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.reading import Idea, Reading
from massgen_core.analysis.what_if import answers_before_outside_help, swapped_models
from massgen_core.findings.finding import Finding, Line, joined
from massgen_core.findings.run.credit import idea_list, unseen_sources
from massgen_core.findings.run.phrases import name, quoted
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words, plural


@dataclass(frozen=True)
class Teamwork:
    """The ideas that the final answer gained and lost. More ideas is not better quality."""

    added: list[Idea]
    lost: list[Idea]
    doubted: list[Idea]
    """The ideas that may have been added or lost."""
    after_change: list[Idea]
    """The ideas gained that may have come from a new model or a source that was not searched, and are not `added`."""
    given: list[Idea]
    """The ideas gained that the prompt, a note or a tool had stated, which are no gain from teamwork."""
    presenters_own: list[Idea]
    """The ideas that the presenter brought in with only its own answer in view, which are no such gain either."""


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
        sentences += _gains(state, reading, ideas, first_answer)
    else:
        sentences += _why_unknown(state, reading, winner)
    if not any(sentences):
        return None
    headline, *detail = filter(None, sentences)
    return Finding("teamwork", "What working together added", ideas, headline, joined(detail))


def _outside_cause(state: RunState) -> str:
    """Names what people brought in that can be the source of an idea or a conclusion, if anything."""
    if state.notes:
        return "the note"
    return "the change of model" if state.reused_steps and swapped_models(state) else ""


def _unsearched_cause(state: RunState, reading: Reading) -> str:
    """Names that cause if any later idea may have come from it.

    A note that the agents were asked to weigh can prompt ideas that it does not state, so searching it is not enough.
    """
    if (reading.notes and reading.notes.unseen is None) or any(note.has_a_round for note in state.notes):
        return _outside_cause(state)
    return "the change of model" if state.reused_steps and swapped_models(state) else ""


def _ideas_against_first(state: RunState, reading: Reading, winner: str, is_verbatim: bool) -> Teamwork | None:
    first = (winner, 1)
    if not reading.notes or first not in reading.notes.by_text or all(idea.fate == "unknown" for idea in reading.ideas):
        return None
    ideas, reused = Teamwork([], [], [], [], [], []), answers_before_outside_help(state)
    has_looked = reading.notes.unseen is not None
    presented_alone = {agent for agent, _ in presenters_view(state) or ()} == {winner}
    for idea in () if is_verbatim else reading.ideas:
        at_first = idea.is_in(first)
        if idea.final and idea.given and not at_first:
            ideas.given.extend([idea] * (at_first is False))
        elif presented_alone and not idea.is_passed_on and at_first is False:
            ideas.presenters_own.append(idea)
        elif idea.final and at_first is False:
            is_the_teams = not _unsearched_cause(state, reading) or any(map(idea.is_in, reused))
            (ideas.added if is_the_teams and (idea.is_checked or not has_looked) else ideas.after_change).append(idea)
        elif idea.fate == "left out" and at_first:
            was_lost_before = any(
                agent == winner and idea.is_in((agent, version)) is False for agent, version in reused
            )
            (ideas.lost if was_lost_before or not _outside_cause(state) else ideas.doubted).append(idea)
        elif (idea.fate == "unknown" and not (idea.given and at_first is False)) or (idea.final and at_first is None):
            ideas.doubted.append(idea)
    return ideas


def _new_conclusion(state: RunState, reading: Reading) -> Line:
    winner = state.winner
    if not (winner and reading.conclusion):
        return []
    if _outside_cause(state) and (winner.agent, winner.version) in answers_before_outside_help(state):
        return []
    winning, first = reading.position_of(winner.agent, winner.version), reading.position_of(winner.agent, 1)
    if winning and winning is not reading.conclusion:
        words = quoted(own_words(state, reading, winner.agent, winner.version))
        return [f"The final answer departs from the winning one, which said {words}."]
    if first and first is not reading.conclusion and not _outside_cause(state):
        how = "at first" if state.start.imported_from else "alone"  # there, a first answer can have others in view
        words = quoted(own_words(state, reading, winner.agent, 1))
        return [f"The conclusion changed: {how}, ", name(state, winner.agent), f" had said {words}."]
    return []


def _gains(state: RunState, reading: Reading, ideas: Teamwork, first_answer: Line) -> list[Line]:
    assert state.winner
    first = (state.winner.agent, 1)
    kept = sum(idea.final is not None for idea in reading.ideas)
    sentences: list[Line] = []
    if ideas.added:
        share = f"{in_words(len(ideas.added)).capitalize()} of the answer's {in_words(kept)} ideas"
        if ideas.after_change or ideas.given or ideas.presenters_own:
            sentences.append([f"{share} came from working together."])
        elif len(ideas.added) == kept > 1:
            sentences.append([f"None of the answer's {in_words(kept)} ideas was in ", *first_answer, "."])
        else:
            share = "The answer's one idea" if kept == 1 else share
            sentences.append([f"{share} {plural(len(ideas.added), 'was', 'were')} not in ", *first_answer, "."])
        added = "Added" if all(idea.is_checked for idea in ideas.added) else "Added, unless the prompt had it"
        sentences.append([f"{added}: ", *idea_list(state, ideas.added, credited=True), "."])
    elif ideas.doubted or ideas.after_change or not kept:
        sentences.append(["It is not clear whether teamwork added any idea to ", *first_answer, "."])
    elif any(idea.final and not idea.is_in(first) for idea in reading.ideas):
        sentences.append(["Teamwork added no idea to ", *first_answer, "."])
    else:
        sentences.append(["No new idea: all that were found in the final answer were in ", *first_answer, "."])
    if ideas.given:
        sentences.append(["Not from teamwork: ", *idea_list(state, ideas.given, credited=True), "."])
    if ideas.presenters_own:
        own = [name(state, first[0]), " brought in ", *idea_list(state, ideas.presenters_own)]
        sentences.append([*own, " by itself, while presenting with only its own answer in view."])
    if ideas.after_change:
        is_unseen = not all(idea.is_checked for idea in ideas.after_change)
        causes = filter(None, [_unsearched_cause(state, reading), unseen_sources(state, reading) * is_unseen])
        why = f"Not counted, since {' or '.join(causes)} may be the source: "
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
        return []
    if notes.is_under_way:
        return [[f"{unknown} until the analyst has finished."]]
    if notes.status == "done":
        return [[f"{unknown}: the analyst found too little that it was sure of."]]
    return [[f"{unknown}, since the reading did not finish."]]
