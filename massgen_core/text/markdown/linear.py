"""A formula on one line, in plain characters, for where nothing can be typeset: x² ≤ (a + b)/2."""

import re
from xml.etree.ElementTree import Element, fromstring

from massgen_core.text.markdown.mathml import typeset

_RAISED = dict(zip("0123456789+−=()ni′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ′", strict=True))
_LOWERED = dict(zip("0123456789+−=()ijkn", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ᵢⱼₖₙ", strict=True))
_ROOTS = {"3": "∛", "4": "∜"}
_SPACED = "=≠<>≤≥≈≡+×±→⇒⇔⟹⟺↦∈∉⊂⊆∪∩"
_GROUPS = ("math", "mrow", "mstyle", "mpadded", "mtd", "mtr")
_OPENS, _CLOSES = "\1", "\2"
"""The marks around a fraction. They become brackets unless it stands alone, since 1/2x would be misread."""
_FREE_FRACTION = re.compile(rf"(?<![^\s(]){_OPENS}([^{_OPENS}{_CLOSES}]*){_CLOSES}(?=$|\)|[,.]?\s*$|\s+[{_SPACED}])")
_ATOM = re.compile(r"[\d.]+|[^\W\d]")


class _NotLinearError(Exception):
    """The formula would be misread if it were written on one line."""


def on_one_line(tex: str) -> str | None:
    """Writes TeX in plain characters, with a line for each aligned row. `None` means that it cannot be done."""
    mathml = typeset(tex, "block")
    if mathml is None:
        return None
    try:
        text = _as_text(fromstring(mathml))
    except _NotLinearError:
        return None
    text = _FREE_FRACTION.sub(r"\1", text).replace(_OPENS, "(").replace(_CLOSES, ")")
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())


def _as_text(element: Element) -> str:
    parts = [_as_text(child) for child in element]
    match element.tag:
        case "mi" | "mn" | "mtext":
            return element.text or ""
        case "mo":
            return _operator(element.text or "")
        case "mspace":
            return " "
        case "mfrac" if element.get("linethickness") != "0":
            return f"{_OPENS}{_grouped(parts[0])}/{_grouped(parts[1])}{_CLOSES}"
        case "msqrt":
            return f"√({''.join(parts)})"
        case "mroot" if parts[1] in _ROOTS:
            return f"{_ROOTS[parts[1]]}({parts[0]})"
        case "msup" | "msub" | "msubsup" | "munder" | "munderover":
            return _with_scripts(element, parts)
        case "menclose" if element.get("notation") == "box":
            return "".join(parts)
        case "mtable" if element.get("displaystyle"):
            return "\n".join(parts)
        case tag if tag in _GROUPS:
            return "".join(parts)
    raise _NotLinearError


def _operator(sign: str) -> str:
    if (sign and sign in _SPACED) or (len(sign) > 1 and sign.isalpha()):
        return f" {sign} "
    return ", " if sign == "," else sign


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ATOM.fullmatch(text) else f"({text})"


def _with_scripts(element: Element, parts: list[str]) -> str:
    base, *scripts = parts
    if element[0].tag != "mo" and not (len(element[0]) and element[0][-1].tag == "mo"):
        base = _grouped(base)
    if element.tag == "msup":
        return base + _script(scripts[0], _RAISED, "^")
    text = base.rstrip() + _script(scripts[0], _LOWERED, "_")
    if len(scripts) == 2:
        text += _script(scripts[1], _RAISED, "^")
    return f"{text} " if element.tag.startswith("munder") else text


def _script(text: str, small: dict[str, str], sign: str) -> str:
    tight = text.replace(" ", "")
    if all(character in small for character in tight):
        return "".join(small[character] for character in tight)
    return f"{sign}({tight})"
