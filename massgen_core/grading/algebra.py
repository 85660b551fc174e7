"""Whether two formulas are equal, as math-verify sees it.

It runs in a process of its own, since it takes seconds to import and can work on one formula for ever, and only a
process can be stopped from any thread. Each line on that process's input is a pair of formulas, and is answered by a
line. It ends when its input closes.
"""

import json
import logging
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache, lru_cache

MOST_S = 10
_READY = "massgen: ready for formulas"
_LOCK = threading.Lock()


@lru_cache(maxsize=4096)
def same_formula(formula: str, key: str) -> bool | None:
    """Whether two TeX formulas are equal. `None` if either is not read in time, or may be the other, rounded."""
    with _LOCK:
        worker = _worker()
        assert worker.stdin and worker.stdout
        deadline = threading.Timer(MOST_S, worker.kill)
        deadline.start()
        with suppress(OSError):
            print(json.dumps([formula, key]), file=worker.stdin, flush=True)
        line = worker.stdout.readline()
        deadline.cancel()
        if not line:
            worker.communicate()
            _worker.cache_clear()
        return {"True": True, "False": False}.get(line.strip())


@cache
def _worker() -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", __file__]
    worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, errors="replace")
    if not any(line.endswith(f"{_READY}\n") for line in worker.stdout or ()):  # a library can print as it loads
        raise RuntimeError("math-verify could not be loaded")
    return worker


def _serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    import math_verify

    logging.disable()
    print(_READY, file=replies, flush=True)
    for line in sys.stdin:
        boxes = [f"\\boxed{{{each}}}" for each in json.loads(line)]
        given, key = (math_verify.parse(box, fallback_mode="no_fallback", parsing_timeout=None) for box in boxes)
        equal = math_verify.verify(key, given, float_rounding=12, timeout_seconds=None, allow_set_relation_comp=True)
        is_near = "." in line and math_verify.verify(key, given, float_rounding=1, timeout_seconds=None)
        is_known = given and key and (equal or not is_near)
        print(equal if is_known else None, file=replies, flush=True)


if __name__ == "__main__":
    _serve()
