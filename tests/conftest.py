"""Fixtures for every test, and the groups that `make quick` leaves out."""

import gc
import os
import re
import signal

import pytest
from hypothesis import settings

from massgen_core.store.runs import Store
from tests.support.hub import SMALL_MODEL
from tests.support.keychain import stand_in
from tests.support.loopback import Loopback
from tests.support.processes import end_spawned

SLOW_MARKS = {"browser", "model", "install", "cluster"}
MARK_OF_FIXTURE = {"playwright": "browser", "dashboard": "browser", "small_model": "model"}

gc.set_threshold(50_000)  # or the collector goes through LiteLLM's million objects again and again

# A background job starts with Ctrl-C ignored, and would pass that on to the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# No test may reach a real provider with a developer's own key.
for name in list(os.environ):
    if re.search(r"_API_KEY$|_API_BASE$|_BASE_URL$|_ENDPOINT$|^MASSGEN_", name) and not name.startswith("HF_"):
        del os.environ[name]

# Nor may one reach a developer's keychain. Those that need one use the `keychain` fixture.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

# llama.cpp's threads would spin while they wait for each other, and crawl when another worker has one of the cores.
os.environ["OMP_WAIT_POLICY"] = "passive"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks each test by what it uses. Slow files go first, so that the workers finish together on the short ones."""
    for item in items:
        for fixture in MARK_OF_FIXTURE.keys() & item.fixturenames:
            item.add_marker(MARK_OF_FIXTURE[fixture])
        if not any(mark.name in SLOW_MARKS for mark in item.iter_markers()):
            item.add_marker("quick")
    slow_files = {item.path for item in items if not item.get_closest_marker("quick")}
    items.sort(key=lambda item: item.path not in slow_files)


def pytest_sessionfinish():
    gc.freeze()  # collecting takes seconds, and a worker that is slow to exit is interrupted


@pytest.fixture(autouse=True)
def no_browser_unless_marked(request, monkeypatch):
    """A test that needs one without saying so then fails everywhere, and not just where none is installed."""
    if not request.node.get_closest_marker("browser"):
        monkeypatch.setenv("CHROMIUM", "none-without-pytest.mark.browser")


@pytest.fixture(autouse=True)
def no_command_outlives_its_test():
    yield
    end_spawned()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty data folder, and a working directory with no `.env`."""
    monkeypatch.setenv("MASSGEN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def keychain(tmp_path, monkeypatch):
    """A stand-in for the system's, in this process and in those that it starts."""
    with stand_in(tmp_path / "keychain", monkeypatch) as controls:
        yield controls


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The real SmolLM2-135M as a GGUF file."""
    from massgen_core.models.local.fetch import fetch  # slow to import

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MASSGEN_HOME", str(tmp_path_factory.mktemp("models")))
        return fetch(SMALL_MODEL, lambda *_: None)


@pytest.fixture
def store(home):
    with Store() as opened:
        yield opened
