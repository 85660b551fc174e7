"""What is known in advance of the local models that the packaged teams use, so that a page need contact nobody."""

from dataclasses import dataclass

GRANITE = "ibm-granite/granite-3.3-2b-instruct"
GRANITE_8B = "ibm-granite/granite-3.3-8b-instruct"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
SMOLLM2 = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class KnownModel:
    name: str
    safetensors_gb: float
    gguf_gb: float
    """The size of its GGUF file, which is about the same whether it is converted here or comes ready-made."""
    cache_kb_per_token: int
    ready_made: str = ""
    """The repository of its publisher's own GGUF files, which is tried first."""
    read_per_s: float = 0
    """The prompt tokens that it reads a second on two cores, or 0 if not measured. See docs/benchmarks.md."""
    written_per_s: float = 0
    thinks_unasked: bool = False
    """Whether it thinks by default, which would take minutes and all of `max_tokens` before its first word."""
    passes_exam: bool | None = None
    """Its known result in the analyst's exam, which nobody then has to wait for. See docs/benchmarks.md."""


KNOWN = {
    GRANITE: KnownModel(
        "Granite 3.3 2B", 5.1, 1.55, 82, f"{GRANITE}-GGUF", read_per_s=32, written_per_s=13, passes_exam=False
    ),
    GRANITE_8B: KnownModel("Granite 3.3 8B", 16.3, 4.7, 164, f"{GRANITE_8B}-GGUF", passes_exam=False),
    # llama.cpp's makers, who are part of Hugging Face, publish this one.
    SMOLLM3: KnownModel(
        "SmolLM3 3B",
        6.2,
        1.92,
        74,
        "ggml-org/SmolLM3-3B-GGUF",
        read_per_s=24,
        written_per_s=12,
        thinks_unasked=True,
        passes_exam=False,
    ),
    SMOLLM2: KnownModel(
        "SmolLM2 1.7B", 3.4, 1.06, 197, f"{SMOLLM2}-GGUF", read_per_s=35, written_per_s=10, passes_exam=False
    ),
    "HuggingFaceTB/SmolLM2-360M-Instruct": KnownModel("SmolLM2 360M", 0.7, 0.39, 41, passes_exam=False),
    "HuggingFaceTB/SmolLM2-135M-Instruct": KnownModel("SmolLM2 135M", 0.3, 0.15, 23, passes_exam=False),
}
