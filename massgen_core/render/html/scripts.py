"""Packs an ES module, with all that it imports, into one script that a page can carry.

The modules import each other by their relative paths, and the browser runs them as they are written. `link.js` gives
each a `data:` address in place of its path. That takes no request and no build step, so it serves alike for an exported
file, a phone and a Streamlit component, whose page has loaded too far to be given an import map. A module has the same
address in every script, so the parts of one page share it.
"""

import re
from functools import cache
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

_LINK = Path(__file__).with_name("assets") / "js" / "link.js"
_IMPORT = re.compile(r'^(import (?:[^"]+ from )?")(\.[^"]+)', re.MULTILINE)


@cache
def packed_script(entry: Path) -> Markup:
    """Returns a JavaScript expression that runs the module `entry`, and whose value is a promise of its exports."""
    modules: dict[Path, list[str | int]] = {}

    def number_of(path: Path) -> int:
        if path not in modules:
            source, pieces, done = path.read_text(encoding="utf-8"), list[str | int](), 0
            for found in _IMPORT.finditer(source):
                pieces += [source[done : found.end(1)], number_of((path.parent / found[2]).resolve())]
                done = found.end()
            modules[path] = [*pieces, f"{source[done:]}//# sourceURL={path.name}"]
        return list(modules).index(path)

    number_of(entry.resolve())
    return Markup(f"({_LINK.read_text(encoding='utf-8')})({htmlsafe_json_dumps(list(modules.values()))})")
