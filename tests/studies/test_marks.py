"""The ANSWER line, unclear replies, the judge's readings and the user's own marks."""

import csv
import io

import pytest

from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.study.grid import marked_replies, questions_where
from massgen_core.findings.study.spreadsheets import to_csv
from massgen_core.grading.marks import answer_form
from massgen_core.questions.sets import Question
from massgen_core.reports.case_study import report_of
from massgen_core.reports.exports import export
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.estimate import estimate
from massgen_core.studies.gradebook import set_mark
from massgen_core.studies.plan import make_plan
from massgen_core.studies.preview import first_prompt
from massgen_core.studies.results import Result
from tests.support.quiz import VAGUE, mix, number_of, pupils, studied, sums
from tests.support.study_surfaces import rows as rows_of
from tests.support.study_surfaces import said as said_of
from tests.support.wire import Say


def singles(server, *models):
    server.script = pupils
    return [mix(server.team(model), model) for model in models]


def marked(found, slot, right, position=0):
    with Store() as store:
        reply = marked_replies(store, found, slot)[position]
        set_mark(store, found.id, slot, found.plan.questions[slot.question], reply.id, right)
        return findings_of(store, found.id)


@pytest.mark.parametrize("protocol", ["vote", "council"])
def test_every_writer_is_asked_for_the_line_and_no_voter(server, protocol):
    def script(seen):
        if seen.purpose == "ballot":
            return seen.ballot("ash", improve=True)
        return seen.ranking() if seen.purpose == "ranking" else f"{seen.purpose} by {seen.model}\nANSWER: 5"

    server.script = script
    question = Question(text="How many are left?", key="7391")
    studied([mix(server.team("ash", "birch", "cedar", protocol=protocol), "team")], [question])
    form = answer_form(question.text)
    asked = {seen.purpose for seen in server.seen if seen.prompt.endswith(form)}
    not_asked = {seen.purpose for seen in server.seen if form not in seen.prompt}
    assert asked >= {"answer", "present"} and not_asked == {"ballot" if protocol == "vote" else "ranking"}
    assert protocol == "council" or "revise" in asked
    assert not any("7391" in str(seen.body) for seen in server.seen)


@pytest.mark.parametrize("answer_line", [None, False])
def test_the_first_prompt_is_shown_as_it_is_sent(server, answer_line):
    server.script = pupils
    team = server.team("good", "bad")
    team["agents"][0]["system_message"] = "You are careful."
    found = studied([mix(team, "team")], sums(1), answer_line=answer_line)
    first = first_prompt(found.plan)
    assert [each.model_dump() for each in first.messages] == server.asked("answer", "good")[0].body["messages"]
    assert first.key == "101" and ("ANSWER:" in first.messages[-1].content) == (answer_line is None)


def test_only_a_question_that_is_asked_for_the_line_is_another_cell(server):
    mixes, questions = singles(server, "good"), [*sums(1), sums(2, keyed=False)[1]]
    without = studied(mixes, questions, answer_line=False)
    assert studied(mixes, questions).id != without.id
    assert [number_of(seen) for seen in server.seen[2:]] == [1]


def test_a_study_begun_without_the_line_goes_on_without_it(server):
    mixes = singles(server, "good")
    plan = make_plan(mixes, sums(2), "a test")
    with Store() as store:
        as_released = plan.model_dump_json(exclude={"answer_line", "line_is_chosen", "judge_reads"})
        Studies(store).save(plan.id, plan.title, as_released)
    assert not studied(mixes, sums(2)).plan.answer_line
    assert sorted(seen.prompt for seen in server.seen) == [question.text for question in sums(2)]
    assert studied(mixes, sums(2), answer_line=True).id != plan.id and "ANSWER:" in server.seen[-1].prompt


def test_unclear_replies_are_neither_right_nor_wrong_anywhere(server):
    found = studied(singles(server, "good", "vague"), sums(10))
    record = study_record(found)
    assert record.standing == (
        "Unclear replies could overturn any verdict between good and vague: 100% right against 0% to 100%, on 10 "
        "questions. Unclear replies: 0 for good and 10 for vague."
    )
    assert (record.pairs[0].verdict, record.pairs[0].hangs_on_unclear, record.pairs[0].p_value) == ("unclear", True, 1)
    assert [(each.unclear, each.accuracy, each.accuracy_at_most) for each in record.mixes] == [(0, 1, 1), (10, 0, 1)]
    assert (record.cells[1].correct, record.cells[1].outcome) == (None, "unclear")
    assert rows_of(found, "scores")[1][:6] == ["vague", "about 5%", "0% to 100%", "0% to 100%", "10", "10"]
    assert (len(questions_where(found, "unclear")), questions_where(found, "differ")) == (10, [])
    with Store() as store:
        rows = list(csv.DictReader(io.StringIO(to_csv(store, found).decode("utf-8-sig"))))
        report = export(report_of(store, found), "issue").content
    assert (rows[1]["outcome"], rows[1]["correct"]) == ("unclear", "") and "could overturn" in str(report)


