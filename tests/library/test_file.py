import json
from pathlib import Path

import pytest

from massgen_core.errors import InputError
from massgen_core.findings.overview import findings_of
from massgen_core.reports.drafts import Draft, PassageText, change_draft, draft_for, drafts
from massgen_core.reports.library.collection import (
    MOST_ITEMS,
    ChangeItem,
    Collection,
    ComparisonItem,
    LiveSlot,
    OwnSlide,
    RunItem,
    StudyItem,
    change_collection,
    collection_with_id,
    collections,
)
from massgen_core.reports.library.portable import import_collection, to_file
from massgen_core.reports.talks.edits import Edits, SlideEdit
from massgen_core.reports.talks.makers import edits_of
from massgen_core.store import talks
from massgen_core.store.runs import Store
from massgen_core.studies.editions import latest_edition
from massgen_core.studies.orders import stored_plan
from massgen_core.transfer.imports import import_upload
from tests.support import tickets
from tests.support.library import private_run
from tests.support.processes import massgen

FROZEN = Path(__file__).parents[1] / "fixtures" / "collection-v1.json"


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


@pytest.fixture
def other(tmp_path):
    with Store(tmp_path / "other") as opened:
        yield opened


def retitle(store, ids, title):
    edits = Edits(slides={"vote": SlideEdit(title=title)})
    talks.change_edits(store, talks.talk_id(ids), lambda _: edits.model_dump_json())


def edited_collection(store, study=None):
    private_run(store), private_run(store, "second")
    Draft(id="case-1", run="private", texts={"summary": PassageText(markdown="Mine.")}, study=study).save(store)
    Draft(id="case-2", baseline="private", run="second", title="Twice").save(store)
    retitle(store, ["private"], "A close vote")
    items = [
        OwnSlide(title="Welcome", text="- One"),
        RunItem(run="private", label="A decision"),
        ComparisonItem(runs=("second", "private")),
        ChangeItem(draft="case-2"),
        LiveSlot(rehearsal="second", on_stage="elsewhere"),
        *([StudyItem(study=study)] if study else []),
    ]
    collection = Collection(id="collection-a", title="Mills", items=items)
    collection.save(store)
    return collection


def test_a_collection_arrives_with_its_runs_its_study_and_its_edits(server, store, other):
    found = tickets.studied(server, tickets.alone(server, "medium", "small"), tickets.QUESTIONS[:6])
    collection = edited_collection(store, found.id)
    retitle(store, [found.id], "Use it")
    content = to_file(store, collection).encode()
    assert str(store.home).encode() not in content
    for _ in range(2):
        arrived = import_collection(other, "mills.json", content)
    assert (collections(other), arrived.kept) == ([arrived.collection], 0)
    assert arrived.collection.items[:4] == collection.items[:4] and arrived.collection.items[4].on_stage is None
    shared, draft = arrived.collection.items[-1].study, draft_for(other, "private")
    assert (draft.texts["summary"].markdown, draft.study, draft.outdated("summary")) == ("Mine.", shared, "")
    assert [edits_of(other, [each]).slides["vote"].title for each in ("private", shared)] == ["A close vote", "Use it"]
    assert (findings_of(other, shared).verdict, findings_of(other, shared).tallies) == (found.verdict, found.tallies)
    assert "assumed" not in " ".join(findings_of(other, shared).caveats)
    assert other.state("private").inquiries.interviews and {run.id for run in other.summaries()} == {
        "private",
        "second",
    }
    with pytest.raises(InputError, match="is a recording"):
        latest_edition(other, shared)
    assert import_collection(store, "mills.json", content).kept == 0


