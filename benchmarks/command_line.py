"""A run from the command line, beside a bare LiteLLM script. Each figure is a median of three."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.bench import MASSGEN, Bench

_IDEAL_S = 3
_TARGETS = {3: (1.10, 7, 27_000), 10: (1.25, 21, 190_000)}


def measure(bench: Bench) -> None:
    def timed(command: list[str]) -> tuple[float, float, int, int]:
        began = time.time()
        subprocess.run(command, check=True, capture_output=True)
        calls = bench.calls()
        if not calls:
            return time.time() - began, 0, 0, 0
        span_s = max(call.ended for call in calls) - calls[0].began
        return calls[0].began - began, span_s / _IDEAL_S, len(calls), sum(call.chars for call in calls)

    bench.report("massgen --help", median(timed([*MASSGEN, "--help"])[0] for _ in range(3)), 0.4, " s")
    starts = []
    for agents, (most_ratio, most_calls, most_chars) in _TARGETS.items():
        ours = [*MASSGEN, "--config", str(bench.team("steady", agents)), "Write something."]
        bare = [sys.executable, "-m", "benchmarks.bare", f"{bench.url}/v1", str(agents)]
        samples = [(*timed(ours), *timed(bare)) for _ in range(3)]
        starts += [(sample[0], sample[4]) for sample in samples]
        _, ratio, calls, chars, _, bare_ratio, _, _ = map(median, zip(*samples, strict=True))
        bench.report(f"{agents} agents: first request to last response, over the ideal 3 s", ratio, most_ratio)
        bench.report("  the bare script", bare_ratio)
        bench.report(f"{agents} agents: calls when all agree", calls, most_calls)
        bench.report(f"{agents} agents: prompt characters sent", chars, most_chars)
    start_s, bare_start_s = map(median, zip(*starts, strict=True))
    bench.report("Command start to first request, over both teams", start_s, round(bare_start_s + 0.5, 2), " s")
    bench.report("  the bare script", bare_start_s, unit=" s")
