"""This computer's addresses, read from its own interfaces. Nothing is contacted."""

import re
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address

from massgen_core.errors import InputError

LOOPBACK = ("localhost", "127.0.0.1")

# Containers, virtual machines and VPNs have private addresses that phones in the room cannot reach.
_VIRTUAL = re.compile(r"docker|br-|bridge|veth|virbr|vmnet|vbox|u?tun|tap|wg|tailscale|zt|.*(virtual|vpn|wsl)", re.I)


def own_addresses() -> list[str]:
    """The likeliest to be reachable from the local network first."""
    import psutil

    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    every = ((name, each) for name, addresses in psutil.net_if_addrs().items() for each in addresses)
    return ranked((name, each.address) for name, each in every if name in up and each.family == socket.AF_INET)


def ranked(interfaces: Iterable[tuple[str, str]]) -> list[str]:
    """`interfaces` are names with IPv4 addresses."""
    usable = [(name, ip) for name, address in interfaces if not (ip := IPv4Address(address)).is_loopback]
    if not usable:
        raise InputError("This computer is not on a network. Join one, or choose an address with --host.")
    usable.sort(key=lambda each: (each[1].is_link_local, bool(_VIRTUAL.match(each[0])), not each[1].is_private))
    return [str(ip) for _, ip in usable]
