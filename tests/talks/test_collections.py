"""A collection as one talk: its sections, where its edits are kept, and what a live slot keeps of its rehearsal."""

from dataclasses import replace

import pytest
from pptx import Presentation

from dashboard import services
from dashboard.live import talk_collection, talk_slot, talk_source
from dashboard.live.followers import Follower
from dashboard.live.talk_collection import CollectionSource
from dashboard.live.talk_slot import SlotRequest
from massgen_core import export, run
from massgen_core.config import consent
from massgen_core.errors import InputError
from massgen_core.reports.drafts import Draft
from massgen_core.reports.library.collection import (
    ChangeItem,
    Collection,
    ComparisonItem,
    LiveSlot,
    OwnSlide,
    RunItem,
    StudyItem,
    change_collection,
    collection_with_id,
)
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks import makers
from massgen_core.reports.talks.as_video import shots_of
from massgen_core.reports.talks.edits import OPENING, Add, Edits, Move, OverwriteError, Requote, Reword, Show, Undo
from massgen_core.reports.talks.introduction import opening_slides
from massgen_core.reports.talks.makers import carry_over, edits_of, handout
from massgen_core.reports.talks.of_collection import RECORDING
from massgen_core.store.runs import Store
from massgen_core.transfer.recordings import recordings
from tests.support import bakery, hard_runs, takeover
from tests.tools.test_writes import SEND, sending, team_of

ID = "collection-demo"


@pytest.fixture
def store(monkeypatch):
    with Store() as opened:
        monkeypatch.setattr(services, "store", lambda: opened)
        monkeypatch.setattr(talk_source, "_SOURCES", {})
        monkeypatch.setattr(talk_source, "follower", Follower)  # or it would keep another test's run
        monkeypatch.setattr(talk_collection, "_OFF_SCREEN_S", 0)
        for name in ("bakery", "bakery2"):
            opened.add(hard_runs.entries_of(bakery.table(), name))
        opened.add(hard_runs.entries_of(takeover.with_the_note(), "takeover"))
        opened.add(hard_runs.entries_of(hard_runs.ten_agents(), "ten"))
        yield opened


def gather(store, *items, introduction="Three cases."):
    Collection(id=ID, title="Our agents", introduction=introduction, items=list(items)).save(store)
    return CollectionSource(ID)


def shown(source, **view):
    return {key: slide for section in source.sections(**view) for key, slide in section.shown.items()}


def listed(source):
    return [key for section in source.sections(is_editing=True) for key in section.slides]


def own_talk(store, *ids):
    return {slide.key: slide for slide in handout(store, ids).slides}


def test_every_kind_of_item_has_its_own_talk_after_the_title_on_stage_and_in_powerpoint(store, tmp_path):
    Draft(id="case-1", baseline="bakery", run="takeover").save(store)
    source = gather(
        store,
        OwnSlide(key="own", title="Why", text="- Because"),
        RunItem(key="run", label="A story", run=next(iter(recordings()))),
        ComparisonItem(key="two", runs=("bakery", "bakery2")),
        ChangeItem(key="change", draft="case-1"),
        StudyItem(key="study", study="support"),
    )
    slides = shown(source)
    assert list(dict.fromkeys(key.split("/")[0] for key in slides)) == [
        "opening",
        "own",
        "run",
        "two",
        "change",
        "study",
    ]
    assert (slides["opening"].title, slides["opening"].prose.markdown) == ("Our agents", "Three cases.")
    assert slides["run/question"].lead.startswith("A story · ")
    assert [slide for key, slide in slides.items() if key.startswith("study/")] == handout(store, ["support"]).slides
    export(ID, tmp_path / "talk.pptx")
    titles = [slide.shapes.title.text for slide in Presentation(tmp_path / "talk.pptx").slides]
    assert titles == [slide.title for slide in slides.values()]


def test_the_recorded_study_has_a_talk_before_it_has_been_opened(store):
    assert shown(talk_collection.talk_source(["support"]))


def test_the_introduction_stays_text(store):
    opening = shown(gather(store, introduction="<b>One</b> *two*\n" + "word " * 200))["opening"]
    assert opening.prose.markdown.startswith(r"&lt;b&gt;One&lt;/b&gt; \*two\*")


@pytest.mark.parametrize("blind", [False, True])
def test_the_room_hears_once_how_the_agents_work_and_meets_each_team_once(store, blind):
    runs = {"a": "bakery", "b": "bakery2", "c": "ten"}
    source = gather(store, *(RunItem(key=key, run=run) for key, run in runs.items()))
    slides = shown(source, blind=blind)
    method = next(slide for slide in source.sections()[1].made.slides if slide.key == "method").lead
    assert [key[0] for key, slide in slides.items() if method in slide.lead] == ["a"]
    assert [key for key in slides if key.endswith("/team")] == ([] if blind else ["a/team", "c/team"])
    source.amend(Show(slide="b/team", shown=True))
    assert "b/team" in shown(source)


