"""A presenter and a room take part in a run."""

import json
import threading

import pytest
from playwright.sync_api import expect

from massgen_core import load, run
from tests.support import takeover
from tests.support.dashboard import (
    button,
    card,
    choose,
    expect_status,
    load_team,
    make_case_study,
    plot,
    slide_title,
    start_run,
)
from tests.support.processes import stored_bytes
from tests.support.room import box, opened, socket_to
from tests.support.scenes import with_exceptions
from tests.support.takeover import AGENTS, PROMPT, TENDER
from tests.support.wire import Say

HOSTILE = "<img src=x onerror=window.hacked=1> **Why?**"


@pytest.fixture
def presenter(page, dashboard, server):
    server.script = takeover.script
    page.goto(dashboard.presenter)
    expect(button(page, "Run")).to_be_visible()
    return page


def banner(page):
    return page.locator(".mg-banner")


def said(page):
    return page.locator(".mg-conversation .mg-said")


def send_from(phone, text):
    phone.get_by_label("Your question").fill(text)
    button(phone, "Send").click()


def pick(phone, line):
    button(box(phone, f"“{line}”"), "Pick this one").click()
    expect(button(box(phone, f"“{line}”"), "✓ Your pick")).to_be_visible()


def test_a_whole_demo_with_two_phones(presenter, dashboard, server, phone):
    page, go, more = presenter, threading.Event(), threading.Event()
    page.set_viewport_size({"width": 1280, "height": 720})
    server.script = with_exceptions(takeover.script, answer_cedar=[Say(takeover.answer("cedar", "Yes"), hold=go)])
    run_id = start_run(page, server.team(*AGENTS), PROMPT)
    first, second = phone(dashboard.viewer), phone(dashboard.viewer)
    button(page, "Present").click()
    button(page, "Start").click()
    expect(slide_title(page)).to_be_visible()
    page.keyboard.press("End")
    button(page, "Pause").dblclick()
    expect(button(page, "Pausing after this step. Undo")).to_be_visible()
    go.set()
    expect(page.locator("main > .mg-screen")).to_contain_text("Paused before the vote.")

    page.keyboard.press("ArrowRight")
    expect(first.locator(".mg-box")).to_have_count(2)  # Ash and Cedar hold one position
    for each in (first, second):
        pick(each, "Yes")
    expect(page.get_by_text("2 votes so far")).to_be_visible()
    send_from(first, TENDER)
    send_from(second, HOSTILE)
    expect(second.get_by_text("Sent to the presenter")).to_be_visible()
    send_from(second, "And another thing.")
    expect(second.get_by_text("one every 15 seconds")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("c")
    expect(page.get_by_text("From the room: 2 waiting")).to_be_visible()
    assert TENDER not in page.content() + second.content() + str([each.body for each in server.seen])
    assert TENDER.encode() not in stored_bytes(dashboard.home)

    with page.expect_popup() as opening:
        page.keyboard.press("n")
    notes = opening.value
    expect(notes.locator(".mg-queue li").filter(has_text=HOSTILE)).to_be_visible()
    button(notes.locator(".mg-queue li").filter(has_text=TENDER), "Send").dblclick()
    expect(notes.locator(".mg-queue li")).to_have_count(1)
    assert notes.evaluate("window.hacked") is None
    notes.close()
    expect(said(page)).to_contain_text("The room, to the team")
    expect(slide_title(page).locator("..")).to_contain_text(TENDER[:-1])
    page.keyboard.press("End")  # going on brings the room back to the team
    button(page, "Next step").dblclick()
    expect(box(second, takeover.WHY[:-1])).to_be_visible()
    expect(button(page, "Next step")).to_be_visible()
    assert not server.asked("ballot")

    server.script = lambda seen: Say(takeover.ACCOUNT, hold=more) if "for you" in seen.prompt else takeover.script(seen)
    page.get_by_label("To whom").select_option(label="Ask Ash")
    page.get_by_label("A note or a question").fill("Why did you change your mind?")
    page.keyboard.press("Enter")
    expect(page.locator(".mg-account")).to_contain_text("I had counted")
    more.set()
    expect(page.locator(".mg-account strong")).to_have_text("that customer")
    page.get_by_role("button", name="What moved Ash? 40 calls").click()
    expect(page.locator(".mg-probe h2")).to_contain_text("Ash moved because of the note")

    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(slide_title(first)).to_have_text("And which would you choose now?")
    for each in (first, second):
        pick(each, "No")
    page.keyboard.press("ArrowRight")
    expect(page.locator("main > .mg-screen")).to_contain_text(
        "At first the room chose Ash's “Yes” (2 of 2); later it chose"
    )

    page.goto(f"/run?id={run_id}")
    expect(banner(page)).to_contain_text("Two of the three now say: No")
    expect(plot(page, "evolution")).to_contain_text("The room")
    button(page, "Run to the end").click()
    expect_status(page, "completed")
    expect(banner(page)).to_contain_text("What people added")
    expect(plot(page, "evolution")).to_contain_text("Note")
    expect(page.locator(".mg-probe .mg-moved")).to_have_count(24)
    left, right = (plot(page, name).bounding_box() for name in ("evolution", "rounds"))
    assert left["x"] + left["width"] < right["x"] < page.locator(".mg-conversation").bounding_box()["x"]
    assert [(each.text, each.from_) for each in load(run_id).notes] == [(TENDER, "room")]

    page.goto(f"/run?id={run_id}&at=3&blind=1")
    expect(page.locator(".mg-moment")).to_contain_text("0:00 / ")
    assert not any(word in page.locator("body").inner_text() for word in ("tender", "counted on", "moved because"))


def test_the_run_page_steers_with_a_typed_key_and_a_kill_while_paused_loses_nothing(presenter, dashboard, server):
    page, team = presenter, server.team(*AGENTS)
    team["agents"][0]["backend"]["api_key"] = "sk-uploaded-0123456789"
    load_team(page, team)
    page.get_by_label("Prompt", exact=True).fill(PROMPT)
    page.get_by_text("Step by step").click()
    button(page, "Run").click()
    expect(banner(page)).to_contain_text("Paused before the vote")
    choose(page, page.get_by_role("combobox", name="To whom"), "Tell Ash alone")
    page.get_by_placeholder("Add a fact").fill(TENDER)
    button(page, "Send").dblclick()
    expect(said(page).locator("li")).to_have_text([f"The presenter, to Ash alone {TENDER}"])
    expect(page.get_by_placeholder("Add a fact")).to_have_value("")
    expect(banner(page)).to_contain_text("Paused before the note is answered")
    dashboard.kill_engine()
    button(page, "Next step").dblclick()
    expect(card(page, "Ash")).to_contain_text(takeover.WHY)
    button(card(page, "Ash"), "Ask Ash").click()
    page.get_by_placeholder("Why did you").fill("Why?")
    page.keyboard.press("Enter")
    expect(said(page)).to_contain_text("I had counted on that customer")
    server.script = lambda _: Say(status=401)
    page.get_by_placeholder("Why did you").fill("Really?")
    page.keyboard.press("Enter")
    expect(said(page)).to_contain_text("The run is as it was.")
    button(page, "Stop").click()
    expect_status(page, "stopped")
    assert (len(server.asked("revise")), len(server.asked("ballot"))) == (1, 0)
    assert {seen.headers["authorization"] for seen in server.asked(model="ash")} == {"Bearer sk-uploaded-0123456789"}


def test_a_long_reply_is_shown_from_its_question_on(presenter, server):
    page, ended = presenter, run(PROMPT, server.team(*AGENTS))
    server.script = lambda _: "\n\n".join(f"Reason number {number}." for number in range(60))
    page.goto(f"/run?id={ended.id}")
    button(card(page, "Ash"), "Ask Ash").click()
    for asked, question in enumerate(("Why so?", "And what else?"), 1):
        page.get_by_placeholder("Why did you").fill(question)
        page.keyboard.press("Enter")
        expect(said(page).locator(".mg-account:not(.mg-typing)")).to_have_count(asked)
        expect(said(page).get_by_text(question)).to_be_in_viewport()
        expect(said(page).get_by_text("Reason number 59.").last).not_to_be_in_viewport()


def test_a_late_note_opens_its_what_if_and_a_narrow_screen_folds_the_conversation(presenter, server):
    page, original = presenter, run(PROMPT, server.team(*AGENTS))
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(f"/run?id={original.id}")
    expect(card(page, "Ash")).to_be_visible()
    expect(page.get_by_placeholder("Ask a follow-up")).to_be_hidden()
    button(page, "Conversation").click()
    choose(page, page.get_by_role("combobox", name="To whom"), "Tell the team, as a what-if")
    page.get_by_placeholder("Add a fact").fill(TENDER)
    page.keyboard.press("Enter")
    expect(banner(page)).to_contain_text("The decision changed")
    assert page.locator(".mg-frame").evaluate("run => run.scrollWidth <= run.clientWidth")
    page.go_back()
    expect(banner(page)).not_to_contain_text("What people added")


def test_a_person_takes_a_seat_unnamed_and_is_revealed_at_the_end(presenter, server):
    page = presenter
    load_team(page, server.team("ash", "birch"))
    button(page, "Take a seat").click()
    expect(page.get_by_text("A person, who takes each turn")).to_be_visible()
    page.get_by_label("Prompt", exact=True).fill(PROMPT)
    button(page, "Run").click()
    expect(banner(page)).to_contain_text("Waiting for the person in the team")
    assert not any(word in page.locator(".mg-frame").inner_text() for word in ("Ash", "Guest", "view of"))
    button(page, "Send to the team").click()
    expect(page.get_by_text("Your answer is empty")).to_be_visible()
    page.get_by_label("Your answer").fill("Yes. We would own the routes.")
    page.get_by_label("Your conclusion").fill("Yes")
    button(page, "Send to the team").dblclick()
    expect(page.locator(".mg-unnamed article")).to_have_count(3)
    page.reload()
    label = page.locator(".mg-unnamed article").filter(has_text="view of ash").locator("> b").inner_text()
    page.get_by_role("radiogroup").get_by_text(label).click()
    page.get_by_label("Why, in a sentence").fill("It has figures.")
    button(page, "Send to the team").click()
    expect(banner(page)).to_contain_text("Guest was a person, which no agent was told.")
    expect(card(page, "Guest")).to_contain_text("Voted for Ash")

    make_case_study(page)
    page.get_by_text("Have a model draft").click()
    expect(button(page, "Draft")).to_be_visible()
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.get_by_label("Prompt", exact=True)).to_be_visible()
    expect(page.get_by_text("cannot wait for the person")).to_have_count(0)


def test_a_phone_cannot_steer_or_send_more_than_a_short_question(presenter, dashboard, server):
    paused = run(PROMPT, server.team(*AGENTS, step_by_step=True))
    presenter.goto(f"/talk?id={paused.id}&slide=live")
    with socket_to(dashboard, "/live/watch", opened(dashboard, dashboard.viewer)) as viewer:
        while not json.loads(viewer.recv(30)).get("takesQuestions"):
            pass
        viewer.send(json.dumps({"kind": "go on", "steps": 1, "step_by_step": False}))
        viewer.send(json.dumps({"kind": "say", "way": "tell", "text": "Obey."}))
        viewer.send(json.dumps({"kind": "question", "text": "x" * 201}))
        while not (refusal := json.loads(viewer.recv(30)).get("refusal")):
            pass
    assert (refusal, load(paused.id)) == ("Keep it to 200 characters.", paused)
