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
    """This computer's IPv4 addresses, starting with the likeliest to be reachable from the local network."""
    import psutil

    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    interfaces = []
    for name, addresses in psutil.net_if_addrs().items():
        if name in up:
            interfaces += [(name, each.address) for each in addresses if each.family == socket.AF_INET]
    return ranked(interfaces)


def ranked(interfaces: Iterable[tuple[str, str]]) -> list[str]:
    """The addresses of `interfaces`, which are pairs of a name and an IPv4 address, with the most reachable first."""
    parsed = [(name, IPv4Address(address)) for name, address in interfaces]
    usable = [(name, ip) for name, ip in parsed if not ip.is_loopback]
    if not usable:
        raise InputError("This computer is not on a network. Join one, or choose an address with --host.")
    return [str(ip) for _, ip in sorted(usable, key=_drawbacks)]


def _drawbacks(interface: tuple[str, IPv4Address]) -> tuple[bool, bool, bool]:
    """The sort key for an interface: what could make it unreachable, with the most serious reason first."""
    name, ip = interface
    return ip.is_link_local, bool(_VIRTUAL.match(name)), not ip.is_private
