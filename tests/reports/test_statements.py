"""Statements on which a run's case study and its talk once disagreed, or were wrong."""

import pytest
from markupsafe import Markup

from massgen_core import events as ev
from massgen_core.reports.as_html import article
from massgen_core.reports.case_study import document_for
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import handout, run_talk
from massgen_core.reports.talks.slides import Audience
from massgen_core.store.readings import add_with_notes
from massgen_core.transfer.imports import import_path
from tests.support import bakery
from tests.support.random_runs import branch
from tests.support.table import Table
from tests.transfer.logs import Log


def told(store, run_id="table"):
    """Returns the text of the case study, of that against itself as a baseline, and of the talk."""
    documents = (article(document_for(store, run_id, baseline)) for baseline in (None, run_id))
    return [
        Markup(html).striptags()
        for html in (*documents, " ".join(slide_html(each) + each.more for each in handout(store, [run_id]).slides))
    ]


def test_a_change_of_position_is_told_alike_when_a_later_answer_is_unclear(store):
    table = Table("ab", "How many legs have 3 dogs?").say(a="The answer is 8.", b="The answer is 12.")
    for revision in ("Oh, the answer is 12.", "Who can say what a leg is, among dogs."):
        table.vote(a="b", b="b", improve=["a"]).say(a=revision)
    store.add(table.vote(a="b", b="b").say(b="The answer is 12.").log)
    assert all("A changed from “8” to “12”" in text and "not known where A stands now" in text for text in told(store))
    changes = next(slide for slide in handout(store, ["table"]).slides if slide.key == "changes")
    assert [panel.headline for panel in changes.panels] == ["8", "12"]


def test_a_change_back_is_quoted_from_where_it_began():
    table = Table("ab", "How many legs have 3 dogs?").say(a="The answer is 8.", b="The answer is 12.")
    for revision in ("Oh, the answer is 12.", "On counting once more, the answer is 8."):
        table.vote(a="b", b="b", improve=["a"]).say(a=revision)
    changes = next(each for each in run_talk(table.stop().state, None, Audience()).slides if each.key == "changes")
    assert [panel.headline for panel in changes.panels] == ["8", "12", "12", "8"]


def test_an_imported_run_keeps_its_cost_and_is_not_said_to_have_hidden_the_names(store, tmp_path):
    log = Log(agents=("ash", "birch"))
    for agent in ("ash", "birch"):
        log.answer(agent, f"The words of {agent}.")
    for agent in ("ash", "birch"):
        log.vote(agent, "ash")
    log.win("ash", "The last word.")
    log.files["status.json"] = '{"costs": {"total_estimated_cost": 0.42, "total_input_tokens": 900}}'
    (state,) = import_path(store, log.write(tmp_path / "log"))
    for text in told(store, state.start.run_id):
        assert "$0.420" in text and "cost is unknown" not in text and "hidden" not in text


@pytest.mark.parametrize(("cost_usd", "said"), [(0.004, "cost about $0.004."), (0.0001, "cost under $0.001.")])
def test_an_estimated_cost_is_told_as_one(store, cost_usd, said):
    table = Table("a")
    table.reply(table.due()[0], "Yes.", usage=ev.Usage(input_tokens=9, cost_usd=cost_usd, estimated=True))
    table.due()
    store.add(table.log)
    assert all(said in text for text in told(store))


def test_a_what_ifs_change_leads_the_case_study_and_has_a_slide_even_with_the_names_hidden(store):
    table = bakery.table()
    branch(table, 2, "the team is told “Vans are free.”", note="Vans are free.")
    table.say(ash=bakery.REVISED).vote(ash="birch", birch="birch", cedar="cedar").say(birch=bakery.FINAL)
    notes = bakery.notes(table.state, unseen=None)  # nobody looked for ideas in the note
    add_with_notes(store, table.log, notes)
    question = "What if, from step 3 on, the team is told “Vans are free.”?"
    for text in told(store):
        assert 0 <= text.find(question) < text.index("The team's answer") and "after reading Birch" not in text
    for audience in (Audience(), Audience(is_blind=True)):
        slides = run_talk(table.state, notes, audience).shown
        assert slides[1].title == question
        teamwork = next(slide for slide in slides if slide.key == "teamwork")
        assert (
            "A van — Came from: Not known; In the final answer: Only in the final answer; By teamwork: Not counted"
            in teamwork.more
        )
