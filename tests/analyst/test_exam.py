"""The exam: how it is graded, who sits it and when, and what people are told."""

import asyncio
import json

import pytest

from massgen_core import run
from massgen_core.analysis.notes import MODEL_LABELLED, Notes
from massgen_core.analysis.reading import reading_of
from massgen_core.analyst.exam import exam_prompt, mistakes_in
from massgen_core.analyst.exam_results import has_passed
from massgen_core.analyst.orders import own_analyst, prepare_reading, reading_along
from massgen_core.analyst.reader import RunReader
from massgen_core.analyst.replies import with_reply
from massgen_core.api.readings import explain
from massgen_core.config.loading import load_config
from massgen_core.config.local_models import GRANITE
from massgen_core.config.schema import Backend
from massgen_core.findings.finding import plain
from massgen_core.findings.run.analyst import NEEDS_AN_ANALYST, analyst, source_of_reading
from massgen_core.runtime.host import Runtime
from massgen_core.store.readings import notes_on
from tests.analyst.reading import afterwards, along
from tests.support.loopback import Seen, fails_exam
from tests.support.table import Table
from tests.support.wire import Say

RIGHT = {
    "positions": {"Van": ["Buy the van", "on wheels"], "Sundays": ["So open", "seventh day"]},
    "ideas": {
        "Bus": ["bus"],
        "Seen": ["advertise", "poster"],
        "Drivers": ["will be easy"],
        "Costs": ["Fuel", "costing"],
        "Study": ["homework", "revise"],
    },
    "against": {"Drivers": ["not be easy"]},
    "given": {"Bus": ["bus"]},
}


def graded(**changes):
    prompt = exam_prompt()
    seen = Seen("", {}, {"messages": [{"content": prompt.text}]})
    reply = seen.reading(**{part: labels | changes.get(part, {}) for part, labels in RIGHT.items()})
    return mistakes_in(with_reply(Notes(analyst=""), prompt, reply))


def headline(state, notes):
    return plain(analyst(state, reading_of(state, notes)).headline)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ideas": {"Hire": ["hired out"], "Trial": ["for a month"], "Fuel is dear": ["Fuel"]}},
        {"ideas": {"A van is best": ["Buy the van", "on wheels"]}, "against": {"A van is best": ["charming"]}},
        {"ideas": {"Drivers": ["not be easy"]}, "against": {"Drivers": ["will be easy"]}},
        {"ideas": {"No drivers": ["not be easy"]}, "against": {"Drivers": []}},
        {"ideas": {"Bus": []}},
        {"positions": {"Van": ["advertise", "hired out"]}},
    ],
)
def test_any_true_reading_passes_however_fine_or_coarse(changes):
    assert graded(**changes) == []


@pytest.mark.parametrize(
    ("changes", "mistake"),
    [
        ({"positions": {"Van": ["Buy the van"], "Wheels": ["on wheels"]}}, "group the answers"),
        ({"positions": {"Van": ["Buy the van", "charming"], "Sundays": ["friends", "seventh"]}}, "group the answers"),
        ({"ideas": {"Seen": ["advertise"], "Poster": ["poster"]}}, "same point about publicity"),
        ({"ideas": {"Drivers": ["Volunteers"]}}, "its opposite"),
        ({"against": {"Drivers": []}}, "its opposite"),
        ({"ideas": {"Costs": ["Fuel", "costing", "hired out"]}}, "unrelated sentences"),
        ({"given": {"Bus": []}}, "a fact from the prompt"),
        ({"given": {"Study": ["Sundays"]}}, "not there"),
    ],
)
def test_each_kind_of_false_credit_fails(changes, mistake):
    (found,) = graded(**changes)
    assert mistake in found


def test_the_next_model_reads_if_one_fails_and_neither_sits_it_again(store, server):
    server.in_exam["one"] = fails_exam
    team = server.team("one", "two", "three", analyst=None)
    _, notes = along(store, team)
    assert (notes.status, notes.analyst, notes.failed_exam) == ("done", "two", False)
    assert notes.usage.calls == 2 + len(server.asked("reading"))
    assert along(store, team)[1].analyst == "two"
    assert [seen.model for seen in server.asked("exam")] == ["one", "two"] and not server.asked("reading", "one")


def test_with_no_capable_model_nothing_is_read_and_the_next_run_makes_no_call(store, server):
    server.in_exam = {"one": fails_exam, "two": lambda _: "A fine question."}
    team = server.team("one", "two", analyst=None)
    state, notes = along(store, team)
    assert (notes.status, notes.usage.calls, headline(state, notes)) == ("declined", 3, NEEDS_AN_ANALYST)
    state, _ = along(store, team)
    assert notes_on(store, state.start.run_id) is None and explain(state.start.run_id).analyst is None
    assert len(server.asked("exam")) == 3 and not server.asked("reading")


