"""Connections to providers last as long as their event loop, and no longer."""

import asyncio
import threading

import psutil
import pytest

from massgen_core import run
from massgen_core.models.adapter import call_model
from tests.models.calling import BACKENDS, call, ignore, request_to
from tests.support.processes import wait_until
from tests.support.wire import Say


def connections_to(server):
    """Our own ends of them."""
    ours = psutil.Process().net_connections()
    return [each.laddr.port for each in ours if each.raddr and each.raddr.port == server.server_port]


def test_runs_in_a_loop_leave_no_connection_open(server):
    for _ in range(2):
        assert run("Hi", server.team("one", "two")).status == "completed" and not connections_to(server)


@pytest.mark.parametrize("provider", BACKENDS)
def test_a_connection_is_kept_for_the_next_call_and_closed_with_the_loop(server, provider):
    async def open_after_a_call():
        await call_model(request_to(server, provider, watched=False), ignore, ignore)
        return connections_to(server)

    kept = asyncio.run(open_after_a_call())
    assert not connections_to(server) and (kept or provider != "vllm")


@pytest.mark.parametrize("provider", ["vllm", "claude", "gemini"])
def test_a_call_in_another_thread_does_not_close_this_ones(server, provider):
    go_on, replies = threading.Event(), []
    server.script = lambda seen: Say("It is Oslo", hold=go_on if len(server.seen) == 1 else None)
    waiting = threading.Thread(target=lambda: replies.append(call(request_to(server, provider))))
    waiting.start()
    wait_until(lambda: server.seen)
    replies.append(call(request_to(server, provider)))
    go_on.set()
    waiting.join()
    assert [reply.text for reply in replies] == ["It is Oslo"] * 2
