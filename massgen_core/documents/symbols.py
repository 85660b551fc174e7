"""Turns text in the Symbol and Wingdings fonts into Unicode. Office stores the μ of 5 μg as an m in such a font."""

import re

from massgen_core.documents.document import Gaps

_LATIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIKLMNOPQRSTUWXYZ"
_GREEK = "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ"
_UNCHANGED = "0123456789!#%&()+,./:;<=>?[]_{|}"
_FONTS = {
    "symbol": (
        f"{_LATIN}{_UNCHANGED}-\xa3\xa5\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xde\xe5",
        f"{_GREEK}{_UNCHANGED}−≤∞←↑→↓°±≥×•÷≠≈®©™√⇒∑",
    ),
    "wingdings": ("JLloqx\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹●☐☐☒▪☐➢←→→✗✓☒☑"),
    "wingdings 2": ("OPQRST\xa3", "✗✓☒☑☒☒☐"),
}
_CHARACTERS = {font: dict(zip(f" {places}", f" {shown}", strict=True)) for font, (places, shown) in _FONTS.items()}
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_NEEDS_NO_CARET = re.compile(r"[\d\s,+−*†‡®™°()[\]-]*|(st|nd|rd|th)\s*")


def in_unicode(text: str, font: str, gaps: Gaps) -> str:
    """The text as `font` shows it. A character's code in the font counts from 0, or from F000 in the private area."""
    known = _CHARACTERS.get(font.lower())

    def shown(letter: str) -> str:
        page, place = divmod(ord(letter), 0x100)
        if page == 0xF0 or (known and page == 0):
            return (known or {}).get(chr(place)) or gaps.mark("symbol")
        return letter

    return "".join(map(shown, text)) if known or max(text, default="") >= "\uf000" else text


def raised(text: str) -> str:
    """Superscript text, written so that 10⁶ is not read as 106, nor 2ⁿ as 2n."""
    if _NEEDS_NO_CARET.fullmatch(text):
        return text.translate(_RAISED)
    return text.replace(text.strip(), f"^({text.strip()})")
