"""An editor stores only what was changed, and a tab that is out of date overwrites nothing and loses nothing."""

import pytest
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.reports.drafts import Criterion, Draft, PassageText, draft_with_id
from massgen_core.reports.talks.makers import edits_of
from massgen_core.store.runs import Store
from tests.browser.test_reruns import Wire
from tests.browser.test_talks import field, run_id  # noqa: F401
from tests.support.dashboard import button, choose, slide_title
from tests.support.processes import wait_until

REVIEW = "I have reviewed this case study"


@pytest.fixture
def draft(server):
    old, new = (run(f"Tell a story, {when}.", server.team("ash", "birch")).id for when in ("once", "twice"))
    texts = {"conclusion": PassageText(markdown="A model's words.", model="ash")}
    made = Draft(baseline=old, run=new, texts=texts, criteria=[Criterion(kind="free", value="It sings")])
    with Store() as store:
        made.save(store)
    return made


def stored(draft):
    with Store() as store:
        return draft_with_id(store, draft.id)


def editor(tab, draft):
    tab.goto(f"/case?id={draft.id}")
    expect(tab.locator(".mg-article")).to_be_visible()
    return tab


def write(tab, label, text):
    tab.get_by_label(label, exact=True).fill(text)
    tab.keyboard.press("Tab")


def test_leaving_the_case_editor_straight_after_typing_changes_only_that_field(page, draft):
    wire = Wire(page)
    editor(page, draft)
    write(editor(page.context.new_page(), draft), "Title", "From the other tab")
    wait_until(lambda: stored(draft).title)
    before = stored(draft)
    page.get_by_label("Summary", exact=True).fill("Mine.")
    sent = len(wire.requests)
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()
    finished = wire.finished
    wire.server.send(wire.requests[sent])  # on a touch screen the edit can also arrive after the page has been left
    wire.until(lambda: wire.finished > finished)
    after = stored(draft)
    assert after.texts.pop("summary").markdown == "Mine."
    assert after == before


def test_a_stale_case_editor_overwrites_nothing_and_keeps_its_text(page, draft, server):
    run("Tell a story, thrice.", server.team("ash"))
    stale, newer = editor(page, draft), editor(page.context.new_page(), draft)
    write(newer, "Summary", "The newer text.")
    expect(newer.locator(".mg-lede")).to_have_text("The newer text.")
    write(stale, "Summary", "The <b>stale</b> text.")
    expect(stale.get_by_text("Your change was not saved")).to_be_visible()
    expect(stale.get_by_role("code").filter(has_text="The <b>stale</b> text.")).to_be_visible()
    expect(stale.get_by_label("Summary", exact=True)).to_have_value("The newer text.")
    assert stored(draft).texts["summary"].markdown == "The newer text."
    button(stale, "Save it instead").click()
    expect(stale.locator(".mg-lede")).to_have_text("The <b>stale</b> text.")
    expect(button(stale, "Discard it")).to_have_count(0)

    button(newer, "Use the text from the log").first.click()
    expect(newer.get_by_text("Your change was not saved")).to_be_visible()
    expect(newer.locator(".mg-lede")).to_have_text("The <b>stale</b> text.")
    choose(newer, newer.get_by_label("New run", exact=True), "thrice")
    wait_until(lambda: stored(draft).run != draft.run)
    stale.get_by_text(REVIEW).click()
    expect(stale.get_by_text("Read it again")).to_be_visible()
    expect(stale.get_by_role("checkbox", name=REVIEW, checked=True)).to_have_count(0)
    assert stored(draft).run != draft.run and not stored(draft).reviewed
    stale.get_by_text(REVIEW).click()
    wait_until(lambda: stored(draft).reviewed)
    stale.get_by_text("Met before").click()
    expect(stale.get_by_role("checkbox", name=REVIEW, checked=True)).to_have_count(0)
    assert stored(draft).criteria[0].met_before


def test_a_stale_talk_editor_overwrites_nothing_and_keeps_its_text_through_a_reload(page, run_id):  # noqa: F811
    stale, newer = page, page.context.new_page()
    for tab in (stale, newer):
        tab.goto(f"/talk?id={run_id}&edit=1&slide=vote")
        field(tab, "Title").first.click()
    field(newer, "Title").first.fill("The newer title")
    expect(slide_title(stale)).to_have_text("The newer title")
    field(stale, "Title").first.fill("The <b>stale</b> title")
    expect(stale.get_by_role("alert")).to_contain_text("changed in another window")
    stale.reload()
    expect(stale.get_by_role("alert").locator("blockquote")).to_have_text(["The <b>stale</b> title", "The newer title"])
    with Store() as store:
        assert edits_of(store, [run_id]).slides["vote"].title == "The newer title"
    button(stale, "Save mine").click()
    expect(slide_title(newer)).to_have_text("The <b>stale</b> title")
    expect(stale.get_by_role("alert")).to_have_count(0)

    field(newer, "Title").first.press_sequentially(", and more")
    button(newer, "Discard mine").click()
    expect(field(newer, "Title").first).to_have_value("The <b>stale</b> title")
    expect(newer.get_by_text("Saved", exact=True)).to_be_visible()
