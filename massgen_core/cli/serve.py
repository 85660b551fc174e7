"""Starts the OpenAI-compatible endpoint."""

import asyncio
import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from massgen_core.cli.permissions import ask_about_servers
from massgen_core.cli.terminal import say, stop_on_kill
from massgen_core.errors import InputError
from massgen_core.models.routing import load_dotenv
from massgen_core.models.warmup import load_adapter, load_in_own_process
from massgen_core.runtime.host import Runtime
from massgen_core.serve.app import endpoint
from massgen_core.serve.guard import KEY_VARIABLE, is_loopback
from massgen_core.serve.teams import Teams
from massgen_core.system.accounts import can_tell_accounts_apart
from massgen_core.teams.keys import keys_for
from massgen_core.teams.saved import saved_teams
from massgen_core.teams.server_needs import server_warnings
from massgen_core.teams.warnings import team_warnings

_TO_FINISH_S = 1


def serve_teams(configs: Sequence[str], host: str, port: int, allow_tools: bool) -> int:
    load_dotenv()
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise InputError(f"Others could spend your money at {host}. Set {KEY_VARIABLE} to a key that they must send.")
    teams = Teams(configs)
    for name, config in teams.given.items():
        keys_for(config.team, {})
        for warning in (*config.warnings, *team_warnings(config.team)):
            say(f"Warning: {name}: {warning}")
    saved, _ = saved_teams()
    offered = saved | teams.given
    ask_about_servers([config.team for config in offered.values()], allow_tools)
    for name, config in offered.items():
        for warning in server_warnings(config.team):
            say(f"Warning: {name}: {warning}")
    if not key and not can_tell_accounts_apart():
        key = secrets.token_urlsafe(24)
        say(f"Clients must send the key {key}, which keeps other accounts out. Set {KEY_VARIABLE} for one that lasts.")
    stop_on_kill()
    with _listening(host, port) as listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(teams, key, listener, f"[{host}]:{port}" if ":" in host else f"{host}:{port}"))
    return 0


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another.") from None


async def _serve(teams: Teams, key: str, listener: socket.socket, address: str) -> None:
    async with Runtime() as runtime:
        await runtime.store()
        load_in_own_process()
        await load_adapter()
        settings = uvicorn.Config(
            endpoint(runtime, teams, key),
            lifespan="off",
            ws="none",
            log_level="critical",
            proxy_headers=False,
            timeout_graceful_shutdown=_TO_FINISH_S,
        )
        say(f"Serving {', '.join(teams.names())} at http://{address}/v1. Press Ctrl-C to stop.")
        server = uvicorn.Server(settings)
        try:
            await server.serve([listener])
        finally:  # it has cancelled them, and their runs must be stopped before the store is closed
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)
