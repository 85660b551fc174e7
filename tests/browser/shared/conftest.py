"""A dashboard that is shared with a room, and the room's phones."""

import re

import pytest

from tests.support.dashboard import Dashboard
from tests.support.processes import COMMAND
from tests.support.room import HOST


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    command = (*COMMAND, "dashboard", "--share", "--host", HOST, "--no-browser", "--port")
    with Dashboard(tmp_path_factory.mktemp("shared"), command, HOST) as shared:
        shared.presenter, shared.viewer = re.findall(r"http://\S+", shared.new_output())
        shared.url = f"http://{HOST}:{shared.port}"
        yield shared


@pytest.fixture
def phone(browser):
    opened = []

    def open_link(link):
        opened.append(browser.new_page(viewport={"width": 390, "height": 800}))
        opened[-1].goto(link)
        return opened[-1]

    yield open_link
    for each in opened:
        each.close()
