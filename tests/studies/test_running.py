import os
import threading

import psutil
import pytest

from massgen_core.errors import InputError
from massgen_core.findings.record import study_record
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.estimate import estimate
from massgen_core.studies.marking import result_of
from massgen_core.studies.plan import make_plan
from tests.support.processes import stored_bytes
from tests.support.quiz import mix, number_of, pupils, studied, sums
from tests.support.wire import Say


@pytest.fixture
def pair(server):
    server.script = pupils
    return [mix(server.team("good", "bad", "odd"), "team"), mix(server.team("odd"), "alone")]


def priced(server, *models):
    team = server.team(*models)
    for agent in team["agents"]:
        agent["backend"] |= {"type": "openai", "model": "gpt-4.1-mini", "api_key": "sk-a-long-secret-key"}
    return team


def test_the_calls_are_those_that_were_announced_and_stay_out_of_the_list(server, pair):
    with Store() as store:
        before = estimate(store, make_plan(pair, sums(4), "a test", repeats=2))
        found = studied(pair, sums(4), repeats=2)
        assert before.calls[0] == len(server.seen) == 8 * (7 + 1) < before.calls[1]
        assert "Cost unknown" in before.sentence and "No call is needed" in estimate(store, found.plan).sentence
        assert store.summaries() == [] and len(store.summaries(wanted=Filter(kind="cell"))) == 16
        assert len({store.state(result.run_id).start.seed for result in found.results.values()}) == 16
    assert not any(seen.body.get("stream") for seen in server.seen)


def test_a_finished_cell_is_run_again_only_if_its_output_could_differ(server, pair):
    first = studied(pair, sums(3))
    server.seen.clear()
    assert studied(pair, sums(3)).id == first.id
    renamed = server.team("good", "bad", "odd", timeouts={"orchestrator_timeout_seconds": 77})
    renamed["agents"][0] |= {"name": "Another name"}
    rekeyed = [question.model_copy(update={"key": "0"}) for question in sums(3)]
    regraded = studied([pair[1], mix(renamed, "renamed")], rekeyed[::-1])
    assert server.seen == [] and [each.correct for each in regraded.mixes] == [1, 0]

    warmer = server.team("odd")
    warmer["agents"][0]["backend"]["temperature"] = 0.9
    studied([pair[0], mix(warmer, "alone")], sums(3))
    assert [seen.body["temperature"] for seen in server.seen] == [0.9] * 3
    studied(pair, sums(4))
    assert {number_of(seen) for seen in server.seen[3:]} == {4}


def test_a_mix_given_twice_is_run_twice(server, pair):
    found = studied([pair[1], pair[1]], sums(2))
    assert [each.mix.name for each in found.mixes] == ["alone", "alone (2)"] and len(server.seen) == 4


