"""Reads a ballot: generous about its form, but a vote is never inferred from prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_MARKUP = r"[*_`\"'“”]{0,4}"
_FIELD = re.compile(rf"(?<![^\W_])(reason(?:ing)?|vote|improve){_MARKUP}[ \t]{{0,3}}[:：=]{_MARKUP}", re.IGNORECASE)
_LEAD = r"[\s*_`\"'“‘(\[<#>-]*"
_CHOICE = re.compile(
    rf"{_LEAD}(?:for\s+)?(?P<noun>(?:answer|option|response|label)(?:\s+label)?[\s_=:]{_LEAD})?"
    r"(?P<label>[a-z]{1,2})(?![^\W_])(?P<rest>.*)",
    re.IGNORECASE,
)
_SECOND_CHOICE = re.compile(r"[\W_]{0,6}?(?:,|/|\||&|\b(?i:or|and)\b)[\W_]{0,6}(?i:answer )?([A-Z]{1,2})(?!\w)(?! \w)")


@dataclass(frozen=True)
class Ballot:
    position: int
    reason: str
    improve: bool


def read_ballot(reply: str, labels: Sequence[str]) -> Ballot | None:
    """The ballot in `reply`, or `None` if it does not name exactly one of `labels`. The last VOTE counts."""
    before, *rest = _FIELD.split(reply)
    fields = [(name.lower()[:4], value) for name, value in zip(rest[::2], rest[1::2], strict=True)]
    choices = [_choice(value, labels) for name, value in fields if name == "vote"]
    chosen = [choice for choice in choices if choice is not None]
    if not chosen:
        return None
    last = dict(fields)
    improve = re.match(rf"{_LEAD}(yes|y|true)(?![^\W_])(?!\s*(\||/|or)\s*no\b)", last.get("impr", ""), re.IGNORECASE)
    return Ballot(labels.index(chosen[-1]), _tidy(last.get("reas", before)), improve is not None)


def _choice(value: str, labels: Sequence[str]) -> str | None:
    match = _CHOICE.match(value[:300])
    if match is None or match["label"].upper() not in labels:
        return None
    second = _SECOND_CHOICE.match(match["rest"])
    if second and second[1] in labels:
        return None
    # "a tough call" and "I cannot say" begin with a word, not a label.
    is_word = match["label"] != match["label"].upper() or match["label"] in ("A", "I")
    if is_word and not match["noun"] and re.match(r" (?!(is|was|has|wins|because|since|as|for)\b)\w", match["rest"]):
        return None
    return match["label"].upper()


def _tidy(reason: str) -> str:
    words = re.sub(r"```\w*|\*\*", "", reason).split()
    text = " ".join(words).strip("*_`#>-{, ")
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' and text.count('"') == 2 else text
