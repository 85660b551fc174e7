"""Positions that need no model."""

import json

import pytest

from massgen_core.grading.stated import stated
from massgen_core.readings.closed import closed_positions
from massgen_core.readings.notes import Text
from massgen_core.readings.reading import reading_of
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_path
from tests.support.processes import upstream

METALS = "Which metal is liquid at room temperature?\nA) Zinc\nB) Mercury\nC) Tin"


def groups(question, *answers):
    labels, held = closed_positions(question, [Text("agent", 1, answer, 0) for answer in answers])
    return [each and labels[each[0]] for each in held]


@pytest.mark.parametrize(
    ("question", "answer", "label"),
    [
        (METALS, "Zinc and tin are solid.\n\nThe answer is **B**.", "B: Mercury"),
        (METALS, "It is mercury.", "B: Mercury"),
        ("Anything at all.", "Some long working.\n\n**FINAL ANSWER: -15**", "-15"),
        ("How many posts are there?", "30 / 3 = 10 gaps.\n\nSo there are **11 posts** in all.", "11 posts"),
        ("It was $50. How many dollars is it?", "Let me see. First it falls. Then it rises. It ends at $48.", "$48"),
        ("What is 17 * 3?", "17 * 3 = 51", "51"),
        ("Is 91 a prime?", "**No.** It is 7 times 13.", "No"),
        ("What is the capital of Australia?", "Canberra.", "Canberra"),
        ("Who wrote Frankenstein?", "Frankenstein was written by Mary Shelley in 1818.", "Mary Shelley"),
        ("Which is denser, Saturn or Mars?", "The denser of the two is **Mars**. Saturn would float.", "Mars"),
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
        ("How many days are in a week? And in a year?", "There are 7, and 365."),
        (METALS, "Answer: A or B"),
        ("How many?", "…"),
    ],
)
def test_where_it_is_not_sure_there_is_none(question, answer):
    assert stated(question, answer) is None


def test_spellings_of_one_answer_are_one_position():
    question = "How much is left?"
    assert groups(question, "ANSWER: 1,250", "ANSWER: 1250.0", "ANSWER: -1250") == ["1,250", "1,250", "-1250"]
    assert groups("Who discovered radium?", "Marie Curie.", "Curie.") == ["Marie Curie"] * 2


def test_an_answer_that_may_or_may_not_be_another_gets_no_position():
    assert groups("Where is it?", "ANSWER: New York", "ANSWER: York", "ANSWER: Leeds") == ["New York", None, "Leeds"]


def test_real_councils_have_the_positions_of_their_final_lines():
    for trial in json.loads(upstream("teamwork/frontier-councils.json").read_text(encoding="utf-8"))["trials"]:
        found = groups("A question.", *trial["first"].values(), *trial["revised"].values())
        assert found == trial["positions"]["first"] + trial["positions"]["revised"]


def test_in_the_seven_gemini_log_one_agent_alone_says_versailles():
    with Store() as store:
        (state,) = import_path(store, upstream("massgen/logs/v0.1.1-seven-geminis"))
    paris, versailles = reading_of(state).positions
    assert (paris.label, len(paris.held_by), bool(paris.final)) == ("Paris", 6, True)
    assert (versailles.label, [quote.agent for quote in versailles.held_by]) == ("Versailles", ["agent_7"])
