"""What a run concluded, and whose words its final answer is."""

from dataclasses import dataclass

from massgen_core.analysis.captions import has_chair, has_ranking
from massgen_core.analysis.notes import texts_of
from massgen_core.analysis.own_words import OwnWords, stated_words
from massgen_core.analysis.positions import trajectories_of
from massgen_core.analysis.reading import Position, Reading
from massgen_core.findings.finding import Finding, Line, Strong
from massgen_core.findings.run.phrases import name, quotation, quoted
from massgen_core.protocol.position_tags import MOST_POSITION_CHARS
from massgen_core.protocol.state import RunState

_THE_TEAMS, _NO_CLEAR_WINNER = "The team's answer", "No clear winner; the final answer"


@dataclass(frozen=True)
class ConclusionFacts:
    label: str
    """What the final answer is, such as "The team's answer". Only what the team chose is called that."""
    words: OwnWords
    """Its author's own line, or else the closed answer that it states. The headline has them, if there are any."""
    position: Position | None
    lead: Line = ()
    said: str = ""
    """The headline in two parts, for a surface that sets the `words` apart."""

    @property
    def is_the_teams(self) -> bool:
        return self.label == _THE_TEAMS


def conclusion(state: RunState, reading: Reading) -> Finding[ConclusionFacts] | None:
    if state.status == "running":
        return None
    label, position = _label(state, reading), reading.conclusion
    words = stated_words(state, texts_of(state)[-1]) if state.final_author else OwnWords()
    lead: Line = [label] if words.kind == "answer" else _attribution(state, label)
    said = quoted(words, MOST_POSITION_CHARS) if words.kind == "line" else words.text
    headline: Line = [*lead, ": ", Strong(said), "."] if said else [*lead, "."]
    sentence = position.final if position else None
    quotations = [quotation(state, sentence, ["The final answer"])] if sentence and sentence.end else []
    facts = ConclusionFacts(label, words, position, lead, said)
    return Finding("conclusion", "The conclusion", facts, headline, _author(state), quotations)


def _attribution(state: RunState, label: str) -> Line:
    """Says what the final answer is, and whose words."""
    if state.final_author is None:
        return [label]
    return [label, " is in " if label == _NO_CLEAR_WINNER else ", in ", name(state, state.final_author), "'s words"]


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
    if reading.conclusion and reading.position_of(winner.agent, winner.version) not in (None, reading.conclusion):
        return "The chair's own answer" if has_chair(state) else "The presenter's own answer"
    held = {each.now for agent, each in trajectories_of(state, reading).items() if agent in state.standing}
    is_unanimous = reading.conclusion is not None and held == {reading.conclusion}
    return _NO_CLEAR_WINNER if winner.drawn_among and not is_unanimous else _THE_TEAMS


def _author(state: RunState) -> Line:
    if not (state.final and state.final_author):
        return []
    author = name(state, state.final_author)
    if len(state.names) == 1:
        return [author, " wrote it alone, and no other agent checked it."]
    if not state.final.presented:
        return ["The final answer is ", author, "'s, as it was written."]
    deed = "wrote the final answer as chair, from all the answers" if has_chair(state) else "presented the final answer"
    is_new = all(answer.text != state.final.text for answer in state.answers)
    return [author, f" {deed}.", f" Nobody {'ranked' if has_ranking(state) else 'voted on'} this text." * is_new]


def final_heading(state: RunState) -> Line:
    """Heads the final answer on the page with who wrote it, or is writing it."""
    if state.final and state.final_author and state.winner:
        author = name(state, state.final_author)
        if not state.final.presented:
            kind = "Fallback" if state.winner.decided_by == "fallback" else "Final"
            return [f"{kind} answer, as written by ", author]
        if has_chair(state):
            return ["Final answer, written by ", author, " as chair"]
        return ["Final answer, presented by ", author]
    if state.presenter and state.presenter in state.steps[-1].writing:
        deed = "is presenting the final answer" if state.status == "running" else "had not finished presenting"
        return [name(state, state.presenter), f" {deed}"]
    return ["Final answer"]


def why_no_final(state: RunState) -> str:
    if state.status == "running":
        return "It appears here once the team has decided."
    if state.status == "failed":
        return "There is none. Each card says what went wrong."
    return f"There is none: the run ended before {'it was written' if state.winner else 'the team decided'}."
