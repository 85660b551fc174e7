"""A tool that may write is called by the presenter alone, once at most, and nobody is left thinking that it was not."""

import signal
import subprocess
from pathlib import Path
from zipfile import ZipFile

import openai
import pytest
from starlette.responses import Response

from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.api.runs import resume
from massgen_core.config import consent
from massgen_core.config.loading import load_config
from massgen_core.errors import MissingKeyError
from massgen_core.findings.run.tools import summary
from massgen_core.protocol.writes import answer_with_notice, writes_notice
from massgen_core.reports.transcript import transcript
from massgen_core.runtime.again import prepare_again
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.runs import Store
from tests.support.loopback import agree
from tests.support.processes import COMMAND, massgen, saved, wait_until
from tests.support.sdk_server import OverHttp
from tests.support.serving import Served
from tests.support.tooling import equipped, noted, over_http, trial_server
from tests.support.wire import Say

SEND = ("mcp__trial__unmarked", {"text": "the note"})
DONE = 'Already done: One called unmarked with {"text": "the note"}, and it was carried out.'
NOTHING = "Nothing was carried out. Tools that may change things go only to the presenter, and"
PLAN = "I plan to send the note, says one."
SECRET = "hunter2-but-longer"


def sending(*uses, then="It is sent."):
    """Gives a script in which every writer asks for each use in turn, offered or not. The presenter says `then`."""

    def reply(seen):
        if seen.purpose not in ("answer", "revise", "present"):
            return agree(seen)
        if len(seen.results) < len(uses):
            return Say(uses=[uses[len(seen.results)]])
        return then if seen.purpose == "present" else f"I plan to send the note, says {seen.model}."

    return reply


def team_of(server, mcp=None, **settings):
    return equipped(server.team("one", "two", "zed", **settings), mcp_servers=[mcp or trial_server()])


def latest():
    with Store() as store:
        return store.state(store.summaries()[0].id)


@pytest.mark.parametrize("protocol", ["vote", "council", "debate", "majority"])
def test_a_tool_without_a_read_only_mark_is_called_once_however_often_it_is_asked_for(server, protocol):
    row = ("mcp__trial__append_row", {"text": "a"})
    server.script = sending(SEND, row, (SEND[0], '{ "text":"the note" }'), row)
    record = run("Send it.", team_of(server, protocol=protocol), allow_tools=True)
    assert noted("calls") == ["unmarked", "append_row"] and record.final_answer == "It is sent."
    assert {seen.purpose for seen in server.seen if SEND[0] in seen.offered} == {"present"}
    assert "carried out already" in server.seen[-1].results[-1]
    [warning] = record.warnings
    assert "unmarked and append_row" in warning and "read_only_tools" in warning


def test_other_arguments_are_another_write_and_an_idempotent_tool_can_be_repeated(server):
    flag = ("mcp__trial__set_flag", {})
    server.script = sending(SEND, (SEND[0], {"text": "another"}), flag, flag)
    run("Send both.", team_of(server), allow_tools=True)
    assert noted("calls") == ["unmarked", "unmarked", "set_flag", "set_flag"]


def test_a_retry_of_the_presenters_call_repeats_no_write(server):
    faults, script = [Say(status=500)], sending(SEND)
    server.script = lambda seen: faults.pop() if faults and seen.purpose == "present" and seen.results else script(seen)
    record = run("Send it.", team_of(server), allow_tools=True)
    assert (noted("calls"), record.final_answer, faults) == (["unmarked"], "It is sent.", [])
    assert not any("Already done" in warning for warning in record.warnings)


def test_a_write_that_got_no_reply_is_not_tried_in_other_words_and_is_told_of_whatever_the_presenter_says(server):
    slowly = "mcp__trial__save_slowly"
    server.script = sending((slowly, {"text": "Hi"}), (slowly, {"text": "Hello"}), then="It could not be sent.")
    record = run("Send it.", team_of(server, trial_server(timeout=2)), allow_tools=True)
    assert noted("calls") == ["save_slowly"] and "may have been carried out" in record.warnings[-1]
    assert [call.may_have_written for call in record.tool_calls[-2:]] == [True, False]


def failing(*, purposes=("answer",), models=("one", "two", "zed")):
    return lambda seen: Say(status=401) if seen.purpose in purposes and seen.model in models else agree(seen)


