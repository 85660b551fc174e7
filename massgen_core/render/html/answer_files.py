"""What Copy and Download give. A page holds only each answer's digest, and asks for the text when it is wanted.

So the text is not sent twice, and the address of an answer says nothing of who wrote it.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from massgen_core.analysis.activity import unfinished
from massgen_core.protocol.state import RunState
from massgen_core.protocol.turns import written
from massgen_core.protocol.writes import answer_with_notice

_DIGEST_CHARS = 16
_MOST_WORDS = 6
_MOST_BYTES = 60  # for each part of a name; file systems allow 255 in all


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_CHARS]


def with_digest(wanted: str, texts: Iterable[str]) -> str | None:
    return next((text for text in texts if digest(text) == wanted), None)


def answer_texts(state: RunState) -> list[str]:
    """Gives the final answer, every version, and whatever was left half written."""
    texts = [answer.text for answer in (state.final, *state.answers) if answer]
    if state.final:
        texts.append(answer_with_notice(state))
    return texts + [written(call) for agent in state.names for _, call in unfinished(state, agent)]


def file_name(*parts: str) -> str:
    """Makes a name of letters, digits and hyphens, such as "write-a-short-story-ash-version-2.md"."""
    return "-".join(filter(None, map(_first_words, parts))) + ".md"


@lru_cache(maxsize=256)
def _first_words(text: str) -> str:
    letters = text[: 4 * _MOST_BYTES].lower().replace("'", "").replace("’", "")
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in letters)
    joined = "-".join(spaced.split()[:_MOST_WORDS])
    return joined.encode()[:_MOST_BYTES].decode(errors="ignore").rstrip("-")
