"""Starts the dashboard."""

import os
import socket
import sys
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import NoReturn

from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.models.routing import load_dotenv

_FIRST_PORT = 8501


def serve(port: int | None, *, browser: bool, config: str | None = None, prompt: str | None = None) -> NoReturn:
    """Becomes the Streamlit server. `config` and `prompt` fill in the first page."""
    if port is not None and not _is_free(port):
        raise InputError(f"Port {port} is in use or not allowed. Choose another with --port, or leave it out.")
    port = port or next(filter(_is_free, count(_FIRST_PORT)))
    if config:
        load_dotenv()
        os.environ["MASSGEN_CONFIG"] = str(load_config(config).path)
    if prompt:
        os.environ["MASSGEN_PROMPT"] = prompt
    package = find_spec("dashboard")
    assert package and package.origin
    script = Path(package.origin).with_name("app.py")

    options = [f"--server.port={port}", f"--server.headless={not browser}"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", str(script), *options])


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
