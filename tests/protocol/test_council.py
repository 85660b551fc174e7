import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from massgen_core import events as ev
from massgen_core.analysis.record import run_record
from massgen_core.config.loading import load_config
from massgen_core.errors import ConfigError
from massgen_core.findings.finding import plain
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.fairness import fairness
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.ballot import read_ranking
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.render.html.run_parts import RunView
from massgen_core.transfer.checks import check_run
from tests.support.table import FAULT, Table


def council(agents="abc", **options):
    return Table(agents, protocol="council", **options)


def said(table):
    return plain(narrate(table.state))


def test_all_answer_rank_and_the_top_ranked_merges():
    table = council().answer().rank(a="bc", b="ca", c="ba")
    assert said(table) == (
        "B came first with 2 points, ahead of C with 1. As chair, B is writing the final answer from all of them."
    )
    record = run_record(table.say(b="Merged.").state)
    assert (record.protocol, record.winner, record.presenter, record.decided_by) == ("council", "b", "b", "ranking")
    assert (record.final_answer, record.usage.calls, record.points) == ("Merged.", 7, {"b": 2, "c": 1, "a": 0})
    assert (record.votes[0].for_, record.votes[0].ranking) == ("b", ("b", "c"))
    assert [activity(table.state, agent).label for agent in "abc"] == [
        "0 points",
        "★ First · Chair · 2 points",
        "1 point",
    ]


def test_points_decide_and_not_first_places():
    table = council("abcde").answer().rank(a="cbde", b="cdea", c="dbae", d="abec", e="abdc")
    assert (table.state.winner.agent, table.state.counted_step.tally["b"]) == ("b", 0)


@pytest.mark.parametrize("size", [3, 4, 7, 30])
def test_nobody_is_shown_its_own_answer_and_every_answer_is_in_every_place_once(size):
    agents = [f"agent{number}" for number in range(size)]
    shown = council(agents).answer().step.shown
    assert all(agent not in shown[agent] for agent in agents)
    assert all(sorted(place) == sorted(agents) for place in zip(*shown.values(), strict=True))


def test_only_a_ranking_ballot_asks_for_a_rank_and_no_prompt_names_an_agent():
    table = council(["ash", "birch", "cedar"]).answer()
    table.rank(ash=["birch", "cedar"], birch=["ash", "cedar"], cedar=["birch", "ash"]).say(birch="Merged.")
    assert all(
        "RANK:" in prompt and "REASON:" in prompt and "VOTE:" not in prompt for prompt in table.prompts("ballot")
    )
    (merge,) = table.prompts("present")
    assert "RANK:" not in merge and "- Answer C: 2 points" in merge and merge.count("<answer label") == 3
    assert not any(name in prompt.lower() for prompt in [merge, *table.prompts("ballot")] for name in table.state.names)


def test_a_named_chair_writes_the_final_answer_and_is_credited_for_it_but_does_not_win():
    table = council(chair="c").answer().rank(a="bc", b="ac", c="ba").say(c="Merged.")
    assert (table.state.winner.agent, table.state.final_author) == ("b", "c")
    assert said(table).endswith("As chair, C wrote the final answer.")
    assert ">C</b> as chair" in RunView(LIGHT).parts(table.state, replayed=False)["final"]


def test_the_winner_takes_the_chair_of_one_who_gave_no_answer():
    table = council("abcd", chair="d").say(a="One.", b="Two.", c="Three.", d=FAULT).rank(a="bc", b="ac", c="ba")
    assert "As chair in place of D, B wrote the final answer. D dropped out." in said(table.say(b="Merged."))


def test_when_the_chair_fails_the_winning_answer_stands_and_not_the_chairs():
    table = council(chair="c").say(a="One.", b="Two.", c="Three.").rank(a="bc", b="ac", c="ba").say(c=FAULT)
    assert (table.state.final.text, table.state.final_author) == ("Two.", "b")
    assert "As chair, C could not finish, so the winning answer stands." in said(table)


def test_an_agent_gains_nothing_by_giving_no_ranking():
    table = council().answer().rank(a="bc", c="ab").say(b="No idea.").say(b="Still none.")
    assert table.state.counted_step.points == {"a": 1.5, "b": 1, "c": 0.5}
    assert "A missing ranking counts as putting all its answers level" in rounds_chart(table.state, LIGHT).caption


