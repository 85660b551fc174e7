"""Measures the speed targets against a scripted model on loopback: `python -m benchmarks [PART ...]`."""

import sys

from benchmarks import (
    command_line,
    documents,
    endpoint,
    growth,
    live_pages,
    long_answers,
    notes,
    runaways,
    site,
    stored_pages,
    study,
    talks,
)
from benchmarks.bench import bench

PARTS = {
    "command": command_line.measure,
    "notes": notes.measure,
    "live": live_pages.measure,
    "talks": talks.measure,
    "stored": stored_pages.measure,
    "site": site.measure,
    "memory": live_pages.measure_memory,
    "growth": growth.measure,
    "runaways": runaways.measure,
    "long": long_answers.measure,
    "portable": long_answers.measure_portable,
    "study": study.measure,
    "serve": endpoint.measure,
    "documents": documents.measure,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no part called {unknown.pop()}. Choose from: {', '.join(PARTS)}.")
with bench() as running:
    for name in sys.argv[1:] or PARTS:
        running.fresh_home(name)
        running.calls()
        PARTS[name](running)
    print(f"Targets missed: {running.missed}")
