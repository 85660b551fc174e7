import os
import re

import pytest
from hypothesis import settings

from tests.support.loopback import Loopback

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# No test may reach a real provider with a developer's own key.
for name in list(os.environ):
    if re.search(r"_API_KEY$|_API_BASE$|_BASE_URL$|_ENDPOINT$|^MASSGEN_", name) and not name.startswith("HF_"):
        del os.environ[name]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty data folder, and a working directory with no `.env`."""
    monkeypatch.setenv("MASSGEN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback
