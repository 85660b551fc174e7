"""Whose a connection is, and who can read the data folder."""

import os
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from massgen_core.config.loading import load_config
from massgen_core.logfile import log
from massgen_core.store.runs import Store
from massgen_core.system import accounts
from massgen_core.system.accounts import can_tell_accounts_apart, is_from_own_account
from massgen_core.teams.saved import save_team
from tests.support.accounts import as_another_account, needs_root, strangers_socket
from tests.support.table import split_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whose a socket is")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def scope(client, listener):
    return {"client": client, "server": listener.getsockname(), "headers": []}


def test_an_own_connection_is_known_only_while_it_is_open(listener):
    with socket.create_connection(listener.getsockname()) as client:
        request = scope(client.getsockname(), listener)
        assert is_from_own_account(request) and can_tell_accounts_apart()
        assert not is_from_own_account(request | {"headers": [(b"x-forwarded-for", b"127.0.0.1")]})
    assert not is_from_own_account(request)


def test_a_client_with_no_socket_here_is_not_taken_for_our_own_listener(listener):
    assert not is_from_own_account(scope(listener.getsockname(), listener))
    assert not is_from_own_account(scope(("not an address", 1), listener))


@needs_root
def test_another_accounts_connection_is_not_roots_even_once_it_has_closed(listener):
    with strangers_socket(listener.getsockname()[1]) as stranger:
        request = scope(stranger.getsockname(), listener)
        assert not is_from_own_account(request)
    assert not is_from_own_account(request)


def test_a_system_that_does_not_answer_tells_nobody_apart(monkeypatch):
    monkeypatch.setattr(accounts, "_SOCK_DIAG_BY_FAMILY", 999)
    assert not can_tell_accounts_apart.__wrapped__()


@needs_root
@pytest.mark.parametrize("before", ["missing", "of an earlier release", "a project's"])
def test_another_account_can_read_nothing_that_is_stored(before, server, monkeypatch):
    with TemporaryDirectory() as outer:
        Path(outer).chmod(0o755)
        home = Path(outer, "data")
        monkeypatch.setenv("MASSGEN_HOME", str(home))
        if before != "missing":
            Store().close()
            for path in [home, *home.rglob("*")]:
                path.chmod(0o755 if path.is_dir() else 0o644)
        if before == "a project's":
            (home / "README").write_text("Shared.")
        with Store() as store:
            store.add(split_table().log)
            save_team("Board", load_config(server.team("one")).team)
            log("A line.")
            files = [path for path in home.rglob("*") if path.is_file()]
            with as_another_account():
                readable = [path.name for path in files if os.access(path, os.R_OK, effective_ids=True)]
    assert {"runs.db", "runs.db-wal", "Board.yaml", "massgen.log"} <= {path.name for path in files}
    assert readable == (["README"] if before == "a project's" else [])
