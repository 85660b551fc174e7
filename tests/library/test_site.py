import re
from pathlib import Path

import pytest
from PIL import Image

import massgen_core
from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.library.collection import Collection, ComparisonItem, LiveSlot, OwnSlide, RunItem
from massgen_core.reports.library.private import screened
from massgen_core.reports.library.site import checked_address
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.store.runs import Store
from massgen_core.transfer.masking import Masker
from massgen_core.transfer.recordings import recordings
from tests.support.library import CANARIES, HOSTILE, IN_THE_FILE, KEY, all_that_is_said, private_run
from tests.support.processes import massgen
from tests.support.table import Table

ROBOT, BAKERY = "130a716c5425", "1df0efc7d25c"


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


def published(ids, folder="site", **options):
    with pytest.warns(UserWarning, match="will show no picture"):
        massgen_core.export(ids, folder, format="site", **options)
    return all_that_is_said(folder)


def pages_linked_from(page):
    return re.findall(r'class="mg-case-card" href="([^"]+)"', Path(page).read_text(encoding="utf-8"))


@pytest.mark.browser
def test_the_examples_are_a_site_with_a_page_and_a_picture_for_each_and_plotly_once():
    done = massgen("export", "collection-examples", "--format", "site", "-o", "a/site", "--site-url", "me.github.io/x")
    assert done.returncode == 0 and "Interviews (1): left out, unless you add --include interviews." in done.stderr
    site, pages = Path("a/site"), pages_linked_from("a/site/index.html")
    assert len(set(pages)) == len(recordings()) + 1
    assert [path.name for path in site.rglob("*") if path.stat().st_size > 500_000] == ["plotly.js"]
    for name in ("index.html", *pages):
        page = (site / name).read_text(encoding="utf-8")
        picture = re.search(r'og:image" content="https://me.github.io/x/([^"]+)', page)[1]
        assert Image.open(site / picture).size == (1200, 630) and 'og:description" content="' in page
        assert all(
            (site / each).is_file()
            for each in re.findall(r'<(?:link|script)[^>]* (?:href|src)="(?!data:)([^"]+)', page)
        )


@pytest.mark.parametrize("ticked", [None, *CANARIES])
def test_a_private_part_is_published_only_if_it_is_ticked(ticked, store):
    private_run(store), private_run(store, "second")
    Draft(id="case-1", baseline="private", run="second").save(store)
    items = [RunItem(run="private"), ComparisonItem(runs=("private", "second"))]
    Collection(id="collection-a", title="Mills", items=items).save(store)
    said = published(["collection-a", "case-1"], include=[ticked] if ticked else [])
    for kind, words in CANARIES.items():
        assert {each in said for each in words} == {kind == ticked}, kind
    assert IN_THE_FILE in said
    assert KEY[:12] not in said and str(Path.home()) + "/mill" not in said and "•/mill/lease.txt" in said


def test_what_is_left_out_changes_no_finding_and_gives_nobody_credit(store):
    private_run(store)
    whole = ReportedRun.read(store, "private", "team")
    shown = screened(whole, ["room", "interviews"], Masker([]))
    assert not shown.borrowing.answers["birch", 2].taken  # it quotes the file, as Ash did before
    assert [idea.given is not None for idea in shown.reading.ideas] == [True]
    for kind in ("conclusion", "beginning", "vote", "notes", "teamwork"):
        assert plain(shown.findings[kind].headline) == plain(whole.findings[kind].headline)
    start, end = shown.notes.notes[0].span
    assert shown.state.answers[0].text[start:end] == IN_THE_FILE


def test_a_studys_document_and_an_authors_key_stay_out(store):
    Draft(run=BAKERY, title=f"With {KEY}", texts={"summary": PassageText(markdown=f"See {store.home}/x.")}).save(store)
    said = published(["support", BAKERY])
    assert "policy.md" not in said and KEY.lower()[:14] not in said.lower() and str(store.home) not in said
    assert "policy.md" in published("support", include=["attachments"]) and len(list(Path("site/files").iterdir())) == 1


def test_an_index_has_the_authors_slides_between_its_cards_and_a_live_slots_rehearsal(store):
    slide = OwnSlide(title=HOSTILE, text=f"**Then** {HOSTILE}")
    items = [RunItem(run=ROBOT, label="A story"), slide, LiveSlot(rehearsal=BAKERY, on_stage="gone")]
    Collection(id="collection-a", title=HOSTILE, introduction=HOSTILE, items=items).save(store)
    published("collection-a")
    index = Path("site/index.html").read_text(encoding="utf-8")
    assert index.index("A story") < index.index("<strong>Then</strong>") < index.index("our-bakery")
    assert "<script" not in index and '<img src="http' not in index


def test_a_card_says_so_if_its_author_has_found_the_answer_wrong(store):
    Draft(run=BAKERY, verdict="wrong").save(store)
    published(BAKERY)
    assert "the final answer is wrong" in Path("site/index.html").read_text(encoding="utf-8")


def test_publishing_again_takes_away_what_is_no_longer_published_and_nothing_else(store):
    private_run(store)
    published(["private", ROBOT], include=["attachments"])
    Path("site/CNAME").write_text("cases.example")
    Path("outside.txt").write_text("mine")
    listed = Path("site/.site-files.json")
    listed.write_text(listed.read_text().replace("[", '["../outside.txt",'))
    said = published(ROBOT)
    assert "QUINCE" not in said and "the mill" not in said and len(list(Path("site").glob("*.html"))) == 2
    assert Path("site/CNAME").exists() and Path("outside.txt").exists()


def test_somebody_elses_file_is_never_written_over():
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier export"):
        massgen_core.export(ROBOT, "site", format="site")
    assert [path.read_text() for path in Path("site").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ROBOT, "--format", "site"], "Add -o FOLDER"),
        ([ROBOT, BAKERY, "-o", "two.html"], "are for a site"),
        ([ROBOT, "nothing", "--format", "site", "-o", "site"], "There is no run"),
        (["collection-none", "--format", "site", "-o", "site"], "There is no collection"),
        (["collection-examples", "-o", "all.pdf"], "A collection is exported as"),
        ([ROBOT, "--format", "site", "-o", "site", "--include", "keys"], "attachments, tools, interviews, room"),
        ([ROBOT, "--format", "site", "-o", "site", "--site-url", "javascript:x"], "not a site's address"),
    ],
)
def test_bad_input_says_what_to_do_and_writes_nothing(arguments, message):
    done = massgen("export", *arguments)
    assert done.returncode == 1 and message in done.stderr and not Path("site").exists()


def test_runs_that_failed_or_have_one_agent_are_published_too(store):
    for name, table in {"stopped": Table("ab").stop(), "alone": Table("a", prompt="茶").say(a="Oolong")}.items():
        table.log[0] = type(table.log[0])(0, table.log[0].event.model_copy(update={"run_id": name}))
        store.add(table.log)
    Collection(id="collection-a", title="Odd", items=[ComparisonItem(runs=("stopped", "alone"))]).save(store)
    assert "No final answer" in published(["stopped", "alone", "collection-a"])
    assert len(set(pages_linked_from("site/index.html"))) == 3


@pytest.mark.parametrize("typed", ["me.github.io/x", " https://me.github.io/x/ ", "https://me.github.io/x/index.html"])
def test_an_address_is_taken_as_people_type_it(typed):
    assert checked_address(typed) == "https://me.github.io/x/"
