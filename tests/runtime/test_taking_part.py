"""Pauses, notes and seats, with a real runner and a real store."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import massgen_core
from massgen_core import events as ev
from massgen_core import load, pause, resume, run, take_turn, tell, turn
from massgen_core.errors import ConfigError, InputError
from massgen_core.protocol.inbox import waiting_notes
from massgen_core.runtime import taking_part
from massgen_core.runtime.again import prepare_again
from massgen_core.serve.teams import Teams
from massgen_core.store.inbox import inbox_of
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support import takeover
from tests.support.processes import saved, stored_bytes, wait_until
from tests.support.scenes import with_exceptions
from tests.support.takeover import AGENTS, PROMPT, TENDER
from tests.support.wire import Say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture
def team(server):
    server.script = takeover.script
    return lambda **settings: server.team(*AGENTS, **settings)


@pytest.fixture
def live(server, team, store):
    """A run in another thread, in which Cedar is halfway through its first answer until `go` is set."""
    go = threading.Event()
    server.script = with_exceptions(takeover.script, answer_cedar=[Say(takeover.answer("cedar", "Yes"), hold=go)])
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(run, PROMPT, team())
        run_id = wait_until(store.summaries)[0].id
        wait_until(lambda: len(store.state(run_id).answers) == 2)
        yield run_id, go, ended
        go.set()


def test_a_pause_lets_the_step_finish_and_starts_no_other(live, server, store):
    run_id, go, ended = live
    pause(run_id)
    pause(run_id)
    go.set()
    record = ended.result()
    assert (record.status, len(record.answers), len(server.seen)) == ("paused", 3, 3)
    assert [each.id for each in store.summaries(wanted=Filter(status="paused"))] == [run_id]
    assert not store.summaries(wanted=Filter(status="interrupted"))
    assert load(run_id).duration_s == record.duration_s
    assert (resume(run_id).status, len(server.seen)) == ("completed", 7)


def test_a_pause_can_be_called_off(live, store):
    run_id, go, ended = live
    pause(run_id)
    assert taking_part.call_off_pause(store, run_id)
    go.set()
    assert ended.result().status == "completed"


def test_a_note_sent_twice_during_a_step_enters_once_at_its_end(live, server):
    run_id, go, ended = live
    assert tell(run_id, TENDER).notes == tell(run_id, f" {TENDER}\n").notes == []
    go.set()
    record = ended.result()
    assert [(each.text, each.to) for each in record.notes] == [(TENDER, None)]
    assert [TENDER in seen.prompt for seen in server.seen] == [False] * 3 + [True] * 7
    assert (record.final_position, tell(run_id, TENDER).id, len(server.seen)) == ("No", run_id, 10)


def test_a_note_that_a_stop_overtakes_is_kept_and_can_be_sent_again(live, store):
    run_id, _, ended = live
    tell(run_id, TENDER)
    store.ask_to_stop(run_id)
    assert ended.result().notes == []
    assert [each.text for each in waiting_notes(store.state(run_id), inbox_of(store, run_id))] == [TENDER]
    what_if = tell(run_id, TENDER)
    assert (what_if.branch_of, what_if.final_position) == (run_id, "No")
    assert not waiting_notes(store.state(run_id), inbox_of(store, run_id))


def test_step_by_step_pauses_after_each_step_until_it_is_told_to_run_to_the_end(team, server):
    record = run(PROMPT, team(step_by_step=True))
    assert (record.status, len(record.votes)) == ("paused", 0)
    record = resume(record.id)
    assert (record.status, len(record.votes), record.winner) == ("paused", 3, None)
    assert tell(record.id, TENDER, to="ASH").notes[0].to == "ash"
    record = resume(record.id, step_by_step=False)
    assert (record.status, [each.version for each in record.answers]) == ("completed", [1, 1, 1, 2])


@pytest.mark.parametrize("delay", range(12))
def test_a_note_sent_as_the_last_step_ends_is_in_the_run_or_in_a_what_if(team, store, delay):
    """The sender starts as each of the run's later events is stored."""
    sent, count = [], 0

    def watcher(state, event):
        nonlocal count
        count += len(state.steps) > 1 and not isinstance(event, ev.TextStreamed | ev.CallStarted)
        if (count > delay or isinstance(event, ev.RunEnded)) and not sent:
            sent.append(thread.submit(tell, state.start.run_id, TENDER))

    with ThreadPoolExecutor(1) as thread:
        original = run(PROMPT, team(), watcher=watcher)
        told = load(sent[0].result().id)
    assert (told.status, told.final_position, len(told.notes)) == ("completed", "No", 1)
    assert (told.id == original.id) == bool(original.notes)
    assert not waiting_notes(store.state(original.id), inbox_of(store, original.id))


def test_a_late_note_starts_one_what_if_that_reuses_every_step(team, server, store):
    original = run(PROMPT, team())
    what_if = tell(original.id, TENDER)
    assert (what_if.branch_of, what_if.usage.calls, what_if.final_position) == (original.id, 7, "No")
    assert (tell(original.id, TENDER).id, load(original.id), len(server.seen)) == (what_if.id, original, 14)
    again = prepare_again(store, store.state(what_if.id), {})
    assert [each.given.text for each in store.state(again.run_id).notes] == [TENDER]


def test_a_paused_run_can_be_stopped_and_keeps_its_best_answer(team, store):
    record = run(PROMPT, team(step_by_step=True))
    taking_part.stop(store, record.id)
    stopped = load(record.id)
    assert (stopped.status, stopped.decided_by, stopped.duration_s) == ("stopped", "fallback", record.duration_s)


