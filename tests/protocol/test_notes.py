import pytest

from massgen_core import events as ev
from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.captions import step_title, steps_ahead
from massgen_core.analysis.record import run_record
from massgen_core.config.schema import PROTOCOLS
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.progress import story
from massgen_core.protocol.follow_ups import history_after
from tests.support import takeover
from tests.support.table import Table
from tests.support.takeover import TENDER, after_the_first_vote, note


def held(**settings):
    table = Table(**settings)
    table.due()
    table.holds_between_steps = True
    return table


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_note_has_everyone_write_again_past_the_last_round_and_then_judge(protocol):
    table = held(protocol=protocol, max_rounds=1, max_new_answers_per_agent=1).say(a="42", b="42", c="42")
    table.tell(note("Count again."))
    assert (step_title(table.step), sorted(table.step.shown)) == ("After the note", ["a", "b", "c"])
    table.say(a="43", b="43", c="42")
    assert all("A note from the person who asked: Count again." in prompt for prompt in table.prompts("revise"))
    assert table.step.is_vote


def test_the_vote_is_held_anew_even_if_nobody_changes_a_word():
    table = after_the_first_vote().tell(note())
    table.say(**{agent: table.state.standing[agent].text for agent in takeover.AGENTS})
    assert (table.step.kind, table.step.ordinal) == ("vote", 2)
    assert "the vote stands" not in plain(story(table.state)[-1][1])


def test_a_note_to_one_agent_is_in_no_other_prompt_and_takes_no_round_from_the_others():
    table = after_the_first_vote(max_rounds=2).tell(note(to="cedar"))
    assert (list(table.step.shown), table.step.round) == (["cedar"], 1)
    table.say(cedar="On reflection, wait.")
    assert table.step.offers_revision
    table.vote(ash="ash", birch="ash", cedar="ash").say(ash="Buy.")
    calls = [call for step in table.state.steps for call in step.calls.values()]
    assert {call.agent for call in calls if TENDER in call.messages[-1].content} == {"cedar"}
    assert run_record(table.state).model_dump()["notes"] == [{"text": TENDER, "from": "presenter", "to": "cedar"}]
    assert TENDER not in history_after(table.state)[-1].prompt


def test_notes_that_arrive_together_share_one_round():
    table = after_the_first_vote().tell(note("One.", "ash"), note("Two.", "birch", sender="room"))
    table.say(ash="A new answer.", birch="Another.")
    assert [step.after_note for step in table.state.steps] == [False, False, True, False]
    assert "A note from someone in the audience: Two." in table.prompts("revise")[1]


def test_a_debate_goes_on_after_one_agent_has_held_against_a_note():
    table = held(protocol="debate").say(a="Paris", b="Lyon", c="Nice").tell(note("Think.", "a")).say(a="Paris")
    assert (table.step.kind, len(table.step.shown)) == ("revise", 3)


def test_a_score_from_before_a_note_is_not_reused():
    table = held(agents="ab", ballot="score", max_rounds=1).say(a="One.", b="Two.")
    table.holds_between_steps = False
    table.due()
    table.holds_between_steps = True
    while due := table.due():
        table.reply(due[0], "Yes")
    table.tell(note(to="a")).say(a="One.")
    assert {ask.agent for ask in table.due()} == {"a"}


def test_the_finding_says_who_moved_and_that_the_decision_changed():
    found = Account(takeover.with_the_note().state).findings
    assert plain(found["notes"].text) == (
        f"After the note “{TENDER[:-1]}”, Ash changed position. Ash now says “No”. "
        "The decision changed: Ash had led the vote with “Yes”."
    )
    assert "after the note" in plain(found["changes"].headline)
    told = " ".join(plain(each.text) for each in found.values())
    assert "because of" not in told
    assert "after reading" not in told


def test_with_open_positions_the_finding_claims_no_change():
    table = held().say(a="Plant trees.", b="Build a pier.", c="Lower the rates.").tell(note("The river floods."))
    table.say(a="Plant willows.", b="Build a pier.", c="Lower the rates.").vote(a="a", b="a", c="a").say(a="Willows.")
    assert plain(Account(table.state).findings["notes"].text) == (
        "After the note “The river floods”, A revised its answer. It is not known whether A changed position. "
        "The team had not yet voted."
    )


def test_a_notes_wording_is_nobodys_from_then_on_and_stays_its_authors_before():
    said = "The harbour wall will not last another winter without repair."
    told = "Every ferry from the islands has been cancelled until the spring."
    table = held(agents="ab").say(a=said, b="Wait.").tell(note(f"{said} {told}")).say(a=said, b=told)
    traced = trace_run(table.state).answers
    assert {origin.author for origin in traced["a", 1].origins[0]} == {"a"}
    assert {origin.author for origin in traced["b", 2].origins[0]} == {None}


def test_the_clock_stops_for_a_pause_even_if_a_note_enters_during_it():
    table = after_the_first_vote()
    table.record(ev.RunPaused())
    before_s = table.state.duration_s
    table.record(note())
    table.record(ev.RunResumed())
    assert (table.state.duration_s, table.state.steps[-1].paused_s) == (before_s, 2)


def test_agents_who_now_say_the_same_are_quoted_once():
    table = takeover.after_the_first_vote().tell(note())
    table.say(**{agent: takeover.answer(agent, "No", "The tender.") for agent in takeover.AGENTS})
    assert plain(Account(table.state).findings["notes"].detail) == "Ash and Cedar now say “No”."


def test_the_vote_that_follows_a_note_is_among_the_steps_ahead():
    table = takeover.after_the_first_vote().tell(note())
    table.holds_between_steps = True
    table.say(**{agent: takeover.answer(agent, "No") for agent in takeover.AGENTS})
    assert steps_ahead(table.state) == ["Second vote", "Final answer"]
