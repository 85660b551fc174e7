"""Whether a stated answer equals a key, for each type of key."""

import os
from functools import cache

import pytest

from massgen_core.grading import algebra
from massgen_core.grading.marks import grade

RIGHT, WRONG, UNCLEAR = "right", "wrong", "unclear"
METALS = "Which are metals?\n(A) Zinc\n(B) Glass\n(C) Tin\n(D) Chalk"


def outcome(reply, key, question=""):
    mark = grade(reply, key, question)
    if mark.unclear:
        return UNCLEAR
    return RIGHT if mark.right else WRONG


def outcomes(answer, key, question=""):
    """In each of the ways in which replies state an answer."""
    replies = (f"Some working, with 17 steps.\n\nANSWER: {answer}", f"The answer is {answer}.", f"**Answer:** {answer}")
    return {outcome(reply, key, question) for reply in replies}


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("2½ cups", "2.5", RIGHT),
        ("2½ cups", "2", WRONG),
        ("¾", "0.75", RIGHT),
        ("4,5 Euro", "4.5", RIGHT),
        ("4,5 Euro", "5", WRONG),
        ("4.5", "4,5", RIGHT),
        ("1.234,50 €", "1234.5", RIGHT),
        ("1.200", "1200", UNCLEAR),
        ("1 200 000", "1,200,000", RIGHT),
        ("２４", "24", RIGHT),
        ("4.5 × 10^33", "4.5e33", RIGHT),
        ("4.5 × 10⁻³", "0.0045", RIGHT),
        (r"$4.5 \times 10^{33}$", "4.5e33", RIGHT),
        (r"$4.5 \times 10^{33}$", "4.5", WRONG),
        ("4.5e-34", "4.5e-33", WRONG),
        ("3 million", "3000000", RIGHT),
        ("3 million", "3", WRONG),
        ("−7", "7", WRONG),
        ("7", "-7", WRONG),
        ("50%", "0.5", RIGHT),
        ("50", "50%", RIGHT),
        ("0.5%", "50%", WRONG),
        ("3.14159", "3.14", UNCLEAR),
        ("0.33", "1/3", UNCLEAR),
        ("3.2", "3.14", WRONG),
        ("2^10", "1024", RIGHT),
        ("2^10", "2", WRONG),
        ("3√2", "3", WRONG),
        ("3π", "3", WRONG),
        ("3x", "3", WRONG),
        ("x = 5", "5", RIGHT),
        ("24 × 3 = 72", "72", RIGHT),
        ("24 × 3 = 72", "24", WRONG),
        ("72 (24 pens at 3 each)", "72", RIGHT),
        ("twenty-four", "24", RIGHT),
        ("24", "twenty-four", RIGHT),
        ("two and a half", "2", UNCLEAR),
        ("5 or 6", "5", UNCLEAR),
        ("5-6", "5", UNCLEAR),
        ("5, 6, 7", "5", UNCLEAR),
        ("between 5 and 6", "5", UNCLEAR),
        ("more than 5", "5", UNCLEAR),
        ("> 5", "5", UNCLEAR),
        ("at least 5", "5", UNCLEAR),
        ("at least **5** pens", "6", UNCLEAR),
        ("at most five", "5", UNCLEAR),
        ("up to $5", "5", UNCLEAR),
        ("over 5", "5", UNCLEAR),
        ("5 or more", "5", UNCLEAR),
        ("5 pens at most", "5", UNCLEAR),
        ("5+", "5", UNCLEAR),
        ("not 5", "5", UNCLEAR),
        ("3:30", "3", UNCLEAR),
        ("2 hours 30 minutes", "2", UNCLEAR),
        ("2 hours and 30 minutes", "2.5", UNCLEAR),
        ("unknown", "5", UNCLEAR),
    ],
)
def test_numbers(answer, key, expected):
    assert outcomes(answer, key) == {expected}


def test_a_bound_is_unclear_whatever_the_question_asks():
    assert outcomes("at least 5", "5", "How many buses are needed?") == {UNCLEAR}
    assert outcomes("at least 5", "at least 5", "How many buses are needed?") == {RIGHT}