def test_an_imported_study_cannot_start_a_program_or_send_a_key_elsewhere(server, store, other):
    found = tickets.studied(server, tickets.alone(server, "medium", "small"), tickets.QUESTIONS[:2])
    file = json.loads(to_file(store, Collection(title="One", items=[StudyItem(study=found.id)])))
    [(shared, study)] = file["studies"].items()
    backend = study["plan"]["mixes"][0]["team"]["agents"][0]["backend"]
    backend |= {"api_key_env": "OPENAI_API_KEY", "mcp_servers": [{"name": "x", "command": "true"}]}
    import_collection(other, "one.json", json.dumps(file).encode())
    arrived = stored_plan(other, shared).mixes[0].team.agents[0].backend
    assert (arrived.api_key_env, arrived.mcp_servers) == (None, ())


def test_an_import_replaces_nothing_that_was_changed_here_and_says_so(store):
    content = to_file(store, edited_collection(store)).encode()
    change_draft(store, "case-1", lambda draft: setattr(draft, "title", "Newer"))
    retitle(store, ["private"], "Newer")
    change_collection(store, "collection-a", lambda collection: collection.items.pop())
    arrived = import_collection(store, "mills.json", content)
    assert arrived.kept == 2 and "edits of your own" in arrived.sentence
    assert draft_for(store, "private").title == edits_of(store, ["private"]).slides["vote"].title == "Newer"
    assert sorted(len(each.items) for each in collections(store)) == [4, 5] and len(drafts(store)) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(version=2), "newer release"),
        (lambda file: file.update(version="2"), "version"),
        (lambda file: file.update(format="other"), "not a collection's file"),
        (lambda file: file["collection"].pop("title"), "title"),
        (lambda file: file["collection"]["items"].append(file["collection"]["items"][0]), "same key"),
        (lambda file: file["runs"][1]["events"].pop(0), "mills.json"),
        (lambda file: file["talks"].update(mine={}), "belong to nothing"),
    ],
)
def test_a_damaged_file_is_refused_whole(damage, message, store, other):
    file = json.loads(to_file(store, edited_collection(store)))
    damage(file)
    with pytest.raises(InputError, match=message):
        import_collection(other, "mills.json", json.dumps(file).encode())
    assert (other.summaries(), drafts(other), collections(other)) == ([], [], [])


def test_a_file_of_version_1_opens_whole(other):
    collection = import_collection(other, FROZEN.name, FROZEN.read_bytes()).collection
    assert [item.kind for item in collection.items] == ["slide", "run", "comparison", "change", "live", "study"]
    assert draft_for(other, "private").texts["summary"].markdown == "Mine."
    assert edits_of(other, ["private"]).slides["vote"].title == "A close vote"
    assert findings_of(other, collection.items[-1].study).runs == 4


def test_a_file_that_a_formatter_has_sorted_is_still_a_collection(store):
    Path("sorted.json").write_text(json.dumps(json.loads(FROZEN.read_bytes()), indent=2, sort_keys=True))
    assert "Imported “Mills”" in massgen("import", "sorted.json").stderr
    assert [each.title for each in collections(store)] == ["Mills"]


def test_the_commands_export_and_import_it_and_runs_points_to_the_library(store, other, monkeypatch):
    assert massgen("export", "collection-examples", "-o", "all.json").returncode == 0
    with pytest.raises(InputError, match="Import it in the Library"):
        import_upload(store, "all.json", Path("all.json").read_bytes())
    monkeypatch.setenv("MASSGEN_HOME", str(other.home))
    done = massgen("import", "all.json")
    assert "collection-examples" in done.stderr and len(done.stdout.splitlines()) == 6
    assert collections(other) == [collection_with_id(store, "collection-examples")]


def test_a_collection_holds_each_thing_once_and_refuses_too_many(store):
    def fill(collection):
        for number in range(MOST_ITEMS):
            collection.add(RunItem(run=str(number)))
            collection.add(LiveSlot(rehearsal=str(number)))

    Collection(id="collection-a", title="Many").save(store)
    assert len(change_collection(store, "collection-a", fill).items) == MOST_ITEMS
    with pytest.raises(InputError, match="can hold 100"):
        change_collection(store, "collection-a", lambda collection: collection.add(RunItem(run="more")))
    assert len(collection_with_id(store, "collection-a").items) == MOST_ITEMS
