"""Chooses the context window to ask Ollama for. By default Ollama picks one by memory, and cuts prompts silently.

A model's whole window can take more memory than the computer has, and each change of size reloads the model. So the
size starts at what most runs need, and only ever grows.
"""

import re
from dataclasses import dataclass
from typing import Self

import httpx
from pydantic import BaseModel, JsonValue, ValidationError

from massgen_core.models.connections import reach_directly, trusted_context

_IF_UNKNOWN_TOKENS = 4096
_FIRST_SIZE_TOKENS = 16_384
_TIMEOUT_S = 10


class _Shown(BaseModel):
    """The reply to /api/show."""

    parameters: str = ""
    model_info: dict[str, JsonValue] = {}


@dataclass
class Window:
    """One model's window, in tokens."""

    most: int
    size: int
    is_known: bool = True

    @classmethod
    def fixed(cls, tokens: int) -> Self:
        return cls(tokens, tokens)

    def grown_to_hold(self, prompt_tokens: int, reply_tokens: int) -> int:
        if not self.is_known and prompt_tokens > self.most:
            return prompt_tokens + reply_tokens  # Ollama lowers a size that is too large for the model
        tokens = prompt_tokens + reply_tokens
        while self.size < min(tokens, self.most):
            self.size = min(2 * self.size, self.most)
        return self.size


async def window_of(base_url: str, model: str, key: str | None) -> Window:
    """Asks Ollama for a model's window: the one that its Modelfile sets, or else the one it was trained with.

    A server that does not say gets Ollama's smallest default. If it is down, the call that follows reports that.
    """
    reach_directly(base_url)
    headers = {"authorization": f"Bearer {key}"} if key else {}
    try:
        async with httpx.AsyncClient(verify=trusted_context(), timeout=_TIMEOUT_S) as client:
            reply = await client.post(f"{base_url}/api/show", json={"model": model}, headers=headers)
        shown = _Shown.model_validate_json(reply.raise_for_status().content)
    except (httpx.HTTPError, httpx.InvalidURL, ValidationError):
        shown = _Shown()
    chosen = re.search(r"^num_ctx\s+([1-9]\d{0,8})\s*$", shown.parameters, re.MULTILINE)
    if chosen:
        return Window.fixed(int(chosen[1]))
    for name, trained in shown.model_info.items():
        if re.fullmatch(r"[^.]+\.context_length", name) and isinstance(trained, int) and trained > 0:
            return Window(trained, min(trained, _FIRST_SIZE_TOKENS))
    return Window(_IF_UNKNOWN_TOKENS, _IF_UNKNOWN_TOKENS, is_known=False)
