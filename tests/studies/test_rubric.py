"""Questions without keys: a rubric, shared documents, and the judge's reasons."""

import csv
from pathlib import Path

import pytest

from massgen_core.errors import InputError
from massgen_core.studies.rubric import Scored, criteria_in, scores_in
from tests.support import quiz
from tests.support.processes import massgen, record_of, saved
from tests.support.study_surfaces import said
from tests.support.wire import Say

RUBRIC = ["--criterion", "It is right.", "--criterion", "=It is brief"]


@pytest.fixture
def options(server):
    server.script = quiz.takers
    Path("open.csv").write_text("question\n" + "".join(f"{each.text}\n" for each in quiz.sums(8)))
    Path("policy.txt").write_text("Refunds take nine days.")
    return ["--questions", "open.csv", "--attach", "policy.txt", "--json", *RUBRIC]


def compared(server, options, *more):
    mixes = [part for name in ("good", "bad") for part in ("--config", saved(server.team(name), f"{name}.yaml"))]
    judge = [] if "--judge" in more else ["--judge", "good.yaml"]
    return massgen("compare", *mixes, *options, *judge, *more)


def test_each_answer_is_scored_once_by_criterion_with_the_documents_in_view(server, options):
    done = compared(server, options, "-o", "out.csv")
    record = record_of(done)
    assert [mix["rubric_score"] for mix in record["mixes"]] == pytest.approx([0.8, 0.4])
    assert record["standing"].startswith("good passes more often than bad: 100% passed against 0%")
    assert record["verdict"].startswith("Use good. It passed 8 of 8")
    scored = {"criterion": "It is right.", "score": 5, "reason": "The sum holds."}
    assert record["cells"][0]["scores"][0].items() >= scored.items()
    *others, grouping = server.seen
    assert len(others) == 32 and all("Refunds take nine days." in seen.prompt for seen in others)
    assert "It is also a contestant" in done.stderr and "It is also a contestant" in record["warnings"][-1]
    assert "about 37 to 38 calls" in done.stderr and record["judge"]["calls"] == 16 + len(server.papers) + 1 == 22
    assert grouping.purpose == "grouping"
    row = next(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    assert (row["score: It is right."], row["score: =It is brief"]) == ("5", "3")
    assert "The sum holds." in massgen("export", record["id"], "--format", "html").stdout
    assert massgen("export", record["id"], "-o", "talk.pptx").returncode == 0


def test_another_rubric_reuses_the_answers_but_another_document_does_not(server, options):
    compared(server, options)
    server.seen.clear()
    compared(server, [each.replace("brief", "short") for each in options])
    assert len(server.seen) == 17 and all("CRITERION 1" in seen.prompt for seen in server.seen[:-1])
    Path("policy.txt").write_text("Refunds take two days.")
    compared(server, options)
    assert len(server.seen) == 17 + 32  # the reasons are as before, and so is their grouping


@pytest.mark.parametrize("fault", ["Quite good, I think.", Say(status=401)])
def test_a_judge_that_fails_gives_no_score_and_can_be_asked_again(server, options, fault):
    server.script = lambda seen: fault if "CRITERION 1" in seen.prompt else quiz.takers(seen)
    record = record_of(compared(server, options, "--limit", "2"))
    assert record["mixes"][0]["rubric_score"] is None and "failed to score 4 answers" in " ".join(record["warnings"])
    server.script = quiz.takers
    record = record_of(compared(server, options, "--limit", "2", "--retry-failed"))
    assert record["mixes"][0]["rubric_score"] == pytest.approx(0.8) and len(server.seen) == 13


def test_the_best_team_can_be_found_by_a_rubric(server, options):
    team = saved(quiz.priced(server.team("bad", "good"), 1, 2))
    record = record_of(
        massgen("recommend", "--models", team, *options, "--judge", saved(server.team("judge"), "j.yaml"))
    )
    assert (record["pick"]["agents"], record["pick"]["accuracy"]) == (["good"], pytest.approx(0.8))
    assert "passed 8 of 8" in record["verdict"] and record["usage"]["calls"] == len(server.seen + server.papers)
    assert not any("also a contestant" in warning for warning in record["warnings"])


def test_a_judge_that_is_free_is_said_to_cost_nothing(server, options):
    judge = saved(quiz.priced(server.team("judge"), 0), "judge.yaml")
    done = compared(server, [each for each in options if each != "--json"], "--judge", judge, "--limit", "1")
    assert "That cost nothing." in done.stdout
    assert "Team It is right. =It is brief Answers good 5.0 of 5 3.0 of 5 1" in " ".join(done.stdout.split())


def test_a_search_whose_judge_gives_no_scores_does_not_blame_the_questions(server, options):
    server.script = lambda seen: "Lovely." if "CRITERION 1" in seen.prompt else quiz.takers(seen)
    record = record_of(massgen("recommend", "--models", saved(server.team("bad", "good")), *options))
    assert record["verdict"] == "There is no verdict. 0 of 8 questions could be scored for every team."


def test_a_study_runs_the_same_agents_under_every_protocol(server):
    server.script = quiz.takers
    arguments = ["--config", saved(server.team("good-a", "good-b", "bad")), "--questions", quiz.sums_file(2)]
    record = record_of(massgen("compare", *arguments, "--protocol", "all", "--json"))
    assert [mix["name"] for mix in record["mixes"]] == [
        f"team, {way}" for way in ("vote", "council", "debate", "majority")
    ]
    assert [mix["correct"] for mix in record["mixes"]] == [2, 2, 2, 2]


def test_a_majority_can_outvote_a_right_answer_and_a_tie_has_no_highest(server):
    server.script = quiz.takers
    outvoted = quiz.mix(server.team("good", "bad-a", "bad-b", protocol="majority"), "outvoted")
    alike = [quiz.mix(server.team(name), name) for name in ("good-a", "good-b")]
    found = quiz.studied([outvoted, *alike], quiz.sums(2))
    assert len(found.mixes[0].ladder.turns["outvoted"]) == 2
    assert "Two share the highest score" in said(found, "time")


@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ("CRITERION 1\nREASON: Fine.\nSCORE: 4\n\nCRITERION 2\nREASON: Long.\nSCORE: 0", [(4, "Fine."), (0, "Long.")]),
        (
            "### Criterion 1: Right\n**Reason:** Fine.\n**Score:** 4/5\n"
            "**CRITERION 2**\nScore: 5 out of 5\nReason: Yes.",
            [(4, "Fine."), (5, "Yes.")],
        ),
        ("CRITERION 1\nSCORE: 4", None),
        ('[{"score": 4, "max": 10}, {"score": 3, "max": 10}]', None),
        ('[{"reason": "It says SCORE: 5", "score": 1}, {"score": 3}]', [(1, "It says score 5"), (3, "")]),
        ("CRITERION 1\nSCORE: 4\nCRITERION 2\nSCORE: 9", None),
        ("CRITERION 1\nSCORE: 4/10\nCRITERION 2\nSCORE: 3", None),
        ("CRITERION 1\nSCORE: 4.5\nCRITERION 2\nSCORE: 3", None),
        ("CRITERION 1\nREASON: It says SCORE: 5.\nSCORE: 1\nCRITERION 2\nSCORE: 3", None),
    ],
)
def test_a_score_is_read_only_where_it_is_plain(reply, scores):
    assert scores_in(reply, 2) == (scores and [Scored(*each) for each in scores])


