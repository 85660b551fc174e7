"""Takes the chunks that hold nothing but text out of a chat-completions stream, before LiteLLM sees them.

LiteLLM spends milliseconds on each chunk, so ten agents that write at once would need more than a core. It still gets
the first text, and every chunk with anything else in it: an end, an error, usage, thinking or a citation.
"""

from collections.abc import Callable
from typing import Any

from massgen_core.models.internals import LineFilter
from massgen_core.text.formats import parsed_json

_LABELS = {"id", "object", "created", "model", "system_fingerprint", "service_tier", "obfuscation", "provider"}


def take_plain_text(stream: Any, on_text: Callable[[str], None], on_line: Callable[[str], None]) -> LineFilter:
    """Sends a stream's plain text to `on_text` and every line to `on_line`, if LiteLLM reads it line by line."""
    begun = False

    def leave_for_litellm(line: str) -> bool:
        nonlocal begun
        on_line(line)
        text = _plain_text(line)
        if not (text and begun):
            begun |= bool(text)
            return True
        on_text(text)
        return False

    return LineFilter(stream, leave_for_litellm)


def _plain_text(line: str) -> str:
    """The text of a chunk that holds nothing else. Junk is left for LiteLLM to report."""
    if not line.startswith("data:"):
        return ""
    chunk = parsed_json(line.removeprefix("data:"))
    match chunk:
        case {"choices": [{"delta": {"content": str(text)} as delta} as choice]}:
            others = (
                _filled(chunk) - _LABELS - {"choices"},
                _filled(choice) - {"index", "delta"},
                _filled(delta) - {"role", "content"},
            )
            if not any(others):
                return text
    return ""


def _filled(fields: dict[str, Any]) -> set[str]:
    return {name for name, value in fields.items() if value}
