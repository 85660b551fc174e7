"""Writes to the terminal. Text from people and models stays text: no escape code in it takes effect."""

import io
import re
import signal
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def never_fail_to_print() -> None:
    """A character that the console's encoding lacks is then written as its number, and not raised as an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str) -> None:
    """Progress, warnings and errors go to standard error."""
    print(printable(text), file=sys.stderr)


def stop_on_kill() -> None:
    """A plain kill then stops the work as Ctrl-C does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job starts with it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


def result(text: str) -> None:
    """Results go to standard output."""
    print(printable(text))


def can_ask() -> bool:
    """Whether there is a person at a terminal."""
    return bool(sys.stdin and sys.stdin.isatty())


def answer_to(question: str) -> str:
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def agrees(question: str) -> bool:
    return answer_to(f"{question} [y/N]").lower() in ("y", "yes")
