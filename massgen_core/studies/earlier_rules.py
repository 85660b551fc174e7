"""Which stored runs of an earlier release still stand, so that a study reuses the sound ones and no others.

Those releases could take a heading or a bold word for an agent's answer, and asked for each answer in the form of its
own key.
"""

from massgen_core.grading.kinds import Date, YesOrNo
from massgen_core.grading.marks import answer_form, type_of_key
from massgen_core.grading.maths import Formula
from massgen_core.protocol import debate, majority
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question

_FORMS = {
    YesOrNo: "yes or no, or true or false",
    Date: "the date, as YYYY-MM-DD unless the question asks for another form",
    Formula: "the result alone: a number or a formula, with its unit if it has one",
}


def rests_on_a_guess(state: RunState) -> bool:
    """Whether a vote or a round was skipped for an agreement that today's rules do not find."""
    if state.team.orchestrator.protocol == "debate":
        return debate.has_skipped_a_round(state)
    return bool(state.winner and state.winner.agreed) and not majority.agreeing_majority(state)


def earlier_forms(questions: tuple[Question, ...]) -> list[str] | None:
    """How those releases asked for each answer. `None` if that told the keys of like questions apart."""
    forms = [_earlier_form(each) if each.key else "" for each in questions]
    pairs = {(answer_form(each.text), form) for each, form in zip(questions, forms, strict=True) if form}
    return forms if len(pairs) == len(dict(pairs)) else None


def _earlier_form(question: Question) -> str:
    kind = type_of_key(question.key, question.text)
    for family, form in _FORMS.items():
        if issubclass(kind, family):
            return f'End with a last line that reads "ANSWER: " and then {form}.'
    return answer_form(question.text)
