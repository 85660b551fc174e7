import pytest

from massgen_core.analysis.record import run_record
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cards import remarks
from massgen_core.findings.run.gist import gist
from massgen_core.findings.run.progress import narrate, story
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.transfer.portable import dump_portable, read_portable
from tests.support.table import FAULT, Table

SUM = "How many jars are left?"


def long_answer(result, by):
    steps = "\n".join(f"{n}. **Step {n}:** {by} counts {n * 7} crates, and carries {n + 2}." for n in range(1, 30))
    return f"## Working\n\n{steps}\n\n## Result\n\nSo the answer is **{result} jars**."


def answered(protocol, *results, **settings):
    table = Table("abcde"[: len(results)], SUM, protocol=protocol, **settings)
    replies = {
        agent: each if each is FAULT else long_answer(each, agent)
        for agent, each in zip("abcde", results, strict=False)
    }
    return table.say(**replies)


def kinds(table):
    return [step.kind for step in table.state.steps]


def test_a_majority_settles_it_with_no_further_call_however_it_is_worded():
    table = answered("majority", "1,200", 900, "1200.0")
    record = run_record(table.state)
    assert (record.status, record.usage.calls, record.decided_by, record.agreed) == (
        "completed",
        3,
        "agreement",
        ("a", "c"),
    )
    assert record.final_answer == table.state.standing[record.winner].text and record.winner in "ac"
    said = "Two of the three agents gave the same answer, so no vote was needed."
    chart = rounds_chart(table.state, LIGHT)
    assert plain(narrate(table.state)).startswith(said) and chart.caption == said
    assert said in gist(Account(table.state))
    assert chart.figure["data"][0]["text"] == [
        "the majority's answer",
        "not seen to agree",
        "the majority's answer",
    ]


@pytest.mark.parametrize("results", [(1, 2, 3), (1, 1, 2, 2), (1, 1, FAULT, FAULT, 2), (1, 2)], ids=str)
def test_without_more_than_half_of_the_team_it_goes_on_as_a_vote(results):
    table = answered("majority", *results)
    assert kinds(table) == ["answer", "vote"]
    table.vote(**dict.fromkeys(table.step.shown, "b")).say(b="Done.")
    assert (table.state.winner.decided_by, table.state.final.text) == ("unanimous", "Done.")


@pytest.mark.parametrize(
    "replies",
    [
        [f"## Executive Summary\n\nOpen it in {town}, where rents are low." for town in ("Leeds", "York", "Hull")],
        [f"Avoid **Bath**. Open it in {town}." for town in ("Leeds", "York", "Hull")],
        ["It depends."] * 3,
        [f"{town} is one option.\n\nANSWER: It depends" for town in ("Leeds", "York", "Hull")],
    ],
)
def test_only_a_closed_answer_makes_a_majority_or_ends_a_debate(replies):
    for protocol, second_step in (("majority", "vote"), ("debate", "revise")):
        table = Table("abc", "Where should we open our second shop?", protocol=protocol)
        assert kinds(table.say(**dict(zip("abc", replies, strict=True)))) == ["answer", second_step]


def test_a_name_makes_a_majority_whether_it_is_stated_or_stands_alone():
    table = Table("abc", "What is the capital of France?", protocol="majority")
    table.say(a="The capital is Paris.", b="Lyon was once.\n\n**Solution:** Paris", c="Lyon.")
    assert table.state.winner.agreed == ("a", "b")


def test_a_debate_stops_once_all_agree_even_if_one_came_round_by_copying():
    table = answered("debate", 5, 5, 7, max_rounds=5)
    assert sorted(table.step.shown) == ["a", "b", "c"]
    table.say(a=long_answer(5, "a"), b=long_answer(5, "b again"), c=long_answer(5, "a"))
    assert kinds(table) == ["answer", "revise", "vote"] and not table.step.offers_revision
    assert [answer.version for answer in table.state.standing.values()] == [1, 2, 2]
    table.vote(a="b", b="b", c="a").say(b="Five.")
    assert (table.state.spending.calls, table.state.winner.decided_by) == (10, "majority")
    assert [title for title, _ in story(table.state)] == ["First answers", "Round 2", "Vote", "Result"]


def test_each_debater_is_told_which_answer_is_its_own_and_nobody_elses():
    table = answered("debate", 5, 6, 7).answer()
    for call in table.state.steps[1].calls.values():
        prompt = call.messages[-1].content
        label = prompt.rpartition("Answer ")[2][0]
        assert f'<answer label="{label}">{table.state.answer(call.agent, 1).text}' in prompt.replace('">\n', '">')


def test_a_debate_uses_its_rounds_and_one_vote_ends_it_even_in_a_tie():
    table = Table(protocol="debate", max_rounds=3).answer().answer().answer().vote(a="a", b="b", c="c")
    table.answer()
    assert kinds(table) == ["answer", "revise", "revise", "vote", "present"]
    assert (table.state.spending.calls, table.state.winner.decided_by) == (3 * (3 + 1) + 1, "draw")


def test_a_debate_in_which_nobody_moves_goes_to_the_vote_and_min_rounds_holds():
    table = answered("debate", 5, 6).say(a=long_answer(5, "a"), b=FAULT)
    assert kinds(table) == ["answer", "revise", "vote"] and "vote stands" not in plain(story(table.state)[1][1])
    assert kinds(answered("debate", 5, 5)) == ["answer", "vote"]
    assert kinds(answered("debate", 5, 5, min_rounds=2)) == ["answer", "revise"]


def test_both_can_be_exported_and_imported():
    debate = answered("debate", 5, 6, max_rounds=2).answer().vote(a="a", b="a").answer()
    for table in (debate, answered("majority", 5, 5, 6)):
        assert read_portable(dump_portable(table.log).encode(), "run.json").entries == table.log


@pytest.mark.parametrize(("prompt", "has_options"), [(SUM, False), ("Which?\nA) 12\nB) 9", True)])
def test_a_card_says_whose_answer_a_revision_means_by_a_letter_and_that_one_held_its_ground(prompt, has_options):
    table = Table("ab", prompt, protocol="debate").say(a="It is 12.", b="It is 9.")
    meant = table.state.names[table.state.steps[-1].shown["a"][1]]
    table.say(a="I agree with Answer B, on reflection.", b="It is 9.")
    remark = "" if has_options else f"In what it was shown, “Answer B” was {meant}'s."
    assert [remarks(table.state, agent) for agent in "ab"] == [
        remark,
        "Kept its answer: the revision was the same, or nearly.",
    ]
