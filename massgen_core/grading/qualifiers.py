"""Whether the words around an answer change it: a hedge, a condition, a denial, a bound or an unknown word."""

import re

from massgen_core.grading.kinds import Kind
from massgen_core.text.sentences import words_of

_FILLER = (
    "a an the is are was were be it its s that this of in on at to for by as so therefore thus hence answer type "
    "called known sure however what which who where when how many much do does did has have had he she they his her"
)
FILLER = frozenset(_FILLER.split())
_IDLE = (
    "there then their them we you i my our and with from on each every per total altogether overall all left remain "
    "remaining more now will would about approximately approx around roughly exactly just only simply clearly "
    "definitely indeed certainly correct right final result option choice choose equal equals sorry "
    "people old hour day week month year"
)
IDLE_WORDS = FILLER | frozenset(_IDLE.split())
"""The words that can stand beside an answer without changing it."""
_NEVER_IDLE = "not no non never or if except without before after until since over under above below half twice double"
NEVER_IDLE = frozenset(_NEVER_IDLE.split())
"""The words that change an answer, even if the question has them too."""

_IDLE_STEMS, _NEVER_IDLE_STEMS = (frozenset(words_of(" ".join(words))) for words in (IDLE_WORDS, NEVER_IDLE))
_REASON = re.compile(r"\b(?:because|since|as|which)\b(?:(?!\b(?:but|unless|however)\b).)*", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|presumably|(?:un)?likely|might|(?:could|may) be|guess|depend(?:s|ing)"
    r"|unsure|uncertain|not (?:sure|certain))\b",
    re.IGNORECASE,
)
_BEFORE = re.compile(
    r"(?:\b(?:(?:any\w*|every\w*|all) but|except|other than|at (?:least|most)|(?<!add )(?<!adds )(?<!sums )up to"
    r"|(?<!left )over|under|above|below|almost|nearly|twice|half(?: of)?|root(?: of)?|square of)|\bnon-|≠|!=)[ *$]*\Z",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"\b(?:but|however|unless|except|if|although|though|provided|assuming|otherwise|or|at (?:least|most))\b"
    r"|\A[ *)]*(?:\?|(?:(?:is|are|was|does|can|would) ?)?(?:not|never|n['’]t)\b)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:(]| [-–—] |—")
_NEXT_ITEM = re.compile(r"[ *)]*(?:[,;&+/]| [-–—] |\b(?:and|then)\b) *+(?!not\b)([^,;(]*)")
_PRONOUNS = "He She It They We You I There That This"
_FEW_WORDS = 2


def says_only(words: str, question: str) -> bool:
    """Whether the words add nothing to the question's own."""
    said = set(words_of(words))
    return not said & _NEVER_IDLE_STEMS and said - _IDLE_STEMS <= set(words_of(question[-6000:]))


def is_qualified(answer: str, before: str, after: str, kind: Kind) -> bool:
    """Whether the rest of an answer's sentence changes or withdraws it."""
    after = _REASON.sub("", after)
    hedges = _HEDGE.findall(f"{before} {answer} {after}")
    if any(hedge.lower() not in kind.question.lower() or " " in hedge for hedge in hedges):
        return True
    if _BEFORE.search(before) or _AFTER.search(after) or answer.rstrip(".*").endswith("?"):
        return True
    return _is_part_of_more(before, after, kind)


def _is_part_of_more(before: str, after: str, kind: Kind) -> bool:
    """Whether an answer is only part of a short phrase, as in "Python 3.10", "1 in 5" or "B, AC"."""
    lead = before.replace("*", "").split()
    has_a_subject = len(lead) == _FEW_WORDS and lead[0].istitle() and lead[0] in f"{_PRONOUNS} {kind.question}".split()
    if len(lead) > _FEW_WORDS or has_a_subject or re.search("[=:]", before):
        return False
    item = _NEXT_ITEM.match(after)
    if item and 0 < len(words_of(item[1])) <= _FEW_WORDS and not says_only(item[1], ""):
        return True
    beside = "" if kind.takes_a_gloss else _CLAUSE_END.split(after)[0]
    if len(words_of(beside)) > _FEW_WORDS + 1:
        return False
    return bool(re.search(r"\d\W*$", beside)) or not says_only(f"{before} {beside}", kind.question)
