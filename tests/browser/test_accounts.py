"""Who gets into a dashboard that is not shared."""

import re
import socket
import sys

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.accounts import needs_root, strangers_request, strangers_socket
from tests.support.dashboard import Dashboard, button
from tests.support.processes import COMMAND, stored_bytes, wait_until

UNABLE_TO_TELL = """
from massgen_core.system import accounts
from massgen_core.cli.main import main
accounts._is_own_socket = lambda *_: False
main()
"""


def opening_a_browser(folder, command):
    """A dashboard whose browser only writes down the address that it is given."""
    script = folder / "browser"
    script.write_text(f'#!/bin/sh\nprintf %s "$1" > {folder}/next && mv {folder}/next {folder}/opened\n')
    script.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BROWSER", str(script))
        return Dashboard(folder, (*command, "dashboard", "--port"))


def opened_in(folder):
    wait_until((folder / "opened").exists)
    return (folder / "opened").read_text()


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    with opening_a_browser(folder, COMMAND) as running:
        running.opened, running.printed = opened_in(folder), running.new_output()
        yield running


@needs_root
def test_another_account_reaches_no_route_or_socket(dashboard):
    for path in ("/", "/runs", "/talk", "/watch", "/live/answer", "/_stcore/health", "/?link=", "/?link=wrong"):
        assert strangers_request(dashboard.port, path)[0] == 403, path
    for path in ("/_stcore/stream", "/live/run", "/live/watch"):
        with pytest.raises(InvalidStatus):
            connect(f"ws://localhost:{dashboard.port}{path}", sock=strangers_socket(dashboard.port))
    with socket.create_connection(("127.0.0.1", dashboard.port)) as owners:
        borrowed = "{}:{}".format(*owners.getsockname())
        assert strangers_request(dashboard.port, "/", x_forwarded_for=borrowed)[0] == 403
    assert httpx.get(f"{dashboard.url}/runs", trust_env=False).status_code == 200


@needs_root
def test_the_printed_link_lets_another_account_in_and_the_one_in_the_browsers_command_does_not(dashboard):
    assert strangers_request(dashboard.port, dashboard.opened.removeprefix(dashboard.url))[0] == 403
    (link,) = re.findall(r"/\?link=\S+", dashboard.printed)
    _, headers = strangers_request(dashboard.port, link)
    cookie = headers["set-cookie"].partition(";")[0]
    assert strangers_request(dashboard.port, "/runs", cookie=cookie)[0] == 200
    assert link.partition("=")[2].encode() not in stored_bytes(dashboard.home)


def test_where_the_system_cannot_tell_accounts_apart_the_browser_opens_with_the_link(browser, tmp_path):
    with opening_a_browser(tmp_path, (sys.executable, "-c", UNABLE_TO_TELL)) as dashboard:
        link = opened_in(tmp_path)
        assert re.findall(r"http://\S+", dashboard.new_output()) == [link]
        page = browser.new_page()
        page.goto(dashboard.url)
        expect(page.get_by_text("open the private link that it printed")).to_be_visible()
        page.goto(link)
        expect(button(page, "Run")).to_be_visible()
        assert "link=" not in page.url
        page.close()
