"""Positions on a closed question, found with no model."""

from collections.abc import Sequence

from massgen_core.analysis.notes import Text
from massgen_core.grading.stated import Stated, grouped, stated


def closed_positions(question: str, texts: Sequence[Text]) -> tuple[list[str], list[tuple[int, Stated] | None]]:
    """Gives the positions' labels and, for each text, its position's index. No text depends on a later one."""
    return grouped(question, [stated(question, text.text, text.is_cut_off, text.line) for text in texts])
