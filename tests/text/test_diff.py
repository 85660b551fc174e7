"""Changes are marked in the rendered text, which loses nothing and gains no tag of a model's."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st

from massgen_core.text.diff import in_one_text, side_by_side
from massgen_core.text.markdown import render

BLOCKS = [
    "# A heading",
    "Some **bold** words and a [link](https://example.org).",
    "Some other words, <script>alert(1)</script> &amp; more.",
    "- one item\n- another item\n  - a nested item",
    "| Tea | Cake |\n|---|---|\n| 3 | 5 |",
    "| Tea | Cake |\n|---|---|\n| 4 | 5 |\n| 6 | 7 |",
    "```python\ndef f(x):\n    return x < 2\n```",
    "```python\ndef f(x):\n    x += 1\n    return x < 3\n```",
    "$$x^2 + 1$$",
    "So $x^2$ is 四十二。",
    "> Quoted words.",
    "---",
]
TEXTS = st.lists(st.sampled_from(BLOCKS), max_size=5).map("\n\n".join)


def unmarked(marked):
    return html.unescape(re.sub(r"</?(?:ins|del)>", "", str(marked)))


def marks(tag, marked):
    return re.findall(rf"<{tag}>(.*?)</{tag}>", str(marked), re.DOTALL)


def letters(marked):
    return "".join(html.unescape(re.sub("<[^>]*>", "", str(marked))).split())


@given(TEXTS, TEXTS)
def test_without_its_marks_each_side_is_its_version_as_it_is_always_shown(old, new):
    left, right = side_by_side(old, new)
    assert (unmarked(left), unmarked(right)) == (unmarked(render(old)), unmarked(render(new)))
    assert "<script" not in left + right + in_one_text(old, new)
    assert old != new or not marks("del", left) + marks("ins", right)


@given(TEXTS, TEXTS)
def test_one_text_has_every_addition_and_every_removal(old, new):
    left, right = side_by_side(old, new)
    both = in_one_text(old, new)
    assert letters("".join(marks("ins", both))) == letters("".join(marks("ins", right)))
    assert all(letters(removed) in letters("".join(marks("del", both))) for removed in marks("del", left))


def test_a_changed_cell_is_marked_within_its_cell():
    old, new = (f"| Tea | Cake |\n|---|---|\n| {price} | 5 |" for price in (3, 4))
    assert re.search("<td[^>]*><del>3</del><ins>4</ins></td>", in_one_text(old, new))


def test_a_removed_row_is_shown_in_its_table_and_not_poured_into_a_cell():
    both = in_one_text(f"{BLOCKS[4]}\n| 6 | 7 |", BLOCKS[4])
    assert re.search("<td[^>]*><del>6</del></td>\n<td[^>]*><del>7</del></td>", both)


def test_a_formula_changes_as_a_whole():
    left, right = side_by_side("The area is $r^2$ here.", "The area is $r^3$ here.")
    (removed,), (added,) = marks("del", left), marks("ins", right)
    assert removed.startswith("<math") and added.endswith("</math>")


def test_a_word_that_two_rewritten_passages_happen_to_share_does_not_split_the_mark():
    _, right = side_by_side("Herons wade in the shallows at dawn", "Storks nest on the chimneys every spring")
    assert marks("ins", right) == ["Storks nest on the chimneys every spring"]


def test_a_very_long_answer_is_compared_by_its_paragraphs():
    paragraphs = [f"Paragraph {number} has a few words in it." for number in range(3000)]
    _, right = side_by_side("\n\n".join(paragraphs), "\n\n".join([*paragraphs[:9], "A new one.", *paragraphs[9:]]))
    assert marks("ins", right) == ["A new one."]


def test_changes_are_word_by_word():
    both = in_one_text("The cat sat on a mat all day.", "The dog sat on a mat all day, purring.")
    assert [word.strip() for word in marks("del", both)] == ["cat"]
    assert marks("ins", both) == ["dog", ", purring"]


@given(*[st.lists(st.sampled_from(["a", "cat", "音", " ", "\n", ".", "**", "<b>", "&", "`", "$x$"])).map("".join)] * 2)
def test_both_versions_can_be_read_back_from_any_jumble_of_marks(old, new):
    assert tuple(map(unmarked, side_by_side(old, new))) == (unmarked(render(old)), unmarked(render(new)))
