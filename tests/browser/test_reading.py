"""Reading a run: formatted answers, attachments, half-written text, and the replay's controls."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from playwright.sync_api import expect

from massgen_core import run
from tests.support.dashboard import button, card, expect_status, open_card, plot, start_run
from tests.support.processes import wait_until
from tests.support.scenes import with_exceptions
from tests.support.wire import Say

NOTE_EACH_FRAME = """
window.seen = new Set();
(function note() {
  window.seen.add(document.body?.innerText ?? "");
  requestAnimationFrame(note);
})();
"""
DRAG = """(slider, share) => {
  slider.value = share * slider.max;
  slider.dispatchEvent(new Event("input"));
  return slider.nextElementSibling.textContent;
}"""


def test_a_link_to_an_early_moment_never_shows_the_ending_and_the_sliders_label_waits_for_nothing(page, server):
    record = run("Name a city.", server.team("one", "two"))
    page.add_init_script(NOTE_EACH_FRAME)
    page.goto(f"/run?id={record.id}&at=2")
    expect(page.locator(".mg-moment")).to_contain_text("First answers")
    seen = " ".join(page.evaluate("[...window.seen]"))
    assert [text for text in ("The final answer, by", "won") if text in seen] == []

    slider = page.get_by_role("slider", name="Moment")
    assert slider.evaluate(DRAG, 1).endswith("Final answer")
    assert slider.evaluate(DRAG, 0).startswith("0:00 / ")
    slider.click()
    expect(page.locator(".mg-moment")).not_to_contain_text("0:00 / ")
    assert slider.evaluate("slider => slider.value / slider.max") == pytest.approx(0.5, abs=0.02)
    button(page, "Close").click()
    expect(button(page, "Share")).to_be_visible()


def test_the_half_written_answer_of_an_agent_that_was_left_out_can_be_read_whole(page, server):
    long = "\n\n".join(f"Paragraph {number}." for number in range(60))
    server.script = with_exceptions(answer_six=[Say(long, hold=threading.Event())])
    start_run(page, server.team("one", "two", "six"))
    button(card(page, "Six"), "Go on without it").click()
    expect_status(page, "completed")
    button(open_card(page, "Six"), "Show all").click()
    text = card(page, "Six").locator(".mg-text")
    expect(text).to_contain_text("Paragraph 20.")
    assert text.evaluate("text => text.scrollHeight <= text.clientHeight + 1")


def test_one_agents_formatted_answer_shows_once_beside_the_files_it_was_given(page, server, tmp_path):
    Image.new("RGB", (40, 30), "teal").save(tmp_path / "pond.png")
    (tmp_path / "notes.html").write_text("<b>Herons</b> wade.")
    answer = "שלום עולם\n\n```python\nimport heron\n```\n\n\\begin{align}\na &= 1 \\\\\nb &= 2\n\\end{align}"
    server.script = lambda seen: Say(answer)
    record = run("Look.", server.team("one"), files=[tmp_path / "pond.png", tmp_path / "notes.html"])
    page.goto(f"/run?id={record.id}")
    expect(page.get_by_text("שלום עולם", exact=True)).to_have_css("direction", "rtl")  # it would fail on finding two
    first, second = (row.bounding_box() for row in page.locator("mtr").all())
    assert second["y"] >= first["y"] + first["height"] - 1
    colours = set()
    for scheme in ("light", "dark"):
        page.locator(".mg-run").first.evaluate("(run, scheme) => run.style.colorScheme = scheme", scheme)
        colours.add(page.locator(".mg-hl-keyword").evaluate("word => getComputedStyle(word).color"))
    assert len(colours) == 2

    expect(page.locator(".mg-attached img")).to_have_js_property("naturalWidth", 40)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="notes.html").click()
    expect(opened.value.locator("body")).to_have_text("<b>Herons</b> wade.")


def test_a_story_is_read_whole_while_the_team_votes_and_leads_once_it_is_chosen(page, server):
    verse = "\n".join(f"Line {number} of the verse that a small robot sang." for number in range(4))
    story, go_on = "\n\n".join([verse] * 3) + "\nThe end.", threading.Event()
    server.script = lambda seen: go_on.wait(90) and seen.ballot("Line") if seen.purpose == "ballot" else story
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, "Sing.", server.team("one", "two", "six"))
        try:
            wait_until(lambda: server.asked("ballot"))
            page.goto("/runs")
            page.locator(".mg-row").filter(has_text="Running").click()
            for name in ("One", "Two", "Six"):
                text = card(page, name).locator(".mg-text")
                expect(text.locator("br")).to_have_count(10)
                assert text.evaluate("text => text.scrollHeight <= text.clientHeight + 1")
        finally:
            go_on.set()
    assert running.result().status == "completed"
    expect(page.locator(".mg-banner")).to_contain_text("Line 0 of the verse")
    for chart in ("evolution", "rounds"):
        expect(plot(page, chart).locator(".main-svg").first).to_be_in_viewport(ratio=0.99)
    button(page, "Read it whole").click()
    expect(page.get_by_role("dialog").get_by_text("The end.")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".mg-final").bounding_box()["y"] < card(page, "One").bounding_box()["y"]
