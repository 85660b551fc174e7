"""The agents' own lines and reasons in the store and in a portable run."""

import json

import pytest

from massgen_core.analysis.record import run_record
from massgen_core.errors import InputError
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import dump_portable, read_portable, to_portable
from tests.support import market
from tests.support.table import Table
from tests.transfer.logs import show_every_moment


def local_table():
    """Local models give their lines in calls of their own."""
    table = Table("ab", asks=True, backend={"type": "local", "model": "owner/tiny"})
    table.say(a="One thing.", b="Another thing.")
    return table.say(a="<position>First</position>", b="<position>Second</position>").stop()


@pytest.mark.parametrize(
    ("table", "lines"), [(market.table, list(market.LINES.values())[:4]), (local_table, ["First", "Second"])]
)
def test_a_portable_run_carries_them(store, tmp_path, table, lines):
    store.add(table().log)
    with Store(tmp_path / "other") as other:
        (state,) = import_upload(other, "run.json", to_portable(store, "table").encode())
        assert other.entries("table") == store.entries("table")
        show_every_moment(other.entries("table"))
    assert [answer.position for answer in run_record(state).answers] == lines


@pytest.mark.parametrize(
    ("kind", "version", "fields", "message"),
    [
        ("answer_submitted", 2, {"because": [{"text": "B", "agent": "elm"}]}, "because names an agent that is not in"),
        ("revision_dropped", None, {"because": [{"text": "B", "agent": "elm"}]}, "because names an agent that is not"),
        ("answer_submitted", 1, {"because": [{"text": "I was told."}]}, "because is for a revision"),
        ("answer_submitted", 2, {"because": [{"text": "So. " * 900}]}, "because is not one short line"),
        ("answer_submitted", 2, {"because": "So."}, "because"),
        ("answer_submitted", 1, {"position": "Yes\nAsh won."}, "position is not one short line"),
        ("final_answer_given", None, {"position": "Yes" * 900}, "position is not one short line"),
        ("call_started", None, {"purpose": "position"}, "has written nothing to sum up"),
    ],
)
def test_a_forged_line_or_reason_is_refused_with_its_cause(kind, version, fields, message):
    data = json.loads(dump_portable(market.table().log))
    events = (row["event"] for row in data["events"] if isinstance(row, dict))
    next(event for event in events if (event["type"], event.get("version")) == (kind, version)).update(fields)
    with pytest.raises(InputError, match=rf"run\.json, event \d+.*{message}"):
        read_portable(json.dumps(data).encode(), "run.json")


@pytest.mark.parametrize("words", ['"art gallery"', '"birch\'s answer showed"', "priced", '"from its rent"'])
def test_a_search_finds_a_run_by_a_line_or_a_reason(store, words):
    store.add(market.table().log)
    assert [run.id for run in store.summaries(wanted=Filter(text=words))] == ["table"]
    assert store.summaries(wanted=Filter(text="position")) == []
