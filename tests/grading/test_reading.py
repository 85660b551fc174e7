"""Which part of a long reply is its answer."""

import pytest

from massgen_core.grading.marks import grade
from tests.grading.test_kinds import METALS, RIGHT, UNCLEAR, WRONG, outcome

LEGS = "How many legs does a spider have?"
SPIDER = """A spider has **8** legs.

### Background
- Spiders are arachnids, with 2 body segments.
- Insects have 3 segments and **6** legs.

So counting to 6 is a quick way to spot an insect."""
WORKING = """## Solution

**Step 1: count the pens.** There are $4 \\times 6 = 24$ pens.

**Step 2: price them.** Each sells for \\$3, so

$$24 \\times 3 = 72$$

| Item | Count |
|---|---|
| Boxes | 4 |
| Pens | **24** |

"""
PENS = "Mia has 4 boxes of 6 pens and sells each pen for $3. How much does she earn?"


def test_background_after_the_answer_is_not_the_answer():
    assert [outcome(SPIDER, key, LEGS) for key in ("8", "6")] == [RIGHT, WRONG]
    assert outcome(SPIDER, "8") == outcome(SPIDER, "6") == UNCLEAR


@pytest.mark.parametrize(
    "ending",
    [
        "ANSWER: 72",
        "answer: $72",
        "**ANSWER: 72**",
        "**ANSWER**: **$72.00**\r\n",
        "> ANSWER: 72 dollars",
        "```\nANSWER: 72\n```",
        "`ANSWER: 72`",
        "ANSWER：72",
        "ANSWER: <72>",
        "ANSWER: 72\n\nI can also do this for 5 boxes, or for 10.",
        "ANSWER: 72\n\nWith 8% tax the answer would be 77.76.",
        "ANSWER: 24\n\nWait, that is only the pens.\n\nANSWER: 72",
        "Agent 2's answer: 24. It forgot the price.\n\nANSWER: 72",
        "ANSWER: 72\n\nAgent 2 says the answer is 24, which forgets the price.",
        "ANSWER: 72\n\nLet me check the answer: 72 / 3 = 24.",
        "### Final answer\n\n**\\$72**",
        "Mia earns **$72** in total.\n\n*Check:* 72 / 3 = 24 pens.",
        "Therefore, she earns $72.",
        "答案是72。",
        "Die Antwort ist 72 Euro.",
        "La réponse est 72.",
        "<answer>72</answer>",
    ],
)
def test_an_answer_after_long_working(ending):
    assert [outcome(WORKING + ending, key, PENS) for key in ("72", "24")] == [RIGHT, WRONG]


@pytest.mark.parametrize(
    "reply",
    [
        WORKING + "ANSWER: it depends on the tax",
        WORKING + "ANSWER: 72 or 24",
        WORKING + "ANSWER: 24\n\nNo, the answer is 72.",
        "The answer is 24. Wait, I forgot the price: she earns $72.",
        "Two agents argued that the answer is 72, and I am not convinced.",
        "It might be 24. It might be 72.",
        "I cannot help with that.",
    ],
)
def test_a_reply_that_does_not_settle_on_one_answer_is_unclear(reply):
    assert {outcome(reply, key, PENS) for key in ("72", "24")} == {UNCLEAR}


def test_a_reply_is_not_marked_wrong_on_a_weak_reading_if_it_holds_the_key():
    reply = "Three triangles make 540 degrees.\n\nIn a regular pentagon, each angle is 108 degrees."
    mark = grade(reply, "540", "What do the angles of a pentagon add up to?")
    assert mark.unclear


@pytest.mark.parametrize(
    ("reply", "keys", "question"),
    [
        ("Avoid **MongoDB**. Use PostgreSQL.", ("MongoDB", "PostgreSQL"), "Which database should we use?"),
        ("Yes, it is tempting, but you should not.", ("yes", "no"), "Should I?"),
        ("Yes, it is tempting. You should not.", ("yes", "no"), "Should I?"),
        ("It depends. **Yes** if it is cheap. **No** if it is dear.", ("yes", "no"), "Should I?"),
        ("## Leeds\nToo dear.\n## York\nIdeal.", ("Leeds", "York"), "Where?"),
        ("Leeds. Just kidding.", ("Leeds",), "Where?"),
        ("**B** is tempting. It fails, though.", ("A", "B"), METALS),
        ("## Top 5 reasons\n\nI cannot say.", ("5", "6"), "How many?"),
        ("Avoid **5**. Use more.", ("5", "6"), "How many?"),
        ("72\n\nShe has 4 x 6 = 24 pens at 3 each.", ("72", "24"), PENS),
        ("72. She has 24 pens.", ("72", "24"), PENS),
        ("She earns $72, but only if all of them sell.", ("72", "24"), PENS),
    ],
)
def test_a_heading_a_bold_word_or_a_first_word_gives_no_answer(reply, keys, question):
    assert {outcome(reply, key, question) for key in keys} == {UNCLEAR}


@pytest.mark.parametrize(
    "ending", ["Solution: B", "**Solution:** B) Glass", '```json\n{"why": "The answer is A", "answer": "B",}\n```']
)
def test_a_solution_line_or_closing_json_states_the_answer(ending):
    assert [outcome(f"Zinc (A) is tempting.\n\n{ending}", key, METALS) for key in "BA"] == [RIGHT, WRONG]


def test_a_last_line_that_was_cut_off_is_unclear():
    assert grade(WORKING + "ANSWER: 7", "7", PENS, cut_off=True).unclear


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("None of the above. B is closest.", UNCLEAR),
        ("Metals conduct, which rules out (B). The others need a closer look.", UNCLEAR),
        ("Let us see.\n\n- **(A) Zinc** is shiny.\n- **(B) Glass** is not.\n- **(C) Tin** is too.", UNCLEAR),
        ("Hence (A), (C) and (D) are incorrect, and (B) is correct.", RIGHT),
        ("**B. Glass**\n\nTin (C) is softer.\n\nChalk (D) is a rock.", UNCLEAR),
        ("Here is why.\n\nA) Zinc: no.\nB) Glass: yes.\n\n**Correct option: B**", RIGHT),
    ],
)
def test_an_option_that_is_discussed_is_not_thereby_chosen(reply, expected):
    assert outcome(reply, "B", METALS) == expected


def test_a_formula_in_bold_keeps_a_step_before_it_from_being_taken_for_the_answer():
    reply = "- **Outer:** $-3x$\n- **Last:** $5 \\cdot (-3) = -15$\n\nTogether they give **x² + 2x − 15**."
    assert outcome(reply, "x^2+2x-15", "Expand (x+5)(x-3).") == UNCLEAR


def test_a_step_that_stands_alone_or_a_concession_is_not_taken_for_a_wrong_answer():
    solved = "Let the son be $s$.\n\n$$s = 12$$\n\n### Checking\n\nIt holds, so Tom is 36 and his son is 12."
    assert outcome(solved, "36", "How old is Tom?") == UNCLEAR
    conceded = "Use the integral test. The integral is infinite. It **diverges**. Yes, the terms shrink. But slowly."
    assert outcome(conceded, "no", "Does it converge?") == UNCLEAR
