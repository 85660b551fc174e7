"""Recognises keys in text, so that they are never stored or shown, and leaves everything else as it was written.

A text is a key if it is in use as one and is no mere placeholder, or if it has the form of a provider's key.
"""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from massgen_core.config import keychain
from massgen_core.config.providers import PROVIDERS

REMOVED = "[key]"

_FEWEST_CHARS = 11
_FEWEST_CHARS_IN_AN_ERROR = 4
# What people type for a server that checks no key: "placeholder", "sk-no-key-required", "YOUR_API_KEY_HERE".
_ONE_WORD = re.compile(r"[A-Za-z]{1,15}")
_PLACEHOLDER = re.compile(r"\D*(no.?key|not.?(needed|required|used)|placeholder|dummy|your.?(api.?)?key)\D*", re.I)
_SERVER_PLACEHOLDERS = ("empty", "none", "ollama", "lm-studio", "lmstudio")
_PREFIX = r"(?<![A-Za-z0-9_-])(?:sk-|xai-|gsk_|csk-|nvapi-|hf_|ghp_|AIza)"
_PROVIDERS_FORM = re.compile(rf"{_PREFIX}[A-Za-z0-9_-]{{30,}}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{16,}")
_CHANGE_OF_KIND = re.compile(r"[a-z][A-Z]|[A-Za-z]\d")
_LAST_WORD = re.compile(r"[!-~]{1,400}\Z")
_KEY_VARIABLE = re.compile(r".*(API_KEY|SECRET_KEY|ACCESS_KEY)")
_TOKEN_VARIABLE = re.compile(r".*_(TOKEN|SECRET)")
_PROVIDERS_VARIABLES = {name for provider in PROVIDERS.values() for name in provider.key_variables}

_Record = TypeVar("_Record", bound=BaseModel)


def is_placeholder(key: str) -> bool:
    """Whether a configured key is an ordinary word, which a prompt or an answer may well hold."""
    return len(key) < _FEWEST_CHARS or bool(_ONE_WORD.fullmatch(key) or _PLACEHOLDER.fullmatch(key))


def is_no_key(key: str) -> bool:
    """Whether a configured key says outright that the server checks none. Any other word may be a weak password."""
    return key.lower() in _SERVER_PLACEHOLDERS or bool(_PLACEHOLDER.fullmatch(key))


def server_variable(base_url: str, number: int = 1) -> str:
    """The variable for an own server's key, or for its second key and so on. No other server has the same."""
    address = urlsplit(base_url).netloc.upper().replace("-", "__")
    prefix = "SERVER" if number == 1 else f"SERVER{number}"
    return f"{prefix}_{re.sub(r'[^A-Z0-9]', '_', address)}_API_KEY"


def environment_keys() -> list[str]:
    """The keys that LiteLLM might pick up by itself. A name such as PARTITION_KEY does not make its value one."""
    found = []
    for name, value in os.environ.items():
        named_a_key = name in _PROVIDERS_VARIABLES or _KEY_VARIABLE.fullmatch(name)
        is_a_token = _TOKEN_VARIABLE.fullmatch(name) and looks_random(value)
        if (named_a_key or is_a_token) and not is_placeholder(value.strip()):
            found.append(value.strip())
    return found


def without_keys(error: str, keys: Iterable[str]) -> str:
    """Removes keys from an error message. Placeholders go too, since providers quote the key that they reject."""
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= _FEWEST_CHARS_IN_AN_ERROR:
            error = error.replace(key, REMOVED)
    return _without_providers_forms(error)


class KeyRemover:
    """Removes keys from what people and models wrote. A caller that finds a text changed must tell the user."""

    def __init__(self, in_use: Iterable[str] = ()) -> None:
        self._in_use = {*in_use, *environment_keys(), *keychain.all_keys()}
        self._secrets = sorted((key for key in self._in_use if not is_placeholder(key)), key=len, reverse=True)

    def text(self, text: str, in_place_of: Callable[[str], str] = lambda _: REMOVED) -> str:
        for secret in self._secrets:
            text = text.replace(secret, in_place_of(secret))
        return _without_providers_forms(text, in_place_of)

    def error(self, message: str) -> str:
        return without_keys(message, self._in_use)

    def may_end_in_a_key(self, text: str) -> bool:
        """Whether a text that is still arriving may end in part of a key, which could not be recognised yet."""
        word = _LAST_WORD.search(text[-400:])
        if word is None:
            return False
        if re.search(_PREFIX, word[0]):
            return True
        return any(secret[:3] in word[0] for secret in self._secrets)


def with_each_text(record: _Record, change: Callable[[str], str]) -> _Record:
    """The record with `change` made to every text in it; the same object if that changes nothing."""

    def changed(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if isinstance(value, list):
            return [changed(item) for item in value]
        if isinstance(value, dict):
            return {name: changed(item) for name, item in value.items()}
        return value

    before = record.model_dump(mode="json")
    after = changed(before)
    return record if after == before else record.model_validate(after)


def _without_providers_forms(text: str, in_place_of: Callable[[str], str] = lambda _: REMOVED) -> str:
    return _PROVIDERS_FORM.sub(lambda match: in_place_of(match[0]) if looks_random(match[0]) else match[0], text)


def looks_random(text: str) -> bool:
    """Tells a key from "sk-learn-pipelines-for-beginners" and from "sk-xxxxxxxx…"."""
    return any(len(_CHANGE_OF_KIND.findall(run)) >= 3 for run in _LONG_RUN.findall(text))
