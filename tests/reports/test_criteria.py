"""A criterion is met, not met or unknown, and what was written about the criteria is flagged when they change."""

import json

import pytest

from massgen_core import run
from massgen_core.findings.runs_compared.criteria import check, new_criterion, outcome
from massgen_core.reports.as_html import article
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study
from massgen_core.reports.drafts import PassageText, draft_with_id
from massgen_core.store.drafts import save_draft

FLAG = "This passage may be out of date"


@pytest.fixture
def answered(server, store):
    def state_of(answer):
        server.script = lambda seen: answer
        return store.state(run("What is it?", server.team("ash")).id)

    return state_of


def test_a_text_is_found_as_a_reader_sees_it(answered):
    state = answered(
        "it’s **ready**: a *well*‑known [road map](https://example.org), `make all`, R&amp;D, “Café” – 5%…\n\n"
        "| a |\n|---|\n| one<br>two |\n\nUse `**kwargs` for 1,250.50 units of 答案是二十四。 Привет"
    )
    met = ["it's ready", "IT’S READY", "a well-known road map", "make all, R&D", '"cafe\u0301" - 5%...', "%", "one two"]
    met += ["**kwargs", "1,250.5", "二十四", "привет"]
    missed = ["its ready", "read", "caf", "250", "1,250", "onetwo", "прив", "strong"]

    def found(text):
        return check(new_criterion("contains", text), state, True).met

    assert [text for text in met if not found(text)] == []
    assert [text for text in missed if found(text)] == []


def test_an_answer_that_cannot_be_told_is_neither_met_nor_missed(answered):
    eighteen = [new_criterion("equals", "18")]
    wrong, unclear = answered("The answer is 20."), answered("It could be 18 or 20.")
    assert str(check(eighteen[0], wrong, True)) == "✕ Not met: it gave “20”"
    assert str(check(eighteen[0], unclear, True)).startswith("Unknown: we cannot tell")
    told = outcome(eighteen, wrong, unclear)
    assert told.startswith("Nothing improved that can be checked") and "unknown" in told


@pytest.fixture
def draft(answered, store):
    """As it was stored before passages had grounds."""
    baseline, new = (answered(text).start.run_id for text in ("It is 7.", "It is 8."))
    texts = {key: {"markdown": f"My {key}.", "edited": True} for key in ("conclusion", "desired", "voting")}
    save_draft(store, "case-1", json.dumps({"id": "case-1", "baseline": baseline, "run": new, "texts": texts}))
    return draft_with_id(store, "case-1")


def test_a_conclusion_is_flagged_in_every_format_until_it_is_confirmed(store, draft):
    assert FLAG not in to_markdown(case_study(store, draft))
    draft.criteria.append(new_criterion("equals", "8"))
    draft.save(store)
    draft = draft_with_id(store, draft.id)
    document = case_study(store, draft)
    assert f"My conclusion.\n\n{FLAG}: the success criteria changed" in to_markdown(document)
    assert article(document).count(FLAG) == 1
    draft.confirm("conclusion")
    assert FLAG not in to_markdown(case_study(store, draft))


def test_a_flag_follows_what_the_passage_is_about_and_goes_if_the_change_is_undone(store, draft):
    new_run = draft.run
    draft.set_new_run(draft.baseline)
    assert [key for key in draft.texts if "the new run changed" in draft.outdated(key)] == ["conclusion", "voting"]
    draft.set_new_run(new_run)
    assert not any(map(draft.outdated, draft.texts))
    draft.criteria.append(new_criterion("free", "It reads well"))
    draft.texts["summary"] = PassageText(markdown="Neither reads well.", edited=True)
    draft.save(store)
    assert not draft.outdated("summary")
    draft.criteria[0].met_after = True
    assert "criteria" in draft.outdated("summary")
