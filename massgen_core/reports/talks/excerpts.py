"""Quotes a text in part: as many whole sentences, rows and lines as its words allow, still as Markdown."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

from markdown_it.tree import SyntaxTreeNode

from massgen_core.analysis.notes import Span
from massgen_core.reports.talks.paragraphs import Piece, TextTable, pieces_in, words_in
from massgen_core.reports.talks.slides import MOST_OWN_WORDS, QuotedText, Slide
from massgen_core.text.markdown import parse
from massgen_core.text.markdown.formulas import FormulaSpan, code_and_formulas
from massgen_core.text.sentences import pieces_of, sentences_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})")
_FEWEST_WORDS = 3
_LINK = re.compile(r"!?\[[^][\n]*\]\([^)[\n]*\)")
_NOT_SPACE = re.compile(r"\S")
_MOST_CHARS_IN_A_WORD = 30
_WORDS_FOR_A_LINE, _FEWEST_LINES, _MOST_LINES = 6, 3, 24
_WORDS_FOR_A_COLUMN, _FEWEST_COLUMNS, _MOST_COLUMNS = 4, 2, 8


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
    is_cut: bool = False
    """Whether it ends in the middle of a passage."""

    @property
    def is_whole(self) -> bool:
        return not (self.starts_late or self.ends_early)


def excerpts_on(slide: Slide) -> dict[QuotedText, Excerpt]:
    """Gives each quotation's excerpt. What the presenter chose may be far longer than what is chosen for them."""
    chosen = MOST_OWN_WORDS // max(len(slide.shown_panels), 1)
    return {each: excerpt_of(replace(each, most_words=chosen) if each.is_chosen else each) for each in slide.quotations}


def shown_in_part(slide: Slide) -> list[QuotedText]:
    """Lists the texts that belong to a slide, but are not whole on it."""
    quoted = excerpts_on(slide).items()
    return [*(each for each, excerpt in quoted if each.is_folded or not excerpt.is_whole), *slide.also]


@lru_cache(maxsize=512)
def excerpt_of(quotation: QuotedText) -> Excerpt:
    text, passages = quotation.markdown, passages_in(quotation.markdown)
    if not passages:
        return Excerpt(text[: quotation.most_words], (0, len(text)))
    quoter = _Quoter(text, passages, quotation.most_words)
    first, last = passage_range(passages, quotation.focus)
    least = first
    if not quotation.is_chosen:
        least, last = passage_range(passages, quotation.within or (0, len(text)))
        first = min(max(first, least), last)
    reached = quoter.furthest(first, last)
    if reached == last:
        first = quoter.earliest(least, first, last)
    return quoter.excerpt(first, reached, goes_on=reached < last)


@lru_cache(maxsize=512)
def size_in_words(markdown: str) -> int:
    """Gives the fewest words in which a text is quoted whole, or more than any slide has."""
    if len(markdown) > _MOST_CHARS_IN_A_WORD * MOST_OWN_WORDS:
        return 2 * MOST_OWN_WORDS
    lines = [line for piece in pieces_in(markdown) for line in _words_by_line(piece)]
    for_lines = _WORDS_FOR_A_LINE * len(lines) * (len(lines) > _FEWEST_LINES)
    return 2 * MOST_OWN_WORDS if len(lines) > _MOST_LINES else max(sum(lines), for_lines, 1)


def _words_by_line(piece: Piece) -> list[int]:
    if isinstance(piece, TextTable):
        return [sum(max(words_in(cell.text), 1) for cell in row) for row in piece.rows]
    return [max(words_in(line), len(line.split())) for line in piece.text.split("\n")]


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
    unbroken = _unbroken(paragraph)
    opened = words = counted = stars = 0
    for sentence in sentences_of(paragraph)[:-1]:
        words += len(sentence.words)
        stars, counted = stars + paragraph.count("**", counted, sentence.end), sentence.end
        is_inside = stars % 2 or sentence.end in unbroken
        if not is_inside and (words >= _FEWEST_WORDS or paragraph[sentence.end] in "\r\n"):
            yield Passage(start + opened, start + sentence.end)
            following = _NOT_SPACE.search(paragraph, sentence.end)
            opened, words = following.start() if following else len(paragraph), 0
    yield Passage(start + opened, end)


def _unbroken(paragraph: str) -> set[int]:
    """Finds the places inside code, formulas and links, at which a text cannot be cut."""
    found = [*code_and_formulas(paragraph), *_LINK.finditer(paragraph)]
    spans = [(each.start, each.end) if isinstance(each, FormulaSpan) else each.span() for each in found]
    return {place for start, end in spans for place in range(start + 1, end)}


