"""The keys that a tab has lent to a run, so that its sockets and its slides, which know no tab, can call models too.

They are only in memory, and go after some hours without use, or when a key is forgotten in any tab.
"""

import time
from collections.abc import Mapping

_KEPT_S = 3 * 3600

_lent: dict[str, tuple[float, dict[str, str]]] = {}


def lend(run_id: str, keys: Mapping[str, str]) -> None:
    if keys:
        _lent[run_id] = (time.monotonic(), lent_to(run_id) | dict(keys))


def lent_to(run_id: str) -> dict[str, str]:
    for each, (since, _) in list(_lent.items()):
        if time.monotonic() - since > _KEPT_S:
            _lent.pop(each, None)
    return dict(_lent.get(run_id, (0, {}))[1])


def take_back_all() -> None:
    _lent.clear()
