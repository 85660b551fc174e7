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
# Its log can quote a provider's reply, key and all. Failures reach people as events instead.
logging.getLogger("LiteLLM").disabled = True
warnings.filterwarnings("ignore", message="Pydantic serializer warnings")

__all__ = ["litellm"]
