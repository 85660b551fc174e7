"""How writers are asked for their positions and reasons, and what the rules make of them."""

import pytest

from massgen_core.analysis.record import run_record
from massgen_core.grading.stated import stated
from massgen_core.protocol.agreement import largest_agreeing_group
from massgen_core.protocol.labels import label
from tests.support.table import FAULT, Table

SHOP = "Where should we open our second shop?"
LOCAL = {"type": "local", "model": "some/model"}


def tagged(text, position, because=""):
    return f"{text}\n\n<position>{position}</position>" + f"<because>{because}</because>" * bool(because)


def essay(town):
    return tagged(f"## Executive Summary\n\nRents differ widely. On balance, {town} suits you best.", town)


def at_the_revision(**settings):
    table = Table(prompt=SHOP, asks=True, **settings).say(a=essay("Leeds"), b=essay("York"), c=essay("Hull"))
    return table.vote(a="a", b="a", c="a", improve="bc")


def test_each_version_and_the_final_answer_carry_their_authors_words():
    table = at_the_revision()
    leeds = label(table.step.shown["b"].index("a"))
    table.say(b=tagged("Go north.", "Leeds", f"Answer {leeds} has the rents."), c="No tags here.")
    record = run_record(
        table.vote(a="a", b="a", c="a").say(a=tagged("Leeds it is.", "Open in Leeds", "Unasked.")).state
    )
    assert [(each.position, each.because) for each in record.answers] == [
        ("Leeds", None),
        ("York", None),
        ("Hull", None),
        ("Leeds", "A's answer has the rents."),
        (None, None),
    ]
    assert (record.final_answer, record.final_position) == ("Leeds it is.", "Open in Leeds")
    assert not any("position>" in ballot or "because>" in ballot for ballot in table.prompts("ballot"))


def test_only_a_reviser_is_asked_for_a_reason_and_told_which_answer_it_wrote():
    table = at_the_revision()
    own = label(table.step.shown["b"].index("b"))
    table.say(b="New.")
    assert all("<position>" in prompt and "<because>" not in prompt for prompt in table.prompts("answer"))
    assert f"You wrote Answer {own}." in table.prompts("revise")[0]
    assert "<because>" in table.prompts("revise")[0]


def test_an_answer_that_stands_as_the_final_one_brings_its_line():
    assert run_record(at_the_revision().stop().state).final_position == "Leeds"


@pytest.mark.parametrize("text", ["", "## Executive Summary\n\nRents differ widely. On balance, York suits you best."])
def test_an_agent_that_holds_keeps_its_reason(text):
    table = at_the_revision().say(b=tagged(text, "York", "Nobody has answered the footfall."))
    held = table.step.outcomes["b"]
    assert (held.repeats, held.because[0].text) == ("b", "Nobody has answered the footfall.")


def test_a_reply_of_nothing_but_its_position_is_that_answer():
    table = Table(prompt="What is 6 times 7?", asks=True).say(a="<position>42</position>")
    assert (table.state.standing["a"].text, table.state.standing["a"].position) == ("42", "42")


def test_a_revision_that_mends_only_its_conclusion_is_no_repeat():
    table = at_the_revision(answer_novelty_requirement="balanced").say(b=essay("Derby"))
    assert table.state.standing["b"].position == "Derby"


def test_an_answer_is_whole_if_only_its_tags_were_cut_off():
    table = Table(asks=True)
    first, second, _ = table.due()
    table.reply(first, "All of it.\n\n<position>Half of", hit_length_limit=True)
    table.reply(second, "Half of", hit_length_limit=True)
    table.due()
    assert [(each.text, each.hit_length_limit) for each in table.state.answers] == [
        ("All of it.", False),
        ("Half of", True),
    ]


def test_long_answers_make_a_majority_by_their_lines():
    table = Table(prompt=SHOP, asks=True, protocol="majority").say(a=essay("Leeds"), b=essay("York"), c=essay("Leeds"))
    assert (table.state.winner.agreed, table.state.final_position) == (("a", "c"), "Leeds")


@pytest.mark.parametrize(
    ("prompt", "line"),
    [
        (SHOP, "It depends"),
        (SHOP, "Open where the rent is lowest"),
        (SHOP, "Leeds, unless the rent rises"),
        (SHOP, "3 things to weigh first"),
        ("Write a poem about autumn.", "Autumn"),
        ("Write a poem about Paris.", "Paris"),
        ("Write a story.", "Robot Finds Melody"),
    ],
)
def test_equal_open_lines_are_no_agreement(prompt, line):
    replies = {agent: tagged(f"# {line}\n\nThe text of {agent}.", line) for agent in "abc"}
    assert largest_agreeing_group(Table(prompt=prompt, asks=True).say(**replies).state) == []


@pytest.mark.parametrize(
    ("prompt", "text", "line", "answer"),
    [
        ("How many legs?", "First four, then eight more.", "12", "12"),
        ("How many legs?", "ANSWER: 12", "twelve", "12"),
        ("How many legs?", "ANSWER: 12", "Count them by pairs", "12"),
        ("How many legs?", "ANSWER: 12", "14", None),
        ("Is 91 prime?", "It is tempting to think so.", "No", "no"),
        ("Tabs or spaces?", "There is much to say.", "spaces", "spaces"),
        ("Who is taller, if Ann looks down on Tom?", "Think about it.", "Ann", "Ann"),
        (SHOP, "All in all, Milton Keynes has more room.", "Milton Keynes", "Milton Keynes"),
    ],
)
def test_a_line_gives_a_closed_answer_unless_the_text_states_another(prompt, text, line, answer):
    found = stated(prompt, text, False, line)
    assert (found and found.answer) == answer


def test_a_local_model_is_asked_afterwards_on_the_same_context():
    table = Table("ab", asks=True, backend=LOCAL).say(a="Go north.")
    assert not table.state.answers
    table.say(a="<position>North</position>")
    wrote, asked = (call.messages for call in table.step.calls.values())
    assert "position" not in wrote[-1].content
    assert asked[: len(wrote)] == wrote
    assert (asked[-2].role, asked[-2].content) == ("assistant", "Go north.")
    assert (table.state.standing["a"].text, table.state.standing["a"].position) == ("Go north.", "North")


@pytest.mark.parametrize("reply", [FAULT, "<position>Cut o"])
def test_a_local_answer_is_whole_without_its_line(reply):
    record = run_record(Table("ab", asks=True, backend=LOCAL).say(a="Go north.").say(a=reply).state)
    assert (record.answers[0].text, record.answers[0].position, record.agents[0].error) == ("Go north.", None, None)
