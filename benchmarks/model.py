"""A scripted model on loopback, in its own process: `python -m benchmarks.model`. It prints its port.

A model's name says how it behaves. `steady` takes 1 s a call, `instant` no time, and `ticking` writes 50 words a
second for 8 s, each word being the time at which it was sent. Answers have 1,500 characters, and everyone votes for
the same one. `lengthy` takes no time over formatted answers of 10,000 words, nor `hosted` over those of 800.
Every model passes the analyst's exam.
`GET /calls` returns, and forgets, the start, end and prompt length of each call.
"""

import asyncio
import json
import random
import re
import socket
import time
from collections.abc import Iterator
from typing import Any

from aiohttp import web

from benchmarks import texts
from massgen_core.analyst import exam
from tests.support.loopback import Seen, passes_exam

ANSWER_CHARS = 1500
FORMATTED_WORDS = {"lengthy": 10_000, "hosted": 800}
CHUNKS = 25
TICKS, TICK_S = 400, 0.02

_ANSWER = re.compile(r'<answer label="(\w+)">(.*?)</answer>', re.DOTALL)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
_CALLS: list[tuple[float, float, int]] = []


def prose(seed: object, chars: int = ANSWER_CHARS, borrowing_from: str = "") -> str:
    """Made-up sentences in short paragraphs. About half are taken from `borrowing_from`."""
    chance, text = random.Random(str(seed)), ""
    borrowed = re.findall(r"[A-Z][^.\n]+\.", borrowing_from)
    while len(text) < chars:
        words = ("".join(chance.choices(_SYLLABLES, k=chance.randint(1, 3))) for _ in range(chance.randint(8, 18)))
        sentence = chance.choice(borrowed) if borrowed and chance.random() < 0.5 else f"{' '.join(words).capitalize()}."
        text += sentence + chance.choice([" ", " ", " ", "\n\n"])
    return text[:chars]


def reply_to(model: str, prompt: str) -> str:
    answers = dict(_ANSWER.findall(prompt))
    if "VOTE:" in prompt:
        return f"REASON: It is the clearest of them.\nVOTE: {min(answers, key=answers.__getitem__)}\nIMPROVE: no"
    seed = (model, prompt[:200], len(prompt))
    for kind, words in FORMATTED_WORDS.items():
        if model.startswith(kind):
            return _formatted(seed, f"# By {model}\n\n", words, list(answers.values()))
    return prose(seed, borrowing_from=" ".join(answers.values()))


def _formatted(seed: object, title: str, words: int, answers: list[str]) -> str:
    """A first answer, or a revision of the answer that has this model's title."""
    own = next((answer for answer in answers if answer.startswith(title)), None)
    if own is None:
        return title + texts.formatted(seed, words)
    return texts.revised(seed, own, [answer for answer in answers if answer != own])


def _pieces(model: str, prompt: str) -> tuple[Iterator[str], int, float]:
    """The reply in pieces, how many there are, and the time that each takes."""
    if exam.FACT in prompt:
        return iter([passes_exam(Seen("", {}, {"messages": [{"content": prompt}]}))]), 1, 0
    if model.startswith("ticking") and not _ANSWER.search(prompt):
        ticks = (f"t{time.time() * 1000:.0f}" + ("\n\n" if n % 25 == 24 else " ") for n in range(TICKS))
        return ticks, TICKS, TICK_S
    text = reply_to(model, prompt)
    size = max(len(text), ANSWER_CHARS) // CHUNKS
    pieces = [text[at : at + size] for at in range(0, len(text), size)]
    return iter(pieces), len(pieces), model.startswith("steady") / len(pieces)


async def _complete(request: web.Request) -> web.StreamResponse:
    began, body = time.time(), await request.json()
    sent = sum(len(message["content"]) for message in body["messages"])
    pieces, count, piece_s = _pieces(body["model"], body["messages"][-1]["content"])
    head = {"id": "c", "created": 1, "model": body["model"]}
    usage = {"prompt_tokens": sent // 4, "completion_tokens": 375, "total_tokens": sent // 4 + 375}

    def event(delta: dict[str, str], finish: str | None = None, **more: Any) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return (
            f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', 'choices': choices, **more})}\n\n".encode()
        )

    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": "".join(pieces)}, "finish_reason": "stop"}
        await asyncio.sleep(began + count * piece_s - time.time())
        _CALLS.append((began, time.time(), sent))
        return web.json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for number in range(1, count + 1):
        await asyncio.sleep(began + number * piece_s - time.time())
        await response.write(event({"content": next(pieces)}))
    _CALLS.append((began, time.time(), sent))
    await response.write(event({}, "stop", usage=usage) + b"data: [DONE]\n\n")
    return response


async def _calls(_: web.Request) -> web.Response:
    calls, _CALLS[:] = list(_CALLS), []
    return web.json_response(calls)


if __name__ == "__main__":
    app = web.Application(client_max_size=10**8)
    app.add_routes([web.post("/v1/chat/completions", _complete), web.get("/calls", _calls)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None, handler_cancellation=True)