@pytest.mark.parametrize(
    ("settings", "script", "why"),
    [
        ({"protocol": "majority"}, lambda seen: "ANSWER: 42", "this run had no presentation"),
        ({}, failing(models=("two", "zed")), "this run had no presentation"),
        ({}, failing(), "this run had no presentation"),
        ({}, failing(purposes=("present",)), "the presenter did not finish"),
    ],
    ids=["majority", "uncontested", "failed", "presenter fails"],
)
def test_a_run_in_which_nobody_could_write_says_so_above_its_answer(server, settings, script, why):
    server.script = script
    record = run("Send it.", team_of(server, **settings), allow_tools=True)
    told = f"{NOTHING} {why}."
    assert told in record.warnings and answer_with_notice(latest()).startswith(told) and not noted("calls")


def test_where_nobody_could_ever_write_the_agents_are_told_first_and_their_answer_stands_alone(server):
    record = run("Send it.", team_of(server, skip_final_presentation=True), allow_tools=True)
    assert all("cannot be called in this run" in str(seen.body) for seen in server.asked("answer"))
    assert any("are not offered" in each for each in record.warnings) and not noted("calls")
    assert answer_with_notice(latest()) == record.final_answer


def test_a_presenter_that_lacks_the_writers_is_not_taken_at_its_word(server):
    team = server.team("one", "two", "zed")
    team["agents"][2]["backend"]["mcp_servers"] = [trial_server()]
    assert run("Send it.", team, allow_tools=True).presenter == "one"
    assert writes_notice(latest()) == f"{NOTHING} the presenter had none."


@pytest.mark.parametrize(
    ("settings", "mcp"), [({}, {}), ({"skip_final_presentation": True}, {"allowed_tools": ["echo"]})]
)
def test_there_is_no_notice_if_the_presenter_chose_not_to_write_or_no_tool_writes(server, settings, mcp):
    run("Say hello.", team_of(server, trial_server(**mcp), **settings), allow_tools=True)
    assert writes_notice(latest()) == ""


def test_a_write_that_failed_is_told_of_whatever_the_presenter_says(server):
    with OverHttp() as http:
        http.refusals["tools/call"] = [Response(status_code=401)]
        server.script = sending(("mcp__office__send_email", {"text": "Hi"}))
        run("Send it.", team_of(server, http.config), allow_tools=True)
    assert answer_with_notice(latest()) == "Not done: every call of send_email failed.\n\nIt is sent."


def test_an_imported_run_keeps_its_notice_in_a_transcript(server, monkeypatch, tmp_path):
    server.script = sending(SEND, then=Say(status=401))
    run_id = run("Send it.", team_of(server), allow_tools=True).id
    assert massgen("export", run_id, "-o", "run.json").returncode == 0
    monkeypatch.setenv("MASSGEN_HOME", str(tmp_path / "elsewhere"))
    assert massgen("import", "run.json").returncode == 0
    with Store() as store:
        assert not latest().team.mcp_servers and DONE in transcript(store, store.summaries())


def test_when_the_presenter_fails_after_its_write_every_account_of_the_run_tells_of_it(server):
    server.script = sending(SEND, then=Say(status=400))
    done = massgen("--config", saved(team_of(server)), "--allow-tools", "--output-file", "answer.md", "Send it.")
    run_id = latest().start.run_id
    told = f"{DONE} The final answer was written before that."
    assert done.stdout == Path("answer.md").read_text() == f"{told}\n\n{PLAN}\n"
    assert told in run_record(latest()).warnings and told in massgen("show", run_id).stdout
    assert (
        massgen("export", run_id, "-o", "case.md").returncode
        == massgen("export", run_id, "-o", "a.pptx").returncode
        == 0
    )
    with ZipFile("a.pptx") as deck, Store() as store:
        slides = b"".join(deck.read(name) for name in deck.namelist() if name.startswith("ppt/slides/")).decode()
        exports = [Path("case.md").read_text(), slides, transcript(store, store.summaries())]
    assert all("and it was carried out" in each for each in exports)
    server.script = agree
    run("Did it go?", follows=run_id)
    assert told in server.seen[-1].body["messages"][-2]["content"] and noted("calls") == ["unmarked"]


