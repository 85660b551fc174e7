"""What the speed benchmarks share: a data folder, the scripted model, the dashboard, and the table of results."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import httpx
import psutil

MASSGEN = [sys.executable, "-m", "massgen_core"]


class Call(NamedTuple):
    began: float
    ended: float
    chars: int


class Served(NamedTuple):
    process: subprocess.Popen[str]
    url: str
    links: list[str]
    """If it is shared, the presenter's and the viewers'."""


class Bench:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.url, self.missed = folder, f"http://127.0.0.1:{port}", 0

    def report(self, measure: str, value: float, most: float | None = None, unit: str = "") -> None:
        """Prints a figure beside its target."""
        shown = f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.2f}"
        target = "" if most is None else f"≤ {most:,g}{unit}  {'ok' if value <= most else 'MISSED'}"
        self.missed += most is not None and value > most
        print(f"{measure:<76}{shown + unit:>12}   {target}", flush=True)

    def fresh_home(self, name: str) -> None:
        os.environ["MASSGEN_HOME"] = str(self.folder / name)

    def team(self, model: str, agents: int, **orchestrator: object) -> Path:
        backend = {"type": "chatcompletion", "base_url": f"{self.url}/v1"}
        members = [{"id": f"agent{n}", "backend": {**backend, "model": f"{model}-{n}"}} for n in range(1, agents + 1)]
        path = self.folder / f"{model}-{agents}.json"
        path.write_text(json.dumps({"agents": members, "orchestrator": orchestrator}))
        return path

    def calls(self) -> list[Call]:
        """Those that have ended since this was last asked."""
        return sorted(Call(*call) for call in httpx.get(f"{self.url}/calls", trust_env=False).json())

    @contextmanager
    def dashboard(self, *options: str, team: Path | None = None) -> Iterator[Served]:
        """Yields as soon as it accepts connections."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [*MASSGEN, "dashboard", "--no-browser", "--port", str(port), *options]
        given = {"MASSGEN_CONFIG": str(team), "MASSGEN_PROMPT": "Write something."} if team else {}
        with running(command, env=os.environ | given) as process:
            assert process.stdout
            said = "".join(process.stdout.readline() for _ in range(3 if options else 1))
            while socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.01)
            yield Served(process, f"http://127.0.0.1:{port}", re.findall(r"http://\S+", said))


@contextmanager
def bench() -> Iterator[Bench]:
    with TemporaryDirectory() as folder, running([sys.executable, "-m", "benchmarks.model"]) as model:
        assert model.stdout
        yield Bench(Path(folder), int(model.stdout.readline()))


def memory_mb(process: subprocess.Popen[str]) -> float:
    """Resident memory, with its child processes."""
    own = psutil.Process(process.pid)
    return sum(each.memory_info().rss for each in (own, *own.children(recursive=True))) / 1e6


def wait_until_idle(process: subprocess.Popen[str]) -> None:
    """Until the dashboard and its engine have finished warming up."""
    own = psutil.Process(process.pid)
    while time.time() - own.create_time() < 20 or any(each.cpu_percent(0.5) > 10 for each in (own, *own.children())):
        time.sleep(0.5)


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()
