"""Sentences and headings of an answer, made fit to be shown away from their places."""

import re
from bisect import bisect
from collections.abc import Collection, Sequence
from functools import lru_cache

from massgen_core.analysis.reading import Quote
from massgen_core.text.formats import clipped
from massgen_core.text.sentences import Words, sentences_of

_MOST_CHARS, _MOST_CHARS_OUTLINED = 320, 50_000
_FEWEST_WORDS = 8
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?")
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
_ROW = re.compile(r"\s*\|")
_BAR = re.compile(r"\s*(?<!\\)\|\s*")
_MARK = re.compile(r"[\\`*_<&~$|]")
_WOULD_OPEN_A_BLOCK = re.compile(r"[-+=#>]|\d+[.)](?= |$)|~~~")


def as_inline_markdown(quote: Quote, whole: str) -> str:
    """Puts a sentence of the text `whole` on one line. Code stays code, and a table's row becomes its cells."""
    words = clipped(quote.text, _MOST_CHARS)
    if _is_code(whole, quote.start):
        fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
        return f"{fence} {words} {fence}"
    line_start = whole.rfind("\n", 0, quote.start) + 1
    if _ROW.match(whole, line_start, quote.end):
        words = " · ".join(filter(None, _BAR.split(words)))
    if words.count("**") % 2 or (words.startswith("**") and words.endswith("**")):
        words = words.replace("**", "")
    return _without_a_block(words)


def _is_code(text: str, at: int) -> bool:
    return bisect(_fence_ends(text), at) % 2 == 1


@lru_cache(maxsize=64)
def _fence_ends(text: str) -> Sequence[int]:
    return [fence.end() for fence in _FENCE.finditer(text)]


@lru_cache(maxsize=512)
def as_plain_text(quote: Quote, whole: str) -> str:
    """Puts a sentence of the text `whole` on one line, without its marks, for where nothing can be formatted."""
    return unformatted(as_inline_markdown(quote, whole))


def unformatted(markdown: str) -> str:
    """Puts Markdown on one line, without its marks."""
    from massgen_core.text.markdown import parse  # slow to import, and a run must start without it
    from massgen_core.text.markdown.linear import on_one_line

    pieces = []
    for node in parse(markdown).walk(include_self=False):
        if node.type in ("inline", "softbreak", "hardbreak", "fence", "code_block"):
            pieces.append(" ")
        if not node.children:
            pieces.append(on_one_line(node.content) or node.content if node.type == "maths" else node.content)
    return " ".join("".join(pieces).split())


@lru_cache(maxsize=64)
def headings_of(markdown: str) -> Sequence[str]:
    """Lists a text's headings as plain text, at the highest level that has several. A bold line is the lowest."""
    from massgen_core.text.markdown import parse  # slow to import, and a run must start without it

    levels: dict[str, list[str]] = {}
    for node in parse(markdown[:_MOST_CHARS_OUTLINED]).children:
        line = node.children[0].content.partition("\n")[0].strip() if node.type in ("heading", "paragraph") else ""
        if node.type == "heading" or _BOLD_LINE.fullmatch(line):
            title = unformatted(_without_a_block(line)).removesuffix(":")
            levels.setdefault(node.tag, []).extend([title] * bool(title))
    return next((levels[tag] for tag in sorted(levels) if len(levels[tag]) > 1), [])


def closing_sentence(text: str, without: Collection[Words] = ()) -> Quote | None:
    """Finds a text's last whole sentence of some length, where an argument usually arrives.

    A short one that follows it on its line comes along, as "So it is two." may be the point.
    """
    sentences = sentences_of(text)
    for at, each in reversed(list(enumerate(sentences))):
        is_whole = each.text.rstrip("*_\"'”’)").endswith(tuple(".!?。！？")) and not each.text[0].islower()
        is_prose = is_whole and not _is_code(text, each.start)
        if is_prose and len(each.words) >= _FEWEST_WORDS and each.words not in without:
            end = each.end
            for short in sentences[at + 1 : at + 2]:
                if len(short.words) < _FEWEST_WORDS and "\n" not in text[end : short.start]:
                    end = short.end
            return Quote("", 0, each.start, end, text[each.start : end])
    return None


def as_markdown(words: str) -> str:
    """Escapes plain words, so that they show as they are where Markdown is expected."""
    # A backslash before a bracket would open a formula.
    return _without_a_block(_MARK.sub(r"\\\g<0>", words).replace("](", "]&#40;"))


def _without_a_block(words: str) -> str:
    if opening := _WOULD_OPEN_A_BLOCK.match(words):
        return f"{words[: opening.end() - 1]}\\{words[opening.end() - 1 :]}"
    return words
