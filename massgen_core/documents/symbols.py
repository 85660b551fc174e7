"""The common characters of the Symbol and Wingdings fonts, which Word stores by their place in the font."""

_LATIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIKLMNOPQRSTUWXYZ"
_GREEK = "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ"
_FONTS = {
    "symbol": dict(
        zip(
            f"{_LATIN} +-<=>\xa3\xa5\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xde\xe5",
            f"{_GREEK} +−<=>≤∞←↑→↓°±≥×•÷≠≈®©™√⇒∑",
            strict=True,
        )
    ),
    "wingdings": dict(zip("JLloqx\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹●☐☐☒▪☐➢←→→✗✓☒☑", strict=True)),
    "wingdings 2": dict(zip("OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
}


def character(font: str, code: int) -> str:
    """The Unicode character at that place in the font, or nothing if it is not known."""
    if font.lower() in _FONTS or code >> 8 == 0xF0:
        return _FONTS.get(font.lower(), {}).get(chr(code & 0xFF), "")
    return chr(code)
