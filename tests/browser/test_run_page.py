import threading

import pytest
from playwright.sync_api import expect

from massgen_core import run
from tests.support import scenes
from tests.support.dashboard import button, card, expect_status, narration, plot, start_run
from tests.support.loopback import agree
from tests.support.processes import wait_until
from tests.support.scenes import with_exceptions
from tests.support.wire import Say


def stalling(server, page):
    """A live run in which Six has stalled halfway through its answer. Returns the event that lets it go on."""
    go_on = threading.Event()
    server.script = with_exceptions(answer_six=[Say("The first half and the rest", hold=go_on)])
    start_run(page, server.team("one", "two", "six"))
    expect(card(page, "Six")).to_contain_text("The first half")
    expect(narration(page)).to_contain_text("2 of 3 done")
    return go_on


def test_clicks_a_reload_and_a_second_tab_leave_the_run_untouched(page, server):
    go_on = stalling(server, page)
    page.get_by_text("Details", exact=True).click()
    page.get_by_role("link", name="Runs").click()
    page.locator(".mg-row").filter(has_text="Running").click()
    expect(card(page, "Six")).to_contain_text("The first half")
    page.reload()
    second = page.context.new_page()
    second.goto(page.url)
    for tab in (page, second):
        expect(card(tab, "Six")).to_contain_text("The first half")
    go_on.set()
    for tab in (page, second):
        expect(tab.locator(".mg-final")).to_contain_text("The final answer, by one.")
    assert len(server.seen) == 7


def test_live_charts_are_updated_in_place(page, server):
    go_on = stalling(server, page)
    evolution = plot(page, "evolution")
    expect(evolution.locator(".bars .point")).to_have_count(2)
    evolution.evaluate("plot => plot.querySelector('svg').marked = true")
    go_on.set()
    expect(evolution.locator(".bars .point")).to_have_count(4)
    expect(page.get_by_placeholder("Ask a follow-up")).to_be_visible()
    assert evolution.evaluate("plot => plot.querySelector('svg').marked")


def test_stop_keeps_what_was_written_and_calls_the_result_a_fallback(page, server):
    stalling(server, page)
    button(page, "Stop").click()
    expect_status(page, "stopped")
    expect(card(page, "Six")).to_contain_text("Unfinished, and not a candidate")
    expect(card(page, "Six")).to_contain_text("The first half")
    expect(page.locator(".mg-final")).to_contain_text("Fallback answer")
    assert wait_until(lambda: server.asked("answer", "six")[0].hung_up) and len(server.seen) == 3


def test_a_slow_agents_card_offers_to_go_on_without_it(page, server):
    stalling(server, page)
    button(card(page, "Six"), "Go on without it").click()
    expect(narration(page)).to_have_text("One won 2–0 with its first answer. Six dropped out.")


def test_after_the_engine_is_killed_the_run_is_interrupted_and_can_be_resumed(page, server, dashboard):
    stalling(server, page)
    dashboard.engine().kill()
    expect_status(page, "interrupted")
    expect(card(page, "Six")).to_contain_text("The first half")
    button(page, "Resume").click()
    expect_status(page, "completed")
    assert sorted(seen.model for seen in server.asked("answer")) == ["one", "six", "six", "two"]


def test_a_retry_is_visible_and_each_failure_shows_its_own_cause(page, server):
    failing = with_exceptions(
        answer_one=[Say(status=429, headers={"retry-after": "8"}), Say(status=401)],
        answer_two=Say(status=402),
        answer_six=Say(status=404),
    )
    watching = threading.Event()
    server.script = lambda seen: watching.wait(90) and failing(seen)
    start_run(page, server.team("one", "two", "six"))
    expect_status(page, "running")
    watching.set()
    expect(card(page, "One")).to_contain_text("Retrying in 8 s")
    expect_status(page, "failed")
    for name, cause in {"One": "rejected the key", "Two": "out of credit", "Six": "could not find the model"}.items():
        expect(card(page, name)).to_contain_text(cause)
    expect(narration(page)).to_contain_text("there is no winner")


