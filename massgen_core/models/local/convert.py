"""Converts Llama-layout safetensors to a quantised GGUF file, without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (importing it teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from massgen_core.errors import LocalModelError

_USE_GGUF = "Choose a GGUF repository of this model instead; its name usually ends in -GGUF."
# Narrower models lose too much at 4 bits, and are fast enough at 8.
_FOUR_BIT_FROM_WIDTH = 2048
_BLOCK_WIDTH = 32  # values that are quantised together
# llama.cpp's name for each way of splitting text, by its steps in tokenizer.json.
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("Split", "ByteLevel"): "llama-bpe", ("ByteLevel",): "gpt-2"}
# Models whose tensors are named and ordered as Llama's are, by the `model_type` in their config.
_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "granite": gguf.MODEL_ARCH.GRANITE,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_OWN_PRE_TOKENIZERS = {"granite": "refact", "smollm3": "smaug-bpe"}


def check_layout(config: dict[str, Any]) -> None:
    """Refuses weights that this converter would turn into nonsense."""
    if config.get("model_type") not in _ARCHITECTURES:
        raise LocalModelError(f"Only Llama-layout weights convert, not “{config.get('model_type')}”. {_USE_GGUF}")
    if config.get("rope_scaling") or config.get("quantization_config"):
        raise LocalModelError(f"Weights with scaled positions or their own quantisation do not convert. {_USE_GGUF}")


def converted_bytes(config: dict[str, Any], weights_bytes: int) -> int:
    """Roughly how large 16-bit weights are once converted."""
    if config["hidden_size"] >= _FOUR_BIT_FROM_WIDTH:
        return round(weights_bytes * 0.31)
    return round(weights_bytes * 0.54)


def convert(folder: Path, target: Path, report: Callable[[int, int], None]) -> None:
    """Writes the model in `folder` to `target`, reporting how many tensors are done."""
    config = _read_json(folder / "config.json")
    check_layout(config)
    shards = [safe_open(path, framework="numpy") for path in sorted(folder.glob("*.safetensors"))]
    if not shards:
        raise LocalModelError("The model's folder has no .safetensors or .gguf file.")
    architecture = _ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _write_shape(writer, config)
    if architecture == gguf.MODEL_ARCH.GRANITE:
        _write_scales(writer, config)
    _write_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = [(shard, key) for shard in shards for key in shard.keys() if not key.endswith("inv_freq")]  # noqa: SIM118
    for done, (shard, key) in enumerate(tensors):
        report(done, len(tensors))
        name = names.get_name(key, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise LocalModelError(f"The tensor {key} is not part of the Llama layout. {_USE_GGUF}")
        values = _reorder_heads(name, shard.get_tensor(key).astype(np.float32), config)
        kind = _precision(name, values, config)
        writer.add_tensor(name, gguf.quants.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read_json(path: Path) -> Any:
    if not path.exists():
        raise LocalModelError(f"The model has no {path.name}. {_USE_GGUF}")
    return json.loads(path.read_bytes())


def _write_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_width)
    writer.add_value_length(head_width)
    writer.add_rope_dimension_count(head_width)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _write_scales(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _write_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    if steps not in _PRE_TOKENIZERS:
        raise LocalModelError(f"Only byte-level BPE tokenizers convert. {_USE_GGUF}")
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    rows = [tokens.get(index, (f"[PAD{index}]", gguf.TokenType.UNUSED)) for index in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_OWN_PRE_TOKENIZERS.get(config["model_type"], _PRE_TOKENIZERS[steps]))
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _reorder_heads(name: str, values: NDArray[np.float32], config: dict[str, Any]) -> NDArray[np.float32]:
    """Interleaves each attention head's rotary halves as llama.cpp expects. Hugging Face keeps them apart."""
    if ".attn_q." in name:
        heads = config["num_attention_heads"]
    elif ".attn_k." in name:
        heads = config.get("num_key_value_heads", config["num_attention_heads"])
    else:
        return values
    halves = values.reshape(heads, 2, -1, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)


def _precision(name: str, values: NDArray[np.float32], config: dict[str, Any]) -> gguf.GGMLQuantizationType:
    if values.ndim == 1 or values.shape[-1] % _BLOCK_WIDTH:
        return gguf.GGMLQuantizationType.F32
    if name.startswith("blk.") and config["hidden_size"] >= _FOUR_BIT_FROM_WIDTH:
        return gguf.GGMLQuantizationType.Q4_0
    return gguf.GGMLQuantizationType.Q8_0
