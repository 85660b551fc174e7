"""Runs of which it would be easy to say something false."""

from dataclasses import replace

import pytest

from massgen_core import events as ev
from massgen_core.analysis.replay import nameless
from massgen_core.analysis.summary import summarise
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cost import meter
from massgen_core.findings.run.gist import listed_cost
from massgen_core.findings.run.progress import narrate
from massgen_core.findings.run.record import reading_record
from tests.support import bakery
from tests.support.random_runs import branch
from tests.support.table import FAULT, Table


def said(state, notes=None):
    return {kind: plain(finding.text) for kind, finding in Account(state, notes).findings.items()}


def posts(**settings):
    return Table(("ash", "birch", "cedar"), prompt="How many posts are there?", **settings)


def three_positions():
    return posts().say(ash="ANSWER: 10", birch="ANSWER: 11", cedar="ANSWER: 12")


def ash_revises(table):
    return table.vote(ash="ash", birch="birch", cedar="birch", improve=["ash"])


def test_it_says_who_came_round_and_who_held_out():
    table = ash_revises(three_positions()).say(ash="I forgot one end.\nANSWER: 11")
    found = said(table.vote(ash="birch", birch="birch", cedar="cedar").say(birch="So.\nANSWER: 11").state)
    assert found["conclusion"].startswith("The team's answer: 11.")
    assert found["beginning"].startswith("They began with three different positions.")
    assert found["changes"].startswith("Ash came round from “10”. It did so after reading Birch")
    assert found["dissent"] == "Cedar held out for “12”."


def test_it_owns_up_to_an_unknown_position_and_a_final_answer_that_strays():
    table = posts().say(ash="ANSWER: 11", birch="Who can say?", cedar=FAULT)
    found = said(table.vote(ash="ash", birch="ash").say(ash="ANSWER: 12").state)
    assert found["beginning"].endswith("first answer. Ash began from “11”.")
    assert found["teamwork"].startswith("The final answer departs from the winning one, which said “11”.")
    assert found["vote"].endswith("Cedar dropped out.")
    assert found["conclusion"].startswith("The presenter's own answer: 12.") and "dissent" not in found


def test_abstentions_are_told_whether_or_not_positions_are_known():
    state = three_positions().say(birch=FAULT, cedar=FAULT).vote(ash="birch").say(birch="ANSWER: 11").state
    assert said(state)["vote"] == "Birch won 1–0 with its first answer. Birch and Cedar abstained."


def test_a_change_stays_known_when_a_later_answer_is_unclear():
    table = ash_revises(posts(max_rounds=3).say(ash="ANSWER: 8", birch="ANSWER: 11", cedar="So. ANSWER: 11"))
    table = ash_revises(table.say(ash="Again.\nANSWER: 12")).say(ash="Who can say?")
    changes = said(table.vote(ash="birch", birch="birch", cedar="birch").say(birch="ANSWER: 11").state)["changes"]
    assert changes == "Ash changed from “8” to “12”. It is not known where Ash stands now."


@pytest.mark.parametrize(
    ("choice", "clause"),
    [
        ("birch", "Cedar said “12”, but backed the final answer's position;"),
        ("elm", "Cedar said “12”, unlike the final answer;"),
    ],
)
def test_a_vote_for_another_agent_is_told_by_the_position_that_it_backed(choice, clause):
    table = Table(("ash", "birch", "cedar", "elm", "fir"), prompt="How many posts are there?")
    table.say(ash="ANSWER: 11", birch="So. ANSWER: 11", cedar="ANSWER: 12", elm="ANSWER: 13", fir="Yes. ANSWER: 11")
    table.vote(ash="ash", birch="ash", cedar=choice, elm="cedar", fir="ash").say(ash="ANSWER: 11")
    assert said(table.state)["dissent"] == f"{clause} Elm said “13”, unlike the final answer."


def test_an_unfinished_first_answer_is_not_counted_as_if_all_had_answered():
    state = replace(posts().say(ash="ANSWER: 10", birch="ANSWER: 11").state, status="interrupted")
    assert said(state)["beginning"].startswith("The two that answered began with two different positions.")