def test_edits_go_both_ways_between_a_runs_own_talk_and_the_collection(store):
    source = gather(store, RunItem(key="a", run="bakery"), RunItem(key="b", run="takeover"))
    talk_collection.talk_source(["takeover"]).amend(Reword(slide="vote", field="title", text="From its own talk"))
    after_the_question = listed(source).index("b/question") + 1
    for change in (
        Reword(slide="a/vote", field="title", text="From the collection"),
        Move(slide="b/summary", to=after_the_question),
        Add(slide="own-1", to=after_the_question),
        Add(slide="own-1", to=after_the_question),
        Reword(slide="opening", field="notes", text="Say hello."),
    ):
        source.amend(change)
    assert shown(source)["b/vote"].title == "From its own talk"
    assert own_talk(store, "bakery")["vote"].title == "From the collection"
    assert list(own_talk(store, "takeover"))[:3] == ["question", "own-1", "summary"]
    assert list(edits_of(store, [ID]).slides) == ["opening"]
    with pytest.raises(InputError, match="stays with its run"):
        source.amend(Move(slide="b/summary", to=2))


def test_an_own_slide_is_added_changed_moved_and_removed_in_the_collection(store):
    source = gather(store, RunItem(key="a", run="bakery"), RunItem(key="b", run="takeover"))
    for change in (
        Add(slide="own-x", to=1),
        Add(slide="own-x", to=1),
        Reword(slide="x/own-x", field="title", text="Agenda"),
        Reword(slide="x/own-x", field="text", text="- Bread"),
        Reword(slide="x/own-x", field="notes", text="Be brief."),
        Move(slide="x/own-x", to=2),
    ):
        source.amend(change)
    assert collection_with_id(store, ID).items[1] == OwnSlide(key="x", title="Agenda", text="- Bread")
    assert shown(source)["x/own-x"].notes == "Be brief."

    change_collection(store, ID, lambda collection: setattr(collection.item("x"), "text", "- Cake"))
    with pytest.raises(OverwriteError):
        source.amend(Reword(slide="x/own-x", field="text", text="- Buns", seen={"text": "- Bread"}))
    assert shown(source)["x/own-x"].prose.markdown == "- Cake"
    source.amend(Undo(slide="x/own-x"))
    assert [item.key for item in collection_with_id(store, ID).items] == ["a", "b"]
    assert edits_of(store, [ID]) == Edits()


def test_what_has_been_deleted_is_skipped_and_said_so(store):
    source = gather(
        store,
        RunItem(key="a", run="bakery"),
        StudyItem(key="s", study="gone"),
        ChangeItem(key="c", draft="case-gone"),
        LiveSlot(key="l", rehearsal="gone"),
        RunItem(key="b", run="takeover"),
    )
    assert "a/vote" in shown(source)
    store.delete("bakery")
    assert {key.split("/")[0] for key in shown(source)} == {"opening", "b"}
    assert [section.key for section in source.sections(is_editing=True) if section.trouble] == list("ascl")
    file = handout(store, [ID])
    assert [slide.key for slide in file.slides] == list(shown(source)) and file.warning.count("is left out") == 4


def test_hidden_names_are_kept_out_of_the_authors_slides_until_their_run_has_told_them(store):
    before, after = (OwnSlide(key=key, title="Watch Ash") for key in "xy")
    item = RunItem(key="a", run="bakery", label="Ash's turn")
    slides = shown(gather(store, before, item, after, introduction="Ash bakes."), blind=True)
    assert [key for key, slide in slides.items() if "Ash" in repr(slide)] == ["a/names", "y/own-y"]


def test_turning_a_slide_makes_no_item_again_and_looks_only_at_the_one_on_the_screen(store, monkeypatch):
    for number in range(20):
        store.add(hard_runs.entries_of(bakery.table(), f"run{number}"))
    source = gather(store, *(RunItem(key=f"k{number}", run=f"run{number}") for number in range(20)))
    first = source.sections()
    monkeypatch.setattr(makers, "run_talk", None)
    assert source.sections(on_screen="k3/vote") is first
    monkeypatch.setattr(talk_collection, "_OFF_SCREEN_S", float("inf"))
    read, edits_of = [], makers.edits_of
    monkeypatch.setattr(makers, "edits_of", lambda store, ids: read.append(ids) or edits_of(store, ids))
    assert source.sections(on_screen="k4/vote") is first and read == [[ID], ["run4"]]


