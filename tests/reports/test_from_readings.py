"""What a case study says of positions and ideas, with a reading and without."""

import re

import pytest
from markdown_it import MarkdownIt

from benchmarks.labelled_runs import FOLDER, LabelledRun
from massgen_core import run
from massgen_core.reports.as_html import article
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for, runs_of
from massgen_core.reports.drafts import Draft
from massgen_core.reports.model_drafts import draft_passages
from massgen_core.store.readings import StoredReading, add_with_notes
from tests.support.table import FAULT, Table

BAKERY = LabelledRun.read(FOLDER / "tune/bakery-growth.json")
SUM = "How many legs have 3 dogs?"


@pytest.fixture
def bakery(store):
    add_with_notes(store, BAKERY.entries("bakery"), BAKERY.true_notes())
    return "bakery"


def text_of(store, run_id, baseline=None):
    return to_markdown(document_for(store, run_id, baseline))


def before(text, heading):
    opening, found, _ = text.partition(f"\n## {heading}\n")
    assert found
    return opening


def test_page_one_stands_alone_and_the_command_waits_for_the_appendix(store, bakery):
    text = text_of(store, bakery)
    first_page = before(text, "Agents")
    assert (
        first_page.startswith(f"# {BAKERY.data['prompt']}\n") and "The team's answer, in **Ash**'s words" in first_page
    )
    assert "Birch came round after reading other answers" in first_page and "*How the answers evolved.*" in first_page
    assert "Read by labels, which can be wrong." in first_page
    body = before(text, "Appendix")
    assert "Birch came round from “open a second shop”" in body and "Two of the answer's four ideas" in body
    assert not any(word in body for word in ("massgen --config", "```yaml", "wording", "Congratulations"))
    assert "massgen --config" in text and "Congratulations on getting this far" in text


def test_approaches_changes_of_mind_and_credits_come_with_the_agents_own_sentences(store, bakery):
    text = text_of(store, bakery)
    assert "No other agent began with the ideas “Counter sales earn more per loaf than trade sales” and" in text
    assert "began by disagreeing, and ended on one position" in text
    assert re.search(r"\*\*Birch\*\* now said \*\*“sell wholesale”\*\*, and wrote in its revision:\n  > \w", text)
    assert "| A second shopfront advertises the brand | **Birch** | – | **Ash** | Left out |" in text
    assert "**Birch** voted for **its own answer** (“open a second shop”)" in text


@pytest.mark.parametrize("path", sorted((FOLDER / "tune").glob("*.json")), ids=lambda path: path.stem)
def test_every_kind_of_run_can_be_told_with_all_some_or_none_of_its_notes(store, path):
    labelled = LabelledRun.read(path)
    store.add(labelled.entries("run"))
    notes = labelled.true_notes()
    for read in (len(notes.notes), 2, 0):
        status = "done" if read == len(notes.notes) else "stopped"
        StoredReading(store, "run").keep(notes.model_copy(update={"notes": notes.notes[:read], "status": status}))
        for document in (document_for(store, "run"), document_for(store, "run", "run")):
            text = to_markdown(document)
            assert article(document) and (f"was stopped after {read} of" in text) == (status == "stopped")
            assert ("Which ideas teamwork added is not known" in text) == (status == "stopped")


def test_without_a_reading_shared_wording_is_never_taken_for_agreement_or_credit(store):
    store.add(BAKERY.entries("unread"))
    body = before(text_of(store, "unread"), "Appendix")
    assert "**Birch**" in body
    assert not re.search(r"wording|%|alone used|little or nothing|which idea|(same|different|changed) position", body)


def test_a_closed_question_has_positions_with_no_model_and_a_draw_is_not_the_teams_answer(store):
    table = Table("ab", SUM, max_rounds=1).say(a="The answer is 12.", b="The answer is 8.").vote(a="a", b="b")
    while table.due():
        table.say(**{table.due()[0].agent: FAULT})
    store.add(table.log)
    first_page = before(text_of(store, "table"), "Agents")
    assert "A random draw picked" in first_page and "The team's answer" not in first_page
    assert "what each answer states, with no model" in first_page and "*How the answers evolved.*" in first_page


def test_an_analysts_labels_stay_text(store, bakery):
    label = "<img src=x> [l](http://evil.example) | @someone </details>"
    notes = BAKERY.true_notes()
    hostile = {"analyst": "<u>x", "positions": (label, f"{label}2"), "ideas": (label,) * len(notes.ideas)}
    StoredReading(store, bakery).keep(notes.model_copy(update=hostile))
    for document in (document_for(store, bakery), document_for(store, bakery, bakery)):
        published = MarkdownIt("commonmark").enable("table").render(to_markdown(document))
        for html in (published, str(article(document))):
            assert not re.search(r"<(img|u|a)\b", html) and html.count("<details") == html.count("</details>")


def drafted(store, server, run_id, window_tokens=None):
    draft = Draft(run=run_id)
    passages = case_study(store, draft).passages
    scribe = server.team("scribe")
    return draft_passages(draft, runs_of(store, draft), passages, "scribe", lambda p: run(p, scribe), window_tokens)


@pytest.mark.parametrize(("window_tokens", "is_whole"), [(None, True), (128_000, True), (2000, False)])
def test_a_drafting_model_sees_whole_answers_unless_they_do_not_fit(store, server, window_tokens, is_whole):
    long = "It starts here.\n\n" + "Then it goes on. " * 900 + "It ends here."
    store.add(Table("a").say(a=long).log)
    texts, _ = drafted(store, server, "table", window_tokens)
    (prompt,) = [seen.prompt for seen in server.seen if "Describe A's approach" in seen.prompt]
    assert (long in prompt, "was cut here to fit" not in prompt) == (is_whole, is_whole)
    assert is_whole or len(prompt) < 3 * window_tokens
    shown = to_markdown(case_study(store, Draft(run="table", texts=texts)))
    assert ("trimmed to fit its window" not in shown) == is_whole


def test_a_drafting_model_may_quote_the_name_of_a_position(store, server, bakery):
    server.script = lambda seen: "They settled on “Sell wholesale”."
    texts, refusals = drafted(store, server, bakery)
    assert texts["conclusion"] and refusals == []
