"""How a reply ended, in the provider's own word.

LiteLLM reports a reason that it does not know as an ordinary end, and keeps little of an error inside a stream. Both
are in the stream's last few lines, so those are kept.
"""

import json
from collections import deque
from typing import Literal

from massgen_core.text.formats import parsed_json

Ending = Literal["whole", "length", "paused", "unfinished", "refusal", "unknown"]

_WORDS: dict[Ending, str] = {
    "whole": "stop end_turn stop_sequence eos eos_token complete completed",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "paused": "pause_turn",
    "unfinished": "error network_error other malformed_function_call malformed_response malformed_tool_call "
    "unexpected_tool_call too_many_tool_calls",
    "refusal": "refusal content_filter",
}
_KEPT_LINES = 6


def ending_of(own_word: str, litellms_word: str) -> Ending:
    """Classifies how a reply ended, from the provider's word and LiteLLM's, either of which may be empty.

    LiteLLM knows the many words for a refusal, and covers the routes whose own word we do not see.
    """
    word = (own_word or litellms_word).lower()
    for ending, words in _WORDS.items():
        if word in words.split():
            return ending
    if litellms_word == "content_filter":
        return "refusal"
    return "unknown" if own_word else "whole"


class StreamTail:
    """The last lines of one stream. They are parsed only once it has ended."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=_KEPT_LINES)

    def add(self, line: str) -> None:
        if line.startswith(("data:", "{")):
            self._lines.append(line.removeprefix("data:"))

    def reason(self) -> str:
        for payload in map(parsed_json, self._lines):
            match payload:
                case (
                    {"choices": [{"finish_reason": str(reason)}]}
                    | {"delta": {"stop_reason": str(reason)}}
                    | {"candidates": [{"finishReason": str(reason)}]}
                    | {"done_reason": str(reason)}
                ) if reason:
                    return reason
        return ""

    def error(self) -> str:
        """The error that the provider sent inside the stream, as JSON, or nothing."""
        for payload in map(parsed_json, self._lines):
            if isinstance(payload, dict) and payload.get("error"):
                return json.dumps(payload["error"])
        return ""
