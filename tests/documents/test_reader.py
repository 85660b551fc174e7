"""The process that parses documents: what it refuses, its caps, and how it ends."""

import asyncio
import base64
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from massgen_core import arun
from massgen_core.documents import reader
from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.errors import InputError
from massgen_core.system.paths import child_environment
from tests.support.documents import paragraph, parsers, pdf, printed, slow_pdf, slow_workbook, unzipped, word, zipped
from tests.support.files import picture
from tests.support.processes import wait_until
from tests.support.serving import Served
from tests.support.tooling import using

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
LETTER = word(paragraph(*(f"Sentence {number}. " for number in range(200))))


def read(content):
    with DocumentReader() as one:
        return one.read("file.x", content)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def with_damaged_compression(content):
    middle = content.index(b"word/document.xml") + 100
    return content[:middle] + b"\xff" * 40 + content[middle + 40 :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: with_damaged_compression(LETTER), "may be damaged"),
        (lambda: LETTER[:-200], "may be damaged"),
        (lambda: word(paragraph("a") + "<w:p>" + paragraph("b")), "may be damaged"),
        (lambda: zipped(unzipped(LETTER) | {"word/document.xml": b" " * 100_000_001}), "too large to read once"),
        (lambda: word("<w:p/>" * 1_000_001), "too large to read once"),
        (lambda: word(paragraph()), "has no text in it"),
        (lambda: OLD_OFFICE, "old Office format"),
        (lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        (lambda: zipped({"notes.txt": "a"}), "is not UTF-8 text"),
        (lambda: "Müller".encode("utf-16"), "is not UTF-8 text"),
        (picture, "is an image"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(make, cause):
    with pytest.raises(InputError, match=rf"^file\.x .*{cause}"):
        read(make())
    assert parsers(psutil.Process()) == []


@pytest.mark.parametrize(
    ("cap", "value", "cause"), [("MOST_CPU_S", 0.5, "0.5 s"), ("MOST_MEMORY_BYTES", 10**6, "memory")]
)
def test_a_file_past_a_cap_is_refused_and_the_next_is_read(monkeypatch, cap, value, cause):
    with DocumentReader() as one:
        with monkeypatch.context() as patch, pytest.raises(InputError, match=rf"slow\.pdf takes over .*{cause}"):
            patch.setattr(reader, cap, value)
            one.read("slow.pdf", slow_pdf(cap))
        assert one.read("next.pdf", pdf(printed(cap))).text == cap


def test_a_file_whose_parser_was_killed_or_starved_is_parsed_again(monkeypatch):
    killed, starved = pdf(printed("Killed")), pdf(printed("Starved"))
    with DocumentReader() as one:
        one.read("first.pdf", pdf(printed("Starts the parser")))
        [parser] = parsers(psutil.Process())
        parser.kill()
        with pytest.raises(InputError, match="ended early"):
            one.read("killed.pdf", killed)
        with monkeypatch.context() as patch, pytest.raises(InputError, match="may be busy"):
            patch.setattr(reader, "_MOST_WAIT_S", 0)
            one.read("starved.pdf", starved)
        assert [one.read("again.pdf", each).text for each in (killed, starved)] == ["Killed", "Starved"]


def test_a_file_is_parsed_once_however_many_ask_for_it():
    content = pdf(printed("Once"))
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(read, [content] * 6)
    assert all(each is first for each in others)


def test_a_library_that_prints_as_python_starts_does_no_harm(monkeypatch):
    Path("sitecustomize.py").write_text("print('Hello', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    assert read(pdf(printed("Chatty"))).text == "Chatty"


async def until_parsing(count):
    async with asyncio.timeout(60):
        while len(parsers(psutil.Process())) < count:
            await asyncio.sleep(0.05)


def test_six_slow_files_hold_up_no_other_run_and_end_when_their_runs_are_stopped(server):
    server.script = using(("read_file", {"path": "slow.pdf"}))
    Path("slow.pdf").write_bytes(slow_pdf("shared"))
    Path("quick.docx").write_bytes(word(paragraph("Heron")))
    attached = [slow_pdf(str(number)) for number in range(4)]
    Path("attached.pdf").write_bytes(slow_pdf("attached"))
    text_model = {"agent": {"backend": {"type": "ollama", "model": "m", "base_url": server.root}}}

    async def stop_them():
        slow = [
            arun("Go.", server.team("one", "two", "six", context_paths=["slow.pdf"])),
            arun("Go.", text_model, files=["attached.pdf"]),
            *(with_reader(lambda one, content=content: one.read("a.pdf", content)) for content in attached),
        ]
        tasks = list(map(asyncio.ensure_future, slow))
        await until_parsing(6)
        quick = await arun("Go.", server.team("ten"), files=["quick.docx"])
        parsing = parsers(psutil.Process())
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        return quick, parsing

    quick, parsing = asyncio.run(stop_them())
    assert quick.status == "completed" and len(parsing) == 6 and all(map(has_ended, parsing))


def test_parsing_ends_when_our_process_is_killed():
    Path("slow.pdf").write_bytes(slow_pdf())
    code = "from massgen_core.documents import reader; reader.DocumentReader().read('a', open('slow.pdf', 'rb').read())"
    with subprocess.Popen([sys.executable, "-c", code], env=child_environment()) as parent:
        wait_until(lambda: any(each.cpu_times().user > 0.3 for each in parsers(psutil.Process(parent.pid))))
        [parser] = parsers(psutil.Process(parent.pid))
        parent.kill()
    wait_until(lambda: has_ended(parser), 10)


def test_parsing_ends_when_the_endpoints_client_hangs_up(server):
    served = Served(server.team("one"))
    slow = base64.b64encode(slow_workbook()).decode()
    part = {"type": "file", "file": {"filename": "slow.xlsx", "file_data": f"data:x/y;base64,{slow}"}}
    body = json.dumps({"model": "panel", "messages": [{"role": "user", "content": [part]}]})
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", served.port)) as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        [parser] = wait_until(lambda: parsers(psutil.Process(served.process.pid)))
        parser.suspend()  # so that only being killed can end it
        assert served.post().status_code == 200
    wait_until(lambda: has_ended(parser), 10)
