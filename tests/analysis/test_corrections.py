"""People's corrections: what they do to a reading, and that nothing loses them."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest

import massgen_core
from massgen_core.analysis import corrections as fix
from massgen_core.analysis.contrast import marks_of_finals
from massgen_core.analysis.marks import Row
from massgen_core.analysis.notes import FINAL, with_corrections
from massgen_core.analysis.reading import marks_of, reading_of
from massgen_core.errors import InputError, StoreError
from massgen_core.findings.finding import plain
from massgen_core.findings.run.record import reading_record
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store import derived
from massgen_core.store.readings import StoredReading, add_with_notes, notes_on
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support import bakery, market

TABLE = bakery.table()
STATE, NOTES = TABLE.state, bakery.notes(TABLE.state)
ASH, ASH_2, BIRCH, CEDAR, THE_FINAL = ("ash", 1), ("ash", 2), ("birch", 1), ("cedar", 1), ("birch", FINAL)
_IDS = count()


class Person:
    """Corrects a reading as the dialog does, naming each position and idea as it is shown."""

    def __init__(self, notes=NOTES, state=STATE):
        self.analysts, self.state, self.made = notes, state, []

    @property
    def notes(self):
        return with_corrections(self.analysts, self.made)

    @property
    def reading(self):
        return reading_of(self.state, self.notes)

    def target(self, kind, name):
        marks = marks_of(self.state, self.notes)
        new = Row(kind, name, {}, added_as=f"new-{next(_IDS)}")
        return marks.target(next((row for row in marks.rows(kind) if row.name == name), new))

    def do(self, correction, **fields):
        self.made.append(correction(id=str(next(_IDS)), **fields))
        return self

    def move(self, answer, name):
        return self.do(fix.Regrouped, answer=answer, target=name and self.target("position", name))

    def rename(self, kind, name, label):
        return self.do(fix.Renamed, target=self.target(kind, name), label=label)

    def merge(self, kind, name, into):
        return self.do(fix.Merged, target=self.target(kind, name), into=self.target(kind, into))

    def mark(self, name, answer, stance="for"):
        return self.do(fix.Marked, target=self.target("idea", name), answer=answer, stance=stance, span=(0, 5))

    def positions(self):
        held = {each.label: [*each.held_by, *filter(None, [each.final])] for each in self.reading.positions}
        return {label: [quote.key for quote in quotes] for label, quotes in held.items()}

    def ideas(self):
        return {
            each.text: ({agent: role for agent, (role, _) in each.roles.items()}, each.fate)
            for each in self.reading.ideas
        }

    def record(self):
        return reading_record(self.state, self.reading)


def read_again(relabel=str.upper, **changes):
    """A second reading, with other labels and its ideas in another order."""
    last = len(NOTES.ideas) - 1
    notes = [
        note.model_copy(update={"points": [each.model_copy(update={"idea": last - each.idea}) for each in note.points]})
        for note in NOTES.notes
    ]
    labels = {"positions": tuple(map(relabel, NOTES.positions)), "ideas": tuple(map(relabel, NOTES.ideas[::-1]))}
    return NOTES.model_copy(update=labels | {"notes": notes} | changes)


@pytest.fixture
def store():
    with Store() as opened:
        add_with_notes(opened, TABLE.log, NOTES)
        yield opened


def test_positions_are_renamed_regrouped_and_merged():
    person = Person().rename("position", "Second shop", "Expand").move(CEDAR, "Wait").move(THE_FINAL, None)
    assert person.positions() == {"Expand (corrected)": [ASH], "Wholesale": [BIRCH, ASH_2], "Wait (corrected)": [CEDAR]}
    assert person.reading.regrouped == {CEDAR, THE_FINAL}
    assert person.merge("position", "Expand", "Wholesale").positions()["Wholesale (corrected)"] == [ASH, BIRCH, ASH_2]
    assert [each.text for each in person.record().corrections] == [
        "Renamed “Second shop” to “Expand”.",
        "Moved Cedar's first answer from “Stay put” to “Wait”.",
        "Marked the position of the final answer as not known.",
        "Merged “Expand” into “Wholesale”.",
    ]


def test_credit_follows_from_the_corrected_marks():
    assert Person().ideas()["Idle ovens"] == ({"birch": "raised", "ash": "took up"}, "kept")
    person = (
        Person().mark("Idle ovens", BIRCH, None).mark("A van", CEDAR).mark("Cafés", ASH).mark("Cafés", ASH_2, "against")
    )
    person.do(fix.Removed, target=person.target("idea", "A shopfront advertises"))
    assert person.ideas() == {
        "Idle ovens (corrected)": ({"ash": "raised"}, "kept"),
        "Leases bind": ({"cedar": "raised"}, "kept"),
        "A van (corrected)": ({"cedar": "raised"}, "kept"),
        "Cafés (corrected)": ({"ash": "raised"}, "left out"),
    }
    assert person.merge("idea", "Leases bind", "Idle ovens").ideas()["Idle ovens (corrected)"][0] == {
        "cedar": "raised",
        "ash": "took up",
    }
    van = next(each for each in person.record().ideas if each.text.startswith("A van"))
    assert van.corrected and [each.corrected for each in van.mentions] == [True]


def test_a_person_gives_an_idea_its_source_or_gives_it_back_to_an_agent():
    person = Person()
    person.do(fix.Sourced, target=person.target("idea", "Leases bind"), source="prompt")
    record = person.record()
    assert [(each.source, each.raised_by) for each in record.ideas if each.corrected] == [("prompt", [])]
    assert record.added == ["A van"]
    person.do(fix.Sourced, target=person.target("idea", "Leases bind"), source="agent")
    assert person.ideas()["Leases bind (corrected)"][0] == {"cedar": "raised"}


def test_undoing_one_correction_leaves_the_others_on_what_they_were_about():
    person = Person().move(ASH, "Stay put").rename("position", "Stay put", "Wait")
    del person.made[0]
    assert person.positions()["Wait (corrected)"] == [CEDAR]
    assert person.positions()["Second shop"] == [ASH]


def test_a_new_position_with_a_name_that_was_given_up_is_another_position():
    person = Person().rename("position", "Wholesale", "Cafés").move(CEDAR, "Wholesale")
    assert person.positions()["Wholesale (corrected)"] == [CEDAR]


def test_a_correction_to_an_idea_that_was_merged_away_does_not_reach_the_other():
    stale = Person().target("idea", "A van")
    person = Person().merge("idea", "A van", "Idle ovens").do(fix.Removed, target=stale)
    assert "Idle ovens (corrected)" in person.ideas()
    assert [each.applies for each in person.reading.corrections] == [True, False]


def test_a_persons_grouping_is_put_down_to_neither_an_analyst_nor_a_rule():
    record = Person(None).move(ASH, "Shop").move(BIRCH, "Wholesale").move(ASH_2, "Wholesale").record()
    said = {each.kind: f"{each.headline} {each.detail}" for each in record.findings}
    assert record.analyst is None and said["corrections"].startswith("A person made three corrections.")
    assert "no model" not in said["analyst"] and "Read by" not in said["analyst"]
    assert all(each.corrected and each.label.endswith("(corrected)") for each in record.positions)


@pytest.mark.parametrize("relabel", [str.upper, "Now {}".format])
def test_corrections_find_the_same_things_in_a_second_reading(relabel):
    person = Person().rename("idea", "Idle ovens", "Spare heat").rename("position", "Wholesale", "Cafés")
    person.move(CEDAR, "Cafés").analysts = read_again(relabel)
    assert person.ideas()["Spare heat (corrected)"] == Person().ideas()["Idle ovens"]
    assert person.positions()["Cafés (corrected)"] == [BIRCH, CEDAR, ASH_2, THE_FINAL]


def test_a_correction_that_a_second_reading_has_no_place_for_is_told_of():
    person = Person().rename("idea", "A van", "A lorry").rename("idea", "Idle ovens", "Spare heat")
    person.analysts = read_again("Now {}".format)  # one sentence in common does not show that it is the same idea
    record = person.record()
    assert "Now A van" in person.ideas() and [each.applies for each in record.corrections] == [False, True]
    headline = next(each.headline for each in record.findings if each.kind == "corrections")
    assert headline == "A person made two corrections, of which one no longer applies."


def test_an_analyst_that_reads_after_a_person_has_grouped_invents_no_change_of_position():
    person = Person(None).move(ASH, "Shop").move(BIRCH, "Cafés")
    person.analysts = NOTES
    assert person.positions()["Cafés (corrected)"] == [BIRCH, ASH_2, THE_FINAL]
    split = Person().move(ASH_2, "Both")
    split.analysts = read_again("Now {}".format)
    assert split.positions()["Both (corrected)"] == [ASH_2]


def test_a_comparison_of_final_answers_is_corrected_alike():
    other = replace(market.table().state, start=STATE.start.model_copy(update={"run_id": "other"}))
    runs = ComparedRuns([STATE, other], {"table": "Team A", "other": "Team B"})
    marks = marks_of_finals(runs.states, None)
    same, idea = (marks.target(Row(kind, "Trade", {}, added_as="new")) for kind in ("position", "idea"))
    made = [fix.Regrouped(id=key[0], target=same, answer=key) for key in marks.texts]
    made.append(fix.Marked(id="idea", target=idea, answer=("table", 1), stance="for", span=(0, 5)))
    found = comparison_findings(replace(runs, notes=with_corrections(None, made)))
    assert plain(found["conclusions"].headline) == "Both reached the same conclusion."
    assert [each.text for each in found["ideas"].facts] == ["Trade (corrected)"]
    assert plain(found["analyst"].text).startswith(
        "No analyst has read the final answers together. A person made three corrections. Put Team A's answer under"
    )


def test_an_analyst_that_writes_its_notes_leaves_the_corrections(store):
    stored, made = StoredReading(store, "table"), Person().rename("idea", "A van", "A lorry").made
    stored.correct(made)
    stored.back_up()
    stored.keep(notes_on(store, "table").model_copy(update={"corrections": ()}))
    stored.forget()
    assert notes_on(store, "table").corrections == tuple(made)
    assert massgen_core.explain("table", no_analyst=True).corrections[0].applies is False


def test_writers_in_several_processes_lose_nothing_and_a_repeat_counts_once(store):
    made = [Person().rename("idea", "A van", f"Name {number}").made for number in range(12)]

    def correct(corrections):
        with Store() as own:
            StoredReading(own, "table").correct(corrections)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(correct, made * 2))
    assert sorted(each.id for each in notes_on(store, "table").corrections) == sorted(each.id for (each,) in made)


def test_damaged_corrections_are_reported_and_not_written_over(store):
    derived.keep(store, "table", "corrections", 1, '[{"type": "from a newer release"}]')
    with pytest.raises(StoreError, match="left as they are"):
        StoredReading(store, "table").correct(Person().move(ASH, None).made)
    assert "newer release" in derived.kept(store, "table", "corrections", 1)


def test_a_what_if_keeps_the_corrections_to_the_steps_that_it_reuses(store):
    person = Person().rename("idea", "Idle ovens", "Spare heat").move(CEDAR, "Wait").mark("Cafés", ASH)
    person.move(ASH_2, "Both").rename("position", "Both", "Either").rename("idea", "A van", "A lorry")
    StoredReading(store, "table").correct(person.made)
    branch = prepare_branch(store, STATE, WhatIf(1, note="Rents fell."), {"OPENAI_API_KEY": "sk-test"})
    assert [each.id for each in notes_on(store, branch.run_id).corrections] == [each.id for each in person.made[:3]]
    assert notes_on(store, "table").corrections == tuple(person.made)
    went_on = reading_of(STATE, with_corrections(NOTES, notes_on(store, branch.run_id).corrections))
    assert next(each.fate for each in went_on.ideas if each.name == "Cafés") == "unknown"  # nobody looked for it there


@pytest.mark.parametrize("notes", [NOTES, None])
def test_corrections_travel_in_the_portable_run_and_join_those_of_a_copy(tmp_path, notes):
    theirs, mine = Person(notes).move(ASH, "Shop").mark("Cafés", CEDAR), Person(notes).move(CEDAR, "Wait")
    with Store(tmp_path / "theirs") as there, Store(tmp_path / "mine") as here:
        add_with_notes(there, TABLE.log, theirs.notes)
        file = to_portable(there, "table").encode()
        import_upload(here, "run.json", file)
        assert reading_of(STATE, notes_on(here, "table")) == theirs.reading
        StoredReading(here, "table").correct(mine.made)
        import_upload(here, "run.json", file)
        assert notes_on(here, "table").corrections == (*theirs.made, *mine.made)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": ["ash", 7]}, "correction 1: the run has no such answer"),
        ({"span": [3, 10**9]}, "correction 1: the run has no such answer or sentence"),
        ({"type": "renamed", "label": "x" * 10**6}, "at most 120 characters"),
        ({"type": "teleported"}, "not known to this release"),
    ],
)
def test_a_file_with_a_bad_correction_is_refused(store, tmp_path, change, message):
    StoredReading(store, "table").correct(Person().mark("A van", ASH).made)
    data = json.loads(to_portable(store, "table"))
    data["corrections"][0] |= change
    with Store(tmp_path / "other") as other:
        with pytest.raises(InputError, match=message):
            import_upload(other, "run.json", json.dumps(data).encode())
        assert not other.exists("table")
