"""Explains a provider's error: its cause, the fix, and whether trying again can help."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from massgen_core.events import Usage
from massgen_core.models.exchange import CallError, Request

# How providers name each optional setting when they reject it.
_NAMED = {
    "temperature": r"temperature",
    "top_p": r"top_?p\b",
    "verbosity": r"verbosity",
    "logprobs": r"logprobs",
    "web search": r"web_?search|google_?search|search grounding|search tool",
    "code execution": r"code[_ ]?(interpreter|execution)",
    "reasoning summary": r"summar",
    "reasoning effort": r"effort|thinking",
}
# Several providers report an empty account as 400, 403 or 429.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|available credits|credits are depleted|spending limit|API usage limits"
    r"|(spend|usage)_limit_exceeded|check your plan and billing details.*platform\.openai",
    re.I,
)
_BAD_KEY = re.compile(r"api[ _]key (not valid|expired)|incorrect api key|API_KEY_INVALID", re.I)
_CUT_OFF = re.compile(r"Stream ended|payload is not completed|server disconnected|connection reset", re.I)
_UNREACHABLE = re.compile(r"cannot connect|connection (error|refused)|connect call failed|name or service", re.I)


def explain(error: Exception, request: Request, sent: Sequence[str], streamed: bool) -> CallError:
    """`sent` names the optional settings in the request; `streamed` is whether any of the reply had arrived."""
    cause = getattr(error, "original_exception", None) or error
    status, kind, text = getattr(cause, "status_code", None), type(cause).__name__, str(cause)
    route = request.route
    who, said = route.label if route.key_variables else "The server", _own_words(text)
    nothing = Usage(cost_usd=request.cost_usd(0, 0))

    def failed(name: str, what: str, fix: str, *, can_pass: bool = False, setting: str | None = None) -> CallError:
        return CallError(
            name,
            f"{what}{f': “{said}”' if said else ''}. {fix}",
            can_pass=can_pass,
            retry_after_s=_retry_after_s(cause),
            usage=None if streamed else nothing,
            rejected_setting=setting,
        )

    if status == 401 or _BAD_KEY.search(text):
        key = "api_key in the config" if request.backend.api_key or not route.key_variables else route.key_variables[0]
        return failed("key", f"{who} rejected the key (HTTP {status})", f"Check {key}.")
    if status == 402 or _NO_CREDIT.search(text):
        return failed("credit", f"{who} says the account is out of credit (HTTP {status})", "Add credit to it.")
    if status == 403:
        return failed("access", f"{who} denied access (HTTP 403)", f"Check that this key may use {route.model}.")
    if status == 404:
        fix = f"Try its successor, {route.facts.successor}." if route.facts.successor else "Check its name and address."
        return failed("not_found", f"{who} could not find the model {route.model} (HTTP 404)", fix)
    if status == 429:
        fix = "Wait a while, or lower max_concurrent_calls."
        return failed("rate_limit", f"{who} is limiting the rate of calls (HTTP 429)", fix, can_pass=True)
    if kind == "ContentPolicyViolationError":
        return failed("refusal", "The model refused", "Reword the prompt, or choose another model.")
    if kind == "ContextWindowExceededError":
        fix = "Shorten the prompt, or set context_window so that answers are trimmed to fit."
        return failed("too_long", f"The prompt is too long for {route.model}", fix)
    if status is not None and 400 <= status < 500 and status != 408:
        setting = next((name for name, words in _NAMED.items() if name in sent and re.search(words, said, re.I)), None)
        fix = "Check this agent's model and settings."
        return failed("rejected", f"{who} rejected the request (HTTP {status})", fix, setting=setting)
    if streamed or _CUT_OFF.search(text):
        said = "" if kind == "APIConnectionError" else said
        return failed(
            "broken", "The reply broke off before its end", "Check the connection, then run again.", can_pass=True
        )
    if _UNREACHABLE.search(text) or kind == "Timeout":
        said = ""
        fix = "Check that the server is running at that address." if route.base_url else "Check the connection."
        return failed("unreachable", f"Could not reach {route.base_url or route.label}", fix, can_pass=True)
    if status is not None and kind != "APIConnectionError":
        return failed("server", f"{who} had a fault (HTTP {status})", "Try again later.", can_pass=True)
    return failed("unexpected", f"The call failed ({kind})", "Check this agent's model and settings.")


def _own_words(text: str) -> str:
    """The provider's message, without LiteLLM's wrapping."""
    if quoted := re.search(r"""["']message["']:\s*"((?:[^"\\]|\\.)*)\"""", text):
        text = re.sub(r"\\+(['\"])", r"\1", quoted[1])
    text = re.sub(r"^(?:(?:litellm\.)?\w*(?:Error|Exception)(?::| -)? +)+", "", text.split("\nTraceback")[0])
    # Providers quote the ends of a rejected key.
    text = re.sub(r"\S*\*{4,}\S*", "[key]", " ".join(text.split()))
    # Cut between words, since half a key could not be recognised and removed.
    return (text if len(text) <= 300 else text[:300].rpartition(" ")[0] + "…").rstrip(".")


def _retry_after_s(error: Exception) -> float | None:
    value = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
