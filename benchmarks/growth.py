"""How the work grows: the analyses with longer answers and more agents, and a live update as a run goes on."""

import gc
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from statistics import fmean, median

from benchmarks.bench import Bench
from benchmarks.model import ANSWER_CHARS, prose
from massgen_core import events as ev
from massgen_core import run
from massgen_core.analysis.replay import History
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.drawing import Parts
from massgen_core.render.html.patches import changes
from massgen_core.render.html.run_parts import RunView
from massgen_core.store.runs import Store

# Twice the growth of the text itself. It is our own line for "no faster than the job needs".
_SLACK = 2
_LONG_RUNS = 12
_KINDS = {"text_streamed": "streamed text", "vote_cast": "a vote", "answer_submitted": "a finished answer"}


def measure(bench: Bench) -> None:
    with Store() as store:
        five, fifty, *long = (
            store.entries(run(f"Write piece {number}.", bench.team("instant", agents, min_rounds=n, max_rounds=n)).id)
            for number, (agents, n) in enumerate([(5, 2), (50, 2), *[(10, 10)] * _LONG_RUNS])
        )
    usual_s = _analysis_s(five, ANSWER_CHARS)
    bench.report("Every analysis and chart of a run: 5 agents, 2 rounds", 1000 * usual_s, unit=" ms")
    bench.report(
        "  with answers 10 times as long, as a multiple", _analysis_s(five, 10 * ANSWER_CHARS) / usual_s, 10 * _SLACK
    )
    bench.report("  with 50 agents, as a multiple", _analysis_s(fifty, ANSWER_CHARS) / usual_s, 10 * _SLACK)
    gc.freeze()  # as the dashboard does
    times: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for early, late in zip(long[::2], long[1::2], strict=True):
        # In turns, so that the machine's changes of speed fall on both alike. No cache has seen either run's text.
        for pair in zip_longest(_updates_s(early, 2), _updates_s(late, 10)):
            for kind, number, took_s in filter(None, pair):
                times[kind, number].append(took_s)
    for kind, words in _KINDS.items():
        bench.report(f"A live update for {words}, 10 agents: round 2", 1000 * fmean(times[kind, 2]), unit=" ms")
        bench.report("  round 10, as a multiple", fmean(times[kind, 10]) / fmean(times[kind, 2]), 1.25)


def _analysis_s(entries: list[ev.Entry], chars: int) -> float:
    samples = []
    for sample in range(3):  # new texts each time, or the caches would answer
        firsts: list[str] = []
        rewritten = []
        for entry in entries:
            if isinstance(event := entry.event, ev.AnswerSubmitted | ev.FinalAnswerGiven):
                is_first = getattr(event, "version", 0) == 1
                text = prose((sample, entry.at, chars), chars, "" if is_first else " ".join(firsts))
                firsts += [text] * is_first
                event = event.model_copy(update={"text": text})
            rewritten.append(replace(entry, event=event))
        state, began = fold(rewritten), time.process_time()
        RunView(LIGHT).parts(state, replayed=False)
        samples.append(time.process_time() - began)
    return median(samples)


def _updates_s(entries: list[ev.Entry], number: int) -> Iterator[tuple[str, int, float]]:
    """For each event of that round, the time to fold it, render it and make the browser's message."""
    history, view, sent = History(), RunView(LIGHT), Parts()
    for entry in entries:
        began = time.process_time()
        history.extend([entry])
        state = history.latest
        assert state
        parts = view.parts(state, replayed=False)
        json.dumps(changes(sent, parts))
        sent = parts
        if state.winner or (state.steps and state.steps[-1].round > number):
            return
        if state.steps and state.steps[-1].round == number:
            yield entry.event.type, number, time.process_time() - began
