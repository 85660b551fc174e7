import csv
import io

import openpyxl
import pytest

from massgen_core.findings.record import study_record
from massgen_core.findings.study.grid import questions_where
from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx
from massgen_core.questions.sets import Question
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import LIGHT
from massgen_core.store.runs import Store
from tests.support.quiz import mix, number_of, pupils, studied, sums
from tests.support.study_surfaces import page_html, rows, said
from tests.support.wire import Say


def singles(server, *models):
    server.script = pupils
    return [mix(server.team(model), model) for model in models]


def test_a_gap_is_called_only_when_the_questions_suffice(server):
    few, enough = (studied(singles(server, "odd", "good"), sums(count)) for count in (6, 20))
    assert few.standing.startswith("Too few questions to tell good from odd") and "would take about" in few.standing
    assert enough.standing == "good is more accurate than odd: 100% right against 50%, on 20 questions."
    pair = study_record(enough).pairs[0]
    assert (pair.a, pair.difference, pair.verdict) == ("odd", -0.5, "b_better")
    assert pair.p_value == pytest.approx(2 / 2**10) and pair.interval[0] < -0.5 < pair.interval[1] < 0
    assert questions_where(few, "differ") == [1, 3, 5]


def test_several_pairs_need_more_evidence_than_one(server):
    assert study_record(studied(singles(server, "good", "bad"), sums(6))).pairs[0].verdict == "a_better"
    pair = study_record(studied(singles(server, "good", "bad", "odd"), sums(6))).pairs[0]
    assert (pair.verdict, pair.p_value) == ("unclear", pytest.approx(3 * pair.uncorrected_p_value))


def test_repeating_few_questions_does_not_make_them_enough(server):
    record = study_record(studied(singles(server, "good", "bad"), sums(3), repeats=8))
    assert (record.mixes[0].runs, record.pairs[0].verdict) == (24, "unclear") and record.mixes[0].interval[0] < 0.5


def test_the_ladder_counts_what_discussion_fixed_and_broke(server):
    first = {1: (101, 7, 7), 2: (102, 102, 7), 3: (103, 103, 103), 4: (104, 7, 8), 5: (7, 7, 7)}
    winner = {1: "ash", 2: "cedar", 3: "ash", 4: "birch", 5: "ash"}

    def script(seen):
        number = number_of(seen)
        if seen.purpose == "ballot":
            return seen.ballot(winner[number])
        answer = first[number][["ash", "birch", "cedar"].index(seen.model)]
        return (
            "Sorry, 9." if (seen.purpose, number) == ("present", 3) else f"Says {seen.model}: the answer is {answer}."
        )

    server.script = script
    found = studied([mix(server.team("ash", "birch", "cedar"), "team")], sums(5))
    ladder = found.mixes[0].ladder
    assert [score.share for score in ladder.first.values()] == pytest.approx([0.8, 0.4, 0.2])
    assert [rung.share for rung in (ladder.majority, ladder.winning, ladder.final)] == pytest.approx([7 / 15, 0.4, 0.2])
    turns = {turn: [slot.question + 1 for slot in slots] for turn, slots in ladder.turns.items()}
    assert turns == {"fixed": [1], "broke": [2, 3], "settled_right": [], "settled_wrong": [4], "outvoted": [2, 4]}
    assert [row[4:6] for row in rows(found, "agents")] == [["3 of 5"] * 2, ["1 of 5"] * 2, ["1 of 5"] * 2]
    assert said(found, "teamwork").startswith("Too few questions to tell whether")
    assert found.mixes[0].duration_s.multiple > 1


def judged(server, judge):
    server.script = lambda seen: judge(seen) if seen.model == "judge" else f"A poem by {seen.model}."
    mixes = [mix(server.team(model), model) for model in ("plain", "fine")]
    return studied(mixes, sums(8, keyed=False), judge=mix(server.team("judge"), "judge"))


def test_without_keys_a_judge_sees_both_orders_and_nothing_is_called_accurate(server):
    found = judged(server, lambda seen: seen.ballot("fine"))
    orders = [seen.answers["A"] for seen in server.asked(model="judge")]
    assert orders.count("A poem by fine.") == orders.count("A poem by plain.") == 8
    record = study_record(found)
    assert (record.pairs[0].verdict, record.mixes[1].preferred, record.mixes[1].accuracy) == ("b_better", 1, None)
    page = page_html(found) + str(study_charts(found.in_order, LIGHT))
    assert "fine is preferred to plain" in page and "accura" not in page.lower()


def test_a_judge_that_follows_position_decides_nothing(server):
    pair = study_record(judged(server, lambda seen: "VOTE: A")).pairs[0]
    assert (pair.difference, pair.questions, pair.verdict) == (0, 8, "unclear")


@pytest.mark.parametrize("reply", ["Both are nice.", Say(status=401)])
def test_failed_judgements_are_no_evidence(server, reply):
    record = study_record(judged(server, lambda seen: reply))
    assert (record.pairs[0].questions, record.mixes[0].preferred, record.status) == (0, None, "completed")
    assert any("16 judgements failed" in note for note in record.warnings)


def test_an_agent_that_always_fails_does_not_make_the_other_a_team(server):
    server.script = lambda seen: Say("No.", finish="refusal") if seen.model == "bad" else pupils(seen)
    found = studied([mix(server.team("good", "bad"), "team")], sums(10))
    assert found.mixes[0].ladder.gain.mean == 0 and "dropped out of 10 runs" in found.caveats[0]


def test_text_stays_text_in_downloads_and_in_the_page(server):
    server.script = lambda seen: "=HYPERLINK(1) \x07<img src=x>" if "SUM" in seen.prompt else "-5"
    questions = [
        Question(text="=SUM(A1)", key="@x", category="+1+1"),
        Question(text="Café?", key="-5", category="#N/A"),
    ]
    found = studied([mix(server.team("one"), "=<b>mix")], questions)
    with Store() as store:
        lines = list(csv.DictReader(io.StringIO(to_csv(store, found).decode("utf-8-sig"))))
        book = openpyxl.load_workbook(io.BytesIO(to_xlsx(store, found)))
    assert [lines[0][name][:2] for name in ("question", "key", "category", "mix", "final_answer")] == [
        "'=",
        "'@",
        "'+",
        "'=",
        "'=",
    ]
    assert (lines[1]["question"], lines[1]["extracted"], lines[1]["outcome"]) == ("Café?", "-5", "right")
    assert book["Runs"]["B2"].value == "=SUM(A1)" and book["Teams"]["A2"].value == "=<b>mix"
    assert not [cell for sheet in book for row in sheet.rows for cell in row if cell.data_type in "fe"]
    assert "<b>mix" not in page_html(found) + str(study_charts(found.in_order, LIGHT)["time"].figure)
