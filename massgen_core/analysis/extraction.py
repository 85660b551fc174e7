"""Finds the passage of a reply that gives its answer, as opposed to its working. The key plays no part in this."""

import re
from collections.abc import Iterator

_READ_CHARS = 6000
"""Only this much of each end of a reply is searched."""

_BOXED = r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
_DECLARED = re.compile(
    rf"{_BOXED}|(?:^|\s)####[ \t]*(?=[^\n]{{1,40}}\s*\Z)|<answer>"
    r"|\b(?:answer|choice|option)(?: to (?:the|this|your) \w+)?[*_ ]{0,3}"
    r"(?::|=|,? (?:therefore,? |then,? )?(?:is|(?:would|should|must|will) be)\b(?! (?:not|in|wrong|incorrect)\b):?)"
    r"|^[#* ]{1,8}(?:final )?answer[* ]*$",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)(?<!^\d)[.!?](?=\s+[A-Z*(]|\s*$)|。|\n", re.M)
_CONCLUDES = re.compile(r"[\W\d]*(?:so|therefore|thus|hence|in total|altogether|in conclusion|this means)\b", re.I)
_AFTERWORD = re.compile(
    r"(?:^|(?<=[.!] ))[#*( ]*(?:explanation|reasoning|working|note|check|verification|to (?:check|verify)"
    r"|here(?:'s|’s| is) (?:why|how)|(?:this|that) is because)\b",
    re.IGNORECASE | re.MULTILINE,
)
_BOLD = re.compile(r"\*\*(?!(?i:step)\b)([^*\n]{1,80}?)(?<!:)\*\*(?!:)")
_DENIED = re.compile(
    r"(?:\b(?:not|never|rather than|instead of|(?<=er )than|unlike|neither|nor)|n['’]t)\b"
    r"(?:[^,;]|,(?=\d))*?(?=, |;|$| but\b)"
    r"|(?:^|(?<=[,;] ))[^,;]{1,80}\b(?:is|are) (?:wrong|incorrect|false|a trap)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\([^()]{3,}\)|\b(?:because|since|after|given|assuming|although|though|while|if|when|which|by \w+ing|out of)\b"
    r"(?:[^,;=]|,(?=\d))*",
    re.IGNORECASE,
)


def declared(reply: str) -> Iterator[str]:
    """What follows each "The answer is", "####" or the like, the last first."""
    text = _ends(reply)
    for match in reversed(list(_DECLARED.finditer(text))):
        after = text[match.end() :].partition("</answer>")[0].lstrip("*_: \t\r\n")
        yield from [match[1]] if match[1] else sentences(re.sub(r"^(?:\\\[|\$\$)\s*", "", after)[:600])[:1]


def before_afterword(reply: str) -> str:
    """The reply without a closing explanation or check."""
    text = _ends(reply)
    found = next((match for match in _AFTERWORD.finditer(text) if text[: match.start()].strip()), None)
    return text[: found.start()] if found else text


def bolded(text: str) -> list[str]:
    """Bold passages other than headings."""
    return _BOLD.findall(text)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def concludes(sentence: str) -> bool:
    return _CONCLUDES.match(sentence) is not None


def affirmed(sentence: str) -> str:
    """The sentence without what it denies, or raises only to set aside."""
    return _DENIED.sub(" ", re.split(r"\bbut\b(?! not\b)|\bactually\b", sentence, flags=re.IGNORECASE)[-1])


def without_asides(sentence: str) -> str:
    return _ASIDE.sub(" ", sentence)


def _ends(reply: str) -> str:
    return reply if len(reply) <= 2 * _READ_CHARS else f"{reply[:_READ_CHARS]}\n{reply[-_READ_CHARS:]}"
