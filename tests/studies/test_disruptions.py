"""What is not a team's doing never counts against it, and what a study says of itself is true."""

import csv
import io
import threading

import openpyxl
import pytest

from massgen_core.errors import MissingKeyError
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx
from massgen_core.questions.sets import Question
from massgen_core.reports.case_study import report_of
from massgen_core.reports.exports import export
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.estimate import estimate
from massgen_core.studies.mixes import model_choices
from massgen_core.studies.orders import prepare_study, stored_plan
from massgen_core.studies.plan import make_plan
from tests.support.loopback import Loopback
from tests.support.quiz import mix, number_of, pupils, studied, sums
from tests.support.study_surfaces import rows as rows_of
from tests.support.study_surfaces import said
from tests.support.wire import Say

OUTAGE = Say(status=503, headers={"retry-after": "0"})


def priced(server, *models):
    team = server.team(*models)
    for agent in team["agents"]:
        agent["backend"] |= {"type": "openai", "model": "gpt-4.1-mini", "api_key": "sk-a-long-secret-key"}
    return team


def poets(server, judge):
    server.script = lambda seen: judge(seen) if seen.answers else f"A poem by {seen.model}."
    return [mix(server.team(model), model) for model in ("plain", "fine")]


@pytest.mark.parametrize(
    ("purpose", "fault"),
    [("answer", OUTAGE), ("ballot", Say(status=402)), ("present", Say(status=401)), ("answer", Say(status=400))],
)
def test_a_run_that_met_a_fault_is_flagged_left_out_and_never_reused(server, purpose, fault):
    def script(seen):
        return fault if (seen.model, seen.purpose, number_of(seen)) == ("good", purpose, 1) else pupils(seen)

    server.script = script
    team = [mix(server.team("good", "bad", "worse"), "team")]
    first = studied(team, sums(3))
    record = study_record(first)
    assert (record.mixes[0].disrupted, record.mixes[0].accuracy, first.mixes[0].ladder.final.share) == (1, 1, 1)
    assert (record.cells[0].outcome, record.cells[0].correct) == ("disrupted", None) and record.cells[0].disruption
    assert "1 of 3 runs was disrupted" in record.warnings[0] and first.progress.sentence.endswith("1 disrupted")

    server.script = pupils
    server.seen.clear()
    with Store() as store:
        assert estimate(store, make_plan(team, sums(2), "a test")).finished == 1
    assert studied(team, sums(2)).mixes[0].correct == 2 and [number_of(seen) for seen in server.seen] == [1] * 7
    mended = studied(team, sums(3), retry_failed=True)
    assert (mended.mixes[0].correct, mended.caveats, len(server.seen)) == (3, [], 7)


def test_a_fault_that_a_retry_mended_costs_the_team_neither_its_mark_nor_time(server):
    server.script = lambda seen: (
        Say(status=429, headers={"retry-after": "0.5"}) if len(server.seen) == 1 else pupils(seen)
    )
    found = studied([mix(server.team("good"), "good")], sums(1))
    [result] = found.results.values()
    with Store() as store:
        waited_s = store.state(result.run_id).duration_s - result.duration_s
    assert (found.mixes[0].correct, found.caveats) == (1, []) and waited_s > 0.45


def test_an_outage_decides_no_verdict_and_no_judgement(server):
    server.script = lambda seen: OUTAGE if seen.model == "good-too" else pupils(seen)
    mixes = [mix(server.team(model), model) for model in ("good", "good-too")]
    for keyed in (True, False):
        record = study_record(studied(mixes, sums(7, keyed), judge=mixes[0]))
        assert record.verdict.startswith("There is no verdict. Every run of good-too was disrupted")
        assert (record.pairs[0].verdict, record.mixes[1].accuracy, record.mixes[1].preferred) == ("unclear", None, None)


def test_a_mix_without_credit_is_held_back_and_the_others_finish(server):
    server.script = lambda seen: Say(status=402) if seen.model == "poor" else pupils(seen)
    mixes = [mix(server.team(model), model) for model in ("good", "poor")]
    found = studied(mixes, sums(20), at_once=1)
    assert (found.progress.status, [each.runs for each in found.mixes]) == ("interrupted", [20, 10])
    assert "No more runs of poor" in found.progress.note and "credit" in found.progress.note


def test_scores_on_different_questions_are_labelled_and_the_verdict_uses_the_same(server):
    server.script = lambda seen: (
        Say(status=401) if seen.model == "odd-too" and number_of(seen) % 2 == 0 else pupils(seen)
    )
    found = studied([mix(server.team(model), model) for model in ("odd", "odd-too")], sums(8))
    assert [row[2] for row in rows_of(found, "scores")] == ["50% on 8 questions", "100% on 4 questions"]
    assert "100% right against 100%, on 4 questions" in found.standing
    assert "rest on different questions" in said(found, "scores") and "was right on 4 of 4" in found.verdict
    assert "The pick leaves out 4 questions" in found.caveats[-1]


@pytest.mark.parametrize("keyed", [True, False])
def test_a_deleted_run_is_a_missing_cell_and_is_made_again(server, keyed):
    mixes = poets(server, lambda seen: seen.ballot("fine"))
    found = studied(mixes, sums(2, keyed), judge=None if keyed else mixes[0])
    with Store() as store:
        store.delete(found.results[Slot(0, 0, 1)].run_id)
        gapped = findings_of(store, found.id)
    assert Slot(0, 0, 1) not in gapped.results and "have been deleted" in gapped.progress.note
    assert (gapped.comparisons[0].pairs[0].difference.questions, gapped.comparisons[0].pairs[0].wins) == (1, 0)
    server.seen.clear()
    again = studied(mixes, sums(2, keyed), judge=None if keyed else mixes[0])
    assert again.progress.status == "completed" and again.standing == found.standing
    assert len(server.seen) == (1 if keyed else 3)


