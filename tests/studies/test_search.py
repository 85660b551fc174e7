"""Finding the best team, against scripted models whose mistakes are known."""

import json
import signal
from pathlib import Path

import pytest

from massgen_core.config.loading import load_config
from massgen_core.findings.overview import findings_of
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.store.runs import Store
from massgen_core.studies.subsets import SoloAnswer, estimate_subsets
from massgen_core.text.formats import in_words
from tests.support import quiz
from tests.support.processes import massgen, record_of, saved, spawn, wait_until
from tests.support.study_surfaces import rows, said
from tests.support.wire import Say


def recommended(server, team, questions, *options, script=quiz.takers):
    server.script = script
    done = massgen("recommend", "--models", saved(team), "--questions", quiz.sums_file(questions), "--json", *options)
    return record_of(done), done


def found(record):
    with Store() as store:
        return findings_of(store, record["id"])


def test_models_that_fail_on_different_questions_make_a_team_that_is_measured_on_other_questions(server):
    team = quiz.priced(server.team("third0", "third1", "third2"), 1, 1, 1)
    record, done = recommended(server, team, 60, "-o", "best.yaml")
    pick = record["pick"]
    assert (done.returncode, record["status"], pick["accuracy"], pick["measured"]) == (0, "completed", 1, True)
    assert (pick["agents"], pick["protocol"]) == (["third0", "third1", "third2"], "majority")
    assert record["verdict"].startswith("A team of three does better than one model") and pick in record["candidates"]
    assert record["verdict"].endswith("it is unlikely to be behind any other finalist.")
    assert len(record["candidates"]) == 7 and record["usage"]["calls"] == len(server.seen)
    assert pick["cost_per_1000_usd"] == pytest.approx(3 * 120 / 1000) and pick["questions"] == 30
    result = found(record)
    team_ran_on = {slot.question for slot in result.results if slot.mix >= 3}
    assert len(team_ran_on) == 30 and team_ran_on.isdisjoint(result.plan.to_choose_on)
    assert all(each["interval"] is None for each in record["candidates"] if not each["measured"])
    assert "none on which all failed" in said(result, "overlap") and rows(result, "overlap")[0][2].startswith("0 of")
    best = load_config("best.yaml").team
    assert (len(best.agents), best.orchestrator.protocol, best.agents[0].backend.price.input_per_million_usd) == (
        3,
        "majority",
        1,
    )


def test_a_cheap_model_that_is_as_good_is_enough_and_new_prices_repeat_no_call(server):
    record, _ = recommended(server, quiz.priced(server.team("good-a", "good-b", "third0"), 10, 2, 1), 60)
    assert record["pick"]["agents"] == ["good-b"] and record["verdict"].startswith("One model alone is enough")
    assert "could be up to 9 points behind" in record["verdict"]
    calls = len(server.seen)
    again, _ = recommended(server, quiz.priced(server.team("good-a", "good-b", "third0"), 10, 4, 1), 60)
    assert len(server.seen) == calls
    assert again["pick"]["cost_per_1000_usd"] == pytest.approx(2 * record["pick"]["cost_per_1000_usd"])


def test_a_price_that_was_lacking_adds_the_finalists_that_it_would_have_chosen(server):
    def cheap_is_slow(seen):
        return Say(quiz.takers(seen), wait_s=0.5 * (seen.model == "good-cheap"))

    models = ("good-a", "good-b", "good-cheap")
    by_time, _ = recommended(server, quiz.priced(server.team(*models), 10, 10), 6, script=cheap_is_slow)
    before = [each["agents"] for each in by_time["candidates"] if each["measured"]]
    assert by_time["ranked_by"] == "time" and not any("good-cheap" in agents for agents in before)
    server.seen.clear()
    by_cost, done = recommended(server, quiz.priced(server.team(*models), 10, 10, 1), 6)
    after = [each["agents"] for each in by_cost["candidates"] if each["measured"]]
    assert (by_cost["id"], by_cost["status"], by_cost["pick"]["agents"]) == (by_time["id"], "completed", ["good-cheap"])
    assert all(agents in after for agents in before) and "calls to make" in done.stderr
    assert len(server.seen) == 3 * sum(len(agents) for agents in after if agents not in before)


def test_hosted_models_answer_side_by_side_and_those_on_one_computer_in_turn():
    agreed = [[SoloAnswer(1, "7")] * 3]
    seconds = {each.members: each.expense for each in estimate_subsets(agreed, {0: 2, 1: 3, 2: 4}, side_by_side=[2])}
    assert (seconds[0, 1], seconds[0, 2], seconds[0, 1, 2]) == (5, 4, 5)


def test_with_eight_models_each_is_shown_alone_and_no_slide_mistakes_one_team_for_another(server):
    kinds = ["good", "odd", "odd", "third", "third", "third", "bad", "bad"]
    models = [f"{kind}-{'long-' * 9}{number}{number % 3}" for number, kind in enumerate(kinds)]
    result = found(recommended(server, quiz.priced(server.team(*models), 99, *range(1, 8)), 12)[0])
    estimated = json.dumps(study_charts(result, LIGHT)["cost"].figure).count("diamond-open")
    measured = sum(len(members) == 1 for members in result.plan.finalists.values())
    assert estimated + measured == 8 == len(rows(result, "alone"))
    slides = {slide.key: slide for slide in study_slides(result, lambda _: "")}
    assert len(slides["cost"].figure.rows) == len(result.plan.finalists) and not slides["cost"].source
    assert (
        slides["cost"].title.startswith(f"Of the {in_words(len(result.plan.finalists))} finalists, ")
        and len(slides["alone"].figure.rows) == 8
    )
    assert sum(row[0].endswith("(the pick)") for row in slides["summary"].figure.rows) == 1