def test_a_follow_up_starts_a_linked_run_that_knows_the_first(page, server):
    page.goto(f"/run?id={run('Name a city.', server.team('one', 'two')).id}")
    page.get_by_placeholder("Ask a follow-up").fill("And another?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="And another?")).to_be_visible()
    expect_status(page, "completed")
    assert server.asked("answer")[-1].body["messages"][0]["content"] == "Name a city."
    page.get_by_role("link", name="Name a city.").click()
    expect(page.get_by_role("heading", name="Name a city.")).to_be_visible()


def test_text_from_people_and_models_stays_text(page, server):
    plain = "Set mode:fast[now] for :red[team], 5~6 or 7~8"
    hostile = f"<img src=x onerror=window.hacked=1> ![cat]({server.root}/cat.png)"
    server.script = lambda seen: (
        seen.ballot("Tea", hostile)
        if seen.purpose == "ballot"
        else rf"Tea is $3, cake $5; the area is \(\pi r^2\). {plain} {hostile}"
    )
    team = server.team("one", "two")
    team["agents"][0]["name"] = "<a href='x'>*A*</a>"
    page.goto(f"/run?id={run(hostile, team).id}")
    expect(page.get_by_role("heading", level=1)).to_have_text(hostile)
    for text in ("Tea is $3, cake $5", plain, "<img src=x"):
        expect(card(page, "Two")).to_contain_text(text)
    expect(card(page, "Two").locator("math msup")).to_be_visible()
    expect(plot(page, "rounds")).to_contain_text("<a href='x'")
    page.get_by_text("Details", exact=True).click()
    expect(page.locator(".mg-details")).to_contain_text(plain)
    assert page.locator(".mg-run img, .mg-details img, .mg-plot a").count() == 0
    page.get_by_role("link", name="Runs").click()
    expect(page.locator(".mg-row").first).to_contain_text(hostile)
    assert (page.evaluate("window.hacked"), server.fetched) == (None, [])


def test_thinking_searches_and_sources_are_shown_apart_on_the_card(page, server):
    server.script = lambda seen: Say(
        "Oslo", thinking="Norway, so…", search=("capital", "https://example.org/", "Atlas")
    )
    backend = {"type": "claude", "model": "m", "base_url": server.root, "api_key": "k", "enable_web_search": True}
    page.goto(f"/run?id={run('Capital?', {'agent': {'name': 'Solo', 'backend': backend}}).id}")
    solo = card(page, "Solo")
    expect(solo).to_contain_text("Searched the web for “capital”")
    expect(solo.get_by_role("link", name="Atlas")).to_have_attribute("href", "https://example.org/")
    expect(solo.get_by_text("Norway, so…")).to_be_hidden()
    solo.get_by_text("Thinking").click()
    expect(solo.get_by_text("Norway, so…")).to_be_visible()


@pytest.mark.parametrize(("agents", "width", "scheme"), [(3, 1440, "dark"), (10, 1440, "light"), (10, 390, "dark")])
def test_every_chart_draws_and_nothing_spills_sideways(page, server, agents, width, scheme):
    server.script = scenes.split if agents == 3 else scenes.agree
    record = run("Tell a story.", server.team(*(scenes.STORIES if agents == 3 else "abcdefghij")))
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    page.goto(f"/run?id={record.id}")
    expect(page.locator(".mg-card")).to_have_count(agents)
    page.get_by_text("Details", exact=True).click()
    for chart in ("evolution", "rounds", "agreement", "timeline", "fairness"):
        expect(plot(page, chart).locator(".trace, .hm").first).to_be_attached()
    assert page.locator(".mg-run").first.evaluate("run => run.scrollWidth <= run.clientWidth")
    assert (
        plot(page, "rounds").evaluate("plot => plot.layout.font.color")
        == {"dark": "#9ba3b2", "light": "#636b7b"}[scheme]
    )


def test_a_link_to_no_run_says_what_to_do(page):
    page.goto("/run?id=nothing")
    expect(page.get_by_role("link", name="See all runs")).to_be_visible()


def test_a_long_answer_grows_piece_by_piece_into_the_same_text(page, server):
    hold, words = threading.Event(), [f"🎵{n}" + ("\n\n" if n % 9 == 8 else " ") for n in range(160)]
    server.script = lambda seen: Say("".join(words), word_s=0.02, hold=hold)
    start_run(page, server.team("one"))
    expect(page.locator(".mg-draft .mg-text")).to_have_text("".join(words[:80]))
    hold.set()
    expect_status(page, "completed")


def test_a_long_run_opens_in_stages_and_ends_up_whole(page, server):
    def script(seen):
        if seen.purpose == "ballot":
            return agree(seen)
        return "\n\n".join(f"Point {number} of {seen.model} is about {number * 7} herons." for number in range(2000))

    server.script = script
    page.goto(f"/run?id={run('Go on.', server.team('one', 'two')).id}")
    expect(page.locator(".mg-wording")).to_contain_text("Point 1999 of")
    expect(card(page, "Two")).to_contain_text("Point 1999 of two")
    expect(plot(page, "evolution")).to_contain_text("★ One")
    expect(page.locator(".mg-run").first).not_to_contain_text("Loading")
