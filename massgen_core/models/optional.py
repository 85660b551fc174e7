"""The parts of a request that a call can do without, and which of them an error names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

TOOLS = "tools"
IMAGES = "images"
"""The two kinds of part of which a request can hold many, and a provider can refuse one or all."""

SYSTEM_ROLE = "system role"
STREAM = "streaming"
TOKEN_COUNTS = "stream_options"
ADDED_PATH = "added path"
"""The "/v1" that we add to an address that was typed without a path."""
LONG_RESULTS = "long results"
KEPT_RESULT_CHARS = 2000
"""What stays of each tool's result when `LONG_RESULTS` are left out, for a window whose size is not known."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_MOST_CHARS_READ = 5000


@dataclass(frozen=True)
class Part:
    """One optional thing in a request: a setting, a tool, a file, or a field of a reply that is sent back."""

    key: str
    """Identifies the part, and is the same in each call that has it."""
    label: str
    names: tuple[str, ...] = ()
    """What the part is called in a request. If an error names it so, it is tried first."""
    kind: str = ""
    """The part's kind, `TOOLS` or `IMAGES`, if the request has several of that kind."""
    kind_names: tuple[str, ...] = ()
    """What any part like it is called."""
    is_content: bool = False
    """Whether it is a file or a tool. Where two parts are refused only together, such a one is kept."""
    is_new: bool = False
    """Whether the turn's earlier calls were made without it."""
    warning: str = ""
    """The warning for when the part is left out, if the usual sentence will not do."""


@dataclass(frozen=True)
class Refusal:
    """What a failed attempt shows, if one of its optional parts may be the cause."""

    parts: tuple[Part, ...]
    named: frozenset[str]
    """The keys of the parts that the error names."""
    is_certain: bool
    """Whether it is surely a refusal, and not a server's fault that may go away by itself."""
    overload: str = ""
    """What went wrong, if the request was sound but too much for the model, such as "the prompt was too long"."""


def named_in(error: str, parts: Iterable[Part]) -> frozenset[str]:
    """The keys of the parts that `error` names, in any spelling such as `top_p` or `topP`.

    The longest name claims its words, so `tool_choice` does not name the tools. Nor does an error that names one tool
    name the others.
    """
    parts = tuple(parts)
    words = _as_words(error[:_MOST_CHARS_READ])
    found = set()
    spellings = {name: _as_words(name) for part in parts for name in (*part.names, *part.kind_names)}
    for spelling in sorted(set(spellings.values()), key=len, reverse=True):
        if spelling.strip() and spelling in words:
            found.add(spelling)
            words = words.replace(spelling, " | ").replace(spelling, " | ")  # twice, as neighbours share a space
    own = [part for part in parts if any(spellings[name] in found for name in part.names)]
    singled_out = {part.kind for part in own if part.kind}
    by_kind = [part for part in parts if any(spellings[name] in found for name in part.kind_names)]
    return frozenset(part.key for part in (*own, *(part for part in by_kind if part.kind not in singled_out)))


def _as_words(text: str) -> str:
    return f" {' '.join(word.lower().removesuffix('s') for word in _WORD.findall(text))} "
