import re
from collections import Counter
from dataclasses import replace

import pytest

from massgen_core.analysis.replay import History, nameless
from massgen_core.protocol.inquiries import Inquiries
from massgen_core.protocol.orders import reshuffled
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.edits import Edits, edited
from massgen_core.reports.talks.makers import comparison_talk, handout, run_talk
from massgen_core.reports.talks.of_live_run import growing_html, title_and_lead
from massgen_core.reports.talks.slides import Audience
from massgen_core.store.runs import Store
from tests.support import bakery, hard_runs, quiz, scenes, takeover
from tests.support.table import FAULT, Table, split_table
from tests.support.wire import Say

ROOM = Audience(has_phones=True)
TABLES = hard_runs.tables()


def slides_of(state, notes=None, **audience):
    return {slide.key: slide for slide in edited(run_talk(state, notes, Audience(**audience)), Edits()).shown}


def read_bakery(votes=(), **audience):
    state = replace(bakery.table().state, inquiries=Inquiries(polls={"latest": Counter(votes)} if votes else {}))
    return slides_of(state, bakery.notes(state), **audience)


def renamed(table, run_id):
    history = History()
    history.extend(hard_runs.entries_of(table, run_id))
    return history.latest


def test_each_title_states_its_finding():
    assert [slide.title for slide in read_bakery().values()] == [
        "How should my bakery grow?",
        "The team: three agents on three models",
        "They began with three different positions",
        "Ash came round",
        "Three positions became two",
        "Birch won 2–1 with its first answer",
        "The team's answer, in Birch's words",
        "Two of the answer's three ideas were not in Birch's first answer",
        "In short: Birch won 2–1 with its first answer",
    ]


def test_whatever_rests_on_the_analyst_names_it():
    slides = read_bakery()
    for key in ("first-answers", "changes", "paths", "answer", "teamwork", "summary"):
        assert "wise-owl, which can be wrong" in slides[key].source


def test_without_a_reading_a_revision_is_not_called_a_change_of_mind():
    changes = slides_of(split_table().state)["changes"]
    assert changes.title == "Cedar revised its answer; whether a position changed is not known"
    after = changes.panels[1].quotation
    assert after.markdown[slice(*after.focus)].startswith("It counted the beats")


def test_a_change_to_a_position_that_nobody_held_is_credited_to_nobody():
    table = hard_runs.voted({"a": "ANSWER: 1", "b": "ANSWER: 2", "c": "ANSWER: 3"}, "ANSWER: 2", "So.\nANSWER: 7")
    changes = slides_of(table.state)["changes"]
    assert (changes.title, changes.lead, changes.panels[1].headline) == ("A changed position", "", "7")
    assert read_bakery()["changes"].lead.startswith("It did so after reading Birch,")


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("audience", [Audience(), ROOM, Audience(True, ("ash",), is_blind=True)])
def test_any_run_makes_six_to_twelve_slides_with_no_empty_box_and_no_failure_message(name, audience):
    state = TABLES[name].state
    slides = edited(run_talk(state, bakery.notes(state) if name == "bakery" else None, audience), Edits()).shown
    assert 6 <= len(slides) <= 12
    assert all(slide.title for slide in slides)
    assert all(each.headline or each.quotation or each.about for slide in slides[1:] for each in slide.panels)
    assert not any(FAULT.message in slide_html(slide) for slide in slides)


def test_hidden_names_show_on_the_last_slide_alone():
    *hidden, last = read_bakery(has_phones=True, votes=("ash",), is_blind=True).values()
    for slide in hidden:
        assert not re.search(r"\b(ash|birch|cedar)\b|model-|wise-owl", slide_html(slide) + slide.notes, re.IGNORECASE)
    assert sorted(panel.detail for panel in last.panels) == ["was Ash", "was Birch", "was Cedar"]
    winner = next(panel.heading for panel in last.panels if panel.detail == "was Birch")
    assert f"{winner} won 2–1 with its first answer" in [slide.title for slide in hidden]


@pytest.mark.parametrize("agents", ["ab", "abc"])
def test_the_hidden_order_always_differs(agents):
    for seed in range(40):
        assert list(nameless(Table(agents, seed=seed).state).names) != list(agents)
        assert sorted(reshuffled(seed, "poll", agents)) == list(agents)


def test_the_poll_is_unnamed_and_its_result_stands_beside_the_agents():
    slides = read_bakery(has_phones=True, votes=("cedar", "cedar", "ash", "nobody"))
    keys = list(slides)
    assert keys[keys.index("poll") :][:3] == ["poll", "poll-result", "vote"]
    assert not re.search("ash|birch|cedar|--c:", slide_html(slides["poll"]), re.IGNORECASE)
    result = slides["poll-result"]
    assert result.title == "The room chose Cedar; the agents chose Birch"
    figures = {row.label[4:]: [amount.text for amount in row.amounts] for row in result.figure.rows}
    assert figures == {"Ash": ["1 of 3", "0 of 3"], "Birch": ["0 of 3", "2 of 3"], "Cedar": ["2 of 3", "1 of 3"]}
    assert read_bakery(votes=("ash", "cedar"))["poll-result"].title == "The room was split; the agents chose Birch"


