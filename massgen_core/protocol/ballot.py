"""Reads a ballot. Many layouts are accepted, but a vote or a ranking is never inferred from prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from massgen_core.grading.json_replies import field, json_objects, objects_with, reason_in

_MARKUP = r"[*_`\"'“”]{0,4}"
_AFTER_NAME = rf"{_MARKUP}[ \t]{{0,3}}[:：=]{_MARKUP}"
_VOTE_FIELD = re.compile(rf"\"?(?<![^\W_])(reason(?:ing)?|vote|improve){_AFTER_NAME}", re.IGNORECASE)
_RANK_FIELD = re.compile(rf"\"?(?<![^\W_])(reason(?:ing)?|rank(?:ing)?){_AFTER_NAME}", re.IGNORECASE)
_LEAD = r"[\s*_`\"'“‘(\[<#>-]*"
_CHOICE = re.compile(
    rf"{_LEAD}(?:for\s+)?(?P<noun>(?:answer|option|response|label)(?:\s+label)?[\s_=:]{_LEAD})?"
    r"(?P<label>[a-z]{1,2})(?![^\W_])(?P<rest>.*)",
    re.IGNORECASE,
)
_SECOND_CHOICE = re.compile(r"[\W_]{0,6}?(?:,|/|\||&|\b(?i:or|and)\b)[\W_]{0,6}(?i:answer )?([A-Z]{1,2})(?!\w)(?! \w)")
_YES = re.compile(rf"{_LEAD}(yes|y|true)(?![^\W_])(?!\s*(\||/|or)\s*no\b)", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()\n]{3,}\)")
_PLACE = re.compile(r"\b(?:\d+(?:st|nd|rd|th)?|answers?|responses?|options?|then|and)\b", re.IGNORECASE)
_NUMBERED = re.compile(r"[\s*_`#-]*(\d+)[.):]")
_NOT_AN_ORDER = re.compile(r"[=≈~</]")
_RANKING_CHARS = 20_000
_BARE_LIST = re.compile(r"\s*(?:```\w*\s*)?(\[.*\])[\s`]*", re.DOTALL)
_YES_OR_NO = re.compile(r"\W*(yes|no|true|false)\b", re.IGNORECASE)
_VOTE_KEYS, _RANK_KEYS = ("vote",), ("ranking", "rankings", "rank", "order")
_LABEL_KEYS = ("label", "answer", "response", "option", "choice", "id")


@dataclass(frozen=True)
class Ballot:
    position: int
    reason: str
    improve: bool
    order: tuple[int, ...] = ()
    """In a ranking, every position, best first."""


def read_ballot(reply: str, labels: Sequence[str]) -> Ballot | None:
    """The ballot in `reply`, or `None` if it does not name exactly one of `labels`. The last VOTE counts."""
    before, fields = _fields(reply, _VOTE_FIELD, _VOTE_KEYS)
    choices = [_choice(value, labels) for name, value in fields if name == "vote"]
    chosen = [choice for choice in choices if choice is not None]
    if not chosen:
        return None
    last = dict(fields)
    improve = _YES.match(last.get("impr", "")) is not None
    return Ballot(labels.index(chosen[-1]), _tidy(last.get("reas", before)), improve)


def read_ranking(reply: str, labels: Sequence[str]) -> Ballot | None:
    """The ranking in `reply`, or `None` if no RANK puts each of `labels` in a place of its own. The last counts."""
    before, fields = _fields(reply, _RANK_FIELD, _RANK_KEYS)
    given = [_ranked(value[:_RANKING_CHARS], len(labels)) for name, value in fields if name == "rank"]
    whole = [ranked for ranked in given if sorted(ranked) == sorted(labels)]
    if not whole:
        bare = _BARE_LIST.fullmatch(reply)
        return read_ranking(f'{{"ranking": {bare[1]}}}', labels) if bare else None
    order = tuple(labels.index(label) for label in whole[-1])
    return Ballot(order[0], _tidy(dict(fields).get("reas", before)), improve=False, order=order)


def read_yes_or_no(reply: str) -> bool | None:
    """The word that a score ballot opens with, or the one yes or no among the values of its JSON."""
    values = [str(value) for found in json_objects(reply) for value in found.fields.values()]
    words = [_YES_OR_NO.fullmatch(value.rstrip(".")) for value in values] or [_YES_OR_NO.match(reply)]
    said = {word[1].lower() in ("yes", "true") for word in words if word}
    return said.pop() if len(said) == 1 else None


def read_reason(reply: str) -> str:
    """The reason for a score ballot, which is the whole reply unless that is JSON."""
    return next(filter(None, (reason_in(found.fields) for found in json_objects(reply))), reply)


def _fields(reply: str, names: re.Pattern[str], keys: tuple[str, ...]) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first field, and each field's value under the first four letters of its name.

    A JSON object with one of `keys` counts in its place in the reply, and no text inside it is taken for a field.
    """
    texts, ballots, at = [], [], 0
    for found in json_objects(reply):
        for ballot in objects_with(found.fields, *keys):
            texts.append(reply[at : found.start])
            ballots.append(_fields_of_json(ballot, keys))
            at = found.end
    fields = []
    for text, ballot_fields in zip([*texts, reply[at:]], [*ballots, []], strict=True):
        _, *rest = names.split(text)
        fields += [(name.lower()[:4], value) for name, value in zip(rest[::2], rest[1::2], strict=True)]
        fields += ballot_fields
    return names.split(texts[0] if texts else reply)[0], fields


