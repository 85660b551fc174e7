"""Attached files: names that mislead, what a provider would refuse, and what cannot be read."""

from base64 import b64encode
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.errors import InputError
from tests.models.calling import BACKENDS
from tests.support.documents import SCAN, locked, paragraph, pdf, printed, word, workbook
from tests.support.files import PDF, picture
from tests.support.processes import massgen, saved


def ask(server, provider, files):
    for name, content in files.items():
        Path(name).write_bytes(content)
    backends = BACKENDS | {"grok": {"type": "grok", "model": "grok-4.3"}}
    backend = {**backends[provider], "base_url": server.root, "api_key": "k"}
    return run("Look.", {"agent": {"backend": backend}}, files=list(files))


@pytest.mark.parametrize(
    ("name", "content", "media_type"),
    [
        ("photo.png", picture("JPEG"), "image/jpeg"),
        ("photo.JPG", picture("WEBP"), "image/webp"),
        ("scan", picture("PNG"), "image/png"),
        ("report.txt", PDF, "application/pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_sent_as_what_it_is(server, name, content, media_type):
    ask(server, "claude", {name: content})
    source = server.seen[0].body["messages"][0]["content"][0]["source"]
    assert (source["media_type"], source["data"]) == (media_type, b64encode(content).decode())


@pytest.mark.parametrize("name", ["report.pdf", "photo.webp", "photo.jpeg"])
@pytest.mark.parametrize("content", [b"<html>Please sign in</html>", b"\0\0\0\x18ftypheic"])
def test_a_file_that_is_not_what_its_name_says_is_refused_before_any_call(server, name, content):
    with pytest.raises(InputError, match=f"{name} is not what its name says"):
        ask(server, "claude", {name: content})
    assert server.seen == []


@pytest.mark.parametrize(
    ("provider", "content", "limit"),
    [
        ("claude", picture("PNG") + bytes(4_000_000), "Anthropic takes images of up to 3.9 MB"),
        ("claude", picture("PNG", width=8001), "8,000 pixels a side"),
        ("claude", PDF + bytes(24_000_000), "24 MB of files in all"),
        ("gemini", picture("GIF"), "Gemini takes no GIF images"),
        ("grok", picture("WEBP"), "xAI takes no WEBP images"),
    ],
    ids=["bytes", "pixels", "total", "gif", "webp"],
)
def test_a_file_past_a_providers_limit_is_named_and_the_others_are_sent(server, provider, content, limit):
    record = ask(server, provider, {"small": picture("JPEG"), "other": content})
    [warning] = [each for each in record.warnings if "cannot read" in each]
    instead = "be given its text alone" if content.startswith(PDF) else "work without it"
    assert warning.startswith(f"agent1 cannot read other, and will {instead}.") and limit in warning
    sent = str(server.seen[0].body)
    assert b64encode(picture("JPEG")).decode() in sent and b64encode(content).decode() not in sent


def ask_a_text_model(server, name, content):
    Path(name).write_bytes(content)
    team = {"agent": {"backend": {"type": "ollama", "model": "m", "base_url": server.root, "context_window": 500_000}}}
    return run("Look.", team, files=[name]), server.seen[0].prompt


def test_what_an_attachment_lacks_is_named_to_the_user_and_the_agent(server):
    record, prompt = ask_a_text_model(server, "offer.docx", word(paragraph("Prices:", "<w:r><w:object/></w:r>")))
    assert "Prices:[Not read: embedded object]" in prompt
    assert record.warnings == ["The agents are given offer.docx without 1 embedded object."]


@pytest.mark.parametrize(("pages", "said"), [([SCAN], "has no text"), ([printed("Cover"), SCAN], "(page 2)")])
def test_a_scan_is_named_to_the_user_and_to_a_model_that_cannot_see_it(server, pages, said):
    record, prompt = ask_a_text_model(server, "scan.pdf", pdf(*pages))
    assert "scan.pdf" in prompt and "[Not read: " in prompt and said in record.warnings[-1]


def test_a_long_pdf_goes_whole_to_a_model_that_takes_only_text_but_a_key_in_it_does_not(server):
    key = "sk-a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"
    pages = [printed(*["Nothing of note is said on this line of the annual report, or the next."] * 35)] * 110
    record, prompt = ask_a_text_model(server, "report.pdf", pdf(*pages, printed(f"Heron {key}")))
    assert "Heron [key]" in prompt and "A key was removed" in record.warnings[-1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pay.pdf", locked(pdf(printed("Pay"))), "pay.pdf is locked with a password"),
        ("long.docx", word(paragraph("word " * 100) * 500), "long.docx has over 200,000 characters"),
    ],
    ids=["password", "long"],
)
def test_a_file_that_no_model_could_use_is_refused_before_any_call(server, name, content, cause):
    with pytest.raises(InputError, match=cause):
        ask(server, "claude", {name: content})
    assert server.seen == []


def test_a_study_sends_each_documents_text_and_warns_of_its_scanned_pages(server):
    Path("report.pdf").write_bytes(pdf(printed("Soup costs 4"), SCAN))
    Path("sums.xlsx").write_bytes(workbook(lambda book: book.add_worksheet().write_row("A1", ["Bread", 3])))
    Path("questions.csv").write_text("question,answer\nWhat does soup cost?,4\n")
    team = saved(server.team("one"), "team.yaml")
    done = massgen(
        "compare", "--config", team, "--questions", "questions.csv", *("--attach=report.pdf", "--attach=sums.xlsx")
    )
    assert done.returncode == 0 and "report.pdf without 1 scanned or drawn page (page 2)" in done.stderr
    assert "Soup costs 4" in server.seen[0].prompt and "Bread | 3" in server.seen[0].prompt
