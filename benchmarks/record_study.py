"""Writes a finished study from your data folder as the recorded one: `python -m benchmarks.record_study ID`."""

import sys

from massgen_core.store.runs import Store
from massgen_core.studies.recording import FILE, as_recording

if __name__ == "__main__":
    with Store() as store:
        FILE.write_text(as_recording(store, sys.argv[1]), encoding="utf-8")
