"""Answers that never end: how the work of reading them grows with 10 times the text, and that their page shows."""

import gc
import random
import time
from statistics import fmean

from benchmarks.bench import Bench, wait_until_idle
from benchmarks.live_pages import chromium, new_tab
from benchmarks.stored_pages import WHOLE_RUN, until
from benchmarks.texts import RUNAWAYS, Runaway, formatted
from massgen_core import events as ev
from massgen_core import run
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.as_html import article
from massgen_core.reports.case_study import document_for
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import run_talk
from massgen_core.reports.talks.slides import Audience
from massgen_core.store.runs import Store
from massgen_core.text.markdown import render_growing

CHARS = 200_000
"""About 50,000 tokens."""
_MOST_TIMES = 15
_OPENED = ("a sentence repeated", "a phrase repeated, with no full stop", "one line of varied words", "one word")


def measure(bench: Bench) -> None:
    with Store() as store:
        model = store.entries(run("Write something.", bench.team("instant", 3, min_rounds=2, max_rounds=2)).id)
        _reading_s(store, runaway_run(store, model, RUNAWAYS[_OPENED[0]], 1000))  # imports, and compiles templates
        for name, runaway in RUNAWAYS.items():
            # The long one is timed between two short ones, since the machine's speed changes.
            runs = [runaway_run(store, model, runaway, chars) for chars in (CHARS // 10, CHARS, CHARS // 10)]
            before_s, long_s, after_s = (_reading_s(store, run_id) for run_id in runs)
            measure = f"At 10 times the text: {name} ({long_s:.1f} s)"
            bench.report(measure, long_s / fmean([before_s, after_s]), _MOST_TIMES)
        opened = {name: runaway_run(store, model, RUNAWAYS[name], CHARS) for name in _OPENED}
    _open_each(bench, opened)


def runaway_run(store: Store, model: list[ev.Entry], runaway: Runaway, chars: int) -> str:
    """A copy of the run `model` in which two first answers, a revision and the final answer never stop."""
    run_id = f"runaway{len(store.summaries())}"
    chance = random.Random(run_id)
    start = fold(model).start
    one, other, _ = (agent.id for agent in start.team.agents)
    stuck = [(one, 1), (other, 1), (one, 2)]
    endless = runaway(chance, chars)

    def text() -> str:
        """Each has its own opening and ending, or the caches would answer. Half of what is between is shared."""
        between = endless[: chars // 2] + runaway(chance, chars // 2)
        return f"{formatted(chance.random(), 1)}\n\nAnd so {between} to {chance.random()}"

    entries = [ev.Entry(model[0].at, start.model_copy(update={"run_id": run_id}))]
    for entry in model[1:]:
        event = entry.event
        is_stuck = isinstance(event, ev.AnswerSubmitted) and (event.agent, event.version) in stuck
        if is_stuck or isinstance(event, ev.FinalAnswerGiven):
            event = event.model_copy(update={"text": text()})
        entries.append(ev.Entry(entry.at, event))
    store.add(entries)
    return run_id


def _reading_s(store: Store, run_id: str) -> float:
    """Its whole page, an answer that is half streamed, its case study and its talk."""
    state = store.state(run_id)
    assert state.final
    gc.freeze()  # or it would pay for going through what earlier runs left in the caches
    began = time.process_time()
    RunView(LIGHT).parts(state, replayed=False)
    render_growing(state.final.text[: len(state.final.text) // 2])
    document = document_for(store, run_id)
    document.charts(LIGHT)
    article(document)
    for slide in run_talk(state, None, Audience()).slides:
        slide_html(slide)
    return time.process_time() - began


def _open_each(bench: Bench, runs: dict[str, str]) -> None:
    with chromium() as browser, bench.dashboard() as served:
        page = new_tab(browser)
        page.goto(served.url)
        wait_until_idle(served.process)
        for name, run_id in runs.items():
            page.get_by_role("link", name="Runs").click()
            took_s = until(page.locator(f'a[href="run?id={run_id}"]'), WHOLE_RUN, 2)
            bench.report(f"The whole page at 50,000 tokens: {name}", took_s, unit=" s")
