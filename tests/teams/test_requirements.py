"""What is said of a local team before it runs, and while its models are got ready."""

import shutil
from types import SimpleNamespace

import psutil
import pytest
from huggingface_hub import constants

from massgen_core import events as ev
from massgen_core.analysis.duration import expected_duration
from massgen_core.config.loading import load_config
from massgen_core.config.local_models import GRANITE, SMOLLM3
from massgen_core.findings.run.activity import preparation
from massgen_core.models.local.files import kept_path
from massgen_core.teams.requirements import Requirements, local_requirements
from tests.support.table import Table

TEAM = load_config("@examples/local/two_makers").team
GB = 10**9


@pytest.fixture
def computer(tmp_path, monkeypatch):
    free = SimpleNamespace(free=100 * GB, available=16 * GB)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: free)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    return free


def test_the_default_team_has_three_roles_on_two_makers_models():
    team = load_config(None).team
    assert {agent.backend.model for agent in team.agents} == {GRANITE, SMOLLM3}
    assert len({agent.system_message for agent in team.agents}) == 3


def test_the_size_counts_each_missing_model_once(computer):
    (sentence,) = local_requirements([TEAM, TEAM]).downloads
    assert "3.5 GB, or 11.3 GB if" in sentence
    kept_path(GRANITE).parent.mkdir(parents=True)
    kept_path(GRANITE).touch()
    (sentence,) = local_requirements([TEAM]).downloads
    assert "1.9 GB" in sentence and "Granite" not in sentence
    kept_path(SMOLLM3).touch()
    assert local_requirements([TEAM]) == Requirements([], [], "about 5 minutes on two cores")


@pytest.mark.parametrize(
    ("lack", "told"),
    [
        ({"free": 2 * GB}, "need 3.5 GB of disk, and 2.0 GB is free"),
        ({"free": 9 * GB}, "If the models have to be converted they need 14.8 GB"),
        ({"available": GB}, "GB of memory, and 1.0 GB is free"),
    ],
)
def test_too_little_disk_or_memory_is_said_beforehand(computer, lack, told):
    vars(computer).update(lack)
    (problem,) = local_requirements([TEAM]).problems
    assert told in problem


def test_no_size_or_time_is_made_up_for_a_model_that_is_not_known(computer):
    team = load_config({"agent": {"backend": {"type": "local", "model": "owner/other", "max_tokens": 99}}}).team
    needs = local_requirements([team])
    assert "not known" in needs.downloads[0] and not needs.duration
    assert local_requirements([load_config("@examples/teams/openai").team]) == Requirements([], [], "")


def test_fewer_rounds_are_expected_to_take_less_time():
    assert expected_duration(TEAM.with_settings(max_rounds=1)) == "about 2 minutes on two cores"


def test_one_bar_covers_every_model_and_stage_and_never_goes_back():
    ready_made = {"model": GRANITE, "download_bytes": 2 * GB}
    converted = {"model": SMOLLM3, "download_bytes": 4 * GB, "convert_bytes": 4 * GB}
    table, seen = Table(), []
    table.record(ev.ModelProgressed(model=SMOLLM3, stage="downloading"))
    for progress in [
        ev.ModelProgressed(stage="downloading", done=GB, total=2 * GB, **ready_made),
        ev.ModelProgressed(stage="downloading", done=GB, total=4 * GB, **converted),
        ev.ModelProgressed(stage="ready", **ready_made),
        ev.ModelProgressed(stage="converting", done=50, total=100, **converted),
        ev.ModelProgressed(stage="loading", **converted),
    ]:
        table.record(progress)
        seen.append(preparation(table.state))
    assert [step.share for step in seen] == [None, 0.2, 0.3, 0.8, None]
    assert [step.text for step in seen] == [
        "Looking for SmolLM3 3B",
        "Downloading Granite 3.3 2B and SmolLM3 3B, once: 2.00 of 6.00 GB, then converting",
        "Downloading Granite 3.3 2B and SmolLM3 3B, once: 3.00 of 6.00 GB, then converting",
        "Converting SmolLM3 3B for this computer, once",
        "Loading SmolLM3 3B",
    ]
    table.record(ev.ModelProgressed(stage="ready", **converted))
    assert preparation(table.state) is None
