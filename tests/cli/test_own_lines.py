"""The agents' own lines and reasons reach the commands, the endpoint and the exports, and their tags reach nothing."""

import re
from pathlib import Path
from zipfile import ZipFile

import pytest

import massgen_core
from dashboard.live.answers import texts_in
from massgen_core import events as ev
from massgen_core.store.runs import Store
from tests.support import market
from tests.support.market import ASH_REASON, CEDAR_REASON, LINES, TEXTS
from tests.support.processes import massgen, record_of, saved
from tests.support.serving import Served

TAG = re.compile(r"(?:<|&lt;)/?(?:pos|bec)|(?:ition|cause)(?:>|&gt;)")
ALL_SAID = [*LINES.values(), ASH_REASON, CEDAR_REASON]


@pytest.fixture
def team(server):
    server.script = market.script
    return server.team(*market.BALLOTS)


def assert_all_said(text):
    assert [words for words in ALL_SAID if words.removesuffix(".") not in text] == []
    assert not TAG.search(text)


def test_a_run_prints_the_bare_answer_and_tells_the_rest_apart(team):
    done = massgen("--config", saved(team), "--output-file", "answer.txt", market.PROMPT)
    assert done.stdout == Path("answer.txt").read_text() == f"{TEXTS['final']}\n"
    assert_all_said(done.stderr)
    assert f"Ash revised its answer: “{LINES['revised']}” Its reason: “{ASH_REASON}”" in done.stderr
    (record,) = record_of(massgen("runs", "--json"))
    assert_all_said(massgen("show", record["id"]).stdout)
    assert_all_said(massgen("explain", record["id"], "--no-analyst").stdout)
    assert (record["final_answer"], record["final_position"]) == (TEXTS["final"], LINES["final"])
    assert sorted((each["text"], each["position"], each["because"]) for each in record["answers"]) == sorted(
        (TEXTS[key], LINES[key], ASH_REASON if key == "revised" else None) for key in TEXTS if key != "final"
    )


def test_the_endpoint_replies_with_the_bare_answer_and_streams_the_rest_as_progress(team):
    served = Served(team)
    whole = served.post()
    assert whole.json()["choices"][0]["message"]["content"] == TEXTS["final"] and not TAG.search(whole.text)
    deltas = [chunk.choices[0].delta for chunk in served.ask(stream=True)]
    assert "".join(delta.content or "" for delta in deltas) == TEXTS["final"]
    assert_all_said("".join(getattr(delta, "reasoning_content", "") for delta in deltas))


def test_no_ballot_stream_download_or_export_has_a_tag_and_every_export_has_the_words(server, team, monkeypatch):
    record = massgen_core.run(market.PROMPT, team)
    assert record.final_position == massgen_core.load(record.id).final_position == LINES["final"]
    assert not any(TAG.search(seen.prompt) or LINES["ash"] in seen.prompt for seen in server.asked("ballot"))
    with Store() as store:
        monkeypatch.setattr("dashboard.services.store", lambda: store)
        assert set(texts_in([record.id])) == set(TEXTS.values())
        streams = [entry.event for entry in store.entries(record.id) if isinstance(entry.event, ev.TextStreamed)]
    assert streams and not any("<" in piece.text for piece in streams)

    assert_all_said(massgen_core.export(record.id, "case.md", format="issue").read_text(encoding="utf-8"))
    html = massgen_core.export(record.id, "case.html").read_text(encoding="utf-8")
    assert_all_said(re.search(r"<article.*</article>", html, re.DOTALL)[0].replace("&#39;", "'"))
    with ZipFile(massgen_core.export(record.id, "talk.pptx")) as deck:
        slides = [deck.read(name).decode() for name in deck.namelist() if name.startswith("ppt/slides/slide")]
    assert_all_said(" ".join(re.findall(r"<a:t>([^<]*)", "".join(slides))))


def test_an_escape_code_in_a_line_or_a_reason_has_no_effect_in_a_terminal(store):
    store.add(market.table(dict.fromkeys(LINES, "Red \x1b[31m [bold]now"), "So \x1b]0;title\x07 it is.").log)
    for command in (["show", "table"], ["explain", "table", "--no-analyst"]):
        text = massgen(*command).stdout
        assert "Red \ufffd[31m [bold]now" in text and "\x1b" not in text and "\x07" not in text
