"""Follow-ups and what-ifs on a run imported from MassGen."""

import asyncio

import pytest

from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.api.runs import carry_out
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_path, import_upload
from massgen_core.transfer.portable import to_portable
from tests.transfer.logs import ELK, FOX, OWL, Log, agreed, show_every_moment


@pytest.fixture
def load(store, server, monkeypatch):
    """An import keeps no address, so the models are named for a route that has none but the environment's."""
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)

    def loaded(log):
        for agent in log.metadata["config"]["agents"]:
            agent["backend"]["model"] = f"hosted_vllm/{agent['id']}"
        return import_path(store, log.write())[0]

    return loaded


def branch(store, state, *args, **changes):
    return asyncio.run(carry_out(store, prepare_branch(store, state, WhatIf(*args, **changes), {})))


def out_of_step():
    """A vote before everyone has answered, a revision with no vote before it, and a vote cast twice."""
    log = Log().answer("owl", OWL).answer("fox", FOX).vote("fox", "owl").answer("elk", ELK)
    log.sees("owl", "fox").answer("owl", f"{OWL} {FOX}")
    return log.vote("elk", "owl").vote("fox", "fox").vote("fox", "owl").vote("owl", "owl").win("owl")


def test_a_follow_up_gives_the_logs_models_its_prompt_and_final_answer(load, server):
    original = load(agreed()).start.run_id
    record = run("And on a lake?", follows=original)
    assert (record.status, record.follows, record.imported_from) == ("completed", original, None)
    assert sorted(seen.model for seen in server.asked("answer")) == ["elk", "fox", "owl"]
    for seen in server.asked("answer"):
        assert "Why are there tides?" in str(seen.body) and "The moon pulls the sea." in str(seen.body)


def test_a_model_whose_provider_is_unknown_is_refused_and_another_team_can_follow_up(store, server):
    original = import_path(store, agreed().write())[0]
    with pytest.raises(ConfigError, match="The provider of “model-elk” is not known"):
        run("And on a lake?", follows=original.start.run_id)
    with pytest.raises(ConfigError, match="The provider of “model-elk” is not known"):
        branch(store, original, 1, note="Be brief.")
    assert run("And on a lake?", server.team("ash"), follows=original.start.run_id).status == "completed"
    assert "The moon pulls the sea." in str(server.seen[0].body)


def test_a_what_if_reuses_the_logs_answers_and_counts_only_its_own_calls(load, store, server):
    original = load(agreed())
    oak = Backend(type="chatcompletion", model="oak", base_url=server.url)
    record = run_record(branch(store, original, 1, swap=("fox", oak)))
    assert (record.status, record.tally, record.answers) == ("completed", {"elk": 3}, run_record(original).answers)
    assert sorted(seen.model for seen in server.asked("ballot")) == ["elk", "oak", "owl"]
    assert record.usage.calls == len(server.seen) == 4


@pytest.mark.parametrize("change", [{"note": "Be brief."}, {"remove": "fox"}], ids=["note", "removal"])
@pytest.mark.parametrize("step", range(6))
def test_a_what_if_from_any_step_completes_and_can_be_shown_and_exported(load, store, tmp_path, step, change):
    record = run_record(branch(store, load(out_of_step()), step, **change))
    assert record.status == "completed" and record.winner != change.get("remove")
    show_every_moment(store.entries(record.id))
    with Store(tmp_path / "other") as other:
        assert run_record(import_upload(other, "a.json", to_portable(store, record.id).encode())[0]) == record


def test_a_what_if_asks_an_agent_that_had_not_answered_yet_and_holds_a_whole_vote(load, store, server):
    record = run_record(branch(store, load(out_of_step()), 2, note="Be brief."))
    assert [seen.model for seen in server.asked("answer")] == ["elk"]
    assert sorted(vote.voter for vote in record.votes if vote.counted) == ["elk", "fox", "owl"]


def test_a_what_if_does_not_take_the_logs_partial_vote_for_the_teams(load, store):
    log = Log().answer("owl", OWL).answer("fox", FOX).answer("elk", ELK).vote("fox", "owl")
    original = load(log.sees("owl", "fox").answer("owl", f"{OWL} {FOX}").vote("elk", "owl").win("owl"))
    assert [vote.agent for vote in original.steps[1].votes] == ["fox"]
    assert sum(run_record(branch(store, original, 2, note="Be brief.")).tally.values()) == 3
