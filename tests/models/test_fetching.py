"""Where a known model comes from, on a hub on loopback. The weights are a few random numbers in the real layout."""

import json
import shutil
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError
from safetensors.numpy import save_file

from massgen_core.config.loading import load_config
from massgen_core.config.local_models import GRANITE, KNOWN, SMOLLM3
from massgen_core.errors import LocalModelError
from massgen_core.models.local.fetch import fetch
from massgen_core.models.local.files import kept_path, on_disk
from massgen_core.teams.requirements import local_requirements
from tests.support.hub import Hub

SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "vocab_size": 4,
}
SCALES = {"attention_multiplier": 0.5, "embedding_multiplier": 12, "residual_multiplier": 0.25, "logits_scaling": 8}


def weights_in(folder, model_type):
    folder.mkdir()
    tokenizer = {
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
        "added_tokens": [],
    }
    (folder / "config.json").write_text(json.dumps({"model_type": model_type, **SHAPE, **SCALES}))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text("{}")
    values = np.random.default_rng(0).random((32, 32)).astype(np.float16)
    save_file({"model.layers.0.self_attn.q_proj.weight": values}, folder / "model.safetensors")
    return {file.name: file for file in folder.iterdir()}


def fields_of(path):
    return {name: field.contents() for name, field in gguf.GGUFReader(path).fields.items()}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It serves Granite's safetensors, until a test gives it another repository."""
    with Hub(GRANITE, weights_in(tmp_path / "weights", "granite")) as hub:
        hub.go_on.set()
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield hub


def fetched(model):
    announced = []
    return fetch(model, lambda *_: None, lambda *sizes: announced.append(sizes)), announced


def test_the_publishers_gguf_is_fetched_in_place_of_the_safetensors_and_only_once(hub, tmp_path):
    (tmp_path / "ready").write_bytes(b"GGUF, ready-made")
    hub.repo, hub.files = KNOWN[GRANITE].ready_made, {"granite-Q4_K_M.gguf": tmp_path / "ready"}
    path, announced = fetched(GRANITE)
    assert (path.read_bytes(), announced) == (b"GGUF, ready-made", [(16, 0)])
    hub.requests.clear()
    assert fetched(GRANITE) == (path, []) and not hub.requests


@pytest.mark.parametrize("refusal", [401, 403, 404])
def test_where_the_gguf_is_not_served_the_safetensors_are_converted(hub, refusal):
    hub.refusal = refusal
    path, announced = fetched(GRANITE)
    size = sum(file.stat().st_size for name, file in hub.files.items() if name != "config.json")
    assert announced == [(size, size)]
    fields = fields_of(path)
    assert (fields["general.architecture"], fields["tokenizer.ggml.pre"]) == ("granite", "refact")
    scales = ["attention.scale", "embedding_scale", "residual_scale", "logit_scale"]
    assert [fields[f"granite.{name}"] for name in scales] == list(SCALES.values())


def test_smollm3_converts_as_its_own_architecture(tmp_path):
    weights_in(tmp_path / "weights", "smollm3")
    fields = fields_of(fetched(str(tmp_path / "weights"))[0])
    assert (fields["general.architecture"], fields["tokenizer.ggml.pre"]) == ("smollm3", "smaug-bpe")


def test_a_passing_fault_at_the_gguf_does_not_start_the_larger_download(hub):
    hub.refusal = 500
    with pytest.raises(HfHubHTTPError):
        fetched(GRANITE)
    assert not any("safetensors" in path for path in hub.requests)


def test_a_mirror_that_lists_no_sizes_still_gives_the_size_before_the_download(hub):
    hub.listed_size = lambda path: None
    ((download, _),) = fetched(GRANITE)[1]
    assert download > hub.files["model.safetensors"].stat().st_size


def test_weights_that_are_in_the_hugging_face_cache_are_neither_announced_nor_fetched_again(hub):
    team = load_config({"agent": {"backend": {"type": "local", "model": GRANITE}}}).team
    assert local_requirements([team]).downloads
    fetched(GRANITE)[0].unlink()
    hub.requests.clear()
    assert not local_requirements([team]).downloads
    path, announced = fetched(GRANITE)
    assert path == kept_path(GRANITE) and announced[0][0] == 0 and not hub.requests


def test_half_of_a_models_shards_in_the_cache_do_not_count_as_the_model(hub, tmp_path):
    snapshot = tmp_path / "cache" / f"models--{SMOLLM3.replace('/', '--')}" / "snapshots" / "abc"
    shutil.copytree(tmp_path / "weights", snapshot)
    (snapshot / "model.safetensors").rename(snapshot / "model-00001-of-00002.safetensors")
    team = load_config({"agent": {"backend": {"type": "local", "model": SMOLLM3}}}).team
    assert local_requirements([team]).downloads


@pytest.mark.filterwarnings("ignore:Not enough free disk")
def test_a_full_disk_is_named_before_the_weights_are_downloaded(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100))
    with pytest.raises(LocalModelError, match=r"GB of disk.*Make room"):
        fetched(GRANITE)
    assert not on_disk(GRANITE) and not any("safetensors" in path for path in hub.requests)


class KilledError(Exception):
    pass


@pytest.fixture(params=["gguf", "safetensors"])
def stopped(request, hub, tmp_path, monkeypatch):
    """The weights whose download has been stopped after a few hundred bytes."""
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100)
    weights = hub.files["model.safetensors"]
    if request.param == "gguf":
        hub.repo, hub.files = KNOWN[GRANITE].ready_made, {"granite-Q4_K_M.gguf": weights}

    def stop(stage, done, total):
        if done > total // 2:
            raise KilledError

    with pytest.raises(KilledError):
        fetch(GRANITE, stop)
    assert not on_disk(GRANITE)
    return weights


def finish_download(tmp_path, weights):
    """Returns the bytes reported at each moment, having checked that the weights came whole and nothing is left."""
    reports = []
    path = fetch(GRANITE, lambda stage, done, total: reports.append(done) if stage == "downloading" else None)
    arrived = next((tmp_path / "cache").rglob("model.safetensors"), path)
    assert arrived.read_bytes() == weights.read_bytes()
    assert not partial_files(tmp_path) and reports == sorted(reports)
    return reports


def partial_files(tmp_path):
    return [*(tmp_path / "cache").rglob("*.incomplete"), *kept_path(GRANITE).parent.rglob("*.incomplete")]


def test_a_stopped_download_goes_on_from_where_it_was(hub, stopped, tmp_path):
    reports = finish_download(tmp_path, stopped)
    assert reports[0] == hub.resumed_at[0] > 500


def test_progress_does_not_fall_where_a_mirror_sends_the_file_from_its_start(hub, stopped, tmp_path):
    hub.serves_ranges = False
    finish_download(tmp_path, stopped)


def test_a_damaged_beginning_is_downloaded_again(stopped, tmp_path):
    (partial,) = partial_files(tmp_path)
    partial.write_bytes(bytes(partial.stat().st_size))
    finish_download(tmp_path, stopped)


def test_the_beginning_of_an_earlier_version_is_not_joined_to_the_new_one(hub, stopped, tmp_path):
    save_file({"model.layers.0.self_attn.q_proj.weight": np.ones((32, 32), np.float16)}, stopped)
    finish_download(tmp_path, stopped)
    assert not hub.resumed_at
