import pytest
from hypothesis import given
from hypothesis import strategies as st

from massgen_core.grading.marks import grade

PENS = "Mia has 4 boxes of 6 pens and sells each pen for $3. How much does she earn?"
CRATES = "A van carries 12 crates a trip. How many crates does it move in 5 trips?"
OPTIONS = "Which is a metal?\nOptions:\n(A) Glass\n(B) Zinc\n(C) Chalk\n(D) Red clay"


@pytest.mark.parametrize(
    ("reply", "extracted"),
    [
        ("72", "72"),
        ("$72.00", "$72.00"),
        ("4 * 6 = 24 pens, and 24 * 3 = 72.\n#### 72", "72"),
        ("The answer is 72. I first thought 24, and 7 is a prime.", "72"),
        ("**Answer:** $72 (24 pens at $3)", "$72"),
        ("Final answer:\n\n72", "72"),
        ("### Final Answer\n72 dollars", "72"),
        ("So she earns \\(\\boxed{72}\\) dollars from 24 pens.", "72"),
        ("The answer is 24. Wait, that is the pens. The answer is 72.", "72"),
        ("The answer is not 24, it is 72.", "72"),
        ("She earns $72, not $24.", "$72"),
        ("It is not 24 but 72.", "72"),
        ("She earns $72 by selling 24 pens.", "$72"),
        ("After selling 24 pens she has $72.", "$72"),
        ("She earns **72** dollars. That is 24 pens in all.", "72"),
        ("72, because there are 24 pens", "72"),
        ("She earns $72.\n\nExplanation: 4 x 6 = 24 pens.", "$72"),
        ("1. She has 24 pens.\n2. She earns 24 x 3 = 72.", "72"),
        ("She earns $72. Each of the 4 boxes helps.", "$72"),
        ("She earns $72. I checked this 2 times.", "$72"),
        ("The answer is 24 x 3 = 72.", "72"),
        ("Seventy-two dollars.", "72"),
        ("Answer: 72\nConfidence: 95%", "72"),
        ("30 - 6 = 24 pens\n24 * 3 = 72\nSo she earns $72.", "$72"),
        ("24 pens are sold.\nAt $3 each that gives $72.", "$72"),
        ("Answer: Mia has 4 x 6 = 24 pens. So she earns $72.", "$72"),
        ("Answer:\n\n1. Pens: 24\n2. Earnings: $72", "$72"),
        ("The answer is 72.\n\nAnother option is selling 20 pens.", "72"),
        ("She has **24 pens** to sell. At $3 each, she earns $72.", "$72"),
        ("She has 4 boxes.\nNote that this is 24 pens.\nSo she earns 24 x 3 = $72.", "$72"),
        ("She earns $60. Here's the reasoning: 24 pens at $3. So she earns $72.", "$72"),
        ("She earns $72.\n\nIf she had 5 boxes, she would earn $90.", "$72"),
        ('{"reasoning": "4*6=24", "answer": 72, "confidence": 0.9}', "72"),
    ],
)
def test_the_number_that_was_given_is_graded(reply, extracted):
    mark = grade(reply, "She has 24 pens.\n#### 72", PENS)
    assert (mark.extracted, mark.right) == (extracted, True)


@pytest.mark.parametrize(
    "reply",
    [
        "24 x 3 = 72, less 10 for the stall, so the answer is 62.",
        "The answer is 24. Some would say 72.",
        "It is not 72.",
        "720",
        "172",
        "72.5",
        "-72",
        "0.72",
        "72,000",
        "The answer is 72 or 24.",
        "She takes $72. Then she pays $10, so she earns $62.",
        "I cannot tell.",
        "It could be H2 or 3rd",
        "She has **72** pens, so she earns $216.",
        "Answer: She sells 72 pens. That makes 72 * 3 = $216.",
        "",
    ],
)
def test_the_key_merely_occurring_is_not_enough(reply):
    assert not grade(reply, "72", PENS).right


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        ("1,200", "It comes to 1200."),
        ("1200", "It comes to $1,200.00."),
        ("1200", "It is $1{,}200$."),
        ("$18.00", "18"),
        ("#### 1,000,000", "About 1 million."),
        ("-4", "The answer is −4."),
        ("-$5", "The balance is $-5."),
        ("3/4", "0.75"),
        ("0.75", "The answer is $\\frac{3}{4}$."),
        ("1/3", "0.333"),
        ("25%", "25 percent"),
        ("0.25", "25%"),
        ("0", "Zero."),
        ("-5", "It is minus 5 degrees."),
        ("2.5", "2 1/2 hours"),
        ("1200", "$1.2k"),
        ("1205", "One thousand two hundred and five."),
        ("3", "Half of 2 is 1. So it takes three bolts."),
        ("3", "It takes 3 bolts, 2 of blue and 1 of white."),
        ("45", "Tom is left with 45 of his 60 apples."),
        ("yes", "17 has no other divisors, so yes."),
        ("5 km", "She walks 5 kilometres."),
        ("18.0", "18"),
        ("2024-03-05", "It falls on March 5th, 2024."),
        ("5 March 2024", "The answer is 2024-03-05."),
        ("Yes", "Yes, because no rule forbids it."),
        ("false", "No."),
    ],
)
def test_spelling_does_not_matter(key, reply):
    assert grade(reply, key).right


