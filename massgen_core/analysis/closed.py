"""Positions on a closed question, found with no model."""

import re
from collections.abc import Sequence

from massgen_core.analysis.notes import Text
from massgen_core.grading.numbers import numbers_in
from massgen_core.grading.stated import Stated, grouped, stated

_ARITHMETIC = re.compile(r"\d[^\n=]{0,20}(?:[-+*/×÷x]|\\times)[ $]{0,2}\d[^\n=]{0,20}=[ $*\\]{0,4}\d")


def closed_positions(question: str, texts: Sequence[Text]) -> tuple[list[str], list[tuple[int, Stated] | None]]:
    """Gives the positions' labels and, for each text, its position's index. No text depends on a later one."""
    return grouped(question, [stated(question, text.text, text.is_cut_off, text.line) for text in texts])


def is_a_sum(question: str, texts: Sequence[Text]) -> bool:
    """Tells whether any answer to a question states a number as its result, or does arithmetic."""
    if any(_ARITHMETIC.search(text.text) for text in texts):
        return True
    found = (stated(question, text.text, text.is_cut_off) for text in texts)
    return any(each and each.is_exact and numbers_in(each.answer) for each in found)
