"""A study of 1,000 three-agent runs, from the command line, against a model that takes 1 s a call."""

import json
import subprocess
import time

from benchmarks.bench import MASSGEN, Bench, memory_mb

_RUNS = 1000


def measure(bench: Bench) -> None:
    questions, record = bench.folder / "questions.csv", bench.folder / "record.json"
    questions.write_text("question,answer\n" + "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(_RUNS)))
    command = [*MASSGEN, "compare", "--config", str(bench.team("steady", 3)), "--questions", str(questions), "--json"]
    began, peak_mb = time.time(), 0.0
    with record.open("w") as out, subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL, text=True) as study:
        while study.poll() is None:
            peak_mb = max(peak_mb, memory_mb(study))
            time.sleep(0.25)
    mix = json.loads(record.read_text())["mixes"][0]
    assert (mix["runs"], mix["failed"], len(bench.calls())) == (_RUNS, 0, 7 * _RUNS)
    bench.report(f"A study of {_RUNS:,} three-agent runs, start to exit", time.time() - began, 180, " s")
    bench.report("  its memory, at most", peak_mb, 1000, " MB")
