import json

import pytest

from massgen_core.errors import InputError
from massgen_core.reports.talks.edits import (
    Add,
    Edits,
    Move,
    OverwriteError,
    Requote,
    Reword,
    Show,
    SlideEdit,
    Undo,
    without_names,
)
from massgen_core.reports.talks.excerpts import excerpts_on
from massgen_core.reports.talks.makers import amend, edits_of, handout, run_talk
from massgen_core.reports.talks.slides import Audience
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store
from massgen_core.store.talks import change_edits, poll_votes, record_poll_vote, talk_id
from tests.support import bakery, hard_runs


@pytest.fixture
def store():
    with Store() as opened:
        opened.add(bakery.table().log)
        yield opened


def change(store, *changes, ids=("table",)):
    talk = run_talk(store.state("table"), None, Audience())
    for each in changes:
        amend(store, ids, talk, each)


def slides():
    """From a store that is opened afresh."""
    with Store() as store:
        return {slide.key: slide for slide in handout(store, ["table"]).slides}


def test_every_kind_of_edit_is_kept(store):
    start = bakery.FINAL.index("You sign")
    change(
        store,
        Move(slide="answer", to=1),
        Show(slide="team", shown=False),
        Show(slide="effort", shown=True),
        Reword(slide="vote", field="title", text=" A close\nvote "),
        Reword(slide="vote", field="notes", text="Pause.\nThen go on."),
        Requote(slide="answer", quotation="final", span=(start, start + 5)),
        Add(slide="own-1", to=0),
        Add(slide="own-1", to=0),
        Reword(slide="own-1", field="text", text="- Welcome"),
    )
    talk = slides()
    assert " ".join(talk) == "own-1 question answer first-answers changes paths vote effort summary"
    assert (talk["vote"].title, talk["vote"].notes) == ("A close vote", "Pause.\nThen go on.")
    assert [row.amounts[0].value for row in talk["vote"].figure.rows] == [2, 1, 0]
    assert [part.markdown for part in excerpts_on(talk["answer"]).values()] == [
        "You sign no lease that you could regret."
    ]
    assert talk["own-1"].prose.markdown == "- Welcome"

    change(store, Undo(slide="vote"), Undo(slide="own-1"))
    talk = slides()
    assert (talk["vote"].title, talk["vote"].notes) == ("Birch won 2–1 with its first answer", "Pause.\nThen go on.")
    assert "own-1" not in talk


def test_edits_that_a_released_version_stored_apply_to_the_same_slides_and_quotations(store):
    keys = ["summary", "effort", "teamwork", "answer", "vote", "paths", "changes", "first-answers", "method", "team"]
    quoted = {"answer": "final", "vote": "ash reason", "changes": "ash 2", "first-answers": "cedar 1"}
    edits = {key: {"title": f"On {key}", "shown": True} for key in keys}
    for key, quotation in quoted.items():
        edits[key]["quotations"] = {quotation: [3, 9]}
    StoredReading(store, "table").keep(bakery.notes(store.state("table")))
    change_edits(store, "table", lambda _: json.dumps({"order": [*keys, "question"], "slides": edits}))
    talk = slides()
    assert [slide.title for slide in talk.values()] == [*(f"On {key}" for key in keys), bakery.PROMPT]
    assert {key: each.key for key in talk for each in talk[key].quotations if each.focus == (3, 9)} == quoted


def test_a_later_reading_adds_its_slides_in_place_and_flags_wording_that_it_outdates(store):
    change(store, Move(slide="summary", to=0), Reword(slide="changes", field="title", text="Nobody budged"))
    assert handout(store, ["table"]).warning == ""
    StoredReading(store, "table").keep(bakery.notes(store.state("table")))
    assert list(slides()) == [
        *("summary", "question", "team", "first-answers", "changes", "paths", "vote", "answer", "teamwork")
    ]
    assert handout(store, ["table"]).warning == "The finding has changed since you reworded slide 5."


@pytest.mark.parametrize(
    ("bad", "cause"),
    [(Reword(slide="vote", field="title", text="a" * 201), "200 characters"), (Move(slide="gone", to=0), "no longer")],
)
def test_a_bad_edit_is_refused_and_loses_nothing(store, bad, cause):
    change(store, Reword(slide="vote", field="title", text="Kept"))
    with pytest.raises(InputError, match=cause):
        change(store, bad)
    assert slides()["vote"].title == "Kept"


def test_a_talk_with_every_slide_hidden_is_not_exported(store):
    change(store, *(Show(slide=key, shown=False) for key in slides()))
    with pytest.raises(InputError, match="Every slide"):
        slides()


def test_the_presenters_words_give_no_hidden_name_away(store):
    edits = Edits(slides={"vote": SlideEdit(title="Ash, on model-0, had cash")})
    hidden = without_names(edits, [store.state("table").team])
    assert hidden.slides["vote"].title == "(name hidden), on (name hidden), had cash"


def test_a_talk_and_its_poll_go_with_any_of_its_runs_and_with_no_other(store):
    store.add(hard_runs.entries_of(bakery.table(), "table2"))
    subjects = (["table"], ["table2"], ["table2", "table"])
    for ids in subjects:
        change(store, Show(slide="vote", shown=False), ids=ids)
        record_poll_vote(store, talk_id(ids), "viewer", "ash")
    store.delete("table")
    assert [bool(edits_of(store, ids).slides) for ids in subjects] == [False, True, False]
    assert [bool(poll_votes(store, talk_id(ids))) for ids in subjects] == [False, True, False]


@pytest.mark.parametrize(
    "stale",
    [
        Reword(slide="own-1", field="text", text="Mine", seen={"text": "First"}),
        Undo(slide="own-1", seen={"title": "A slide of your own", "text": "First"}),
        Undo(slide="vote", seen={"title": "Birch won", "lead": ""}),
    ],
)
def test_words_that_an_editor_has_not_shown_are_not_replaced(store, stale):
    newer = Reword(slide="own-1", field="text", text="Second", seen={"text": "First"})
    change(store, Add(slide="own-1", to=0), Reword(slide="own-1", field="text", text="First", seen={"text": ""}))
    change(store, newer, newer, Reword(slide="vote", field="title", text="Close", seen={"title": "An old finding"}))
    before = edits_of(store, ["table"])
    with pytest.raises(OverwriteError, match="changed in another window"):
        change(store, stale)
    assert edits_of(store, ["table"]) == before
