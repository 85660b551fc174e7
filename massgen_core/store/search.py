"""The form in which runs and searches are compared: text as a reader sees it, with no capitals or accents."""

import re
import unicodedata

_MOST_TERMS = 20
_UNSEEN = re.compile(r"[*_`~\x00\u00ad\u200b]+")  # Markdown's marks, and characters with no width
_APOSTROPHE = re.compile("[‘’‚ʼ]")
_QUOTATION_MARK = re.compile("[“”„«»「」]")
# Only on Latin and Greek letters. In other scripts such a mark makes another letter, and on "=" another sign.
_ACCENTS = re.compile("(?<=[a-zæø\u03b1-\u03c9])[\u0300-\u036f]+")
_PLAIN = {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ħ": "h", "ł": "l", "\u0131": "i"}
_HAS_NO_DECOMPOSITION = re.compile(f"[{''.join(_PLAIN)}]")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_PHRASE_OR_WORD = re.compile(r'"[^"]*"?|[^\s"]+')


def searched(text: str) -> str:
    """Folds text for searching, with a line for each paragraph. One that a revision kept appears only once."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in _BLANK_LINE.split(_folded(text)))
    return "\n".join(dict.fromkeys(paragraphs))


def terms(query: str) -> list[str]:
    """Splits a query into its words, and its phrases in quotation marks."""
    found = (" ".join(term.strip('"').split()) for term in _PHRASE_OR_WORD.findall(_folded(query)))
    return [term for term in found if term][:_MOST_TERMS]


def _folded(text: str) -> str:
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold())
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    text = _HAS_NO_DECOMPOSITION.sub(lambda letter: _PLAIN[letter[0]], text)
    return _QUOTATION_MARK.sub('"', _APOSTROPHE.sub("'", text))
