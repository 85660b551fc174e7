"""What a local model's server is asked, and in what order. A loopback server stands in for llama.cpp."""

import threading
from itertools import groupby

import pytest

from massgen_core import run
from tests.support.llama_cpp import LOCAL, loading
from tests.support.wire import Say

ROLES = ("Poet", "Judge", "Tutor")


@pytest.fixture
def team(server, llama_cpp):
    llama_cpp.write_text(loading(f"self.listening_address = {server.root!r}"))
    agents = [LOCAL | {"id": role, "system_message": role, "looks_for": f"fit for a {role}"} for role in ROLES]
    return {"agents": agents, "orchestrator": {"max_rounds": 1, "skip_final_presentation": True}}


def script(seen):
    role = seen.body["messages"][0]["content"]
    if seen.purpose == "score":
        return Say("Yes", yes=0.9 if "Poet" in seen.answers["A"] else 0.2)
    if seen.purpose == "reason":
        return "It is vivid."
    return f"<position>The {role}'s line.</position>" if "grammar" in seen.body else f"The {role} writes."


def test_each_line_is_asked_for_after_its_answer_and_held_to_a_grammar(server, team):
    server.script = script
    record = run("Describe the sea.", team)
    assert {each.text: each.position for each in record.answers} == {
        f"The {role} writes.": f"The {role}'s line." for role in ROLES
    }
    asked = [seen.body for seen in server.seen if "<position>" in seen.prompt]
    assert sorted(body["messages"][-2]["content"] for body in asked) == sorted(each.text for each in record.answers)
    assert all(body["grammar"].startswith('root ::= "<position>"') and body["temperature"] == 0 for body in asked)


def test_scores_take_turns_answer_by_answer_so_that_nothing_is_read_twice(server, team):
    scoring, overlaps = threading.Lock(), []

    def one_at_a_time(seen):
        if seen.purpose == "score":
            if scoring.acquire(blocking=False):
                threading.Event().wait(0.05)
                scoring.release()
            else:
                overlaps.append(seen)
        return script(seen)

    server.script = one_at_a_time
    assert run("Describe the sea.", team).winner == "Poet"
    scored = [seen.answers["A"] for seen in server.asked("score")]
    assert not overlaps and [len(list(calls)) for _, calls in groupby(scored)] == [3, 3, 3]