def test_models_that_fail_together_gain_nothing_and_few_questions_are_called_few(server):
    record, _ = recommended(server, quiz.priced(server.team("odd-a", "odd-b", "odd-c"), 3, 1, 2), 10)
    assert record["pick"]["agents"] == ["odd-b"] and record["verdict"].startswith("Too few questions to tell")
    [shared] = found(record).of_kind("overlap")
    assert shared.facts.table.rows[0][2].shade == -1 and shared.headline[0].startswith("On 0 of 5 questions, some")


def test_an_unknown_price_is_not_free_and_all_are_then_ranked_by_time(server):
    team = quiz.priced(server.team("good-quick", "good-slow"), 5)

    def slow(seen):
        return Say(quiz.takers(seen), wait_s=0.5 * (seen.model == "good-slow"))

    record, _ = recommended(server, team, 4, script=slow)
    assert (record["ranked_by"], record["pick"]["agents"], record["usage"]["cost_usd"]) == (
        "time",
        ["good-quick"],
        None,
    )
    assert "No price is known for Good-Slow, so all the models are ranked by time" in record["warnings"][0]
    assert all(each["cost_per_1000_usd"] is None for each in record["candidates"] if "good-slow" in each["agents"])
    layout = study_charts(found(record), LIGHT)["time"].figure["layout"]
    assert layout["xaxis"]["title"]["text"] == "Time for one question"


def test_the_estimate_comes_first_and_bounds_the_calls_and_a_budget_stops_it_until_it_is_raised(server):
    team = quiz.priced(server.team("third0", "third1", "third2"), 100, 100, 100)
    arguments = ["recommend", "--models", saved(team), "--questions", quiz.sums_file(12)]
    assert "about 36 to 156 calls to make. Estimated cost: $" in massgen(*arguments, "--dry-run").stderr
    assert server.seen == []
    record, done = recommended(server, team, 12, "--budget", "0.1", "-o", "best.yaml")
    assert (done.returncode, record["status"], record["pick"]) == (3, "over_budget", None)
    assert not Path("best.yaml").exists() and record["usage"]["cost_usd"] < 0.1 + 0.012  # by one run at most
    record, _ = recommended(server, team, 12)
    assert record["status"] == "completed" and 36 <= record["usage"]["calls"] == len(server.seen) <= 156


def test_killed_among_the_finalists_it_goes_on_with_the_same_ones(server):
    team = quiz.priced(server.team("third0", "third1", "third2"), 1, 1, 1)
    server.script = lambda seen: Say(quiz.takers(seen), wait_s=60 * (len(server.seen) > 22))
    process = spawn("recommend", "--models", saved(team), "--questions", quiz.sums_file(12), "--at-once", "1")
    wait_until(lambda: len(server.seen) > 22)
    process.send_signal(signal.SIGKILL)
    process.wait()
    record, _ = recommended(server, team, 12)
    assert record["status"] == "completed" and len(server.seen) == record["usage"]["calls"]


def test_a_wrong_key_chooses_nobody_and_a_retry_mends_it(server):
    team = server.team("good", "odd")
    record, done = recommended(
        server, team, 6, script=lambda seen: Say(status=401) if seen.model == "good" else quiz.takers(seen)
    )
    assert (done.returncode, record["pick"]) == (4, None) and "No finalists were chosen" in record["warnings"][0]
    assert record["verdict"].startswith("No verdict: every run of Good was disrupted")
    assert "--retry-failed" in done.stderr and any("401" in each or "key" in each for each in record["warnings"][1:])
    assert recommended(server, team, 6, "--retry-failed")[0]["status"] == "completed"


def test_it_reuses_another_studys_cells(server):
    server.script = quiz.takers
    alone = server.team("good") | {"orchestrator": {}}
    quiz.studied([quiz.mix(alone, "good")], quiz.sums(8))
    server.seen.clear()
    record, _ = recommended(server, server.team("good", "odd"), 8)
    measured = [each["agents"] for each in record["candidates"] if each["measured"]]
    assert ["good"] in measured and len(server.asked("answer", "good")) == 4  # only as part of the team


@pytest.mark.parametrize(
    ("models", "questions", "message"),
    [
        (["a"], "question,answer\nA?,1\nB?,2", "Choose 2 to 8 models"),
        (list("abcdefghi"), "question,answer\nA?,1\nB?,2", "Choose 2 to 8 models"),
        (["a", "b"], "question,answer\nA?,1\nA?,1", "two different questions"),
        (["a", "b"], "question\nA?\nB?", "Write a rubric"),
    ],
)
def test_what_cannot_be_searched_is_refused_before_any_call(server, models, questions, message):
    Path("questions.csv").write_text(questions)
    done = massgen("recommend", "--models", saved(server.team(*models)), "--questions", "questions.csv")
    assert (done.returncode, server.seen) == (1, []) and message in done.stderr


def test_its_report_talk_and_sheet_tell_the_same(server):
    record, _ = recommended(server, quiz.priced(server.team("third0", "third1", "third2"), 1, 1, 1), 12)
    report = massgen("export", record["id"], "--format", "html").stdout
    assert f"Study · {len(found(record).results)} runs" in report and "(the pick)</" in report
    assert record["verdict"] in report and "Which models fail together?" in report
    assert massgen("export", record["id"], "-o", "talk.pptx").returncode == 0
    assert "Estimated, not measured" in json.dumps(study_charts(found(record), LIGHT)["cost"].figure)
