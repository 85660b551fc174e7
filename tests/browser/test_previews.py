"""Previews of what the agents built: they run, they fit, and they reach nothing."""

import selectors
import socket

import pytest
from playwright.sync_api import expect

from massgen_core import run
from tests.support import scenes
from tests.support.dashboard import button, card
from tests.support.processes import wait_until

COUNTER = """```html
<!doctype html><h1>{name}</h1>
<button onclick="localStorage.setItem('n', ++this.value);
  this.textContent = 'Pressed ' + localStorage.getItem('n')">Press</button>
```"""
# It tries each way out, to addresses that the test itself listens on, and then writes down what it could see.
ESCAPER = """```html
<!doctype html><link rel="preconnect" href="{url}"><link rel="stylesheet" href="{url}/css">
<link rel="prefetch" href="{url}/pre">
<img src="{url}/img"><iframe src="{url}/frame"></iframe><script src="{url}/js"></script>
<object data="{url}/object"></object>
<form action="{url}/form"></form><pre></pre>
<script>
const tries = {{
  fetch: () => fetch("{url}/fetch", {{mode: "no-cors"}}),
  dashboard: () => fetch("{dashboard}/_stcore/health", {{mode: "no-cors"}}),
  cookie: () => document.cookie.match(/secret/)[0],
  page: () => top.document.title, around: () => parent.document.title,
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
APP = """```html
<!doctype html><h1>The app</h1><a href="#about">About</a><p id="out"></p>
<button onclick="if (confirm('Sure?')) out.textContent = 'Deleted'">Delete</button>
<button onclick="const a = prompt('First?'); if (a) out.textContent = a + ' ' + prompt('Last?')">Rename</button>
<button onclick="history.pushState({page: 2}, '', '/two');
  history.pushState({page: 3}, '', '?three'); history.back()">Walk</button>
<script>
document.cookie = "a=1; path=/"; document.cookie = "b=2"; document.cookie = "b=; max-age=0"; localStorage.best = 7;
out.textContent = [document.cookie, localStorage.getItem("best"), localStorage.length, Object.keys(localStorage)];
onpopstate = ({state}) => state && (out.textContent = `Page ${state.page}`);
onhashchange = () => (out.textContent = location.hash);
</script>
```"""
CENTRED = "<body style='margin:0;height:100vh;display:grid;place-content:center;overflow:hidden'>"
LARGE = {
    "Bare picture": '<svg width="800" height="600"><text y="20">Bare picture</text>'
    '<rect id="far" x="700" y="500" width="99" height="99"/></svg>',
    "No size": '<svg><text y="20">No size</text><rect id="far" x="900" y="1500" width="99" height="99"/></svg>',
    "Square canvas": '<!doctype html><h1>Square canvas</h1><canvas id="far" width="600" height="600"></canvas>',
    "Centred game": f'<!doctype html>{CENTRED}<h1>Centred game</h1><canvas id="far" width="1400" height="900">',
    "Board of boxes": '<!doctype html><h1>Board of boxes</h1><div id="far" style="width:640px;height:640px"></div>',
    "Late canvas": "<!doctype html><h1>Late canvas</h1><script>setTimeout(() => document.body.append("
    'Object.assign(document.createElement("canvas"), {id: "far", width: 500, height: 900})), 300)</script>',
}
IS_ALL_IN_VIEW = """() => window.far && [...document.querySelectorAll("#far, h1, text")].every((each) => {
  const box = each.getBoundingClientRect();
  return box.top >= -1 && box.left >= -1 && box.right <= innerWidth + 1 && box.bottom <= innerHeight + 1;
})"""


def shown(page, text):
    """The frame of the preview that holds `text`."""

    def found():
        page.wait_for_timeout(100)
        inner = [frame for frame in page.frames if frame.url == "about:srcdoc"]
        return next((frame for frame in inner if frame.get_by_text(text).count()), None)

    return wait_until(found)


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


def test_dialogs_cookies_storage_and_history_work_within_the_preview(page, server):
    server.script = scenes.with_exceptions(answer_one=APP)
    page.goto(f"/run?id={run('Build it.', server.team('one')).id}")
    page.locator("mg-preview").scroll_into_view_if_needed()
    app, address, steps_back = shown(page, "The app"), page.url, page.evaluate("history.length")
    out = app.locator("#out")
    expect(out).to_have_text("a=1,7,1,best")
    button(app, "Delete").dispatch_event("click")
    expect(out).to_have_text("Deleted")
    expect(app.get_by_role("status")).to_contain_text("Sure?")
    button(app, "Rename").dispatch_event("click")
    for answer in ("Ada", "Quill"):
        app.get_by_label("Your answer").fill(answer)
        app.get_by_label("Your answer").press("Enter")
    expect(out).to_have_text("Ada Quill")
    button(app, "Walk").dispatch_event("click")
    expect(out).to_have_text("Page 2")
    app.get_by_role("link").dispatch_event("click")
    expect(out).to_have_text("#about")
    assert (page.url, page.evaluate("history.length")) == (address, steps_back)
    assert "a=1" not in page.evaluate("document.cookie")


def test_what_is_larger_than_its_tile_is_scaled_to_fit_and_a_long_page_scrolls(page, server):
    long_page = "<!doctype html><h1 style='height:100vh'>Long page</h1><p style='height:200px'>"
    sources = [*LARGE.values(), long_page]
    server.script = scenes.with_exceptions(
        **{f"answer_m{at}": f"```html\n{each}\n```" for at, each in enumerate(sources)}
    )
    page.set_viewport_size({"width": 1440, "height": 1400})
    page.goto(f"/run?id={run('Build it.', server.team(*(f'm{at}' for at in range(len(sources))))).id}")
    expect(page.locator("mg-preview:visible")).to_have_count(len(sources))
    page.locator(".mg-built").evaluate("panel => panel.scrollIntoView()")
    for name in LARGE:
        frame = shown(page, name)
        wait_until(lambda frame=frame: frame.evaluate(IS_ALL_IN_VIEW))
    long = shown(page, "Long page")
    wait_until(lambda: long.evaluate("innerHeight") == long.parent_frame.evaluate("innerHeight"))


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
