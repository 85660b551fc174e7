"""A number as Excel shows it under a number format."""

import re
from functools import cache, lru_cache

from xlfmt import format_value

_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*\]|[_*].')


@lru_cache(maxsize=20_000)  # formatting is most of the time that a sheet takes, and its dates and prices recur
def shown(number: float, number_format: str, counts_from_1904: bool = False) -> str:
    plain = f"{number:.15g}"
    if number_format.lower() in ("general", "@"):
        return plain  # Excel shows as many digits as the column has room for
    try:
        text = str(format_value(number, _unambiguous(number_format), counts_from_1904)).strip()
    except (ValueError, ArithmeticError):
        return plain
    if text.startswith("##"):  # Excel's mark for a value that its format cannot show, such as a negative date
        return plain
    if number < 0 and "[" in number_format and text == shown(-number, number_format, counts_from_1904):
        return text and f"-{text}"  # only its colour says that it is negative
    return text


@cache
def _unambiguous(number_format: str) -> str:
    """Replaces a format for a date in figures with ISO 8601, since 03/04/25 differs between London and Boston."""
    codes = _LITERALS.sub("", number_format).lower()
    if "d" in codes and "m" in codes and "mmm" not in codes:
        return "yyyy-mm-dd" + (" hh:mm" if "h" in codes else "") + (":ss" if "s" in codes else "")
    return number_format
