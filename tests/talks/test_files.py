import subprocess
import sys
from io import BytesIO
from itertools import combinations
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import load_workbook
from pptx import Presentation

from massgen_core.errors import InputError
from massgen_core.reports.talks.as_video import find_ffmpeg, shots_of
from massgen_core.reports.talks.makers import handout
from massgen_core.reports.talks.powerpoint.deck import to_pptx
from massgen_core.store.readings import add_with_notes
from massgen_core.store.runs import Store
from massgen_core.store.talks import record_poll_vote
from tests.support import bakery, hard_runs, quiz
from tests.support.processes import massgen
from tests.support.table import Table

TABLES = hard_runs.tables()


def talk_on(name):
    table = TABLES[name]
    with Store() as store:
        add_with_notes(
            store, hard_runs.entries_of(table, name), bakery.notes(table.state) if name == "bakery" else None
        )
        record_poll_vote(store, name, "viewer", next(iter(table.state.names)))
        return handout(store, [name])


def deck_on(name):
    talk = talk_on(name)
    deck = Presentation(BytesIO(to_pptx("", talk.slides)))
    return {slide.key: native for slide, native in zip(talk.slides, deck.slides, strict=True)}


def chart_on(slide):
    return next(shape.chart for shape in slide.shapes if shape.has_chart)


def test_the_command_writes_a_wide_deck_of_placeholders_and_native_charts_with_no_browser():
    titles = [slide.title for slide in talk_on("bakery").slides]
    assert massgen("export", "bakery", "-o", "Talk.PPTX").returncode == 0
    deck = Presentation("Talk.PPTX")
    assert deck.slide_width * 9 == deck.slide_height * 16
    assert [slide.shapes.title.text for slide in deck.slides] == titles
    assert "The room chose Ash; the agents chose Birch" in titles and "Which answer would you choose?" not in titles
    assert all(shape.is_placeholder for slide in deck.slides for shape in slide.shapes)
    assert all(slide.notes_slide.notes_text_frame.text for slide in deck.slides)
    votes = chart_on(deck.slides[titles.index("Birch won 2–1 with its first answer")]).plots[0]
    assert dict(zip(votes.categories, votes.series[0].values, strict=True)) == {"Birch": 2, "Cedar": 1, "Ash": 0}
    ideas = next(shape.table for shape in deck.slides[-2].shapes if shape.has_table)
    assert [cell.text for cell in ideas.rows[1].cells] == ["Leases bind", "Cedar", "Added"]


def test_a_deck_lists_its_notes_master_where_the_schema_has_it():
    deck = Presentation(BytesIO(to_pptx("", talk_on("bakery").slides)))
    order = [child.tag.rpartition("}")[2] for child in deck.element]
    assert order[:4] == ["sldMasterIdLst", "notesMasterIdLst", "sldIdLst", "sldSz"]
    (listed,) = deck.element.xpath("p:notesMasterIdLst/p:notesMasterId/@r:id")
    assert deck.part.related_part(listed) is deck.slides[0].notes_slide.part.notes_master.part


@pytest.mark.parametrize("name", TABLES)
def test_every_shape_is_on_its_slide_clear_of_the_others_and_not_empty(name):
    for slide in deck_on(name).values():
        boxes = [(each.left, each.top, each.left + each.width, each.top + each.height) for each in slide.shapes]
        assert all(min(box) >= 0 and box[2] <= 12_192_000 and box[3] <= 6_858_000 for box in boxes)
        for one, other in combinations(boxes, 2):
            assert min(one[2], other[2]) <= max(one[0], other[0]) or min(one[3], other[3]) <= max(one[1], other[1])
        for shape in slide.shapes:
            assert shape.text_frame.text.strip() if shape.has_text_frame else shape.element.xpath(".//p:cNvPr/@descr")


def test_a_long_answer_is_quoted_in_part_with_a_native_table_and_is_whole_in_the_notes():
    answer = deck_on("table")["answer"]
    table = next(shape.table for shape in answer.shapes if shape.has_table)
    assert table.cell(1, 0).text == "101.25"
    assert hard_runs.WIDE_TABLE in answer.notes_slide.notes_text_frame.text


def test_text_stays_text_in_slides_and_in_the_charts_workbooks():
    deck = deck_on("hostile")
    assert deck["question"].shapes.title.text == hard_runs.HOSTILE.replace("\x1b", "\ufffd").replace("\ufffe", "\ufffd")
    sheet = load_workbook(BytesIO(chart_on(deck["vote"]).part.chart_workbook.xlsx_part.blob)).active
    assert (sheet["A3"].value, sheet["A3"].data_type, sheet["B2"].value) == ("=1+1", "s", 2)
    with ZipFile(BytesIO(to_pptx("", talk_on("hostile").slides))) as archive:
        assert not any(b"External" in archive.read(name) for name in archive.namelist() if name.endswith(".rels"))


def test_a_study_has_its_intervals_as_error_bars_and_a_baseline_makes_a_comparison(server):
    server.script = quiz.pupils
    found = quiz.studied([quiz.mix(server.team(name), name) for name in ("good", "odd")], quiz.sums(4))
    assert massgen("export", found.id, "--format", "pptx", "-o", "study.pptx").returncode == 0
    verdict = chart_on(Presentation("study.pptx").slides[2])
    assert verdict.plots[0].series[0].values == (1, 0.5)
    assert verdict._chartSpace.xpath(".//c:errBars/c:minus//c:v/text()") == ["0.4899", "0.35"]
    one, other = (result.run_id for slot, result in found.results.items() if slot.question == 1)
    assert massgen("export", one, "--baseline", other, "-o", "two.pptx").returncode == 0
    assert Presentation("two.pptx").slides[1].shapes.title.text == "Two teams took part"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bakery", "--format", "pptx"], "Add -o talk.pptx"),
        (["bakery", "-o", "nowhere/talk.mp4"], "its folder does not exist"),
        (["nothing", "-o", "talk.pptx"], "There is no run"),
    ],
)
def test_a_bad_command_names_its_cause(arguments, cause):
    talk_on("bakery")
    done = massgen("export", *arguments)
    assert done.returncode == 1 and cause in done.stderr


def test_a_run_that_is_still_going_is_not_exported():
    with Store() as store:
        store.add(Table().log)
        lock = store.claim("table")
        with pytest.raises(InputError, match="still going"):
            handout(store, ["table"])
        store.release(lock)


def test_without_ffmpeg_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(InputError, match="brew install ffmpeg"):
        find_ffmpeg()


@pytest.mark.parametrize("name", TABLES)
def test_a_video_is_about_a_minute_and_its_captions_leave_nothing_of_a_lead_out(name):
    slides = talk_on(name).slides
    shots = shots_of(slides)
    assert 50 <= sum(shot.seconds for shot in shots) <= 70
    for slide in slides:
        assert " ".join(shot.caption for shot in shots if shot.slide is slide) == slide.lead


@pytest.mark.browser
def test_the_video_is_h264_that_can_start_before_it_has_arrived_and_tells_its_progress():
    talk_on("bakery")
    done = massgen("export", "bakery", "--format", "mp4", "-o", "talk.mp4")
    assert done.returncode == 0 and "Drawing the slides" in done.stderr and "Encoding" in done.stderr
    told = subprocess.run(
        [find_ffmpeg(), "-i", "talk.mp4", "-f", "null", "-"], capture_output=True, text=True, check=True
    )
    for fact in ("Duration: 00:01:0", "h264", "yuv420p", "1280x720", "aac"):
        assert fact in told.stderr
    content = Path("talk.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
