"""What a person should know about a team before running it. None of it needs a key."""

import os
from datetime import date

from massgen_core.config.schema import Agent, Team
from massgen_core.models.prices import cost_usd
from massgen_core.models.retirement import retirement_warnings
from massgen_core.protocol.interface import protocol_of


def is_unpriced(agent: Agent) -> bool:
    return cost_usd(agent.backend, 1, 1) is None


def team_warnings(team: Team) -> list[str]:
    warnings = retirement_warnings(team, date.today())
    unpriced = [a.name for a in team.agents if is_unpriced(a)]
    if team.orchestrator.max_cost_usd and unpriced:
        warnings.append(f"The budget cannot count {', '.join(unpriced)}: no price is known for the model.")
    if team.orchestrator.chair and "chair" not in protocol_of(team).settings:
        warnings.append(f"The chair is ignored: “protocol: {team.orchestrator.protocol}” has none.")
    for each in team.orchestrator.context_paths:
        if not os.path.exists(each.path):  # noqa: PTH110  (Path's own way raises on a very long name)
            warnings.append(f"The agents cannot read {each.path}: there is no such file or folder.")
    return warnings
