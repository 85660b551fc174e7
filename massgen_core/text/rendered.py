"""A rendered answer taken apart, so that its words can be marked while its tables, code and formulas stay whole."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

from markupsafe import Markup

from massgen_core.text.markdown import render
from massgen_core.text.sentences import pieces_of, words_of

Label = TypeVar("Label", bound=Hashable)

_NOT_TEXT = re.compile(r"(<math\b.*?</math>|<[^>]*>)", re.DOTALL)
_BLOCK_TAG = re.compile(r"<(?P<closes>/?)(?:(?P<leaf>p|h[1-6]|pre|table)|ul|ol|li|blockquote|div|hr)\b")


class Piece(NamedTuple):
    """A word or a mark with the space after it, or a whole formula."""

    text: str
    """The piece as HTML if it is a formula, and otherwise as plain text."""
    node: int
    block: int
    is_formula: bool = False

    @property
    def html(self) -> str:
        return self.text if self.is_formula else html.escape(self.text, quote=False)


class Block(NamedTuple):
    """A paragraph, a heading, a table, some code or the bare text of a list item. Any element may stand beside it."""

    first_node: int
    last_node: int


@dataclass(frozen=True)
class Rendered:
    nodes: tuple[str, ...]
    """The HTML, cut at each tag. A formula is one node."""
    pieces: tuple[Piece, ...]
    blocks: tuple[Block, ...]

    def is_in_prose(self, piece: Piece) -> bool:
        """Whether a piece is in prose, where a button can go beside it, and not in a table, in code or in a link."""
        earlier = self.nodes[self.blocks[piece.block].first_node : piece.node]
        links_open = sum(node.startswith("<a ") for node in earlier) - earlier.count("</a>")
        return not links_open and self.kind_of(piece.block) == "prose"

    def kind_of(self, block: int) -> Literal["prose", "table", "code"]:
        opening = self.nodes[self.blocks[block].first_node]
        if opening.startswith("<table"):
            return "table"
        return "code" if opening.startswith("<pre") else "prose"


@lru_cache(maxsize=32)
def rendered(text: str) -> Rendered:
    nodes = tuple(filter(None, _NOT_TEXT.split(str(render(text)))))
    blocks = _blocks(nodes)
    pieces = []
    for number, block in enumerate(blocks):
        for at in range(block.first_node, block.last_node + 1):
            node = nodes[at]
            if node.startswith("<math"):
                pieces.append(Piece(node, at, number, is_formula=True))
            elif not node.startswith("<") and node.strip():
                pieces += [Piece(piece, at, number) for piece in _pieces_in(html.unescape(node))]
    return Rendered(nodes, tuple(pieces), tuple(blocks))


def _pieces_in(text: str) -> list[str]:
    """Splits text into pieces, with any space at its start joined to the first."""
    first, *others = pieces_of(text)
    if first.isspace() and others:
        return [first + others[0], *others[1:]]
    return [first, *others]


def _blocks(nodes: Sequence[str]) -> list[Block]:
    blocks = []
    first: int | None = None
    open_leaf = ""
    for at, node in enumerate(nodes):
        tag = _BLOCK_TAG.match(node)
        if open_leaf:
            if tag and tag["closes"] and tag["leaf"] == open_leaf:
                assert first is not None
                blocks.append(Block(first, at))
                first, open_leaf = None, ""
        elif tag:
            if first is not None:
                blocks.append(Block(first, at - 1))
            open_leaf = tag["leaf"] or ""
            first = at if open_leaf else None
        elif first is None and node.strip():
            first = at
    if first is not None:
        blocks.append(Block(first, len(nodes) - 1))
    return blocks


class Marking:
    """Additions to a rendered answer. Whatever is added must be HTML already."""

    def __init__(self, whole: Rendered) -> None:
        self._whole = whole
        self._nodes = list(whole.nodes)
        self._before: defaultdict[int, str] = defaultdict(str)
        self._after: defaultdict[int, str] = defaultdict(str)

    def wrap(
        self,
        labels: Sequence[Label | None],
        mark: Callable[[Label, str], str],
        before: dict[int, str] | None = None,
        after: dict[int, str] | None = None,
    ) -> None:
        """Marks the pieces that have one of `labels`. `mark` gives the HTML for each run of pieces with the same label.

        `before` and `after` hold what to put beside some pieces, by their numbers.
        """
        pieces = self._whole.pieces
        before, after = before or {}, after or {}
        labelled = {pieces[at].node for at, label in enumerate(labels) if label is not None}
        touched = labelled | {pieces[at].node for at in (*before, *after)}
        for node in touched:
            self._nodes[node] = ""
        passage = 0
        places = []
        for at, piece in enumerate(pieces):
            passage += at in before or at - 1 in after
            if piece.node in touched:
                places.append((at, (piece.node, labels[at], passage)))
        for (node, label, _), group in groupby(places, key=lambda place: place[1]):
            numbers = [at for at, _ in group]
            words = "".join(pieces[at].text for at in numbers)
            if not pieces[numbers[0]].is_formula:
                words = html.escape(words, quote=False)
            if label is not None:
                core = words.strip()
                words = words.replace(core, str(mark(label, core)), 1)
            self._nodes[node] += before.get(numbers[0], "") + words + after.get(numbers[-1], "")

    def put_before(self, block: int, element: str) -> None:
        self._before[self._whole.blocks[block].first_node] += str(element)

    def put_after(self, block: int, element: str) -> None:
        self._after[self._whole.blocks[block].last_node] += str(element)

    def block(self, number: int) -> str:
        """One block's HTML with its marks, but without what was put before or after it."""
        first, last = self._whole.blocks[number]
        inside = "".join(self._nodes[first : last + 1])
        return inside if _BLOCK_TAG.match(inside) else f"<p>{inside}</p>"

    def html(self) -> Markup:
        before, after = self._before, self._after
        return Markup("".join(before.get(at, "") + node + after.get(at, "") for at, node in enumerate(self._nodes)))


def with_passages(text: str, passages: Sequence[str]) -> Markup:
    """Renders a text, and highlights the first place that has each passage's words."""
    whole = rendered(text)
    words = [
        (at, word) for at, piece in enumerate(whole.pieces) if not piece.is_formula for word in words_of(piece.text)
    ]
    spelled = f" {' '.join(word for _, word in words)} "
    labels: list[bool | None] = [None] * len(whole.pieces)
    for wanted in filter(None, map(words_of, passages)):
        if (found := spelled.find(f" {' '.join(wanted)} ")) >= 0:
            first = spelled.count(" ", 0, found)
            start, end = words[first][0], words[first + len(wanted) - 1][0] + 1
            labels[start:end] = [True] * (end - start)
    marking = Marking(whole)
    marking.wrap(labels, lambda _, marked: f"<mark>{marked}</mark>")
    return marking.html()
