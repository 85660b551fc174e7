"""Long answers for the benchmarks: formatted ones like a hosted model's, and those of a model that cannot stop."""

import random
import re
from collections.abc import Callable, Sequence
from functools import cache
from pydoc_data.topics import topics

_SNATCH_WORDS = (1, 2, 3, 4, 5)
"""With snatches of these lengths, pairs and triples of words recur about as often as in the reference itself."""
_SENTENCE = re.compile(r"[A-Z][a-z][^.\n|:]+\.")


@cache
def _reference() -> list[str]:
    """The words of the language reference that ships with Python (PSF licence)."""
    return re.findall(r"\b[a-z]{2,}\b|\ba\b", " ".join(topics.values()).lower())


def _words(chance: random.Random, count: int) -> list[str]:
    words: list[str] = []
    while len(words) < count:
        start = chance.randrange(len(_reference()))
        words += _reference()[start : start + chance.choice(_SNATCH_WORDS)]
    return words[:count]


def _phrase(chance: random.Random, least: int, most: int) -> str:
    return " ".join(_words(chance, chance.randint(least, most))).capitalize()


def _sentence(chance: random.Random) -> str:
    words = _phrase(chance, 8, 26).split()
    for share, form in ((0.6, "{},"), (0.2, "**{}**"), (0.1, "`{}`"), (0.03, "{} $x_i^2$")):
        if chance.random() < share:
            at = chance.randrange(2, len(words) - 1)
            words[at] = form.format(words[at])
    return f"{' '.join(words)}."


def _section(chance: random.Random) -> str:
    def paragraph() -> str:
        return " ".join(_sentence(chance) for _ in range(chance.randint(2, 5)))

    def bullets() -> str:
        return "\n".join(f"- **{_phrase(chance, 1, 3)}**: {_sentence(chance)}" for _ in range(chance.randint(3, 6)))

    def numbered() -> str:
        return "\n".join(f"{number}. {_sentence(chance)}" for number in range(1, chance.randint(4, 6)))

    def table() -> str:
        rows = [" | ".join(_phrase(chance, 1, 4) for _ in range(3)) for _ in range(chance.randint(4, 7))]
        return "\n".join(f"| {row} |" for row in (rows[0], "--- | --- | ---", *rows[1:]))

    def code() -> str:
        lines = ("{} = {}({}, {})".format(*_words(chance, 4)) for _ in range(chance.randint(3, 8)))
        return "\n".join(["```python", *lines, "```"])

    kinds = chance.choices([paragraph, bullets, numbered, table, code], [10, 4, 2, 1, 1], k=chance.randint(2, 4))
    return "\n\n".join([f"## {_phrase(chance, 2, 5)}", *(kind() for kind in kinds)])


def formatted(seed: object, words: int) -> str:
    """Headings, paragraphs, lists, tables, code and a little maths, all on one subject."""
    chance = random.Random(str(seed))
    sections = []
    while words > 0:
        sections.append(_section(chance))
        words -= len(re.findall(r"\w+", sections[-1]))
    return "\n\n".join(sections)


def revised(seed: object, own: str, others: Sequence[str]) -> str:
    """Of the sentences in `own`, a fifth give way to others' and a fifth to new ones. A fifth are then reworded."""
    chance = random.Random(str(seed))
    borrowable = _SENTENCE.findall("\n".join(others))

    def revise(match: re.Match[str]) -> str:
        sentence = chance.choices([match[0], chance.choice(borrowable), _sentence(chance)], [3, 1, 1])[0]
        words = sentence.split()
        if chance.random() < 0.2 and len(words) > 4:
            for word in _words(chance, 2):
                words[chance.randrange(1, len(words) - 1)] = word
        return " ".join(words)

    return _SENTENCE.sub(revise, own)


Runaway = Callable[[random.Random, int], str]


def _loop(piece: str) -> Runaway:
    return lambda _, chars: piece * (chars // len(piece))


def _endless(piece: Callable[[random.Random], str], opening: str = "") -> Runaway:
    def text(chance: random.Random, chars: int) -> str:
        pieces = [opening]
        while chars > 0:
            pieces.append(piece(chance))
            chars -= len(pieces[-1])
        return "".join(pieces)

    return text


RUNAWAYS: dict[str, Runaway] = {
    "a sentence repeated": _loop("The robot listened to the music again. "),
    "a sentence repeated, a line each": _loop("The robot listened to the music again.\n"),
    "a sentence repeated, a paragraph each": _loop("The robot listened to the music again.\n\n"),
    "a phrase repeated, with no full stop": _loop("and the robot listened to the music "),
    "a phrase repeated, a line each": _loop("and the robot listened to the music\n"),
    "a word repeated": _loop("music "),
    "a word repeated, with full stops": _loop("Music. "),
    "a sentence with code and a link, repeated": _loop("The robot ran `play()` on [a song](https://example.org). "),
    "a sentence repeated, counting up": _endless(lambda c: f"The robot listened to song {c.randrange(10**6)} again. "),
    "one line of varied words": _endless(lambda chance: f"{_phrase(chance, 9, 9).lower()} "),
    "one line of three words in any order": _endless(lambda chance: chance.choice(["robot ", "music ", "again "])),
    "Chinese repeated": _loop("机器人又听到了音乐"),
    "Chinese, varied": _endless(lambda chance: chr(0x4E00 + int(chance.paretovariate(0.4)) % 3000)),
    "one word": _loop("ha"),
    "stars": _loop("*"),
    "stars and words": _loop("**so *very "),
    "dollars": _loop("$"),
    "maths left open": _loop(r"\( x \[ "),
    "brackets": _loop("["),
    "links left open": _loop("[a]("),
    "backticks": _loop("`a`` "),
    "full stops": _loop("."),
    "spaces": _loop(" "),
    "newlines": _loop("\n"),
    "an endless list": _endless(lambda chance: f"- {_phrase(chance, 3, 8)}\n", "\n\n"),
    "an endless list with gaps": _endless(lambda chance: f"\n  - {_phrase(chance, 3, 8)}\n", "\n\n- List\n"),
    "an endless table": _endless(lambda chance: f"| {_phrase(chance, 2, 5)} | 7 |\n", "\n\n| A | B |\n|---|---|\n"),
    "endless code": _endless(lambda chance: "{} = {}({})\n\n".format(*_words(chance, 3)), "\n\n```\n"),
}
"""Ways for an answer to go on until the length limit, each as a function of chance and its length in characters."""
