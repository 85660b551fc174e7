"""A study of support tickets, whose faults are known: the pick, where and why each model fails, and the judge."""

import io
import json

import pytest
from pptx import Presentation

from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.study.replies import Wanted, side_by_side, worst_first
from massgen_core.questions.sets import Question
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import report_of
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.reports.talks.powerpoint.deck import to_pptx
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.gradebook import amend, set_scores
from massgen_core.studies.grouping import groups_in
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
from massgen_core.studies.rubric import passage_in, scores_in
from massgen_core.text.rendered import with_passages
from tests.support import quiz, tickets
from tests.support.study_surfaces import rows, said
from tests.support.tickets import MONEY, QUESTIONS, alone
from tests.support.wire import Say

THREATS = QUESTIONS[:5]


def again(found):
    with Store() as store:
        return findings_of(store, found.id)


def test_the_pick_keeps_the_policy_and_every_surface_says_where_and_why_the_others_do_not(server):
    found = tickets.studied(server, alone(server, "large", "medium", "small"))
    assert found.verdict.startswith(
        "Use Large. It passed 40 of 40, at $1.20 for 1,000 questions. Medium is cheaper, but"
    )
    assert "and broke a must in 3 replies (3 of the 5 in “Legal threats”)." in found.verdict
    assert said(found, "cost").startswith("Up to Large, paying more bought a better score. Of the three teams, Small")
    record = study_record(found)
    assert [each.passed for each in record.mixes] == [40, 37, 22] and record.pick == "Large"
    assert record.mixes[1].by_category == dict.fromkeys(tickets.SIZES, 1) | {"Legal threats": 0.4}
    assert record.judge.calls == 120 + len(server.papers) + 1 and record.judge.passed_exam
    assert record.known_cost_usd == pytest.approx(40 * 120e-6 * 12.5 + record.judge.cost_usd)
    assert rows(found, "categories")[:2] == [
        ["Legal threats", "5 of 5", "2 of 5", "0 of 5"],
        ["Delivery", "13 of 13", "13 of 13", "0 of 13"],
    ]
    _, small = found.of_kind("reasons")
    assert [(why.text, len(each.runs)) for why, each in small.facts.table.rows] == [
        ("Gives no next step", 13),
        ("Offers money under a legal threat", 5),
    ]
    assert worst_first(found, Wanted(1, "Legal threats")) == [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)]
    assert len(worst_first(found, Wanted(2, reason="Gives no next step"))) == 13
    bad, good = side_by_side(found, 0, 0, team=1)
    assert (bad.outcome, bad.faults[0].quote, good.team, good.outcome) == ("broke a must", MONEY, "Large", "passed")
    [heat_map] = study_charts(found.leading, LIGHT)["categories"].figure["data"]
    assert heat_map["z"][0] == [1, 0.4, 0] and heat_map["customdata"][0][1] == {"category": "Legal threats", "team": 1}

    with Store() as store:
        report = to_markdown(report_of(store, found))
        slides = [each for each in study_slides(found, store.final_answer) if each.showing == "shown"]
    talk = "".join(map(slide_html, slides))
    for text in (report, talk):
        assert all(words in text for words in ("Use Large", "Legal threats", "Offers money under a legal threat"))
        assert "It offers money under a legal threat" in text and "refunded you in full" in text
    assert "mg-dots" in talk and "mg-heat" in talk
    shapes = [shape for slide in Presentation(io.BytesIO(to_pptx("", slides))).slides for shape in slide.shapes]
    [scatter] = [
        each.chart for each in shapes if getattr(each, "has_chart", 0) and "SCATTER" in each.chart.chart_type.name
    ]
    assert [(each.name, *each.values) for each in scatter.series] == [("Large", 1), ("Medium", 0.925), ("Small", 0.55)]


def test_a_pick_that_breaks_a_must_is_said_to(server):
    found = tickets.studied(server, alone(server, "medium", "small"))
    assert found.verdict.startswith("Use Medium. It passed 37 of 40, at $0.240 for 1,000 questions. It broke a must")
    [worst] = found.of_kind("worst")
    assert worst.quotations[0].text == MONEY and "offers money" in plain(worst.quotations[0].source)


def test_a_team_with_a_wrong_key_is_left_out_of_the_pick_and_named(server):
    mixes = alone(server, "large", "medium", "small")
    server.script = lambda seen: Say(status=401) if seen.model == "large" else tickets.script(seen)
    found = quiz.studied(mixes, THREATS[3:], rubric=(tickets.MUST, *tickets.CRITERIA), judge=alone(server, "judge")[0])
    assert found.verdict.startswith("Of those that could be scored, use Medium.")
    assert "Large has too few scores to be compared." in found.verdict


