"""The order to test a team with one tiny call for each agent, before a demo depends on it, and the test's result."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from massgen_core.config.schema import Team
from massgen_core.config.stored import StoredTeam
from massgen_core.teams.keys import keys_for


class ConnectionTest(BaseModel):
    """An order to test a team. It holds keys, so it is passed in memory and never stored."""

    team: StoredTeam
    keys: dict[str, str] = Field(repr=False)


class AgentCheck(BaseModel):
    """How one agent did in a connection test."""

    agent: str
    name: str
    ok: bool
    message: str


def prepare_connection_test(team: Team, typed_keys: Mapping[str, str]) -> ConnectionTest:
    return ConnectionTest(team=team, keys=keys_for(team, typed_keys))
