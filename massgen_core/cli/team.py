"""The commands that look at teams and their keys, and start no run."""

import asyncio

from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result
from massgen_core.config import keychain
from massgen_core.config.examples import example_names
from massgen_core.config.loading import Config, load_config
from massgen_core.config.saved import saved_servers
from massgen_core.config.schema import PROTOCOLS
from massgen_core.models.routing import load_dotenv, missing_key, route
from massgen_core.protocol.interface import protocol_of
from massgen_core.runtime.host import Runtime
from massgen_core.teams.connection_test import AgentCheck, ConnectionTest, prepare_connection_test
from massgen_core.teams.connection_tester import check_connections
from massgen_core.teams.saved import saved_teams
from massgen_core.teams.server_needs import server_warnings
from massgen_core.teams.warnings import team_warnings
from massgen_core.text.formats import count


def list_examples() -> int:
    for name in example_names():
        result(f"{name}\n    {load_config(name).team.description}")
    return 0


def list_saved() -> int:
    load_dotenv()
    teams, team_faults = saved_teams()
    servers, server_faults = saved_servers()
    lines = []
    for name, config in teams.items():
        agents = ", ".join(f"{agent.name} ({agent.backend.model})" for agent in config.team.agents)
        lines.append(f"{name}\n    {agents}")
    for name, server in servers.items():
        lines += [f"{name}/{model}\n    One model, on {server.base_url}" for model in server.models]
    for name, fault in [*team_faults.items(), *server_faults.items()]:
        lines.append(f"{name}\n    Cannot be used: {fault}")
    lines += [f"In the keychain: {slot}" for slot in keychain.remembered()]
    result("\n".join(lines) or "Nothing is saved yet. In the dashboard, press Edit team, then Save team.")
    return 0


def forget_keys() -> int:
    slots = keychain.remembered()
    if not slots:
        result("No key is remembered.")
    for slot in slots:
        keychain.forget(slot)
        result(f"Forgot {slot}.")
    return 0


def validate(source: str, as_json: bool) -> int:
    load_dotenv()
    config = load_config(source)
    team = config.team
    warnings = [*config.warnings, *team_warnings(team), *server_warnings(team)]
    if as_json:
        print_json({"team": team.model_dump(mode="json"), "warnings": warnings})
        return 0
    protocol = protocol_of(team)
    facts = [count(len(team.agents), "agent")]
    if protocol.name != PROTOCOLS[0]:
        facts.append(protocol.label.lower())
    if "max_rounds" in protocol.settings:
        facts.append(f"up to {count(team.orchestrator.max_rounds, 'round')}")
    result(f"Valid: {', '.join(facts)}.")
    for agent in team.agents:
        where = route(agent.backend).label
        if variable := missing_key(agent.backend, {}):
            where += f"; needs {variable}"
        result(f"  {agent.name}: {agent.backend.model} ({where})")
    for server in team.mcp_servers:
        result(f"  MCP server {server.name}: {server.reach}")
    for warning in warnings:
        result(f"Warning: {warning}")
    return 0


def test_team(config: Config, as_json: bool) -> int:
    checks = asyncio.run(_checked(prepare_connection_test(config.team, {})))
    if as_json:
        print_json([check.model_dump() for check in checks])
    else:
        result("\n".join(f"{'ok    ' if check.ok else 'FAILED'}  {check.name}: {check.message}" for check in checks))
    return 0 if all(check.ok for check in checks) else 2


async def _checked(test: ConnectionTest) -> list[AgentCheck]:
    async with Runtime() as runtime:
        return await check_connections(test, runtime.shared.local)
