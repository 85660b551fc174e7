"""Explains a provider's error: its cause, the fix, and whether trying again can help."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from massgen_core.events import Usage
from massgen_core.models import internals
from massgen_core.models.connections import CERTIFICATE_FIX, certificate_fault, proxy_for
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.optional import (
    ADDED_PATH,
    KEPT_RESULT_CHARS,
    LONG_RESULTS,
    SYSTEM_ROLE,
    TOKEN_COUNTS,
    Part,
    Refusal,
    named_in,
)
from massgen_core.models.shapes import WrongShapeError
from massgen_core.models.waits import stated_wait_s

# Several providers report an empty account as 400, 403 or 429.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|available credits|credits are depleted|spending limit|API usage limits"
    r"|(spend|usage)_limit_exceeded|check your plan and billing details.*platform\.openai",
    re.I,
)
# Inside a stream, an error has a code but no HTTP status.
_RATE_LIMIT = re.compile(r"rate_limit_(exceeded|error)|RESOURCE_EXHAUSTED|too_many_requests")
_DAILY_QUOTA = re.compile(r"quota_?Id\W+\w*PerDay|free-models-per-day", re.I)
_OVER_THE_WHOLE_ALLOWANCE = re.compile(r"Request too large for")
_BAD_KEY = re.compile(r"api[ _]key (not valid|expired)|incorrect api key|API_KEY_INVALID", re.I)
_CUT_OFF = re.compile(r"Stream ended|payload is not completed|server disconnected|connection reset", re.I)
_UNREACHABLE = re.compile(r"cannot connect|connection (error|refused)|connect call failed|name or service", re.I)
_ABOUT_THE_MODEL = re.compile(r"\bmodels?\b", re.I)
_TOO_LONG = re.compile(r"exceeds the (available )?context (length|size)")
_LONG_RESULTS = Part(LONG_RESULTS, "the ends of its tools' long results", kind_names=(LONG_RESULTS,))
_OUTAGES = range(502, 600)
_CHECK_SETTINGS = "Check this agent's model and settings."
_QUOTATION_CHARS = 300


@dataclass(frozen=True)
class _Symptoms:
    """What an error from LiteLLM shows."""

    status: int | None
    class_name: str
    text: str
    details: str
    """The text, with the provider's codes and details."""
    wait_s: float | None
    certificate_fault: str
    in_stream: str
    """The error that the provider sent inside its stream, if any."""
    http: str
    """The status as " (HTTP 429)", if a response had it and LiteLLM did not make it up."""


@dataclass(frozen=True)
class _Diagnosis:
    kind: str
    what: str
    fix: str
    retryable: bool = False
    worth_quoting: bool = True
    """Whether the error's own words add anything."""


def explain(
    error: Exception, request: Request, sent: Collection[Part], streamed: bool, in_stream: str = ""
) -> CallError:
    """Says what went wrong, given the optional parts that were `sent` and whether any of the reply had arrived.

    `in_stream` is the error that the provider sent inside its stream.

    An error that cannot be explained has the kind "unexpected", and keeps `error` as its `__cause__` for the log.
    """
    symptoms = _symptoms(error, in_stream)
    diagnosis = (
        _account_fault(symptoms, request)
        or _rate_fault(symptoms, request)
        or _request_fault(symptoms, request)
        or _delivery_fault(symptoms, request, streamed)
        or _Diagnosis("unexpected", f"The call failed ({symptoms.class_name})", _CHECK_SETTINGS)
    )
    what = diagnosis.what
    quotation = _own_words(symptoms.text)
    if quotation and diagnosis.worth_quoting:
        what += f": “{quotation}”"
    nothing_used = Usage(cost_usd=request.cost_usd(0, 0))
    explained = CallError(
        diagnosis.kind,
        f"{what}. {diagnosis.fix}",
        retryable=diagnosis.retryable,
        retry_after_s=symptoms.wait_s,
        usage=None if streamed else nothing_used,
        facts=f"{_who(request)} did not take the request{symptoms.http}" + (f": “{quotation}”." if quotation else "."),
        refusal=_refusal(diagnosis.kind, symptoms, request, sent, streamed),
    )
    if diagnosis.kind == "unexpected":
        explained.__cause__ = error
    return explained


