"""Finding the best team, a study with a rubric, and the two protocols without an early vote, in the browser."""

import threading

from playwright.sync_api import expect

from massgen_core import run
from tests.browser.test_compare import add_mixes
from tests.support import quiz
from tests.support.dashboard import button, card, chips, choose, load_team, narration, plot, slide_title
from tests.support.processes import massgen, record_of, saved
from tests.support.wire import Say


def type_questions(page, lines):
    page.get_by_text("Type them").click()
    box = page.get_by_label("One question on each line")
    box.fill("\n".join(lines))
    box.blur()


def test_a_search_is_estimated_stopped_continued_and_its_pick_is_saved_once(page, server, home):
    go_on = threading.Event()
    server.script = lambda seen: Say(quiz.takers(seen), wait_s=0 if go_on.is_set() else 60)
    load_team(page, quiz.priced(server.team("third0", "third1", "third2"), 1, 1))
    page.get_by_role("link", name="Compare").first.click()
    page.get_by_text("Study", exact=True).click()
    for number in range(3):
        choose(page, page.get_by_role("combobox", name="Teams and models"), f"third{number} (127")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Dollars per million tokens in")).to_have_count(number + 1)
    page.get_by_text("Also find the best team").click()
    type_questions(page, [f"{each.text} => {each.key}" for each in quiz.sums(12)])
    expect(page.get_by_text("No price is known for third2, so all the models are ranked by time")).to_be_visible()
    page.get_by_text("Your own prices").scroll_into_view_if_needed()
    for way in ("in", "out"):
        page.get_by_label(f"Dollars per million tokens {way}").last.fill("2")
        page.keyboard.press("Enter")
    expect(page.get_by_text("so all the models are ranked by time")).to_have_count(0)
    expect(page.get_by_text("about 36 to 84 calls to make. Estimated cost")).to_be_visible()
    assert server.seen == []

    page.get_by_text("More settings").click()
    page.get_by_label("Budget in dollars").fill("2")
    page.keyboard.press("Enter")
    button(page, "Start the study").click()
    expect(button(page, "Stop")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Budget in dollars")).to_have_value("2")
    page.go_forward()
    button(page, "Stop").click()
    expect(button(page, "Use this team")).to_have_count(0)
    expect(button(page, "Continue")).to_be_visible()
    go_on.set()
    button(page, "Continue").click()
    expect(button(page, "Use this team")).to_be_visible()
    expect(page.locator(".mg-verdict")).to_contain_text("Use third0 + third1 + third2. It was right on 12 of 12")
    expect(plot(page, "cost")).to_contain_text("Dollars for 1,000 questions")
    page.get_by_text("Did the teamwork help?").click()
    expect(page.locator('[data-finding="overlap"]')).to_contain_text("third1 did too")
    address = page.url
    for _ in range(2):
        page.goto(address)
        button(page, "Use this team").click()
        expect(chips(page)).to_have_text(["third0", "third1", "third2"])
    assert len(list((home / "teams").glob("*.yaml"))) == 1


def test_a_search_that_a_wrong_key_has_stuck_says_so_and_offers_only_what_helps(page, server):
    server.script = lambda seen: Say(status=401) if seen.model == "good" else quiz.takers(seen)
    done = massgen(
        "recommend", "--models", saved(server.team("good", "odd")), "--questions", quiz.sums_file(4), "--json"
    )
    page.goto(f"/study?id={record_of(done)['id']}")
    expect(page.locator(".mg-verdict")).to_contain_text("Every run of Good was disrupted")
    expect(button(page, "Continue")).to_have_count(0)
    server.script = quiz.takers
    button(page, "Run the disrupted ones again").click()
    expect(button(page, "Use this team")).to_be_visible()


def test_one_team_under_every_protocol_is_scored_by_a_rubric_with_a_document(page, server):
    server.script = quiz.takers
    page.goto("/compare?on=Study")
    add_mixes(page, trio=server.team("good", "odd", "bad", max_rounds=1))
    button(page, "Add the other ways of working").click()
    expect(page.get_by_text("trio, majority")).to_be_visible()
    type_questions(page, [each.text for each in quiz.sums(2)])
    rubric = page.get_by_label("Other criteria")
    rubric.fill("- It is <b>right</b>.\n- It is brief.")
    rubric.blur()
    expect(page.get_by_text("will score each answer by the rubric. If it fails its exam")).to_be_visible()
    page.get_by_role("button", name="Attach documents").click()
    document = {"name": "policy.txt", "mimeType": "text/plain", "buffer": b"Refunds take nine days."}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(document)
    expect(page.locator(".mg-first-prompt")).to_contain_text("Refunds take nine days.")
    page.keyboard.press("Escape")
    button(page, "Start the study").click()
    expect(page.get_by_text("Completed · 8 of 8 done")).to_be_visible()
    page.get_by_text("Intervals, pairs and method").click()
    criteria = page.locator('[data-finding="criteria"]')
    expect(criteria).to_contain_text("It is <b>right</b>.")
    expect(criteria.locator("tr").filter(has_text="trio, debate")).to_contain_text("5.0 of 5")
    page.get_by_text("See or overrule the scores").first.click()
    expect(page.get_by_text("It is <b>right</b>. It is off.")).to_be_visible()


def test_a_majority_and_a_debate_have_their_narration_charts_replay_and_talk(page, server):
    server.script = quiz.takers
    team = ("third0", "third1", "third2")
    run_id = run("What is 2 + 100?", server.team(*team, protocol="majority")).id
    page.goto(f"/run?id={run_id}")
    expect(narration(page)).to_contain_text("Two of the three agents gave the same answer")
    expect(card(page, "Third1").locator(".mg-badge")).to_contain_text("In the majority")
    expect(plot(page, "rounds")).to_contain_text("the majority's answer")
    page.goto(f"/run?id={run_id}&at=2")
    expect(page.get_by_text("answering at once").first).to_be_visible()
    expect(page.get_by_text("In the majority")).to_have_count(0)
    page.goto(f"/talk?id={run_id}&slide=vote")
    expect(slide_title(page)).to_contain_text("so no vote was needed")

    page.goto(f"/run?id={run('What is 2 + 100?', server.team(*team, protocol='debate')).id}")
    expect(page.locator(".mg-story")).to_contain_text("Round 2")
    expect(plot(page, "rounds")).to_contain_text("Votesreceived")  # on two lines


def test_the_recorded_study_opens_from_compare_and_so_do_its_runs(page):
    page.goto("/compare")
    page.get_by_role("link", name="Open a finished study").click()
    expect(page.get_by_text("A recording of a real study")).to_be_visible()
    expect(plot(page, "categories")).to_contain_text("Legal threats (4)")
    page.get_by_role("link", name="Open the run").first.click()
    expect(page.get_by_text("One run of")).to_be_visible()
    page.go_back()
    button(page, "Use this team").click()
    expect(page.get_by_text("Free: it runs on this computer")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("A recording of a real study")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name="Open a finished study")).to_be_visible()
