"""LiteLLM, set up so that importing it fetches nothing and reads no stray `.env`. Import it only from here."""

import logging
import os
import warnings

os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")

import litellm

litellm.suppress_debug_info = True
litellm.telemetry = False
# Without this, counting tokens for some model names downloads a tokenizer.
litellm.disable_hf_tokenizer_download = True
# The adapter makes its own estimate where a provider reports no usage. The tokenizer takes a second and 110 MB.
litellm.disable_token_counter = True
# Its log can quote a provider's reply, key and all. Failures reach people as events instead.
logging.getLogger("LiteLLM").disabled = True
warnings.filterwarnings("ignore", message="Pydantic serializer warnings|.*is using the `ReadOnly` qualifier")

__all__ = ["litellm", "warm_up"]


async def warm_up() -> None:
    """LiteLLM's first call spends seconds loading more of itself, which must not count against an agent's time.

    This one is answered inside the library: nothing is sent, and the reply is thrown away.
    """
    messages = [{"role": "user", "content": "Hello"}]
    async for _ in await litellm.acompletion("openai/gpt-4o", messages, api_key="none", stream=True, mock_response="."):
        pass