def explain_wrong_shape(error: WrongShapeError, request: Request, streamed: bool) -> CallError:
    """Explains a malformed reply. One that began well is retryable; one that was junk from its start is not."""
    message = f"{_who(request)} sent a reply of the wrong shape (in {error}). {_CHECK_SETTINGS}"
    return CallError("broken", message, retryable=streamed)


def _symptoms(error: Exception, in_stream: str) -> _Symptoms:
    cause = internals.unwrapped(error)
    status = getattr(cause, "status_code", None)
    details = f"{internals.error_bodies(error)} {in_stream} {cause}"
    headers = internals.response_headers(cause)
    return _Symptoms(
        status=status if isinstance(status, int) else None,
        class_name=type(cause).__name__,
        text=str(cause),
        details=details,
        wait_s=stated_wait_s(headers, details),
        certificate_fault=certificate_fault(error),
        in_stream=in_stream,
        http=f" (HTTP {status})" if headers and not in_stream else "",
    )


def _who(request: Request) -> str:
    return request.route.label if request.route.key_variables else "The server"


def _account_fault(symptoms: _Symptoms, request: Request) -> _Diagnosis | None:
    who, route, status = _who(request), request.route, symptoms.status
    if status == 401 or _BAD_KEY.search(symptoms.text):
        key_source = "api_key in the config"
        if route.key_variables and not request.backend.api_key:
            key_source = route.key_variables[0]
        return _Diagnosis("key", f"{who} rejected the key (HTTP {status})", f"Check {key_source}.")
    if "Google Cloud SDK not found" in symptoms.text or "No module named 'google" in symptoms.text:
        fix = "Install it with: pip install google-auth"
        return _Diagnosis("access", "Vertex AI needs Google's library for signing in", fix, worth_quoting=False)
    if status == 402 or _NO_CREDIT.search(symptoms.details):
        return _Diagnosis("credit", f"{who} says the account is out of credit{symptoms.http}", "Add credit to it.")
    if status == 403:
        return _Diagnosis("access", f"{who} denied access (HTTP 403)", f"Check that this key may use {route.model}.")
    return None


def _rate_fault(symptoms: _Symptoms, request: Request) -> _Diagnosis | None:
    who, model = _who(request), request.route.model
    if _OVER_THE_WHOLE_ALLOWANCE.search(symptoms.text):
        what = f"The request is larger than all that the account may send to {model} in a minute{symptoms.http}"
        return _Diagnosis("access", what, "Shorten the prompt, lower max_tokens, or raise the account's limit.")
    if symptoms.status != 429 and not _RATE_LIMIT.search(symptoms.details):
        return None
    if _DAILY_QUOTA.search(symptoms.details):
        what = f"{who} says the day's quota for {model} is used up{symptoms.http}"
        return _Diagnosis("rate_limit", what, "Try again tomorrow, or raise the account's limit.")
    what = f"{who} is limiting the rate of calls{symptoms.http}"
    return _Diagnosis("rate_limit", what, "Wait a while, or lower max_concurrent_calls.", retryable=True)


def _request_fault(symptoms: _Symptoms, request: Request) -> _Diagnosis | None:
    who, route, status = _who(request), request.route, symptoms.status
    if status == 404:
        fix = "Check its name and address."
        if route.facts.successor:
            fix = f"Try its successor, {route.facts.successor}."
        return _Diagnosis("not_found", f"{who} could not find the model {route.model} (HTTP 404)", fix)
    if symptoms.class_name == "ContentPolicyViolationError":
        return _Diagnosis("refusal", "The model refused", "Reword the prompt, or choose another model.")
    if symptoms.class_name == "ContextWindowExceededError" or _TOO_LONG.search(symptoms.text):
        fix = "Shorten the prompt, or set context_window so that answers are trimmed to fit."
        return _Diagnosis("too_long", f"The prompt is too long for {route.model}", fix)
    if "tool_use_failed" in symptoms.details:  # Groq's 400 for what its model wrote, which differs each time
        return _Diagnosis("server", "The model's call of a tool was garbled", "Run again.", retryable=True)
    if status is not None and 400 <= status < 500 and status != 408:
        return _Diagnosis("rejected", f"{who} rejected the request (HTTP {status})", _CHECK_SETTINGS)
    return None


