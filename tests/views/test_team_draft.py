"""The team's editor keeps the analyst that a team names."""

import pytest

from dashboard.views.team.draft import TeamDraft
from massgen_core.config.loading import load_config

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
