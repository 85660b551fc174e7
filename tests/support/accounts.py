"""Another account on this computer, which only root can play."""

import http.client
import os
import socket
import sys
from contextlib import closing, contextmanager

import pytest

NOBODY = 65534

needs_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="It acts as another account, which needs root on Linux"
)


@contextmanager
def as_another_account():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def strangers_socket(port):
    with as_another_account():
        connection = socket.socket()
    connection.connect(("127.0.0.1", port))
    return connection


def strangers_request(port, path, **headers):
    """The status and the headers of the reply to another account."""
    with closing(http.client.HTTPConnection("localhost", port)) as connection:
        connection.sock = strangers_socket(port)
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        reply = connection.getresponse()
        return reply.status, reply.headers