def test_a_wrong_key_after_a_pause_costs_no_agent_its_turn(team, server):
    record = run(PROMPT, team(step_by_step=True))
    server.script = lambda _: Say(status=401)
    assert resume(record.id).status == "interrupted"
    server.script = takeover.script
    assert len(resume(record.id).votes) == 3


def test_a_notes_files_reach_only_its_agent_travel_and_outlast_the_original(team, server, store, tmp_path):
    record = run(PROMPT, team(step_by_step=True))
    Path("terms.txt").write_text("The earn-out is capped.")
    Path("chart.png").write_bytes(PNG)
    with pytest.warns(UserWarning, match="whether Birch can read chart.png"):
        tell(record.id, "See these.", to="birch", files=["terms.txt", "chart.png"])
    resume(record.id, step_by_step=False)
    for mark in ("earn-out", "image/png"):
        assert {seen.model for seen in server.seen if mark in str(seen.body)} == {"birch"}
    what_if = tell(record.id, TENDER)
    store.delete(record.id)
    with Store(tmp_path / "other") as other:
        [copy] = import_upload(other, "run.json", to_portable(store, what_if.id).encode())
        assert other.file(copy.attachments[1].sha256) == PNG


def test_a_key_in_a_note_is_neither_stored_nor_sent(team, server, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-planted-0123456789")
    record = run(PROMPT, team(step_by_step=True))
    with pytest.warns(UserWarning, match="A key was removed"):
        tell(record.id, f"Use {key}.")
    resume(record.id)
    assert key.encode() not in stored_bytes(home) + str([seen.body for seen in server.seen]).encode()


@pytest.mark.parametrize(
    ("text", "to", "message"),
    [(" \n", None, "note is empty"), ("x" * 200_001, None, "the limit is"), ("Hi", "oak", "ash, birch and cedar")],
    ids=["empty", "long", "nobody"],
)
def test_a_bad_note_is_refused_and_changes_nothing(team, text, to, message):
    record = run(PROMPT, team(step_by_step=True))
    with pytest.raises(InputError, match=message):
        tell(record.id, text, to=to)
    assert load(record.id) == record


def with_a_seat(config):
    return config | {"agents": [*config["agents"], {"id": "sam", "backend": {"type": "Person"}}]}


def test_a_person_answers_and_votes_with_no_clock_and_no_agent_can_tell(team, server):
    config = with_a_seat(team()) | {"timeout_settings": {"orchestrator_timeout_seconds": 60}}
    record = run(PROMPT, config)
    assert (record.status, turn(record.id).kind, turn(record.id).answers) == ("paused", "answer", {})
    with pytest.raises(InputError, match="is empty"):
        take_turn(record.id, " ")
    take_turn(record.id, "Yes. It is cheap.", position="Yes")
    asked = turn(record.id)
    assert (asked.kind, len(asked.answers)) == ("vote", 4)
    with pytest.raises(InputError, match="Choose one of A, B, C and D"):
        take_turn(record.id, vote="E")
    ash = next(label for label, text in asked.answers.items() if "view of ash" in text)
    record = take_turn(record.id, vote=ash.lower(), reason=f"Answer {ash} has figures.")
    assert (record.status, record.winner, record.usage.calls) == ("completed", "ash", 7)
    assert next(vote.reason for vote in record.votes if vote.voter == "sam") == "Ash's answer has figures."
    assert not any(re.search(r"\b(person|sam)\b", seen.prompt.lower()) for seen in server.seen)
    assert massgen_core.explain(record.id, no_analyst=True).findings[5].headline.startswith("sam was a person")


def test_a_persons_answer_that_wins_stands_as_written(team, server):
    server.script = lambda seen: seen.ballot("cheap") if seen.purpose == "ballot" else takeover.script(seen)
    record = run(PROMPT, with_a_seat(team()))
    take_turn(record.id, "It is cheap.")
    record = take_turn(record.id, skip=True)
    assert (record.winner, record.final_answer, record.presenter) == ("sam", "It is cheap.", None)


def test_a_person_who_is_quicker_than_the_models_holds_nobody_up(team, server, store):
    go = threading.Event()
    server.script = with_exceptions(takeover.script, answer_cedar=[Say("Yes, buy.", hold=go)])
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(run, PROMPT, with_a_seat(team()))
        run_id = wait_until(store.summaries)[0].id
        wait_until(lambda: store.state(run_id).answers)
        assert take_turn(run_id, skip=True).status == "running"
        with pytest.raises(InputError, match="no person's turn"):
            take_turn(run_id, "Twice.")
        go.set()
        assert ended.result().status == "completed"


def test_a_study_and_the_endpoint_refuse_a_person_and_never_pause(team, server):
    with pytest.raises(ConfigError, match="cannot wait for the person"):
        massgen_core.compare([with_a_seat(team())], ["Why?"])
    with pytest.raises(ConfigError, match="cannot wait for the person"):
        Teams([str(saved(with_a_seat(team())))])
    assert not server.seen
    assert not Teams([str(saved(team(step_by_step=True)))]).named("team").team.orchestrator.step_by_step


@pytest.mark.parametrize(
    ("change", "message"),
    [({"protocol": "council", "chair": "sam"}, "cannot be the chair"), ({"analyst": "sam"}, "or the analyst")],
)
def test_a_person_has_no_models_job(team, change, message):
    with pytest.raises(ConfigError, match=message):
        asyncio.run(massgen_core.arun(PROMPT, with_a_seat(team(**change))))
