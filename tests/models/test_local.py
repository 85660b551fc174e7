"""The local runtime, on the real SmolLM2-135M. The first run of these downloads it (0.3 GB)."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from massgen_core import run
from massgen_core.config.local_models import SMOLLM3
from massgen_core.config.schema import Backend
from massgen_core.errors import LocalModelError
from massgen_core.events import Message
from massgen_core.models.exchange import Request
from massgen_core.models.local.fetch import fetch
from massgen_core.models.local.files import kept_path, on_disk
from massgen_core.models.local.quants import choose_gguf
from massgen_core.models.routing import route
from massgen_core.store.runs import Store
from massgen_core.system.paths import data_home
from tests.models.calling import call
from tests.support.hub import SMALL_MODEL, Hub
from tests.support.processes import saved, spawn, wait_until


def local(model, **settings):
    return {"type": "local", "model": str(model), "max_tokens": 48, "temperature": 0, **settings}


def serving():
    children = psutil.Process().children(recursive=True)
    return [p for p in children if p.status() != "zombie" and "massgen_core.models.local.server" in p.cmdline()]


@pytest.mark.model
def test_a_whole_run_on_the_real_model_downloads_converts_votes_and_stops_its_server():
    roles = {"poet": "vivid", "judge": "correct", "tutor": "simple"}
    agents = [
        {
            "id": name,
            "system_message": f"You are a {name}.",
            "looks_for": quality,
            "backend": local(SMALL_MODEL, temperature=0.8),
        }
        for name, quality in roles.items()
    ]
    record = run("Describe the sea.", {"agents": agents, "orchestrator": {"max_rounds": 2, "seed": 3}})
    assert record.status == "completed" and record.final_answer and not any(agent.error for agent in record.agents)
    assert len([vote for vote in record.votes if vote.counted]) == 3
    assert all(vote.reason.startswith("It ") for vote in record.votes)
    assert (record.usage.cost_usd, record.usage.estimated) == (0, False)
    with Store() as store:
        stages = [entry.event.stage for entry in store.entries(record.id) if entry.event.type == "model_progressed"]
        scores = [s for vote in store.state(record.id).vote_steps[0].votes for s in vote.scores.values()]
    assert "converting" in stages and stages[-1] == "ready"
    assert all(0 < score < 1 for score in scores) and len(set(scores)) > 3
    assert on_disk(SMALL_MODEL) and not serving()


def test_the_converted_weights_still_know_things(small_model):
    assert "Paris" in run("What is the capital of France?", {"agent": {"backend": local(small_model)}}).final_answer


def test_a_download_that_is_killed_leaves_nothing_broken_and_a_finished_one_needs_no_network(small_model, monkeypatch):
    with Hub("owner/tiny-GGUF", {"tiny-Q8_0.gguf": small_model}) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(Path("hub").absolute()))
        team = {"agent": {"backend": local("owner/tiny-GGUF")}}
        process = spawn("--config", saved(team), "Hello")
        wait_until(lambda: any(file.stat().st_size for file in data_home().rglob("*.incomplete")))
        (child,) = serving()
        process.kill()
        process.communicate()
        wait_until(lambda: not child.is_running() or child.status() == "zombie")
        assert not on_disk("owner/tiny-GGUF")
        hub.go_on.set()
        record = run("What is the capital of France?", team)
        with Store() as store:
            progress = [e.event for e in store.entries(record.id) if hasattr(e.event, "stage")]
        assert "Paris" in record.final_answer and progress[0].stage == "downloading"
        # The first report comes before the hub has told the size.
        assert {each.download_bytes for each in progress[1:]} == {small_model.stat().st_size}
        assert hub.resumed_at and not list(data_home().rglob("*.incomplete"))
        asked = len(hub.requests)
        assert run("Hello", team).status == "completed" and len(hub.requests) == asked


def test_an_interrupted_conversion_leaves_no_model_behind(small_model):
    def interrupt(stage, done, total):
        if stage == "converting" and done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(SMALL_MODEL, interrupt)
    assert [path.suffix for path in kept_path(SMALL_MODEL).parent.iterdir()] in ([], [".lock"])


def test_a_file_that_is_no_model_fails_with_its_cause_while_the_others_go_on(server):
    Path("broken.gguf").write_bytes(os.urandom(4096))
    team = server.team("one")
    team["agents"] += [{"backend": local("broken.gguf")}, {"backend": local("missing.gguf")}]
    record = run("Hi", team)
    assert record.winner == "one"
    assert "could not load broken.gguf" in record.agents[1].error and "is not a file" in record.agents[2].error


def test_another_layout_is_refused_with_the_way_out(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(LocalModelError, match=r"not “gpt2”.*GGUF repository"):
        fetch(str(tmp_path), lambda *_: None)


def test_a_folder_with_a_small_model_is_used_as_it_is(tmp_path):
    shutil.copy(__file__, tmp_path / "model.gguf")
    assert fetch(str(tmp_path), lambda *_: None) == tmp_path / "model.gguf"


def test_a_repository_gives_the_quantisation_asked_for_or_a_small_one():
    names = ["m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"]
    assert (choose_gguf(names, ""), choose_gguf(names, "q8_0")) == ("m-Q4_K_M.gguf", "m-Q8_0.gguf")
    with pytest.raises(LocalModelError, match=r"On offer: m-F16\.gguf"):
        choose_gguf(names, "Q2")


@pytest.mark.parametrize(
    ("offered", "wanted", "chosen"),
    [
        ("m-q2_k m-q3_k_m m-q4_k_m-00001-of-00002 m-q4_k_m-00002-of-00002", "", "m-q3_k_m"),
        ("m-BF16 m-Q2_K m-Q6_K m-UD-Q4_K_XL imatrix_unsloth", "", "m-UD-Q4_K_XL"),
        ("m.imatrix m.i1-IQ1_S m.i1-IQ4_XS m.i1-Q4_K_S", "", "m.i1-Q4_K_S"),
        ("m-BF16 m-Q2_K m-Q6_K m-Q5_K_S", "", "m-Q5_K_S"),
        ("m-F32 m-f16 m.imatrix MMPROJ-Q8_0", "", "m-f16"),
        ("m-Q4_0_4_4 m-Q8_0", "", "m-Q8_0"),
        ("m-F16 m-MXFP4", "", "m-MXFP4"),
        ("Phi-fp16 Phi-q4", "", "Phi-q4"),
        ("m-Q2_K-imatrix m-Q5_K_M-imatrix imatrix", "", "m-Q5_K_M-imatrix"),
        ("m-BF16 m-F16", "F16", "m-F16"),
        ("m-Q6_K_L m-Q6_K", "q6_k", "m-Q6_K"),
        ("m-IQ4_XS m-Q4_K_M m-Q8_0", "Q4", "m-Q4_K_M"),
    ],
)
def test_a_repository_without_the_usual_size_gives_a_sensible_one(offered, wanted, chosen):
    assert choose_gguf([f"{name}.gguf" for name in offered.split()], wanted) == f"{chosen}.gguf"


@pytest.mark.parametrize(
    ("model", "extra_body", "thinking"),
    [
        (SMOLLM3, {}, {"enable_thinking": False}),
        (SMOLLM3, {"chat_template_kwargs": {"enable_thinking": True}}, {"enable_thinking": True}),
        ("owner/other", {}, None),
    ],
)
def test_smollm3_is_told_not_to_think_unless_its_config_says_otherwise(server, model, extra_body, thinking):
    backend = Backend(type="local", model=model, extra_body=extra_body)
    where = replace(route(backend), base_url=server.url, model="local")
    call(Request("call", "answer", backend, where, (Message(role="user", content="Hi"),), "key"))
    assert server.seen[0].body.get("chat_template_kwargs") == thinking
