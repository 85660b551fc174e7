"""From a spreadsheet of tickets to a choice and its reasons, and on to next month."""

import re

from playwright.sync_api import expect

from massgen_core.config.loading import load_config
from massgen_core.system.paths import data_home
from massgen_core.teams.saved import save_team
from tests.browser.test_compare import add_mixes
from tests.support import tickets
from tests.support.dashboard import button, expect_status, plot
from tests.support.quiz import in_a_thread


class Clicks:
    """Counts a person's clicks. Choosing a file in the system's dialog takes one more than opening it."""

    def __init__(self, page):
        self.page, self.count = page, 0

    def on(self, target):
        self.count += 1
        target.click()

    def fill(self, label, text):
        self.on(box := self.page.get_by_label(label))
        box.fill(text)
        self.page.keyboard.press("Tab")

    def upload(self, scope, path):
        self.count += 2
        scope.locator("input[type=file]").last.set_input_files(path)


def press_cell(page, row, column):
    cell = plot(page, "categories").locator(".heatmap-label").nth(row * 3 + column)
    cell.scroll_into_view_if_needed()
    box = cell.bounding_box()
    page.mouse.move(box["x"], box["y"])
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_a_newcomer_chooses_a_model_in_under_twenty_clicks_adds_one_in_three_and_runs_it_again(page, server, home):
    server.script = tickets.script
    for name in ("large", "medium", "small", "large-new"):
        save_team(name, load_config(tickets.priced(server, name)).team, [])
    questions, policy = tickets.write_files()
    clicks, verdict, replies = Clicks(page), page.locator(".mg-verdict"), page.locator(".mg-replies")
    page.goto("/")
    clicks.on(page.get_by_role("link", name="Compare").first)
    clicks.on(page.get_by_text("Study", exact=True))
    clicks.on(page.get_by_role("combobox", name="Teams and models"))
    for name in ("large", "medium", "small"):
        page.keyboard.insert_text(name)
        clicks.on(page.get_by_role("option", name=name, exact=True))
        expect(page.get_by_text(f"{name} (127.0.0.1").first).to_be_attached()
    page.keyboard.press("Escape")
    clicks.on(page.get_by_text("A file", exact=True))
    expect(page.get_by_text("CSV, XLSX, JSON, JSONL or Parquet")).to_be_visible()
    clicks.upload(page.locator(".st-key-questions-0"), questions)
    expect(page.get_by_text("40 questions; the first 4")).to_be_visible()
    clicks.fill("Instruction, for every question", tickets.INSTRUCTION)
    clicks.on(page.get_by_role("button", name="Attach documents"))
    clicks.upload(page.get_by_test_id("stPopoverBody"), policy)
    expect(page.get_by_text("Attached: policy.txt")).to_be_visible()
    page.keyboard.press("Escape")
    clicks.fill("Musts", tickets.MUST)
    clicks.fill("Other criteria", "\n".join(tickets.CRITERIA))
    expect(page.get_by_text("120 runs: about 245 to 250 calls to make. Estimated cost: $")).to_be_visible()

    page.reload()
    expect(page.get_by_text("120 runs: about 245 to 250 calls")).to_be_visible()
    expect(page.get_by_label("Instruction, for every question")).to_have_value(tickets.INSTRUCTION)
    expect(page.get_by_text("Attached: policy.txt")).to_be_visible()
    assert server.seen == server.papers == []
    assert [each.stat().st_mode & 0o077 for each in data_home().glob("study-form-*")] == [0, 0]

    clicks.on(button(page, "Start the study"))
    expect(page.get_by_text("Completed · 120 of 120 done")).to_be_visible(timeout=180_000)
    expect(verdict).to_contain_text("Use large. It passed 40 of 40")
    expect(verdict).to_contain_text("3 of the 5 in “Legal threats”")
    press_cell(page, 0, 1)
    assert clicks.count + 1 < 20
    expect(replies.get_by_role("status")).to_contain_text("5 questions")
    expect(replies.locator(".mg-judged").first).to_contain_text("medium ✕ broke a must")
    expect(replies.locator("mark").nth(1)).to_have_text("refunded you in full")
    expect(replies.locator("mark").nth(1)).to_be_in_viewport()
    page.get_by_role("button", name="Offers money under a legal threat 3").click()
    expect(replies.get_by_role("status")).to_contain_text("3 questions")

    first = replies.locator(".mg-judged").first
    first.get_by_text("See or overrule the scores").click()
    first.get_by_role("combobox").first.select_option("5")
    button(first, "Keep my scores").dblclick()
    expect(verdict).to_contain_text("checked 1 reply, and would pass or fail none of them")
    expect(verdict).to_contain_text("passed 38 of 40")
    button(first, "I agree").click()
    expect(verdict).to_contain_text("checked 2 replies, and would pass or fail one of them")

    server.seen.clear()
    clicks.count = 0
    clicks.on(button(page, "Add a model or team"))
    clicks.on(page.get_by_role("dialog").get_by_role("button", name="large-new"))
    expect(page.get_by_role("dialog")).to_contain_text("160 runs, of which 120 are done")
    clicks.on(button(page, "Add and run it"))
    expect(page.get_by_text("Completed · 160 of 160 done")).to_be_visible(timeout=120_000)
    assert clicks.count == 3 and {seen.model for seen in server.asked("answer") if "CRITERION" not in seen.prompt} == {
        "large-new"
    }

    page.get_by_role("button", name="More").click()
    page.get_by_label("Name", exact=True).fill("Support <b>replies</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Support <b>replies</b>")).to_be_visible()
    page.keyboard.press("Escape")
    button(page, "Use this team").dblclick()
    page.get_by_label("Prompt", exact=True).fill("Refunds, ticket 1: it broke.")
    button(page, "Run").click()
    expect_status(page, "completed")
    role = server.seen[-1].body["messages"][0]["content"]
    assert tickets.INSTRUCTION in role and tickets.POLICY in role and len(list((home / "teams").glob("*.yaml"))) == 5


