"""Whose wording a run's later answers repeat."""

from collections import Counter

from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import Borrowing, Traced
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.phrases import MOST_LISTED, name
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import count, listed

WORDING_IS_NO_CREDIT = (
    "Models say the same thing in different words, so shared wording shows neither whether they agreed nor whose "
    "ideas were used."
)


def final_wording(state: RunState, borrowing: Borrowing) -> Line:
    shares = authorship(borrowing.final).shares if borrowing.final else {}
    named = [f"{state.names[agent]} ({share:.0%})" for agent, share in shares.items() if share >= 0.02]
    return [f"The final answer repeats wording from {listed(named[:MOST_LISTED])}."] if named else []


def later_wording(state: RunState, borrowing: Borrowing) -> list[Line]:
    """Gives a line for each answer that was written with others in view."""
    answers = [answer for step in state.steps for answer in step.answers if step.shown[answer.agent]]
    return [_sources(state, borrowing.answers[answer.agent, answer.version]) for answer in answers]


def _sources(state: RunState, traced: Traced) -> Line:
    taken: Counter[str] = Counter()
    for (lender, _), words in traced.taken.items():
        taken[lender] += words
    shares = {lender: words / traced.words for lender, words in taken.most_common()}
    kept, length = shares.pop(traced.agent, 0), count(traced.length, "word")
    deed = f" answered after reading the others, in {length}. Of that wording, it took "
    if traced.version > 1:
        deed = f" wrote version {traced.version}, in {length}. Of that wording, it kept {kept:.0%} from its own answer"
        deed += ", and took "
    loans: list[Line] = [[f"{part:.0%} from ", name(state, lender)] for lender, part in shares.items() if part >= 0.01]
    lenders = joined(loans[:MOST_LISTED], ", ", " and ") or ["none from the others"]
    return [name(state, traced.agent), deed, *lenders, "."]