def test_answers_that_earlier_rules_found_equal_share_a_position():
    table = posts().say(ash="ANSWER: 11", birch="So.\nANSWER: 11", cedar="I count 11 or so. Who can say?")
    table.record(ev.WinnerDecided(agent="cedar", version=1, decided_by="agreement", agreed=tuple(table.state.names)))
    table.record(ev.FinalAnswerGiven(text=table.state.standing["cedar"].text, presented=False))
    table.record(ev.RunEnded(status="completed"))
    found = said(table.state)
    assert found["conclusion"].startswith("The team's answer, in Cedar's words.") and "not known" not in str(found)
    assert found["beginning"].startswith("All three began with the same position.")


@pytest.mark.parametrize(
    ("cost_usd", "is_estimated", "price"),
    [(0.42, False, "$0.420"), (0.42, True, "about $0.420"), (0.0002, True, "under $0.001")],
)
def test_a_cost_is_the_same_in_the_finding_the_meter_and_the_list(cost_usd, is_estimated, price):
    table = Table("a").answer()
    table.record(ev.UsageImported(calls=0, usage=ev.Usage(cost_usd=cost_usd, estimated=is_estimated)))
    state = replace(table.state, start=table.state.start.model_copy(update={"imported_from": "MassGen"}))
    assert said(state)["cost"].endswith(f" s, and cost {price}.")
    assert meter(state).endswith(f"calls unknown · {price}") and listed_cost(summarise(state)).endswith(f"· {price}")


def test_an_imported_vote_is_not_said_to_have_hidden_the_names():
    state = Table().answer().state
    imported = replace(state, start=state.start.model_copy(update={"imported_from": "MassGen"}))
    assert "hidden" in plain(narrate(state)) and "hidden" not in plain(narrate(imported))


def test_a_removed_agents_position_is_among_those_that_they_began_with():
    table = three_positions()
    branch(table, 1, "Cedar is removed", removed=("cedar",))
    found = said(table.vote(ash="ash", birch="ash").say(ash="ANSWER: 10").state)
    assert next(iter(found.values())).startswith("What if, from step 2 on, Cedar is removed?")
    assert found["beginning"].startswith("They began with three different positions.")
    assert "Cedar" not in found["dissent"]


def test_a_note_leads_the_story_and_what_followed_it_is_not_put_down_to_the_team():
    table = bakery.table()
    branch(table, 2, "the team is told “Vans are cheap.”", note="Vans are cheap.")
    state = table.say(ash=bakery.REVISED).vote(ash="ash", birch="ash", cedar="ash").say(ash=bakery.FINAL).state
    run = Account(state, bakery.notes(state, unseen=None))
    found = said(state, run.notes)
    assert found["what_if"].endswith("Before the change, Ash had said “Open a second shop”.")
    assert found["changes"] == "Ash came round from “Open a second shop” after the note."
    assert "Not counted, since the note may be the source: “A van”." in found["teamwork"]
    assert "conclusion changed" not in found["teamwork"]
    assert reading_record(state, run.reading).added == ["Idle ovens", "Leases bind"]


def test_nobody_raises_an_idea_that_is_first_stated_after_a_note():
    table = bakery.table()
    branch(table, 2, "the team is told “Vans are cheap.”", note="Vans are cheap.")
    state = table.say(ash=bakery.FINAL).vote(ash="ash", birch="ash", cedar="ash").say(ash=bakery.FINAL).state
    run = Account(state, bakery.notes(state, unseen=None))
    raisers = {idea.text: idea.raised_by for idea in run.reading.ideas}
    assert (raisers["A van"], raisers["Idle ovens"]) == ([], ["birch"])
    assert reading_record(state, run.reading).lost == []  # the note may be why the shopfront went


def test_a_swapped_model_is_not_an_agent_that_was_persuaded_and_hidden_names_keep_the_change():
    table = ash_revises(three_positions())
    branch(table, 2, "Ash uses another", swapped="ash")
    state = table.say(ash="Well.\nANSWER: 11").vote(ash="ash", birch="ash", cedar="ash").say(ash="ANSWER: 11").state
    assert said(state)["changes"] == "Ash came round from “10” after a change of model."
    hidden = nameless(state)
    assert said(hidden)["what_if"].startswith(f"What if, from step 3 on, {hidden.names['ash']} uses another model?")
    assert "Ash" not in str(said(hidden)) and "after a change of model" in said(hidden)["changes"]
