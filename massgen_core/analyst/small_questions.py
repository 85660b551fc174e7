"""The questions that a small model is asked about a text. Each is one call.

Such a model cannot point at sentences by number: asked for a text's ideas, it lists the first three sentences. So it
takes notes in its own words, and then compares each note with one sentence at a time, which it does well. What many
calls share comes first in them, so that it is read only once.
"""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple, Protocol

from massgen_core.analyst.material import UnusableReplyError, shown, task_of
from massgen_core.text.formats import as_label
from massgen_core.text.sentences import Sentence, sentences_of, words_of

Passage = tuple[Sentence, ...]
"""As much of a text as a small model can take in."""

_PASSAGE_CHARS = 2000
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SHORTEST_TELLING_WORD = 4
_NOTE_TAKING = """\
Take notes on each reply, in the reply's own language. The position is its verdict or approach or, for a story, its \
premise, in at most six words. The points are its two or three most specific reasons, tips or details, in at most nine \
words each. Skip pleasantries.

Task: Train or plane to Vienna?
Reply: Good question, and both have their fans. I would go by rail. The sleeper saves you a night in a hotel. \
Couchettes sell out, so reserve a month ahead. Enjoy the trip!
Position: Take the train
Point: The sleeper saves a hotel night
Point: Reserve couchettes a month ahead

Task: Écris une histoire sur un phare.
Reply: Le gardien était mort depuis des années, et les mouettes avaient appris les commandes. La nuit tombait. Une \
tasse de thé attendait toujours sur la table. Un pêcheur payait les oiseaux en sardines.
Position: Des mouettes gardent le phare
Point: Une tasse de thé attend toujours
Point: Un pêcheur paie en sardines

Task: Write a function that finds duplicate files.
Reply: Compare the files by a hash of their contents. Group them by size first, as that is cheap. Read in chunks to \
spare memory. Do not follow symbolic links.
Position: Compare content hashes
Point: Group by size first
Point: Read in chunks to spare memory
Point: Do not follow symbolic links

"""
_LINES = r"""
point ::= "Point: " line
line ::= [^\n]{2,140} "\n"
"""
_NOTES_GRAMMAR = r'root ::= "Position: " line point point point? point? "\n"?' + _LINES
_POSITION_GRAMMAR = r'root ::= "Position: " line point' + _LINES
_NAMES_NO_APPROACH = set(words_of("implementation function approach solution story poem discovery"))
_SAME_IDEA = """\
Do the two lines share their main idea? The words and details may differ.

A: The sleeper saves a hotel night
B: You will not be paying for a room that evening.
Same idea? Yes

A: The sleeper saves a hotel night
B: All in all, I would go by train.
Same idea? No

A: Reserve couchettes a month ahead
B: Beds on board go fast, so do not leave booking late.
Same idea? Yes

A: Reserve couchettes a month ahead
B: The station is right in the city centre.
Same idea? No

"""


class Questioner(Protocol):
    async def yes(self, prompt: str) -> float:
        """The probability that the model answers yes."""

    async def write(self, prompt: str, grammar: str) -> str:
        """The model's reply, which `grammar` (GBNF) holds to a form."""


class Gist(NamedTuple):
    position: str
    points: list[str]
    is_a_detail: bool = False
    """The model only repeated the task, as it does for many a story, so its first point stands for the position."""


def passages_of(text: str) -> list[Passage]:
    """Code is left out, unless there is nothing else."""
    code = [range(*match.span()) for match in _CODE.finditer(text)]
    prose = [each for each in sentences_of(text) if not any(each.start in block for block in code)]
    groups: list[list[Sentence]] = []
    size = _PASSAGE_CHARS
    for sentence in prose or sentences_of(text):
        size += len(shown(sentence))
        if size > _PASSAGE_CHARS:
            groups.append([])
            size = len(shown(sentence))
        groups[-1].append(sentence)
    return [tuple(group) for group in groups]


def both_ends(passages: list[Passage]) -> Passage:
    """Where a long text says what it concludes."""
    if len(passages) == 1:
        return passages[0]
    opening, close = passages[0], (*passages[-2], *passages[-1])
    half = len(opening) // 2 + 1
    return tuple(dict.fromkeys((*opening[:half], *close[-half:])))


def telling_words(text: str) -> set[str]:
    return {
        word for word in words_of(text) if len(word) >= _SHORTEST_TELLING_WORD or not word.isascii() or word.isdigit()
    }


async def gist_of(model: Questioner, task: str, passage: Passage, with_points: bool = True) -> Gist:
    prompt = f"{_NOTE_TAKING}Task: {task_of(task)}\nReply: {' '.join(map(shown, passage))}"
    grammar = _NOTES_GRAMMAR if with_points else _POSITION_GRAMMAR
    lines = re.findall(r"^\w+: (.+)", await model.write(prompt, grammar), re.MULTILINE)
    labels = [label for label in map(as_label, lines) if label]
    if not labels:
        raise UnusableReplyError("Its reply was not in the form asked for.")
    position, *points = labels
    repeats_the_task = "?" not in task and not telling_words(position) - telling_words(task) - _NAMES_NO_APPROACH
    if repeats_the_task and points:
        return Gist(points[0], points[1:], is_a_detail=True)
    return Gist(position, points)


async def may_mention(model: Questioner, passage: Passage, point: str) -> float:
    """It leans far toward no, so it serves only to rule a passage out."""
    return await model.yes(_about(passage, f'Does any sentence express an idea similar to "{point}"? Yes or No.'))


async def are_alike(model: Questioner, point: str, other: str) -> float:
    return await model.yes(f"{_SAME_IDEA}A: {point}\nB: {other}\nSame idea?")


async def likeness(model: Questioner, one: str, other: str) -> tuple[float, float]:
    return await are_alike(model, one, other), await are_alike(model, other, one)


async def nearest_position(model: Questioner, passage: Passage, positions: Sequence[str]) -> int | None:
    """`None` unless it chooses the same one in both orders. When it is unsure, it takes whichever comes last."""
    if len(positions) < 2:
        return None
    forwards = await _chosen(model, passage, positions)
    backwards = await _chosen(model, passage, positions[::-1])
    return forwards if forwards + backwards == len(positions) - 1 else None


async def _chosen(model: Questioner, passage: Passage, positions: Sequence[str]) -> int:
    """There is no "none of these", since the model would choose it even where one of them fits."""
    letters = ascii_uppercase[: len(positions)]
    options = [f"{letter}. {position}" for letter, position in zip(letters, positions, strict=False)]
    question = "\n".join(["Which best describes the position or approach that the text takes?", *options])
    letter = (await model.write(_about(passage, question), f'root ::= [{letters}] "."')).strip(" .")
    if len(letter) != 1 or letter not in letters:
        raise UnusableReplyError("Its reply was not in the form asked for.")
    return letters.index(letter)


def _about(passage: Passage, question: str) -> str:
    lines = [f"{number}. {shown(sentence)}" for number, sentence in enumerate(passage, 1)]
    return "\n".join(["Text:", *lines, "", question])
