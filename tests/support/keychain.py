"""A stand-in for the system's keychain. It lives in a folder, so that several processes share it."""

import os
import time
from contextlib import contextmanager
from pathlib import Path

import keyring
from keyring.backend import KeyringBackend
from keyring.backends import fail
from keyring.errors import KeyringLocked

from massgen_core.config import keychain

_FOLDER = "STAND_IN_KEYCHAIN"


class Controls:
    def __init__(self, folder):
        self.folder = Path(folder)

    def entry(self, service, username):
        return self.folder / f"key-{f'{service} {username}'.encode().hex()}"

    def held(self):
        return sorted(path.read_text() for path in self.folder.glob("key-*"))

    def times_asked(self):
        return len((self.folder / "asked").read_text())

    def be(self, mood):
        """`open`; `locked`, as when its prompt is dismissed; or `prompting`, until it is set otherwise."""
        (self.folder / "next").write_text(mood)
        (self.folder / "next").replace(self.folder / "mood")

    def ask(self):
        with (self.folder / "asked").open("a") as tally:
            tally.write(".")
        while (mood := (self.folder / "mood").read_text()) == "prompting":
            time.sleep(0.02)
        if mood == "locked":
            raise KeyringLocked


class StandIn(KeyringBackend):
    priority = 1

    def _entry(self, service, username):
        controls = Controls(os.environ[_FOLDER])
        controls.ask()
        return controls.entry(service, username)

    def get_password(self, service, username):
        entry = self._entry(service, username)
        return entry.read_text() if entry.exists() else None

    def set_password(self, service, username, password):
        self._entry(service, username).write_text(password)

    def delete_password(self, service, username):
        self._entry(service, username).unlink()


@contextmanager
def stand_in(folder, monkeypatch):
    folder.mkdir()
    (folder / "asked").touch()
    controls = Controls(folder)
    controls.be("open")
    monkeypatch.setenv(_FOLDER, str(folder))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"{__name__}.StandIn")
    with using(StandIn()):
        yield controls
    controls.be("locked")  # which ends any thread that still waits


@contextmanager
def using(backend):
    """In this process."""
    keyring.set_keyring(backend)
    keychain._search.cache_clear()
    try:
        yield
    finally:
        keyring.set_keyring(fail.Keyring())
        keychain._search.cache_clear()