def rehearse(source):
    """Prepares the slides of the live slot `l`, as an author would who has seen its rehearsal."""
    keys = listed(source)
    for change in (
        Add(slide="own-after", to=keys.index("l/vote") + 1),
        Add(slide="own-before", to=keys.index("l/first-answers")),
        Show(slide="l/changes", shown=False),
        Reword(slide="l/question", field="title", text="Today's question"),
        Reword(slide="l/answer", field="title", text="They chose wholesale"),
        Reword(slide="l/answer", field="lead", text="No second shop."),
        Reword(slide="l/answer", field="notes", text="Ask who bakes."),
        Requote(slide="l/answer", quotation="final", span=(3, 9)),
    ):
        source.amend(change)


def put_on_stage(store, **fields):
    def change(collection):
        collection.items[0] = collection.items[0].model_copy(update=fields)

    change_collection(store, ID, change)


def test_a_slot_gives_nothing_of_its_rehearsal_away_before_it_is_started(store):
    source = gather(store, LiveSlot(key="l", rehearsal="bakery"))
    rehearse(source)
    slides = shown(source)
    assert list(slides) == ["opening", "l/question", "l/team", "l/own-before", "l/live", "l/own-after"]
    assert "wholesale" not in repr(slides).lower() and not slides["l/question"].source


def test_the_live_run_keeps_the_prepared_slides_but_no_words_or_quotations_of_the_rehearsals_result(store):
    source = gather(store, LiveSlot(key="l", rehearsal="bakery"))
    rehearse(source)
    prepared, plain = shown(source, is_editing=True), own_talk(store, "bakery2")
    carry_over(store, "bakery", "bakery2")  # its findings read the same, and that proves nothing of its answer
    put_on_stage(store, on_stage="bakery2")
    slides = shown(source)
    assert list(slides) == list(prepared) and "l/changes" not in slides
    assert slides["l/question"].title == "Today's question"
    assert replace(slides["l/answer"], notes="") == replace(plain["answer"], notes="")
    assert slides["l/answer"].notes == "Written for an earlier run, whose result may differ:\nAsk who bakes."
    assert source.sections()[1].resumes_at == "l/first-answers"


def test_the_slides_that_hold_for_any_run_are_all_of_those_that_open_it(store):
    assert {slide.key for slide in opening_slides(ReportedRun(store.state("bakery"), None))} <= set(OPENING)


def test_a_failed_run_says_so_and_a_file_has_the_rehearsal_marked_on_every_slide(store):
    store.add(hard_runs.entries_of(hard_runs.tables()["failed"], "failed"))
    source = gather(store, LiveSlot(key="l", rehearsal="bakery", on_stage="failed"))
    assert (source.sections()[1].slot, list(shown(source))[-1]) == ("failed", "l/live")
    _, *slides = handout(store, [ID]).slides
    assert len(slides) == len(own_talk(store, "bakery")) and all(RECORDING in slide.source for slide in slides)
    put_on_stage(store, on_stage="bakery2")
    assert RECORDING not in repr(handout(store, [ID]))


def test_who_was_who_stays_last_wherever_the_summary_goes(store):
    source = talk_collection.talk_source(["bakery"])
    source.amend(Move(slide="summary", to=1))
    keys = list(shown(source, blind=True))
    assert (keys[1], keys[-1]) == ("summary", "names")


def test_a_video_has_about_a_minute_for_each_item(store):
    gather(store, RunItem(key="a", run="bakery"), RunItem(key="b", run="takeover"), RunItem(key="c", run="ten"))
    assert 150 < sum(shot.seconds for shot in shots_of(handout(store, [ID]).slides)) < 200


def test_a_run_that_wrote_is_started_only_once_confirmed_and_never_without_consent_to_its_tools(
    store, server, monkeypatch
):
    server.script, launched = sending(SEND), []
    gather(store, LiveSlot(key="l", rehearsal=run("Send it.", team_of(server), allow_tools=True).id))
    monkeypatch.setattr(services.ENGINE, "launch", launched.append)
    start = SlotRequest(kind="slot", item="l", action="start")
    confirmed = start.model_copy(update={"is_confirmed": True})
    [caution] = talk_slot.carry_out(start, ID)
    assert "unmarked, which can change things" in caution and not launched
    assert talk_slot.carry_out(confirmed, ID) == [] and len(launched) == 1

    put_on_stage(store, on_stage=None)
    consent._file().unlink()
    assert "need your consent: “trial”" in talk_slot.obstacle(ID, "l")
    with pytest.raises(InputError, match="need your consent"):
        talk_slot.carry_out(confirmed, ID)
    assert len(launched) == 1 and collection_with_id(store, ID).item("l").on_stage is None
