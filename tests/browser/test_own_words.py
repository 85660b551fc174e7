"""A run with own lines and no analyst, as a newcomer sees it."""

import threading

from playwright.sync_api import expect

from massgen_core.store.runs import Store
from tests.support import high_street
from tests.support.dashboard import button, card, expect_status, open_card, plot, start_run
from tests.support.high_street import FINAL_LINE, FIRST, LINES, NEW_LINE, WHY_HELD, WHY_MOVED, tagged
from tests.support.table import Table

STRAY_WORDS = """(plot) => {
  const boxes = [...plot.querySelectorAll(".bars .point path")].map((box) => box.getBoundingClientRect());
  const isInside = (text, box) =>
    text.left >= box.left && text.right <= box.right && text.top >= box.top - 1 && text.bottom <= box.bottom + 1;
  return [...plot.querySelectorAll(".textpoint text")]
    .filter((text) => !text.textContent.includes("%"))
    .filter((text) => !boxes.some((box) => isInside(text.getBoundingClientRect(), box)))
    .map((text) => text.textContent);
}"""


def head(page, name):
    return card(page, name).locator("[data-sums-up]:visible")


def test_lines_appear_live_and_one_screen_says_who_held_what_who_moved_and_why(page, server):
    may_vote = threading.Event()

    def script(seen):
        if seen.purpose != "ballot":
            first = tagged(FIRST[seen.model], LINES[seen.model])
            return {"answer": first, "revise": high_street.REVISIONS.get(seen.model), "present": high_street.FINAL}[
                seen.purpose
            ]
        may_vote.wait(90)
        is_revised = any("makers" in text for text in seen.answers.values())
        return seen.ballot("makers") if is_revised else seen.ballot("fixed costs", improve=seen.model != "birch")

    server.script = script
    try:
        start_run(page, server.team(*FIRST), high_street.PROMPT)
        expect(head(page, "Ash")).to_have_text(LINES["ash"])
        expect(plot(page, "evolution")).to_contain_text("Cut business rates")
    finally:
        may_vote.set()
    expect_status(page, "completed")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.evaluate("document.querySelector('.mg-prompt').scrollIntoView({block: 'end'})")
    for words in (FINAL_LINE, LINES["birch"], LINES["cedar"], NEW_LINE, f"was: {LINES['ash']}", WHY_MOVED, WHY_HELD):
        expect(page.locator(".mg-conclusion, .mg-position p").filter(has_text=words)).to_be_in_viewport(ratio=0.99)
    page.set_viewport_size({"width": 1440, "height": 900})
    expect(plot(page, "evolution").locator(".main-svg").first).to_be_in_viewport(ratio=0.99)

    button(open_card(page, "Ash"), "version 1").click()
    expect(head(page, "Ash")).to_have_text(LINES["ash"])
    expect(card(page, "Ash").get_by_text(FIRST["ash"], exact=True).first).to_be_visible()
    button(card(page, "Ash"), "changes in version 2").click()
    expect(head(page, "Ash")).to_contain_text(WHY_MOVED)


def test_any_line_stays_text_inside_its_box_at_any_width(page):
    lines = ["word " * 79, "W" * 400, "商店街" * 60, "خفض الضرائب " * 9, "<b>b</b> <a href='x'>a</a> **$x^2$** &amp;"]
    table, turn = Table(asks=True, min_rounds=3, max_rounds=3), 0
    while due := table.due():
        written = tagged(f"{due[0].agent * 4} text {turn} {'more ' * turn}.", lines[turn % 5], lines[(turn + 1) % 5])
        table.reply(due[0], "REASON: Fine.\nVOTE: A\nIMPROVE: yes" if table.step.is_vote else written)
        turn += not table.step.is_vote
    with Store() as store:
        store.add(table.log)
    page.goto("/run?id=table")
    chart = plot(page, "evolution")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("plot => plot.drawn?.startsWith(`${plot.clientWidth} `)", arg=chart.element_handle())
        expect(chart).to_contain_text("<b>b</b>")
        assert chart.evaluate(STRAY_WORDS) == []
        assert page.locator(".mg-run").first.evaluate("run => run.scrollWidth <= run.clientWidth")
    expect(page.locator(".mg-position a, .mg-plot a")).to_have_count(0)