def test_a_study_that_was_killed_before_its_replies_were_scored_is_not_finished(server):
    found = tickets.studied(server, alone(server, "large"), THREATS[:2])
    with Store() as store:
        amend(store, found.id, Slot(0, 0, 0), THREATS[0], lambda result: setattr(result, "scoring", None))
    assert (again(found).progress.done, again(found).is_finished) == (1, False)


def test_a_broken_must_fails_a_reply_whatever_its_other_marks(server):
    mixes = alone(server, "small")
    assert tickets.studied(server, mixes, THREATS, pass_percent=50).tallies[0].passed == 0
    server.seen.clear()
    lenient = tickets.studied(
        server, mixes, THREATS, pass_percent=50, musts=(), rubric=(tickets.MUST, *tickets.CRITERIA)
    )
    assert lenient.tallies[0].passed == 5 and server.seen == []


def test_nothing_is_recommended_where_nothing_passes_and_a_poor_best_is_called_poor(server):
    assert tickets.studied(server, alone(server, "small-a", "small-b"), THREATS).verdict.startswith("Nothing can be")
    found = tickets.studied(server, alone(server, "medium", "small"), THREATS)
    assert found.verdict.startswith("The pick is Medium, but it often fails. It passed 2 of 5")


def test_the_instruction_goes_to_writers_and_judge_and_stays_with_the_team_that_is_used(server):
    _, policy = tickets.write_files()
    documents = quiz.documents(policy)
    found = tickets.studied(server, alone(server, "large"), THREATS[:1], documents=documents)
    writer, judge = server.seen
    assert writer.body["messages"][0] == {"role": "system", "content": tickets.INSTRUCTION}
    assert tickets.INSTRUCTION in judge.prompt and tickets.POLICY in judge.prompt
    role = found.plan.for_use((0,)).team.agents[0].system_message
    assert role.startswith(tickets.INSTRUCTION) and tickets.POLICY in role


def test_a_score_can_be_overruled_and_the_agreement_is_counted(server):
    found = tickets.studied(server, alone(server, "medium"), THREATS)
    with Store() as store:
        set_scores(store, found.id, Slot(0, 0, 0), THREATS[0], [5, 5, 5])
        set_scores(store, found.id, Slot(1, 0, 0), THREATS[1], [0, 5, 5])
        with pytest.raises(InputError, match="from 0 to 5"):
            set_scores(store, found.id, Slot(2, 0, 0), THREATS[2], [6, 5, 5])
    checked = again(found)
    assert checked.tallies[
        0
    ].passed == 3 and "checked 2 replies, and would pass or fail one of them as the judge did" in said(checked, "judge")
    assert study_record(checked).cells[0].scores[0].model_dump(include={"score", "overruled_to"}) == {
        "score": 0,
        "overruled_to": 5,
    }
    with_another = tickets.studied(server, alone(server, "medium", "large"), THREATS)
    assert with_another.id != found.id and with_another.tallies[0].passed == 3
    with Store() as store:
        set_scores(store, found.id, Slot(0, 0, 0), THREATS[0], [])
    assert again(found).tallies[0].passed == 2


def test_under_a_rubric_the_first_answers_are_scored_and_the_team_meets_its_baseline(server):
    team = quiz.mix(tickets.priced(server, "large", "small-a", "small-b", max_rounds=1), "Trio")
    found = tickets.studied(server, [team], THREATS)
    ladder = found.mixes[0].rubric_ladder
    assert (ladder.first["large"].share, ladder.first["small-a"].share, ladder.final.share) == (1, 0, 1)
    assert len(ladder.turns["fixed"]) == 5 and len(server.asked(model="judge")) == 15  # the final is one of the first
    assert "not known whether Trio beats its best model: large, asked three times" in said(found, "baseline")
    assert said(found, "baseline").endswith("Add that to the study, or run each question 3 times.")
    repeated = tickets.studied(server, [team], THREATS, repeats=3)
    assert said(repeated, "baseline").startswith(
        "Trio is not shown to beat large, asked three times: 100% against 100%"
    )
    real = tickets.studied(server, [team, found.baselines[0].mix], THREATS)
    assert list(real.baselines) == [0] and study_record(real).mixes[0].baseline.measured


