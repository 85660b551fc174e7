"""A study that is kept: named, added to, run again, and compared with the time before."""

import signal

import pytest

import massgen_core
from massgen_core.config.schema import Backend, Price
from massgen_core.errors import InputError, RegressionError
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.editions import with_added
from massgen_core.studies.gradebook import set_scores
from massgen_core.studies.orders import stored_plan
from massgen_core.studies.prices import remember_price
from massgen_core.system.paths import data_home
from tests.support import quiz, tickets
from tests.support.processes import massgen, record_of, saved, spawn, wait_until
from tests.support.wire import Say


@pytest.fixture
def first(server):
    server.script = quiz.takers
    study = massgen_core.compare([server.team("good-a"), server.team("odd")], quiz.sums(16), name=" Sums\n2 ")
    server.seen.clear()
    return study


def worse_on(numbers):
    return lambda seen: (
        "The answer is 0." if seen.model == "good-a" and quiz.number_of(seen) in numbers else quiz.takers(seen)
    )


def test_adding_a_model_runs_only_that_one_under_the_same_id_and_judge(server):
    server.script = tickets.script
    questions, policy = tickets.write_files()
    large, medium, judge = (
        saved(tickets.priced(server, each), f"{each}.yaml") for each in ("large", "medium", "judge")
    )
    command = ["compare", "--config", large, "--questions", questions, "--limit", "7", "--attach", policy, "--json"]
    command += ["--judge", judge, "--instruction", tickets.INSTRUCTION, "--must", tickets.MUST, "--name", "Support"]
    command += [part for each in tickets.CRITERIA for part in ("--criterion", each)]
    study = record_of(massgen(*command))["id"]
    server.seen.clear()
    record = record_of(massgen("compare", "--study", study, "--config", medium, "--json"))
    assert (record["id"], record["name"], [each["passed"] for each in record["mixes"]]) == (study, "Support", [7, 4])
    assert record["mixes"][1]["by_category"] == {"Legal threats": 0.4, "Refunds": 1}
    assert sorted(seen.model for seen in server.seen) == ["judge"] * 8 + ["medium"] * 7
    assert all(tickets.POLICY in seen.prompt for seen in server.asked(model="medium"))
    server.seen.clear()
    for same in (command, ["compare", "--study", study, "--config", medium, "--json"]):
        assert (record_of(massgen(*same))["mixes"], server.seen) == (record["mixes"], [])


def test_a_new_edition_reuses_nothing_and_lists_what_changed(server, first):
    server.script = worse_on({3})
    second = massgen_core.compare(study=first.id, again=True)
    assert (second.id, second.edition, second.name, len(server.seen)) == (f"{first.id}-2", 2, "Sums 2", 32)
    assert [each.model_dump() for each in second.changes] == [{"mix": "team", "question": 3, "was": 1, "now": 0}]
    assert second.regressions == [] and massgen_core.load(first.id) == first
    third = massgen_core.compare(study=first.id, again=True)
    assert (third.compared_with, third.changes) == (second.id, [])
    assert len(massgen_core.compare(study=first.id, again=True, against=first.id).changes) == 1


@pytest.mark.parametrize(("lost", "code"), [(range(3), 0), (range(10), 5)])
def test_only_a_regression_that_is_more_than_chance_fails_the_job(server, first, lost, code):
    server.script = worse_on(lost)
    done = massgen("compare", "--study", first.id, "--again", "--fail-on-regression")
    assert done.returncode == code and ("got worse by more than chance, from 16 to 7 of 16" in done.stdout) == bool(
        code
    )


def test_from_python_a_regression_raises(server, first):
    server.script = worse_on(range(10))
    with pytest.raises(RegressionError, match="from 16 to 7 of 16"):
        massgen_core.compare(study=first.id, again=True, fail_on_regression=True)


def test_an_outage_neither_passes_the_job_nor_counts_as_a_regression(server, first):
    server.script = lambda seen: (
        Say(status=402) if seen.model == "good-a" and quiz.number_of(seen) < 9 else quiz.takers(seen)
    )
    done = massgen("compare", "--study", first.id, "--again", "--fail-on-regression", "--json")
    assert (done.returncode, record_of(done)["changes"]) == (4, []) and "cannot be ruled out" in done.stderr


def test_a_killed_edition_is_finished_and_not_begun_again(server, first):
    server.script = lambda seen: Say(quiz.takers(seen), wait_s=60 * (len(server.seen) == 5))
    process = spawn("compare", "--study", first.id, "--again", "--at-once", "1")
    wait_until(lambda: len(server.seen) == 5)
    process.send_signal(signal.SIGKILL)
    process.wait()
    record = massgen_core.compare(study=first.id, again=True)
    assert (record.edition, record.status, len(server.seen)) == (2, "completed", 33)


def test_a_reply_that_was_overruled_last_time_has_not_got_worse(server):
    found = tickets.studied(server, tickets.alone(server, "medium"), tickets.QUESTIONS[:1])
    with Store() as store:
        set_scores(store, found.id, Slot(0, 0, 0), tickets.QUESTIONS[0], [5, 5, 5])
    assert massgen_core.compare(study=found.id, again=True).changes == []


def test_a_plan_that_is_out_of_date_cannot_take_another_teams_place(server, first):
    with Store() as store:
        stale = with_added(stored_plan(store, first.id), [quiz.mix(server.team("bad"), "bad")])
    massgen_core.compare([server.team("good-b")], study=first.id)
    with pytest.raises(InputError, match="added to meanwhile"):
        quiz.carried_out(stale)


def test_another_study_reuses_the_newest_edition_and_says_if_that_is_old(server, first):
    server.script = worse_on(range(10))
    massgen_core.compare(study=first.id, again=True)
    with Store() as store:
        store.change("UPDATE runs SET started_at = started_at - 30 * 86400")
    server.seen.clear()
    other = massgen_core.compare([server.team("good-a")], quiz.sums(12))
    assert (other.mixes[0].passed, server.seen) == (3, []) and "12 runs were taken from earlier" in other.warnings[0]


def test_teams_that_did_not_change_do_not_hide_one_that_did(server):
    server.script = quiz.takers
    first = massgen_core.compare([server.team(f"good-{letter}") for letter in "abcdefgh"], quiz.sums(6))
    server.script = worse_on(range(7))
    assert massgen_core.compare(study=first.id, again=True).regressions == ["team"]


def test_more_repeats_run_only_the_new_ones(server, first):
    assert massgen_core.compare(study=first.id, repeats=2).mixes[0].runs == 32 == len(server.seen)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instruction": "Be brief."}, "cannot go with --instruction"),
        ({"questions": ["Why?"]}, "cannot go with --questions"),
        ({"study": "s0"}, "There is no study"),
        ({"study": "support"}, "is a recording"),
        ({"study": None, "again": True}, "Give its id with --study"),
        ({"again": True, "against": "s0"}, "not an edition"),
        ({"repeats": 0}, "1 to 20 times"),
    ],
)
def test_what_a_stored_study_cannot_take_is_refused_before_any_call(server, first, options, message):
    with pytest.raises(InputError, match=message):
        massgen_core.compare(**{"study": first.id} | options)
    assert server.seen == []


def test_a_remembered_price_serves_a_model_that_has_none(server, first):
    price = Price(input_per_million_usd=1, output_per_million_usd=1)
    remember_price(data_home(), Backend(**server.team("good-b")["agents"][0]["backend"]), price)
    added = massgen_core.compare([server.team("good-b")], study=first.id)
    assert [each.cost_per_1000_usd for each in added.mixes] == [None, None, pytest.approx(0.12)]
