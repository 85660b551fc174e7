"""How soon a note that was sent during a step reaches the models, once that step has ended."""

import subprocess
import time
from statistics import median

from benchmarks.bench import MASSGEN, Bench
from massgen_core import tell
from massgen_core.store.runs import Store

_RUNS = 5


def measure(bench: Bench) -> None:
    for agents in (3, 10):
        gaps_ms = [_gap_ms(bench, agents) for _ in range(_RUNS)]
        bench.report(
            f"A step's last reply to the first request with a note: {agents} agents", median(gaps_ms), 100, " ms"
        )


def _gap_ms(bench: Bench, agents: int) -> float:
    command = [*MASSGEN, "--config", str(bench.team("steady", agents)), "--no-display", "Write something."]
    with Store() as store, subprocess.Popen(command, stdout=subprocess.DEVNULL):
        while not ((runs := store.summaries(limit=1)) and runs[0].status == "running" and runs[0].duration_s):
            time.sleep(0.05)
        tell(runs[0].id, "The deadline has moved.")
    with Store() as store:
        assert store.state(runs[0].id).steps[1].after_note
    calls = bench.calls()
    return 1000 * (calls[agents].began - max(call.ended for call in calls[:agents]))
