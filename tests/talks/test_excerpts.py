import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from massgen_core.reports.talks.excerpts import excerpt_of, passages_in, size_in_words
from massgen_core.reports.talks.paragraphs import TextTable, pieces_in
from massgen_core.reports.talks.slides import QuotedText
from massgen_core.text.markdown import render
from massgen_core.text.markdown.linear import on_one_line
from tests.support import hard_runs

FEW, MANY = 16, 120
STEPS = "First, warm the pot. Next, add the leaves. Then pour on the water. Last, wait for it to brew."


def quoted(text, most_words=FEW, **more):
    return excerpt_of(QuotedText("key", "label", text, most_words=most_words, **more))


def test_what_fits_is_whole_and_what_does_not_ends_with_a_sentence():
    assert (quoted(STEPS, MANY).markdown, quoted(STEPS, MANY).is_whole) == (STEPS, True)
    part = quoted(STEPS)
    assert (part.markdown, part.starts_late, part.ends_early) == (STEPS[: STEPS.index(" Last")], False, True)


def test_a_conclusion_at_the_end_comes_with_what_leads_up_to_it_unless_the_presenter_chose_it():
    focus = (STEPS.index("Last"), len(STEPS))
    part = quoted(STEPS, focus=focus)
    assert (part.markdown, part.starts_late, part.ends_early) == (STEPS[STEPS.index("Next") :], True, False)
    assert quoted(STEPS, focus=focus, is_chosen=True).markdown == "Last, wait for it to brew."


def test_a_cut_leaves_no_emphasis_formula_or_code_open():
    text = "**Do it now. Do it well.** Then $a. B = c$ holds here. Use `x. Y` for that. The end."
    assert [text[each.start : each.end] for each in passages_in(text)] == [
        "**Do it now. Do it well.**",
        "Then $a. B = c$ holds here.",
        "Use `x. Y` for that.",
        "The end.",
    ]
    assert quoted(hard_runs.LONG_CODE, MANY).markdown.endswith(")\n```")


@pytest.mark.parametrize("most_words", range(3, 16))
def test_a_sentence_is_never_cut_inside_a_formula_code_a_link_or_bold_type(most_words):
    text = r"So then \( f: R \to S \) is **one to one**, as `ker f = 0` and [the old book](http://a.example) say here."
    shown = Markup(render(quoted(text, most_words).markdown)).striptags()
    assert shown and not set(shown) & set("*`[") and "\\(" not in shown


def test_a_part_from_deep_in_a_list_is_not_taken_for_code():
    text = "1. One.\n    - Two.\n        - Three is here.\n    - Four.\n2. Five."
    part = quoted(text, MANY, focus=(text.index("Three"), len(text)), is_chosen=True)
    assert "<pre>" not in render(part.markdown) and render(part.markdown).count("<li") == 3


def test_a_wide_table_keeps_its_first_rows_and_columns_and_says_that_there_is_more():
    part = quoted(hard_runs.WIDE_TABLE, MANY)
    (table,) = pieces_in(part.markdown)
    assert isinstance(table, TextTable) and part.ends_early and 5 < len(table.rows) < 41
    assert [cell.text for cell in table.rows[1]][:2] == ["101.25", "102.25"] and table.rows[1][-1].text == "…"


@pytest.mark.parametrize("text", hard_runs.TEXTS, ids=lambda text: ascii(text[:12]))
@pytest.mark.parametrize("most_words", [8, 40, MANY])
def test_any_kind_of_text_is_quoted_within_its_words(text, most_words):
    part = quoted(text, most_words)
    assert part.markdown and size_in_words(part.markdown) <= most_words


BITS = [
    "word ",
    "Stop. ",
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "    ",
    "> ",
    "```\n",
    "|a|b|\n|-|-|\n",
    "$$",
    "**",
    "# ",
    "---\n",
    "好。",
]


@given(
    st.lists(st.sampled_from(BITS), max_size=40).map("".join), st.integers(-5, 300), st.integers(0, 300), st.booleans()
)
def test_any_markdown_and_any_choice_can_be_quoted(text, start, end, is_chosen):
    part = quoted(text, focus=(start, end), is_chosen=is_chosen)
    assert 0 <= part.span[0] <= part.span[1] <= len(text)
    if part.is_whole:
        assert part.markdown.count("word") == text.count("word")


@pytest.mark.parametrize(
    ("tex", "line"),
    [
        (r"x^2 \le \frac{a+b}{2}", "x² ≤ (a + b)/2"),
        (r"\frac{1}{2}x", "(1/2)x"),
        (r"2\frac{1}{2}", "2(1/2)"),
        (r"\frac{\frac{a}{b}}{c}", "((a/b)/c)"),
        (r"e^{x+y}", "e^(x+y)"),
        (r"{a+b}^2", "(a + b)²"),
        (r"\sqrt{x_1}", "√(x₁)"),
        (r"2\sqrt[3]{x+1}", "2∛(x + 1)"),
        (r"\sqrt[n]{x}", None),
        (r"\begin{aligned}a&=b\\c&=d\end{aligned}", "a = b\nc = d"),
        (r"\binom{n}{k}", None),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", None),
    ],
)
def test_a_formula_goes_on_one_line_only_where_it_still_means_the_same(tex, line):
    assert on_one_line(tex) == line