@pytest.mark.parametrize("reply", ["Both are nice.", Say(status=401)])
def test_a_failed_judgement_is_retried_with_the_failed_runs(server, reply):
    mixes = poets(server, lambda seen: reply)
    assert studied(mixes, sums(1, keyed=False), judge=mixes[0]).progress.failed == 2
    poets(server, lambda seen: seen.ballot("fine"))
    found = studied(mixes, sums(1, keyed=False), judge=mixes[0], retry_failed=True)
    assert (found.progress.failed, found.comparisons[0].pairs[0].losses, len(server.seen)) == (0, 1, 6)


def test_the_judges_reasons_and_cost_are_in_every_export(server):
    mixes = poets(server, lambda seen: seen.ballot("fine", "Answer {label} rhymes."))
    found = studied(mixes, sums(1, keyed=False), judge=mix(priced(server, "judge"), "judge"))
    record = study_record(found)
    assert [each.reason for each in record.judgements] == ["Answer B [fine] rhymes.", "Answer A [fine] rhymes."]
    assert record.judge.cost_usd == pytest.approx((2 + len(server.papers)) * 72e-6) == record.known_cost_usd
    with Store() as store:
        rows = list(csv.DictReader(io.StringIO(to_csv(store, found).decode("utf-8-sig"))))
        book = openpyxl.load_workbook(io.BytesIO(to_xlsx(store, found)))
        report = str(export(report_of(store, found), "issue").content)
    assert sum(float(row["judge_cost_usd"]) for row in rows) == pytest.approx(2 * 72e-6)  # the exam belongs to no row
    assert "the judge chose fine: Answer B [fine] rhymes." in rows[0]["judge_reasons"]
    assert (
        book["Judgements"]["F2"].value == record.judgements[0].reason and "rhymes" in report and "That cost" in report
    )


def test_namesakes_on_two_servers_are_two_judges(server):
    with Loopback() as other:
        choices = model_choices([mix(each.team("gpt-5-mini"), "team") for each in (server, other)])
        urls = {label: each.team.agents[0].backend.base_url for label, each in choices.items()}
        assert urls == {f"gpt-5-mini (127.0.0.1:{each.server_port})": each.url for each in (server, other)}


@pytest.mark.parametrize("whose", [0, 2])
def test_continuing_asks_for_a_key_that_was_written_in_a_mix_or_the_judge(server, whose):
    teams = [server.team(model) for model in ("one", "two", "judge")]
    teams[whose]["agents"][0]["backend"]["api_key"] = "a-key-for-an-own-server"
    *mixes, judge = (mix(team, f"mix {number}") for number, team in enumerate(teams))
    plan = make_plan(mixes, sums(1, keyed=False), "a test", judge=judge)
    variable = f"SERVER_127_0_0_1_{server.server_port}_API_KEY"
    with Store() as store:
        prepare_study(store, plan)
        with pytest.raises(MissingKeyError, match=variable):
            prepare_study(store, stored_plan(store, plan.id))
        order = prepare_study(store, stored_plan(store, plan.id), typed_keys={variable: "typed-again-later"})
    keys = [list(each.values()) for each in (*order.keys, *order.judges_keys)]
    assert order.study_id == plan.id and keys.index(["typed-again-later"]) == whose


def test_a_stopped_study_counts_its_unfinished_runs_and_counts_them_once(server):
    mixes, release = [mix(priced(server, "one", "two"), "priced")], threading.Event()
    plan = make_plan(mixes, sums(2), "a test")

    def script(seen):
        if seen.purpose == "ballot" and release.wait(60):
            return "VOTE: A"
        return f"Reply {server.seen.index(seen)}. The answer is 5."

    def stop_once_all_are_voting(_):
        if len(server.asked("ballot")) == 4:
            with Store() as store:
                store.ask_to_stop(plan.id)

    def spent_by_the_runs(found):
        with Store() as store:
            return sum(store.state(run_id).spending.known_cost_usd for run_id in Studies(store).costs(found.id))

    server.script = script
    stopped = studied(mixes, sums(2), watcher=stop_once_all_are_voting)
    assert stopped.progress.done == 0 and stopped.progress.known_cost_usd > spent_by_the_runs(stopped) > 0
    release.set()
    found = studied(mixes, sums(2))
    assert found.progress.known_cost_usd == pytest.approx(spent_by_the_runs(found))


def test_characters_that_a_sheet_cannot_hold_are_replaced_in_both(server):
    server.script = lambda seen: "a\ufffe b\x1b[31m c\x00 d\uffff e\x9b\n" + "😀" * 20_000
    found = studied([mix(server.team("one"), "m\x1bix")], [Question(text="Why\x0b?", key="\ufffe", category="\x7f")])
    with Store() as store:
        text = to_csv(store, found).decode("utf-8-sig")
        book = openpyxl.load_workbook(io.BytesIO(to_xlsx(store, found)))
    assert all(character.isprintable() or character in "\r\n" for character in text)
    answer = book["Runs"]["L2"].value
    assert answer.startswith("a� b�[31m c� d� e�\n😀") and answer.endswith("(cut to fit a cell)")
    assert len(answer.encode("utf-16-le")) <= 2 * 32_767
