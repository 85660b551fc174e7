"""An author hides, reorders and renames sections, and a draft of an earlier release loses none of its texts."""

import json
from pathlib import Path

import pytest

from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.as_html import article, html_page
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for
from massgen_core.reports.drafts import Draft, PassageText, change_draft, draft_with_id
from massgen_core.reports.sections import Arrangement
from massgen_core.store.drafts import save_draft
from massgen_core.store.readings import add_with_notes
from tests.reports.test_case_studies import headings
from tests.support import bakery, hard_runs
from tests.support.table import Table

RELEASED = (Path(__file__).parents[1] / "fixtures" / "drafts-v6.jsonl").read_text(encoding="utf-8").splitlines()
KEYS = ["summary", "agents", "process", "changes", "voting", "final", "conclusion"]


@pytest.fixture(autouse=True)
def runs(store):
    table = bakery.table()
    add_with_notes(store, hard_runs.entries_of(table, "bakery"), bakery.notes(table.state))


def test_exports_follow_the_arrangement(store):
    draft = Draft(run="bakery")
    draft.arrangement.move("final", -4, KEYS)
    draft.arrangement.show("voting", False)
    draft.arrangement.rename("conclusion", " What  <we> learnt ")
    draft.arrangement.move("command", -9, ["demo", "ideas", "command"], "appendix")
    draft.save(store)
    document = document_for(store, "bakery")
    text = to_markdown(document)
    assert headings(text, 2) == [
        "What This Case Shows",
        "The Final Answer",
        "Agents",
        "The Collaborative Process",
        "The Turning Point",
        "What &lt;we&gt; learnt",
        "Appendix",
    ]
    assert headings(text, 3)[:2] == ["Command", "Demo"] and "won 2–1" not in text
    assert "<h2>What &lt;we&gt; learnt</h2>" in article(document) and "Voting Pattern" not in article(document)
    assert Draft(run="bakery").arrangement == Arrangement()


def test_what_is_hidden_does_not_travel_in_the_file(store):
    texts = {"summary": PassageText(markdown="Not for them.", edited=True)}
    draft = Draft(run="bakery", texts=texts, arrangement=Arrangement(hidden=["summary", "appendix"]))
    document = case_study(store, draft)
    assert not document.replayed and document.charts(LIGHT) == {} and "Not for them" not in html_page(document)
    assert document.summary == case_study(store, Draft(run="bakery")).summary
    draft.arrangement.show("summary", True)
    assert case_study(store, draft).summary == "Not for them."


def test_two_tabs_that_move_different_sections_both_have_their_way(store):
    draft = Draft(run="bakery")
    draft.save(store)
    change_draft(store, draft.id, lambda stored: stored.arrangement.move("conclusion", -1, KEYS))
    change_draft(store, draft.id, lambda stored: stored.arrangement.move("summary", 1, KEYS))
    order = [each.key for each in case_study(store, draft_with_id(store, draft.id)).sections]
    assert order == ["agents", "summary", "process", "changes", "voting", "conclusion", "final", "appendix"]


def test_a_section_that_the_author_never_saw_takes_its_usual_place_and_the_appendix_stays_last(store):
    stored = Arrangement(orders={"": ["appendix", "final", "gone", "summary", "summary"]})
    order = [each.key for each in case_study(store, Draft(run="bakery", arrangement=stored)).sections]
    assert order == ["final", "conclusion", "summary", "agents", "process", "changes", "voting", "appendix"]


def test_a_change_has_every_section_of_the_template_and_says_its_outcome_once(store):
    text = to_markdown(document_for(store, "bakery", "bakery"))
    planning = ["Prompt", "Results and Failure Modes", "Success Criteria", "Desired Features"]
    analysis = ["Results", "The Collaborative Process", "The Voting Pattern", "The Final Answer", "Anything Else"]
    testing, setup = ["Version", "New Features", "Agents", "Demo"], ["Baseline Config", "Baseline Command"]
    assert headings(text, 3)[:15] == [*planning, *testing, *analysis, *setup]
    assert headings(text, 2)[1:6] == ["Planning", "Testing", "Evaluation and Analysis", "Conclusion", "Status Tracker"]
    assert text.count("Nothing improved") == 1
    for of_each_run in ("won 2–1", "The team's answer", "came round from", "| Idle ovens |"):
        assert text.count(of_each_run) == 2, of_each_run


@pytest.mark.parametrize("body", RELEASED, ids=lambda body: json.loads(body)["id"])
def test_a_released_draft_keeps_every_text_even_where_its_section_is_gone(store, body):
    store.add(hard_runs.entries_of(Table("a").say(a="Yes."), "alone"))
    store.add(hard_runs.entries_of(hard_runs.crowd(), "crowd"))
    stored = json.loads(body)
    save_draft(store, stored["id"], body)
    document = document_for(store, stored["id"])
    for text in (to_markdown(document), article(document)):
        assert "My title" in text and [text.count(f"Mine on {key}.") for key in stored["texts"]] == [1] * len(
            stored["texts"]
        )
    assert set(stored["texts"]) <= {each.key for each in document.passages}