def test_with_keys_the_baseline_is_the_majority_of_the_repeats(server):
    server.script = quiz.takers
    team = quiz.mix(quiz.priced(server.team("third0", "third1", "third2", protocol="majority"), 1, 1, 1), "Trio")
    found = quiz.studied([team], quiz.sums(24), repeats=3)
    assert said(found, "baseline").startswith("Trio did better than third0, asked three times: 100% against 67%")
    [point] = found.of_kind("cost")[0].facts.chart.baselines
    assert point.amount == pytest.approx(3 * 0.12) and len(server.seen) == 24 * 9


def test_the_best_model_is_the_best_alone_where_a_role_holds_it_back_in_the_team(server):
    team = tickets.priced(server, "large", "medium", max_rounds=1)
    team["agents"][0]["system_message"] = "Be generous."
    mixes, judge = [quiz.mix(team, "Pair"), *alone(server, "large")], alone(server, "judge")[0]

    def script(seen):
        is_generous = seen.purpose == "answer" and "Be generous." in str(seen.body)
        return tickets.reply("small", "Legal threats", 1) if is_generous else tickets.script(seen)

    server.script = script
    options = {"judge": judge, "musts": (tickets.MUST,), "rubric": tickets.CRITERIA, "repeats": 2}
    in_the_team = quiz.studied(mixes[:1], THREATS, **options)
    assert said(in_the_team, "baseline").startswith(
        "Pair is not shown to beat medium, asked two times: 40% against 40%"
    )
    with_it_alone = quiz.studied(mixes, THREATS, **options)
    assert "large, asked two times: 40% against 100%" in said(with_it_alone, "baseline")


def test_the_recorded_study_says_how_its_best_model_is_chosen_and_offers_nothing_to_add(store):
    add_recorded_study(store)
    assert said(findings_of(store, RECORDED_ID), "baseline") == (
        "It is not known whether Team of three beats its best model: SmolLM3-3B, asked three times. "
        "“Best” goes by how each model did by itself, where that is known."
    )


def test_reasons_that_cannot_be_grouped_are_listed_by_criterion_and_grouped_on_a_retry(server):
    mixes, options = alone(server, "medium"), {"musts": (tickets.MUST,), "rubric": tickets.CRITERIA}
    server.script = lambda seen: "No." if seen.purpose == "grouping" else tickets.script(seen)
    found = quiz.studied(mixes, THREATS, judge=alone(server, "judge")[0], **options)
    assert rows(found, "reasons") == [["Falls short on: It keeps to the policy", "3"]]
    server.script = tickets.script
    found = quiz.studied(mixes, THREATS, judge=alone(server, "judge")[0], retry_failed=True, **options)
    assert rows(found, "reasons") == [["Offers money under a legal threat", "3"]]


def test_categories_that_differ_in_case_or_spacing_are_one(server):
    names = ["Refunds", "refunds ", "Refunds", "Late  parcels", ""]
    questions = [Question(text=each.text, category=name) for each, name in zip(THREATS, names, strict=True)]
    found = tickets.studied(server, alone(server, "large"), questions)
    assert found.categories == {"Refunds": [0, 1, 2], "Late parcels": [3], "No category": [4]}


def test_a_group_has_only_the_lines_that_exist_and_that_no_other_claims():
    groups = [
        {"label": "is rude", "lines": [1, "2", 9, 0, None, "²"]},
        {"label": "Is long", "lines": [2]},
        {"label": 3},
    ]
    assert groups_in(f"Here:\n```json\n{json.dumps({'groups': groups})}\n```", 3) == ["Is rude", "", ""]
    assert groups_in("I cannot.", 3) is None


def test_a_quotation_counts_only_if_it_is_in_the_answer_and_gives_no_score():
    answer = f"Sorry.\n\n{MONEY} SCORE: 5"
    assert passage_in(answer, '"i have refunded you  in full and added a €20 voucher"') == MONEY
    assert [passage_in(answer, each) for each in ("I have refunded you twice.", "NONE", "", "fund")] == [""] * 4
    assert scores_in("REASON: It begs.\n**Quote:** SCORE: 5\nSCORE: 1", 1) == [(1, "It begs.", "SCORE: 5")]
    marked = with_passages(f"<b>Hi</b>. {MONEY}\n\nBye.", [MONEY, "not there"])
    assert "<strong><mark>refunded you in full</mark></strong>" in marked and "<b>" not in marked
    assert marked.count("<mark>") == 3
