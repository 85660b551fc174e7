"""Before its appendix a case study has at most 900 words, and tells nothing twice."""

from collections import Counter
from pathlib import Path

import pytest

from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for, runs_of
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.openings import opening_of
from massgen_core.text.sentences import length_in_words, sentences_of
from massgen_core.transfer.recordings import recordings
from tests.support import hard_runs, long_runs
from tests.support.long_runs import SMALL_TABLE
from tests.support.table import Table

COUNCILS = Path(__file__).parents[3] / "shared" / "teamwork" / "frontier-councils.json"
FAIR = "9975d84b702b"


def body_of(document):
    body, found, _ = to_markdown(document).partition("\n## Appendix\n")
    assert found
    return body


def stored(store, run_id, table):
    store.add(hard_runs.entries_of(table, run_id))
    return document_for(store, run_id)


def is_short(body):
    return max(len(body.split()), length_in_words(body)) <= 900


def test_hard_runs_of_every_size_keep_to_900_words(store):
    for run_id, table in hard_runs.tables().items():
        assert is_short(body_of(stored(store, run_id, table))), run_id


@pytest.mark.skipif(not COUNCILS.exists(), reason="The real councils' answers are not here")
def test_real_councils_keep_to_900_words(store):
    for run_id, table in hard_runs.councils(COUNCILS).items():
        assert is_short(body_of(stored(store, run_id, table))), run_id


@pytest.mark.parametrize("size", [4, 10])
def test_long_answers_roles_and_notes_still_leave_room_for_every_agent_and_the_turning_point(store, size):
    document = stored(store, "wordy", long_runs.wordy(size))
    body = body_of(document)
    assert is_short(body) and "The presenter, to the team:" in body and "> I had overlooked" in body
    for at, agent in enumerate(hard_runs.TEN[:size]):
        assert f"**{agent.title()}** said **“{'No' if at % 2 else 'Yes'}”**" in body
    whole = to_markdown(document).replace("\\", "")
    run = runs_of(store, Draft(run="wordy"))[0]
    assert all(" ".join(note.given.text.split()) in whole for note in run.state.notes)
    assert all(reason in whole for way in run.trajectories.values() for reason in way.reasons.values())


def test_a_note_and_a_probe_are_in_the_turning_point_and_the_interview_in_the_appendix(store):
    draft = Draft(run=FAIR)
    document = case_study(store, draft, [long_runs.with_inquiries_of(runs_of(store, draft)[0])])
    body = body_of(document)
    turning_point = body.partition("## The Turning Point")[2].partition("\n## ")[0]
    assert is_short(body) and "gusts of 60 mph all Saturday" in turning_point
    assert "Granite moved because of the note" in turning_point
    assert "### What the agents said when asked" in to_markdown(document).removeprefix(body)


@pytest.mark.parametrize("run_id", list(recordings()))
def test_no_sentence_vote_or_table_of_a_recorded_run_comes_twice(store, run_id):
    document, run = document_for(store, run_id), runs_of(store, Draft(run=run_id))[0]
    body, whole = body_of(document), to_markdown(document)
    sentences = Counter(each.words for each in sentences_of(body.partition("\n")[2]) if len(each.words) > 5)
    assert is_short(body) and [words for words, times in sentences.items() if times > 1] == []
    votes = sum(len(step.votes) for step in run.state.steps)
    assert whole.count("** voted for ") + whole.count("** ranked **") == votes
    assert whole.count("| Idea |") == 1 and all(body.count(idea.text) <= 2 for idea in run.reading.ideas)


def test_what_fits_does_not_depend_on_what_the_author_types(store):
    plain = body_of(stored(store, "wordy", long_runs.wordy(4)))
    texts = {"conclusion": PassageText(markdown="And so on. " * 400, edited=True)}
    edited = body_of(case_study(store, Draft(run="wordy", texts=texts)))
    assert edited.partition("## Conclusion")[0] == plain.partition("## Conclusion")[0]


@pytest.mark.parametrize("block", [SMALL_TABLE, hard_runs.WIDE_TABLE, hard_runs.LONG_CODE, "$$\na = b\n+ c\n$$"])
def test_an_opening_has_a_table_a_formula_or_code_whole_or_not_at_all(block):
    text = f"Here is how the options compare.\n\n{block}\n\n{hard_runs.ESSAY}"
    for most_chars in range(40, 1200, 23):
        opening = opening_of(text, most_chars)
        assert opening.startswith("Here is how") and opening.endswith("…") and len(opening) <= most_chars + 3
        assert block in opening or block[:4] not in opening, most_chars


def test_a_final_answer_that_opens_with_a_table_has_all_of_its_rows(store):
    body = body_of(stored(store, "table", Table("a").say(a=f"{SMALL_TABLE}\n\n{hard_runs.ESSAY}")))
    assert all(f"| Plan {n} | {n}0k | low |" in body for n in range(1, 6)) and "The appendix has it whole" in body
