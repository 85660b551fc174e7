"""The dashboard in Chromium while teams run: its start, the Run button, text reaching the screen, and memory."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.bench import Bench, memory_mb, wait_until_idle
from massgen_core.reports.chrome import find_browser

_RUNS = 200
# Each word is the time at which it was sent. It counts as shown in the frame after it reaches the page.
WATCH_WORDS = """() => {
  const newest = new Map();
  window.delays = [];
  new MutationObserver(() => requestAnimationFrame(() => {
    document.querySelectorAll(".mg-draft, [data-grows]").forEach((draft, index) => {
      const times = (draft.textContent.slice(-1500).match(/\\d{13}/g) ?? []).map(Number);
      if (newest.has(index))
        window.delays.push(...times.filter((t) => t > newest.get(index)).map((t) => Date.now() - t));
      if (times.length) newest.set(index, times.at(-1));
    });
  })).observe(document.body, { childList: true, subtree: true });
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


def new_tab(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    return page


def measure(bench: Bench) -> None:
    with chromium() as browser:
        starts = []
        for _ in range(3):
            page = new_tab(browser)
            page.wait_for_timeout(1500)  # until the last dashboard has gone, and the tab is idle
            began = time.time()
            with bench.dashboard() as served:
                page.goto(served.url, wait_until="commit")
                page.wait_for_function("[...document.querySelectorAll('button')].some((b) => b.innerText === 'Run')")
                starts.append(time.time() - began)
            page.close()
        bench.report("Dashboard start to first page, with an empty browser cache", median(starts), 4, " s")
        _three_agents(bench, browser)


def measure_memory(bench: Bench) -> None:
    with chromium() as browser, bench.dashboard(team=bench.team("instant", 3)) as served:
        page, used = new_tab(browser), []
        page.goto(served.url)
        for _ in range(_RUNS):
            click_run(page)
            _finish(page)
            used.append(memory_mb(served.process))
        bench.report(
            f"Dashboard and engine, at most, over {_RUNS} runs made and watched in one tab", max(used), 700, " MB"
        )
        bench.report(f"  growth from run {_RUNS // 4} to run {_RUNS}", used[-1] - used[_RUNS // 4 - 1], 20, " MB")


def _three_agents(bench: Bench, browser: Browser) -> None:
    with bench.dashboard(team=bench.team("ticking", 3)) as served:
        page, clicks, delays = new_tab(browser), [], []
        page.goto(served.url)
        wait_until_idle(served.process)
        for _ in range(3):
            bench.calls()
            clicked = click_run(page)
            delays += _finish(page)
            # A first answer has the shortest prompt. The analyst of the run before may still have been at work.
            first = min(bench.calls(), key=lambda call: (call.chars, call.began))
            clicks.append(first.began - clicked)
        bench.report("Click on Run to first request", median(clicks), 0.3, " s")
        bench.report("Token to screen, p95: 3 agents at 50 tokens/s", p95(delays), 200, " ms")
        page.close()


def click_run(page: Page) -> float:
    """Returns the time of the click."""
    button = page.get_by_role("button", name="Run", exact=True)
    page.get_by_role("button", name="Edit team").wait_for()
    clicked: float = button.evaluate("button => { const at = Date.now(); button.click(); return at / 1000; }")
    page.locator(".mg-card").first.wait_for()
    if not page.evaluate("'delays' in window"):
        page.evaluate(WATCH_WORDS)
    return clicked


def _finish(page: Page) -> list[float]:
    """Waits for the run's end and goes back to New run. Returns how late each word was, in milliseconds."""
    page.locator('.mg-run[data-status="completed"]').wait_for()
    page.keyboard.press("Escape")
    delays: list[float] = page.evaluate("delays.splice(0)")
    page.get_by_role("link", name="New run").click()
    return delays


def p95(delays: list[float]) -> float:
    return quantiles(delays, n=20)[-1]