def _delivery_fault(symptoms: _Symptoms, request: Request, streamed: bool) -> _Diagnosis | None:
    route = request.route
    # LiteLLM gives this class, and a status of its own making, to whatever did not come from the provider.
    from_provider = symptoms.class_name != "APIConnectionError"
    if symptoms.certificate_fault:
        what = f"The certificate of {route.base_url or route.label} was not accepted ({symptoms.certificate_fault})"
        return _Diagnosis("certificate", what, CERTIFICATE_FIX, worth_quoting=False)
    if streamed or _CUT_OFF.search(symptoms.text):
        what, fix = "The reply broke off before its end", "Check the connection, then run again."
        return _Diagnosis("broken", what, fix, retryable=True, worth_quoting=from_provider)
    if _UNREACHABLE.search(symptoms.text) or symptoms.class_name == "Timeout":
        what = f"Could not reach {route.base_url or route.label}"
        fix = "Check that the server is running at that address." if route.base_url else "Check the connection."
        proxy = proxy_for(route.base_url or "https://provider.invalid")
        if proxy:
            what += f" through the proxy {proxy}"
            fix = "Check the proxy, or name the host in NO_PROXY."
        return _Diagnosis("unreachable", what, fix, retryable=True, worth_quoting=False)
    if symptoms.status is not None and from_provider:
        what = f"{_who(request)} had a fault (HTTP {symptoms.status})"
        return _Diagnosis("server", what, "Try again later.", retryable=True)
    return None


def _refusal(
    kind: str, symptoms: _Symptoms, request: Request, sent: Collection[Part], streamed: bool
) -> Refusal | None:
    """What the error shows of the parts that were `sent`. `None` if it has another cause, such as a key."""
    model, status = request.route.model, symptoms.status
    content = tuple(part for part in sent if part.is_content)
    if kind == "too_long":
        if any(len(result.text) > KEPT_RESULT_CHARS for result in request.tool_results):
            content = (_LONG_RESULTS, *content)
        return Refusal(content, frozenset(), is_certain=True, overload="the prompt was too long") if content else None
    if streamed:
        named = named_in(symptoms.in_stream, content)
        parts = tuple(part for part in content if part.key in named)
        return Refusal(parts, named, is_certain=False, overload="the reply had broken off") if parts else None
    said = symptoms.details.split("\nTraceback")[0]
    # A model can be called "vision" or "tool-use".
    beside_the_model, times_named = re.subn(rf"(?<![\w-]){re.escape(model)}(?![\w-])", " ", said)
    named = named_in(beside_the_model, sent)
    if status in (404, 405) and not named:
        if not _ABOUT_THE_MODEL.search(said):
            named = frozenset([ADDED_PATH] if request.route.bare_url else [])
        elif times_named:
            return None
    if kind != "rejected" and TOKEN_COUNTS not in named:  # nearly every call has it, so any fault would cost a trial
        sent = [part for part in sent if part.key != TOKEN_COUNTS]
    if kind in ("rejected", "not_found"):
        return Refusal(tuple(sent), named, is_certain=True)
    if kind == "refusal":  # the provider's policy may be against a file alone
        named &= {file.key for file in request.files}
    if named and (kind == "refusal" or (kind == "access" and status == 403)):
        return Refusal(tuple(part for part in sent if part.key in named), named, is_certain=True)
    # llama.cpp and Ollama answer 500 to an image, a tool or a role that the model does not take.
    if kind in ("server", "unexpected") and (named or status not in _OUTAGES):
        # Nothing is lost by moving the role, so that need not wait for proof that the fault lasts.
        return Refusal(tuple(sent), named, is_certain=named == {SYSTEM_ROLE})
    return None


def _own_words(text: str) -> str:
    """The provider's message, without LiteLLM's wrapping."""
    if quoted := re.search(r"""["']message["']:\s*"((?:[^"\\]|\\.)*)\"""", text):
        text = re.sub(r"\\+(['\"])", r"\1", quoted[1])
    text = text.split("\nTraceback")[0]
    text = re.sub(r"^(?:(?:litellm\.)?\w*(?:Error|Exception)(?::| -)? +)+", "", text)
    text = " ".join(text.split())
    # Providers quote the ends of a rejected key.
    text = re.sub(r"\S*\*{4,}\S*", "[key]", text)
    if len(text) > _QUOTATION_CHARS:
        # Cut between words, since half a key could not be recognised and removed.
        text = text[:_QUOTATION_CHARS].rpartition(" ")[0] + "…"
    return text.rstrip(".")