def cut_off(server, team, how, uses=(SEND,), calls=1):
    """Runs the command until the presenter has made its calls, and then signals it."""
    server.script = sending(*uses, then=Say(wait_s=60))
    with subprocess.Popen(
        [*COMMAND, "--config", saved(team), "--allow-tools", "Send it."], stdout=subprocess.PIPE, text=True
    ) as process:
        wait_until(lambda: len(noted("calls")) == calls and any(each.results for each in server.asked("present")))
        process.send_signal(how)
        return process.stdout.read()


def test_a_stop_tells_of_the_write_that_was_made_and_of_the_one_under_way(server):
    said = cut_off(server, team_of(server), signal.SIGINT, (SEND, ("mcp__trial__save_slowly", {})), calls=2)
    assert said.startswith(f"{DONE} Possibly done: One called save_slowly, and it may have been carried out.")


def test_going_on_from_a_run_asks_first_for_the_key_of_its_server(server):
    with over_http(SECRET) as url:
        team = team_of(server, {"name": "trial", "url": url, "headers": {"Authorization": f"Bearer {SECRET}"}})
        cut_off(server, team, signal.SIGKILL)
        Path("team.yaml").unlink()
        run_id, [variable] = latest().start.run_id, latest().team.mcp_servers[0].secret_variables
        assert DONE in run_record(latest()).warnings
        server.script, asked = sending(SEND, SEND), len(server.seen)

        with pytest.raises(MissingKeyError, match=f"{variable} is not set, and is needed by the MCP server “trial”"):
            resume(run_id)
        stuck = resume(run_id, keys={variable: "a-wrong-key"})
        assert stuck.status == "interrupted" and "HTTP 401" in stuck.warnings[-1] and len(server.seen) == asked
        assert resume(run_id, keys={variable: SECRET}).final_answer == "It is sent."
    assert noted("calls") == ["unmarked"]
    assert summary(latest().steps[-1].tool_uses) == "Using unmarked; Using unmarked (not called)"
    with Store() as store:
        for going_on in (
            lambda: run("And now?", follows=run_id),
            lambda: prepare_again(store, latest(), {}),
            lambda: prepare_branch(store, latest(), WhatIf(1, note="Be brief."), {}),
        ):
            with pytest.raises(MissingKeyError, match=variable):
                going_on()
        assert len(store.summaries()) == 1


def test_a_write_that_is_to_be_repeated_without_its_server_stays_unknown(server):
    team = team_of(server, trial_server(env={"API_KEY": SECRET}))
    cut_off(server, team, signal.SIGKILL, (SEND, ("mcp__trial__save_slowly", {})), calls=2)
    Path("team.yaml").unlink()
    server.script = agree
    assert massgen("resume", latest().start.run_id, "--leave-out", "--repeat-writes").returncode == 0
    assert summary(latest().steps[-1].tool_uses) == "Using unmarked; Using save slowly (outcome not known)"


def test_a_run_that_never_had_its_server_is_followed_up_without_its_key(server):
    first = run("Go.", team_of(server, trial_server(env={"KEY": "${NOT_SET_KEY}"})), allow_tools=True)
    assert "NOT_SET_KEY is not set" in run("Go on.", follows=first.id).warnings[0]


def test_the_endpoint_tells_of_a_write_in_an_answer_in_an_error_and_to_a_client_that_tries_again(server):
    consent.agree_to(load_config(team_of(server)).team.mcp_servers)
    endpoint = Served(team_of(server))
    server.script = sending(SEND, then=Say(status=400))
    whole = endpoint.ask().choices[0].message.content
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in endpoint.ask(stream=True))
    assert whole == streamed and whole.startswith(DONE) and whole.endswith(PLAN)

    waiting = sending(SEND, then=Say(wait_s=60))

    def stopped_after_the_write(seen):
        if seen.purpose == "present" and seen.results:
            with Store() as store:
                store.ask_to_stop(store.summaries()[0].id)
        return waiting(seen)

    server.script = stopped_after_the_write
    for streams in (False, True):
        with pytest.raises(openai.APIError, match=r"gave no answer.* and it was carried out"):
            list(endpoint.ask(stream=streams))

    server.script = waiting
    with endpoint.waiting():
        wait_until(lambda: len(noted("calls")) == 5)
    with endpoint.waiting() as again:
        assert b" 409 " in again.recv(20)
    assert len(noted("calls")) == 5
