"""The two typefaces that slides and exported pages bring with them, so that they look alike on every computer.

They are the ones that Streamlit serves to the dashboard, under the same names. `base.css` says which is used where.
"""

from base64 import b64encode
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("assets") / "typeface"
_NOTICE = "/* Source Sans 3 and Source Serif 4, copyright Adobe, under the SIL Open Font License 1.1 */"
_FACES = {
    "SourceSans3VF-Upright.ttf.woff2": ("Source Sans", "normal", "200 900"),
    "SourceSans3VF-Italic.ttf.woff2": ("Source Sans", "italic", "200 900"),
    "SourceSerif4-Regular.ttf.woff2": ("Source Serif", "normal", "400"),
    "SourceSerif4-Bold.ttf.woff2": ("Source Serif", "normal", "700"),
    "SourceSerif4-It.ttf.woff2": ("Source Serif", "italic", "400"),
}

FONT_FILES = {name: _FOLDER / name for name in _FACES}
FONT_LICENCE = _FOLDER / "LICENSE.md"


@cache
def font_faces(prefix: str | None = None) -> str:
    """Gives the CSS that declares the typefaces. It holds the files, unless each is found at `prefix` and its name."""
    rules = [_NOTICE]
    for name, (family, style, weight) in _FACES.items():
        if prefix is None:
            address = f"data:font/woff2;base64,{b64encode(FONT_FILES[name].read_bytes()).decode()}"
        else:
            address = prefix + name
        face = f'font-family: "{family}"; font-style: {style}; font-weight: {weight}; font-display: swap'
        rules.append(f'@font-face {{ {face}; src: url("{address}"); }}')
    return "\n".join(rules) + "\n"
