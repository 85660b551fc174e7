"""A case study, a side-by-side and a thread in the agents' own words."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt
from markupsafe import Markup

from dashboard.elements import macros
from dashboard.live.columns import compared
from dashboard.views.common.run_rows import run_row
from massgen_core import run
from massgen_core.analysis.corrections import Renamed, Target
from massgen_core.analysis.notes import Given, Note, Notes
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.conclusions import conclusion_of
from massgen_core.protocol.reducer import fold
from massgen_core.render.html.case_cards import run_card
from massgen_core.reports.as_html import article
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for, runs_of
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.model_drafts import draft_passages
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.makers import run_talk
from massgen_core.reports.talks.slides import Audience
from massgen_core.reports.transcript import transcript
from massgen_core.store.conversations import questions_of
from massgen_core.store.readings import add_with_notes
from tests.support import bakery, market
from tests.support.hard_runs import entries_of
from tests.support.market import ASH_REASON, CEDAR_REASON, LINES
from tests.support.table import Table

HOSTILE = "<img src=x> **b** [l](http://evil.example) | @someone </details>"


def test_with_no_analyst_the_article_itself_has_every_line_and_reason(store):
    store.add(market.table().log)
    body = to_markdown(document_for(store, "table")).partition("## Appendix")[0]
    assert f"in **Birch**'s words: **“{LINES['final']}”**" in body.partition("## Agents")[0]
    assert all(f"**{agent.title()}** said **“{LINES[agent]}”**" in body for agent in market.BALLOTS)
    assert all(words[:-1] in body for words in (LINES["revised"], ASH_REASON, CEDAR_REASON))
    assert "*How the answers evolved.*" not in body  # with no positions, the chart would only repeat those lines
    assert not re.search("same position|different position|changed position|came round|its position", body)


def test_the_authors_text_stays_and_the_appendix_still_has_them_all(store):
    store.add(market.table().log)
    for baseline, key in ((None, "changes"), ("table", "process")):
        draft = Draft(run="table", baseline=baseline, texts={key: PassageText(markdown="Mine.")})
        body, _, appendix = to_markdown(case_study(store, draft)).partition("## Appendix")
        assert "\nMine.\n" in body
        assert f"Ash revised its answer: “{LINES['revised']}” Its reason: “{ASH_REASON}”" in appendix
        assert f"Cedar kept its answer. Its reason: “{CEDAR_REASON}”" in appendix


def test_a_lanes_label_is_nowhere_in_the_text_of_a_case_study(store):
    table = bakery.table()
    add_with_notes(store, table.log, bakery.notes(table.state, positions=("Lane one", "Lane two", "Lane three")))
    for baseline in (None, "table"):
        assert "Lane " not in article(document_for(store, "table", baseline))


def test_a_fact_from_the_prompt_and_a_correction_show_as_such_in_the_article_and_the_slides(store):
    table = bakery.table()
    store.add(table.log)
    given = Given(idea=list(bakery.IDEAS).index("Leases bind"), source="prompt", name="plan.pdf", sentence="A lease.")
    targets = Target(kind="idea", label="Idle ovens"), Target(kind="position", label="Wholesale")
    renamed = tuple(Renamed(id=each.kind, target=each, label=f"My {each.kind}") for each in targets)
    notes = bakery.notes(table.state, givens=(given,), corrections=renamed)
    runs = [ReportedRun(table.state, notes)]
    text = to_markdown(case_study(store, Draft(run="table"), runs))
    assert "| Leases bind | The file plan.pdf |" in text and "| My idea (corrected) | **Birch** |" in text
    assert "### What a person corrected\n\nA person made two corrections." in text
    slides = {slide.key: slide for slide in run_talk(table.state, notes, Audience()).shown}
    assert (
        "Leases bind — Came from: The file plan.pdf; In the final answer: Kept; By teamwork: Not counted"
        in slides["teamwork"].more
    )
    assert "My position (corrected)" in slides["paths"].figure.positions
    assert slides["corrections"].title == "A person made two corrections"


def test_lines_and_reasons_stay_text(store):
    store.add(market.table(dict.fromkeys(LINES, HOSTILE), HOSTILE, HOSTILE).log)
    runs, render = store.summaries(), MarkdownIt("commonmark").enable("table").render
    pages = [
        render(transcript(store, runs)),
        run_row(runs[0], replace(run_card(store.state("table"), None), picture="")),
    ]
    pages.append(macros("thread").questions(list(questions_of(store, runs)), "Follow-ups"))
    for document in (document_for(store, "table"), document_for(store, "table", "table")):
        pages += [render(to_markdown(document)), article(document)]
    for html in map(str, pages):
        assert not re.search(r'<img|<a href="http|<strong>b<', html)
        assert html.count("<details") == html.count("</details>") and "<img src=x> **b**" in Markup(html).striptags()


def test_a_drafting_model_is_given_them_as_claims_and_may_quote_them(store, server):
    store.add(market.table().log)
    server.script = lambda seen: f"Ash chose “{LINES['revised']}”, saying “{ASH_REASON}”"
    draft = Draft(run="table")
    passages, scribe = case_study(store, draft).passages, server.team("scribe")
    texts, refusals = draft_passages(draft, runs_of(store, draft), passages, "scribe", lambda p: run(p, scribe))
    assert texts["conclusion"] and refusals == []
    (prompt,) = [seen.prompt for seen in server.seen if "Write the conclusion" in seen.prompt]
    assert all(words in prompt for words in (*LINES.values(), ASH_REASON, "not as a proven cause"))


def test_an_analyst_groups_the_conclusions_but_does_not_word_them():
    texts = {"a": "Rent the **flat**.", "b": "Buy a house.", "c": "Keep on renting."}
    states = [fold(entries_of(Table("x").say(x=text), run_id)) for run_id, text in texts.items()]
    noted = [Note(agent=at, version=1, position=int(at == "b"), span=(0, len(text))) for at, text in texts.items()]
    runs = compared(states, Notes(analyst="owl", status="done", positions=("Lane one", "Lane two"), notes=noted))
    told = plain(comparison_findings(runs)["conclusions"].text)
    assert told == "They reached different conclusions. Team A and Team C reached the same one."
    assert [conclusion_of(runs, Account(each)).text for each in states] == ["Rent the flat.", texts["b"], texts["c"]]
