"""What is not understood in an answer makes it unclear, and is never dropped."""

import pytest

from tests.grading.test_kinds import METALS, RIGHT, UNCLEAR, WRONG, outcome, outcomes


@pytest.mark.parametrize(
    ("answer", "meant", "bare"),
    [
        ("$2.5M", "2500000", "2.5"),
        ("£3bn", "3000000000", "3"),
        ("5k", "5000", "5"),
        ("3 Million", "3000000", "3"),
        ("33.33%", "1/3", "1/30"),
        ("50 per cent", "0.5", "5"),
    ],
)
def test_a_suffix_that_is_understood_counts(answer, meant, bare):
    assert (outcomes(answer, meant), outcomes(answer, bare)) == ({RIGHT}, {WRONG})


@pytest.mark.parametrize(
    ("answer", "meant", "bare"),
    [
        ("7 dozen", "84", "7"),
        ("2.5M", "2500000", "2.5"),
        ("5K", "5000", "5"),
        ("2 lakh", "200000", "2"),
        ("$7 grand", "7000", "7"),
        ("5 hundred", "500", "5"),
        ("3 pairs", "6", "3"),
        ("5 тысяч", "5000", "5"),
        ("5 squared", "25", "5"),
        ("5!", "120", "5"),
        ("500 BC", "-500", "500"),
        ("5 below zero", "-5", "5"),
        ("5 pm", "17", "5"),
        ("3 tenths", "0.3", "3"),
        ("2 and a half", "2.5", "2"),
        ("half of 10", "5", "10"),
        ("twice 5", "10", "5"),
        ("1 in 5", "0.2", "1"),
        ("5 ± 1", "6", "5"),
        ("5-6", "-1", "5"),
        ("10 to 20%", "15%", "10"),
        ("1990s", "1995", "1990"),
        ("after 1990", "1991", "1990"),
        ("Python 3.10", "3.11", "3.1"),
        ("3.10.2", "3.2", "3.1"),
    ],
)
def test_anything_else_beside_a_number_makes_it_unclear(answer, meant, bare):
    assert outcomes(answer, meant) == outcomes(answer, bare) == {UNCLEAR}


@pytest.mark.parametrize(("key", "question"), [("5", ""), ("B", METALS), ("Mars", ""), ("yes", ""), ("2024-01-31", "")])
@pytest.mark.parametrize(
    "frame",
    [
        "probably {}",
        "{}, maybe",
        "{}?",
        "{} if it rains",
        "{}, unless it rains",
        "{}, but I am not sure",
        "{}. Or perhaps not",
        "anything but {}",
        "{} is not correct",
    ],
)
def test_a_hedge_a_condition_or_a_denial_makes_any_answer_unclear(frame, key, question):
    assert outcomes(frame.format(key), key, question) == {UNCLEAR}


@pytest.mark.parametrize(
    ("answer", "key", "question", "expected"),
    [
        ("Python 3.10", "3.1", "Which Python added match?", UNCLEAR),
        ("3.1", "3.10", "Which version added match?", UNCLEAR),
        ("Python 3.10", "3.10", "Which Python added match?", RIGHT),
        ("3.10", "3.1", "What is half of 6.2?", RIGHT),
        ("5m", "5", "How many metres?", RIGHT),
        ("3 pairs", "3", "How many pairs?", RIGHT),
        ("2 minutes", "2", "How many hours?", UNCLEAR),
        ("50 cents", "0.5", "What is the change?", UNCLEAR),
        ("120 minutes", "2", "A walk takes 4 hours. How long does half of it take?", UNCLEAR),
        ("90 minutes", "2", "A walk takes 4 hours. How long does half of it take?", WRONG),
        ("10x", "10", "By what factor does it grow?", UNCLEAR),
        ("10x", "10", "How much bigger is the second field?", UNCLEAR),
        ("20x", "20", "One lens magnifies 2x and the next 10x. What do they give together?", UNCLEAR),
        ("5x", "10", "By what factor does it grow?", WRONG),
        ("10x", "10", "By what factor is x multiplied in 10x + 3?", WRONG),
        ("10x", "10", "What is the slope of y = 10x + 3?", WRONG),
        ("$18 per day", "18", "", RIGHT),
        ("7", "7 dozen", "", UNCLEAR),
        ("5000", "5k", "", RIGHT),
        ("the 1990s", "1990s", "", RIGHT),
        ("1985-1990", "1990-1995", "", WRONG),
        ("0.25%", "1/4", "", UNCLEAR),
        ("33%", "1/3", "", UNCLEAR),
        ("Mostly true", "true", "", UNCLEAR),
        ("Hepatitis A", "Hepatitis", "", UNCLEAR),
    ],
)
def test_keys_and_questions_that_bear_on_it(answer, key, question, expected):
    assert outcome(f"ANSWER: {answer}", key, question) == expected