def test_the_keyless_team_has_no_reading_to_wait_for(store):
    table = Table("ab", backend={"type": "local", "model": GRANITE})
    store.add(table.log)

    async def begin_and_finish():
        async with Runtime(store) as runtime:
            order = reading_along().model_copy(update={"run_ids": ["table"], "keys": {"table": {}}})
            reader = await RunReader.begin(runtime, order)
            assert notes_on(store, "table") is None
            return await reader.finish()

    assert asyncio.run(begin_and_finish()).usage.calls == 0 and notes_on(store, "table") is None
    assert all(has_passed(store, agent.backend) is False for agent in load_config().team.agents)


def test_a_named_model_reads_although_it_fails_and_people_are_told(store, server):
    server.in_exam["two"] = fails_exam
    state, notes = along(store, server.team("one", "two", analyst="two"))
    assert (notes.status, notes.analyst, notes.failed_exam) == ("done", "two", True)
    assert "failed the analyst's exam" in headline(state, notes)
    assert "failed the analyst's exam" in source_of_reading(state, reading_of(state, notes))


def test_a_call_that_fails_is_no_result(store, server):
    server.in_exam = dict.fromkeys(("one", "two"), lambda _: Say(status=401))
    team = server.team("one", "two", analyst=None)
    state, notes = along(store, team)
    assert notes.status == "failed" and notes.trouble and not server.asked("reading")
    assert has_passed(store, state.team.agents[0].backend) is None
    server.in_exam = {}
    assert afterwards(store, state.start.run_id).analyst == "one"


def test_a_reply_that_the_users_length_limit_cuts_off_is_no_result(store, server):
    server.in_exam["brief"] = lambda _: Say('{"positions": [', finish="length")
    brief = Backend(type="chatcompletion", base_url=server.url, model="brief", max_tokens=5)
    notes = afterwards(store, run("Hi", server.team("one", "two")).id, own_analyst(brief))
    assert "max_tokens" in notes.trouble and has_passed(store, brief) is None


def test_a_result_holds_for_one_model_at_one_address_and_a_damaged_one_for_none(store, server):
    state, _ = along(store, server.team("one", "two", analyst=None))
    one, two = (agent.backend for agent in state.team.agents)
    elsewhere = one.model_copy(update={"base_url": f"{server.root}/other/v1"})
    assert [has_passed(store, each) for each in (one, two, elsewhere)] == [True, None, None]
    (file,) = (store.home / "exams").iterdir()
    assert json.loads(file.read_text()) == {"model": "one", "mistakes": []}
    file.write_text("{")
    assert has_passed(store, one) is None


def test_two_readings_at_once_pay_for_one_exam(store, server):
    states = [store.state(run("Hi", server.team("one", "two", analyst=None)).id) for _ in range(2)]

    async def both():
        async with Runtime(store) as runtime:
            readers = [await RunReader.begin(runtime, prepare_reading(store, [state])) for state in states]
            return await asyncio.gather(*(reader.finish() for reader in readers))

    assert [notes.status for notes in asyncio.run(both())] == ["done", "done"] and len(server.asked("exam")) == 1


def test_a_real_model_too_small_to_read_fails(store, small_model):
    table = Table("ab", backend={"type": "local", "model": str(small_model), "context_window": 1536}).answer().stop()
    store.add(table.log)
    assert afterwards(store, "table").status == "declined"
    assert has_passed(store, table.state.team.agents[0].backend) is False


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("granite-3.3-2b-instruct", "It failed the analyst's exam"),
        ("own.gguf", "It never sat the analyst's exam"),
        ("gpt-5", "Read by gpt-5, which can be wrong."),
        (MODEL_LABELLED, "Positions and ideas are model-labelled"),
    ],
)
def test_a_stored_reading_from_before_the_exam_opens_and_says_how_far_to_trust_it(name, said):
    state = Table("ab", backend={"type": "local", "model": "models/own.gguf"}).answer().state
    noted = [{"agent": agent, "version": 1, "position": 0, "span": [0, 4]} for agent in "ab"]
    notes = Notes.model_validate({"analyst": name, "status": "done", "positions": ["A text"], "notes": noted})
    assert reading_of(state, notes).positions[0].label == "A text"
    assert said in headline(state, notes) and ("exam" in said) == ("exam" in headline(state, notes))
    assert headline(state, Notes(analyst=name, status="declined", trouble="A sum.")) == NEEDS_AN_ANALYST
