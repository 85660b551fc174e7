"""How well an analyst reads: the exam, the runs whose positions and ideas are known, real councils and stored runs.

python -m benchmarks.analyst (--team FILE | --replies FOLDER) [--half report|tune] [--councils FILE] [RUN_ID ...]

With `--team`, that team's first model reads. With `--replies`, a model that cannot be called reads by hand-over: each
prompt is written to FOLDER as NAME.prompt.txt, and its reply is taken from NAME.reply.txt. Run it again until nothing
waits, since a step's prompt depends on the reply to the step before.

`--report` scores the labelled runs, and prints every credit with its sentences. `--keep` stores the notes on the stored
runs as model-labelled, in place of any that they have.
"""

import asyncio
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.analyst_credits import credits_in_words
from benchmarks.analyst_exam import sit
from benchmarks.hand_over import HandOver
from benchmarks.labelled_runs import FOLDER, LabelledRun, councils_in
from benchmarks.reading_scores import score, summary
from massgen_core.analysis.notes import MODEL_LABELLED, Notes
from massgen_core.analysis.reading import reading_of
from massgen_core.analyst.exam_results import keep_result
from massgen_core.analyst.orders import own_analyst, prepare_reading
from massgen_core.analyst.reader import RunReader
from massgen_core.config.loading import load_config
from massgen_core.config.schema import Agent, Backend
from massgen_core.events import Entry, TotalUsage
from massgen_core.runtime.host import Runtime
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store
from tests.support.loopback import Loopback

_BY_HAND_OVER = "by-hand-over"


async def read(runs: dict[str, list[Entry]], analyst: Agent, store: Store) -> dict[str, Notes]:
    notes = {}
    async with Runtime(store) as runtime:
        for name, entries in runs.items():
            reader = await RunReader.begin(runtime, prepare_reading(store, [store.add(entries)], analyst=analyst))
            notes[name] = await reader.finish()
    return notes


def report(store: Store, notes: dict[str, Notes], labelled: list[LabelledRun]) -> None:
    for name, its_notes in notes.items():
        print(f"\n# {name}: {its_notes.trouble or its_notes.status}\n{credits_in_words(store.state(name), its_notes)}")
    total: Counter[str] = Counter()
    for run in labelled:
        state = store.state(run.name)
        total += (counts := score(run, state, reading_of(state, notes[run.name])))
        print(f"{run.name}: {summary(counts)}")
    if labelled:
        print(f"In all: {summary(total)}")


def keep(run_id: str, notes: Notes) -> None:
    with Store() as store:
        StoredReading(store, run_id).keep(notes.model_copy(update={"analyst": MODEL_LABELLED, "usage": TotalUsage()}))
    print(f"Stored the notes on {run_id} as {MODEL_LABELLED}.")


def main(options: Namespace) -> None:
    halves = options.half or ([] if options.run_ids or options.councils else ["report"])
    labelled = [LabelledRun.read(path) for half in halves for path in sorted((FOLDER / half).glob("*.json"))]
    councils = councils_in(options.councils) if options.councils else []
    runs = {run.name: run.entries(run.name) for run in (*labelled, *councils)}
    for run_id in options.run_ids:
        with Store() as own:
            runs[run_id] = own.entries(own.state(run_id).start.run_id)
    with ExitStack() as held:
        store = held.enter_context(Store(Path(held.enter_context(TemporaryDirectory()))))
        if options.team:
            analyst, waiting = own_analyst(load_config(options.team).team.agents[0].backend), set()
        else:
            hand_over = HandOver(options.replies)
            server, waiting = held.enter_context(Loopback(hand_over)), hand_over.waiting
            analyst = own_analyst(Backend(type="chatcompletion", base_url=server.url, model=_BY_HAND_OVER))
            server.in_exam[_BY_HAND_OVER] = hand_over
        has_passed, how_it_went = asyncio.run(sit(analyst, store))
        keep_result(store, analyst.backend, [])  # so that the runs neither wait for the exam nor repeat it
        notes = asyncio.run(read(runs, analyst, store))
        if waiting:
            print("These prompts wait for a reply:", *sorted(waiting), sep="\n")
            return
        print(f"Nothing waits for a reply. {how_it_went}")
        if options.report or options.team:
            report(store, notes, labelled)
        for run_id in options.run_ids if options.keep else ():
            if notes[run_id].status != "done" or not has_passed:
                raise SystemExit(f"Nothing was stored for {run_id}: its analyst failed the exam, or did not finish.")
            keep(run_id, notes[run_id])


if __name__ == "__main__":
    parser = ArgumentParser(usage=__doc__)
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("--team")
    who.add_argument("--replies", type=Path)
    parser.add_argument("--half", action="append", choices=("report", "tune"))
    parser.add_argument("--councils", type=Path)
    parser.add_argument("--report", action="store_true")
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("run_ids", nargs="*")
    main(parser.parse_args())
