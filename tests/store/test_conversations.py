"""Runs and their follow-ups as threads."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import count, permutations

import pytest

from massgen_core import events as ev
from massgen_core.protocol.follow_ups import history_after
from massgen_core.store.conversations import earlier, later_runs, questions_of, threads
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.store.test_log import FIXTURES
from tests.support.table import FAULT, Table

HOURS = count()


def ask(store, run_id, follows=None, reply=None, **start):
    """Stores a run that is newer than any before it."""
    table = Table("a", f"Question {run_id}?").say(a=reply or f"Answer {run_id}.")
    if follows:
        start |= {"follows": follows, "history": history_after(store.state(follows))}
    first = replace(table.log[0], event=table.state.start.model_copy(update={"run_id": run_id, **start}))
    later_s = 3600 * next(HOURS)
    store.add([replace(entry, at=entry.at + later_s) for entry in (first, *table.log[1:])])


def listed(store, limit=20, **wanted):
    return ["".join(run.id for run in thread.runs) for thread in threads(store, limit, Filter(**wanted))]


def before(store, run_id):
    return [(each.prompt, each.answer, each.run and each.run.id) for each in earlier(store, store.start(run_id))]


def after(store, run_id):
    return [(each.run.id, each.answer, each.after) for each in questions_of(store, later_runs(store, run_id), run_id)]


@pytest.fixture
def store():
    """a → b → c, with d as a second follow-up to a; and x, alone."""
    with Store() as opened:
        ask(opened, "a")
        ask(opened, "b", "a")
        ask(opened, "x")
        ask(opened, "d", "a", FAULT)
        ask(opened, "c", "b")
        yield opened


def test_a_thread_is_one_entry_placed_by_its_newest_run_with_each_branch_whole(store):
    assert listed(store) == ["abcd", "x"]
    assert listed(store, limit=1) == ["abcd"]
    assert listed(store, limit=2) == ["abcd", "x"]
    ask(store, "y")
    assert listed(store, limit=2) == ["y", "abcd"]


@pytest.mark.parametrize(
    ("wanted", "matching"), [({"text": '"answer c"'}, {"c"}), ({"status": "failed"}, {"d"}), ({"text": "plan"}, {"b"})]
)
def test_a_filter_finds_the_thread_by_any_of_its_runs_and_says_which(store, wanted, matching):
    store.rename("b", "The plan")
    (thread,) = threads(store, 20, Filter(**wanted))
    assert ([run.id for run in thread.runs], thread.matching) == (list("abcd"), matching)


def test_a_run_sees_its_own_line_before_it_and_every_branch_after_it(store):
    assert before(store, "c") == [("Question a?", "Answer a.", "a"), ("Question b?", "Answer b.", "b")]
    assert after(store, "a") == [("b", "Answer b.", ""), ("c", "Answer c.", ""), ("d", "", "Question a?")]
    assert (before(store, "a"), after(store, "d")) == ([], [])


def test_deleting_a_middle_run_and_then_the_first_leaves_one_thread(store):
    store.delete("b")
    assert listed(store) == ["acd", "x"]
    assert before(store, "c") == [("Question a?", "Answer a.", "a"), ("Question b?", "Answer b.", None)]
    assert after(store, "a")[0] == ("c", "Answer c.", "Question b?")
    store.delete("a")
    assert listed(store) == ["cd", "x"]
    store.delete("c")
    with store.transaction() as db:
        assert db.execute("SELECT * FROM follow_ups").fetchall() == [("d", "a")]


@pytest.mark.parametrize("order", list(permutations("abc")), ids="".join)
def test_exported_runs_join_up_again_in_whatever_order_they_are_imported(store, tmp_path, order):
    with Store(tmp_path / "other") as other:
        for run_id in order:
            import_upload(other, "run.json", to_portable(store, run_id).encode())
            assert [each[:2] for each in before(other, run_id)] == [each[:2] for each in before(store, run_id)]
        assert (listed(other), before(other, "c")) == (["abc"], before(store, "c"))


def test_a_recording_stays_out_of_the_list_but_is_linked_from_its_follow_up(store):
    ask(store, "r", example=True)
    ask(store, "s", "r")
    assert listed(store)[0] == "s"
    assert before(store, "s") == [("Question r?", "Answer r.", "r")]


def test_a_what_if_of_a_follow_up_is_in_its_thread_and_one_of_a_first_run_begins_its_own(store):
    ask(store, "v", "a", branch=ev.Branch(run_id="b", step=0))
    ask(store, "w", branch=ev.Branch(run_id="a", step=0))
    ask(store, "z", "w")
    assert listed(store) == ["wz", "abcdv", "x"]


def test_runs_that_name_each_other_in_a_ring_are_listed_once(store):
    ask(store, "q", history=history_after(store.state("a")))
    ask(store, "p", "q")
    with store.transaction() as db:
        db.execute("INSERT INTO follow_ups VALUES ('q', 'p')")
    assert [sorted(thread) for thread in listed(store)] == [["p", "q"], list("abcd"), ["x"]]
    store.delete("p")
    assert listed(store)[0] == "q"


@pytest.mark.parametrize("version", [1, 2])  # later ones have the table of follow-ups already
def test_the_follow_ups_in_a_released_store_become_threads(version, tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.db")) as db, db:
        db.executescript((FIXTURES / f"store-v{version}.sql").read_text(encoding="utf-8"))
        run_ids = [run_id for (run_id,) in db.execute("SELECT id FROM runs WHERE kind != 'cell' ORDER BY started_at")]
        db.execute("UPDATE events SET body = json_set(body, '$.follows', ?) WHERE (run_id, seq) = (?, 0)", run_ids[:2])
    with Store(tmp_path) as store:
        found = [[run.id for run in thread.runs] for thread in threads(store, 20)]
    assert sorted(found) == sorted([run_ids[:2], *([run_id] for run_id in run_ids[2:])])
