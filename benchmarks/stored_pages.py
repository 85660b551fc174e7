"""The dashboard in Chromium with much stored: a long run, its replay, 10,000 runs, and a study of 10,000."""

from dataclasses import replace
from statistics import median, quantiles

from playwright.sync_api import Browser, Locator, Page

from benchmarks.bench import Bench, wait_until_idle
from benchmarks.live_pages import chromium, new_tab
from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.protocol.reducer import fold
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.marking import result_of
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import make_plan
from massgen_core.studies.progress import Progress

WHOLE_RUN = ".mg-run:not(:has([data-loading])) .js-plotly-plot"
"""Matches a run's two charts once none of its answers is still loading."""

_WHOLE_STUDY = 'body:has([data-plot="time"] .main-svg):has([data-plot="categories"] .main-svg) .mg-judged'
_CLICK_IS_ON_A_CELL = """(plot) => {
  plot.click = () => plot.emit("plotly_click", { points: [{ customdata: plot.data[0].customdata[0][0] }] });
}"""
_STORED = 10_000
# Timed inside the page, since looking from outside takes a share of the same two cores.
_TIME_A_CLICK = """async (element, [selector, times]) => {
  const began = performance.now();
  element.click();
  while (document.querySelectorAll(selector).length < times) await new Promise((wake) => setTimeout(wake, 5));
  await new Promise((wake) => requestAnimationFrame(() => setTimeout(wake)));
  return (performance.now() - began) / 1000;
}"""

_TIME_THE_BANNER = """new MutationObserver(() => {
  document.querySelector(".mg-banner .mg-label")?.setAttribute("elementtiming", "banner");
}).observe(document, { childList: true, subtree: true });
new PerformanceObserver((list) => (window.bannerPaintedAt ??= list.getEntries()[0].startTime))
  .observe({ type: "element", buffered: true });"""


def measure(bench: Bench) -> None:
    with Store() as store:
        small = run("A short run.", bench.team("instant", 3)).id
        _copies(store, small)
        _study(store, small, bench)
        long = [run(f"Long run {n}.", bench.team("instant", 10, min_rounds=5, max_rounds=5)).id for n in range(4)]
    with chromium() as browser, bench.dashboard() as served:
        page, lists, opens, steps, studies, cells, filters = new_tab(browser), [], [], [], [], [], []
        page.goto(served.url)
        wait_until_idle(served.process)
        for run_id in long:
            lists.append(until(page.get_by_role("link", name="Runs"), "a.mg-row img", 20))
            opens.append(until(page.locator(f'a[href="run?id={run_id}"]'), ".js-plotly-plot", 2))
            page.get_by_role("button", name="First answers").click()
            for _ in range(8):
                at = page.locator('.mg-run[data-at]:not([data-at="now"])').get_attribute("data-at")
                steps.append(until(page.get_by_label("Next step"), f'.mg-run[data-at]:not([data-at="{at}"])'))
            page.keyboard.press("Escape")
            page.get_by_role("link", name="Compare").click()
            page.get_by_text("Study", exact=True).click()
            studies.append(until(page.locator('a.mg-row[href^="study"]'), _WHOLE_STUDY))
            cells.append(_press_a_cell(page))
            failed = page.get_by_role("button", name="Failed", exact=True)
            filters.append(until(failed, '[data-place="not passed"][aria-pressed="true"]'))
        bench.report("Opening a stored run of 10 agents and 5 rounds, with its charts", median(opens[1:]), 1, " s")
        bench.report("  the first since the dashboard started", opens[0], unit=" s")
        bench.report("A replay step in it", median(steps), 0.2, " s")
        bench.report("  nine in ten steps, at most", quantiles(steps, n=10)[-1], unit=" s")
        bench.report(f"Runs, with {_STORED:,} stored", median(lists), 1, " s")
        bench.report("  the first since the dashboard started, until all 20 have their cards", lists[0], unit=" s")
        page.close()
        banners, pages = zip(*(_paste(browser, f"{served.url}/run?id={run_id}") for run_id in long), strict=True)
        bench.report("A long run's pasted address to its banner, with an empty browser cache", max(banners), 1.5, " s")
        bench.report("  to the whole page, with its charts", median(pages), unit=" s")
        bench.report(f"Opening a study of {_STORED:,} runs, with its charts", median(studies), 1, " s")
        bench.report("  the first since the dashboard started", studies[0], unit=" s")
        bench.report("  a cell of its heat map", median(cells), 0.2, " s")
        bench.report("  a filter", median(filters), 0.2, " s")


def _paste(browser: Browser, address: str) -> tuple[float, float]:
    """The seconds until the banner is painted, and until the charts are there, in a browser that has kept nothing."""
    page = new_tab(browser)
    page.add_init_script(_TIME_THE_BANNER)
    page.wait_for_timeout(1000)
    page.goto(address, wait_until="commit")
    page.locator(WHOLE_RUN).first.wait_for()
    banner_ms, whole_ms = page.evaluate("[window.bannerPaintedAt, performance.now()]")
    page.close()
    return banner_ms / 1000, whole_ms / 1000


def _press_a_cell(page: Page) -> float:
    """Presses the first cell, with the filters of the last visit taken off."""
    page.get_by_label("Category", exact=True).select_option(label="Every category")
    for pressed in page.locator('.mg-filters [aria-pressed="true"]').all():
        page.wait_for_timeout(600)
        pressed.click()
    plot = page.locator('[data-plot="categories"]')
    plot.evaluate(_CLICK_IS_ON_A_CELL)
    return until(plot, '[data-place="category"][data-is-set]')


def until(clicked: Locator, selector: str, times: int = 1) -> float:
    """The seconds from a click to the frame after `selector` matches that many `times`."""
    clicked.wait_for()
    clicked.page.wait_for_timeout(600)
    return float(clicked.evaluate(_TIME_A_CLICK, [selector, times]))


def _copies(store: Store, run_id: str) -> None:
    entries = [entry for entry in store.entries(run_id) if entry.event.type != "text_streamed"]
    state = fold(entries)
    for number in range(_STORED):
        start = state.start.model_copy(update={"run_id": f"copy{number}", "prompt": f"Copy {number}."})
        store.append(replace(state, start=start), replace(entries[0], event=start), *entries[1:])


def _study(store: Store, run_id: str, bench: Bench) -> None:
    """Two teams on 5,000 questions. Every cell is one graded run, with its marks varied."""
    questions = [Question(text=f"Question {n}? " * 20, key="1", category=f"Kind {n % 5}") for n in range(_STORED // 2)]
    plan = make_plan([Mix.of(load_config(bench.team("instant", 3)))] * 2, questions, "a benchmark")
    studies, result = Studies(store), result_of(store.state(run_id), questions[0])
    studies.save(plan.id, plan.title, plan.model_dump_json())
    for number, slot in enumerate(plan.slots()):
        result.final = result.final._replace(extracted="1", value="1", right=number % 3 > 0)
        result.first = dict.fromkeys(result.first, result.final._replace(right=number % 5 > 1))
        result.run_id = f"copy{number}"
        studies.put_cell(plan.id, slot, plan.settings_of(slot), result.run_id, result.model_dump_json())
    studies.save_progress(plan.id, Progress(status="completed", done=_STORED, total=_STORED).model_dump_json())
