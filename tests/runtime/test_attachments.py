"""Files whose names mislead, and files that a provider would refuse."""

from base64 import b64encode
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.errors import InputError
from tests.models.calling import BACKENDS
from tests.support.files import PDF, picture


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
