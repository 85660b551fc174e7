"""Twenty requests to `massgen serve` at once, against one alone."""

import asyncio
import socket
import time
from statistics import median

import httpx

from benchmarks.bench import MASSGEN, Bench, running

AT_ONCE, TRIES = 20, 3


async def _timed(client: httpx.AsyncClient, model: str, streams: bool) -> float:
    began = time.monotonic()
    request = {"model": model, "messages": [{"role": "user", "content": "Write something."}], "stream": streams}
    (await client.post("/v1/chat/completions", json=request)).raise_for_status()
    return time.monotonic() - began


async def _measure(bench: Bench, port: int, model: str) -> None:
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
        await _timed(client, model, streams=False)
        for name, streams in {"plain": False, "streamed": True}.items():
            alone = median([await _timed(client, model, streams) for _ in range(TRIES)])
            slowest = [
                max(await asyncio.gather(*(_timed(client, model, streams) for _ in range(AT_ONCE))))
                for _ in range(TRIES)
            ]
            bench.report(f"A lone {name} request to a team of three", alone, unit=" s")
            bench.report(f"The slowest of {AT_ONCE} {name} requests at once, over that", median(slowest) / alone, 1.2)


def measure(bench: Bench) -> None:
    team = bench.team("steady", 3)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running([*MASSGEN, "serve", "--config", str(team), "--port", str(port)]):
        while socket.socket().connect_ex(("127.0.0.1", port)):
            time.sleep(0.05)
        asyncio.run(_measure(bench, port, team.stem))
