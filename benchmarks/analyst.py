"""How well a real analyst reads runs whose positions and ideas are known.

python -m benchmarks.analyst [HALF] [TEAM]

HALF is `report` (the default), on which nothing was tuned, or `tune`.
The first model of TEAM reads, by default Granite.
"""

import asyncio
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled_runs import FOLDER, LabelledRun
from benchmarks.reading_scores import score, summary
from massgen_core.analysis.reading import reading_of
from massgen_core.analyst.orders import own_analyst, prepare_reading
from massgen_core.analyst.reader import RunReader
from massgen_core.config.loading import load_config
from massgen_core.config.schema import Agent
from massgen_core.runtime.host import Runtime
from massgen_core.store.runs import Store


async def measure(store: Store, runs: list[LabelledRun], analyst: Agent) -> None:
    total: Counter[str] = Counter()
    async with Runtime(store) as runtime:
        for run in runs:
            state = store.add(run.entries(run.name))
            began = time.monotonic()
            reader = await RunReader.begin(runtime, prepare_reading(store, [state], analyst=analyst))
            notes = await reader.finish()
            counts = score(run, state, reading_of(state, notes))
            total += counts
            took = f"{notes.usage.calls} calls in {time.monotonic() - began:.0f} s"
            print(f"{run.name}: {notes.trouble or notes.status}, {took}\n  {summary(counts)}", flush=True)
    print(f"In all: {summary(total)}")


def main(half: str = "report", team: str | None = None) -> None:
    agents = load_config(team).team.agents
    backend = agents[0].backend if team else agents[-1].backend
    runs = [LabelledRun.read(path) for path in sorted((FOLDER / half).glob("*.json"))]
    with TemporaryDirectory() as folder, Store(Path(folder)) as store:
        asyncio.run(measure(store, runs, own_analyst(backend)))


if __name__ == "__main__":
    main(*sys.argv[1:])
