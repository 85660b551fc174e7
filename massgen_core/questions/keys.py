"""Writes a file's keys in the forms that grading reads, and says which of them it will struggle with."""

import re

from massgen_core.errors import InputError
from massgen_core.questions.entries import DraftQuestion, ReadingNotes
from massgen_core.questions.tables import FileTable

_NUMBER = re.compile(r"([-+−$€£ ]*)(\d(?:[\d.,]|\s(?=\d{3}\b))*)(\s?[%€$£]?)")
_POINT = re.compile(r"(\d+|[1-9]\d{0,2}([,\s]\d{3})+)(\.\d+)?")
_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)?")
_LETTER = re.compile(r"\([A-Z]\)")
_SENTENCE_WORDS = 8

# promptfoo writes a check as "type: value". Some types are also ordinary words, which count only in its own columns.
_CHECK = re.compile(r"([a-z]+(?:-[a-z]+)*)(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
_CHECK_TYPES = re.compile(
    r"(not-)?(equals|i?contains(-[a-z]+)?|starts-with|regex|similar|javascript|python|llm-rubric|levenshtein|rouge-n"
    r"|is-(json|xml|sql|html|refusal|valid-.+)|model-graded-.+|factuality|g-eval|answer-relevance"
    r"|context-(faithfulness|recall|relevance))"
)
_WORDLIKE_TYPES = re.compile(
    r"(not-)?(grade|fn|eval|file|cost|latency|perplexity(-score)?|classifier|moderation|webhook|bleu|gleu|meteor|ruby)"
)


def read_checks(table: FileTable, column: str, entries: list[DraftQuestion], notes: ReadingNotes) -> None:
    for entry in entries:
        if len(entry.keys) != 1:
            continue
        keys = _keys_of_check(entry.keys[0], f"{table.name}, {entry.place}", column.startswith("__"))
        if keys != entry.keys:
            kind = entry.keys[0].partition(":")[0]
            notes.add(f"promptfoo's “{kind}” is read as a key: the reply's answer has to be that text.", entry.place)
            entry.keys = keys


def _keys_of_check(key: str, place: str, in_own_column: bool) -> tuple[str, ...]:
    """Turns promptfoo's checks for a text into keys, and refuses its other checks. Any other key stays as it is."""
    match = _CHECK.fullmatch(key)
    if not match:
        return (key,)
    kind, value = match[1], (match[2] or "").strip()
    known = _CHECK_TYPES.fullmatch(kind) or (in_own_column and _WORDLIKE_TYPES.fullmatch(kind))
    if not known or not (value or re.match("(not-)?(is|contains)-", kind)):
        return (key,)
    if kind in ("equals", "contains", "icontains"):
        return (value,)
    if kind in ("contains-any", "icontains-any"):
        return tuple(filter(None, map(str.strip, value.split(","))))
    raise InputError(
        f"{place}: the key is promptfoo's check “{kind}”, which cannot be graded here. "
        "Write the right answer in its place, or leave it empty to have the question judged."
    )


def written_keys(table: FileTable, entries: list[DraftQuestion], notes: ReadingNotes) -> list[str]:
    keys = _with_points(table, entries, [_joined(entry.keys) for entry in entries])
    given = [key for key in keys if key]
    letters = [key for key in given if _LETTER.fullmatch(key)]
    if len(letters) >= 10 and len(set(letters)) == 1:
        notes.add(f"The right choice is always {letters[0]}, so a model that favours that letter will look good.")
    for entry, key in zip(entries, keys, strict=True):
        if given and not key:
            notes.add("A question has no key, so it is not graded.", entry.place)
        elif _is_sentence(key):
            notes.add("A key is a long text, so a reply that words it otherwise cannot be marked right.", entry.place)
        elif "\n(B) " in entry.parts[-1] and len(letters) > 0.9 * len(given) and not _names_a_line(key, entry):
            notes.add("A key is not the letter of one of its question's choices.", entry.place)
    return keys


def _joined(alternatives: tuple[str, ...]) -> str:
    if len(alternatives) == 1:
        return alternatives[0]
    return " | ".join(key.replace(" | ", "|") for key in alternatives)


def _is_sentence(key: str) -> bool:
    if "####" in key or "\\boxed" in key or "\\fbox" in key:
        return False
    return len(re.findall(r"(?<!\S)[^\W\d]{2,}", key[:500].partition(" | ")[0])) >= _SENTENCE_WORDS


def _names_a_line(key: str, entry: DraftQuestion) -> bool:
    return bool(entry.choices.texts) or f"\n{key} " in entry.parts[-1]


def _with_points(table: FileTable, entries: list[DraftQuestion], keys: list[str]) -> list[str]:
    """Gives decimal keys a point, which is what marking reads, and refuses those that could mean two things."""
    if table.decimal_mark == "point":
        return [re.sub(r"^(-?\d+)\.0$", r"\1", key) for key in keys]
    keys = keys.copy()
    numbers = {index: number for index, number in enumerate(map(_NUMBER.fullmatch, keys)) if number}
    fits = {index: (bool(_POINT.fullmatch(n[2])), bool(_COMMA.fullmatch(n[2]))) for index, n in numbers.items()}
    points, commas = (True, False) in fits.values(), (False, True) in fits.values()
    unsettled = points == commas and (commas or table.decimal_mark == "unknown")
    # Outside a semicolon file 2,3 may be a list, unless a key such as 0,5 or 2,50 € shows the file's habit.
    decimal_commas = table.decimal_mark == "unknown" or any(
        fits[index] == (False, True) and re.search(r"^0,|,0|[.\s%€$£]", keys[index]) for index in fits
    )
    for index, (point, comma) in fits.items():
        before, digits, after = numbers[index].groups()
        if point != comma or (comma and commas):
            digits = "".join(digits.split())
        if point and comma and unsettled and re.search("[.,]", digits):
            whole, decimal = re.sub("[.,]", "", digits), digits.replace(",", ".")
            problem = f"could have a decimal mark or a thousands separator. Write {whole} or {decimal}0"
        elif comma and not point and not decimal_commas:
            decimal, listed = digits.replace(".", "").replace(",", "."), digits.replace(",", ", ")
            problem = f"could be a decimal or a list. Write {decimal} or {listed}"
        else:
            if comma and commas:
                digits = digits.replace(".", "").replace(",", ".")
            if point or comma:
                digits = digits.removesuffix(".0")
            keys[index] = before + digits + after
            continue
        raise InputError(f"{table.name}, {entries[index].place}: the key “{keys[index]}” {problem}.")
    return keys