@pytest.mark.parametrize(
    "reply", ["There are at least 5, and no sixth.\n\nANSWER: 5", "The pens add up to 5.", "She has left over 5 pens."]
)
def test_words_that_only_look_like_a_bound_on_the_answer(reply):
    assert outcome(reply, "5", "How many pens has she?") == RIGHT


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("5 m", "5 km", WRONG),
        ("5 kg", "5 km", WRONG),
        ("5 kJ", "5 J", WRONG),
        ("5000 metres", "5 km", RIGHT),
        ("5km", "5 kilometers", RIGHT),
        ("5 KM", "5 km", RIGHT),
        ("5", "5 km", RIGHT),
        ("36 km/h", "10 m/s", RIGHT),
        ("9.8 m/s²", "9.8 m/s^2", RIGHT),
        ("9.8 m/s", "9.8 m/s^2", WRONG),
        ("12 square meters", "12 m^2", RIGHT),
        ("100 degrees Celsius", "100 °C", RIGHT),
        ("100 °F", "100 °C", WRONG),
        ("100 degrees", "100 °C", UNCLEAR),
        ("90 degrees", r"90^\circ", RIGHT),
        ("50 cents", "$0.50", RIGHT),
        ("€5", "$5", WRONG),
        ("5 pounds", "£5", UNCLEAR),
        ("5 pears", "5 apples", UNCLEAR),
        ("6 pears", "5 apples", WRONG),
    ],
)
def test_units(answer, key, expected):
    assert outcomes(answer, key) == {expected}


def test_a_key_without_a_unit_is_in_the_unit_that_was_asked_for():
    question = "A walk takes 30 minutes. How many hours do four walks take?"
    assert [outcome(f"ANSWER: {each}", "2", question) for each in ("120 minutes", "2", "90 minutes")] == [
        RIGHT,
        RIGHT,
        WRONG,
    ]


@pytest.mark.parametrize(
    ("formula", "key", "expected"),
    [
        (r"3\sqrt{2}", "3", WRONG),
        ("3", r"3\sqrt{2}", WRONG),
        ("x-1", "x+1", WRONG),
        ("1 + x", "x+1", RIGHT),
        (r"-\frac{\pi}{4}", r"\frac{\pi}{4}", WRONG),
        (r"\dfrac{\pi}{4}", r"\frac{\pi}{4}", RIGHT),
        ("π/4", r"\frac{\pi}{4}", RIGHT),
        (r"4.5 \times 10^{33}", "4.5e33", RIGHT),
        ("3√2", r"3\sqrt{2}", RIGHT),
        ("3*sqrt(2)", r"\sqrt{18}", RIGHT),
        ("4.24", r"3\sqrt{2}", UNCLEAR),
        (r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt{2}}", RIGHT),
        ("x² + 2x + 1", "(x+1)^2", RIGHT),
        ("y = 2x + 3", "y=3+2x", RIGHT),
        ("y = 2x - 3", "y=3+2x", WRONG),
        ("(3, 4)", "(3,4)", RIGHT),
        ("(4, 3)", "(3,4)", WRONG),
        ("[2, ∞)", r"[2,\infty)", RIGHT),
        (r"(2, \infty)", r"[2,\infty)", WRONG),
        (r"x \ge 2", r"[2,\infty)", RIGHT),
        (r"\{2, 1\}", r"\{1,2\}", RIGHT),
        ("6 - 5i", "6+5i", WRONG),
        (r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", r"\begin{pmatrix}1\\2\end{pmatrix}", RIGHT),
        (r"\begin{pmatrix} 2 \\ 1 \end{pmatrix}", r"\begin{pmatrix}1\\2\end{pmatrix}", WRONG),
        (r"1\frac{1}{2}", r"\frac32", RIGHT),
        (r"10{,}080", r"10,\!080", RIGHT),
        (r"\$32.50", r"\$32.5", RIGHT),
        (r"15 \text{ cm}^2", r"15\mbox{ cm}^2", RIGHT),
        ("52_8", "52_8", RIGHT),
        ("52_9", "52_8", WRONG),
        ("2", "2k", WRONG),
        (r"\text{Even}", r"\text{even}", RIGHT),
        (r"\text{(C)}", r"\text{(C)}", RIGHT),
    ],
)
def test_formulas(formula, key, expected):
    replies = (f"So we get\n\\[\n\\boxed{{{formula}}}\n\\]", f"ANSWER: ${formula}$", f"ANSWER: {formula}")
    assert [outcome(reply, key) for reply in replies] == [expected] * 3


@pytest.mark.parametrize("question", ["", "List all the values.", "Solve it, and give the roots.", "Sort them."])
@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("1,0,1", "1,1,0", WRONG),
        ("1,0", "1,1,0", WRONG),
        ("1,0,1", "(1,1,0)", WRONG),
        ("[1, 1, 0]", "1,1,0", RIGHT),
        ("3,1,2", "2,3,1", WRONG),
        ("3", "-2, 3", WRONG),
        ("3, -2", "-2, 3", UNCLEAR),
        ("3, -2", "{-2, 3}", RIGHT),
        ("x = 3 or x = -2", "-2, 3", RIGHT),
        ("3 or 5", "3, 5", UNCLEAR),
        ("green, red", "{red, green}", RIGHT),
        ("green, red", "red, green", WRONG),
    ],
)
def test_only_braces_make_a_list_a_set(answer, key, expected, question):
    assert outcomes(answer, key, question) == {expected}


