"""The backend types a config can name, and how each is reached."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    """How one `backend.type` is reached."""

    label: str
    prefix: str
    """LiteLLM's name for the route."""
    key_variables: tuple[str, ...] = ()
    """Where its key is looked for, in order. Empty if it needs none."""
    base_url: str | None = None
    """The address used when the config gives none, if LiteLLM does not know it."""
    hosts: tuple[str, ...] = ()
    """Domains by which a `chatcompletion` address is recognised as this provider's."""
    priced: bool = True
    """Whether LiteLLM's price list applies."""


# LiteLLM's plain OpenAI-compatible route. Unlike `openai`, it never reads OPENAI_API_KEY or reroutes by model name.
_COMPATIBLE = "hosted_vllm"

PROVIDERS = {
    "local": Provider("This computer", _COMPATIBLE, priced=False),
    "openai": Provider("OpenAI", "openai", ("OPENAI_API_KEY",), hosts=("openai.com",)),
    "claude": Provider("Anthropic", "anthropic", ("ANTHROPIC_API_KEY",), hosts=("anthropic.com",)),
    "gemini": Provider(
        "Google Gemini", "gemini", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), hosts=("generativelanguage.googleapis.com",)
    ),
    "grok": Provider("xAI", "xai", ("XAI_API_KEY",), hosts=("x.ai",)),
    "azure_openai": Provider("Azure OpenAI", "azure", ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY")),
    "openrouter": Provider("OpenRouter", "openrouter", ("OPENROUTER_API_KEY",), hosts=("openrouter.ai",)),
    "zai": Provider("Z.ai", "zai", ("ZAI_API_KEY",), hosts=("z.ai", "bigmodel.cn")),
    "cerebras": Provider("Cerebras", "cerebras", ("CEREBRAS_API_KEY",), hosts=("cerebras.ai",)),
    "groq": Provider("Groq", "groq", ("GROQ_API_KEY",), hosts=("groq.com",)),
    "nebius": Provider("Nebius", "nebius", ("NEBIUS_API_KEY",), hosts=("nebius.ai", "nebius.com")),
    "moonshot": Provider(
        "Moonshot", "moonshot", ("MOONSHOT_API_KEY", "KIMI_API_KEY"), hosts=("moonshot.ai", "moonshot.cn")
    ),
    "together": Provider("Together", "together_ai", ("TOGETHER_API_KEY",), hosts=("together.xyz", "together.ai")),
    "fireworks": Provider("Fireworks", "fireworks_ai", ("FIREWORKS_API_KEY",), hosts=("fireworks.ai",)),
    "qwen": Provider(
        "Qwen",
        "dashscope",
        ("QWEN_API_KEY", "DASHSCOPE_API_KEY"),
        base_url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        hosts=("dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"),
    ),
    "nvidia_nim": Provider("NVIDIA", "nvidia_nim", ("NGC_API_KEY", "NVIDIA_NIM_API_KEY"), hosts=("api.nvidia.com",)),
    "poe": Provider("Poe", _COMPATIBLE, ("POE_API_KEY",), "https://api.poe.com/v1", ("poe.com",), priced=False),
    "atlascloud": Provider(
        "Atlas Cloud",
        _COMPATIBLE,
        ("ATLASCLOUD_API_KEY",),
        "https://api.atlascloud.ai/v1",
        ("atlascloud.ai",),
        priced=False,
    ),
    "ollama": Provider("Ollama", "ollama_chat", base_url="http://localhost:11434", priced=False),
    "lmstudio": Provider("LM Studio", _COMPATIBLE, base_url="http://localhost:1234/v1", priced=False),
    "vllm": Provider("vLLM", _COMPATIBLE, base_url="http://localhost:8000/v1", priced=False),
    "sglang": Provider("SGLang", _COMPATIBLE, base_url="http://localhost:30000/v1", priced=False),
    "chatcompletion": Provider("OpenAI-compatible server", _COMPATIBLE, priced=False),
    "person": Provider("A person", "person", priced=False),
}

ALIASES = {
    "anthropic": "claude",
    "google": "gemini",
    "xai": "grok",
    "azure": "azure_openai",
    "inference": "vllm",
    "lm_studio": "lmstudio",
    "ollama_chat": "ollama",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    "dashscope": "qwen",
}

# MassGen backends that drive a program or a framework, with the nearest type that has a model API.
WITHOUT_MODEL_API = {
    "claude_code": "claude",
    "codex": "openai",
    "gemini_cli": "gemini",
    "antigravity_cli": "gemini",
    "copilot": "openai",
    "ag2": "openai",
    "autogen": "openai",
    "uitars": "chatcompletion",
}


def provider_at(url: str) -> Provider | None:
    """The hosted provider that owns `url`. Only HTTPS counts, since a key will follow."""
    parts = urlsplit(url)
    host = f".{parts.hostname}"
    for provider in PROVIDERS.values():
        if parts.scheme == "https" and any(host.endswith(f".{domain}") for domain in provider.hosts):
            return provider
    return None
