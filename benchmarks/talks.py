"""Talks: changing a slide, writing the files, and a live run's text on its way to a full room."""

import asyncio
import json
import re
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from secrets import token_hex
from statistics import median

import httpx
from playwright.sync_api import Browser
from websockets.asyncio.client import connect

from benchmarks.bench import MASSGEN, Bench, wait_until_idle
from benchmarks.live_pages import WATCH_WORDS, chromium, click_run, new_tab, p95
from dashboard.guard import VOTER_COOKIE
from dashboard.live.questions import MOST_CHARS
from massgen_core import run
from massgen_core.reports.library.collection import Collection, RunItem
from massgen_core.store.runs import Store

_VIEWERS = 100
_RUNS = 3
_ITEMS = 20
_ASKS_AT_MESSAGE = 15  # all phones have had as many, so they send together, while the text streams
_WORD = re.compile(r"t(\d{13})")
# From the key to the end of the frame that shows the next slide.
_TIME_EACH_SLIDE = """async () => {
  const times = [];
  while (talk.place < talk.slides.length - 1 && times.length < 30) {
    await new Promise((wake) => setTimeout(wake, 400));
    const began = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
    await new Promise((wake) => requestAnimationFrame(() => setTimeout(wake)));
    times.push(performance.now() - began);
  }
  return times;
}"""


def measure(bench: Bench) -> None:
    run_id = run("Write something.", bench.team("instant", 10, min_rounds=2, max_rounds=2)).id
    decks = [_export(bench, run_id, "pptx") for _ in range(3)]
    bench.report("A PowerPoint file of 10 agents, from the command's start", median(decks), 3, " s")
    bench.report("Its video", _export(bench, run_id, "mp4"), unit=" s")
    with chromium() as browser:
        _changing_slides(bench, browser, run_id)
        _a_collection(bench, browser)
        for is_asking in (False, True):
            _with_a_room(bench, browser, is_asking)


def _export(bench: Bench, run_id: str, format_: str) -> float:
    began = time.monotonic()
    command = [*MASSGEN, "export", run_id, "-o", str(bench.folder / f"talk.{format_}")]
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - began


def _changing_slides(bench: Bench, browser: Browser, run_id: str) -> None:
    with bench.dashboard() as served:
        page, times = new_tab(browser), []
        wait_until_idle(served.process)
        for _ in range(_RUNS):
            page.goto(f"{served.url}/talk?id={run_id}&slide=question")
            page.locator(".mg-slide").wait_for()
            times += page.evaluate(_TIME_EACH_SLIDE)
        bench.report("A slide changes, the first time that it is shown: the slowest", max(times), 100, " ms")
        page.close()


def _a_collection(bench: Bench, browser: Browser) -> None:
    team = bench.team("instant", 3, min_rounds=2, max_rounds=2)
    runs = [RunItem(run=run(f"Write piece {number}.", team).id) for number in range(_ITEMS)]
    collection = Collection(title="Many runs", items=list(runs))
    with Store() as store:
        collection.save(store)
    with bench.dashboard() as served:
        page = new_tab(browser)
        wait_until_idle(served.process)
        began = time.monotonic()
        page.goto(f"{served.url}/talk?id={collection.id}&slide=opening")
        page.locator(".mg-slide").wait_for()
        bench.report(f"The talk on a collection of {_ITEMS} runs opens", time.monotonic() - began, unit=" s")
        bench.report("  a slide of it changes: the slowest of 30", max(page.evaluate(_TIME_EACH_SLIDE)), 100, " ms")
        page.close()


def _with_a_room(bench: Bench, browser: Browser, is_asking: bool) -> None:
    team = bench.team("ticking", 10)
    with (
        bench.dashboard("--share", "--host", "127.0.0.1", team=team) as served,
        ProcessPoolExecutor(1, get_context("spawn")) as others,
    ):
        presenter, viewer, shown, seen, received = new_tab(browser), new_tab(browser), [], [], []
        presenter.goto(served.links[0])
        viewer.set_viewport_size({"width": 390, "height": 800})
        wait_until_idle(served.process)
        for _ in range(_RUNS):
            listening = others.submit(_listen, served.url, served.links[1], is_asking)
            presenter.goto(served.url)
            viewer.goto(served.links[1])
            viewer.evaluate(WATCH_WORDS)
            viewer.wait_for_timeout(4000)  # until the others have joined
            click_run(presenter)
            presenter.goto(f"{presenter.url.replace('/run?', '/talk?')}&slide=live")
            presenter.evaluate(WATCH_WORDS)
            presenter.locator('.mg-run[data-status="ended"]').wait_for()
            shown += presenter.evaluate("delays")
            seen += viewer.evaluate("delays")
            received += listening.result()
        room = f"{_VIEWERS} viewers{' who all ask' * is_asking}"
        bench.report(f"Token to screen, p95: 10 agents, {room}; a viewer's screen", p95(seen), 200, " ms")
        bench.report("  its arrival at the other viewers", p95(received), 200, " ms")
        bench.report("  the presenter's screen", p95(shown), 200, " ms")
        presenter.close()
        viewer.close()


def _listen(url: str, link: str, is_asking: bool) -> list[float]:
    """The other viewers' sockets, for one run. Their phones would do their drawing, so no browser is run for them."""
    cookies = dict(httpx.get(link, trust_env=False).cookies)
    address = f"{url.replace('http', 'ws')}/live/watch"

    async def one() -> list[tuple[float, str]]:
        its_cookies = "; ".join(f"{name}={value}" for name, value in (cookies | {VOTER_COOKIE: token_hex(8)}).items())
        messages: list[tuple[float, str]] = []
        async with connect(address, additional_headers={"cookie": its_cookies}, proxy=None) as socket:
            while len(messages) < 3 or '"status":"ended"' not in messages[-1][1]:
                message = str(await socket.recv())
                messages.append((1000 * time.time(), message))
                if is_asking and len(messages) == _ASKS_AT_MESSAGE:
                    await socket.send(json.dumps({"kind": "question", "text": token_hex(MOST_CHARS // 2)}))
        return messages

    async def everyone() -> list[list[tuple[float, str]]]:
        return await asyncio.gather(*(one() for _ in range(_VIEWERS - 1)))

    return [delay for messages in asyncio.run(everyone()) for delay in _delays(messages)]


def _delays(messages: list[tuple[float, str]]) -> list[float]:
    """In milliseconds, for each word but those that had been written before the slide was shown."""
    arrivals: dict[int, float] = {}
    for at, message in messages:
        for word in _WORD.findall(json.dumps(json.loads(message).get("growing", ""))):
            arrivals.setdefault(int(word), at)
    joined = min(arrivals.values())
    return [at - sent for sent, at in arrivals.items() if at > joined]
