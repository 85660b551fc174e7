"""Positions that need no model."""

import json

import pytest

from massgen_core.analysis.closed import closed_positions
from massgen_core.analysis.notes import Text
from massgen_core.analysis.reading import reading_of
from massgen_core.grading.stated import stated
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_path
from tests.support.processes import upstream

METALS = "Which metal is liquid at room temperature?\nA) Zinc\nB) Mercury\nC) Tin"
SHOP = "Where should we open our second shop?"


def groups(question, *answers):
    labels, held = closed_positions(question, [Text("agent", 1, answer, 0) for answer in answers])
    return [each and labels[each[0]] for each in held]


@pytest.mark.parametrize(
    ("question", "answer", "label"),
    [
        (METALS, "Zinc and tin are solid.\n\nThe answer is **B**.", "B: Mercury"),
        (METALS, "It is mercury.", "B: Mercury"),
        ("Anything at all.", "Some long working.\n\n**FINAL ANSWER: -15**", "-15"),
        ("How many posts are there?", "There are **11 posts**.", "11 posts"),
        ("It was $50. How many dollars is it?", "First it falls. Then it rises. So the answer is $48.", "$48"),
        ("What is 17 * 3?", "17 * 3 = 51", "51"),
        ("Is 91 a prime?", "No, 91 is not a prime.", "No"),
        ("What is the capital of Australia?", "Canberra.", "Canberra"),
        ("What is the capital of France?", "The capital is Paris.", "Paris"),
        ("What is the capital of France?", "Paris is the capital of France.", "Paris"),
        ("Which is denser, Saturn or Mars?", "The denser is **Mars**.", "Mars"),
        (SHOP, "York is dear.\n\nThe answer is Leeds, because rents are low.", "Leeds"),
        (SHOP, "York is dear.\n\nANSWER: Newcastle upon Tyne", "Newcastle upon Tyne"),
        (SHOP, "ANSWER: York\n\nWait, that is dear.\n\nANSWER: Leeds", "Leeds"),
        (SHOP, "答案：北京", "北京"),
        ("Which fruit?", "A leek is none.\n\nSolution: B", "B"),
        ("Which fruit?", "A leek is none.\n\n**Solution:** B) plum", "B"),
        ("Which fruit?", "Current solution: A\n\nA leek is none.\n\nSolution: B", "B"),
        ("Which fruit?", "**Solution: B**\n\nA leek is none.", "B"),
    ],
)
def test_a_plain_answer_to_a_closed_question_is_its_position(question, answer, label):
    found = stated(question, answer)
    assert found.label == label
    assert label.rpartition(": ")[2].lower() in answer[slice(*found.span)].lower() or "**B**" in answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Write a story about a robot who discovers music.", "**Unit 7** swept the hall for 12 years."),
        ("What's the right approach to super intelligence?", "**Safety** comes first."),
        ("Which language should I learn?", "Both Python and Rust are good choices."),
        ("Which language should I learn?", "I like Python as a language, but it depends on your goals."),
        ("Which language should I learn?", "Choosing a language is hard."),
        ("Should we move to four days?", "Run a six-month trial first."),
        ("Should I rent or buy?", "Yes, that is a hard one. Rent."),
        ("Can you write a poem?", "Yes! Here it is."),
        ("How many posts are there?", "It could be 10 or 11."),
        ("How many days are in a week? And in a year?", "There are 7 in a week, and 365 in a year."),
        (METALS, "Answer: A or B"),
        ("How many?", "…"),
        ("How many posts are there?", "30 / 3 = 10 gaps.\n\nSo there are **11 posts** in all."),
        ("Is 91 a prime?", "**No.** It is 7 times 13."),
        ("Which database?", "Avoid **MongoDB**. Use PostgreSQL."),
        ("Which database?", "Avoid MongoDB."),
        ("Should I?", "Yes, it is tempting, but you should not."),
        ("Should I?", "It depends. **Yes** if it is cheap. **No** if it is dear."),
        ("Should I?", "Short answer: yes.\n\nLong answer: no."),
        ("Should I?", "Answer: Yes. However, you should wait."),
        ("Should I?", "1. Answer: Yes\n2. Answer: No"),
        ("Solve both.", "(a) \\boxed{3}\n(b) \\boxed{5}"),
        ("Write it.", "```python\nclass Quiz:\n    answer: int\n    score: int\n```"),
        *(
            (SHOP, answer)
            for answer in (
                "## Executive Summary\n\nLeeds is best.",
                "## Answer\n\n**Key Findings**\n\nLeeds wins.",
                "## Solution: Phased Rollout\n\nOpen in Leeds.",
                "Problem: rent\nSolution: Leeds\n\nOn the whole, though, York.",
                "Answer:\n\n**A. Market analysis**\n\nLeeds is busy.",
                "## FAQ\nIs it free?\nAnswer: Yes\n\nOpen in York.",
                "The answer is two things.",
                "It depends",
                "ANSWER: It Depends",
                "ANSWER: Cannot be determined",
                "ANSWER: N/A",
                "ANSWER: Leeds (or York)",
                "ANSWER: Leeds\n\nWait, York is better.",
                "The answer is simple. Open in Leeds.",
                "The answer is Leeds if rents fall.",
                "The obvious answer is Leeds.",
                "Leeds is too expensive.",
            )
        ),
    ],
)
def test_where_it_is_not_sure_there_is_none(question, answer):
    assert stated(question, answer) is None


def test_spellings_of_one_answer_are_one_position():
    question = "How much is left?"
    assert groups(question, "ANSWER: 1,250", "ANSWER: 1250.0", "ANSWER: -1250") == ["1,250", "1,250", "-1250"]
    assert groups("Who discovered radium?", "Marie Curie.", "ANSWER: MARIE CURIE") == ["Marie Curie"] * 2


def test_an_answer_that_may_or_may_not_be_another_gets_no_position():
    assert groups("Where is it?", "ANSWER: New York", "ANSWER: York", "ANSWER: Leeds") == ["New York", None, "Leeds"]
    assert groups("How far?", "180", "180 km", "180 miles") == ["180", "180", None]


def test_real_councils_have_the_positions_of_their_final_lines():
    for trial in json.loads(upstream("teamwork/frontier-councils.json").read_text(encoding="utf-8"))["trials"]:
        found = groups("A question.", *trial["first"].values(), *trial["revised"].values())
        assert found == trial["positions"]["first"] + trial["positions"]["revised"]


def test_the_seven_gemini_log_has_its_cities_only_in_prose_and_so_has_no_positions():
    with Store() as store:
        (state,) = import_path(store, upstream("massgen/logs/v0.1.1-seven-geminis"))
    assert len(state.answers) == 7 and reading_of(state).positions == ()


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("### Answer: Key Considerations\n\nLeeds is best.", None),
        ("## Answer: Highlights\n\nLeeds is best.", None),
        ("**Short answer:** Proceed With Caution\n\nRents in Leeds are low.", None),
        ("### Answer: Milton Keynes\n\nRents in Milton Keynes are low.", "Milton Keynes"),
        ("**Answer:** Leeds\n\nRents there are low.", "Leeds"),
    ],
)
def test_a_title_after_a_label_is_no_position(answer, label):
    assert groups(SHOP, answer) == [label]
