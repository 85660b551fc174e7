"""The functions at the package's root, used together as a program would."""

import sqlite3
from functools import partial
from pathlib import Path

import pytest

import massgen_core as massgen
from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import recordings

QUESTIONS = [{"question": "1 + 1?", "answer": 2}, {"question": "2 + 2?", "answer": 4}]


def test_a_run_is_loaded_as_it_was_returned(server):
    record = massgen.run("Hi", server.team("one", "two"))
    assert massgen.load(record.id) == record


def test_a_study_is_loaded_as_it_was_returned_with_no_call(server):
    study = massgen.compare([server.team("one"), server.team("two")], QUESTIONS)
    calls = len(server.seen)
    loaded = massgen.load(study.id)
    assert loaded.model_dump() == study.model_dump() and len(loaded.to_dataframe()) == 4
    assert len(server.seen) == calls


def test_what_is_packaged_is_loaded_in_a_fresh_folder():
    assert massgen.load(next(iter(recordings()))).status == "completed"
    assert massgen.load("support").status == "completed"


@pytest.mark.parametrize(
    "call", [massgen.load, massgen.explain, massgen.resume, partial(massgen.export, path="a.html")]
)
def test_a_record_in_place_of_its_id_is_bad_input(call):
    record = massgen.load(next(iter(recordings())))
    with pytest.raises(InputError, match=r"such as a record's \.id, and not RunRecord"):
        call(record)


def test_a_wrong_call_of_the_store_is_not_called_damage():
    with Store() as store, pytest.raises(sqlite3.ProgrammingError):
        store.entries(object())


def test_one_file_needs_no_list(server):
    Path("note.txt").write_text("The code is 4711.")
    massgen.run("Hi", server.team("one"), files="note.txt")
    assert "The code is 4711." in str(server.seen[0].body)
    with pytest.raises(InputError, match="prompt must be a text"):
        massgen.run(None, server.team("one"))


def test_an_unknown_id_is_bad_input():
    with pytest.raises(InputError, match="no run “nothing”"):
        massgen.load("nothing")
