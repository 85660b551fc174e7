"""The one handler for faults."""

import asyncio
import errno

import pytest

from massgen_core.errors import StoreError
from massgen_core.faults import contained, fault_of
from massgen_core.logfile import log_path

PROMPT = "a private prompt"


def test_our_own_fault_is_logged_once_while_it_keeps_happening_and_viewers_get_no_path():
    faults = []
    for _ in range(3):
        with contained("drawing this", faults.append):
            raise ValueError(PROMPT)
    assert {fault.summary for fault in faults} == {
        "MassGen Dashboard had a fault of its own while drawing this (ValueError)."
    }
    assert faults[2].message == f"{faults[2].summary} The details are in {log_path()}"
    logged = log_path().read_text(encoding="utf-8")
    assert logged.count("ValueError while drawing this") == 1 and PROMPT not in logged


def test_a_known_error_is_its_message_and_is_not_logged():
    fault = fault_of("saving", StoreError("/home/ada/runs.db is locked."))
    assert fault.message == "/home/ada/runs.db is locked." and "ada" not in fault.summary and not log_path().exists()


def test_a_full_disk_is_not_called_a_fault_of_ours():
    assert fault_of("saving", OSError(errno.ENOSPC, "No space")).message.startswith(
        "The disk became full while saving."
    )


def test_a_decorated_function_returns_what_stands_in_for_it_but_can_still_be_cancelled():
    guarded = contained("dividing", lambda fault: type(fault.error).__name__)

    @guarded
    async def later(number):
        if number is None:
            raise asyncio.CancelledError
        return 1 / number

    assert [guarded(lambda number: 1 / number)(each) for each in (2, 0)] == [0.5, "ZeroDivisionError"]
    assert [asyncio.run(later(each)) for each in (2, 0)] == [0.5, "ZeroDivisionError"]
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(later(None))
    with pytest.raises(KeyboardInterrupt), guarded:
        raise KeyboardInterrupt
