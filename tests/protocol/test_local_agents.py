"""What the rules do differently for a model on this computer."""

import pytest

from massgen_core.config.loading import load_config
from massgen_core.protocol.prompts import compose
from massgen_core.studies.mixes import rules_of
from tests.support.table import Table

LOCAL = {"type": "local", "model": "owner/small", "max_tokens": 480}


def first_answer(reply, backend, **ending):
    table = Table(backend=backend)
    ask = table.due()[0]
    table.reply(ask, reply, **ending)
    table.due()
    return table.state.standing[ask.agent]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("It hummed. Then it began to", "It hummed."),
        ("“Play on!” Dr. Ames said. The robot", "“Play on!” Dr. Ames said."),
        ("Tips:\n\n1. Sleep early.\n2. Keep the ro", "Tips:\n\n1. Sleep early."),
        ("Tips:\n\n1. Sleep early.\n2. Rest. Keep the ro", "Tips:\n\n1. Sleep early.\n2. Rest."),
        ("它唱了。然后它", "它唱了。"),
        ("It hummed. It sang.", "It hummed. It sang."),
        ("One sentence that never", "One sentence that never"),
        ("Like so.\n```python\nx = 1\ny = f(", "Like so.\n```python\nx = 1\ny = f("),
    ],
)
def test_an_answer_that_runs_out_of_tokens_ends_with_its_last_full_sentence_and_is_still_marked(reply, kept):
    answer = first_answer(reply, LOCAL, hit_length_limit=True)
    assert (answer.text, answer.hit_length_limit) == (kept, True)


def test_nothing_is_taken_from_a_whole_answer_or_from_a_hosted_models():
    poem = "Leaves fall.\nThe year turns"
    assert first_answer(poem, LOCAL).text == poem
    assert first_answer(poem, None, hit_length_limit=True).text == poem


def test_a_revision_is_reminded_of_the_task_after_the_answers():
    table = Table(prompt="Write four lines.", backend=LOCAL, ballot="compare")
    table.answer().vote(improve="a", a="b", b="b", c="b")
    (ask,) = table.due()
    after_the_answers = compose(table.state, ask).messages[-1].content.rpartition("</answer>")[2]
    assert "Write four lines." in after_the_answers and "at most 120 words" in after_the_answers


def test_a_change_to_local_prompts_leaves_hosted_runs_reusable():
    assert rules_of(load_config("@examples/teams/openai").team) == []
    assert rules_of(load_config("@examples/local/three_roles").team) != []
