"""The team's editor keeps the analyst that a team names."""

import pytest

from dashboard.views.team.draft import TeamDraft
from massgen_core.config.loading import load_config
from massgen_core.teams.roles import ROLE_SETS

AGENTS = [{"id": name, "backend": {"model": f"openai/{name}"}} for name in ("ash", "birch")]


def draft_with(analyst):
    config = load_config({"agents": AGENTS, "orchestrator": {"analyst": analyst}})
    draft = TeamDraft(config)
    draft.load(config)
    return draft


@pytest.mark.parametrize("analyst", [None, "none", "birch", {"type": "openai", "model": "owl", "api_key": "written"}])
def test_an_edit_leaves_the_analyst_as_it_was(analyst):
    draft = draft_with(analyst)
    draft.add_agent()
    assert draft.config().team.orchestrator.analyst == draft.source.team.orchestrator.analyst


def test_removing_the_agent_whose_model_reads_leaves_the_choice_to_the_team():
    draft = draft_with("birch")
    draft.remove_agent(list(draft.agents)[-1])
    assert draft.config().team.orchestrator.analyst is None


def test_a_set_of_roles_fills_a_small_team_passes_over_a_person_and_takes_no_name_twice():
    config = load_config({"agents": [{"id": "ash", "backend": {"type": "openai", "model": "gpt-6-luna"}}]})
    team = TeamDraft(config)
    team.load(config)
    team.add_person()
    list(team.agents.values())[1]["name"] = "Critic"
    team.give_roles(ROLE_SETS["A decision"])
    agents = team.config().team.agents
    assert [agent.name for agent in agents] == ["Advocate", "Critic", "Critic 2", "Treasurer"]
    assert [bool(agent.system_message) for agent in agents] == [True, False, True, True]