def test_a_tie_is_called_a_draw():
    table = council().answer().rank(a="bc", b="ca", c="ab")
    assert (table.state.winner.decided_by, table.state.winner.drawn_among) == ("draw", ("a", "b", "c"))
    assert said(table).startswith("A, B and C tied for first with 1 point each, so ")


def test_two_answers_are_merged_without_paying_for_a_ranking_and_one_stands_alone():
    pair = council("ab").answer().answer()
    assert ([step.kind for step in pair.state.steps], pair.state.status) == (["answer", "present"], "completed")
    assert "Two answers cannot be ranked" in said(pair)
    assert run_record(council("a").answer().state).decided_by == "uncontested"


def test_the_winner_is_not_said_to_dissent_for_ranking_another_first():
    table = council().answer().rank(a="bc", b="ac", c="ba")
    assert fairness(table.state).dissent == []


def test_a_score_ballot_ranks_the_others_by_their_scores():
    table = council(ballot="score").answer()
    for ask in table.due():
        assert ask.about != ask.agent
        table.reply(ask, "Yes", yes_probability={"a": 0.2, "b": 0.5, "c": 0.9}[ask.about])
    table.say(a="Clear.", b="Clear.", c="Clear.")
    assert [vote.ranking for vote in table.state.counted_step.votes] == [("c", "b"), ("c", "a"), ("b", "a")]


@pytest.mark.parametrize(
    "reply",
    [
        "REASON: Clear.\nRANK: B, C, A",
        "**Reason:** Clear.\n\n**Ranking:** Answer B > Answer C > Answer A\n\nThank you!",
        "REASON: Clear.\nRANK:\n1. Answer B - by far\n2. **C** (a close second)\n3) A",
        "reason: Clear.\nrank: b, c and a. A is weak.",
        "```\nRANK: [B], [C], [A]\nREASON: Clear.\n```",
        "RANK: A, B, C\nREASON: Clear.\nRANK: 1st B, 2nd C, 3rd A",
    ],
)
def test_a_ranking_is_read_in_any_plain_form(reply):
    ballot = read_ranking(reply, ["A", "B", "C"])
    assert (ballot.order, ballot.reason) == ((1, 2, 0), "Clear.")


@pytest.mark.parametrize(
    "rank",
    ["B, C", "B, B, A", "B, C, D", "B = C > A", "A < C < B", "B or C, A", "\n3. A\n2. C\n1. B", "B, C, A, D", ""],
)
def test_a_ranking_that_is_partial_tied_or_backwards_is_not_guessed(rank):
    assert read_ranking(f"REASON: B, C, A.\nRANK: {rank}", ["A", "B", "C"]) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [({"protocol": "senate"}, "Use one of: vote, council"), ({"chair": "Zed"}, "“Zed”, is not an agent's id.*: a")],
)
def test_a_wrong_protocol_or_chair_is_refused_with_the_choices(options, message):
    with pytest.raises(ConfigError, match=message):
        load_config({"agents": [{"id": "a", "backend": {"model": "openai/m"}}], "orchestrator": options})


@settings(max_examples=40)
@given(st.integers(1, 5), st.sampled_from([None, "a"]), st.randoms(use_true_random=False), st.integers(0, 25))
def test_any_council_ends_and_can_be_shown_and_imported_at_every_moment(size, chair, random, stop_after):
    table, view = council("abcde"[:size], chair=chair, seed=random.randrange(99)), RunView(LIGHT)
    for calls in itertools.count():
        due = table.due()
        assert "mg-fault" not in str(view.parts(table.state, replayed=False)) and said(table)
        if not due:
            break
        ask = random.choice(due)
        if calls == stop_after:
            table.stop()
        elif random.random() < 0.2:
            table.reply(ask, FAULT)
        elif table.step.is_ranking and random.random() < 0.8:
            labels = "ABCD"[: len(table.step.shown[ask.agent])]
            table.reply(ask, f"RANK: {', '.join(random.sample(labels, len(labels)))}")
        else:
            table.reply(ask, f"Reply number {calls}.")
    check_run(table.log, "run", "")
    assert isinstance(table.log[-1].event, ev.RunEnded) and calls <= 3 * size + 1
