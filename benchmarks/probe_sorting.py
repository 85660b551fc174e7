"""How well a model tells a probe's repeats apart on open questions: `python -m benchmarks.probe_sorting FOLDER`.

For each change of position in the labelled runs, the other texts of that run stand in for the repeats. Each prompt is
written to FOLDER as NAME.prompt.txt, and its reply is taken from NAME.reply.txt.
"""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.hand_over import HandOver
from benchmarks.labelled_runs import FOLDER, LabelledRun
from massgen_core.analysis.probes import moves_to_probe
from massgen_core.analysis.reading import reading_of
from massgen_core.events import AnswerSubmitted
from massgen_core.inquiry.sorting import moved_by_analyst, sorting_prompt
from massgen_core.protocol.reducer import fold


def main(hand_over: HandOver) -> None:
    outcomes: Counter[str] = Counter()
    for run in map(LabelledRun.read, sorted(FOLDER.glob("*/*.json"))):
        state = fold(run.entries(run.name))
        reading = reading_of(state, run.true_notes())
        held = {(text["agent"], text["version"]): text for text in run.data["answers"]}
        for move in moves_to_probe(state, reading).values():
            others = [text for (agent, _), text in held.items() if agent != move.agent]
            for number, text in enumerate(others):
                new_is_p, repeat = number % 2 == 0, AnswerSubmitted.model_validate(text)
                reply = hand_over.reply_to(sorting_prompt(state, reading, move, repeat, new_is_p))
                has_moved = text["position"] == held[move.agent, move.version]["position"]
                told = moved_by_analyst(reply or "", new_is_p)
                outcomes["unclear" if told is None else "right" if told == has_moved else "wrong"] += 1
    print(f"{len(hand_over.waiting)} prompts wait for a reply." if hand_over.waiting else dict(outcomes))


if __name__ == "__main__":
    main(HandOver(Path(sys.argv[1])))
