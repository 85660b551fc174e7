import json

import yaml

from massgen_core import run
from massgen_core.config.local_models import GRANITE
from massgen_core.store.runs import Store
from tests.analyst.test_reader import script
from tests.support import scenes
from tests.support.loopback import fails_exam
from tests.support.processes import massgen, record_of
from tests.support.table import Table


def test_a_reading_is_made_once_and_travels_with_the_run(server, monkeypatch, tmp_path):
    server.script = script()
    record = run("Write a story.", server.team(*scenes.STORIES, analyst=None))
    assert server.asked("reading") == []
    reading = record_of(massgen("explain", record.id, "--json"))
    assert (reading["run_id"], reading["analyst"], reading["usage"]["calls"]) == (record.id, "ash", 5)
    assert [(each["label"], each["in_final"]) for each in reading["positions"]][1] == ("Station", True)
    assert reading["ideas"][0]["mentions"] == [
        {
            "agent": "ash",
            "version": 1,
            "stance": "for",
            "quote": "That night it tapped the tune on a hull.",
            "corrected": False,
        }
    ]
    assert reading["added"] == ["Tapping on a hull", "A reply"]
    assert record_of(massgen("show", record.id, "--json"))["usage"]["calls"] == record.usage.calls

    massgen("export", record.id, "-o", "run.json")
    monkeypatch.setenv("MASSGEN_HOME", str(tmp_path / "elsewhere"))
    massgen("import", "run.json")
    assert record_of(massgen("explain", record.id, "--json")) == reading
    assert "Counting the beats: Birch raised; Cedar took up; kept" in massgen("explain", record.id).stdout
    assert len(server.asked("reading")) == 4
    assert record_of(massgen("explain", record.id, "--no-analyst", "--json"))["analyst"] is None

    exported = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "bad.json").write_text(json.dumps(exported | {"reading": {"notes": 7}}))
    assert "reading" in massgen("import", "bad.json").stderr


def test_a_closed_question_is_explained_when_the_analyst_has_no_key_or_talks_nonsense(server, tmp_path):
    table = Table("ab", prompt="What is 6 * 7?").say(a="It is 42.", b="It is 41.").vote(a="a", b="a").say(a="42")
    with Store() as store:
        store.add(table.log)
    (tmp_path / "reader.yaml").write_text(yaml.safe_dump(server.team("reader")))
    server.script = lambda seen: "Lovely answers."
    for options, warning in (([], "OPENAI_API_KEY"), (["--analyst", "reader.yaml"], "not in the form")):
        done = massgen("explain", "table", "--json", *options)
        assert done.returncode == 0 and warning in done.stderr
        assert [position["label"] for position in json.loads(done.stdout)["positions"]] == ["42", "41"]


def test_a_keyless_run_is_explained_with_no_model_and_a_named_one_that_fails_the_exam_reads(server, tmp_path):
    table = Table("ab", backend={"type": "local", "model": GRANITE}).say(
        a="My answer is a tale.", b="An answer in song."
    )
    with Store() as store:
        store.add(table.stop().log)
    done = massgen("explain", "table")
    assert done.stderr == "" and done.stdout.count("as the analyst.") == 1 and "--analyst FILE" in done.stdout
    (tmp_path / "reader.yaml").write_text(yaml.safe_dump(server.team("reader")))
    server.in_exam["reader"] = fails_exam
    assert "It failed the analyst's exam" in massgen("explain", "table", "--analyst", "reader.yaml").stdout
    assert record_of(massgen("explain", "table", "--json"))["failed_exam"] is True


def test_contrary_options_and_an_unknown_run_are_refused():
    assert massgen("explain", "table", "--analyst", "x.yaml", "--no-analyst").returncode == 1
    assert "There is no run" in massgen("explain", "nothing").stderr
