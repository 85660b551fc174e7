"""What a run's page says about local models."""

from dataclasses import replace

import pytest

from massgen_core import events as ev
from massgen_core.analysis.duration import expected_duration
from massgen_core.analysis.replay import disguised
from massgen_core.config.loading import load_config
from massgen_core.findings.run.activity import preparation
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from tests.support.table import split_table

GRANITE, SMOLLM3 = "ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM3-3B"


def started(*models, then=()):
    backend = {"type": "local", "max_tokens": 480}
    agents = [{"id": f"a{index}", "backend": backend | {"model": model}} for index, model in enumerate(models)]
    start = ev.RunStarted(run_id="local", prompt="Hi", team=load_config({"agents": agents}).team, seed=1)
    return fold([ev.Entry(0, event) for event in (start, *then)])


def part(state, name, replayed=False):
    return " ".join(RunView(LIGHT, charts=False).parts(state, replayed)[name].split())


def test_two_downloads_share_one_bar():
    downloads = [
        ev.ModelProgressed(model=model, stage="downloading", done=done, total=10**9, download_bytes=10**9)
        for model, done in ((GRANITE, 0), (SMOLLM3, 5 * 10**8))
    ]
    state = started(GRANITE, SMOLLM3, then=downloads)
    notices = part(state, "notices")
    assert notices.count("<progress") == 1
    assert f'{preparation(state).text} <progress value="0.25">' in notices


def test_a_wait_of_unknown_length_has_a_bar_with_no_value():
    state = started(GRANITE, then=[ev.ModelProgressed(model=GRANITE, stage="loading")])
    assert "<progress></progress>" in part(state, "notices")


def test_how_long_to_expect_is_said_only_while_a_local_team_is_really_running():
    state = started(GRANITE, SMOLLM3)
    assert "minute" in expected_duration(state.team)
    assert f"takes {expected_duration(state.team)}." in part(state, "notices")
    assert part(state, "notices", replayed=True) == part(replace(state, status="stopped"), "notices") == ""
    assert part(disguised(state), "notices") == part(fold(split_table().log[:5]), "notices") == ""


@pytest.mark.parametrize(
    ("models", "note"),
    [
        ((GRANITE, SMOLLM3, GRANITE), "granite-3.3-2b-instruct and SmolLM3-3B are small models"),
        ((SMOLLM3, "Qwen/Qwen3-32B"), "SmolLM3-3B is a small model"),
    ],
)
def test_the_note_on_small_models_names_those_that_are_unless_names_are_hidden(models, note):
    assert f'<p class="mg-aside">{note}' in part(started(*models), "frame")
    assert "small model" not in part(disguised(started(*models)), "frame")