def _fields_of_json(ballot: dict[str, Any], keys: tuple[str, ...]) -> list[tuple[str, str]]:
    fields = [(keys[0][:4], _as_line(field(ballot, *keys)))]
    if reason := reason_in(ballot):
        fields.append(("reas", reason))
    if "improve" in ballot:
        fields.append(("impr", str(ballot["improve"])))
    return fields


def _as_line(choice: Any) -> str:
    """Writes a JSON vote or ranking as a VOTE or RANK line would. It is empty if places are shared or skipped."""
    if isinstance(choice, dict) and not choice.keys().isdisjoint(_LABEL_KEYS):
        return str(field(choice, *_LABEL_KEYS))
    if isinstance(choice, dict):  # from places to labels, or from labels to places
        places = [(key, str(each)) if key.isdigit() else (str(each), key) for key, each in choice.items()]
    elif isinstance(choice, list):
        places = []
        for number, each in enumerate(choice, 1):
            if isinstance(each, list):
                return ""
            place = field(each, "rank", "place", "position") if isinstance(each, dict) else None
            places.append((str(number if place is None else place), _as_line(each)))
    else:
        return str(choice)
    in_order = [dict(places).get(str(number), "") for number in range(1, len(places) + 1)]
    return ", ".join(in_order) if all(in_order) else ""


def _ranked(value: str, wanted: int) -> list[str]:
    """The labels of a ranking that is on one line, or has a line for each place. Any text after it is ignored."""
    ranked: list[str] = []
    for line in value.splitlines():
        if len(ranked) >= wanted:
            break
        if numbered := _NUMBERED.match(line):
            if int(numbered[1]) != len(ranked) + 1:
                return []
            line = re.split(r"\s[-–—]\s|:", line[numbered.end() :])[0]  # a remark can follow the label
        else:
            line = line.partition(". ")[0]
        line = _ASIDE.sub(" ", line)
        if _NOT_AN_ORDER.search(line):
            return []
        ranked += re.findall(r"[^\W_]+", _PLACE.sub(" ", line.replace("_", " ")).upper())
    return ranked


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
    text = " ".join(words).strip("*_`#>-{}, ")
    is_quoted = text.startswith('"') and text.endswith('"') and text.count('"') == 2
    return text[1:-1] if is_quoted else text
