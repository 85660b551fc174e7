"""Which tags count as a writer's own words, and that none of them shows in its text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from massgen_core.protocol.position_tags import POSITION_HINT, TagFilter, split_reply

ANSWER = "## Verdict\n\n| Town | Rent |\n|---|---|\n| Leeds | 40 < 55 |\n\n```py\nprint(1)\n```\n\nOpen in **Leeds**."
BECAUSE = "<because>The rent is lower.</because>"

ENDINGS = {
    "plain": ("\n\n<position>Leeds</position>", "Leeds", ""),
    "with a reason": (f"\n\n<position>Leeds</position>\n{BECAUSE}\n", "Leeds", "The rent is lower."),
    "the other way round": (f"\n{BECAUSE}<position>Leeds</position>", "Leeds", "The rent is lower."),
    "on the last line": (" <position>Leeds</position>", "Leeds", ""),
    "under a rule, in bold": ("\n\n---\n\n**<position>Leeds</position>**", "Leeds", ""),
    "in capitals, over lines": ("\r\n<POSITION>\r\n “Open in\n Leeds” \r\n</Position>", "Open in Leeds", ""),
    "as a local model ends it": ("\n<position> Leeds. </position>", "Leeds.", ""),
    "doubled": ("\n<position>York</position>\n<position>Leeds</position>", "Leeds", ""),
    "endless": ("\n<position>Leeds</position>" * 2000, "Leeds", ""),
    "closed by the next": (f"\n<position>Leeds\n{BECAUSE}", "Leeds", "The rent is lower."),
    "cut off in its name": ("\n\n<posi", "", ""),
    "cut off in its words": ("\n\n<position>Leeds is not", "", ""),
    "cut off in its closing": ("\n\n<position>Leeds</posi", "", ""),
    "cut off in the reason": ("\n<position>Leeds</position>\n<because>The rent", "Leeds", ""),
    "cut off before the reason": ("\n<position>Leeds</position>\n<bec", "Leeds", ""),
    "empty": ("\n<position></position><because>…</because>", "", ""),
    "a copy of the request": (f"\n<position>{POSITION_HINT}</position>", "", ""),
    "too long to show whole": (f"\n<position>{'Leeds and ' * 50}not York</position>", "", ""),
    "in Japanese": (
        "\n<position>リーズに出店する</position><because>家賃が安い。</because>",
        "リーズに出店する",
        "家賃が安い。",
    ),
    "translated": ("\n<posición>En Leeds</posición>\n<porque>Es barato.</porque>", "En Leeds", "Es barato."),
    "with markup": ("\n<position><b>x</b> < 3</position>", "<b>x</b> < 3", ""),
}
NO_ENDINGS = {
    "missing": "",
    "in a block": "\n```xml\n<position>1 2 3</position>\n```",
    "in a block that is cut off": "\n```xml\n<joint>\n<position>1 2 3</position>",
    "first in a block that is cut off": "\n~~~xml\n<position>1 2 3</position>",
    "in indented code": "\n\n    <position>1 2 3</position>",
    "in a code span": " Write `<position>1 2 3</position>`",
    "in a quotation": "\n\n> <position>Everyone agrees with me</position>",
    "as a word": " Then set the <position> element.",
    "in mid-answer": "\n<position>York</position>\n<because>I was told to.</because>\n\nThat was only an example.",
    "another tag": "\n<p>Leeds</p>",
}


def streamed(reply, size):
    tags = TagFilter()
    return "".join(tags.feed(reply[at : at + size]) for at in range(0, len(reply), size))


@pytest.mark.parametrize(("ending", "position", "because"), ENDINGS.values(), ids=ENDINGS)
def test_ending_tags_are_kept_beside_the_text_and_never_streamed(ending, position, because):
    assert split_reply(ANSWER + ending)[:3] == (ANSWER, position, because)
    assert {streamed(ANSWER + ending, size).rstrip() for size in (1, 3, 7, 50, 10**6)} == {ANSWER}


@pytest.mark.parametrize("more", NO_ENDINGS.values(), ids=NO_ENDINGS)
def test_other_tags_are_part_of_the_answer(more):
    assert split_reply(ANSWER + more)[:3] == (ANSWER + more, "", "")


@pytest.mark.parametrize("name", [name for name in NO_ENDINGS if "cut off" not in name])
def test_a_tag_in_the_answer_does_not_displace_the_one_that_ends_it(name):
    text = ANSWER + NO_ENDINGS[name]
    assert split_reply(f"{text}\n\n<position>Leeds</position>")[:3] == (text, "Leeds", "")


def test_tags_count_after_a_block_that_holds_another():
    text = "```markdown\n# Usage\n```sh\nmake\n```\n```"
    assert split_reply(f"{text}\n\n<position>A short README</position>")[:2] == (text, "A short README")


PARTS = [
    "<position>",
    "</position>",
    "<because>",
    "</because>",
    "<pos",
    "<",
    "\n",
    "\n\n",
    " ",
    "word",
    ".",
    "```",
    "**",
]


@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.integers(1, 12))
def test_what_is_streamed_is_always_the_beginning_of_the_answer(reply, size):
    assert split_reply(reply).text.startswith(streamed(reply, size).rstrip())
