"""Quotes a text in part: as many whole sentences, rows and lines as a space holds, still as Markdown."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from markdown_it.tree import SyntaxTreeNode

from massgen_core.analysis.notes import Span
from massgen_core.reports.talks.layout import PROSE_SPACE, Space, quotation_space
from massgen_core.reports.talks.paragraphs import lines_of, longest_word_in, pieces_in
from massgen_core.reports.talks.slides import QuotedText, Slide
from massgen_core.text.formats import clipped
from massgen_core.text.markdown import parse
from massgen_core.text.markdown.formulas import FormulaSpan, code_and_formulas
from massgen_core.text.sentences import pieces_of, sentences_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})")
_FEWEST_WORDS = 3
_ENDLESS_WORD = re.compile(r"([!-~]{30})[!-~]+")
_CELL_MARGIN, _MOST_CELL_CHARS = 1, 200
_WORTH_SHOWING_LINES = 3


@dataclass(frozen=True)
class Passage:
    """The least that is quoted by itself: a sentence, a heading, a table or a block of code."""

    start: int
    end: int
    kind: str = "sentence"
    cells: tuple[tuple[str, ...], ...] = ()
    """The cells of a table, as Markdown."""


@dataclass(frozen=True)
class Excerpt:
    markdown: str
    span: Span
    """Where the passages that it is from lie in the whole text."""
    starts_late: bool = False
    ends_early: bool = False

    @property
    def is_whole(self) -> bool:
        return not (self.starts_late or self.ends_early)


def excerpts_on(slide: Slide) -> dict[QuotedText, Excerpt]:
    spaces = {panel.quotation: quotation_space(slide, panel) for panel in slide.panels if panel.quotation}
    if slide.prose:
        spaces[slide.prose] = PROSE_SPACE
    return {quotation: excerpt_of(quotation, space) for quotation, space in spaces.items()}


@lru_cache(maxsize=512)
def excerpt_of(quotation: QuotedText, space: Space) -> Excerpt:
    text, passages = quotation.markdown, passages_in(quotation.markdown)
    if not passages:
        return Excerpt(text[: space.columns], (0, len(text)))
    quoter = _Quoter(text, passages, space)
    first, last = passage_range(passages, quotation.focus)
    if not quotation.is_chosen:
        last = len(passages) - 1
    reached = quoter.furthest(first, last)
    if not quotation.is_chosen and reached == last:
        first = quoter.earliest(first, last)
    return quoter.excerpt(first, reached, goes_on=reached < last)


def passage_range(passages: Sequence[Passage], span: Span) -> tuple[int, int]:
    """Finds the first and the last passage that `span` touches."""
    start, end = span
    first = next((number for number, each in enumerate(passages) if each.end > start), len(passages) - 1)
    last = max((number for number, each in enumerate(passages) if each.start < end), default=0)
    return first, max(first, last)


@lru_cache(maxsize=256)
def passages_in(text: str) -> tuple[Passage, ...]:
    line_starts = [0, *accumulate(map(len, _LINE.findall(text)))]
    passages: list[Passage] = []
    for node in parse(text).walk(include_self=False):
        if node.type not in ("paragraph", "lines", "heading", "fence", "code_block", "table") or not node.map:
            continue
        start = line_starts[node.map[0]]
        end = start + len(text[start : line_starts[node.map[1]]].rstrip())
        if node.type == "paragraph":
            passages += _sentences(text, start, end)
        else:
            passages.append(Passage(start, end, node.type, _cells(node)))
    return tuple(passages)


def _cells(node: SyntaxTreeNode) -> tuple[tuple[str, ...], ...]:
    rows = [row for row in node.walk() if row.type == "tr"]
    return tuple(tuple(cell.children[0].content for cell in row.children) for row in rows)


def _sentences(text: str, start: int, end: int) -> Iterator[Passage]:
    """Splits a paragraph, but not inside emphasis, code or a formula, nor after a mere label such as "A."."""
    paragraph = text[start:end]
    unbroken = [
        range(each.start, each.end) if isinstance(each, FormulaSpan) else range(*each.span())
        for each in code_and_formulas(paragraph)
    ]
    opened = words = 0
    for sentence in sentences_of(paragraph)[:-1]:
        words += len(sentence.words)
        is_inside = paragraph.count("**", opened, sentence.end) % 2 or any(sentence.end in each for each in unbroken)
        if not is_inside and (words >= _FEWEST_WORDS or paragraph[sentence.end] in "\r\n"):
            yield Passage(start + opened, start + sentence.end)
            opened, words = len(paragraph) - len(paragraph[sentence.end :].lstrip()), 0
    yield Passage(start + opened, end)


class _Quoter:
    def __init__(self, text: str, passages: Sequence[Passage], space: Space) -> None:
        self._text, self._passages, self._space = text, passages, space
        self._most_chars = round(4 * space.columns * space.lines)

    def furthest(self, first: int, last: int) -> int:
        """Finds the last passage that fits after `first`, or the one before `first` if even that does not."""
        return first - 1 + _most(last - first + 1, lambda count: self._fits(self._source(first, first + count - 1)))

    def earliest(self, first: int, last: int) -> int:
        return first - _most(first, lambda count: self._fits(self._source(first - count, last)))

    def excerpt(self, first: int, last: int, goes_on: bool) -> Excerpt:
        """Quotes some passages. If it `goes_on`, the one after `last` is wanted too, but does not fit whole."""
        passages = self._passages
        markdown = self._with_part_of_next(first, last) if goes_on else ""
        if markdown:
            last += 1
        else:
            while goes_on and last > first and self._only_introduces(passages[last]):
                last -= 1
            markdown = self._source(first, last)
        ends_early = goes_on or last < len(passages) - 1 or any(map(self._is_narrowed, passages[first : last + 1]))
        return Excerpt(markdown, (passages[first].start, passages[last].end), first > 0, ends_early)

    def _with_part_of_next(self, first: int, last: int) -> str:
        """Quotes the passages with the start of the next one, or gives nothing if it is better to stop before that."""
        passage = self._passages[last + 1]
        used = self._lines(self._source(first, last)) if last >= first else 0
        is_by_line = passage.kind in ("table", "fence", "code_block")
        if used and self._space.lines - used < (_WORTH_SHOWING_LINES if is_by_line else self._space.lines / 2):
            return ""
        whole = self._written(passage)[: self._most_chars]
        lines = whole.splitlines(keepends=True)
        fewest_lines = 3 if passage.kind == "table" else 2
        closing = _FENCE.match(whole) if passage.kind == "fence" else None

        def cut(pieces: list[str], count: int) -> str:
            part = "".join(pieces[:count]).rstrip()
            if closing:
                part += f"\n{closing[0]}"
            elif not is_by_line and part.count("**") % 2:
                part += "**"
            return self._source(first, last + 1, part)

        if is_by_line:
            count = _most(len(lines), lambda count: self._fits(cut(lines, count)))
            if count >= fewest_lines or (not used and passage.kind == "table"):
                return cut(lines, max(count, fewest_lines))
        if used and passage.kind != "sentence":
            return ""
        words = pieces_of(whole)
        return cut(words, max(1, _most(len(words), lambda count: self._fits(cut(words, count)))))

    def _source(self, first: int, last: int, last_part: str = "") -> str:
        chosen = self._passages[first : last + 1]
        written = [self._written(passage) for passage in chosen]
        written[-1] = last_part or written[-1]
        gaps = [self._text[before.end : after.start] for before, after in pairwise(chosen)]
        source = "".join(gap + part for gap, part in zip(["", *gaps], written, strict=True))
        return _outdented(self._indent_at(chosen[0].start) + source.lstrip(" \t"))

    def _written(self, passage: Passage) -> str:
        if not self._is_narrowed(passage):
            return self._text[passage.start : passage.end]
        kept = self._columns_kept(passage)
        rows = [
            [_shortened(cell).replace("|", r"\|").replace("\n", "<br>") for cell in row[:kept]] for row in passage.cells
        ]
        if kept < len(passage.cells[0]):
            rows = [[*row, "…"] for row in rows]
        rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"{self._indent_at(passage.start)}| {' | '.join(row)} |" for row in rows)

    def _columns_kept(self, passage: Passage) -> int:
        """Counts the columns of a table that fit with no word broken."""
        columns = zip(*passage.cells[: round(self._space.lines) + 2], strict=True)
        widths = [_CELL_MARGIN + max(longest_word_in(_shortened(cell)) for cell in column) for column in columns]
        return max(1, sum(width <= self._space.columns for width in accumulate(widths)))

    def _is_narrowed(self, passage: Passage) -> bool:
        """Tells whether a passage is a table that is too wide to be read, or has too much in a cell."""
        if not passage.cells:
            return False
        has_long_cell = any(_shortened(cell) != cell for row in passage.cells for cell in row)
        return has_long_cell or self._columns_kept(passage) < len(passage.cells[0])

    def _only_introduces(self, passage: Passage) -> bool:
        return passage.kind == "heading" or self._written(passage).rstrip("*_").endswith((":", "："))

    def _indent_at(self, place: int) -> str:
        line_start = self._text.rfind("\n", 0, place) + 1
        line = self._text[line_start : place + self._space.columns].expandtabs(4)
        return " " * (len(line) - len(line.lstrip(" ")))

    def _lines(self, markdown: str) -> float:
        return lines_of(pieces_in(markdown), self._space.columns)

    def _fits(self, markdown: str) -> bool:
        return len(markdown) <= self._most_chars and self._lines(markdown) <= self._space.lines


def _most(limit: int, fits: Callable[[int], bool]) -> int:
    """Finds the largest count up to `limit` that fits, or 0."""
    return bisect_left(range(1, limit + 1), True, key=lambda count: not fits(count))


def _shortened(cell: str) -> str:
    if len(cell) > _MOST_CELL_CHARS:
        cell = clipped(cell, _MOST_CELL_CHARS)
    return _ENDLESS_WORD.sub(r"\1…", cell)


def _outdented(markdown: str) -> str:
    """Removes the indent of a part that begins deep in a list, which would be taken for code."""
    lines = []
    least = len(markdown)
    for line in markdown.splitlines():
        if line.strip():
            least = min(least, len(line) - len(line.lstrip(" ")))
        lines.append(line[least:])
    return "\n".join(lines)
