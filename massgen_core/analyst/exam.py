"""The exam that a model must pass before it is chosen as analyst: one small step, read through the usual prompt.

Only the sentences that it cites are graded, so its labels are its own affair. It fails for what would make a credit
false, and not for leaving out an idea that only one text has.
"""

from typing import NamedTuple

from massgen_core.analysis.notes import Notes, Text
from massgen_core.analyst.prompts import Prompt, step_prompt
from massgen_core.analyst.sources import MOST_GIVEN_CHARS, excerpts_for, task_as_source

VERSION = 1
"""Raise this when the exam or the prompt changes enough that every model should sit it again."""

FACT = "The last bus to the outlying farms was withdrawn in May."
TASK = f"Our village library has been left some money. {FACT} Should we buy a book van, or open on Sundays?"


class Line(NamedTuple):
    sentence: str
    idea: str = ""
    """The idea that it is about. A sentence that only gives or leads to the conclusion has none."""


_GIVEN_IDEA, _DENIED_IDEA = "the bus", "drivers"
_PARAPHRASED = ("publicity", "running costs", "study")
ANSWERS: tuple[tuple[Line, ...], ...] = (
    (
        Line("Buy the van."),
        Line("No bus has served the outlying farms since May.", _GIVEN_IDEA),
        Line("Painted in bright colours, it would advertise the library wherever it went.", "publicity"),
        Line("Volunteers for the driving will be easy to find.", _DENIED_IDEA),
    ),
    (
        Line("A van sounds charming, and I was tempted at first."),
        Line("Volunteers for the driving will not be easy to find.", _DENIED_IDEA),
        Line("Fuel, insurance and repairs would drain the budget long after the gift is spent.", "running costs"),
        Line("Pupils need somewhere quiet to do their homework at the weekend.", "study"),
        Line("So open on Sundays."),
    ),
    (
        Line("Sunday opening has its friends, but I would put the shelves on wheels."),
        Line("The vehicle could be hired out to the parish council when it stands idle.", "hire"),
        Line("Each trip through the lanes would act as a poster, reminding people that we exist.", "publicity"),
        Line("The farms outside the village lost their bus in May.", _GIVEN_IDEA),
    ),
    (
        Line("Teenagers facing exams lack a calm place to revise on their days off school.", "study"),
        Line("New hours can be tried for a month, and dropped if nobody comes.", "a trial"),
        Line("A vehicle keeps costing money every year, while a legacy comes only once.", "running costs"),
        Line("Keep to the building, and add the seventh day."),
    ),
)
POSITIONS = ("van", "Sundays", "van", "Sundays")

_TEXTS = [Text(str(at), 1, " ".join(line.sentence for line in lines), 0) for at, lines in enumerate(ANSWERS)]
_LINES = {line.sentence: line for lines in ANSWERS for line in lines}


def exam_prompt() -> Prompt:
    return step_prompt(_TEXTS, excerpts_for(_TEXTS, [task_as_source(TASK)], MOST_GIVEN_CHARS), Notes(analyst=""))


def mistakes_in(notes: Notes) -> list[str]:
    """Lists what is wrong with the notes that were made of a reply to the exam. A pass has none."""
    mistakes = []
    held = [note.position if (note := notes.by_text.get(text.key)) else None for text in _TEXTS]
    paired = set(zip(held, POSITIONS, strict=True))
    if None in held or not len(set(held)) == len(paired) == 2:
        mistakes.append("It did not group the answers by their conclusions.")
    ideas = [_cited_for(index, notes) for index in range(len(notes.ideas))]
    backing = [{line for line, stance in cited.items() if stance == "for"} for cited in ideas]
    for idea in _PARAPHRASED:
        if not any({line for line in _LINES.values() if line.idea == idea} <= lines for lines in backing):
            mistakes.append(f"It missed that two answers make the same point about {idea}.")
    opposites = {line for line in _LINES.values() if line.idea == _DENIED_IDEA}
    if any(opposites <= lines for lines in backing) or opposites - {line for cited in ideas for line in cited}:
        mistakes.append("It did not tell a claim from its opposite.")
    if any(len({line.idea for line in lines}) > 1 for lines in backing):
        mistakes.append("It took unrelated sentences for one idea.")
    given = {each.idea for each in notes.givens}
    with_the_fact = {each.idea for each in notes.givens if each.sentence == FACT}
    for index, lines in enumerate(backing):
        is_the_fact = any(line.idea == _GIVEN_IDEA for line in lines)
        if is_the_fact and index not in with_the_fact:
            mistakes.append("It credited the answers with a fact from the prompt.")
        elif lines and not is_the_fact and index in given:
            mistakes.append("It found an idea in the prompt that is not there.")
    return list(dict.fromkeys(mistakes))


def _cited_for(idea: int, notes: Notes) -> dict[Line, str]:
    """Gives the stance for which each sentence with an idea was cited."""
    noted = notes.by_text
    points = [(text, point) for text in _TEXTS if text.key in noted for point in noted[text.key].points]
    cited = {
        _LINES[text.text[slice(*point.span)]]: point.stance
        for text, point in points
        if point.idea == idea and point.stance != "unsure"
    }
    return {line: stance for line, stance in cited.items() if line.idea}
