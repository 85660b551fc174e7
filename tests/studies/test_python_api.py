"""`compare`, `recommend` and their records, called as a user's program would."""

import asyncio
import inspect
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import massgen_core
from massgen_core.cli import study_commands
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.questions.sets import Question
from tests.support import quiz
from tests.support.processes import massgen, record_of, saved, wait_until


@pytest.fixture
def teams(server):
    server.script = quiz.takers
    return [server.team("good") | {"name": "good"}, saved(server.team("odd"), "odd.yaml")]


def test_compare_gives_the_commands_record_and_a_frame_with_the_rows_of_the_csv(server, teams):
    record = massgen_core.compare(teams, quiz.sums_file(6), limit=4, repeats=2, output="out.csv")
    assert (record.status, [(each.name, each.accuracy) for each in record.mixes]) == (
        "completed",
        [("good", 1), ("odd", 0.5)],
    )
    frame, csv = record.to_dataframe(), pd.read_csv("out.csv")
    assert frame.groupby("mix")["correct"].mean().to_dict() == {"good": 1, "odd": 0.5}
    assert list(frame.columns) == list(csv.columns) and list(frame["final_answer"]) == list(csv["final_answer"])
    assert massgen_core.load(record.id) == record and len(massgen_core.load(record.id).to_dataframe()) == 16
    configs = ("--config", saved(teams[0], "good.yaml"), "--config", teams[1])
    done = massgen("compare", *configs, "--questions", "sums.csv", "--limit", 4, "--repeats", 2, "--json")
    assert record_of(done) == record.model_dump(mode="json") and len(server.seen) == 16


@pytest.mark.parametrize(
    "given",
    [
        lambda: [Question(text="What is 1 + 100?", key="101"), Question(text="What is 2 + 100?", key="102")],
        lambda: [{"question": "What is 1 + 100?", "answer": 101}, {"question": "What is 2 + 100?", "answer": 102}],
        lambda: (each.model_dump() for each in quiz.sums(2)),
        lambda: pd.DataFrame({"prompt": ["What is 1 + 100?", "What is 2 + 100?"], "answer": [101, 102]}),
        lambda: [str(quiz.sums_file(1)), {"question": "What is 2 + 100?", "answer": "102"}],
        lambda: [quiz.sums_file(1), quiz.sums_file(2, "more.csv").name],
    ],
)
def test_questions_can_be_objects_rows_a_frame_or_several_files(teams, given):
    frame = massgen_core.compare(teams[0], given()).to_dataframe()
    assert list(frame["question"])[-2:] == ["What is 1 + 100?", "What is 2 + 100?"] and frame["correct"].all()


def test_plain_texts_are_scored_by_criteria_and_a_packaged_set_can_be_estimated_with_no_call(server, teams):
    ahead = massgen_core.compare(teams, "@examples/starter", limit=5, dry_run=True)
    assert (ahead.estimate.calls, ahead.cells, server.seen) == ((10, 10), [], [])
    with pytest.warns(UserWarning, match="or wrote the reply, the next of these steps in"):
        record = massgen_core.compare(teams, ["What is 2 + 100?"], rubric=["It is right."], criterion="It is brief.")
    assert [each.rubric_score for each in record.mixes] == pytest.approx([0.8, 0.4])


def test_recommend_gives_its_pick_and_its_runs_also_when_it_is_awaited(server, teams):
    models = quiz.priced(server.team("good-a", "good-b", "odd"), 5, 1, 1)
    record = asyncio.run(massgen_core.arecommend(models, quiz.sums(8), margin=5, output="best.yaml"))
    assert (record.pick.agents, record.margin) == (["good-b"], 0.05)
    assert [agent.id for agent in load_config("best.yaml").team.agents] == ["good-b"]
    assert record.to_dataframe()["passed"].sum() == 8 + 8 + 4
    assert massgen_core.recommend(models, quiz.sums(8), margin=5) == record == massgen_core.load(record.id)


@pytest.mark.parametrize(
    ("questions", "options", "cause"),
    [
        ([], {}, "no questions"),
        (["A?", " "], {}, "empty"),
        (["missing.csv"], {}, "missing.csv cannot be read"),
        ([42], {}, "A question is a text"),
        (None, {}, "Give the questions"),
        ([{"colour": "red", "size": 3}], {}, "question"),
        (["A?"], {"limit": 0}, "limit"),
        (["A?"], {"repeats": "often"}, "repeats"),
        (["A?"], {"budget": -1}, "budget"),
        (["A?"], {"protocol": "duel"}, "not a protocol"),
        (["A?"], {"judges": "x"}, "judges"),
        (["A?"], {"judge": 3.5}, "3.5"),
        (["A?"], {"output": "out.txt"}, ".csv or .xlsx"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, teams, questions, options, cause):
    with pytest.raises(InputError, match=cause):
        massgen_core.compare(teams, questions, **options)
    assert server.seen == []


@pytest.mark.parametrize("name", ["compare", "recommend"])
def test_each_option_of_the_command_is_a_keyword(name):
    options = set(inspect.signature(getattr(study_commands, name)).parameters) - {"config", "json"}
    assert options <= set(inspect.signature(getattr(massgen_core, name)).parameters)


def test_ctrl_c_stops_a_script_and_the_same_call_continues_the_study(server, teams):
    release = threading.Event()
    server.script = lambda seen: (quiz.number_of(seen) < 3 or release.wait(90)) and quiz.pupils(seen)
    Path("script.py").write_text(
        f"import massgen_core\nmassgen_core.compare('odd.yaml', {str(quiz.sums_file(4))!r}, at_once=1)"
    )
    with subprocess.Popen([sys.executable, "script.py"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as script:
        wait_until(lambda: len(server.seen) == 3, 90)
        script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
    release.set()
    stopped = massgen_core.load(massgen_core.compare("odd.yaml", "sums.csv", dry_run=True).id)
    assert (stopped.status, len(stopped.cells)) == ("stopped", 2)
    assert massgen_core.compare("odd.yaml", "sums.csv").status == "completed"
    assert [quiz.number_of(seen) for seen in server.seen[3:]] in ([3, 4], [4, 3])
