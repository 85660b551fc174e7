"""How a run's texts are put before an analyst, of whatever size."""

import re

from massgen_core.text.sentences import Sentence

_TASK_CHARS, _SENTENCE_CHARS = 600, 400
_TAG_START = re.compile(r"<(?=[\s/]{0,20}(?:text|answer)\b)", re.IGNORECASE)
_ONLY_FORMATTING = re.compile(r"\*\*|\\[()\[\]]|\$\$|\\(?:text|left|right|quad)\b|\\[,;!]")


class UnusableReplyError(Exception):
    """The analyst's reply cannot be used. The message is a sentence about it."""


class DeclinedError(Exception):
    """This analyst is known to misread such a run."""


def task_of(prompt: str) -> str:
    """Puts a prompt on one line. A long one keeps both its ends, since the question can be at either."""
    if len(prompt) > _TASK_CHARS:
        prompt = f"{prompt[: _TASK_CHARS // 2]} … {prompt[-_TASK_CHARS // 2 :]}"
    return _on_one_line(prompt)


def shown(sentence: Sentence) -> str:
    return _on_one_line(_ONLY_FORMATTING.sub("", sentence.text))[:_SENTENCE_CHARS]


def _on_one_line(text: str) -> str:
    """Puts text on one line, in a form that can neither open nor close a `<text>`."""
    return _TAG_START.sub("&lt;", " ".join(text.split()))
