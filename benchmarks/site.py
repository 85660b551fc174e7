"""A published site of 20 cases: writing it, the weight of its index, and opening a case from a disk."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

from benchmarks.bench import Bench
from benchmarks.live_pages import chromium
from massgen_core import run
from massgen_core.reports.library.collection import EXAMPLES_ID, collection_with_id
from massgen_core.store.runs import Store

_CASES = 20
_DRAWN = "() => 'ready' in document.body.dataset && performance.now() / 1000"
_PAINTED = "() => performance.getEntriesByName('first-contentful-paint')[0].startTime / 1000"


def measure(bench: Bench) -> None:
    """The cases are the packaged ones, and runs of four agents that write and revise formatted answers."""
    with Store() as store:
        packaged = len(collection_with_id(store, EXAMPLES_ID).items)
    team = bench.team("hosted", 4, min_rounds=2, max_rounds=2)
    ids = [run(f"What should we do about matter {number}?", team).id for number in range(_CASES - packaged)]
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "massgen_core", "export", EXAMPLES_ID, *ids, "--format", "site", "-o", folder]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        bench.report(
            f"Writing a site of {_CASES} cases, from the command's start", time.perf_counter() - began, 30, " s"
        )
        _open(bench, Path(folder))


def _open(bench: Bench, site: Path) -> None:
    with chromium() as browser:
        page, loaded = browser.new_page(viewport={"width": 1440, "height": 900}), list[str]()
        page.on("request", lambda request: loaded.append(request.url))
        page.goto((site / "index.html").as_uri(), wait_until="networkidle")
        size = sum(Path(url2pathname(urlsplit(url).path)).stat().st_size for url in loaded if url.startswith("file:"))
        painted, drawn = [], []
        for address in page.locator(".mg-case-card").evaluate_all("cards => cards.map((card) => card.href)"):
            page.goto(address, wait_until="commit")
            page.wait_for_selector("body", state="attached")
            drawn.append(page.wait_for_function(_DRAWN).json_value())
            painted.append(page.evaluate(_PAINTED))
    bench.report("  its index, with its style sheet and typeface", size / 1000, 300, " KB")
    bench.report("  opening a case from the disk, with its charts and replay", median(drawn), 1, " s")
    bench.report("  the first, for which the browser compiles Plotly", drawn[0], 1, " s")
    bench.report("  until a case's text can be read", median(painted), unit=" s")
