"""Plurals, and texts that are shortened for showing."""

import pytest

from massgen_core.text.formats import count, count_in_words, plural, points
from massgen_core.text.sentences import excerpt

OPENING = "The kiln was lit at dawn on Monday."


def test_a_noun_agrees_with_its_number():
    assert [count(1, "reply", "replies"), count(1200, "reply", "replies")] == ["1 reply", "1,200 replies"]
    assert [count_in_words(1, "agent"), count_in_words(3, "agent")] == ["one agent", "three agents"]
    assert [plural(0, "was", "were"), points(1.0), points(2.5)] == ["were", "1 point", "2.5 points"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OPENING, OPENING),
        (f"{OPENING}\n\nIt grew hot. Nobody slept that night, or the next.", f"{OPENING} …"),
        (f"{OPENING} **It grew hot. Nobody slept that night.**", f"{OPENING} …"),
        (f"{OPENING}\n```\nheat(kiln)\nwait(hours=12, until=morning)\n```", f"{OPENING} …"),
        ("| Kiln | Heat |\n|---|---|\n| One | 900 |\n\n" + OPENING, "| Kiln | Heat |\n|---|---|\n| One | 900 |\n\n…"),
        ("and so forth " * 20, "and so forth " * 4 + "and so …"),
        ("窑" * 100, "窑" * 60 + " …"),
    ],
)
def test_an_excerpt_ends_where_nothing_is_left_open(text, expected):
    assert excerpt(text, 60) == expected
