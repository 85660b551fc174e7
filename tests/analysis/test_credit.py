"""Credit and teamwork, which code works out from an analyst's notes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.labelled_runs import FOLDER, LabelledRun
from massgen_core.analysis.notes import FINAL, Note, Notes, Point, texts_of
from massgen_core.analysis.reading import reading_of
from massgen_core.findings.finding import plain
from massgen_core.findings.run.credit import fate
from massgen_core.findings.run.record import reading_record
from massgen_core.findings.run.teamwork import teamwork
from massgen_core.protocol.reducer import fold
from tests.support.table import Table, split_table

RUNS = [LabelledRun.read(path) for path in sorted(FOLDER.glob("*/*.json"))]
SPLIT = split_table().state  # cedar revises after seeing all three, and birch wins and presents


def noted(state=SPLIT, **stances):
    """Notes on a run with one idea. A keyword such as `cedar2="for"` gives a text's stance, or None if unread."""
    notes = []
    for text in texts_of(state):
        stance = stances.get(f"{text.agent}{text.version}" if text.version else "final", "")
        if stance is not None:
            points = (Point(idea=0, stance=stance, span=(0, 5)),) if stance else ()
            notes.append(Note(agent=text.agent, version=text.version, points=points))
    return Notes(analyst="model", status="done", ideas=("An idea",), notes=tuple(notes), unseen=())


def added(state=SPLIT, **stances):
    return plain(teamwork(state, reading_of(state, noted(state, **stances))).text)


def credit(**stances):
    (idea,) = reading_of(SPLIT, noted(**stances)).ideas
    return {agent: role for agent, (role, _) in idea.roles.items()}, idea.fate


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_true_notes_give_the_labelled_authors_and_fates(run):
    reading = reading_of(fold(run.entries("run")), run.true_notes())
    labelled = run.data["ideas"]
    assert [set(idea.raised_by) for idea in reading.ideas] == [set(idea["raised_by"]) for idea in labelled.values()]
    assert [bool(idea.final) for idea in reading.ideas] == [idea in run.data["final"]["ideas"] for idea in labelled]


def test_credit_goes_by_who_had_seen_what():
    assert credit(ash1="for", birch1="for", final="for") == ({"ash": "raised", "birch": "raised"}, "kept")
    assert credit(ash1="for", cedar2="for") == ({"ash": "raised", "cedar": "took up"}, "left out")
    assert credit(cedar2="for") == ({"cedar": "raised"}, "left out")
    assert credit(final="for") == ({}, "new")


def test_arguing_against_an_idea_is_neither_taking_it_up_nor_keeping_it():
    roles = {"ash": "raised", "cedar": "argued against"}
    assert credit(ash1="for", cedar2="against", final="against") == (roles, "left out")


@pytest.mark.parametrize("doubt", ["unsure", None])
def test_a_doubt_about_one_text_withholds_every_claim_that_rests_on_it(doubt):
    assert credit(ash1=doubt, cedar2="for") == ({"cedar": "stated"}, "left out")
    assert credit(ash1="for", cedar1=doubt, cedar2="for")[0] == {"ash": "raised", "cedar": "stated"}
    assert credit(ash1=doubt, final="for") == ({}, "kept")
    assert credit(ash1="for", final=doubt) == ({"ash": "raised"}, "unknown")
    assert added(ash1="for", birch1=doubt, final="for").startswith(
        ("Which ideas teamwork added is not known", "It is not clear")
    )


def test_teamwork_is_the_final_answer_against_the_winners_first():
    assert added(ash1="for", final="for").endswith("was not in Birch's first answer. Added: “An idea” (from Ash).")
    assert added(birch1="for", final="for").startswith("No new idea")
    assert added(birch1="for").endswith("Lost: “An idea”.")
    assert teamwork(SPLIT, reading_of(SPLIT)) is None


def test_an_idea_is_not_from_an_answer_that_the_presenter_was_not_shown():
    assert added(cedar1="for", final="for").endswith("(also in an answer by Cedar that the presenter was not shown).")
    assert [fate(idea) for idea in reading_of(SPLIT, noted(cedar1="for", final="for")).ideas] == ["stated anew"]
    assert added(cedar1="for", cedar2="for", final="for").endswith("(from Cedar).")


def test_what_a_local_presenter_adds_to_its_own_answer_is_no_teamwork():
    local = Table(("ash", "birch"), asks=True, backend={"type": "local", "model": "a/b"}, ballot="compare")
    local.say(ash="Go north.", birch="Go south.").say(ash="North", birch="South").vote(ash="birch", birch="birch")
    state = local.say(birch="Go south, by the river.").say(birch="South").state
    for stances in ({"ash1": "for"}, {}):
        assert added(state, final="for", **stances) == (
            "Teamwork added no idea to Birch's first answer. "
            "Birch brought in “An idea” by itself, while presenting with only its own answer in view."
        )


def test_the_final_answer_has_an_idea_only_from_answers_that_led_to_it():
    def final_from(state, **stances):
        return reading_of(state, noted(state, final="for", **stances)).ideas[0].final_from

    assert final_from(SPLIT, ash1="for", birch1="for") == ("ash", "birch")
    assert final_from(SPLIT, cedar1="for") == ()
    unpresented = Table(("ash", "birch"), skip_final_presentation=True).answer().vote(ash="birch", birch="birch")
    assert final_from(unpresented.state, ash1="for", birch1="for") == ("birch",)


@pytest.mark.parametrize("run", RUNS[:2], ids=lambda run: run.name)
def test_an_earlier_moment_holds_nothing_from_later(run):
    entries, notes = run.entries("run"), run.true_notes()
    for moment in range(1, len(entries) - 1):
        state = fold(entries[:moment])
        reading, written = reading_of(state, notes), {text.key for text in texts_of(state)}
        assert reading.conclusion is None and {idea.fate for idea in reading.ideas} <= {"open"}
        assert {each.quote.key for idea in reading.ideas for each in idea.mentions} <= written
        assert all(position.held_by for position in reading.positions)


SPANS = st.tuples(st.integers(-5, 200), st.integers(-5, 200))
POINTS = st.builds(Point, idea=st.integers(-1, 2), stance=st.sampled_from(["for", "against", "unsure"]), span=SPANS)
NOTE = st.builds(
    Note,
    agent=st.sampled_from(["ash", "birch", "cedar", "nobody"]),
    version=st.integers(FINAL, 3),
    position=st.none() | st.integers(-1, 2),
    span=SPANS,
    points=st.lists(POINTS, max_size=3).map(tuple),
)


@given(st.lists(NOTE, max_size=8))
def test_whatever_the_notes_say_every_quotation_is_in_its_answer(notes):
    whole = Notes(analyst="model", positions=("One", "Two"), ideas=("This", "That"), notes=tuple(notes))
    record = reading_record(SPLIT, reading_of(SPLIT, whole))
    quotes = [each for idea in record.ideas for each in idea.mentions]
    quotes += [each for position in record.positions for each in position.held_by]
    assert all(each.quote and each.quote in SPLIT.answer(each.agent, each.version).text for each in quotes)
    assert record.headline
