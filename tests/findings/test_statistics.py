import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import simulate
from massgen_core.findings.study.statistics import holm, paired, questions_needed, share_interval


@pytest.mark.parametrize(("right", "total"), [(0, 5), (7, 10), (29, 40), (40, 40), (1, 1)])
def test_without_repeats_the_interval_is_wilsons(right, total):
    wilson = stats.binomtest(right, total).proportion_ci(method="wilson")
    assert share_interval(1.0 * (np.arange(total) < right), np.ones(total, int)) == pytest.approx(tuple(wilson))


def test_repeats_that_always_agree_add_no_evidence():
    once, sizes = 1.0 * (np.arange(10) < 7), np.ones(10, int)
    assert share_interval(5 * once, 5 * sizes) == pytest.approx(share_interval(once, sizes))
    assert paired([5, 5, 5, 0], 5).p_value == pytest.approx(0.25) == paired([1, 1, 1, 0]).p_value


def test_without_repeats_the_test_is_mcnemars():
    assert paired([1] * 12 + [-1] * 3 + [0] * 25).p_value == pytest.approx(stats.binomtest(12, 15).pvalue)


def test_with_repeats_the_test_is_the_exact_permutation_test():
    leads = [3, 2, 2, 1, 1, -1, 0, 3, -2, 1]
    exact = stats.permutation_test((np.array(leads),), np.mean, permutation_type="samples").pvalue
    assert paired(leads, 3).p_value == pytest.approx(exact)


def test_no_difference_is_not_certainty():
    same = paired([0] * 10)
    assert same.p_value == 1 and same.interval[0] < -0.1 and same.interval[1] > 0.1


def test_holm_corrects_in_place():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([]) == []


def test_the_questions_said_to_be_needed_find_the_gap_about_four_times_in_five():
    needed = questions_needed(paired([1] * 8 + [-1] * 4 + [0] * 28), 0.1)
    draws = np.random.default_rng(1).choice([1, -1, 0], (200, needed), p=[0.2, 0.1, 0.7])
    assert 0.7 < np.mean([paired(list(each)).p_value < 0.05 for each in draws]) < 0.92


@pytest.mark.parametrize(("questions", "repeats", "mixes"), [(40, 1, 2), (30, 3, 3)])
def test_intervals_cover_and_equal_mixes_are_rarely_called_different(questions, repeats, mixes):
    found = simulate(questions, repeats, mixes, studies=1000)
    assert 0.92 <= found.score_covered <= 0.985 and found.difference_covered >= 0.92
    assert found.called_different <= 0.06
