"""Separates the thinking at the start of a reply from the answer after it, for servers that leave both in the text.

Only a marker at the very start opens thinking, so an answer that is about these markers stays whole.
"""

import re

_HARMONY_FINAL = "<|channel|>final<|message|>"
_HARMONY_OPENINGS = {
    "<|channel|>analysis<|message|>": _HARMONY_FINAL,
    "<|channel|>analysis ": _HARMONY_FINAL,
    "<|channel|>commentary": _HARMONY_FINAL,
    _HARMONY_FINAL: "",
}
_CLOSING_OF = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")},
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    **_HARMONY_OPENINGS,  # gpt-oss
    **{f"<|start|>assistant{opening}": closing for opening, closing in _HARMONY_OPENINGS.items()},
}
# These openings are ordinary words, so they count only in a whole reply that has their closing too.
_IN_WORDS = {
    "analysis": "assistantfinal",  # Harmony, from a server that drops special tokens
    "Here is my thought process:": "Here is my response:",  # Granite
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",  # Apriel
}
# Some chat templates write the opening themselves, so only the closing arrives.
_CLOSING_ALONE = re.compile(
    r"</(?:mm:|seed:)?think>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>"
    r"|<\|end\|><\|start\|>assistant<\|channel\|>final<\|message\|>"
)
_CODE = re.compile(
    r"^[ \t]*(```|~~~)[^`\n]*\n(?s:.*?)(?:\1|\Z)|``[^\n]+?``|`[^`\n]+`|(?<=\n\n)(?:(?:    |\t).*\n?)+", re.MULTILINE
)
# A marker that is only mentioned stands where a word would. A real one follows the thinking at once, or a sentence.
_BEFORE_A_WORD = re.compile(r"""(?:[^\s.!?…。！？][ \t]+|(?:\A|\s)(?:["'*_]+|\d+\. )|[(\[“‘«「=/]["']?)\Z""")
_AFTER_A_WORD = re.compile(r"""["'*_]*(?:[)\]”’»」,;:]|[.?!](?:\s|\Z))|["'](?:\s|\Z)""")
_SENTENCE_GOES_ON = re.compile(r" +[a-z(–—-]")
_SENTENCE_BEGINS = re.compile(r"[A-Z0-9#]")
_CONTEXT_CHARS = 8
_HARMONY_HEADER = re.compile(
    r"(?:<\|(?:end|call|start|message)\|>(?:(?<=<\|start\|>)assistant)?|<\|channel\|>\w+(?: to=\S+)?)+"
)
_AROUND_THE_ANSWER = re.compile(
    r"\A\s*(?:<response>|<\|START_RESPONSE\|>|<\|begin_of_solution\|>)"
    r"|(?:</response>|<\|END_RESPONSE\|>|<\|end_of_solution\|>|\[END FINAL RESPONSE\]|<\|return\|>|<\|end\|>)\s*\Z"
)


class ThinkingFilter:
    """Splits a stream into answer and thinking as it arrives. A marker may be split across any of its pieces."""

    def __init__(self) -> None:
        self._held = ""
        self._closing: str | None = None
        self._answering = False

    def feed(self, piece: str) -> tuple[str, str]:
        """The answer text and the thinking that can be released now."""
        if self._answering:
            return piece, ""
        held = self._held + piece
        self._held = ""
        if self._closing is None:
            start = held.lstrip()
            opening = next((opening for opening in _CLOSING_OF if start.startswith(opening)), None)
            if opening:
                self._closing = _CLOSING_OF[opening]
                held = start.removeprefix(opening)
            elif any(opening.startswith(start) for opening in _CLOSING_OF):
                self._held = held
                return "", ""
        if not self._closing:
            self._answering = True
            return held, ""
        thinking, closed, answer = held.partition(self._closing)
        if closed:
            self._answering = True
            return answer, thinking
        # The end may be the first part of the closing marker.
        self._held = held[-len(self._closing) :]
        return "", held[: -len(self._closing)]

    def finish(self) -> tuple[str, str]:
        """What was still held back when the stream ended."""
        if self._closing:
            return "", self._held
        return self._held, ""

    def settled(self, text: str, thinking: str) -> tuple[str, str]:
        """The answer and the thinking of the whole reply, given all that was released as each."""
        if self._closing is None:
            text, unmarked = split_unopened(text)
            if not unmarked:
                return text, thinking
            thinking += unmarked
        return _AROUND_THE_ANSWER.sub("", text), _HARMONY_HEADER.sub("\n", thinking)


def split_unopened(text: str) -> tuple[str, str]:
    """The answer and the thinking in a whole reply whose thinking had no opening marker."""
    start = text.lstrip()
    for opening, closing_words in _IN_WORDS.items():
        if start.startswith(opening) and closing_words in start:
            thinking, _, answer = start.removeprefix(opening).partition(closing_words)
            return answer, thinking
    if not _CLOSING_ALONE.search(text):
        return text, ""
    prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
    closing = next((each for each in _CLOSING_ALONE.finditer(prose) if not _is_only_mentioned(each)), None)
    if closing is None or any(opening in prose[: closing.start()] for opening in _CLOSING_OF):
        return text, ""
    return text[closing.end() :], text[: closing.start()]


def _is_only_mentioned(marker: re.Match[str]) -> bool:
    text, start, end = marker.string, marker.start(), marker.end()
    before = text[max(start - _CONTEXT_CHARS, 0) : start]
    if before.endswith(" ") and _SENTENCE_BEGINS.match(text, end):
        return False
    if _BEFORE_A_WORD.search(before) or _AFTER_A_WORD.match(text, end):
        return True
    stands_apart = not before or before[-1].isspace()
    return bool(_SENTENCE_GOES_ON.match(text, end)) if stands_apart else end == len(text.rstrip())
