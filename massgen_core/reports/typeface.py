"""The typeface that slides and exported pages bring with them, so that they look and fit alike on every computer."""

from base64 import b64encode
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("assets") / "typeface"
_NOTICE = "/* Source Sans 3, copyright Adobe, under the SIL Open Font License 1.1: https://openfontlicense.org */"

FONT_FILES = {
    "normal": _FOLDER / "SourceSans3VF-Upright.ttf.woff2",
    "italic": _FOLDER / "SourceSans3VF-Italic.ttf.woff2",
}


@cache
def font_faces(route: str | None = None) -> str:
    """Gives the CSS that declares the typeface. It holds the files themselves, unless `route` serves them by style."""
    rules = [_NOTICE]
    for style, file in FONT_FILES.items():
        if route:
            address = f"{route}?style={style}"
        else:
            address = f"data:font/woff2;base64,{b64encode(file.read_bytes()).decode()}"
        face = f'font-family: "Source Sans"; font-style: {style}; font-weight: 200 900; font-display: swap'
        rules.append(f'@font-face {{ {face}; src: url("{address}"); }}')
    return "\n".join(rules) + "\n"
