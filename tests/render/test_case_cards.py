"""A run's card: its words, and the small picture of its paths."""

import re
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from massgen_core.analysis.positions import trajectories_of
from massgen_core.config.schema import PERSON, Backend
from massgen_core.findings.run.account import Account
from massgen_core.protocol.reducer import fold
from massgen_core.render.html.case_cards import CaseCard, run_card
from massgen_core.render.html.templates import SHARED
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from tests.support import bakery, hard_runs
from tests.support.random_runs import LANE, stored_random_run
from tests.support.table import FAULT, Table

SVG = "{http://www.w3.org/2000/svg}"


def ends(card):
    """Gives the height of each agent's first marker and of its last, and the markers' diameter."""
    paths = ElementTree.fromstring(card.picture).find(f"{SVG}g")
    markers = [agent[-1] for agent in paths]
    heights = [[float(y) for y in re.findall(r" ([\d.]+)h0", each.get("d", ""))] for each in markers]
    return heights, max(float(each.get("stroke-width")) for each in markers)


def drawn(card, label=""):
    return str(SHARED.macros("case_cards").case_card(card, "run?id=1&play=1", label))


def test_the_title_is_the_conclusion_and_the_summary_tells_who_moved():
    state = bakery.table().state
    card = run_card(state, bakery.notes(state))
    assert (card.title, card.prompt) == ("Sell wholesale to the cafés nearby", "How should my bakery grow?")
    assert card.summary == "Ash came round from “Open a second shop”. Birch won 2–1 with its first answer."
    assert card.picture_text == "The agents' paths. Three positions became two."


def test_paths_meet_only_where_a_reading_says_that_they_agree():
    state = bakery.table().state
    (ash, birch, cedar), diameter = ends(run_card(state, bakery.notes(state)))
    assert birch[1] - ash[1] < diameter + 1 < min(birch[0] - ash[0], cedar[1] - birch[1])
    unread = run_card(state, None)
    (ash, birch, cedar), diameter = ends(unread)
    assert all(first == last for first, last in (ash, birch, cedar))
    assert min(birch[1] - ash[1], cedar[1] - birch[1]) > 1.5 * diameter
    assert unread.title == "Opens: “Sell wholesale to the cafés nearby”"


def test_two_runs_of_one_prompt_have_different_cards():
    agreed = Table("abc").say(a="ANSWER: 28", b="ANSWER: 28", c="ANSWER: 28").vote(a="a", b="a", c="a")
    split = Table("abc").say(a="ANSWER: 27", b="ANSWER: 27", c="ANSWER: 28").vote(a="a", b="a", c="a")
    one, other = run_card(agreed.say(a="ANSWER: 28").state, None), run_card(split.say(a="ANSWER: 27").state, None)
    assert (one.title, other.title, one.prompt) == ("Answer: 28", "Answer: 27", other.prompt)
    assert one.summary != other.summary and ends(one) != ends(other)


def test_a_run_without_a_final_answer_says_where_it_stands():
    going, failed = run_card(Table().answer().state, None), run_card(Table("a").say(a=FAULT).state, None)
    assert (going.title, going.summary) == ("No final answer yet", "Running.")
    assert (failed.title, failed.summary) == ("No final answer", "No agent gave an answer, so there is no winner.")


def test_a_prompt_is_shown_without_its_marks():
    state = Table("a", "# Plan\n\nIs **this** right?\n- 2*3*4\n- `a_b`").state
    assert run_card(state, None).prompt == "Plan Is this right? - 2*3*4 - `a_b`"


@pytest.mark.parametrize("name", ["hostile", "ten", "lines", "rounds", "chinese", "alone", "failed"])
def test_the_picture_is_small_and_all_text_stays_text(name):
    card = run_card(hard_runs.tables()[name].state, None)
    html = drawn(card, hard_runs.HOSTILE)
    assert len(card.picture) < 4000 and card.picture_text
    assert set(re.findall(r"<(\w+)", html)) == {"a", "span", "b", "img"} and html.count("<img") == 1
    assert unquote(re.search(r'src="data:image/svg\+xml,(.*?)"', html)[1]) == card.picture


def test_a_card_may_have_only_a_title():
    assert re.sub(r"<.*?>|\s", "", drawn(CaseCard("Lessons", "", "", ""))) == "Lessons"


@pytest.mark.parametrize("seed", range(40))
def test_no_card_claims_more_than_its_run_shows(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Store() as store:
        run_id = stored_random_run(store, seed)
        entries, notes = store.entries(run_id), notes_on(store, run_id)
    for moment in (1, len(entries) // 2, len(entries)):
        state = fold(entries[:moment])
        card, run = run_card(state, notes), Account(state, notes)
        assert card.title and card.summary and LANE not in card.title + card.summary
        if state.final and len(state.names) > 1 and not run.findings["conclusion"].facts.is_the_teams:
            assert run.findings["conclusion"].facts.label in card.summary
        heights, diameter = ends(card)
        ways = trajectories_of(state, run.reading)
        firsts = [(ys[0], ways[agent].first) for agent, ys in zip(state.names, heights, strict=True) if ys]
        for at, (y, position) in enumerate(firsts):
            touching = [other for height, other in firsts[:at] if abs(y - height) < diameter + 0.9]
            assert all(position is not None and other is position for other in touching)


def test_a_card_does_not_tell_which_member_is_the_person_before_the_end():
    state = Table(["ash", "birch", "guest"]).say(ash="ANSWER: 1", birch="ANSWER: 2", guest="ANSWER: 1").state
    guest = state.team.agent("guest").model_copy(update={"backend": Backend(type=PERSON, model=PERSON)})
    team = state.team.model_copy(update={"agents": (*state.team.agents[:2], guest)})
    card = run_card(replace(state, start=state.start.model_copy(update={"team": team})), None)
    assert set(re.findall(r">(\w+)</text>", card.picture)) == {"1", "2", "3"}
