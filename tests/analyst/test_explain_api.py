"""`explain`, from Python."""

import pytest

from massgen_core import run
from massgen_core.api.readings import explain
from massgen_core.errors import InputError


def test_it_reads_a_run_once_and_prints_nothing(server, capsys):
    run_id = run("Hi", server.team("one", "two", analyst=None)).id
    assert explain(run_id, no_analyst=True).analyst is None and server.asked("reading") == []
    record = explain(run_id)
    assert (record.analyst, record.status, record.usage.calls) == ("one", "done", 3)
    assert explain(run_id) == record and (len(server.asked("exam")), len(server.asked("reading"))) == (1, 2)
    assert capsys.readouterr() == ("", "")
    with pytest.raises(InputError, match="Give one of them"):
        explain(run_id, analyst=server.team("two"), no_analyst=True)


def test_a_missing_key_is_a_warning_at_the_callers_line(server, monkeypatch):
    team = server.team("one", "two", analyst=None)
    for agent in team["agents"]:
        agent["backend"]["api_key_env"] = "ONES_KEY"
    monkeypatch.setenv("ONES_KEY", "a-key-for-the-run-alone")
    run_id = run("Hi", team).id
    monkeypatch.delenv("ONES_KEY")
    with pytest.warns(UserWarning, match="ONES_KEY is not set") as caught:
        assert explain(run_id).analyst is None
    assert caught[0].filename == __file__
