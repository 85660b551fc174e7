"""Which words are units, and whether two numbers with units are the same amount, as Pint converts them."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

from massgen_core.grading.numbers import Number
from massgen_core.text.sentences import words_of

_MONEY = ("dollar = [dollars] = USD", "cent = dollar / 100", "euro = [euros] = EUR", "GBP = [sterling]", "yen = [yens]")
_SIGNS = {"$": "dollar", "€": "euro", "£": "GBP", "¥": "yen"}
_VAGUE = {"pound", "degree", "°", "c", "f", "unit"}
"""Words that Pint knows in one of their senses."""
_CHANGES_THE_NUMBER = re.compile(
    r"(?:dozen|hundred|thousand|\w*illion|lakh|lac|crore|gross|grand|score|third|fold)s?|half|halves"
    r"|mil|mill(?:on|i[ao]rd)\w*|milh\w+|mio|mrd|[mbt]n|(?:four|fif|six|seven|eigh|nin|ten|\w+dred|\w+sand)ths?"
    r"|squared|cubed|factorial|plus|minus|less|[ap]m|bce?|bps|basis",
    re.IGNORECASE,
)
_ALSO_A_MULTIPLIER = {
    "k": "kelvin",
    "m": r"met(?:er|re)|mol|\b[kcm]m\b",
    "b": "byte",
    "t": "tesla|ton",
    "G": "gauss",
    "MM": "millimet",
}
"""The letters that can be a unit or a multiplier, each with how a question shows that it means the unit."""


def is_a_unit(word: str, context: str) -> bool:
    """Whether the word after a number only says what is counted. `context` is the question and the key."""
    if _CHANGES_THE_NUMBER.fullmatch(re.split("[ /]", word)[0]):
        return False
    if re.fullmatch("(?i)(?:pair|couple|quarter|ten)s?", word):
        return f"many {word.lower()}" in context.lower()
    if sign := _ALSO_A_MULTIPLIER.get(word) or _ALSO_A_MULTIPLIER.get(word.lower()):
        return bool(re.search(rf"(?i:{sign})|(?:\d| in) ?{word}\b", context))
    is_plural = re.match(r"\w{3,}s\b", word)
    if is_plural or word in _SIGNS or word.startswith("°") or set(words_of(word)) <= set(words_of(context)):
        return True
    import pint

    for spelling in (word, word.lower()):
        with suppress(pint.PintError, ValueError):
            return not _registry().Unit(spelling).dimensionless
    return False


def same_amount(given: Number, given_unit: str, key: Number, key_unit: str) -> bool | None:
    """Whether two numbers with units are the same amount, or `None` if we cannot tell. A missing unit fits any."""
    given_unit, key_unit = (_SIGNS.get(unit.strip(), unit) for unit in (given_unit, key_unit))
    equal = given.compared(key)
    if not given_unit or not key_unit or given_unit.removesuffix("s") == key_unit.removesuffix("s"):
        return equal
    import pint  # takes a second, and few studies need it

    words = {unit.lower().removesuffix("s") for unit in (given_unit, key_unit)}
    try:
        converted = _registry().Quantity(given.value, given_unit).m_as(key_unit)
        return given._replace(value=Fraction(converted)).compared(key)
    except pint.DimensionalityError:
        if not words & _VAGUE:
            return False
    except (pint.PintError, ValueError):
        if len(words) == 1:
            return equal
    return False if equal is False else None


def differ_in_size(unit: str, other: str) -> bool:
    """Whether both measure the same thing on different scales, as minutes and hours do."""
    words = {each.lower().removesuffix("s") for each in (unit, other)}
    if len(words) == 1 or not all(map(str.isalpha, words)) or words & _VAGUE:
        return False
    import pint

    with suppress(pint.PintError, ValueError):
        return bool(_registry().Quantity(1, unit).m_as(other) != 1)
    return False


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _MONEY:
        registry.define(definition)
    return registry
