"""Times the keyless teams on real models, and turns stored runs into the recordings that ship with the product.

python -m benchmarks.local_team                 runs the default team on each line of prompts.txt, and reports
python -m benchmarks.local_team ID ...          reports on stored runs
python -m benchmarks.local_team --lines ID ...  prints each text with its author's line and reason, for labelling
python -m benchmarks.local_team --record ID ... adds those runs to the recordings, in that order
"""

import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from massgen_core import events as ev
from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.runtime.launch import new_run_id
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.transfer.portable import dump_portable
from massgen_core.transfer.recordings import RECORDED

PROMPTS = Path(__file__).with_name("prompts.txt").read_text(encoding="utf-8").splitlines()
_LEAK = re.compile(r"</?\w*answer|\b[Aa]nswer [A-C]\b|</?position|</?because|label=|\b(VOTE|REASON|IMPROVE):")


def report(store: Store, run_id: str) -> None:
    entries = store.entries(run_id)
    record = run_record(store.state(run_id))
    first_words = next(entry for entry in entries if isinstance(entry.event, ev.TextStreamed))
    marks = [entry for entry in entries if isinstance(entry.event, ev.RunStarted | ev.StepStarted | ev.RunEnded)]
    seconds: Counter[str] = Counter()
    for began, ended in pairwise(marks):
        part = began.event.kind if isinstance(began.event, ev.StepStarted) else "loading"
        seconds[part] += round(ended.at - began.at)
    answers = [answer.text for answer in record.answers] + [record.final_answer or ""]
    texts = answers + [vote.reason for vote in record.votes]
    print(f"{run_id}  {record.prompt}")
    print(f"  first words after {first_words.at - entries[0].at:.0f} s; {seconds.total()} s in all: {dict(seconds)}")
    print(f"  words: {[len(text.split()) for text in answers]}; decided by: {record.decided_by}")
    print(f"  cut off: {sum(answer.hit_length_limit for answer in record.answers)}")
    print(f"  showing a label or tag: {sum(bool(_LEAK.search(text)) for text in texts)} of {len(texts)}", flush=True)


def print_lines(store: Store, run_id: str) -> None:
    record = run_record(store.state(run_id))
    print(f"# {run_id}: {record.prompt}")
    for each in record.answers:
        print(f"## {each.agent}, version {each.version}\n{each.text}\nLINE: {each.position}\nREASON: {each.because}\n")
    if record.presenter:
        print(f"## {record.presenter}, final\n{record.final_answer}\nLINE: {record.final_position}\n")


def record(store: Store, run_ids: list[str]) -> None:
    """Only the id, the mark of an example and the models' progress differ from the run."""
    last = max((int(path.stem) for path in RECORDED.glob("*.json")), default=0)
    for number, run_id in enumerate(run_ids, last + 1):
        first, *rest = store.entries(run_id)
        start = first.event.model_copy(update={"run_id": new_run_id(), "example": True})
        entries = [ev.Entry(first.at, start), *(e for e in rest if not isinstance(e.event, ev.ModelProgressed))]
        portable = dump_portable(entries, notes=notes_on(store, run_id), inquiries=store.inquiries(run_id))
        (RECORDED / f"{number}.json").write_text(portable, encoding="utf-8")


def main(arguments: list[str]) -> None:
    with Store() as store:
        if arguments[:1] == ["--record"]:
            record(store, arguments[1:])
            return
        if arguments[:1] == ["--lines"]:
            for run_id in arguments[1:]:
                print_lines(store, run_id)
            return
        for run_id in arguments or (run(prompt).id for prompt in PROMPTS):
            report(store, run_id)


if __name__ == "__main__":
    main(sys.argv[1:])
