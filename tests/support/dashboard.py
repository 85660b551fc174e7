"""Starts the real dashboard, and drives its pages as a person would."""

import os
import subprocess
from contextlib import contextmanager, suppress

import httpx
import psutil
import yaml
from playwright.sync_api import expect

from dashboard.elements import FILES
from tests.support.processes import COMMAND, free_port, wait_until


class Dashboard:
    def __init__(self, folder, command=(*COMMAND, "dashboard", "--no-browser", "--port"), host="127.0.0.1"):
        self._host, self._command = host, command
        self.port = free_port()
        self.home, self.url, self._log, self._read = folder / "home", f"http://localhost:{self.port}", folder / "log", 0
        self._log.write_text("")
        self._start()

    def _start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._command, str(self.port)],
                cwd=self.home.parent,
                env={**os.environ, "MASSGEN_HOME": str(self.home)},
                stdout=log,
                stderr=log,
            )

    @contextmanager
    def killed(self):
        """Kills it with its engine, and afterwards starts it again at the same address."""
        for process in filter(None, (self.engine(), self.process)):
            process.kill()
        self.process.wait()
        yield
        self._start()
        wait_until(self._is_up)

    def __enter__(self):
        wait_until(self._is_up)
        return self

    def __exit__(self, *args):
        self.process.kill()
        self.process.wait()

    def _is_up(self):
        assert self.process.poll() is None, self.new_output()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{self._host}:{self.port}/_stcore/health", trust_env=False).status_code in (
                200,
                403,
            )
        return False

    def new_output(self):
        output = self._log.read_text()
        new, self._read = output[self._read :], len(output)
        return new

    def engine(self):
        children = psutil.Process(self.process.pid).children()
        alive = (child for child in children if child.status() != "zombie")
        return next((child for child in alive if "massgen_core.engine.process" in child.cmdline()), None)

    def kill_engine(self):
        """Returns once it has ended, since an order that is sent to a dying engine is refused."""
        engine = self.engine()
        engine.kill()
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: engine.status() == "zombie" and engine.num_threads() <= 1)


def import_module(page, name):
    """Makes what one of our JavaScript modules exports global in the page."""
    page.evaluate(f"async () => void Object.assign(window, await {FILES.script(name)})")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def card(page, name):
    return page.locator(".mg-card").filter(has=page.get_by_role("heading", name=name, exact=True))


def open_card(page, name):
    """Opens a card's menu, and returns the card."""
    button(card(page, name), f"Read {name}'s answer").click()
    return card(page, name)


def make_case_study(page):
    button(page, "Share").click()
    button(page, "Make a case study").click()


def narration(page):
    """The sentence on where the run stands, which is in the banner once it has ended."""
    return page.locator(".mg-narration:visible, .mg-banner .mg-result")


def slide_title(page):
    return page.locator("main > .mg-screen h1, .mg-phone h1")


def turn_to(page, slide, key="ArrowRight"):
    """Presses a key until the talk shows the slide with that key."""
    for _ in range(60):
        if page.evaluate("talk.key") == slide:
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} did not lead to {slide}")


def chips(page):
    """The names of the first page's team."""
    return page.locator(".mg-chips .mg-name")


def team_box(page):
    return page.get_by_role("combobox", name="Team")


def plot(page, name):
    return page.locator(f'[data-plot="{name}"]')


def choose(page, box, text):
    """Searches a select box and takes the first match."""
    box.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)
    page.get_by_role("option").filter(has_text=text).first.click()


def open_editor(page):
    button(page, "Edit team").click()
    expect(button(page, "Close the editor")).to_be_visible()


def upload_team(page, content):
    page.goto("/")
    open_editor(page)
    page.get_by_role("button", name="Load YAML").click()
    file = {"name": "team.yaml", "mimeType": "text/yaml", "buffer": content.encode()}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)


def load_team(page, team):
    upload_team(page, yaml.safe_dump(team))
    expect(page.locator(".st-key-agent-1")).to_have_count(0)  # the team that was preselected may have the same names
    expect(page.get_by_label("Name", exact=True).first).to_have_value(team["agents"][0]["name"])
    page.keyboard.press("Escape")


def start_run(page, team, prompt="Tell a story."):
    load_team(page, team)
    page.get_by_label("Prompt", exact=True).fill(prompt)
    button(page, "Run").click()
    page.wait_for_url("**/run?id=*")
    return page.url.partition("id=")[2]


def expect_status(page, status):
    expect(page.locator(".mg-run:not(.mg-sheet, .mg-conversation)")).to_have_attribute("data-status", status)