def test_a_verdict_stands_if_no_marking_could_change_it(server):
    mixes = singles(server, "good", "bad")
    server.script = lambda seen: VAGUE if (seen.model, number_of(seen)) == ("bad", 1) else pupils(seen)
    found = studied(mixes, sums(10))
    assert found.standing.startswith("good is more accurate than bad, however the unclear replies are marked")
    assert found.comparisons[0].pairs[0].p_value == pytest.approx(2 / 2**9)
    assert "could overturn" in studied(mixes, sums(6)).standing  # six to none would tell, and five would not


def test_unclear_first_answers_do_not_make_the_teamwork_look_helpful(server):
    server.script = lambda seen: VAGUE if seen.purpose == "answer" and seen.model != "good" else pupils(seen)
    found = studied([mix(server.team("good", "ash", "birch"), "team")], sums(10))
    ladder = found.mixes[0].ladder
    assert said_of(found, "teamwork").startswith("Unclear replies could overturn") and not any(ladder.turns.values())
    assert (ladder.final.spelled, ladder.majority.spelled) == ("100%", "0% to 100%")
    assert marked(found, Slot(0, 0, 0), False, position=1).mixes[0].ladder.turns["fixed"] == [Slot(0, 0, 0)]


def test_a_users_mark_outlasts_new_rules_and_can_be_taken_back(server):
    mixes = singles(server, "good", "vague")
    found = marked(marked(studied(mixes, sums(2)), Slot(0, 0, 1), True), Slot(1, 0, 0), False)
    with Store() as store, store.transaction() as db:
        db.execute("UPDATE cells SET result = json_remove(result, '$.grading', '$.final')")
    server.seen.clear()
    for again in (studied(mixes, sums(2)), studied(mixes[::-1], sums(2))):
        cells = {(cell.mix, cell.question): (cell.outcome, cell.marked_by) for cell in study_record(again).cells}
        assert (cells["vague", 1], cells["good", 2]) == (("right", "user"), ("wrong", "user"))
        assert questions_where(again, "marked") == [0, 1] and "mark of 2 final answers" in " ".join(again.caveats)
    found = marked(marked(found, Slot(0, 0, 1), None), Slot(1, 0, 0), None)
    assert [(each.correct, each.unclear) for each in found.mixes] == [(2, 0), (0, 2)] and server.seen == []


def test_a_mark_holds_for_the_key_that_it_was_given_for(server):
    mixes = singles(server, "vague")
    marked(studied(mixes, sums(1)), Slot(0, 0, 0), True)
    rekeyed = studied(mixes, [sums(1)[0].model_copy(update={"key": "102"})])
    assert (rekeyed.mixes[0].unclear, len(server.seen)) == (1, 1)
    assert questions_where(rekeyed, "marked") == [] and "owner" not in " ".join(rekeyed.caveats)


def test_opening_a_study_grades_it_again_once_and_calls_nothing(server):
    found = studied(singles(server, "good"), sums(2))
    with Store() as store:
        with store.transaction() as db:
            db.execute(
                """UPDATE cells SET result = json_set(result, '$.grading', 1, '$.final', json('["6","6",false]'))"""
            )
        assert findings_of(store, found.id).mixes[0].correct == 2 and len(server.seen) == 2
        stored = Studies(store).results(found.id)
        assert {slot: Result.model_validate_json(body) for slot, body in stored.items()} == found.results


def test_the_judge_reads_only_unclear_replies_and_never_sees_the_key(server):
    mixes, judge = singles(server, "good", "vague"), mix(server.team("judge"), "judge")
    first = studied(mixes, sums(4))
    replies = {1: "ANSWER: 101", 2: "**ANSWER:** 7", 3: "UNDECIDED", 4: Say(status=401)}
    server.script = lambda seen: replies[number_of(seen)]
    server.seen.clear()
    with Store() as store:
        assert estimate(store, make_plan(mixes, sums(4), "a test", judge=judge)).calls == (4, 4)
    found = studied(mixes, sums(4), judge=judge)
    assert found.id == first.id and [seen.model for seen in server.seen] == ["judge"] * 4
    assert all(VAGUE in seen.prompt and str(100 + number_of(seen)) not in seen.prompt for seen in server.seen)
    cells = [(cell.outcome, cell.marked_by) for cell in study_record(found).cells[1::2]]
    assert cells == [("right", "judge"), ("wrong", "judge"), ("unclear", "rules"), ("unclear", "rules")]
    assert (found.judge.calls, found.progress.failed) == (4, 1) and "rejected the key" in " ".join(found.caveats)

    replies[4] = "ANSWER: 104"
    assert studied(mixes, sums(4), judge=judge).mixes[1].correct == 1 and len(server.seen) == 4
    assert studied(mixes, sums(4), judge=judge, retry_failed=True).mixes[1].correct == 2 and len(server.seen) == 5
