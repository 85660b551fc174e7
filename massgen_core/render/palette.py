"""The colours of `base.css`, for what is not drawn by a style sheet: Plotly's figures and PowerPoint."""

import re
from pathlib import Path

_SHEET = Path(__file__).with_name("html") / "assets" / "base.css"
_PAIRS = re.findall(r"--mg-([\w-]+): light-dark\((#\w{6}), (#\w{6})\)", _SHEET.read_text(encoding="utf-8"))

LIGHT_COLOURS: dict[str, str] = {name: light for name, light, _ in _PAIRS}
DARK_COLOURS: dict[str, str] = {name: dark for name, _, dark in _PAIRS}
