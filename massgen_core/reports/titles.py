"""A case study's title and summary as plain text, made of whole sentences."""

from massgen_core.analysis.excerpts import as_plain_text, unformatted
from massgen_core.analysis.reading import Quote
from massgen_core.text.sentences import length_in_words, sentences_of

_MOST_TITLE_CHARS = 160
_FEWEST_WORDS_IN_A_QUESTION = 6
"""A shorter question, such as "What do you think?", says nothing away from its prompt."""
_ENDS, _QUESTION_MARKS = tuple(".!?。！？"), ("?", "？")


def title_from(prompt: str, otherwise: str = "A case study") -> str:
    """Gives a short prompt whole. Of a longer one it gives its question or its first sentence, uncut."""
    prompt = prompt.strip()
    if len(prompt) <= _MOST_TITLE_CHARS and "\n" not in prompt:
        return " ".join(prompt.split())
    first, *later = (each for each in prompt.split("\n\n") if each.strip()) if prompt else [""]
    opening, closing = _sentences(first), _sentences(later[-1]) if later else []
    questions = [
        each
        for each in (*opening, *closing)
        if each.endswith(_QUESTION_MARKS) and length_in_words(each) >= _FEWEST_WORDS_IN_A_QUESTION
    ]
    whole = [each for each in opening[:1] if each.endswith(_ENDS) or (first.startswith("#") and "\n" not in first)]
    return next((each for each in (*questions, *whole) if len(each) <= _MOST_TITLE_CHARS), otherwise)


def _sentences(paragraph: str) -> list[str]:
    """Splits a paragraph into plain sentences. Its lines may have been wrapped in the middle of one."""
    if "```" in paragraph or paragraph.lstrip().startswith(("|", "- ", "* ", ">")):
        return []
    text = " ".join(paragraph.split())
    return [as_plain_text(Quote("", 0, each.start, each.end, each.text), text) for each in sentences_of(text)]


def opening_sentences(markdown: str) -> str:
    """Gives the first two sentences of a passage, without its formatting."""
    text = unformatted(markdown)
    return text[: ends[-1].end] if (ends := sentences_of(text)[:2]) else text
