import threading

import yaml
from playwright.sync_api import expect

from massgen_core import run
from massgen_core.store.choices import picks_between
from massgen_core.store.runs import Store
from tests.support import scenes
from tests.support.dashboard import button, choose, plot
from tests.support.pets import ANSWERS, PROMPT, pets
from tests.support.quiz import number_of, pupils, sums_file
from tests.support.wire import Say


def add_mixes(page, **teams):
    page.get_by_role("button", name="Add team files").click()
    files = [
        {"name": f"{name}.yaml", "mimeType": "text/yaml", "buffer": yaml.safe_dump(team).encode()}
        for name, team in teams.items()
    ]
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(files)
    for name in teams:
        expect(page.get_by_test_id("stMultiSelect").first).to_contain_text(name)
    page.keyboard.press("Escape")


def x_range(page, name):
    drawn = f"""document.querySelector('[data-plot="{name}"]:has(.main-svg)')?.layout?.xaxis.range"""
    return page.wait_for_function(drawn).json_value()


def test_mixes_run_side_by_side_and_a_baseline_joins_them(page, server):
    hold = threading.Event()
    server.script = scenes.with_exceptions(
        scenes.split, answer_oak=Say("Oak's one plain <b>story</b> here.", hold=hold)
    )
    page.goto("/compare")
    add_mixes(page, trio=server.team("ash", "birch", "cedar"), solo=server.team("oak"))
    page.get_by_label("Prompt", exact=True).fill("Tell a story.")
    button(page, "Run side by side").click()
    columns = page.locator(".mg-team")
    expect(columns.filter(has_text="solo")).to_contain_text("Oak's one plain")  # while it is still writing
    hold.set()
    expect(columns.filter(has_text="trio")).to_contain_text("Birch won 2–1")
    expect(columns.filter(has_text="solo")).to_contain_text("answered alone")
    page.get_by_text("How the final answers differ").click()
    expect(page.locator(".mg-marked ins").first).to_be_visible()
    expect(page.locator(".mg-final").filter(has_text="solo")).to_contain_text("<b>story</b>")
    expect(plot(page, "evolution-of-0")).to_contain_text("Birch")
    expect(plot(page, "evolution-of-1")).to_have_count(0)  # one answer does not evolve
    page.get_by_role("heading", name="Details").click()
    page.get_by_role("tab", name="Timeline").click()
    assert x_range(page, "timeline-of-0") == x_range(page, "timeline-of-1")

    page.get_by_role("button", name="Add a baseline").click()
    button(page, "Add a single model as a baseline").click()
    expect(columns.nth(2)).to_contain_text("ash answered alone")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
    assert len(server.asked("answer")) == 3 + 1 + 1


def test_runs_are_selected_from_the_list_and_picked_blind(page, server):
    server.script = lambda seen: "A fine poem." if seen.model == "laurel" else "A flat poem."
    ids = [run("Write the blind poem.", server.team(model)).id for model in ("laurel", "nettle")]
    page.goto("/runs")
    for run_id in ids:
        page.locator(f".st-key-run-{run_id}").get_by_test_id("stCheckbox").locator("label").click()
    expect(page.get_by_text("2 selected")).to_be_visible()
    button(page, "Compare selected").click()
    button(page, "Pick blind").click()
    fine = page.get_by_test_id("stColumn").filter(has_text="A fine poem.")
    expect(fine).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("Laurel")
    fine.get_by_role("button", name="Pick answer").click()
    expect(page.get_by_text("which came from A · Laurel")).to_be_visible()
    with Store() as store:
        assert picks_between(store, ids[::-1])[frozenset(ids[::-1])] == {ids[0]: 1}


def test_a_blind_pick_with_one_answer_has_nothing_to_choose(page, server):
    server.script = lambda seen: "A fine poem." if seen.model == "laurel" else Say(status=401)
    ids = [run("Write a poem.", server.team(model)).id for model in ("laurel", "nettle")]
    page.goto(f"/teams?id={ids[0]}&id={ids[1]}&pick=1")
    expect(page.get_by_text("Only one team gave a final answer, so there is nothing to choose.")).to_be_visible()
    expect(page.get_by_role("button", name="Pick answer")).to_have_count(0)
    page.get_by_role("button", name="Show the names").click()
    expect(page.locator(".mg-contrast")).to_contain_text("Team B gave no final answer.")
    expect(button(page, "Pick blind")).to_be_disabled()


def test_a_run_can_be_compared_with_itself(page, server):
    server.script = scenes.split
    run_id = run("Tell a story.", server.team("ash", "birch", "cedar")).id
    page.goto(f"/teams?id={run_id}&id={run_id}")
    assert x_range(page, "rounds-of-0") == x_range(page, "rounds-of-1")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("heading", name="Compare teams")).to_be_visible()


