"""Tells whether a connection comes from the account that runs this program.

Every account on a computer can connect to its loopback address. Linux says who owns a socket, through sock_diag(7).
"""

import os
import socket
import struct
import sys
from collections.abc import Mapping
from functools import cache
from ipaddress import ip_address
from typing import Any

_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ANY_STATE, _NO_COOKIE, _LISTENING = 0xFFFFFFFF, b"\xff" * 8, 10
_HEADER = struct.Struct("=IHHII")  # nlmsghdr
_REPLY = struct.Struct("=4xH11xB62xII")  # its type, then inet_diag_msg's state, uid and inode

Address = tuple[str, int]


def is_from_own_account(scope: Mapping[str, Any]) -> bool:
    """Whether an ASGI request is known to come from this account on this computer."""
    if any(name == b"x-forwarded-for" for name, _ in scope["headers"]):
        return False  # it was passed on for someone else, and the server may have taken its word for the address
    return _is_own_socket(scope["client"], scope["server"])


@cache
def can_tell_accounts_apart() -> bool:
    """Whether this system reports which account owns a connection. It makes a connection to find out."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        return _is_own_socket(client.getsockname(), client.getpeername())


def _is_own_socket(client: Address, server: Address) -> bool:
    if sys.platform != "linux":
        return False
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_diag_request(client, server))
            kind, state, uid, inode = _REPLY.unpack_from(kernel.recv(1024))
    except (OSError, ValueError, struct.error):
        return False
    # A closed socket has no inode, and is given as root's. With no such connection, a listener on that port is given.
    return bool(kind == _SOCK_DIAG_BY_FAMILY and state != _LISTENING and inode and uid == os.geteuid())


def _diag_request(client: Address, server: Address) -> bytes:
    """An `inet_diag_req_v2` for the client's end of one TCP connection."""
    source, destination = ip_address(client[0]), ip_address(server[0])
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    request = struct.pack("=BB2xI", family, socket.IPPROTO_TCP, _ANY_STATE)
    request += struct.pack("!HH16s16s4x", client[1], server[1], source.packed, destination.packed) + _NO_COOKIE
    return _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0) + request
