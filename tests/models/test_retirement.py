from datetime import date

import pytest

from massgen_core.config.examples import example_names
from massgen_core.config.loading import load_config
from massgen_core.models.retirement import retirement_warnings, with_latest_models

TODAY = date(2026, 12, 25)


def test_each_retired_or_retiring_model_is_named_with_its_successor():
    assert retirement_warnings(load_config("@examples/gemini_4o_claude").team, TODAY) == [
        "gemini-2.5-flash was retired on 2026-12-01, so calls to it may fail. Its successor is gemini-3.5-flash-lite.",
        "gpt-4o retires on 2027-01-14. Its successor is gpt-6-luna.",
        "claude-3-5-haiku-20241022 is retired, so calls to it may fail. Its successor is claude-haiku-5-5.",
    ]


def test_a_swap_also_replaces_an_effort_that_the_successor_rejects():
    team, changes = with_latest_models(load_config("@examples/gpt5_nano").team, TODAY)
    assert [(a.backend.model, a.backend.reasoning.effort) for a in team.agents] == [
        ("gpt-6-luna", effort) for effort in ("low", "medium", "high")
    ]
    assert len(changes) == 3 and "at low effort since it rejects minimal" in changes[0]


@pytest.mark.parametrize("name", [name for name in example_names() if "/teams/" in name])
def test_the_presets_are_on_current_models(name):
    assert retirement_warnings(load_config(name).team, TODAY) == []
