"""The real dashboard in real Chromium. One of each serves a file's tests, and every test gets its own tab."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from massgen_core.reports.chrome import find_browser
from tests.support.dashboard import Dashboard

FLAGS = ["--disable-gpu"]  # without a screen it would be emulated, which is slower than drawing directly

expect.set_options(timeout=45_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    """For visitors who share nothing with `page`: each of its new pages starts with no cookies and an empty cache."""
    return playwright.chromium.launch(executable_path=find_browser(), args=FLAGS)


@pytest.fixture(scope="module")
def profile(playwright, dashboard, tmp_path_factory):
    """A browser that keeps the scripts it has compiled, which is most of the work of opening a page."""
    context = playwright.chromium.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        executable_path=find_browser(),
        args=FLAGS,
        base_url=dashboard.url,
        viewport={"width": 1440, "height": 900},
    )
    context.set_default_timeout(45_000)
    yield context
    context.close()


@pytest.fixture
def context(profile, dashboard):
    """The profile for one test, whose tabs, cookies and stored settings go when it ends."""
    (blank,) = profile.pages  # the browser would quit with its last tab
    yield profile
    for tab in profile.pages:
        if tab != blank:
            tab.close()
    profile.clear_cookies()
    session = profile.new_cdp_session(blank)
    session.send("Storage.clearDataForOrigin", {"origin": dashboard.url, "storageTypes": "local_storage,indexeddb"})
    session.detach()


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    with Dashboard(tmp_path_factory.mktemp("dashboard")) as running:
        yield running


@pytest.fixture(autouse=True)
def home(dashboard, tmp_path, monkeypatch):
    """Runs made by a test land where the dashboard sees them. What an earlier test saved or used last is gone."""
    for folder in ("teams", "servers"):
        shutil.rmtree(dashboard.home / folder, ignore_errors=True)
    for file in (
        "last-team.yaml",
        "remembered.yaml",
        "prices.json",
        "study-form-entries.json",
        "study-form-files.json",
    ):
        (dashboard.home / file).unlink(missing_ok=True)
    monkeypatch.setenv("MASSGEN_HOME", str(dashboard.home))
    monkeypatch.chdir(tmp_path)
    return dashboard.home


@pytest.fixture
def new_faults(dashboard):
    """Gives the errors logged since the test began, or since it last asked. A test that expects one must ask."""
    log, known = dashboard.home / "massgen.log", []

    def unread():
        lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
        errors = [line for line in lines if re.match(r"\S+ \S+ ERROR ", line) and line not in known]
        known.extend(errors)
        return errors

    unread()
    return unread


@pytest.fixture
def page(context, dashboard, new_faults):
    """Fails the test on a script error, a Streamlit exception, an error in the log, or a request to anywhere else."""
    errors, foreign = [], []

    def note_error(error):
        errors.append(error.error)

    def note_request(request):
        if not request.url.startswith(("http://localhost:", dashboard.url, "data:", "blob:")):
            foreign.append(request.url)

    context.on("weberror", note_error)
    context.on("request", note_request)
    tab = context.new_page()
    yield tab
    exceptions = tab.locator('[data-testid="stException"]').count()
    tab.close()
    context.remove_listener("weberror", note_error)
    context.remove_listener("request", note_request)
    assert (errors, foreign, exceptions) == ([], [], 0)
    assert "Traceback" not in dashboard.new_output()
    assert new_faults() == [], f"See {dashboard.home / 'massgen.log'}"
