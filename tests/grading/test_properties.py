"""A key equals its own respellings, and never its negation, a reordering or a neighbour."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from massgen_core.grading.marks import grade
from massgen_core.questions.sets import Question
from massgen_core.studies.judge import reading_prompt
from massgen_core.studies.plan import make_plan
from massgen_core.studies.results import Reply
from tests.support.quiz import mix

FRAMES = st.sampled_from(
    ["{}", "ANSWER: {}", "First 12, then 30.\n\n**ANSWER: {}**", "The answer is {}.", "### Final answer\n{}"]
)
AMOUNTS = st.decimals(min_value=Decimal("0.01"), max_value=10**9, places=2)
WORDS = st.lists(st.sampled_from(["fig", "lime", "oak", "pear", "plum", "yew"]), min_size=2, max_size=5, unique=True)
LETTERS = st.lists(st.sampled_from("ABCDE"), min_size=1, max_size=4, unique=True)
OPTIONS = "Which apply?\n(A) oak\n(B) fig\n(C) yew\n(D) elm\n(E) ash"

ITEMS = st.one_of(
    st.text("ABCDEFGHIJ", min_size=1, max_size=3),
    st.integers(-(10**12), 10**12).map(str),
    st.builds("{}{}".format, AMOUNTS, st.sampled_from(["%", "k", "M", "s", " km", " dozen", " °C", " BC", "!", "+"])),
    st.sampled_from(["yes", "No", "not", "maybe", "or", "Wait", "the answer is", "answer:", "at least", "5-6", "?"]),
    st.sampled_from([r"\frac{\pi}{4}", "x^2+1", r"\sqrt{2}", "[2, 5)", "$5", "3/4", "3.10", "H₂O", "1990s", "(C)"]),
    st.dates().map(str),
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8),
    st.text("北京東あいうМоскваالقاهرةदिल्लीΑθήνα서울", min_size=1, max_size=6),
)
KEYS = st.builds(
    str.join, st.sampled_from([",", ", ", " ", "; ", " and ", " | ", "\n"]), st.lists(ITEMS, min_size=1, max_size=4)
)
QUESTIONS = st.sampled_from(
    [
        "",
        OPTIONS,
        "List all the values.",
        "Who? Sort them in order.",
        "How many dozens?",
        "Write No, or the step's number.",
    ]
)


@seed(1)
@settings(max_examples=300, deadline=None)
@given(KEYS, QUESTIONS, st.sampled_from(["{}", "ANSWER: {}", "First 12, then (B).\n\n**ANSWER: {}**"]))
def test_every_key_equals_itself(key, question, frame):
    assert right(frame, key, key, question)


@seed(1)
@settings(max_examples=60, deadline=None)
@given(KEYS, KEYS, QUESTIONS)
def test_the_request_for_an_answer_never_depends_on_the_key(one, other, text):
    alone = mix({"agents": [{"id": "a", "backend": {"model": "openai/model"}}]}, "alone")
    questions = [Question(text=text, key=key) for key in (one, other)]
    plans = [make_plan([alone], some, "a test") for some in (questions, questions[:1], questions[1:])]
    (form,) = {plan.form_for(number) for plan in plans for number in range(len(plan.questions))}
    assert "ANSWER: " in form
    assert len({reading_prompt(alone, question, Reply("Hm.")) for question in questions}) == 1


def right(frame, answer, key, question=""):
    return grade(frame.format(answer), str(key), question).right


def wrong(frame, answer, key, question=""):
    mark = grade(frame.format(answer), str(key), question)
    return not mark.right and not mark.unclear


def spellings(amount):
    continental = f"{amount:,}".translate(str.maketrans(",.", ".,"))
    digits, power = f"{amount:e}".split("e")
    top, bottom = amount.as_integer_ratio()
    return [
        f"{amount}",
        f"{amount:,}",
        f"${amount:,}",
        f"{amount}00",
        f"{continental} €",
        f"{digits} × 10^{int(power)}",
        rf"\boxed{{\frac{{{top}}}{{{bottom}}}}}",
    ]


@settings(max_examples=40)
@given(FRAMES, AMOUNTS)
def test_a_number(frame, amount):
    for spelled in spellings(amount):
        assert right(frame, spelled, amount)
        assert wrong(frame, spelled, -amount)
        assert not right(frame, spelled, amount + Decimal("0.01"))
        assert not right(frame, spelled, amount * 10)
    assert wrong(frame, f"−{amount}", amount)
    assert right(frame, f"−{amount}", -amount)
    assert not right(frame, f"not {amount}", amount)


@given(FRAMES, st.integers(1, 999), st.sampled_from([("km", "m"), ("kg", "grams"), ("L", "mL"), ("kJ", "J")]))
def test_a_quantity(frame, count, units):
    large, small = units
    assert right(frame, f"{count * 1000} {small}", f"{count} {large}")
    assert wrong(frame, f"{count} {small}", f"{count} {large}")


@given(FRAMES, LETTERS, LETTERS)
def test_a_set_of_choices(frame, key, other):
    for spelled in (", ".join(reversed(key)), " and ".join(f"({letter})" for letter in key)):
        assert right(frame, spelled, f"{{{','.join(key)}}}", OPTIONS)
    assert right(frame, ", ".join(other), f"{{{','.join(key)}}}", OPTIONS) == (set(other) == set(key))


@settings(max_examples=40)
@given(FRAMES, st.dates(date(1600, 1, 2), date(2400, 1, 1)), st.sampled_from([-1, 1, 31, 365]))
def test_a_date(frame, day, days_off):
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y"):
        assert right(frame, day.strftime(form), day)
        assert right(frame, day, day.strftime(form))
        assert wrong(frame, (day + timedelta(days_off)).strftime(form), day)


@given(FRAMES, WORDS | st.lists(st.sampled_from(")]}>"), min_size=2, max_size=5), st.randoms())
def test_a_sequence(frame, items, random):
    key = " ".join(items)
    shuffled = random.sample(items, len(items))
    assert right(frame, key.upper(), key)
    assert right(frame, " ".join(shuffled), key) == (shuffled == items)
    for other in (items[:-1], [*items, items[0]], ["not", *items]):
        assert not right(frame, " ".join(other), key)


@settings(max_examples=15)
@given(FRAMES, st.integers(2, 30), st.integers(1, 30))
def test_a_formula(frame, factor, constant):
    key = f"{factor}x+{constant}"
    assert right(frame, f"{constant} + {factor}x", key)
    for other in (f"{factor}x - {constant}", f"-({key})", f"{factor}x + {constant + 1}", f"{constant}"):
        assert wrong(frame, other, key)
    assert wrong(frame, f"({constant + factor}, {constant})", f"({constant},{constant + factor})")


@pytest.mark.parametrize("piece", ["1", "1 ", "$", "**", "a", "(A) ", "\\boxed{", "answer: ", "one ", "\\(", "1,", " "])
def test_a_reply_that_runs_away_can_be_graded_against_every_type_of_key(piece):
    for key in ("7", "B", "Lima", "yes", "2024-01-02"):
        assert not grade(piece * 20_000, key, OPTIONS).right
