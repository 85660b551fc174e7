"""What a chat app asks for itself: titles, tags and suggestions. One model answers those, and not the team."""

import math
import re
from dataclasses import replace

from massgen_core.analysis.summary import HOUSEKEEPING
from massgen_core.config.loading import Config
from massgen_core.config.schema import Agent, Team
from massgen_core.models.prices import cost_usd
from massgen_core.serve.chats import Chat

_CHAT_HISTORY = re.compile("chat[ _]history", re.IGNORECASE)
_USUAL_TOKENS_IN, _USUAL_TOKENS_OUT = 1000, 50


def is_housekeeping(chat: Chat) -> bool:
    """Recognises Open WebUI's own requests. A question about documents begins alike, but goes on with `<context>`."""
    instructions, _, _ = chat.prompt.partition("<context>")
    return not chat.history and instructions.startswith("### Task:") and bool(_CHAT_HISTORY.search(instructions))


def housekeeper_of(config: Config) -> Config:
    """Makes a team of the cheapest model, or of the first if no price is known. It has no role and no tools."""
    agent = min(config.team.agents, key=_usual_cost_usd)
    plain = Agent(id=agent.id, name=agent.name, backend=agent.backend).without_any_tools()
    team = Team(agents=(plain,), timeout_settings=config.team.timeout_settings)
    return replace(config, team=team, warnings=(HOUSEKEEPING,))


def _usual_cost_usd(agent: Agent) -> float:
    cost = cost_usd(agent.backend, _USUAL_TOKENS_IN, _USUAL_TOKENS_OUT)
    return math.inf if cost is None else cost
