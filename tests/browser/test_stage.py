"""The page's own script, given parts directly."""

from playwright.sync_api import expect

from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.render.html.templates import PLOTLY_JS, SHARED
from tests.support.dashboard import card, import_module, open_card, plot
from tests.support.table import Table, split_table

UPDATE = """(parts) => {
  window.stage ??= new Stage(document.querySelector(".mg-run"));
  stage.update(parts);
}"""


def staged(page):
    page.set_content(f'<body class="mg-page"><style>{SHARED.text("base.css", "run.css", "reading.css")}</style>')
    page.evaluate("html => (document.body.innerHTML += html)", SHARED.text("stage.html"))
    import_module(page, "stage.js")


def test_a_part_or_a_chart_that_throws_says_so_and_the_others_are_drawn(page):
    staged(page)
    page.add_script_tag(path=PLOTLY_JS)
    parts = RunView(LIGHT).parts(split_table().state, replayed=False)
    spoiled = {"banner": 7, "chart-evolution": {"caption": "Bands.", "figure": {"data": []}}}
    page.evaluate(UPDATE, parts | spoiled)
    expect(page.locator(".mg-banner")).to_contain_text("a fault of its own while drawing this part")
    expect(page.locator(".mg-caption").first).to_contain_text("a fault of its own while drawing this chart")
    expect(page.locator(".mg-final")).to_contain_text("Something tapped back.")
    expect(plot(page, "rounds").locator(".main-svg").first).to_be_visible()

    page.evaluate(UPDATE, parts)
    expect(plot(page, "evolution").locator(".main-svg").first).to_be_visible()
    expect(page.locator(".mg-run").first).not_to_contain_text("a fault of its own")


def test_a_reader_of_a_long_run_keeps_their_place_when_the_rest_of_it_arrives(page):
    def long(version):
        return "\n\n".join(f"Paragraph {number} of version {version}." for number in range(400))

    table = Table("ab").say(a=long(1), b="Short.").vote(a="a", b="a", improve="a").say(a=long(2))
    table.vote(a="a", b="a").say(a=long(3))
    staged(page)
    page.evaluate(UPDATE, RunView(LIGHT, charts=False, abridged=True).parts(table.state, replayed=False))
    shown = card(page, "A").locator("[data-shows]:not([hidden])")
    expect(shown).to_contain_text("Paragraph 1 of version 2.")
    expect(page.locator(".mg-final")).to_contain_text("Loading the rest…")
    open_card(page, "A").get_by_label("version 1").click()
    expect(shown).to_have_text("Loading…")

    page.evaluate(UPDATE, RunView(LIGHT, charts=False).parts(table.state, replayed=False))
    expect(shown).to_contain_text("Paragraph 399 of version 1.")
    expect(page.locator("[data-loading]")).to_have_count(0)
    last = page.locator('[data-part="final"]').get_by_text("Paragraph 399 of version 3.")
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport()
