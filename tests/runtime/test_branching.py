import asyncio

import pytest

from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.api.runs import carry_out
from massgen_core.config.schema import Backend
from massgen_core.errors import InputError
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.index import Filter
from tests.support import scenes
from tests.support.loopback import agree


@pytest.fixture
def original(server, store):
    """Five steps: answers, a vote, Cedar's revision, a vote, and Birch's presentation."""
    server.script = scenes.split
    state = store.state(run("Tell a story.", server.team(*scenes.STORIES)).id)
    server.script, server.seen = agree, []
    return state


def branch(store, state, *args, **changes):
    return asyncio.run(carry_out(store, prepare_branch(store, state, WhatIf(*args, **changes), {})))


def test_earlier_steps_are_reused_without_calls_and_the_original_is_untouched_and_linked(server, store, original):
    run_id = original.start.run_id
    before = store.entries(run_id)
    record = run_record(branch(store, original, 3, note="Prefer the shortest."))
    assert sorted(seen.purpose for seen in server.seen) == ["ballot"] * 3 + ["present"] and record.usage.calls == 4
    assert all("Prefer the shortest." in seen.prompt for seen in server.seen)
    assert record.answers == run_record(original).answers and (record.status, record.branch_of) == ("completed", run_id)
    assert store.entries(run_id) == before
    assert [run.id for run in store.summaries(wanted=Filter(branch_of=run_id))] == [record.id]


def test_a_swapped_model_takes_over_from_that_step(server, store, original):
    other = Backend(type="chatcompletion", model="oak", base_url=server.url)
    state = branch(store, original, 4, swap=("birch", other))
    assert ([seen.model for seen in server.seen], state.final.text) == (["oak"], "The final answer, by oak.")
    assert state.start.branch.changes == ("Birch uses oak instead of birch",)


@pytest.mark.parametrize("step", range(5))
def test_a_removed_agent_is_never_called_shown_or_counted_again(server, store, original, step):
    record = run_record(branch(store, original, step, remove="birch"))
    assert record.status == "completed" and sum(record.tally.values()) == 2 and "birch" not in record.tally
    assert not any(seen.model == "birch" or "Bolt" in seen.prompt for seen in server.seen)


def test_a_branch_can_be_branched_and_followed_up_without_its_removed_agent(server, store, original):
    second = branch(store, branch(store, original, 1, remove="birch"), 2, note="Be brief.")
    assert second.start.branch.changes == ("the team is told “Be brief.”", "(as before) Birch is removed")
    assert second.removed == ("birch",) and "Be brief." in server.seen[-1].prompt
    assert [agent.id for agent in run("More?", follows=second.start.run_id).agents] == ["ash", "cedar"]


@pytest.mark.parametrize(
    ("what_if", "message"),
    [
        (WhatIf(1), "Nothing is changed"),
        (WhatIf(9, note="x"), "has 5 steps"),
        (WhatIf(1, remove="elm"), "was not in the run"),
    ],
)
def test_a_what_if_that_cannot_be_is_refused_and_stores_nothing(store, original, what_if, message):
    with pytest.raises(InputError, match=message):
        prepare_branch(store, original, what_if, {})
    assert len(store.summaries()) == 1
