import pytest
from hypothesis import given
from hypothesis import strategies as st

from massgen_core.models.thinking import ThinkingFilter, split_unopened
from tests.models.calling import call, request_to

REPLIES = {
    "<think>hm, <b></think>Oslo <think> stays": ("Oslo <think> stays", "hm, <b>"),
    "<table> is HTML": ("<table> is HTML", ""),
    "<think>never closed": ("", "never closed"),
    "<th": ("<th", ""),
    "[THINK]hm[/THINK]Oslo": ("Oslo", "hm"),
    "[THE END] of it": ("[THE END] of it", ""),
    "<|channel|>analysis<|message|>hm<|channel|>final<|message|>Oslo": ("Oslo", "hm"),
    "<|channel|>final<|message|>Oslo": ("Oslo", ""),
}


@given(st.sampled_from(list(REPLIES)), st.lists(st.integers(0, 40)))
def test_the_split_does_not_depend_on_where_the_stream_is_cut(reply, cuts):
    edges = [0, *sorted(cuts), len(reply)]
    stream = ThinkingFilter()
    parts = [stream.feed(reply[edges[i] : edges[i + 1]]) for i in range(len(edges) - 1)] + [stream.finish()]
    assert tuple("".join(side) for side in zip(*parts, strict=True)) == REPLIES[reply]


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>Norway, so…<|end|><|start|>assistant<|channel|>final<|message|>It is Oslo",
        "<|start|>assistant<|channel|>analysis<|message|>Norway, so…<|end|>"
        "<|start|>assistant<|channel|>final<|message|>It is Oslo<|return|>",
        "<|channel|>analysis<|message|>Norway,<|end|><|start|>assistant<|channel|>commentary<|message|>so…<|end|>"
        "<|start|>assistant<|channel|>final<|message|>It is Oslo<|end|>",
        "Norway, so…<|end|><|start|>assistant<|channel|>final<|message|>It is Oslo",
        "analysisNorway, so…assistantfinalIt is Oslo",
        "[THINK]Norway, so…[/THINK]It is Oslo",
        "◁think▷Norway, so…◁/think▷It is Oslo",
        "<|channel>thought\nNorway, so…<channel|>It is Oslo",
        "<seed:think>Norway, so…</seed:think>It is Oslo",
        "Norway, so…</seed:think>It is Oslo",
        "Norway, so…</think>It is Oslo",
        "Norway, so… </think> It is Oslo",
        "Norway, so…\n</think>\n\nIt is Oslo",
        "<|START_THINKING|>Norway, so…<|END_THINKING|><|START_RESPONSE|>It is Oslo<|END_RESPONSE|>",
        "<|begin_of_thought|>Norway, so…<|end_of_thought|>\n<|begin_of_solution|>It is Oslo<|end_of_solution|>",
        "Here is my thought process:\nNorway, so…\nHere is my response:\nIt is Oslo",
    ],
)
def test_each_familys_thinking_is_kept_apart(server, reply, watched):
    server.script = lambda seen: reply
    finished = call(request_to(server, "vllm", watched=watched))
    assert (finished.text.strip(), finished.thinking.split()) == ("It is Oslo", ["Norway,", "so…"])


@pytest.mark.parametrize(
    "reply",
    [
        "analysis of the map says Oslo",
        "Here is my thought process: it is Oslo",
        "Mistral ends its thinking with `[/THINK]`, and then answers.",
        "Harmony looks like this:\n```\n<|end|><|start|>assistant<|channel|>final<|message|>Hi\n```\nSee?",
        "It writes <|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>final<|message|>y<|return|>",
        "<response>An XML document</response>",
        "Qwen ends its thinking with </think> and then answers.",
        "Strip all that comes before </think>.",
        "The closing tag is </think>\nIt ends the thinking.",
        "</think> is the closing tag.",
        "It thinks first. </think> marks the end of that.",
        'Look for "</think>" in the text, or for (</think>), or for **</think>** in bold.',
        "1. </think>\n2. [/THINK]\n- </think>\n\n| </think> | ends it |",
        'answer = text.split("</think>")[-1]',
        "Use this:\n\n    text.replace(/.*</think>x/, '')\n\nDone.",
        "Use this:\n~~~\nhm</think>Oslo\n~~~\nDone.",
        "A sample that was cut off:\n```text\nhm\n</think>\nOslo",
        "It is ``hm`</think>Oslo`` in full.",
        "The form is <think>reasoning</think>answer.",
        "It is Oslo.</think>",
    ],
)
def test_an_answer_that_only_resembles_thinking_stays_whole(server, reply):
    server.script = lambda seen: reply
    finished = call(request_to(server, "vllm"))
    assert (finished.text, finished.thinking) == (reply, "")


@pytest.mark.parametrize(
    ("thinking", "answer"),
    [
        ("Maybe a leek, no wait.", "A plum."),
        ("hmm, a plum", "a plum"),
        ("6 * 7 = 42", "42"),
        ('I would say "plum"', "**Plum**"),
        ("先想一想。", "李子。"),
        ("They ask about `<think>` and `</think>`.\n", "\n\nUse `</think>` to close <think>."),
        ("Try:\n```py\nprint(1)\n```\nor a lone ` mark.", "## Summary\n\n```py\nprint(2)\n```"),
        ("- one\n    - a nested point, so plum.", "A plum."),
        ("", "\n\nA plum."),
    ],
)
def test_a_closing_tag_with_no_opening_ends_the_thinking(thinking, answer):
    assert split_unopened(f"{thinking}</think>{answer}") == (answer, thinking)


def test_a_closing_tag_that_the_answer_follows_at_once_ends_thinking_that_broke_off():
    assert split_unopened("or a pear </think>A plum.") == ("A plum.", "or a pear ")