def test_a_study_from_a_file_is_stopped_continued_read_and_downloaded(page, server):
    release = threading.Event()
    server.script = lambda seen: (number_of(seen) < 3 or release.wait(120)) and pupils(seen)
    page.goto("/compare?on=Study")
    add_mixes(page, team=server.team("good", "bad", "worse"))
    page.get_by_text("A file", exact=True).click()
    page.get_by_test_id("stMain").get_by_test_id("stFileUploader").locator("input").last.set_input_files(sums_file(8))
    expect(page.get_by_role("cell", name="What is 1 + 100?")).to_be_visible()
    single = server.team("bad")
    single["agents"][0]["backend"]["api_key"] = "a-key-from-an-upload"
    add_mixes(page, single=single)
    expect(page.get_by_text("16 runs: about 64 to")).to_be_visible()
    assert server.seen == []
    button(page, "Start the study").click()
    expect(page.locator(".mg-loading")).to_contain_text("4 of 16 done")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped · 4 of 16 done")).to_be_visible()
    expect(page.locator(".mg-verdict")).to_contain_text("So far, the pick is team")
    release.set()
    button(page, "Continue").click()
    expect(page.get_by_text("Completed · 16 of 16 done")).to_be_visible()
    expect(page.locator(".mg-verdict")).to_contain_text("Use team. It was right on 8 of 8")
    page.get_by_text("Intervals, pairs and method").click()
    expect(page.locator('[data-finding="verdict-accuracy"]')).to_contain_text("team is more accurate than single")
    page.get_by_text("Did the teamwork help?").click()
    expect(page.get_by_role("row", name="Fixed by discussion 8")).to_be_visible()
    assert x_range(page, "teamwork-0")[0] == 0 and len([s for s in server.seen if number_of(s) < 3]) == 16

    assert sum(seen.headers["authorization"] == "Bearer a-key-from-an-upload" for seen in server.seen) >= 8

    button(page, "Share").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.path().read_text().count("\n") == 17
    page.keyboard.press("Escape")
    page.get_by_text("Question by question", exact=True).click()
    choose(page, page.get_by_label("Show", exact=True), "A run failed")
    expect(page.get_by_text("There is no such question.")).to_be_visible()
    choose(page, page.get_by_label("Show", exact=True), "All questions")
    page.get_by_role("link", name="✓ 103").click()
    expect(page.get_by_role("heading", name="What is 3 + 100?")).to_be_visible()

    page.go_back()
    expect(page.get_by_text("Completed · 16 of 16 done")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Your studies")).to_be_visible()


def test_the_final_answers_of_a_comparison_are_read_together_but_not_shown_before_a_blind_pick(page, server):
    hold = threading.Event()
    server.script = lambda seen: Say(pets(seen), hold=hold if seen.purpose == "reading" else None)
    page.goto("/compare")
    add_mixes(page, cats=server.team("cat", analyst=None), dogs=server.team("dog", analyst=None))
    page.get_by_label("Prompt", exact=True).fill(PROMPT)
    page.get_by_text("Let me pick blind").click()
    button(page, "Run side by side").click()
    expect(page.get_by_text("They are unnamed and shuffled.")).to_be_visible()
    expect(page.locator(".mg-contrast")).to_have_count(0)
    button(page, "Show the names without picking").click()
    opening = page.locator(".mg-contrast")
    expect(opening).to_contain_text("It is not known whether they reached the same conclusion.")
    expect(button(page, "Stop the analyst")).to_be_visible()
    hold.set()
    expect(opening).to_contain_text("They reached different conclusions.")
    concluded = page.locator(".mg-concluded bdi").last
    expect(concluded).to_contain_text("dog")
    assert concluded.inner_text().strip("“”") in ANSWERS["dog"]  # its own sentence, and not the analyst's label
    expect(page.get_by_role("button", name="Compare them again")).to_be_visible()
    opening.get_by_text("It guards the house").click()
    expect(opening.get_by_text("It barks at <b>burglars</b>.")).to_be_visible()
    assert len(server.asked("reading")) == 1


def test_stored_runs_are_compared_only_on_request_and_a_missing_key_comes_first(page, server, monkeypatch):
    server.script = pets
    monkeypatch.setenv("CAT_KEY", "a-key-that-the-dashboard-lacks")
    cats = server.team("cat", analyst=None)
    cats["agents"][0]["backend"]["api_key_env"] = "CAT_KEY"
    ids = [run(PROMPT, team).id for team in (cats, server.team("dog", analyst=None))]
    page.goto(f"/teams?id={ids[0]}&id={ids[1]}")
    expect(page.locator(".mg-contrast")).to_contain_text("Which ideas only one final answer has is not known.")
    page.get_by_role("button", name="Have a model compare them").click()
    button(page, "Start reading").click()
    expect(page.get_by_text("CAT_KEY is not set")).to_be_visible()
    assert server.asked("reading") == []
    page.get_by_label("Needs a key").fill("a-pasted-key-for-cat")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Key entered")).to_be_visible()
    button(page, "Start reading").click()
    expect(page.locator(".mg-contrast")).to_contain_text("The analyst, cat, read the final answers together")
    assert [seen.headers["authorization"] for seen in server.asked("reading")] == ["Bearer a-pasted-key-for-cat"]
