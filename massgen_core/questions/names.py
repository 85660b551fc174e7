"""What the name of a column says about what it holds."""

import re

# For each role, the names that settle it, then those that count when none of the earlier ones is there.
NAMES = {
    "question": (
        "question questions questiontext prompt prompts problem query input instruction turns",
        "task text q",
        "stem questionstem inputs messages ctx sentence",
        "message customermessage tickettext request enquiry inquiry",
        "ticket",
    ),
    "key": (
        "answer answers answerkey correctanswer expectedanswer finalanswer expected target gold groundtruth",
        "ideal bestanswer mc1targets",
        "key solution expectedoutput label a",
        "correct correctoption correctchoice correctindex answerindex answeridx correctanswers targets expected1",
    ),
    "category": ("category categories", "subject topic domain"),
    "choices": ("choices options", "answerchoices answeroptions endings"),
}
CONTEXT = (
    *("system", "systemprompt", "taskprefix", "prefix"),
    *("context", "body", "passage", "paragraph", "story", "article", "premise", "scenario", "background"),
)
"""Columns that are sent before the question. Any other could give away the answer, so it waits to be chosen."""
SPOILERS = ("equation", "rationale", "facts", "solution", "explanation", "decomposition", "evidence", "support")
"""Columns that are known to give away the answer."""
ALTERNATIVES = ("ideal", "target", "targets", "answers", "correctanswers")
"""The key columns whose lists mean "any of these". Under another name, a list could also mean "all of these"."""
NESTING_FIELDS = ("question", "item", "vars", "row")
"""JSON fields whose own fields are columns, such as `question.stem`."""

_NESTING = re.compile(rf"^(?:(?:{'|'.join(NESTING_FIELDS)})\.)+(?=[a-z])")


def plain_name(column: str) -> str:
    """A column's name without its letter case, spaces, punctuation or the `(2)` that marks a repeat."""
    return re.sub(r"\(\d+\)$|[\W_]", "", column.casefold())


def own_name(column: str) -> str:
    """The plain name without the field that holds it: `stem` for `question.stem`."""
    return plain_name(_NESTING.sub("", column.casefold()))


def is_named(column: str, role: str) -> bool:
    return any(own_name(column) in tier.split() for tier in NAMES[role])


def holds_wrong_answers(column: str) -> bool:
    return bool(re.search("incorrect|wrong|distractor", own_name(column)))