class _Quoter:
    def __init__(self, text: str, passages: Sequence[Passage], most_words: int) -> None:
        self._text, self._passages, self._most_words = text, passages, most_words
        self._most_chars = _MOST_CHARS_IN_A_WORD * most_words
        self._most_columns = min(max(most_words // _WORDS_FOR_A_COLUMN, _FEWEST_COLUMNS), _MOST_COLUMNS)

    def furthest(self, first: int, last: int) -> int:
        """Finds the last passage that fits after `first`, or the one before `first` if even that does not."""
        return first - 1 + _most(last - first + 1, lambda count: self._fits(self._source(first, first + count - 1)))

    def earliest(self, least: int, first: int, last: int) -> int:
        return first - _most(first - least, lambda count: self._fits(self._source(first - count, last)))

    def excerpt(self, first: int, last: int, goes_on: bool) -> Excerpt:
        """Quotes some passages. If it `goes_on`, the one after `last` is wanted too, but does not fit whole."""
        passages = self._passages
        markdown = self._with_part_of_next(first, last) if goes_on else ""
        if is_cut := bool(markdown):
            last += 1
        else:
            while goes_on and last > first and self._only_introduces(passages[last]):
                last -= 1
            markdown = self._source(first, last)
        ends_early = goes_on or last < len(passages) - 1 or any(map(self._is_narrowed, passages[first : last + 1]))
        return Excerpt(markdown, (passages[first].start, passages[last].end), first > 0, ends_early, is_cut)

    def _with_part_of_next(self, first: int, last: int) -> str:
        """Quotes the passages with the start of the next one, or gives nothing if it is better to stop before that."""
        passage, is_first = self._passages[last + 1], last < first
        whole = self._written(passage)[: self._most_chars]
        closing = _FENCE.match(whole) if passage.kind == "fence" else None

        def cut(end: int) -> str:
            part = whole[:end].rstrip()
            if closing:
                part += f"\n{closing[0]}"
            elif passage.kind == "sentence":
                part = part.rstrip(",;:")
                part += "**" * (part.count("**") % 2)
            return self._source(first, last + 1, part)

        if passage.kind in ("table", "fence", "code_block"):
            ends = list(accumulate(map(len, whole.splitlines(keepends=True))))
            fewest = min(3 if passage.cells else 2, len(ends))
            count = _most(len(ends), lambda count: self._fits(cut(ends[count - 1])))
            if count >= fewest:
                return cut(ends[count - 1])
            if is_first and passage.cells and len(cut(ends[fewest - 1])) < self._most_chars / 3:
                return cut(ends[fewest - 1])
        says_something = not all(map(self._only_introduces, self._passages[first : last + 1]))
        if not is_first and (says_something or passage.kind != "sentence"):
            return ""
        unbroken = _unbroken(whole) if passage.kind == "sentence" else set()
        ends = [end for end in accumulate(map(len, pieces_of(whole))) if end not in unbroken]
        after_words = [end for end in ends if whole[end - 1].isspace()]
        for places in (after_words, ends, range(1, len(whole) + 1)):
            count = _most(len(places), lambda count: self._fits(cut(places[count - 1])))  # noqa: B023
            if not is_first and count < _FEWEST_WORDS:
                return ""
            if count:
                return cut(places[count - 1])
        return cut(1)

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
        rows = [
            [*(cell.replace("|", r"\|").replace("\n", "<br>") for cell in row[: self._most_columns - 1]), "…"]
            for row in passage.cells
        ]
        rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"{self._indent_at(passage.start)}| {' | '.join(row)} |" for row in rows)

    def _is_narrowed(self, passage: Passage) -> bool:
        """Tells whether a passage is a table with too many columns to be read."""
        return bool(passage.cells) and len(passage.cells[0]) > self._most_columns

    def _only_introduces(self, passage: Passage) -> bool:
        return passage.kind == "heading" or self._written(passage).rstrip("*_").endswith((":", "："))

    def _indent_at(self, place: int) -> str:
        line_start = self._text.rfind("\n", 0, place) + 1
        line = self._text[line_start : place + self._most_chars].expandtabs(4)
        return " " * (len(line) - len(line.lstrip(" ")))

    def _fits(self, markdown: str) -> bool:
        return len(markdown) <= self._most_chars and size_in_words(markdown) <= self._most_words


def _most(limit: int, fits: Callable[[int], bool]) -> int:
    """Finds the largest count up to `limit` that fits, or 0."""
    return bisect_left(range(1, limit + 1), True, key=lambda count: not fits(count))


def _outdented(markdown: str) -> str:
    """Removes the indent of a part that begins deep in a list, which would be taken for code."""
    lines = []
    least = len(markdown)
    for line in markdown.splitlines():
        if line.strip():
            least = min(least, len(line) - len(line.lstrip(" ")))
        lines.append(line[least:])
    return "\n".join(lines)