def test_the_polls_are_on_positions_and_the_room_may_keep_to_one_that_all_have_left():
    table = takeover.after_the_first_vote().tell(takeover.note())
    table.say(**{agent: takeover.answer(agent, "No", "The tender.") for agent in takeover.AGENTS})
    polls = {"first": {"@1 ash": 2, "@1 cedar": 1, "@1 birch": 2}, "latest": {"@1 ash": 3, "@2 ash": 1, "@1 birch": 1}}
    slides = slides_of(replace(table.state, inquiries=Inquiries(polls=polls)), None, has_phones=True)
    assert [len(slides[key].options) for key in ("poll-first", "poll")] == [2, 2]
    assert slides["poll-first-result"].title == "The room chose the position of Ash and Cedar"
    assert "room chose Ash's first position" in slides["poll-result"].title
    assert slides["poll-result"].lead.startswith("At first the room chose Ash's “Yes” (3 of 5); later it chose Ash's")


def test_a_live_run_has_a_slide_at_every_moment_and_gives_nothing_away():
    table = Table("ab")
    for ask in table.due():
        table.reply(ask, f"The words of {ask.agent}, one by one.", streamed_by=9)
    table.vote(a="b", b="b").say(b="The last word.")
    history, arriving = History(), []
    history.extend(table.log)
    for state in map(history.at, range(1, len(history))):
        live = slides_of(state, has_phones=True)["live"]
        arriving += growing_html(live, state)
        assert ("The last word." in slide_html(live)) == bool(state.final)
    assert "<p>The words</p>\n" in arriving


def test_a_title_is_not_cut_inside_a_name_or_a_quotation():
    statement = "Dr. No: 2 beat “A. Yes” here: gpt-5 lost. It was close."
    assert title_and_lead(statement, ["Dr. No: 2", "gpt-5"]) == (statement[:28], "gpt-5 lost. It was close.")


def test_a_comparison_says_who_concluded_what_and_can_hide_its_teams():
    runs = [
        (renamed(Table([name], prompt="How many?").say(**{name: f"ANSWER: {number}"}), name), None)
        for number, name in enumerate(["ash", "birch"])
    ]
    slides = {slide.key: slide for slide in comparison_talk(runs, None, ROOM).shown}
    assert 6 <= len(slides) <= 12
    assert slides["conclusions"].title == "They reached different conclusions"
    assert [(each.heading, each.headline) for each in slides["conclusions"].panels] == [
        ("Ash (A)", "0"),
        ("Birch (B)", "1"),
    ]
    assert [option.choice for option in slides["poll"].options] == ["birch", "ash"]
    *hidden, last = comparison_talk(runs, None, Audience(is_blind=True)).shown
    assert not re.search("Ash|Birch|model-", "".join(map(slide_html, hidden)))
    assert [(panel.heading, panel.detail) for panel in last.panels] == [
        ("Team 1", "was Birch (B)"),
        ("Team 2", "was Ash (A)"),
    ]


def study_slides(found):
    with Store() as store:
        return {slide.key: slide for slide in handout(store, [found.id]).slides}


def test_a_study_opens_its_verdict_with_intervals_and_an_example(server):
    server.script = quiz.pupils
    mixes = [quiz.mix(server.team("good", "odd", "bad"), "Team: big"), quiz.mix(server.team("bad"), "Alone")]
    slides = study_slides(quiz.studied(mixes, quiz.sums(8)))
    assert 6 <= len(slides) <= 12
    verdict = slides["verdict-accuracy"]
    assert verdict.title == "Team: big is more accurate than Alone"
    assert [(row.amounts[0].text, row.amounts[0].interval[0] > 0.5) for row in verdict.figure.rows] == [
        ("100%", True),
        ("0%", False),
    ]
    assert slides["example"].title == "On question 1, Team: big was right and Alone was wrong"
    assert "cost" not in slides and "cost unknown" in slides["summary"].figure.rows[0]


def test_a_study_that_failed_says_so_without_the_cause(server):
    server.script = scenes.with_exceptions(answer=Say(status=404, error="no file /srv/private/model.gguf"))
    slides = study_slides(quiz.studied([quiz.mix(server.team("one"), "One")], quiz.sums(2)))
    assert len(slides) >= 6 and "Every run failed" in slides["summary"].title
    assert "/srv/private" not in repr(slides)