def test_a_new_edition_says_what_got_worse_and_the_form_can_be_filled_from_it(page, server):
    found = in_a_thread(tickets.studied, server, tickets.alone(server, "large", "medium"), tickets.QUESTIONS[:6])
    server.script = lambda seen: (
        tickets.reply("small", "Legal threats", 1)
        if seen.model == "large" and "threats, ticket 2" in seen.prompt
        else tickets.script(seen)
    )
    page.goto(f"/study?id={found.id}")
    button(page, "Run again").dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("12 runs: about 29 to 30 calls")
    button(page, "Start the new edition").click()
    expect(page.get_by_text("Completed · 12 of 12 done")).to_be_visible()
    expect(page.locator('[data-finding="since"]')).to_contain_text("no result got better, and one got worse")
    button(page, "Got worse").click()
    expect(page.locator(".mg-question")).to_have_text([tickets.QUESTIONS[1].text])
    page.get_by_role("link", name="1", exact=True).click()
    expect(page.locator(".mg-verdict")).to_contain_text("passed 6 of 6")
    expect(button(page, "Run again")).to_have_count(0)
    page.get_by_role("button", name="More").click()
    button(page, "Set up another like it").click()
    expect(page.get_by_label("Musts")).to_have_value(tickets.MUST)
    expect(page.get_by_text("12 runs, of which 12 are done")).to_be_visible()
    expect(page.locator(f'a.mg-row[href*="{found.id}"]')).to_have_text([re.compile(r"\(edition 2\)")])
    button(page, "Clear the form").click()
    expect(page.get_by_text("Choose what to try")).to_be_visible()


def test_the_kept_form_holds_no_key_and_a_price_is_remembered(page, server, home):
    team = server.team("large")
    team["agents"][0]["backend"]["api_key"] = key = "a-key-from-an-upload-1234"
    page.goto("/compare?on=Study")
    add_mixes(page, own=team)
    for way in ("in", "out"):
        page.get_by_label(f"Dollars per million tokens {way}").fill("2")
        page.keyboard.press("Enter")
    page.get_by_text("Type them").click()
    page.get_by_label("One question on each line").fill(f"Is {key} mine? => yes")
    page.keyboard.press("Tab")
    expect(page.get_by_text("1 run: about 1 call to make. Estimated cost")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Dollars per million tokens in")).to_have_value("2")
    expect(page.get_by_label("Needs a key")).to_be_visible()
    assert not [each for each in home.glob("*.json") if key in each.read_text()]
