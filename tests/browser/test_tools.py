"""Giving agents tools in the page, watching them work, and previewing what they built."""

import json
import selectors
import socket
from pathlib import Path

import pytest
from playwright.sync_api import expect

from massgen_core import run
from tests.support import scenes
from tests.support.dashboard import button, card, expect_status, load_team, slide_title
from tests.support.processes import stored_bytes, wait_until
from tests.support.tooling import equipped, noted, still_running, trial_server, using

SECRET = "hunter2-but-longer"
COUNTER = """```html
<!doctype html><h1>{name}</h1>
<button onclick="localStorage.setItem('n', ++this.value); this.textContent = 'Pressed ' + localStorage.getItem('n')">Press</button>
```"""
# It tries each way out, to addresses that the test itself listens on, and then writes down what it could see.
ESCAPER = """```html
<!doctype html><link rel="preconnect" href="{url}"><link rel="stylesheet" href="{url}/css"><link rel="prefetch" href="{url}/pre">
<img src="{url}/img"><iframe src="{url}/frame"></iframe><script src="{url}/js"></script><object data="{url}/object"></object>
<form action="{url}/form"></form><pre></pre>
<script>
const tries = {{
  fetch: () => fetch("{url}/fetch", {{mode: "no-cors"}}), dashboard: () => fetch("{dashboard}/_stcore/health", {{mode: "no-cors"}}),
  cookie: () => document.cookie, page: () => top.document.title, around: () => parent.document.title,
  others: () => top.frames[0].postMessage("hi", "*"), popup: () => window.open("{url}/popup").focus(),
  call: () => new RTCPeerConnection({{iceServers: [{{urls: "stun:{udp}"}}]}}),
  top: () => (top.location = "{url}/top"), up: () => (parent.location = "{url}/up"),
}};
(async () => {{
  const worked = [];
  for (const [name, attempt] of Object.entries(tries)) try {{ await attempt(); worked.push(name); }} catch {{}}
  navigator.sendBeacon("{url}/beacon");
  try {{ new WebSocket("{url}/socket".replace("http", "ws")); }} catch {{}}
  document.querySelector("pre").textContent = `Worked: [${{worked}}]`;
  window.leave = () => {{ document.forms[0].submit(); location = "{url}/self"; }};
}})();
</script>
```"""
# A frame of its own making has WebRTC again, which no content security policy covers.
CALLER = """```html
<!doctype html><iframe srcdoc="<script>const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{udp}'}}]}});
call.createDataChannel('a'); call.setLocalDescription()</script>"></iframe>
```"""


def shown(page, text):
    """The frame of the preview that holds `text`."""

    def found():
        page.wait_for_timeout(100)
        inner = [frame for frame in page.frames if frame.url == "about:srcdoc"]
        return next((frame for frame in inner if frame.get_by_text(text).count()), None)

    return wait_until(found)


def test_a_pasted_server_shows_its_tools_and_its_use_is_watched_until_stop(page, server, home):
    server.script = using(("mcp__trial__echo", {"text": "<b>hello</b>"}), ("mcp__trial__hang", {}), model="one")
    load_team(page, server.team("one", "two"))
    page.get_by_text("Tools: files, Python and MCP servers").click()
    box = page.get_by_label("Add an MCP server")
    box.fill("{nonsense")
    button(page, "Add the server").click()
    expect(page.get_by_text("What you pasted")).to_be_visible()
    box.fill(json.dumps({"mcpServers": {"trial": trial_server(env={"API_KEY": SECRET})}}))
    button(page, "Add the server").click()
    expect(page.get_by_text("Until you allow them")).to_be_visible()
    assert noted("starts") == []
    button(page, "Allow it, and list its tools").click()
    expect(page.locator(".mg-server li").filter(has_text="save_slowly")).to_contain_text("for the presenter alone")
    expect(page.get_by_text("Until you allow them")).to_have_count(0)
    assert SECRET not in page.content()

    page.get_by_label("Prompt", exact=True).fill("Go.")
    button(page, "Run").click()
    expect(card(page, "One").locator(".mg-badge")).to_have_text("Using hang")
    card(page, "One").get_by_text("Using echo;").click()
    expect(card(page, "One").get_by_text("echo says <b>hello</b>")).to_be_visible()
    button(page, "Stop").click()
    expect_status(page, "stopped")
    wait_until(lambda: not still_running())
    assert noted("starts") == ["started"] and SECRET.encode() not in stored_bytes(home)


