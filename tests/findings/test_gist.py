"""The sentences on a run's card, and how its prompt is shown."""

import pytest

from massgen_core.findings.finding import Strong
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.gist import gist, prompt_line
from tests.support import bakery
from tests.support.table import FAULT, Table, split_table


def council():
    return Table(protocol="council").answer().rank(a="bc", b="ac", c="ab")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (lambda: Table().answer().vote(a="a", b="a", c="a").answer(), "A won 3–0 with its first answer."),
        (split_table, "Birch won 2–1 with its first answer."),
        (
            lambda: Table(min_rounds=2).answer().vote(a="a", b="a", c="a").answer().vote(a="a", b="a", c="a").answer(),
            "A won 3–0 after revising its answer.",
        ),
        (lambda: council().answer(), "A came first with 2 points, ahead of B with 1."),
        (lambda: Table("a").answer(), "A answered alone, so there was no vote."),
        (lambda: Table("a").say(a=FAULT), "No agent gave an answer, so there is no winner."),
    ],
)
def test_without_a_reading_they_tell_what_the_events_show(table, said):
    assert gist(Account(table().state)) == said


def test_a_card_tells_of_positions_where_it_has_a_reading():
    state = bakery.table().state
    assert gist(Account(state, bakery.notes(state))) == (
        "Ash came round from “Open a second shop”. Birch won 2–1 with its first answer."
    )


def test_a_draw_is_not_called_a_win():
    state = Table("ab", max_rounds=1).answer().vote(a="a", b="b").answer().state
    said = gist(Account(state))
    assert said.startswith("No clear winner")
    assert said.endswith(f"was tied 1–1, so {state.names[state.winner.agent]} was picked in a random draw.")


def test_a_prompts_bold_words_and_headings_lose_their_marks():
    assert [part for part in prompt_line("# Plan\n\nIs **this one** right?\n## The **facts**") if part] == [
        Strong("Plan"),
        "\n\nIs ",
        Strong("this one"),
        " right?\n",
        Strong("The facts"),
    ]


@pytest.mark.parametrize(
    "prompt",
    [
        "What is 2**3 + 4**2, and 2 ** 3 ** 2?",
        "(a+b)**2+(c+d)**(2)",
        "f(**a, **b) in __init__.py, and src/**/x/**/*.py",
        "Mend `**this**` and\n```\n## a comment\n\n**kept**\n```",
        "# a comment\nx = 1",
        "![a](http://x.example/a.png) <b>b</b> *c*",
    ],
)
def test_all_else_in_a_prompt_is_shown_as_typed(prompt):
    assert prompt_line(prompt) == [prompt]
