"""Works out the changes between two renderings, for a socket or an exported replay. `patches.js` applies them.

A part that has changed only in places is sent as a list:

    [length to keep, text that follows]          for text
    [length to keep, {index or key: change}]     for a list or a dict
    [the whole list]                             since a bare list would be taken for one of those
"""

from typing import Any

from rapidfuzz.distance import Prefix

from massgen_core.render.html.drawing import Parts

_WORTH_KEEPING = 100


def changes(before: Parts, now: Parts) -> Parts:
    """Returns the change to each part that differs."""
    if before.get("frame") != now.get("frame"):
        before = {}  # a new frame empties every slot
    return _changed_keys(before, now)


def _change(old: Any, new: Any) -> Any:
    if isinstance(old, str) and isinstance(new, str):
        return _change_of_text(old, new)
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        return [0, _changed_keys(old, new)]
    if isinstance(old, list) and isinstance(new, list):
        kept = min(len(old), len(new))
        changed = {at: _change(None, new[at]) for at in range(kept, len(new))}
        if old[:kept] != new[:kept]:
            changed |= {at: _change(old[at], new[at]) for at in range(kept) if old[at] != new[at]}
        return [kept, changed]
    return [new] if isinstance(new, list | tuple) else new


def _change_of_text(old: str, new: str) -> str | list[int | str]:
    shared = Prefix.similarity(old, new)
    if shared <= _WORTH_KEEPING:
        return new
    length_in_javascript = len(new[:shared].encode("utf-16-le", "surrogatepass")) // 2
    return [length_in_javascript, new[shared:]]


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _change(old.get(key), value)
        for key, value in new.items()
        if key not in old or (old[key] is not value and old[key] != value)
    }