def test_tool_calls_are_in_the_answers_sources_the_case_study_and_the_talk_but_no_result_reaches_the_room(page, server):
    Path("prices.csv").write_text("Bread,PRIVATE")
    reading = using(("read_file", {"path": "prices.csv"}), ("run_python", {"code": "1 / 0"}))
    server.script = lambda seen: reading(seen) if len(seen.results) < 2 else f"Dear, says {seen.model}."
    run_id = run("Is it dear?", equipped(server.team("one", "two", context_paths=["prices.csv"]), tools=["python"])).id
    page.goto(f"/run?id={run_id}")
    expect(page.locator(".mg-final")).to_contain_text("brought up: prices.csv")
    button(page, "Make a case study").click()
    expect(page.get_by_text("One: Reading prices.csv; Running Python (failed).")).to_be_attached()
    page.goto(f"/talk?id={run_id}&slide=tools")
    viewer = page.context.new_page()
    viewer.goto("/watch")
    expect(slide_title(viewer)).to_have_text("One and Two used tools 4 times")
    assert "PRIVATE" not in viewer.content() + page.content()


def test_what_they_built_runs_side_by_side_and_can_be_saved(page, server):
    server.script = scenes.with_exceptions(
        answer_one=COUNTER.format(name="First page"),
        answer_two='```svg\n<svg viewBox="0 0 90 30"><text y="20">A picture</text></svg>\n```',
        answer_three="```mermaid\ngraph TD; Flour-->Dough\n```\n```mermaid\nno such </script> kind\n```",
        present=COUNTER.format(name="Last page"),
    )
    page.goto(f"/run?id={run('Build it.', server.team('one', 'two', 'three')).id}")
    page.locator("mg-preview").first.scroll_into_view_if_needed()
    counter = shown(page, "First page")
    counter.get_by_role("button").dispatch_event("click")
    expect(counter.get_by_role("button")).to_have_text("Pressed 1")
    expect(shown(page, "Dough").locator("svg").first).to_be_visible()
    assert shown(page, "A picture") and shown(page, "This diagram cannot be drawn")
    button(page.locator(".mg-built"), "Final answer").click()
    assert shown(page, "Last page")
    with page.expect_download() as download:
        page.locator(".mg-built").get_by_role("link", name="Download").click()
    assert download.value.suggested_filename.endswith("-final-answer.html")
    assert download.value.path().read_text().startswith("<!doctype html><h1>Last page")
    page.goto(f"{page.url}&at=1")
    expect(card(page, "One")).to_be_visible()
    expect(page.locator("mg-preview")).to_have_count(0)


def test_a_preview_reaches_no_address_cookie_page_or_other_preview(browser, dashboard, server):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        url, stun = f"http://127.0.0.1:{tcp.getsockname()[1]}", f"127.0.0.1:{udp.getsockname()[1]}"
        escaper = ESCAPER.format(url=url, udp=stun, dashboard=dashboard.url)
        server.script = scenes.with_exceptions(answer_one=COUNTER.format(name="Neighbour"), answer_two=escaper)
        address = f"{dashboard.url}/run?id={run('Build it.', server.team('one', 'two')).id}"
        with browser.new_page(viewport={"width": 1440, "height": 1400}) as page:
            page.context.add_cookies([{"name": "secret", "value": "1", "url": dashboard.url}])
            page.goto(address)
            frame = shown(page, "Worked: [")
            expect(frame.locator("pre")).to_have_text("Worked: []")
            page.wait_for_timeout(2000)
            frame.evaluate("leave()")
            page.wait_for_timeout(2000)
            assert (page.url, len(page.context.pages)) == (address, 1)
        with selectors.DefaultSelector() as listening:
            for name, each in {"TCP": tcp, "UDP": udp}.items():
                listening.register(each, selectors.EVENT_READ, name)
            assert [key.data for key, _ in listening.select(0)] == []


def test_a_preview_that_gets_hold_of_webrtc_is_ended_by_the_browser_and_sends_nothing(browser, dashboard, server):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(2)
        server.script = scenes.with_exceptions(answer_one=CALLER.format(udp=f"127.0.0.1:{udp.getsockname()[1]}"))
        run_id = run("Build it.", server.team("one", "two")).id
        # Playwright reports the end of any frame's process as the page's.
        with browser.new_page(viewport={"width": 1440, "height": 1400}) as page:
            with page.expect_event("crash"):
                page.goto(f"{dashboard.url}/run?id={run_id}", wait_until="commit")
            with pytest.raises(TimeoutError):
                udp.recv(1)
