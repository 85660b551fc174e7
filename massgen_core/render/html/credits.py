"""Finds, in a rendered answer, the passages whose wording or whose idea came from an agent."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from markupsafe import Markup

from massgen_core.analysis.authorship import Authorship, Credit
from massgen_core.text.alignment import shared_stretches
from massgen_core.text.rendered import Marking, Rendered, rendered
from massgen_core.text.sentences import words_of

Label = TypeVar("Label")


def marked(text: str, authorship: Authorship, mark: Callable[[Credit, str], str]) -> Markup:
    """Renders `text` as HTML, with each passage of reused wording given to `mark`, which returns its HTML."""
    whole = rendered(text)
    labels = label_of_each_piece(whole, authorship.words, authorship.credits)
    of_words = [None if piece.is_formula else label for piece, label in zip(whole.pieces, labels, strict=True)]
    marking = Marking(whole)
    marking.wrap(of_words, lambda credit, words: mark(credit, html.unescape(words)))
    return marking.html()


def label_of_each_piece(whole: Rendered, words: Sequence[str], labels: Sequence[Label | None]) -> list[Label | None]:
    """Carries the `labels` of the `words` as they were written over to the pieces as they are rendered.

    Rendering drops and adds words (addresses, maths, list numbers), so the two sequences are aligned.
    """
    in_pieces = [() if piece.is_formula else words_of(piece.text) for piece in whole.pieces]
    shown = [each[0] for each in in_pieces if each]
    of_shown: list[Label | None] = [None] * len(shown)
    for at, written_at, size in shared_stretches(shown, words):
        of_shown[at : at + size] = labels[written_at : written_at + size]
    remaining = iter(of_shown)
    found: list[Label | None] = []
    label, block = None, 0
    for piece, is_word in zip(whole.pieces, in_pieces, strict=True):
        if is_word:  # anything else belongs with the word before it in its block
            label = next(remaining)
        elif piece.block != block:
            label = None
        block = piece.block
        found.append(label)
    return found
