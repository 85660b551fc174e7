"""What changed between two versions of an answer, marked in the rendered text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from massgen_core.text.alignment import SharedStretch, shared_stretches
from massgen_core.text.rendered import Marking, Piece, Rendered, rendered

_FEWEST_KEPT = 3
"""The fewest shared words in a row that count as kept. Rewritten passages share single words by chance."""
_MOST_PIECES = 20_000
"""The most pieces that are compared one by one. Longer answers are compared by node, or roughly by line."""


class _Edit(NamedTuple):
    """A range of the old version's pieces, and the range of the new one's that replaced it. Either can be empty."""

    old: range
    new: range


def side_by_side(old: str, new: str) -> tuple[Markup, Markup]:
    """The old version with what was removed marked, and the new one with what was added."""
    before, after = rendered(old), rendered(new)
    edits = _edits(before, after)
    additions = Marking(after)
    additions.wrap(_labels(after, "ins", [edit.new for edit in edits]), _element)
    return _removals(before, edits).html(), additions.html()


def in_one_text(old: str, new: str) -> Markup:
    """The new version with what was added marked, and what was removed put back where it stood."""
    before, after = rendered(old), rendered(new)
    edits = _edits(before, after)
    removals = _removals(before, edits)
    if not after.pieces:
        return removals.html()
    marking = Marking(after)
    ahead: defaultdict[int, str] = defaultdict(str)
    behind: defaultdict[int, str] = defaultdict(str)
    shown_whole = set()
    for edit in edits:
        for block, numbers in groupby(edit.old, key=lambda at: before.pieces[at].block):
            if block in shown_whole:
                continue
            gone = list(numbers)
            goes_ahead = _belongs_with_the_next(after, edit, _opens_block(before, gone[0]))
            neighbour = edit.new.start if goes_ahead else edit.new.start - 1
            if _fits_in(before, gone, after.kind_of(after.pieces[neighbour].block)):
                (ahead if goes_ahead else behind)[neighbour] += _removed_words(before, gone)
                continue
            shown_whole.add(block)
            if edit.new.start == 0:
                marking.put_before(after.pieces[0].block, removals.block(block))
            else:
                marking.put_after(after.pieces[edit.new.start - 1].block, removals.block(block))
    marking.wrap(_labels(after, "ins", [edit.new for edit in edits]), _element, ahead, behind)
    return marking.html()


def _fits_in(before: Rendered, gone: list[int], kind: str) -> bool:
    """Whether removed words can be shown within a block of that kind. If not, their own block is shown beside it."""
    first, last = before.pieces[gone[0]], before.pieces[gone[-1]]
    is_whole = _opens_block(before, gone[0]) and _opens_block(before, gone[-1] + 1)
    spans_cells = any(node in ("</td>", "</th>") for node in before.nodes[first.node : last.node])
    return before.kind_of(first.block) == kind and not is_whole and not spans_cells


def _belongs_with_the_next(after: Rendered, edit: _Edit, opens_its_block: bool) -> bool:
    """Whether removed words go before the piece that follows them, as the old value of a table's cell does."""
    at = edit.new.start
    if at == len(after.pieces):
        return False
    return at == 0 or opens_its_block or (bool(edit.new) and not _opens_block(after, at))


def _opens_block(whole: Rendered, at: int) -> bool:
    """Whether the piece at `at` is the first of its block. The end of the text counts as one too."""
    return at in (0, len(whole.pieces)) or whole.pieces[at - 1].block != whole.pieces[at].block


def _removed_words(whole: Rendered, numbers: list[int]) -> str:
    """The removed pieces as a `del` element, without their own tags but with the spaces between those."""
    words = []
    for at in numbers:
        piece = whole.pieces[at]
        words.append(piece.html)
        if not _opens_block(whole, at + 1) and whole.kind_of(piece.block) != "table":
            words += filter(str.isspace, whole.nodes[piece.node + 1 : whole.pieces[at + 1].node])
    return _element("del", "".join(words))


def _removals(before: Rendered, edits: list[_Edit]) -> Marking:
    marking = Marking(before)
    marking.wrap(_labels(before, "del", [edit.old for edit in edits]), _element)
    return marking


def _labels(whole: Rendered, tag: str, changed: list[range]) -> list[str | None]:
    labels: list[str | None] = [None] * len(whole.pieces)
    for pieces in changed:
        labels[pieces.start : pieces.stop] = [tag] * len(pieces)
    return labels


def _element(tag: str, inside: str) -> str:
    return f"<{tag}>{inside}</{tag}>"


def _edits(before: Rendered, after: Rendered) -> list[_Edit]:
    edits = []
    old_at = new_at = 0
    ends = SharedStretch(len(before.pieces), len(after.pieces), 0)
    for kept in (*_kept(before.pieces, after.pieces), ends):
        if (kept.old, kept.new) != (old_at, new_at):
            edits.append(_Edit(range(old_at, kept.old), range(new_at, kept.new)))
        old_at, new_at = kept.old + kept.size, kept.new + kept.size
    return edits


def _kept(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[SharedStretch]:
    if max(len(old), len(new)) <= _MOST_PIECES:
        for stretch in shared_stretches([each.text.strip() for each in old], [each.text.strip() for each in new]):
            if stretch.size >= _FEWEST_KEPT or _stands_alone(old, new, stretch):
                yield stretch
        return
    old_starts, old_nodes = _by_node(old)
    new_starts, new_nodes = _by_node(new)
    for old_at, new_at, size in shared_stretches(old_nodes, new_nodes):
        yield SharedStretch(old_starts[old_at], new_starts[new_at], new_starts[new_at + size] - new_starts[new_at])


def _by_node(pieces: Sequence[Piece]) -> tuple[list[int], list[str]]:
    """Where each node's pieces start, with the end of the last; and each node's text."""
    starts, texts = [0], []
    for _, group in groupby(pieces, key=lambda piece: piece.node):
        words = [piece.text for piece in group]
        starts.append(starts[-1] + len(words))
        texts.append("".join(words))
    return starts, texts


def _stands_alone(old: Sequence[Piece], new: Sequence[Piece], kept: SharedStretch) -> bool:
    """Whether a few shared words are no accident: they fill a cell or a heading, or open or close both texts."""
    opens = _is_an_edge(old, kept.old) and _is_an_edge(new, kept.new)
    closes = _is_an_edge(old, kept.old + kept.size) and _is_an_edge(new, kept.new + kept.size)
    is_at_an_end = kept.old == kept.new == 0 or (kept.old + kept.size, kept.new + kept.size) == (len(old), len(new))
    return (opens and closes) or is_at_an_end


def _is_an_edge(pieces: Sequence[Piece], at: int) -> bool:
    return at in (0, len(pieces)) or pieces[at - 1].node != pieces[at].node