def test_a_busy_study_is_graded_by_a_second_process_that_ends_with_it(pair, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('A library says hello')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def graders(*_):
        found = [each for each in psutil.Process().children() if "massgen_core.studies.grader" in each.cmdline()]
        seen.update(found)
        return found

    seen = set()
    busy = studied(pair, sums(12), at_once=24, watcher=graders)
    assert len(seen) == 1 and graders() == []
    with Store() as store:
        for slot, result in busy.results.items():
            assert result == result_of(store.state(result.run_id), busy.plan.questions[slot.question])
    assert [each.correct for each in busy.mixes] == [12, 6]


def test_a_failed_run_is_wrong_and_is_retried_only_on_request(server, pair):
    server.script = lambda seen: Say("No.", finish="refusal") if number_of(seen) == 1 else pupils(seen)
    record = study_record(studied(pair[1:], sums(4)))
    assert (record.status, record.mixes[0].failed, record.mixes[0].accuracy) == ("completed", 1, 0.25)
    assert "refused" in record.cells[0].error and "1 of 4 runs failed" in record.warnings[0]
    server.script = pupils
    assert studied(pair[1:], sums(4)).mixes[0].failed == 1 and len(server.seen) == 4
    assert studied(pair[1:], sums(4), retry_failed=True).mixes[0].correct == 2 and len(server.seen) == 5


def test_a_study_in_which_every_run_fails_has_failed(server, pair):
    server.script = lambda seen: Say(status=404)
    found = studied(pair, sums(2))
    assert found.progress.status == "failed" and "Every run failed" in found.verdict


def test_a_cell_that_timed_out_is_run_again_once_the_limit_is_raised(server):
    server.script = lambda seen: Say("101", wait_s=5)
    hasty = server.team("slow", timeouts={"initial_round_timeout_seconds": 0.3})
    assert studied([mix(hasty, "slow")], sums(1)).mixes[0].failed == 1
    server.script = lambda seen: "101"
    assert studied([mix(server.team("slow"), "slow")], sums(1)).mixes[0].correct == 1


def test_stopping_and_continuing_repeats_no_finished_call(server, pair):
    plan, release = make_plan(pair[:1], sums(5), "a test"), threading.Event()
    server.script = lambda seen: (seen.purpose == "answer" or release.wait(60)) and pupils(seen)

    def stop_once_all_are_voting(_):
        if len(server.asked("ballot")) == 15:
            with Store() as store:
                store.ask_to_stop(plan.id)

    stopped = studied(pair[:1], sums(5), watcher=stop_once_all_are_voting)
    assert (stopped.progress.status, stopped.progress.done) == ("stopped", 0)
    release.set()
    found = studied(pair[:1], sums(5))
    assert (found.progress.status, found.mixes[0].correct, len(server.asked("answer"))) == ("completed", 5, 15)


def test_the_budget_is_passed_by_one_run_at_most_and_can_be_raised(server, home):
    server.script = lambda seen: "101"
    mixes = [mix(priced(server, "one"), "priced")]
    each_usd = studied(mixes, sums(1)).progress.known_cost_usd
    assert each_usd == pytest.approx(100 * 0.4e-6 + 20 * 1.6e-6)
    found = studied(mixes, sums(40), budget_usd=5.5 * each_usd)
    assert (found.progress.status, found.progress.done) == ("over_budget", 1 + 6)
    assert studied(mixes, sums(40), budget_usd=1).progress.status == "completed" and len(server.seen) == 40
    assert server.seen[-1].headers["authorization"] == "Bearer sk-a-long-secret-key"
    assert b"a-long-secret" not in stored_bytes(home)


@pytest.mark.parametrize(
    ("say", "cause"),
    [(Say(None), "empty reply"), (Say("No.", finish="refusal"), "refused"), (Say(status=402), "out of credit")],
)
def test_a_reply_that_was_not_streamed_fails_as_a_streamed_one_does(server, say, cause):
    server.script = lambda seen: say
    assert cause in study_record(studied([mix(server.team("one"), "one")], sums(1))).cells[0].error


def test_thinking_in_a_reply_that_was_not_streamed_is_not_graded(server):
    server.script = lambda seen: Say("<think>The answer is 7.</think>101", thinking="The answer is 8.")
    assert study_record(studied([mix(server.team("one"), "one")], sums(1))).cells[0].extracted == "101"


def test_a_retried_run_still_counts_against_the_budget_and_goes_with_its_study(server):
    server.script = lambda seen: Say("No.", finish="refusal")
    mixes = [mix(priced(server, "one"), "priced")]
    each_usd = studied(mixes, sums(1)).progress.known_cost_usd
    server.script = lambda seen: "101"
    assert studied(mixes, sums(1), retry_failed=True).progress.known_cost_usd == pytest.approx(2 * each_usd)
    found = studied(mixes, sums(1))
    assert found.progress.known_cost_usd == pytest.approx(2 * each_usd) and each_usd > 0
    with Store() as store:
        Studies(store).delete(found.id)
        assert store.summaries(wanted=Filter(kind="cell")) == []


def test_a_first_run_that_fails_for_free_does_not_open_the_budget(server):
    server.script = lambda seen: Say(status=401) if number_of(seen) == 1 else "101"
    assert studied([mix(priced(server, "one"), "priced")], sums(30), budget_usd=0.0001).progress.done == 3


def test_a_retried_run_is_judged_afresh_and_older_grades_are_renewed_without_a_call(server, pair):
    server.script = lambda seen: Say("No.", finish="refusal") if seen.model == "two" else "The same."
    mixes = [mix(server.team(model), model) for model in ("one", "two")]
    assert study_record(studied(mixes, sums(1, keyed=False), judge=mixes[0])).pairs[0].difference == 1
    server.script = lambda seen: "The same."
    assert (
        study_record(studied(mixes, sums(1, keyed=False), judge=mixes[0], retry_failed=True)).pairs[0].difference == 0
    )

    judged = studied(mixes, sums(1, keyed=False), judge=mixes[0])
    assert judged.progress.sentence == "Completed · 4 of 4 done (2 runs and 2 judgements)"
    with Store() as store, pytest.raises(InputError, match="That is a study"):
        store.state(judged.id)

    server.script = pupils
    found = studied(pair[1:], sums(1))
    with Store() as store, store.transaction() as db:
        db.execute(
            "UPDATE cells SET result = json_remove(result, '$.grading', '$.final') WHERE study_id = ?", (found.id,)
        )
    server.seen.clear()
    assert studied(pair[1:], sums(1)).mixes[0].correct == 1 and server.seen == []


def test_deleting_a_study_keeps_the_runs_that_another_uses(pair):
    large, small = studied(pair[1:], sums(3)), studied(pair[1:], sums(1))
    with Store() as store:
        Studies(store).delete(large.id)
        assert [run.id for run in store.summaries(wanted=Filter(kind="cell"))] == [
            r.run_id for r in small.results.values()
        ]


@pytest.mark.parametrize("options", [{"repeats": 0}, {"repeats": 21}, {"budget_usd": 0}, {"budget_usd": float("nan")}])
def test_a_plan_that_cannot_work_is_refused(pair, options):
    with pytest.raises(InputError):
        make_plan(pair, sums(1), "a test", **options)
