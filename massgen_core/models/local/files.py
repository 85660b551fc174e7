"""Which local models are already on disk. Light enough for the pages to import."""

import hashlib
import re
import shutil
from pathlib import Path

from massgen_core.config.local_models import KNOWN
from massgen_core.system.paths import data_home

SLOTS = 3  # replies written at once; further calls wait their turn
CONTEXT_TOKENS = 4096  # for each slot, unless the config sets context_window


def kept_path(model: str) -> Path:
    """Where the GGUF file for `model` lies once it has been downloaded or converted."""
    folder = Path(model).expanduser()
    source = model
    if folder.is_dir():
        # A folder's weights can be replaced, and must then be converted again.
        changed = max((file.stat().st_mtime_ns for file in folder.glob("*.safetensors")), default=0)
        source = f"{folder.resolve()}@{changed}"
    readable = re.sub(r"[^\w.-]+", "-", folder.name)[:80]
    return data_home() / "models" / f"{readable}-{hashlib.sha256(source.encode()).hexdigest()[:8]}.gguf"


def on_disk(model: str) -> bool:
    """Whether `model` can start without a download."""
    return Path(model).expanduser().exists() or kept_path(model).exists()


def cached_folder(model: str) -> Path | None:
    """A whole copy of a known model that we or another program have left in the Hugging Face cache."""
    if model not in KNOWN:
        return None
    for repo in (KNOWN[model].ready_made, model):
        for folder in sorted(hub_cache().glob(f"models--{repo.replace('/', '--')}/snapshots/*")):
            if any(folder.glob("*.gguf")) or _has_all_to_convert(folder):
                return folder
    return None


def _has_all_to_convert(folder: Path) -> bool:
    """Whether a cached folder has every file that converting needs. The cache shows a file only once it is whole."""
    if not all((folder / name).exists() for name in ("config.json", "tokenizer.json", "tokenizer_config.json")):
        return False
    shards = [file.stem for file in folder.glob("model*.safetensors")]
    return "model" in shards or any(shard.endswith(f"-of-{len(shards):05}") for shard in shards)


def hub_cache() -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE  # only needed while a model is missing

    return Path(HF_HUB_CACHE)


def free_bytes(folder: Path) -> int:
    """The free space on the disk where `folder` is, or will be."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(nearest).free


def is_small(model: str) -> bool:
    """Whether the name shows a model of at most 3 billion parameters, which makes a weak judge."""
    size = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)([BM])\b", model, re.IGNORECASE)
    if size is None:
        return False
    number, unit = size.groups()
    return unit.upper() == "M" or float(number) <= 3
