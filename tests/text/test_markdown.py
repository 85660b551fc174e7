import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from massgen_core.text.markdown import _MARKDOWN, render


def visible(text):
    return html.unescape(re.sub(r"<[^>]+>", "", str(render(text)))).strip()


@pytest.mark.parametrize(
    "text",
    [
        "Set mode:fast[now] for :red[team], 5~6 or 7~8",
        "Tea is $3, cake $5, both $3-$8, or 5$ and 6$",
        "echo $HOME/$USER",
        "2*3*4 and a*b*c and snake_case_name",
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[1]: Smith",
        "[x](javascript:alert(1))",
        r"Bad \(\left( x^\) maths",
    ],
)
def test_every_character_stays_visible(text):
    assert visible(text) == text


@pytest.mark.parametrize("maths", [r"\(\pi r^2\)", r"$\pi r^2$", r"$$\pi r^2$$", "\\[\n\\pi r^2\n\\]"])
def test_maths_is_typeset_beside_prices(maths):
    text = f"Tea is $3, cake $5; the area is {maths}"
    assert "<msup>" in render(text) and visible(text) == "Tea is $3, cake $5; the area is πr2"


def test_markdown_and_code_render():
    text = "**Bold**\n\n- item\n\n```py\nx = '$a$' < 1\n```"
    rendered = render(text)
    assert "<strong>Bold</strong>" in rendered and "<li>item</li>" in rendered and "x = '$a$' < 1" in visible(text)


def test_an_image_becomes_a_link_and_maths_cannot_carry_html():
    rendered = render(
        r"![cat](https://example.org/c.png) \(\text{<img src=x>} \href{javascript:x}{y} \style{color:red}{z}\)"
    )
    assert (
        "<img" not in rendered and "[image: cat]" in rendered and not re.search(r'href="javascript|style="', rendered)
    )


BLOCK_MARKS = [
    "\n\n",
    "\n",
    "\r\n",
    "```",
    "````",
    "~~~",
    "- ",
    "1. ",
    "  ",
    "    ",
    "> ",
    "# ",
    "---",
    "word",
    "$$",
    "\\[",
    "x^2",
    "שלום",
    "|a|\n|-|",
]


@given(st.lists(st.sampled_from(BLOCK_MARKS), max_size=16).map("".join))
def test_text_rendered_block_by_block_looks_as_it_would_whole(text):
    assert render(text) == _MARKDOWN.render(text)


@pytest.mark.parametrize("fence", ["~~~", "````"])
def test_an_empty_line_in_any_fence_does_not_end_the_code(fence):
    assert render(f"{fence}\n```\n\n# Code\n```\n\n# Code\n{fence}\n\nText").count("# Code") == 2


@pytest.mark.parametrize("piece", ["music ", "ha", "音乐", "a line\n"])
def test_an_endless_paragraph_stays_one_paragraph_and_loses_nothing(piece):
    text = f"**Bold** {piece * 10_000}end"
    assert re.findall("<p[^>]*>", render(text)) == ['<p class="mg-endless">']
    assert visible(text) == text.replace("**", "")