@pytest.mark.parametrize(
    "reply",
    [
        "| Criterion | Reason | Score |\n|---|---|---|\n| It is right | Fine. | 4 |\n| It is brief | Long. | **2/5** |",
        "Here you are.\n\n| # | Score (0-5) | Reasoning |\n|:-|:-|:-|\n| 2 | 2 | Long. |\n| 1 | 4 | Fine. |\n"
        "| **Total** | 6 | |",
        "**1. It is right**\nREASON: Fine.\nSCORE: 4\n\n**2. It is brief**\nREASON: Long.\nSCORE: 2",
        "CRITERION 1\nREASON: Fine.\nSCORE: 4\n\nCRITERION 2\nREASON: Long.\nSCORE: 2\n\n**Overall score: 6/10**",
        "## Criterion 1\n- **Reason:** Fine.\n- **Score:** **4** / 5\n\n---\n\n## Criterion 2\n- **Reason:** Long.\n"
        "- **Score:** **2** / 5\n\n### Summary\n\nGood, on the whole.",
        "Criterion 1\nReason: Fine.\nScore (0-5): 4.0\nCriterion 2\nReason: Long.\nScore: 2 (out of 5)",
        '[{"criterion": 2, "score": 2, "reason": "Long."}, {"criterion": 1, "score": 4, "reason": "Fine.",}]',
        '{"scores": [{"reason": "Fine.", "score": 4}, {"reason": "Long.", "score": "2/5"}], "score": 6}',
        '{\n"Criterion 1": {\n"Score": 4,\n"Reason": "Fine."},\n"Criterion 2": {\n"Score": 2,\n"Reason": "Long."}\n}',
    ],
)
def test_scores_are_read_in_the_forms_that_models_give_them(reply):
    assert scores_in(reply, 2) == [Scored(4, "Fine."), Scored(2, "Long.")]
    assert scores_in(reply, 1) is None and scores_in(reply, 3) is None


@pytest.mark.parametrize(
    "score", ["**4**/10", "4 (out of 10)", "3-4", "3 or 4", "4,5", "4/50", "4½", "45", "4.05", "-1"]
)
def test_a_range_a_fraction_or_another_scale_is_no_score(score):
    assert scores_in("REASON: Fine.\nSCORE: 4", 1) == [Scored(4, "Fine.")]
    assert scores_in(f"REASON: Fine.\nSCORE: {score}", 1) is None
    assert scores_in(f'{{"score": "{score}"}}', 1) is None
    assert scores_in("| Criterion | Reason | Score (0-10) |\n|-|-|-|\n| Right | Fine. | 4 |", 1) is None


def test_criteria_are_read_as_people_list_them():
    assert criteria_in("- Right\r\n\r\n2) Brief \n• Right\n3.5\xa0pages at most") == (
        "Right",
        "Brief",
        "3.5 pages at most",
    )
    with pytest.raises(InputError, match="up to 8"):
        criteria_in("\n".join("abcdefghi"))