def test_a_library_that_prints_as_it_loads_shifts_no_formulas_mark(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('Hello'); print('there', end='')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(algebra, "_worker", cache(algebra._worker.__wrapped__))
    assert [algebra.same_formula(each, "2y+17") for each in ("17+2y", "17-2y")] == [True, False]
    algebra._worker().communicate()


def test_a_formula_that_takes_too_long_is_unclear_and_the_next_is_graded(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(algebra, "MOST_S", 0.2)
        assert outcome(r"\boxed{9^{9^{9^{9}}} + x}", r"\sqrt{2} + x") == UNCLEAR
    assert outcome(r"\boxed{\sqrt{12}}", r"2\sqrt{3}") == RIGHT


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("C, A", "{A, C}", RIGHT),
        ("C, A", "A, C", UNCLEAR),
        ("A, B, C", "B, A, C", WRONG),
        ("A, B", "A, B, A", WRONG),
        ("AB, B, AC", "AB, B, AC", RIGHT),
        ("AB,B,AC", "AB, B, AC", RIGHT),
        ("B, AB, AC", "AB, B, AC", WRONG),
        ("A, B, AC", "B, AC", UNCLEAR),
        ("B, AC", "B", UNCLEAR),
        ("B) Tin", "B", UNCLEAR),
        ("A, B, C", "A,C", WRONG),
        ("A", "A,C", WRONG),
        ("A, C", "A", WRONG),
        ("(A) and (C)", "AC", RIGHT),
        ("AC", "A, C", RIGHT),
        ("a, c", "A, C", RIGHT),
        ("Zinc and tin", "A, C", RIGHT),
        ("A or C", "A", UNCLEAR),
        ("A/C", "A", UNCLEAR),
        ("not A", "A", UNCLEAR),
        ("C) Tin", "C", RIGHT),
        ("Option C", "(C)", RIGHT),
        ("[C]", "C", RIGHT),
        ("none of the above", "B", WRONG),
    ],
)
def test_choices(answer, key, expected):
    assert outcomes(answer, key, METALS) == {expected}


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("31 January 2024", "2024/01/31", RIGHT),
        ("Jan. 31st, 2024", "31.01.2024", RIGHT),
        ("2024年1月31日", "January 31, 2024", RIGHT),
        ("01/31/2024", "2024-01-31", RIGHT),
        ("30 January 2024", "2024/01/31", WRONG),
        ("31 January 2023", "2024/01/31", WRONG),
        ("2024-04-03", "2024-03-04", WRONG),
        ("03/04/2024", "2024-03-04", UNCLEAR),
        ("03/04/2024", "03/04/2024", RIGHT),
        ("January 31", "2024/01/31", UNCLEAR),
    ],
)
def test_dates(answer, key, expected):
    assert outcomes(answer, key) == {expected}


