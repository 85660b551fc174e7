"""The case editor's page, run without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from dashboard import services
from massgen_core import run
from massgen_core.findings.run.account import Account
from massgen_core.reports.case_study import case_study
from massgen_core.reports.drafts import Draft, PassageText, change_draft, draft_with_id
from massgen_core.reports.model_drafts import false_quotations
from massgen_core.store.runs import Store
from tests.support import market, scenes


@pytest.fixture
def store(monkeypatch):
    with Store() as opened:
        monkeypatch.setattr(services, "store", lambda: opened)
        # Components are registered with the first app that imports them, and these tests read only the editor.
        monkeypatch.setattr("dashboard.components.sheet", lambda *args: None)
        yield opened


@pytest.fixture
def draft(server):
    server.script = scenes.split
    return Draft(run=run("Tell a story.", server.team("ash", "birch", "cedar")).id)


def opened(store, draft):
    draft.save(store)
    page = AppTest.from_string("from dashboard.views.case_editor import page\npage.show()", default_timeout=60)
    page.query_params["id"] = draft.id
    assert not page.run().exception
    return page


def test_edited_passages_cause_no_further_reading_of_the_run(store, draft, monkeypatch):
    reads, entries = [], store.entries
    monkeypatch.setattr(store, "entries", lambda *args: reads.append(args) or entries(*args))
    draft.texts = {passage.key: PassageText(markdown="It “sings”.") for passage in case_study(store, draft).passages}
    counts = []
    for each in (Draft(run=draft.run), draft):
        reads.clear()
        opened(store, each)
        counts.append(len(reads))
    assert counts[0] == counts[1] > 0


def test_a_false_quotation_is_pointed_out_after_one_that_the_logs_own_text_has(store):
    store.add(market.table(market.LINES | {"revised": "Spend under $5"}).log)
    draft = Draft(run="table")
    from_log = next(each.markdown for each in case_study(store, draft).passages if each.key == "changes")
    assert false_quotations(from_log, [Account(store.state(draft.run))]) == [r"Spend under \$5"]
    draft.texts["changes"] = PassageText(markdown=f"{from_log} It is “pure magic”.", edited=True)
    warnings = [each.proto.body for each in opened(store, draft).get("html") if "word for word" in each.proto.body]
    assert len(warnings) == 1 and "pure magic" in warnings[0]


def test_a_change_is_made_again_on_what_another_process_wrote_meanwhile(store, draft):
    def retitle(stored):
        if not stored.texts:
            with Store() as other:
                change_draft(other, draft.id, lambda theirs: theirs.texts.update(summary=PassageText(markdown="Hi")))
        stored.title = "Mine"

    draft.reviewed = True
    draft.save(store)
    assert change_draft(store, draft.id, lambda _: None)[1].reviewed
    change_draft(store, draft.id, retitle)
    stored = draft_with_id(store, draft.id)
    assert (stored.title, stored.texts["summary"].markdown, stored.reviewed) == ("Mine", "Hi", False)
