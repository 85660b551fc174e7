"""The real dashboard, in which a test can make some of our methods fail, wait or be slow."""

import os
import sys
import time
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from pkgutil import resolve_name

COMMAND = (sys.executable, "-P", __file__)
METHODS = (
    "dashboard.live.followers:Follower.now",
    "dashboard.live.conversation:_Conversation.render",
    "massgen_core.reports.drafts:Draft.save",
    "massgen_core.store.runs:Store.entries",
    "massgen_core.store.runs:Store.is_live",
    "massgen_core.store.runs:Store.summaries",
    "massgen_core.store.studies:Studies.rows",
    "massgen_core.render.html.run_parts:RunView.parts",
)
PRIVATE = "something that the person typed"

_SLOW_S = 2


@contextmanager
def rigged(method, how):
    """`how` is "fails", "waits" or "is slow". Gives a function that counts the calls that have met it."""
    switch = _switch(method, how)
    switch.parent.mkdir(parents=True, exist_ok=True)
    calls = switch.with_name(f"{switch.name}, calls")
    calls.write_text("")
    switch.touch()
    try:
        yield lambda: len(calls.read_text())
    finally:
        switch.unlink()


def _switch(method, how):
    return Path(os.environ["MASSGEN_HOME"]).with_name("switches") / f"{method} {how}"


def _is_on(method, how):
    switch = _switch(method, how)
    if not switch.exists():
        return False
    with switch.with_name(f"{switch.name}, calls").open("a") as calls:
        calls.write(".")
    return True


def _rig(address):
    owner, _, name = address.rpartition(".")
    method, real = address.partition(":")[2], resolve_name(address)

    @wraps(real)
    def stand_in(*args, **kwargs):
        if _is_on(method, "fails"):
            raise ZeroDivisionError(PRIVATE)
        if _is_on(method, "is slow"):
            time.sleep(_SLOW_S)
        if _is_on(method, "waits"):
            while _switch(method, "waits").exists():
                time.sleep(0.02)
        return real(*args, **kwargs)

    setattr(resolve_name(owner), name, stand_in)


if __name__ == "__main__":
    from dashboard.__main__ import main

    for each in METHODS:
        _rig(each)
    sys.argv[1:] = ["--server.headless=true", f"--server.port={sys.argv[1]}"]
    main()
