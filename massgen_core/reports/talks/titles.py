"""A prompt as a title, which is never cut off in the middle of a sentence."""

from massgen_core.reports.talks.paragraphs import Paragraph, pieces_in, width_of
from massgen_core.text.sentences import length_in_words, sentences_of

_MOST_WIDTH, _MOST_WORDS, _FEWEST_WORDS = 190, 32, 4
_MOST_CHARS_READ = 20_000


def prompt_title(prompt: str, otherwise: str = "A question for AI agents") -> str:
    """Gives a short prompt whole. Of a longer one it gives a short last question or first sentence."""
    prompt = prompt.strip()
    if prompt and "\n" not in prompt and _is_short(prompt):
        return prompt
    pieces = pieces_in(prompt) if len(prompt) <= _MOST_CHARS_READ else []
    paragraphs = [each.text for each in pieces if isinstance(each, Paragraph) and each.kind in ("text", "heading")]
    sentences = [each.text for text in paragraphs for each in sentences_of(" ".join(text.split()))]
    questions = [each for each in sentences if each.endswith(("?", "？", "؟"))]
    for sentence in [*reversed(questions), *sentences[:1]]:
        if _is_short(sentence) and length_in_words(sentence) >= _FEWEST_WORDS:
            return sentence.removesuffix(":")
    return otherwise


def _is_short(text: str) -> bool:
    return width_of(text) <= _MOST_WIDTH and len(text.split()) <= _MOST_WORDS
