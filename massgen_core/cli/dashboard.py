"""Starts the dashboard."""

import json
import os
import runpy
import socket
import sys
from itertools import count
from pathlib import Path
from typing import NoReturn

from massgen_core.errors import InputError
from massgen_core.system.network import LOOPBACK, own_addresses
from massgen_core.system.paths import PACKAGES_FOLDER, child_environment

_FIRST_PORT = 8501


def serve(
    port: int | None,
    *,
    browser: bool,
    config: str | None = None,
    prompt: str | None = None,
    share: bool = False,
    host: str | None = None,
) -> NoReturn:
    """Becomes the Streamlit server. `config` and `prompt` fill in the first page."""
    address = _address(host, share)
    port = _port(address, port)
    if config:
        from massgen_core.config.loading import load_config  # slow to import, and the server is waiting
        from massgen_core.models.routing import load_dotenv

        load_dotenv()
        load_config(config)  # a fault in it is reported here, and not in the page
        os.environ["MASSGEN_CONFIG"] = config
    if prompt:
        os.environ["MASSGEN_PROMPT"] = prompt

    options = [f"--server.port={port}", f"--server.headless={not browser}"]
    if share:
        names = own_addresses() if address in ("0.0.0.0", "::") else [address]
        os.environ["MASSGEN_SHARE"] = json.dumps(names)
        options.append(f"--server.address={address}")
        options += [f"--server.allowedHosts={name}" for name in (*names, *LOOPBACK)]
    _become_the_server(options)


def _become_the_server(options: list[str]) -> NoReturn:
    """As `python -P -m dashboard` would, but in this process, since Windows cannot replace one with another."""
    os.environ.update(child_environment())
    sys.path[:] = [str(PACKAGES_FOLDER), *(folder for folder in sys.path if Path(folder).absolute() != Path.cwd())]
    sys.argv[1:] = options
    runpy.run_module("dashboard", run_name="__main__")
    sys.exit(0)


def _address(host: str | None, share: bool) -> str:
    if share:
        address = (host or own_addresses()[0]).strip("[]").lower()
    elif host in (None, *LOOPBACK):
        address = "127.0.0.1"
    else:
        raise InputError(f"--host {host} would let others in. Add --share, which lets in only those with a link.")
    if not _is_free(address, 0):
        raise InputError(f"{address} is not an address of this computer. Leave out --host to have one found.")
    return address


def _port(address: str, wanted: int | None) -> int:
    if not wanted:
        return next(port for port in count(_FIRST_PORT) if _is_free(address, port))
    if not _is_free(address, wanted):
        raise InputError(f"Port {wanted} is in use or not allowed. Choose another with --port, or leave it out.")
    return wanted


def _is_free(address: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port), family=family).close()
    except (OSError, UnicodeError, TypeError):
        return False
    return True
