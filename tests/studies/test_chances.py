"""The pick and its chance, on scores that are made up."""

import numpy as np
import pytest

from massgen_core.findings.study.scales import Scale
from massgen_core.studies.chances import Contender, Odds
from massgen_core.studies.subsets import NO_ANSWER, OPEN_ANSWER, team_expense, together


def odds(questions, *teams, unclear=0):
    """Each team is its passes and its price. The first also has `unclear` replies."""
    contenders = []
    for at, (passed, price) in enumerate(teams):
        scores = np.arange(questions) < passed
        contenders.append(
            Contender((at,), 1.0 * scores, 1.0 * (np.arange(questions) < passed + unclear * (not at)), price)
        )
    return Odds(contenders, 0.03)


def test_two_perfect_scores_are_sure_to_be_level_only_on_many_questions():
    few, many = odds(5, (5, 2), (5, 1)), odds(300, (300, 2), (300, 1))
    assert (few.pick(), many.pick()) == (1, 1) and few.chances[1] < 0.7 and many.chances[1] > 0.97
    assert few.luck > 0.05 > 0.005 > many.luck and odds(60, (60, 2), (30, 1)).luck == 0


def test_a_cheaper_one_that_is_a_little_behind_is_offered_beside_the_pick_until_it_is_sure_enough():
    unsure = odds(40, (39, 4), (38, 1), (20, 0.1))
    assert (unsure.pick(), unsure.cheaper_than(0)) == (0, 1) and unsure.chances[2] < 0.01
    assert odds(4000, (3900, 4), (3850, 1)).pick() == 1


def test_unclear_replies_make_a_rivals_lead_less_sure():
    assert odds(40, (10, 1), (30, 1), unclear=30).chances[1] < 0.8 < 0.99 < odds(40, (10, 1), (30, 1)).chances[1]


@pytest.mark.parametrize("seed", range(20))
def test_no_pick_is_matched_by_a_cheaper_one_and_the_order_of_the_questions_hardly_matters(seed):
    chance = np.random.default_rng(seed)
    scores, prices = 1.0 * (chance.random((4, chance.choice([3, 30, 900]))) < 0.8), chance.random(4)
    found, shuffled = (
        Odds([Contender((at,), row, row, prices[at]) for at, row in enumerate(each)], 0.03)
        for each in (scores, scores[:, ::-1])
    )
    pick, means = found.pick(), scores.mean(axis=1)
    assert not ((prices < prices[pick]) & (means >= means[pick])).any()
    assert found.chances == pytest.approx(shuffled.chances, abs=0.1) and sum(found.chances) >= 1


def test_a_team_goes_by_its_majority_unless_its_votes_are_clearly_better_or_worse():
    estimate = Contender((0, 1), np.full(20, 0.5), np.full(20, 0.5), 1)
    lucky, inept = (Contender((0, 1), each, each, 1) for each in (1.0 * (np.arange(20) < 12), np.zeros(20)))
    assert lucky.beside(estimate).steadier is estimate.scores and inept.beside(estimate).steadier is None


def test_a_team_scores_as_its_commonest_answer_and_a_tie_as_its_chance():
    answers = np.array([[1, 1, 2], [1, 2, 3], [NO_ANSWER, NO_ANSWER, 1], [NO_ANSWER] * 3, [OPEN_ANSWER] * 3])
    scores = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0], [1, 0, 0]], float)
    team = together(answers, scores)
    assert team.scores == pytest.approx([1, 1 / 3, 1, 0, 2 / 3]) and list(team.needs_a_vote) == [False, *[True] * 4]


def test_hosted_models_answer_side_by_side_and_those_on_one_computer_in_turn():
    assert [team_expense(each, 0, side_by_side=[2]) for each in ({0: 2, 1: 3}, {0: 2, 2: 4}, {0: 2, 1: 3, 2: 4})] == [
        5,
        4,
        5,
    ]


@pytest.mark.parametrize("values", [[0], [0, 0], [1e-7, 3], [0.5, 0.6], [0, 900], [1], [0.02, 0.2, 1]])
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    for scale in [Scale.for_amounts(values), *([Scale.for_shares(values)] if max(values) <= 1 else [])]:
        assert all(0 < scale.place(each) < 1 for each in values) and 1 <= len(scale.ticks) <= 7
