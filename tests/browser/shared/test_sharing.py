import json
import re
import socket
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from dashboard.live.room import MOST_VIEWERS
from massgen_core import run
from massgen_core.errors import InputError
from massgen_core.system.network import ranked
from tests.support import scenes
from tests.support.dashboard import button, slide_title, start_run, turn_to
from tests.support.processes import massgen, stored_bytes
from tests.support.room import box, opened, socket_to
from tests.support.wire import Say

ROUTES = (
    "/",
    "/runs",
    "/run",
    "/talk",
    "/live/talk/text",
    "/live/talk/edit",
    "/watch",
    "/live/plotly.js",
    "/_stcore/health",
    "/_stcore/host-config",
    "/favicon.png",
)
SOCKETS = ("/_stcore/stream", "/live/run", "/live/conversation", "/live/compare", "/live/talk", "/live/watch")


def test_without_a_link_no_route_or_socket_answers(dashboard):
    stranger = opened(dashboard)
    for path in (*ROUTES, "/?link=", "/?link=wrong", "/watch?link=%FF", "/media/x", "/static/index.html"):
        assert stranger.get(path).status_code == 403, path
    assert stranger.put("/_stcore/upload_file/a/b").status_code == 403
    for path in SOCKETS:
        with pytest.raises(InvalidStatus):
            socket_to(dashboard, path, stranger)


def test_the_watch_link_opens_only_the_viewers_page(dashboard):
    viewer = opened(dashboard, dashboard.viewer)
    assert [path for path in ROUTES if viewer.get(path).status_code == 200] == ["/watch"]
    assert viewer.get("/").headers["location"] == "/watch"
    for path in SOCKETS[:-1]:
        with pytest.raises(InvalidStatus):
            socket_to(dashboard, path, viewer)


def test_a_link_does_not_admit_a_foreign_host_or_origin(dashboard):
    presenter = opened(dashboard, dashboard.presenter)
    assert presenter.get("/_stcore/health").status_code == 200
    assert presenter.get("/", headers={"host": "evil.example"}).status_code == 403
    with pytest.raises(InvalidStatus):
        socket_to(dashboard, "/live/run", presenter, origin="http://evil.example")
    assert dashboard.presenter.partition("=")[2].encode() not in stored_bytes(dashboard.home)


def test_the_room_follows_what_is_presented_and_votes(page, dashboard, server, phone):
    private = run("A private prompt.", server.team("one"))
    hold = threading.Event()
    server.script = scenes.with_exceptions(scenes.split, answer_cedar=[Say(scenes.STORIES["cedar"], hold=hold)])
    page.goto(dashboard.presenter)
    expect(button(page, "Run")).to_be_visible()
    assert "link=" not in page.url
    run_id = start_run(page, server.team("ash", "birch", "cedar"))
    first, second = phone(dashboard.viewer), phone(dashboard.viewer)
    expect(first.get_by_text("Waiting for the presenter")).to_be_visible()

    button(page, "Present").click()
    expect(page.get_by_role("link", name="The watch-only link")).to_have_attribute("href", dashboard.viewer)
    expect(page.get_by_text("2 watching").first).to_be_visible()
    button(page, "Start").click()
    page.keyboard.press("End")
    expect(box(first, "Cedar")).to_contain_text("The archive robot")
    assert first.get_by_role("button", name="Pick this one").count() == 0
    hold.set()
    page.wait_for_url(re.compile("slide=first-answers"))
    turn_to(page, "answer")
    expect(first.locator(".mg-prose")).to_contain_text("Something tapped back.")

    with socket_to(dashboard, f"/live/watch?id={private.id}", opened(dashboard, dashboard.viewer)) as meddler:
        for message in (
            {"kind": "stop"},
            {"kind": "look", "at": 1},
            {"kind": "favourite", "run": private.id, "option": 0},
            {"kind": "favourite", "run": run_id, "option": 0},  # the poll is not open
        ):
            meddler.send(json.dumps(message))
        meddler.send(b"\xff")
        sent = meddler.recv(30)
        assert "Something tapped back." in sent and "private" not in sent
        page.wait_for_timeout(1500)
    turn_to(page, "poll", "ArrowLeft")
    expect(page.get_by_text("0 votes so far")).to_be_visible()
    expect(page.locator(".mg-screen svg")).to_be_visible()
    expect(slide_title(first)).to_have_text("Which answer would you choose?")
    expect(first.locator("body")).not_to_contain_text("Birch")
    button(box(first, "Bolt"), "Pick this one").click()
    expect(button(box(first, "Bolt"), "✓ Your pick")).to_be_visible()
    for viewer in (first, second):
        button(box(viewer, "Tern"), "Pick this one").click()
        expect(button(box(viewer, "Tern"), "✓ Your pick")).to_be_visible()
    expect(page.get_by_text("2 votes so far")).to_be_visible()
    page.keyboard.press("ArrowRight")
    for each in (page, second):
        expect(slide_title(each)).to_have_text("The room chose Ash; the agents chose Birch")
    expect(second.get_by_role("img")).to_have_attribute("aria-label", re.compile("The room: .*Ash, 2 of 2"))

    button(page, "End").click()
    expect(second.get_by_text("Waiting for the presenter")).to_be_visible()
    page.get_by_role("link", name="Close").click()
    expect(page.locator(".mg-room tr").filter(has_text="Ash").locator("td")).to_have_text(["2"])

    page.goto(f"/talk?id={run_id}&slide=poll")
    expect(button(second, "✓ Your pick")).to_be_visible()
    page.once("dialog", lambda question: question.accept())
    button(page, "Reset the poll").click()
    expect(page.get_by_text("0 votes so far")).to_be_visible()
    expect(button(second, "✓ Your pick")).to_have_count(0)


def test_the_room_can_follow_a_replay_and_is_not_told_why_a_call_failed(page, dashboard, server, phone):
    server.script = scenes.with_exceptions(answer_two=Say(status=404, error="no file /srv/private/model.gguf"))
    run_id = run("Tell a story.", server.team("one", "two")).id
    page.goto(dashboard.presenter.replace("/?", f"/run?id={run_id}&at=1&"))
    viewer = phone(dashboard.viewer)
    expect(page.locator(".mg-moment")).to_contain_text("0:00 / ")
    page.get_by_label("Show it to the room").check()
    expect(page.locator(".mg-invite svg")).to_be_visible()
    button(page, "Next step").click()
    expect(box(viewer, "Two")).to_contain_text("Dropped out")
    assert "/srv/private" not in viewer.content()


def test_a_full_room_says_so_and_lets_a_phone_in_when_there_is_a_place(dashboard, phone):
    client = opened(dashboard, dashboard.viewer)
    with ExitStack() as others:
        for _ in range(MOST_VIEWERS):
            others.enter_context(socket_to(dashboard, "/live/watch", client))
        late = phone(dashboard.viewer)
        expect(slide_title(late)).to_have_text("The room is full")
    expect(slide_title(late)).to_have_text("Waiting for the presenter")


def test_the_default_address_is_the_one_that_phones_can_reach():
    interfaces = [("lo", "127.0.0.1"), ("docker0", "172.17.0.1"), ("eth1", "169.254.3.4"), ("wlan0", "192.168.1.23")]
    assert ranked(interfaces)[0] == "192.168.1.23"
    with pytest.raises(InputError, match="not on a network"):
        ranked(interfaces[:1])


def test_an_address_that_cannot_be_served_safely_is_refused():
    assert "Add --share" in massgen("dashboard", "--host", "0.0.0.0").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = massgen("dashboard", "--share", "--host", "127.0.0.1", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "is in use" in done.stderr
