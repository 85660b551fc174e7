import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.record import run_record
from massgen_core.errors import StoreError
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.search_record import recommendation_record
from massgen_core.protocol.inbox import waiting_notes
from massgen_core.protocol.seat import open_seats
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.reports.drafts import drafts
from massgen_core.reports.library.collection import collections
from massgen_core.reports.talks.makers import handout
from massgen_core.store.choices import picks_between
from massgen_core.store.derived import derived
from massgen_core.store.inbox import inbox_of
from massgen_core.store.index import Filter
from massgen_core.store.migrations import MIGRATIONS
from massgen_core.store.readings import StoredReading, notes_on
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.store.talks import poll_votes
from massgen_core.studies.estimate import estimate
from massgen_core.studies.orders import stored_plan
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.store.test_index import add
from tests.support.processes import massgen
from tests.support.table import Table

FIXTURES = Path(__file__).parents[1] / "fixtures"


def contains(new, old):
    """Whether `new` says all that `old` did. Records may gain fields."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def restored(version, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.db")) as db:
        db.executescript((FIXTURES / f"store-v{version}.sql").read_text(encoding="utf-8"))
    return Store()


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_store_in_every_released_format_opens_whole(version, home):
    with restored(version, home) as store:
        records = [run_record(store.state(run.id)).model_dump(mode="json") for run in store.summaries()]
    assert contains(records, json.loads((FIXTURES / f"store-v{version}.json").read_bytes()))


def without_warnings(record):
    return {name: value for name, value in record.items() if name != "warnings"}


def as_released(record):
    """What a study's verdict used to say is now its standing."""
    return record | {"verdict": record["standing"]}


def test_a_search_on_halves_and_a_rubric_study_of_format_4_open_whole(home):
    frozen = json.loads((FIXTURES / "store-v4-studies.json").read_bytes())
    with restored("4-studies", home) as store:
        search, rubric = (findings_of(store, frozen[name]["id"]) for name in ("search", "rubric"))
        assert contains(
            study_record(rubric).model_dump(mode="json"),
            without_warnings(frozen["rubric"]) | {"verdict": rubric.verdict},
        )
        assert (rubric.tallies[0].passed, study_record(rubric).judge.passed_exam) == (2, None)
        record = recommendation_record(search).model_dump(mode="json")
        for each in (record, frozen["search"]):
            each["candidates"].sort(key=lambda candidate: candidate["agents"])
        assert contains(record, without_warnings(frozen["search"]) | {"verdict": search.verdict})
        assert search.is_finished and "An earlier release made this search" in " ".join(search.caveats)
        for found in (search, rubric):
            assert "Use " in to_markdown(document_for(store, found.id))


def test_the_studies_drafts_and_choices_of_format_2_open_whole(home):
    frozen = json.loads((FIXTURES / "store-v2-beside-runs.json").read_bytes())
    with restored(2, home) as store:
        records = [study_record(findings_of(store, s["id"])).model_dump(mode="json") for s in frozen["studies"]]
        assert contains(list(map(as_released, records)), list(map(without_warnings, frozen["studies"])))
        assert contains([draft.model_dump() for draft in drafts(store)], frozen["drafts"])
        assert "Agree sooner." in to_markdown(document_for(store, frozen["drafts"][0]["id"]))
        assert picks_between(store, frozen["picks"])[frozenset(frozen["picks"])] == frozen["picks"]
        assert poll_votes(store, frozen["drafts"][0]["run"]) == frozen["room_votes"]
        # The hashes still match, so nothing that was finished would be run again.
        for study in frozen["studies"]:
            plan = stored_plan(store, study["id"])
            assert (plan.id, estimate(store, plan).calls) == (study["id"], (0, 0))


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_the_runs_of_every_format_keep_their_prompts_and_travel_whole(version, home, tmp_path):
    with restored(version, home) as store, Store(tmp_path / "other") as other:
        for run in store.summaries():
            import_upload(other, "run.json", to_portable(store, run.id).encode())
            calls = [[e for e in each.entries(run.id) if hasattr(e.event, "call")] for each in (store, other)]
            assert calls[0] == calls[1]
            assert all(e.event.messages[-1].content for e in calls[0] if e.event.type == "call_started")


