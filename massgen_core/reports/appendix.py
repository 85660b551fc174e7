"""What a case study keeps for its end: how to repeat the run, the answers in full, and the wording that they share."""

from massgen_core import events as ev
from massgen_core.reports import descriptions, facts
from massgen_core.reports.document import Block, Heading, Picture, Quoted, SideBySide, Statement
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import count

WORDING_IS_NO_CREDIT = (
    "Models say the same thing in different words, so shared wording shows neither whether they agreed nor whose "
    "ideas were used."
)

_MOST_CHARS_IN_FULL = 250_000
_WORDING_CHARTS = {"borrowing": "Where the wording went", "agreement": "How much wording the answers share"}


def appendix(run: Subject) -> list[Block]:
    blocks: list[Block] = [Heading(2, "Appendix")]
    if facts.excerpt(run.state.start.prompt).markdown != run.state.start.prompt:
        blocks += [Heading(3, "The whole prompt"), Quoted(run.state.start.prompt)]
    blocks += [Heading(3, "Command"), *facts.command(run), *facts.config(run)]
    if len(run.state.answers) > 1:
        text = [Statement([descriptions.wording(run)]), *facts.revisions(run, or_say_so=False)]
        charts = [Picture(f"{run.role}-{name}", title) for name, title in _WORDING_CHARTS.items()]
        blocks += [Heading(3, "Shared wording"), Statement([WORDING_IS_NO_CREDIT], "aside"), SideBySide(text, charts)]
    return blocks + full_answers(run, "The answers in full")


def full_answers(run: Subject, title: str) -> list[Block]:
    """The final answer, unless it has been given whole, and as many versions as a document can hold."""
    state = run.state
    blocks: list[Block] = []
    if state.final and facts.is_too_long_to_quote(state.final.text):
        blocks += [Heading(4, "The final answer"), Quoted(state.final.text)]
    is_the_final = state.final and len(state.answers) == 1 and state.answers[0].text == state.final.text
    answers = [] if is_the_final else state.answers
    shown = _as_many_as_fit(answers)
    for agent in state.names:
        if its_own := [answer for answer in shown if answer.agent == agent]:
            blocks.append(Heading(4, state.names[agent], run.colour_indexes[agent]))
            blocks += [Quoted(answer.text, label=_label(run, answer)) for answer in its_own]
    if left_out := len(answers) - len(shown):
        note = f"Left out for length: {count(left_out, 'version')}. The run's JSON export has them all."
        blocks.append(Statement([note], "aside"))
    return [Heading(3, title), *blocks] if blocks else []


def _as_many_as_fit(answers: list[ev.AnswerSubmitted]) -> list[ev.AnswerSubmitted]:
    """All, or only the first ones, or none, so that no agent is favoured."""
    for some in (answers, [answer for answer in answers if answer.version == 1]):
        if sum(len(answer.text) for answer in some) <= _MOST_CHARS_IN_FULL:
            return some
    return []


def _label(run: Subject, answer: ev.AnswerSubmitted) -> str:
    which = "First answer" if answer.version == 1 else f"Version {answer.version}"
    return f"{which}, {count(run.borrowing.answers[answer.agent, answer.version].words, 'word')}"