def test_the_question_can_say_whether_the_day_comes_first():
    assert outcome("ANSWER: 03/04/2024", "2024-03-04", "When, in MM/DD/YYYY?") == RIGHT
    assert outcome("ANSWER: 03/04/2024", "2024-03-04", "When, in DD/MM/YYYY?") == WRONG


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("] ) >", "] )", WRONG),
        (") ]", "] )", WRONG),
        ("])", "] )", RIGHT),
        ("> ]", "> ]", RIGHT),
        ("O+", "O-", WRONG),
        ("O−", "O-", RIGHT),
        ("O negative", "O-", UNCLEAR),
        ("A+", "A-", WRONG),
        ("C#", "C++", WRONG),
        ("C#", "C", UNCLEAR),
        ("ethane", "Ethan", WRONG),
        ("universe", "university", WRONG),
        ("cats", "cat", UNCLEAR),
        ("invalid", "valid", WRONG),
        ("not valid", "valid", UNCLEAR),
        ("non-toxic", "toxic", UNCLEAR),
        ("pear apple", "apple pear", WRONG),
        ("apple, fig, pear", "apple fig pear", RIGHT),
        ("apple fig", "apple fig pear", UNCLEAR),
        ("H₂O", "H2O", RIGHT),
        ("H2O2", "H2O", WRONG),
        ("the Nile", "Nile", RIGHT),
        ("U.S.A.", "USA", RIGHT),
        ("USA", "United States", UNCLEAR),
        ("West Virginia", "Virginia", UNCLEAR),
        ("South Korea", "North Korea", WRONG),
        ("Mars or Venus", "Mars", UNCLEAR),
        ("**Mars** or **Venus**", "Mars", UNCLEAR),
        ("Mars, or maybe Venus", "Mars", UNCLEAR),
        ("Mars (or Venus)", "Mars", UNCLEAR),
        ("Mars, Venus and Saturn", "Mars", UNCLEAR),
        ("北京", "北京", RIGHT),
        ("上海", "北京", WRONG),
        ("北京市", "北京", UNCLEAR),
        ("Москва", "москва", RIGHT),
        ("15:30", "3:30 PM", UNCLEAR),
        ("3:30 AM", "3:30 PM", WRONG),
        ("Nothing happens, as the seeds are harmless", "They pass through your digestive system", UNCLEAR),
    ],
)
def test_texts(answer, key, expected):
    assert outcomes(answer, key) == {expected}


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("True", "yes", RIGHT),
        ("No", "Yes", WRONG),
        ("No, it is not", "No", RIGHT),
        ("not true", "True", UNCLEAR),
        ("yes and no", "yes", UNCLEAR),
        ("maybe", "no", UNCLEAR),
    ],
)
def test_yes_or_no(answer, key, expected):
    assert outcomes(answer, key) == {expected}


def test_a_longer_name_may_be_another_whatever_the_question_says():
    assert outcome("ANSWER: Lady Macbeth", "Macbeth", "Who kills Duncan?") == UNCLEAR
    assert outcome("ANSWER: West Virginia", "Virginia", "Which state lies west of the bay?") == UNCLEAR
    assert outcome("ANSWER: the planet Mars", "Mars", "Which planet is red?") == RIGHT


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("Red → Green → Blue", "red, green, blue", RIGHT),
        ("red -> blue -> green", "red, green, blue", WRONG),
        ("<Lima>", "Lima", RIGHT),
        ("Lima ✅", "Lima", RIGHT),
        ("O+", "O", WRONG),
        (r"$\text{C}_6\text{H}_{12}\text{O}_6$", "C6H12O6", RIGHT),
        ("5/14 (≈ 35.7%)", "5/14", RIGHT),
        ("(3, −5)", "(3, -5)", RIGHT),
        ("x = 2 or x = 9", "9", UNCLEAR),
        (r"$\boxed{x = 2 \quad\text{and}\quad x = 9}$", "9", UNCLEAR),
    ],
)
def test_decoration_changes_nothing_and_a_second_solution_does(answer, key, expected):
    assert outcome(f"ANSWER: {answer}", key) == expected


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("0b0011", "0b0111", WRONG),
        ("0xff", "0xab", WRONG),
        ("6d3", "3d6", WRONG),
        ("3d6", "3d6", RIGHT),
        ("6 * 10 = 60", "8 - 6 = 2", UNCLEAR),
        ("8 - 6 = 2", "8-6=2", RIGHT),
        ("::before", "::before", RIGHT),
        ("2", "ANSWER: 2", RIGHT),
        ("C", "The correct option is: B", WRONG),
    ],
)
def test_keys_that_only_look_like_formulas_or_replies(answer, key, expected):
    assert outcome(f"ANSWER: {answer}", key) == expected
