"""A run from the command line, beside a bare LiteLLM script. Each figure is a median."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.bench import MASSGEN, Bench

_IDEAL_S = 3
_PROMPT = "Write something."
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
    for agents, (most_ratio, most_calls, most_chars) in _TARGETS.items():
        ours = [*MASSGEN, "--config", str(bench.team("steady", agents)), _PROMPT]
        bare = [sys.executable, "-m", "benchmarks.bare", f"{bench.url}/v1", str(agents)]
        samples = [(*timed(ours), *timed(bare)) for _ in range(3)]
        _, ratio, calls, chars, _, bare_ratio, _, _ = map(median, zip(*samples, strict=True))
        bench.report(f"{agents} agents: first request to last response, over the ideal 3 s", ratio, most_ratio)
        bench.report("  the bare script", bare_ratio)
        bench.report(f"{agents} agents: calls when all agree", calls, most_calls)
        bench.report(f"{agents} agents: prompt characters sent", chars, most_chars)
    start_s, bare_start_s = map(median, zip(*(_starts_s(bench) for _ in range(5)), strict=True))
    bench.report("Command start to first request", start_s, round(bare_start_s + 0.5, 2), " s")
    bench.report("  the bare script", bare_start_s, unit=" s")


def _starts_s(bench: Bench) -> list[float]:
    """Both at once, with a core each, since the machine's speed changes by more than the target allows."""
    ours = [*MASSGEN, "--config", str(bench.team("instant", 3)), "--no-display", _PROMPT]
    bare = [sys.executable, "-m", "benchmarks.bare", f"{bench.url}/v1", "3"]
    began = time.time()
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in (ours, bare)]:
        assert process.wait() == 0
    calls = bench.calls()
    bare_first = min(call.began for call in calls if call.chars == len(_PROMPT))
    # Our first request is the shortest of the others, since it also asks for a position, and shows no answer.
    ours_first = min((call.chars, call.began) for call in calls if call.chars > len(_PROMPT))[1]
    return [ours_first - began, bare_first - began]
