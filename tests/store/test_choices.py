import pytest

from massgen_core import run
from massgen_core.store.choices import comparisons, picks_between, record_comparison, record_pick


@pytest.fixture
def runs(server):
    server.script = lambda seen: "A poem."
    return [run("Write a poem.", server.team(model)).id for model in ("ash", "birch", "cedar")]


def listed(store):
    return [([each.id for each in found.runs], found.blind, found.picks) for found in comparisons(store, 10)]


def test_picks_stay_with_a_comparison_that_grows_or_loses_a_run(store, runs):
    ash, birch, cedar = runs
    record_comparison(store, [birch, ash], blind=True)
    assert listed(store) == [([birch, ash], True, 0)]
    record_pick(store, [birch, ash], ash)
    record_comparison(store, [birch, ash, cedar], blind=False)
    record_pick(store, runs, cedar)
    assert picks_between(store, runs) == {frozenset({ash, birch}): {ash: 1}, frozenset(runs): {cedar: 1}}
    assert listed(store) == [([birch, ash, cedar], False, 2)]
    store.delete(cedar)
    assert listed(store) == [([birch, ash], False, 2)]
    store.delete(ash)
    assert listed(store) == []


def test_picks_from_before_comparisons_were_stored_are_listed(store, runs):
    record_pick(store, runs[:2], runs[0])
    assert listed(store) == [(sorted(runs[:2]), False, 1)]
