"""A study with unclear replies, a judge and an outage, in the browser."""

from playwright.sync_api import expect

from massgen_core.findings.overview import findings_of
from massgen_core.store.runs import Store
from tests.browser.test_compare import add_mixes
from tests.support.dashboard import button, choose
from tests.support.quiz import number_of, pupils, sums_file
from tests.support.wire import Say


def test_unclear_replies_are_marked_by_hand_and_read_by_a_judge(page, server):
    server.script = lambda seen: f"ANSWER: {number_of(seen) + 100}" if "UNDECIDED" in seen.prompt else pupils(seen)
    page.goto("/compare?on=Study")
    add_mixes(page, sure=server.team("good", "bad", "odd"), vague=server.team("vague"))
    page.get_by_text("A file", exact=True).click()
    page.get_by_test_id("stMain").get_by_test_id("stFileUploader").locator("input").last.set_input_files(sums_file(7))
    first_prompt = page.locator(".mg-first-prompt")
    page.get_by_text("More settings").click()
    page.get_by_text("The first prompt", exact=True).click()
    expect(first_prompt).to_contain_text("Its key, which no model sees: 101")
    page.get_by_text("Ask each writer to end with an ANSWER line").click()
    expect(first_prompt).not_to_contain_text("ANSWER")
    page.get_by_text("Ask each writer to end with an ANSWER line").click()
    expect(first_prompt).to_contain_text("ANSWER")
    shown = first_prompt.locator(".mg-verbatim").last.text_content()
    button(page, "Start the study").click()
    expect(page.get_by_text("Completed · 14 of 14 done")).to_be_visible()
    assert shown in [seen.prompt for seen in server.asked("answer", "good")]
    expect(page.get_by_text("Marking them can change the pick")).to_be_visible()

    unclear = page.locator(".mg-judged").filter(has_text="vague")
    button(page, "Unclear").click()
    expect(page.locator(".mg-replies").get_by_role("status")).to_contain_text("7 questions")
    button(unclear.first, "Wrong").click()
    expect(page.locator(".mg-replies").get_by_role("status")).to_contain_text("6 questions")
    page.reload()
    button(page, "Checked by you").click()
    expect(unclear).to_have_count(1)
    expect(unclear).to_contain_text("(your mark)")
    button(unclear, "Wrong").click()
    expect(page.get_by_text("No reply fits all of these")).to_be_visible()
    page.get_by_text("Question by question", exact=True).click()
    grid = page.locator(".mg-grid")
    expect(grid.locator(".mg-unclear")).to_have_count(7)

    page.get_by_role("button", name="Have a model read the unclear replies").click()
    button(page, "Read them").click()
    expect(grid.get_by_text("(read by the judge)")).to_have_count(7)
    page.get_by_text("Intervals, pairs and method").click()
    expect(page.get_by_text("saw 7 unclear replies without the key")).to_be_visible()


def test_a_judged_study_asks_for_its_key_again_and_retries_what_was_disrupted(page, server):
    def script(seen):
        if seen.answers:
            return seen.ballot("gpt-5-mini", "Answer {label} has the better rhyme.")
        return Say(status=402) if is_broke and "bakery" in seen.prompt else f"A poem by {seen.model}."

    server.script, is_broke = script, True
    own = server.team("gpt-5-mini")  # a packaged team has a hosted model of this name
    own["agents"][0]["backend"]["api_key"] = "a-key-from-an-upload"
    page.goto("/compare?on=Study")
    add_mixes(page, plain=server.team("plain"), own=own)
    page.get_by_text("Type them").click()
    page.get_by_label("One question on each line").fill("Praise a cat.\nPraise a bakery.")
    page.keyboard.press("ControlOrMeta+Enter")
    choose(page, page.get_by_role("combobox", name="Judge"), "gpt-5-mini (127")
    expect(page.get_by_text(f"gpt-5-mini (127.0.0.1:{server.server_port}) will judge")).to_be_visible()
    page.get_by_text("More settings").click()
    page.get_by_label("Budget in dollars").fill("5")
    button(page, "Start the study").click()
    expect(page.get_by_text("8 of 8 done (4 runs and 4 judgements) · 2 disrupted")).to_be_visible()
    assert [seen.model for seen in server.asked("ballot")] == ["gpt-5-mini"] * 2

    is_broke = False
    server.seen.clear()
    page.reload()  # the tab forgets its keys
    button(page, "Run the disrupted ones again").click()
    expect(page.locator(".mg-error")).to_contain_text("key")
    expect(page.get_by_text("Answer B [own] has the better rhyme.")).to_be_visible()
    assert server.seen == []
    page.get_by_label("Needs a key").fill("the-key-typed-again")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Budget in dollars")).to_have_value("5")
    page.get_by_label("Budget in dollars").fill("")
    page.keyboard.press("Enter")
    button(page, "Run the disrupted ones again").click()
    expect(
        page.get_by_text("Completed · 8 of 8 done (4 runs and 4 judgements)", exact=False).first
    ).not_to_contain_text("disrupted")
    page.get_by_text("Intervals, pairs and method").click()
    expect(page.get_by_text("made 4 judgements")).to_be_visible()
    assert {seen.headers["authorization"] for seen in server.asked(model="gpt-5-mini")} == {
        "Bearer the-key-typed-again"
    }
    with Store() as store:
        assert findings_of(store, page.url.partition("id=")[2]).plan.budget_usd is None
