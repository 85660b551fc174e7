"""How the work grows: the analyses with longer answers and more agents, and a live update as a run goes on."""

import gc
import time
from dataclasses import replace
from statistics import fmean, median

from benchmarks.bench import Bench
from benchmarks.model import ANSWER_CHARS, prose
from dashboard.live.patches import changes
from massgen_core import events as ev
from massgen_core import run
from massgen_core.analysis.replay import History
from massgen_core.charts.style import LIGHT
from massgen_core.protocol.reducer import fold
from massgen_core.store.log import Store
from massgen_core.web.run_parts import Parts, RunView

# Twice the growth of the text itself. It is our own line for "no faster than the job needs".
_SLACK = 2
_LONG_RUNS = 5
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
    updates = list(map(_updates_s, long))
    for kind, words in _KINDS.items():
        first_s, last_s = (median(each[kind, number] for each in updates) for number in (2, 10))
        bench.report(f"A live update for {words}, 10 agents: round 2", 1000 * first_s, unit=" ms")
        bench.report("  round 10, as a multiple", last_s / first_s, 1.25)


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


def _updates_s(entries: list[ev.Entry]) -> dict[tuple[str, int], float]:
    """The mean time to fold one event, render it and make the browser's message, by kind of event and round."""
    history, view, sent = History(), RunView(LIGHT), Parts()
    times: dict[tuple[str, int], list[float]] = {}
    for entry in entries:
        began = time.process_time()
        history.extend([entry])
        state = history.latest
        assert state
        parts = view.parts(state, replayed=False)
        changes(sent, parts)
        sent = parts
        if state.steps and state.steps[-1].kind != "present":
            times.setdefault((entry.event.type, state.steps[-1].round), []).append(time.process_time() - began)
    return {key: fmean(each) for key, each in times.items()}
