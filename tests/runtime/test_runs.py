"""Whole runs through LiteLLM and HTTP."""

import asyncio
import threading

import pytest

from massgen_core import arun, run
from massgen_core.analysis.record import run_record
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import prepare
from massgen_core.store.runs import Store
from tests.support import scenes
from tests.support.loopback import agree
from tests.support.scenes import with_exceptions
from tests.support.wire import Say


def test_the_creative_writing_study_ends_three_to_nil(server):
    server.script = scenes.unanimous
    record = run("Write a short story about a robot who discovers music.", server.team(*scenes.STORIES))
    assert (record.winner, record.tally, record.decided_by) == ("ash", {"ash": 3}, "unanimous")
    assert record.usage.calls == len(server.seen) == 7
    assert {vote.reason for vote in record.votes} == {"Ash's answer has the strongest ending."}
    assert {tuple(vote.shown) for vote in record.votes} != {tuple(record.votes[0].shown)}


def test_the_super_intelligence_study_ends_two_to_one_with_a_self_vote_and_a_changed_vote(server):
    server.script = scenes.split
    record = run("What's the right approach to super intelligence", server.team(*scenes.STORIES))
    assert (record.winner, record.tally, record.decided_by) == ("birch", {"birch": 2, "cedar": 1}, "majority")
    assert [(v.for_, v.version, v.counted) for v in record.votes if v.voter == "ash"] == [
        ("ash", 1, False),
        ("cedar", 2, True),
    ]
    assert ("birch", "birch") in [(vote.voter, vote.for_) for vote in record.votes if vote.counted]
    assert record.final_answer == scenes.FINAL
    with Store() as store:
        assert run_record(store.state(record.id)) == record


def test_all_agents_are_called_at_once_and_each_event_is_stored_before_it_is_shown(server):
    everyone = threading.Barrier(10, timeout=60)
    server.script = lambda seen: (seen.purpose == "answer" and everyone.wait(), agree(seen))[1]
    shown = []
    with Store() as reader:

        def watch(state, event):
            shown.append(reader.entries(state.start.run_id, skip=len(shown))[-1].event == event)

        record = run("Hi", server.team(*"abcdefghij"), watcher=watch)
    assert record.usage.calls == 21 and len(shown) > 60 and all(shown)


def test_a_watcher_out_of_lockstep_is_shown_every_event_in_order_and_the_store_can_be_ahead(server):
    shown, stored = [], []

    async def scene(store):
        def watch(state, event):
            shown.append(event)
            stored.append(len(store.entries(state.start.run_id)))

        launch = prepare(store, "Hi", load_config(server.team("one", "two", "six")))
        async with Runtime(store) as runtime:
            await runtime.run(launch, watch, batched=True)
        return launch.run_id

    with Store() as store:
        run_id = asyncio.run(scene(store))
        assert shown == [entry.event for entry in store.entries(run_id)]
    ahead = [count - number for number, count in enumerate(stored, 1)]
    assert min(ahead) == 0 and max(ahead) > 0


def test_the_same_model_twice_never_mixes_its_streams(server):
    team = server.team("one", "two")
    for agent in team["agents"]:
        agent["backend"]["model"] = "same"
        agent["system_message"] = agent["id"]
    server.script = lambda seen: (
        Say(" ".join(f"{seen.body['messages'][0]['content']}{i}" for i in range(40)), word_s=0.005)
        if seen.purpose == "answer"
        else agree(seen)
    )
    live = []
    record = run("Hi", team, watcher=lambda state, _: live.extend(state.steps[0].calls.values() if state.steps else ()))
    assert {a.agent: a.text for a in record.answers} == {
        n: " ".join(f"{n}{i}" for i in range(40)) for n in ("one", "two")
    }
    assert all(word.startswith(call.agent) for call in live for word in call.text.split())
    assert len({call.text for call in live}) > 4


def test_thinking_never_reaches_another_agent(server):
    server.script = with_exceptions(
        answer_one=Say("<think>private doubt</think>Oslo"), answer_two=Say("Bergen", thinking="private hope")
    )
    assert run("Hi", server.team("one", "two")).status == "completed"
    assert not any("private" in str(seen.body) for seen in server.seen)


def test_a_score_ballot_uses_the_probability_of_yes(server):
    def script(seen):
        if seen.purpose == "score":
            return Say("Yes", yes=0.9 if "two" in seen.answers["A"] else 0.6)
        return agree(seen)

    server.script = script
    record = run("Hi", server.team("one", "two", "six", ballot="score", max_rounds=1))
    assert (record.tally, record.usage.calls) == ({"two": 3}, 3 + 9 + 3 + 1)
    assert all(seen.body["logprobs"] for seen in server.asked("score"))


def test_answers_are_trimmed_for_a_small_window_and_that_is_disclosed(server):
    team = server.team("one", "two", "six")
    team["agents"][0]["backend"]["context_window"] = 4096
    server.script = lambda seen: (
        seen.model + " word" * 60 + " " + "x" * 15_000 if seen.purpose == "answer" else agree(seen)
    )
    record = run("Hi", team)
    small, large = (server.asked("ballot", model)[0].answers.values() for model in ("one", "two"))
    assert len({len(text) for text in small}) == 1 and sum(map(len, small)) < 4096 * 3 < sum(map(len, large))
    assert [warning.split(". ")[0] for warning in record.warnings] == [
        "One: what it read was trimmed evenly to fit a 4,096-token window"
    ]


def test_a_follow_up_knows_the_earlier_prompts_and_final_answers(server):
    first = run("Name a city.", server.team("one", "two"))
    second = run("And another?", follows=first.id)
    server.seen.clear()
    third = run("Which is larger?", follows=second.id)
    assert [message["content"].split("\n\nEnd with")[0] for message in server.asked("answer")[0].body["messages"]] == [
        "Name a city.",
        first.final_answer,
        "And another?",
        second.final_answer,
        "Which is larger?",
    ]
    assert third.follows == second.id and all("Name a city." in str(seen.body) for seen in server.seen)


def test_runs_can_share_an_event_loop(server):
    async def both():
        return await asyncio.gather(arun("One", server.team("a", "b")), arun("Two", server.team("c", "d")))

    assert [(record.prompt, record.winner) for record in asyncio.run(both())] == [("One", "a"), ("Two", "c")]


@pytest.mark.parametrize(
    ("prompt", "message"), [(" \n", "prompt is empty"), ("x" * 200_001, "the limit is 200,000")], ids=["empty", "long"]
)
def test_a_bad_prompt_is_refused_before_any_call(server, prompt, message):
    with pytest.raises(InputError, match=message):
        run(prompt, server.team("one"))
    assert server.seen == []


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"\xff\xfe\0", "not UTF-8 text"), (b"x" * 200_000, "its text files have")],
    ids=range(3),
)
def test_a_bad_attachment_is_refused(server, tmp_path, content, message):
    (tmp_path / "notes.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        run("Hi", server.team("one"), files=["notes.txt"])


def test_an_attachment_past_the_limit_is_refused_unread(server, tmp_path):
    with (tmp_path / "big.pdf").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="limit of 50 MB"):
        run("Hi", server.team("one"), files=["big.pdf"])
