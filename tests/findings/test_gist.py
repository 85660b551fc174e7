"""The sentences on a run's card, and on a row of Runs."""

import pytest

from massgen_core.analysis.summary import summarise
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.gist import gist, listed_result
from tests.support import bakery
from tests.support.table import FAULT, Table, split_table


def council():
    return Table(protocol="council").answer().rank(a="bc", b="ac", c="ab")


@pytest.mark.parametrize(
    ("table", "card", "row"),
    [
        (
            lambda: Table().answer().vote(a="a", b="a", c="a").answer(),
            "A won 3–0 with its first answer.",
            "A won 3–0",
        ),
        (
            split_table,
            "Birch won 2–1 with its first answer.",
            "Birch won 2–1",
        ),
        (
            lambda: Table(min_rounds=2).answer().vote(a="a", b="a", c="a").answer().vote(a="a", b="a", c="a").answer(),
            "A won 3–0 after revising its answer.",
            "A won 3–0",
        ),
        (
            lambda: council().answer(),
            "A came first with 2 points, ahead of B with 1.",
            "A was ranked first",
        ),
        (lambda: Table("a").answer(), "A answered alone, so there was no vote.", "A gave the only answer"),
        (lambda: Table("a").say(a=FAULT), "No agent gave an answer, so there is no winner.", "Failed"),
    ],
)
def test_without_a_reading_they_tell_what_the_events_show(table, card, row):
    state = table().state
    assert (gist(Account(state)), plain(listed_result(summarise(state)))) == (card, row)


def test_a_card_tells_of_positions_where_it_has_a_reading():
    state = bakery.table().state
    assert gist(Account(state, bakery.notes(state))) == (
        "Ash came round from “Open a second shop”. Birch won 2–1 with its first answer."
    )


def test_a_draw_is_not_called_a_win():
    state = Table("ab", max_rounds=1).answer().vote(a="a", b="b").answer().state
    drawn = f"{state.names[state.winner.agent]} was picked in a random draw"
    assert gist(Account(state)).endswith(f"was tied 1–1, so {drawn}.")
    assert plain(listed_result(summarise(state))) == drawn