def test_the_council_study_of_format_3_needs_no_call_and_keeps_its_derived_results(home):
    with restored(3, home) as store:
        (study,) = Studies(store).rows()
        assert estimate(store, stored_plan(store, study.id)).calls == (0, 0)
        cell = store.summaries(wanted=Filter(kind="cell"))[0]
        assert json.loads(derived(store, cell.id, "shares", 1, pytest.fail))


def test_the_edited_talk_of_format_4_opens_whole(home):
    with restored(4, home) as store:
        slides = {slide.key: slide for slide in handout(store, ["table"]).slides}
    assert list(slides)[:3] == ["own-1", "question", "first-answers"]
    assert (slides["vote"].title, slides["vote"].notes) == ("A close vote", "Pause.")
    assert (slides["own-1"].prose.markdown, slides["answer"].prose.focus) == ("- Welcome", (37, 67))
    assert slides["poll-result"].title == "The room chose Cedar; the agents chose Birch"


def test_what_people_sent_and_asked_in_format_6_opens_whole(home):
    with restored(6, home) as store:
        paused, ended = store.state("paused"), store.state("table")
        assert [note.text for note in waiting_notes(paused, inbox_of(store, "paused"))] == ["Check the lease."]
        assert open_seats(paused) and not open_seats(paused, inbox_of(store, "paused"))
    assert [(each.kind, each.status) for each in ended.inquiries.asked] == [("interview", "done"), ("probe", "done")]
    assert [sum(votes.values()) for votes in ended.inquiries.polls.values()] == [3, 2]


def test_the_collection_of_format_7_opens_whole(home):
    with restored(7, home) as store:
        (collection,) = collections(store)
    assert (collection.title, collection.introduction) == ("Deals", "Three cases.")
    assert [item.kind for item in collection.items] == ["slide", "run", "comparison", "change", "study", "live"]
    assert (collection.items[0].text, collection.items[1].label) == ("- One", "A decision")


def test_a_comparisons_reading_and_its_backup_open_whole(home):
    done = {"analyst": "first", "status": "done", "ideas": ["It saves walking"]}
    with restored(4, home) as store:
        add(store, "!lowest", Table("a").say(a="Oolong"))
        with store.transaction() as db:
            for kind, notes in {"earlier": done, "beside": {"analyst": "second", "status": "reading"}}.items():
                db.execute("INSERT INTO derived VALUES ('!lowest', ?, 1, ?)", (f"{kind} table", json.dumps(notes)))
        notes = notes_on(store, "table", "!lowest")
        assert notes_on(store, "!lowest") is None
    assert (notes.analyst, notes.ideas) == ("first", ("It saves walking",)) and "second did not finish" in notes.trouble


@pytest.mark.parametrize("run_id", ["notes", "reading", "earlier", "beside"])
def test_deleting_a_run_leaves_other_runs_earlier_readings_whatever_its_id(run_id, home):
    first = Notes(analyst="the first", status="done")
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.db")) as db, db:
        db.executescript((FIXTURES / "store-v4.sql").read_text(encoding="utf-8"))
        db.execute("INSERT INTO derived VALUES ('table', 'earlier notes', 1, ?)", (first.model_dump_json(),))
    with Store() as store:
        StoredReading(store, "table").keep(Notes(analyst="the second", status="failed"))
        add(store, run_id, Table("a").say(a="Oolong"))
        assert notes_on(store, "table", run_id) is None
        store.delete(run_id)
        assert notes_on(store, "table").analyst == "the first"


def test_a_store_from_a_newer_release_is_refused_untouched(home):
    Store().close()
    with closing(sqlite3.connect(home / "runs.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (home / "runs.db").read_bytes()
    with pytest.raises(StoreError, match="format 99, from a newer release"):
        Store()
    assert (home / "runs.db").read_bytes() == before


def test_a_damaged_store_gives_a_clear_message_and_is_left_alone(home):
    home.mkdir()
    (home / "runs.db").write_bytes(b"not a database " * 500)
    done = massgen("runs")
    assert done.returncode == 2 and "is damaged, and has been left as it is" in done.stderr
    assert (home / "runs.db").read_bytes() == b"not a database " * 500


def test_a_data_folder_that_cannot_be_made_is_explained(home):
    home.write_text("a file is in the way")
    with pytest.raises(StoreError, match="set MASSGEN_HOME"):
        Store()
