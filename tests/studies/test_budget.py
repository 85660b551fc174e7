"""Only a study's own calls count against its budget."""

import pytest

from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from tests.support.quiz import mix, priced, pupils, studied, sums

EACH_USD = 120 * 100 / 10**6


@pytest.fixture
def mixes(server):
    server.script = pupils
    return [mix(priced(server.team("good"), 100), "alone")]


def test_runs_that_another_study_paid_for_are_free(server, mixes):
    assert studied(mixes, sums(10)).progress.known_cost_usd == pytest.approx(10 * EACH_USD)
    for _ in range(2):
        progress = studied(mixes, sums(13), budget_usd=7 * EACH_USD).progress
        assert (progress.status, len(server.seen)) == ("completed", 13)
        assert progress.known_cost_usd == pytest.approx(3 * EACH_USD)


def test_what_a_study_has_spent_still_counts_when_it_is_continued(server, mixes):
    studied(mixes, sums(4))
    for _ in range(2):
        progress = studied(mixes, sums(13), budget_usd=1.5 * EACH_USD).progress
        assert (progress.status, progress.done, len(server.seen)) == ("over_budget", 6, 6)


def test_finished_runs_are_still_taken_once_the_budget_is_used_up(server, mixes):
    studied(mixes, sums(4))
    progress = studied(mixes, sums(5)[::-1], budget_usd=0.5 * EACH_USD).progress
    assert (progress.status, progress.done, len(server.seen)) == ("completed", 5, 5)


def test_of_a_run_that_another_study_left_unfinished_only_the_rest_counts(server):
    server.script = pupils
    mixes = [mix(priced(server.team("good", "bad"), 100, 100), "team")]
    first = studied(mixes, sums(1))
    with Store() as store:
        entries = store.entries(first.results[Slot(0, 0, 0)].run_id)
        answered = next(at for at, each in enumerate(entries) if getattr(each.event, "kind", "") == "vote")
        Studies(store).delete(first.id)
        run_id = store.add(entries[:answered]).start.run_id
        Studies(store).save(first.id, "First", first.plan.model_dump_json())
        Studies(store).put_cell(first.id, Slot(0, 0, 0), first.plan.settings_of(Slot(0, 0, 0)), run_id)
    server.seen.clear()
    for _ in range(2):
        progress = studied(mixes, sums(2)).progress
        assert len(server.seen) == 3 + 5 and progress.known_cost_usd == pytest.approx(8 * EACH_USD)