def test_the_question_says_which_number_in_a_sentence_answers_it():
    assert grade("It moves 60 crates in 300 minutes.", "60", CRATES).right
    assert grade("In 5 trips it moves 60 crates, 12 at a time.", "60", CRATES).right


def test_working_that_was_cut_off_gives_no_answer():
    assert grade("First, 12 x 5 = 60. Next we", "60", CRATES, cut_off=True).extracted == ""
    assert grade("The answer is 60. To see why, we", "60", CRATES, cut_off=True).right
    assert grade("It moves 60 crates.\n\nExplanation:\n1. 12 x", "60", CRATES, cut_off=True).right


@pytest.mark.parametrize(
    ("reply", "extracted"),
    [
        ("(B)", "(B)"),
        ("B", "(B)"),
        ("b", "(B)"),
        ("**B**. Zinc", "(B)"),
        ("B) Zinc, since (A) and (C) are minerals.", "(B)"),
        ("Zinc.", "(B)"),
        ("A metal conducts, so it is zinc.", "(B)"),
        ("(A) is wrong. (C) is a rock. The answer is (B).", "(B)"),
        ("The answer is (B), not (A).", "(B)"),
        ("The correct option is B because (D) is soil.", "(B)"),
        ("Option (A) is incorrect, so I choose (B).", "(B)"),
        ("(B) looks tempting, but the answer is (C).", "(C)"),
        ("I thought of (B).\n\nTherefore, it must be red clay.", "(D)"),
        ("A: (B)", "(B)"),
        ("It is the metal, which is option (B).\n\nOption (A) is made from sand.", ""),
        ("Either (A) or (B).", ""),
        ("(A) Glass\n(B) Zinc\n(C) Chalk", ""),
        ("A hard question.", ""),
    ],
)
def test_the_choice_that_was_made_is_graded(reply, extracted):
    for key in ("(B)", "B", "b)", "zinc"):
        mark = grade(reply, key, OPTIONS)
        assert (mark.extracted, mark.right) == (extracted, extracted == "(B)")


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("Brasília", True),
        ("brasilia.", True),
        ("The capital of Brazil is **Brasília**. Rio was the capital before.", True),
        ("Sure! It is Brasília, which replaced Rio.", True),
        ("Many say Rio, but it is Brasília.", True),
        ("Brazil is a federation. Its capital is Brasília.", True),
        ("Many think it is Rio. However, the capital is Brasília.", True),
        ("The capital is Brasília. So it lies inland.", True),
        ("The capital is Rio, south of Brasília.", False),
        ("Rio is the capital, and Brasília is smaller.", False),
        ("It is Rio, not Brasília.", False),
        ("The capital is Rio. Brasília is a big city.", False),
        ("Brasília is lovely. The answer is Rio.", False),
        ("Rio or Brasília.", False),
        ("Brasilian cities vary.", False),
    ],
)
def test_short_text(reply, right):
    assert grade(reply, "Brasília", "What is the capital of Brazil?").right is right


def test_a_key_can_be_in_the_question_or_have_alternatives():
    question = "Which is heavier, gold or iron?"
    assert grade("Gold.", "gold", question).right and grade("Gold is heavier than iron.", "gold", question).right
    assert not grade("Gold is heavier than iron.", "iron", question).right
    assert grade("It is the USA.", "United States | USA").right
    assert grade("K", "K").right and not grade("C", "C++").right


@pytest.mark.parametrize(
    ("reply", "right"),
    [("Vitamin A.", True), ("vitamin a", True), ("It is vitamin A, which carrots have.", True), ("Vitamin C.", False)],
)
def test_the_a_that_ends_a_key_is_a_letter_and_not_an_article(reply, right):
    assert grade(reply, "Vitamin A", "What is retinol?").right is right


def test_an_option_given_word_for_word_is_not_taken_for_a_letter_in_it():
    question = "Which prevents scurvy?\n(A) Vitamin D\n(B) Vitamin C\n(C) Vitamin A"
    replies = ("Vitamin C.", "The answer is **vitamin A**.", "C")
    assert [grade(reply, "(B)", question).extracted for reply in replies] == ["(B)", "(C)", "(C)"]


def test_a_small_fraction_equals_its_rounding_and_no_other_small_number():
    assert [grade(reply, "1/3000").right for reply in ("0.0003", "0.0001", "0")] == [True, False, False]


def test_a_key_lists_the_shorter_names_that_count():
    assert not grade("Shakespeare", "William Shakespeare").right
    assert grade("William Shakespeare", "Shakespeare").unclear
    assert grade("Shakespeare", "William Shakespeare | Shakespeare").right
    assert not grade("New York", "York", "Which city?\n(A) York\n(B) New York").right


def test_two_spellings_of_one_wrong_answer_are_the_same_answer():
    assert grade("1,200", "5").value == grade("It is $1200.00", "5").value != grade("120", "5").value


@given(st.text("0123456789 ,./$%-=*()#\\{}\nABanswer is not or", max_size=60), st.text(min_size=1, max_size=12))
def test_any_reply_and_key_can_be_graded(reply, key):
    for each in (key, "7", "(A)", "word", "yes", "2024-01-02"):
        mark = grade(reply, each, OPTIONS)
        assert mark.extracted or not mark.right or not each.strip("*_ .")
