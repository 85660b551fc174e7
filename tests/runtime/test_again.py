"""Run again."""

import asyncio

import pytest
from PIL import Image

from massgen_core import run
from massgen_core.api.runs import carry_out
from massgen_core.config.keys import server_variable
from massgen_core.errors import MissingKeyError
from massgen_core.runtime.again import prepare_again
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from tests.support.interrupted import KEY, checking_the_key, interrupted, keyed


def again(store, run_id, keys=None):
    return asyncio.run(carry_out(store, prepare_again(store, store.state(run_id), keys or {})))


def test_a_follow_up_is_asked_the_same_with_the_same_files_even_when_its_parent_is_gone(store, server, tmp_path):
    Image.new("RGB", (4, 3)).save(tmp_path / "pond.png")
    (tmp_path / "notes.txt").write_text("Herons wade.")
    first = run("Look.", server.team("one"), files=[tmp_path / "pond.png"]).id
    second = store.state(run("And this?", files=[tmp_path / "notes.txt"], follows=first).id)
    store.delete(first)
    repeated = again(store, second.start.run_id)
    assert repeated.status == "completed" and repeated.start.run_id != second.start.run_id
    assert repeated.start.model_dump(exclude={"run_id"}) == second.start.model_dump(exclude={"run_id"})
    assert server.seen[2].body == server.seen[1].body


def test_the_seed_is_new_unless_the_team_fixes_it(store, server):
    assert again(store, run("Hi", server.team("one", seed=7)).id).start.seed == 7
    free = run("Hi", server.team("one", seed=None))
    assert again(store, free.id).start.seed != free.seed


def test_a_what_if_is_run_again_from_where_it_branched_with_the_same_change(store, server):
    original = run("Hi", server.team("one", "two", "six", seed=None)).id
    change = WhatIf(1, remove="six", note="Be brief.")
    what_if = asyncio.run(carry_out(store, prepare_branch(store, store.state(original), change, {})))
    store.delete(original)
    server.seen.clear()
    repeated = again(store, what_if.start.run_id)
    assert (repeated.status, repeated.start.branch) == ("completed", what_if.start.branch)
    assert repeated.answers == what_if.answers and repeated.start.seed != what_if.start.seed
    assert sorted(seen.purpose for seen in server.seen) == ["ballot", "ballot", "present"]
    assert all("Be brief." in str(seen.body) and seen.model != "six" for seen in server.seen)


def test_a_recording_or_a_cell_run_again_is_an_ordinary_run(store, server):
    entries = store.entries(run("Hi", server.team("one")).id)
    marks = {"run_id": "shipped", "example": True, "study": "s1", "imported_from": "MassGen 0.1"}
    store.add([type(entries[0])(entries[0].at, entries[0].event.model_copy(update=marks)), *entries[1:]])
    (summary,) = store.summaries_of([again(store, "shipped").start.run_id])
    assert (summary.kind, summary.status) == ("run", "completed")


def test_an_interrupted_run_needs_its_key_before_any_call_and_is_left_as_it_was(store, server):
    run_id = interrupted(keyed(server, "one"))
    server.script, server.seen = checking_the_key, []
    with pytest.raises(MissingKeyError):
        again(store, run_id)
    assert (server.seen, len(store.summaries())) == ([], 1)
    assert again(store, run_id, {server_variable(server.url): KEY}).status == "completed"
    assert store.state(run_id).status == "interrupted"
