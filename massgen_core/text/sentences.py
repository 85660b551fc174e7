"""Splits text into sentences and words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_ONE_UNSPACED = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_PIECE = re.compile(rf"(?:{_WORD.pattern}|\S)\s*|\s+")
_SENTENCE = re.compile(
    r"""
    \S [^\n.!?…。！？]*+
    (?: [.!?…] [^\n.!?…。！？]*+ )*?  # stops that do not end it
    (?:
        (?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\be\.g)(?<!\bi\.e) [.!?…] ["'”’)*_]{0,3} (?=\s++[^a-z])
        | [。！？] [」』”]?
        | $
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_MARKER = re.compile(r"^[ \t]*+(?:(?:(?:[-*+>]|#{1,6}|\d{1,3}[.)])[ \t]++)++|```.*)", re.MULTILINE)
_FULL_STOP = re.compile(r"""[.!?…。！？]["'”’)*_」』]{0,3}$""")
_LEFT_OPEN = re.compile(r"\n[ \t]*(?:[-*+>]|#{1,6}|\d{1,3}[.)])\Z")  # the marker of a line that has been taken away

_LAST_WORD = re.compile(r"(?<=\S)\s+\S{1,40}\Z")
_MOST_WORDS = 300
"""A longer sentence is split into parts, since comparing two sentences takes the product of their lengths."""

# Enough to see "adapts" and "adapting" as one word. It does no harm in other languages.
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Sentence:
    """A sentence, list item or line of code, and where it lies in its text."""

    start: int
    end: int
    text: str
    words: Words


def words_of(text: str) -> Words:
    """The words of a text, in lower case and without English endings such as -ing."""
    return tuple(chain.from_iterable(map(_words_between_spaces, text.split())))


@lru_cache(maxsize=16384)
def _words_between_spaces(text: str) -> Words:
    return tuple(_ENDING.sub("", word) for word in _WORD.findall(text.casefold()))


def length_in_words(text: str) -> int:
    """Counts words as people do, for whom "isn't" and "community-led" are one each."""
    pieces = _ONE_UNSPACED.sub(" x ", text).split()
    return sum(bool(_words_between_spaces(piece)) for piece in pieces)


def is_unspaced(word: str) -> bool:
    return _ONE_UNSPACED.match(word) is not None


@lru_cache(maxsize=512)
def sentences_of(text: str) -> tuple[Sentence, ...]:
    unmarked = _MARKER.sub(lambda marker: " " * len(marker[0]), text)
    sentences: list[Sentence] = []
    for match in _SENTENCE.finditer(unmarked):
        sentence = _sentence(match.start(), match[0])
        if len(sentence.words) > _MOST_WORDS:
            sentences += _in_parts(sentence)
        else:
            sentences.append(sentence)
    return tuple(sentence for sentence in sentences if sentence.words)


def _sentence(start: int, text: str) -> Sentence:
    text = text.rstrip()
    return Sentence(start, start + len(text), text, words_of(text))


def _in_parts(endless: Sentence) -> Iterator[Sentence]:
    start = 0
    for number, word in enumerate(_WORD.finditer(endless.text)):
        if number and number % _MOST_WORDS == 0:
            yield _sentence(endless.start + start, endless.text[start : word.start()])
            start = word.start()
    yield _sentence(endless.start + start, endless.text[start:])


def to_last_full_sentence(text: str) -> str:
    """A text that was cut off, without its unfinished end. Code, and a text with no full sentence, stay whole."""
    sentences = sentences_of(text)
    in_code = text.count("```") % 2 == 1
    if in_code or len(sentences) < 2 or _FULL_STOP.search(sentences[-1].text):
        return text
    kept = text[: sentences[-1].start]
    return _LEFT_OPEN.sub("", kept.rstrip(" ")).rstrip()


def excerpt(markdown: str, most_chars: int) -> str:
    """Shortens Markdown to about `most_chars`, and ends it with "…" if anything was left out.

    It cuts after a paragraph or else a sentence, where no code, formula or bold passage is open. Failing that, it cuts
    after a word.
    """
    if len(markdown) <= most_chars:
        return markdown
    sentences = sentences_of(markdown[: 2 * most_chars])
    ends = [each.end for each in sentences if most_chars / 3 < each.end <= most_chars]
    ends = [end for end in ends if _leaves_nothing_open(markdown[:end])]
    ends = [end for end in ends if markdown.startswith("\n\n", end)] or ends
    if not ends:
        return f"{_LAST_WORD.sub('', markdown[:most_chars].rstrip())} …"
    kept = markdown[: ends[-1]]
    return f"{kept}\n\n…" if kept.endswith(("|", "\\]", "$$")) else f"{kept} …"


def _leaves_nothing_open(markdown: str) -> bool:
    if any(markdown.count(mark) % 2 for mark in ("```", "$$", "**")):
        return False
    return markdown.count("\\[") == markdown.count("\\]") and markdown.count("\\(") == markdown.count("\\)")


def pieces_of(text: str) -> list[str]:
    """Cuts `text` into words and marks, each with the space after it. Joined, they give `text` again."""
    return _PIECE.findall(text)
