"""The pipes between one of our processes and its child, kept apart from what libraries read and print."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

REPLIES_BEGIN = b"massgen: replies begin\n"
"""The mark between whatever a child printed as it started and its replies. It need not begin a line."""


def take_parents_pipe() -> BinaryIO:
    """Moves a child's standard input to where a thread can wait on it.

    On Windows a library such as NumPy looks at standard input as it loads, and hangs while a thread is reading that.
    """
    pipe = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def take_reply_pipe() -> BinaryIO:
    """Keeps a child's standard output for its replies. Whatever is printed from now on goes to standard error."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    pipe.write(REPLIES_BEGIN)
    pipe.flush()
    return pipe
