"""A turn of several calls, and a council, over real HTTP."""

import asyncio

import pytest

from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.api.runs import carry_out
from massgen_core.errors import InputError
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.turns import MAX_CALLS_IN_A_TURN
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.runtime.launch import Resumption
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.runs import Store
from massgen_core.studies import plan as plans
from massgen_core.studies.estimate import estimate
from tests.support.quiz import mix, pupils, studied, sums
from tests.support.wire import Say

SEARCH = ("oslo facts", "https://example.org/oslo", "About Oslo")


def claude(server):
    backend = {"type": "claude", "model": "claude-opus-5-5", "base_url": server.root, "api_key": "k"}
    return {"agent": {"id": "a", "backend": backend | {"enable_web_search": True}}}


def pausing_once(seen):
    if len(seen.body["messages"]) == 1:
        return Say("I looked it up. ", search=SEARCH, paused=True)
    return "It is Oslo."


def test_a_paused_turn_is_continued_and_its_calls_make_one_answer(server):
    server.script = pausing_once
    record = run("Which city?", claude(server))
    assert (record.final_answer, record.usage.calls) == ("I looked it up. It is Oslo.", 2)
    assert [message["role"] for message in server.seen[1].body["messages"]] == ["user", "assistant"]
    with Store() as store:
        turn = store.state(record.id).steps[0].writing["a"]
    assert (turn.searches, [source.url for source in turn.reply.sources]) == (SEARCH[:1], [SEARCH[1]])


@pytest.mark.parametrize("last_stored", ["call_finished", "call_started"])
def test_a_resume_between_or_within_the_calls_of_a_turn_repeats_no_finished_one(server, tmp_path, last_stored):
    server.script = pausing_once
    record = run("Which city?", claude(server))
    with Store() as store, Store(tmp_path / "other") as other:
        entries = store.entries(record.id)
        paused_at = next(at for at, entry in enumerate(entries) if entry.event.type == "call_finished")
        other.add(entries[: paused_at + (1 if last_stored == "call_finished" else 2)])
        state = asyncio.run(carry_out(other, Resumption(run_id=record.id, keys={"a": "k"})))
    assert state.final.text == record.final_answer and server.seen[2].body == server.seen[1].body
    assert len(server.seen) == 3


def test_a_turn_that_never_ends_is_given_up(server):
    server.script = lambda _: Say("More. ", paused=True)
    record = run("Which city?", claude(server))
    assert (record.status, len(server.seen)) == ("failed", MAX_CALLS_IN_A_TURN)
    assert "had not finished after" in record.agents[0].error


def test_a_council_makes_2n_plus_1_calls_and_a_case_study_that_speaks_of_rankings(server):
    record = run("Hi", server.team("ash", "birch", "cedar", "dale", protocol="Council", chair="dale"))
    assert (len(server.seen), record.winner, record.final_answer) == (9, "ash", "The final answer, by dale.")
    assert all(seen.model not in "".join(seen.answers.values()) for seen in server.asked("ranking"))
    with Store() as store:
        text = to_markdown(document_for(store, record.id))
    assert "ranked **Ash** first, then **Cedar**, **Dale**" in text and "Dale wrote the final answer as chair" in text
    assert "voted" not in text and "self-vote" not in text


@pytest.mark.parametrize(
    ("what_if", "purposes", "winner", "presenter"),
    [
        (WhatIf(2, chair="birch"), ["present"], "ash", "birch"),
        (WhatIf(2, remove="dale"), ["ranking"] * 3 + ["present"], "ash", "ash"),
        (WhatIf(1, remove="ash"), ["ranking"] * 3 + ["present"], "birch", "dale"),
    ],
)
def test_a_what_if_on_a_council_reuses_what_still_holds(server, what_if, purposes, winner, presenter):
    original = run("Hi", server.team("ash", "birch", "cedar", "dale", protocol="council", chair="dale"))
    server.seen.clear()
    with Store() as store:
        launch = prepare_branch(store, store.state(original.id), what_if, {})
        record = run_record(asyncio.run(carry_out(store, launch)))
        assert run_record(fold(store.entries(record.id))) == record
    assert ([seen.purpose for seen in server.seen], record.winner, record.presenter) == (purposes, winner, presenter)
    assert run("And then?", follows=record.id).protocol == "council"


def test_only_a_council_can_be_given_a_chair(server):
    record = run("Hi", server.team("ash", "birch", chair="ash"))
    assert "The chair is ignored" in record.warnings[0]
    with Store() as store, pytest.raises(InputError, match="Only a council"):
        prepare_branch(store, store.state(record.id), WhatIf(2, chair="birch"), {})


def test_a_study_estimates_a_council_and_reuses_no_run_of_other_rules(server, monkeypatch):
    server.script = lambda seen: (
        seen.ranking(lambda text: "is 0" in text) if seen.purpose == "ranking" else pupils(seen)
    )
    mixes = [mix(server.team("good", "bad", "odd", protocol=name), name) for name in ("council", "vote")]
    with Store() as store:
        assert estimate(store, plans.make_plan(mixes[:1], sums(2), "a test")).calls == (14, 14)
        plan = studied(mixes, sums(2)).plan
        assert (len(server.seen), estimate(store, plan).finished) == (28, 4)
        another = plans.make_plan(mixes, sums(3), "a test")
        assert estimate(store, another).finished == 4
        monkeypatch.setattr("massgen_core.studies.mixes.PROMPTS_VERSION", 2)
        assert estimate(store, another).finished == 0
