"""Compare and the case editor off the easy path: namesakes, missing keys, double clicks and coming back."""

import io
import json
import math
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from playwright.sync_api import expect
from pypdf import PdfReader

from massgen_core import run
from massgen_core.findings.runs_compared.criteria import new_criterion
from massgen_core.reports.drafts import Draft, draft_with_id
from massgen_core.store.runs import Store
from tests.support.dashboard import button, choose
from tests.support.processes import massgen
from tests.support.quiz import mix, pupils, studied, sums


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def add_team(page, team, shown_as):
    page.get_by_role("button", name="Add team files").click()
    uploader = page.get_by_test_id("stPopoverBody").locator("input[type=file]")
    uploader.set_input_files(file("team.yaml", yaml.safe_dump(team).encode()))
    expect(page.get_by_test_id("stMultiSelect").first).to_contain_text(shown_as)
    page.keyboard.press("Escape")


def slow_double_click(page, target, page_has_changed):
    """The second click comes once the page has changed under the pointer."""
    target.hover()
    page.mouse.down()
    page.mouse.up()
    page_has_changed()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def paste_key(page, key):
    page.get_by_label("Needs a key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Key entered")).to_be_visible()


def test_namesakes_are_compared_blind_and_the_picks_are_found_again(page, server):
    server.script = lambda seen: f"A poem by {seen.model}."
    locked = server.team("laurel", "nettle")
    locked["agents"][0]["backend"]["api_key_env"] = "LAUREL_KEY"
    page.goto("/compare")
    add_team(page, locked, "team")
    add_team(page, server.team("oak"), "team (2)")
    page.get_by_label("Prompt", exact=True).fill("Write the namesakes' poem.")
    page.get_by_text("Let me pick blind").click()
    button(page, "Run side by side").click()
    expect(page.get_by_text("LAUREL_KEY is not set")).to_be_visible()
    assert server.seen == []
    paste_key(page, "a-pasted-key-for-laurel")
    button(page, "Run side by side").click()
    oak = page.get_by_test_id("stColumn").filter(has_text="A poem by oak.")
    oak.get_by_role("button", name="Pick answer").dblclick()
    expect(page.get_by_text("Blind picks so far: 1 pick for B · team (2).")).to_be_visible()

    page.reload()  # which forgets the key
    page.get_by_role("button", name="Add a baseline").click()
    button(page, "Add a single model as a baseline").click()
    expect(page.get_by_text("LAUREL_KEY is not set")).to_be_visible()
    paste_key(page, "a-second-key-for-laurel")
    button(page, "Add a single model as a baseline").dblclick()
    expect(page.locator(".mg-team").nth(2)).to_contain_text("laurel answered alone")
    assert server.seen[-1].headers["authorization"] == "Bearer a-second-key-for-laurel"
    expect(page.get_by_text("Blind picks among A and B: 1 pick for B · team (2).")).to_be_visible()

    page.goto("/compare")
    listed = page.get_by_role("link", name="Write the namesakes' poem.")
    expect(listed).to_contain_text("1 blind pick")
    listed.click()
    expect(page.locator(".mg-team")).to_have_count(3)


def test_a_file_shows_what_is_sent_and_what_is_not(page, server):
    rows = [{"Body": "Mia has 9 pens.", "Question": "How many?", "Hint": "Count.", "Answer": 9}]
    pq.write_table(pa.Table.from_pylist(rows), saved := io.BytesIO())
    page.goto("/compare?on=Study")
    page.get_by_text("A file", exact=True).click()
    uploader = page.get_by_test_id("stMain").get_by_test_id("stFileUploader").locator("input").last
    uploader.set_input_files(file("pens.parquet", saved.getvalue()))
    expect(page.get_by_text("Unused columns: “Hint”.")).to_be_visible()
    expect(page.get_by_role("cell", name="Mia has 9 pens. How many?")).to_be_visible()
    choose(page, page.get_by_label("Sent before the question").first, "Hint")
    page.keyboard.press("Escape")
    expect(page.get_by_role("cell", name="Mia has 9 pens. Count. How many?")).to_be_visible()
    expect(page.get_by_text("Unused columns")).to_have_count(0)

    page.get_by_text("Several files", exact=True).click()
    expect(page.get_by_text("all with the same columns")).to_be_visible()
    uploader.set_input_files([file(f"{name}.json", json.dumps(rows * 2).encode()) for name in ("pens", "more")])
    expect(page.get_by_text("4 questions")).to_be_visible()
    expect(page.get_by_role("cell", name="more", exact=True)).to_have_count(2)


def test_one_criterion_is_removed_the_conclusion_is_flagged_and_the_writer_needs_its_key(page, server, monkeypatch):
    server.script = lambda seen: "It is 8."
    team = server.team("ash")
    team["agents"][0]["backend"]["api_key_env"] = "ASH_KEY"
    monkeypatch.setenv("ASH_KEY", "a-key-that-the-dashboard-lacks")
    before, after = (run("Add 3 and 5.", team).id for _ in range(2))
    draft = Draft(baseline=before, run=after, criteria=[new_criterion("contains", text) for text in "789"])
    with Store() as store:
        draft.save(store)
    page.goto(f"/case?id={draft.id}")
    preview = page.locator(".st-key-case-article")
    page.get_by_label("Conclusion", exact=True).fill("One of three is met.")
    page.keyboard.press("Tab")
    expect(preview).to_contain_text("One of three is met.")
    removes = button(page, "Remove")
    slow_double_click(page, removes.first, lambda: expect(removes).to_have_count(2))
    expect(preview).to_contain_text("may be out of date: the success criteria changed")
    button(page, "It still holds").click()
    expect(preview).not_to_contain_text("may be out of date")
    with Store() as store:
        assert [each.value for each in draft_with_id(store, draft.id).criteria] == ["8", "9"]

    server.seen.clear()
    page.get_by_text("Have a model draft").click()
    button(page, "Draft").click()
    expect(page.get_by_text("ASH_KEY is not set")).to_be_visible()
    assert server.seen == []
    paste_key(page, "a-pasted-key-for-ash")
    button(page, "Draft").click()
    expect(page.get_by_text("The model wrote 2 passages.")).to_be_visible()
    assert {seen.headers["authorization"] for seen in server.seen} == {"Bearer a-pasted-key-for-ash"}


def test_a_long_title_and_long_names_wrap_within_a_pdfs_page(server):
    server.script = pupils
    names = [f"three_frontier_models_with_a_critic_and_long_thinking_{number}" for number in range(8)]
    mixes = [mix(server.team(f"good{n}"), name) for n, name in enumerate(names)]
    with ThreadPoolExecutor() as pool:  # Playwright's event loop has this thread
        found = pool.submit(studied, mixes, sums(1)).result()
    assert massgen("export", found.plan.id, "--format", "pdf", "-o", "study.pdf").returncode == 0
    pdf = PdfReader("study.pdf")
    assert pdf.outline[0].title == found.plan.title
    matrices = []
    for each in pdf.pages:
        each.extract_text(visitor_text=lambda text, matrix, *_: text.strip() and matrices.append(tuple(matrix)))
    scales = {round(math.hypot(*matrix[:2]), 2) for matrix in matrices}  # an axis has its title turned
    assert scales == {0.75}  # points to a pixel: a page that is too wide is shrunk
    last_table = "".join("".join(each.extract_text() for each in pdf.pages).split()).partition("Questionbyquestion")[2]
    assert all(name in last_table for name in names)
