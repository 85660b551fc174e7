"""Finding the best team, against scripted models whose mistakes are known."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from massgen_core.config.loading import load_config
from massgen_core.findings.overview import findings_of
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.store.runs import Store
from tests.support import quiz, tickets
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


def test_models_that_fail_on_different_questions_make_a_team_that_is_run_on_their_own_answers(server):
    team = quiz.priced(server.team("third0", "third1", "third2"), 1, 1, 1)
    record, done = recommended(server, team, 60, "-o", "best.yaml", "--instruction", "Add up.")
    pick = record["pick"]
    assert (done.returncode, record["status"], pick["accuracy"], pick["measured"]) == (0, "completed", 1, True)
    assert (pick["agents"], pick["protocol"]) == (["third0", "third1", "third2"], "majority")
    assert record["verdict"].startswith("Use Third0 + Third1 + Third2. It was right on 60 of 60, at $0.360 for 1,000")
    assert pick in record["candidates"] and pick["chance"] > 0.97 and pick["questions"] == 60
    assert len(record["candidates"]) == 7 and record["usage"]["calls"] == len(server.seen) == 180
    assert all(each["chance"] < 0.05 for each in record["candidates"] if each != pick)
    assert all(each["interval"] is None for each in record["candidates"] if not each["measured"])
    result = found(record)
    assert result.progress.known_cost_usd == pytest.approx(180 * 120e-6) == record["usage"]["cost_usd"]
    assert "none on which all failed" in said(result, "overlap") and rows(result, "overlap")[0][2].startswith("0 of")
    best = load_config("best.yaml").team
    assert (len(best.agents), best.orchestrator.protocol, best.agents[0].system_message) == (3, "majority", "Add up.")
    assert best.agents[0].backend.price.input_per_million_usd == 1


def test_a_team_pays_only_for_the_votes_where_its_models_disagree(server):
    def two_of_a_kind(seen):
        if seen.model == "judge":
            return quiz.takers(seen)
        is_off = seen.purpose == "answer" and quiz.number_of(seen) % 2 == int(seen.model[-1])
        return (
            f"The answer is {-int(seen.model[-1])}."
            if is_off
            else quiz.takers(replace(seen, body=seen.body | {"model": "good"}))
        )

    server.script = two_of_a_kind
    models = [quiz.mix(quiz.priced(server.team(model), 1), model) for model in ("half0", "half1")]
    result = quiz.studied(
        models,
        quiz.sums(12, keyed=False),
        search=True,
        rubric=("It is right", "It is brief"),
        judge=quiz.mix(server.team("judge"), "judge"),
    )
    assert result.verdict.startswith("Use half0 + half1. It passed 12 of 12")
    assert [len(server.asked("answer", model)) for model in ("half0", "half1")] == [12, 12]
    assert result.pick.cost_usd == pytest.approx(5 * 120e-6) and len(server.asked("ballot")) == 24
    assert sum("CRITERION 1" in seen.prompt for seen in server.seen) == 24 + 12  # no first answer is scored twice
    assert result.mixes[2].rubric_ladder.average_first.share == 0.5


def test_a_cheap_model_that_is_as_good_is_enough_and_new_prices_repeat_no_call(server):
    record, _ = recommended(server, quiz.priced(server.team("good-a", "good-b", "third0"), 10, 2, 1), 60)
    assert record["pick"]["agents"] == ["good-b"] and record["verdict"].startswith("Use Good-B alone.")
    assert 0.8 <= record["pick"]["chance"] < 0.95 and len(server.seen) == 180
    again, _ = recommended(server, quiz.priced(server.team("good-a", "good-b", "third0"), 10, 4, 1), 60)
    assert len(server.seen) == 180
    assert again["pick"]["cost_per_1000_usd"] == pytest.approx(2 * record["pick"]["cost_per_1000_usd"])


def test_a_price_that_was_lacking_changes_the_pick_with_no_call(server):
    def cheap_is_slow(seen):
        return Say(quiz.takers(seen), wait_s=0.5 * (seen.model == "good-cheap"))

    models = ("good-a", "good-b", "good-cheap")
    by_time, _ = recommended(server, quiz.priced(server.team(*models), 10, 10), 6, script=cheap_is_slow)
    assert by_time["ranked_by"] == "time" and by_time["pick"]["agents"] != ["good-cheap"]
    server.seen.clear()
    by_cost, _ = recommended(server, quiz.priced(server.team(*models), 10, 10, 1), 6)
    assert (by_cost["id"], by_cost["pick"]["agents"], server.seen) == (by_time["id"], ["good-cheap"], [])


def test_a_model_that_is_added_to_a_search_joins_its_teams(server):
    record, _ = recommended(server, quiz.priced(server.team("third0", "third1"), 1, 1), 30)
    server.seen.clear()
    newcomer = quiz.priced(server.team("third2"), 1)
    newcomer["agents"][0]["id"] = "third0"  # as files that were copied from one another have it
    for _ in range(2):
        added = record_of(
            massgen("compare", "--study", record["id"], "--config", saved(newcomer, "new.yaml"), "--json")
        )
        assert added["pick"] == "Third0 + Third1 + new" and [seen.model for seen in server.seen] == ["third2"] * 30


def test_with_eight_models_each_is_shown_and_no_slide_mistakes_one_team_for_another(server):
    kinds = ["third", "third", "third", "odd", "odd", "odd", "bad", "bad"]
    models = [f"{kind}-{'long-' * 9}{number}{number % 3}" for number, kind in enumerate(kinds)]
    result = found(recommended(server, quiz.priced(server.team(*models), *range(1, 9)), 12)[0])
    assert len(result.recommendation.candidates) == 255 and 1 <= len(result.plan.made) <= 2
    slides = {slide.key: slide for slide in study_slides(result, lambda _: "")}
    dots = slides["cost"].figure.dots
    assert len({dot.label for dot in dots}) == len(result.plan.mixes) and sum(dot.is_picked for dot in dots) == 1
    assert slides["summary"].title == "In short: Use Team 1"


def test_models_that_fail_together_gain_nothing_and_few_questions_give_a_low_chance(server):
    record, _ = recommended(server, quiz.priced(server.team("odd-a", "odd-b", "odd-c"), 3, 1, 2), 10)
    assert record["pick"]["agents"] == ["odd-b"] and record["pick"]["chance"] < 0.5
    [shared] = found(record).of_kind("overlap")
    assert shared.facts.table.rows[0][2].shade == -1 and shared.headline[0].startswith("On 0 of 10 questions, some")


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
    layout = study_charts(found(record).leading, LIGHT)["time"].figure["layout"]
    assert layout["xaxis"]["title"]["text"] == "Seconds for one question"


def test_the_estimate_comes_first_and_bounds_the_calls_and_a_budget_stops_it_until_it_is_raised(server):
    team = quiz.priced(server.team("third0", "third1", "third2"), 100, 100, 100)
    arguments = ["recommend", "--models", saved(team), "--questions", quiz.sums_file(12)]
    assert "about 36 to 84 calls to make. Estimated cost: $" in massgen(*arguments, "--dry-run").stderr
    assert server.seen == []
    record, done = recommended(server, team, 12, "--budget", "0.1", "-o", "best.yaml")
    assert (done.returncode, record["status"], record["pick"]) == (3, "over_budget", None)
    assert not Path("best.yaml").exists() and record["usage"]["cost_usd"] < 0.1 + 0.012  # by one run at most
    record, _ = recommended(server, team, 12)
    assert record["status"] == "completed" and 36 <= record["usage"]["calls"] == len(server.seen) <= 84


def test_killed_in_a_teams_vote_it_goes_on_from_the_same_first_answers(server):
    def script(seen):
        return Say(tickets.script(seen), wait_s=60 * (seen.purpose == "ballot" and len(server.asked("ballot")) == 1))

    server.script, (questions, _) = script, tickets.write_files()
    command = ["recommend", "--models", saved(tickets.priced(server, "large", "small")), "--questions", questions]
    command += ["--limit", "2", "--must", "A", "--criterion", "B", "--criterion", "C", "--json", "--at-once", "1"]
    command += ["--judge", saved(server.team("judge"), "judge.yaml")]
    process = spawn(*command)
    wait_until(lambda: server.asked("ballot"))
    process.send_signal(signal.SIGKILL)
    process.wait()
    record = record_of(massgen(*command))
    assert record["status"] == "completed" and len(server.asked("answer", "large")) == 2


def test_a_wrong_key_chooses_nobody_and_a_retry_mends_it(server):
    team = server.team("good", "odd")
    record, done = recommended(
        server, team, 6, script=lambda seen: Say(status=401) if seen.model == "good" else quiz.takers(seen)
    )
    assert (done.returncode, record["pick"]) == (4, None) and "No team was tried" in record["warnings"][0]
    assert record["verdict"].startswith("There is no verdict. Every run of Good was disrupted")
    assert "--retry-failed" in done.stderr and any("401" in each or "key" in each for each in record["warnings"][1:])
    assert recommended(server, team, 6, "--retry-failed")[0]["status"] == "completed"


def test_it_reuses_another_studys_cells(server):
    server.script = quiz.takers
    alone = server.team("good") | {"orchestrator": {}}
    quiz.studied([quiz.mix(alone, "good")], quiz.sums(8))
    server.seen.clear()
    recommended(server, server.team("good", "odd"), 8)
    assert (len(server.asked("answer", "good")), len(server.asked("answer", "odd"))) == (0, 8)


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
    assert f"Study · {len(found(record).results)} runs" in report
    assert "Use Third0 + Third1 + Third2" in report and "Which models fail together?" in report
    assert massgen("export", record["id"], "-o", "talk.pptx").returncode == 0
    assert "; estimated." in json.dumps(study_charts(found(record).leading, LIGHT)["cost"].figure)
