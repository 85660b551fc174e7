"""`massgen serve`: who gets in, and requests as chat apps really send them."""

import base64
import json
import re
import subprocess
import sys
from io import BytesIO

import httpx
import pytest
from PIL import Image

from massgen_core.errors import InputError
from massgen_core.serve.chats import read_chat
from massgen_core.serve.refusals import RefusalError
from tests.support.accounts import needs_root, strangers_request
from tests.support.processes import free_port, massgen, saved
from tests.support.serving import HELLO, Served

KEY = "open-sesame-123"
UNABLE_TO_TELL = "from massgen_core.system import accounts; accounts._is_own_socket = lambda *_: False"


def chat(*messages):
    return read_chat(json.dumps({"model": "panel", "messages": messages}).encode())


def said(role, *parts):
    return {
        "role": role,
        "content": [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts],
    }


def image(width):
    picture = BytesIO()
    Image.new("RGB", (width, 1)).save(picture, "PNG")
    return {"type": "image_url", "image_url": f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"}


def file(data):
    return {"type": "file", "file": {"filename": "notes.txt", "file_data": data}}


@needs_root
def test_another_account_needs_the_key(server, monkeypatch):
    assert strangers_request(Served(server.team("one")).port, "/v1/models", authorization="Bearer any")[0] == 403
    monkeypatch.setenv("MASSGEN_SERVE_KEY", KEY)
    assert strangers_request(Served(server.team("one")).port, "/v1/models", authorization=f"Bearer {KEY}")[0] == 200


def test_where_the_system_cannot_tell_accounts_apart_a_key_is_made_and_printed(server):
    port, code = free_port(), f"{UNABLE_TO_TELL}; from massgen_core.cli.main import main; main()"
    command = [sys.executable, "-c", code, "serve", "--config", saved(server.team("one")), "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            key = re.search(r"send the key (\S+),", process.stderr.readline())[1]
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/v1", trust_env=False, timeout=90) as client:
                assert "Serving" in process.stderr.readline()
                replies = [client.get("/models", headers={"authorization": f"Bearer {each}"}) for each in (key, "any")]
        finally:
            process.kill()
    assert [reply.status_code for reply in replies] == [200, 401]


def test_a_desktop_app_that_is_a_web_page_is_answered_if_it_has_the_key(server, monkeypatch):
    monkeypatch.setenv("MASSGEN_SERVE_KEY", KEY)
    served = Served(server.team("one"))
    for origin in ("http://tauri.localhost", "null", "app://obsidian.md"):
        asks = {"access-control-request-method": "POST", "access-control-request-headers": "authorization, x-title"}
        leave = httpx.options(f"{served.url}/chat/completions", headers={"origin": origin} | asks, trust_env=False)
        assert leave.status_code == 200 and "authorization" in leave.headers["access-control-allow-headers"]
        right, wrong = (served.post(headers={"origin": origin, "authorization": f"Bearer {key}"}) for key in (KEY, "x"))
        assert (right.status_code, right.headers["access-control-allow-origin"], wrong.status_code) == (200, "*", 401)


@pytest.mark.parametrize("content", ["", " \n", None, [], [{"type": "text", "text": ""}]])
def test_the_empty_bubble_that_the_reply_will_fill_is_passed_over(content):
    assert chat(*HELLO, {"role": "assistant", "content": content}) == chat(*HELLO)


@pytest.mark.parametrize(
    "reply",
    [
        said("assistant", {"type": "refusal", "refusal": "I cannot."}),
        {"role": "assistant", "content": None, "refusal": "I cannot."},
        said("assistant", {"type": "reasoning", "text": "Hm."}, {"type": "output_text", "text": "I cannot."}),
        said("assistant", {"type": "thinking", "thinking": "Hm."}, "I cannot."),
    ],
)
def test_an_earlier_refusal_is_part_of_the_conversation_and_earlier_thinking_is_not(reply):
    assert [exchange.answer for exchange in chat(*HELLO, reply, *HELLO).history] == ["I cannot."]


@pytest.mark.parametrize(
    "data",
    ["Pz8/Pg==", "Pz8_Pg", "Pz8/\r\nPg==\n", "data:;base64,Pz8/Pg==", "data:text/plain;charset=utf-8;base64,Pz8/Pg=="],
)
def test_a_file_is_read_in_each_spelling_of_base64(data):
    assert [each.content for each in chat(said("user", "Read it.", file(data))).files] == [b"???>"]


@pytest.mark.parametrize("data", ["https://files.example/a.pdf", "", None, "Plain words, and no base64.", "./a.pdf"])
def test_what_is_not_base64_is_refused(data):
    with pytest.raises(InputError, match="base64"):
        chat(said("user", "Read it.", file(data)))


def test_a_long_chat_keeps_its_files_and_its_newest_images_and_the_run_says_so(server):
    messages = [said("user", "Our notes.", file("Tm90ZXMu")), said("assistant", "Seen.")]
    for width in range(1, 22):
        messages += [said("user", f"Picture {width}.", image(width)), said("assistant", "Seen.")]
    reply = Served(server.team("one")).ask(messages[:-1])
    *earlier, last = server.seen[0].body["messages"]
    sent = [part["image_url"]["url"] for part in last["content"] if part["type"] == "image_url"]
    assert sent == [image(width)["image_url"] for width in range(3, 22)] and "Notes." in last["content"][-1]["text"]
    assert [each["content"][:10] for each in earlier if "no longer attached" in each["content"]] == [
        "Picture 1.",
        "Picture 2.",
    ]
    record = json.loads(massgen("show", reply.id.removeprefix("chatcmpl-"), "--json").stdout)
    assert "not the oldest 2" in record["warnings"][0]
    with pytest.raises(RefusalError, match="A message can have 20"):
        chat(said("user", *map(image, range(1, 22))))


@pytest.mark.parametrize(("values", "cause"), [(400_000, "messages.0.content.0"), (1_000_000, "500,000 values")])
def test_a_flood_of_wrong_values_is_refused_at_the_first(values, cause):
    with pytest.raises(InputError, match=cause) as raised:
        chat({"role": "user", "content": [1] * values})
    found = raised.value.__context__
    assert found is None or found.error_count() <= 2


def test_nested_lists_count_as_values():
    with pytest.raises(InputError, match="500,000 values"):
        chat({"role": "user", "content": [json.loads("[" * 100 + "]" * 100)] * 10_000})
