"""What running some teams asks of this computer: downloads, disk, memory and time. It contacts nobody."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from massgen_core.analysis.duration import expected_duration
from massgen_core.config.local_models import KNOWN, KnownModel
from massgen_core.config.schema import Team
from massgen_core.models.local.files import CONTEXT_TOKENS, SLOTS, cached_folder, free_bytes, on_disk
from massgen_core.system.paths import data_home
from massgen_core.text.formats import basename, listed

_PROCESS_GB = 0.3  # beside a model's weights and its cache


@dataclass(frozen=True)
class Requirements:
    downloads: list[str]
    problems: list[str]
    duration: str
    """How long one run of the first team takes, such as "about 5 minutes on two cores". Empty if it is not known."""


def local_requirements(teams: Sequence[Team]) -> Requirements:
    backends = [agent.backend for team in teams for agent in team.agents if agent.backend.type == "local"]
    if not backends:
        return Requirements([], [], "")
    models = dict.fromkeys(backend.model for backend in backends)
    missing = [model for model in models if not on_disk(model) and not cached_folder(model)]
    sized = [KNOWN[model] for model in missing if model in KNOWN]
    downloads = [
        f"The first run downloads {basename(model)} from Hugging Face, once. Its size is not known yet."
        for model in missing
        if model not in KNOWN
    ]
    if sized:
        downloads.insert(0, _download_sentence(sized))
    processes = {(backend.model, backend.context_window or CONTEXT_TOKENS) for backend in backends}
    problems = [_disk_problem(sized), _memory_problem(processes)]
    return Requirements(downloads, [problem for problem in problems if problem], expected_duration(teams[0]))


def downloads_ahead(teams: Sequence[Team]) -> list[str]:
    """Says what has to be downloaded for these teams, and whether this computer lacks the room."""
    needs = local_requirements(teams)
    return [*needs.downloads, *needs.problems]


def _download_sentence(models: list[KnownModel]) -> str:
    usual_gb = sum(model.gguf_gb if model.ready_made else model.safetensors_gb for model in models)
    most_gb = sum(model.safetensors_gb for model in models)
    size = f"{usual_gb:.1f} GB"
    if most_gb > usual_gb:
        size += f", or {most_gb:.1f} GB if ready-made files are not served to you"
    return f"The first run downloads {listed([model.name for model in models])} from Hugging Face, once: {size}."


def _disk_problem(models: list[KnownModel]) -> str:
    most_gb = sum(model.gguf_gb + model.safetensors_gb for model in models)
    least_gb = most_gb - sum(model.safetensors_gb for model in models if model.ready_made)
    free_gb = free_bytes(data_home()) / 1e9
    if free_gb < least_gb:
        return f"The models need {least_gb:.1f} GB of disk, and {free_gb:.1f} GB is free. Make room first."
    if free_gb < most_gb:
        return f"If the models have to be converted they need {most_gb:.1f} GB of disk, and {free_gb:.1f} GB is free."
    return ""


def _memory_problem(processes: set[tuple[str, int]]) -> str:
    """Warns if memory is short for `processes`, each a model and its window. One that is not known counts for none."""
    needed_gb = 0.0
    for model, window_tokens in processes:
        if known := KNOWN.get(model):
            needed_gb += known.gguf_gb + known.cache_kb_per_token * window_tokens * SLOTS / 1e6 + _PROCESS_GB
    free_gb = psutil.virtual_memory().available / 1e9
    if free_gb < needed_gb:
        free_gb += _held_by_models_gb()
    if free_gb >= needed_gb:
        return ""
    return (
        f"The models need about {needed_gb:.1f} GB of memory, and {free_gb:.1f} GB is free, so the run may be very "
        "slow or fail. Close other programs, or choose a team of smaller or hosted models."
    )


def _held_by_models_gb() -> float:
    """Measures the memory of the models that stay loaded after a run, and which the next run uses as they are."""
    held_bytes = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "massgen_core.models.local.server" in child.cmdline():
                held_bytes += child.memory_info().rss
    return held_bytes / 1e9
