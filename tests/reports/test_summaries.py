"""A case study's title, and the summary that stands for it on a card."""

import pytest

from massgen_core.reports.case_study import case_study, document_for
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.titles import title_from
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study

SALLY = "8004e686ca4c"
FILLER = "The shop is small, and the street is quiet on most days of the week. " * 3


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Why is the sky blue", "Why is the sky blue"),
        (f"We run a bakery. {FILLER}What do you think?", "We run a bakery."),
        (f"{FILLER}Should we open on Sundays too? Be brief.", "Should we open on Sundays too?"),
        (f"Read the **memo**\nthat follows.\n\n{FILLER}", "Read the memo that follows."),
        (f"# Sunday opening\n\n{FILLER}", "Sunday opening"),
        ("and so on " * 40, "A case study"),
        (f"```\nprint(1)\n```\n\n{FILLER}", "A case study"),
    ],
)
def test_a_title_is_never_cut_in_mid_sentence(prompt, title):
    assert title_from(prompt) == title


def test_every_kind_of_case_study_has_a_plain_summary(store):
    add_recorded_study(store)
    assert case_study(store, Draft(run=SALLY)).summary == (
        "Of three AI agents, only Dreamer began with the position that the final answer takes. "
        "Realist came round after reading other answers, while Dreamer gave it up."
    )
    assert case_study(store, Draft(baseline=SALLY, run=SALLY)).summary.startswith("Nothing improved")
    assert "yet to be made" in case_study(store, Draft(baseline=SALLY)).summary
    assert document_for(store, RECORDED_ID).summary.endswith(".")


def test_the_summary_is_the_authors_once_they_have_rewritten_it(store):
    def summary(markdown):
        return case_study(store, Draft(run=SALLY, texts={"summary": PassageText(markdown=markdown)})).summary

    assert summary("**One** was [right](https://a.example), as 1 < 2.\n\nTwo were not. So?") == (
        "One was right, as 1 < 2. Two were not."
    )
    assert summary(" ").startswith("Of three AI agents")
