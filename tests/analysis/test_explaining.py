"""Changes, authorship, fairness, the story and the replay."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.authorship import measure
from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.replay import History, disguised
from massgen_core.findings.finding import plain
from massgen_core.findings.run.fairness import fairness
from massgen_core.findings.run.progress import story
from massgen_core.protocol.reducer import fold
from massgen_core.render.html.credits import marked
from massgen_core.text.markdown import render
from tests.support import scenes
from tests.support.table import FAULT, Table, split_table

TEXTS = st.lists(
    st.sampled_from(["a", "cat", "音", "乐", " ", "\n", ".", "**", "<b>", "&", "`", "$x$", "_"]), max_size=30
).map("".join)


def credited(final, **answers):
    state = Table("".join(answers)).say(**answers).vote(**dict.fromkeys(answers, "a")).say(a=final).state
    credits = authorship(trace_run(state).final)
    return credits, marked(state.final.text, credits, lambda credit, words: f"[{credit.author}:{html.escape(words)}]")


def test_each_sentence_is_marked_with_its_first_writer_through_markdown_and_new_ones_stay_plain():
    credits, text = credited(
        "1. A **cracked radio** sang from the pile.\n"
        "2. It counted the [beats](https://example.org/x) and lost count. Then dawn.",
        a="A cracked radio sang from the scrap pile.",
        b="It counted the beats, and lost count.",
    )
    assert "<li>[a:A] <strong>[a:cracked radio]</strong> [a:sang from the pile.]</li>" in text
    assert "[b:beats]</a> [b:and lost count.] Then dawn.</li>" in text
    assert (
        set(credits.shares) == {"a", "b"} and credits.credits[0].original == "A cracked radio sang from the scrap pile."
    )


def test_a_sentence_merged_from_two_agents_is_credited_phrase_by_phrase():
    _, text = credited(
        "Embrace human values and transparent design, then apply careful staged testing.",
        a="We must embrace human values and transparent design at every level of our work.",
        b="Researchers should apply careful staged testing before anything is released to anyone.",
    )
    assert "[a:Embrace human values and transparent design,] then [b:apply careful staged testing.]" in text


@given(TEXTS.filter(str.strip))
def test_marking_never_changes_what_is_shown(text):
    state = Table("a").say(a=text).state
    shown = marked(state.final.text, authorship(trace_run(state).final), lambda _, words: html.escape(words))
    assert html.unescape(str(shown)) == html.unescape(str(render(state.final.text)))


def test_lightly_edited_sentences_are_credited_with_the_precision_and_recall_aimed_for():
    precision, recall, _ = measure(0.15, trials=60)
    assert precision >= 0.95 and recall >= 0.85


def test_without_self_votes_the_two_to_one_becomes_a_tie():
    audit = fairness(split_table().state)
    assert audit.self_votes == "In the second vote, without self-votes, 2–1 becomes 1–1, a tie between Birch and Cedar."
    assert ([vote.agent for vote, _ in audit.dissent], audit.warnings) == (["ash"], [])


@pytest.mark.parametrize(("position", "place"), [(0, "first"), (-1, "last")])
def test_votes_that_follow_a_position_get_a_warning(position, place):
    table = Table().answer()
    table.vote(**{voter: shown[position] for voter, shown in table.step.shown.items()})
    assert fairness(table.state).warnings == [
        f"3 of 3 votes went to whichever answer was shown {place}: the order may have swayed them."
    ]


def test_votes_that_follow_length_get_a_warning_and_abstentions_are_listed():
    table = Table("abcd").say(a="Short.", b="Brief.", c="A very much longer answer.", d="Tiny.").say(d=FAULT)
    audit = fairness(table.vote(a="c", b="c", c="c").state)
    assert audit.warnings[0].startswith("3 of 3 votes went to the longest answer")
    assert [withheld.agent for withheld in audit.abstentions] == ["d"]


def test_each_step_is_told_in_a_sentence():
    assert [(title, plain(line)) for title, line in story(split_table().state)] == [
        ("First answers", "Ash, Birch and Cedar each answered on their own."),
        ("First vote", "Birch led the first vote 2–1."),
        ("Revisions", "Cedar revised its answer."),
        ("Second vote", "Birch led the second vote 2–1; Ash switched to Cedar, saying “It is best”."),
        ("Result", "Birch won 2–1 with its first answer. Ash switched to Cedar."),
    ]


def test_dropouts_repeats_ties_and_abstentions_are_told():
    table = Table("abcd").say(a="One.", b="Two.", c="Six.", d=FAULT).say(c=FAULT).vote(a="a", b="b", improve="ab")
    assert [plain(line) for _, line in story(table.say(a="Two.", b=FAULT).state)] == [
        "A, B and C each answered on their own; D dropped out.",
        "A and B tied the first vote 1–1; C abstained.",
        "A only repeated an existing answer; B could not finish revising; the vote stands.",
    ]


def test_any_moment_of_a_replay_is_the_state_the_run_had_then():
    table = Table("abcdefghijklmnopqrst").answer()
    log = table.vote(**dict.fromkeys(table.state.names, "a")).answer().log
    history = History()
    history.extend(log)
    assert len(log) > 101 and all(history.at(n) == fold(log[:n]) for n in range(1, len(log) + 1))
    assert history.times_s == sorted(history.times_s)
    assert [(len(history.at(stop).steps), history.at(stop).winner) for stop in history.stops] == [(1, None), (2, None)]


def test_a_disguise_hides_names_and_models_until_the_end():
    log = split_table().log
    during, after = disguised(fold(log[:-3])), disguised(fold(log))
    told = " ".join(plain(line) for _, line in story(during)) + during.team.agents[0].backend.model
    assert not re.search("Ash|Birch|Cedar|model-", told) and "Agent 1" in told
    assert list(during.names) == list(after.names) and set(after.names) == set(scenes.STORIES)
    assert sorted(after.names.values()) == ["Ash", "Birch", "Cedar"]
