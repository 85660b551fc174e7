"""Who raised each of a run's ideas, who took it up, and what became of it."""

import re
from dataclasses import replace

from massgen_core.analysis.excerpts import closing_sentence
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.reading import Quote
from massgen_core.findings.finding import Line, Quotation, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.credit import idea_list, sources_unchecked
from massgen_core.findings.run.phrases import quotation
from massgen_core.text.formats import count_in_words, in_words, listed, plural

_MOST_OWN_IDEAS = 2
_CHARS_FOR_A_BULLET = 40
_LEANS_ON_THE_LAST = re.compile(r"\W*(?:However|But|Yet|Instead|This|That|These|Those|It|They)\b")
"""How a sentence opens that would be misread after another than its own neighbour."""


def idea_counts(run: Account) -> Line:
    ideas = run.reading.ideas
    if not ideas:
        return []
    found = "The reading, as corrected, has" if run.reading.corrections else "The analyst found"
    sentences: list[Line] = [[f"{found} {count_in_words(len(ideas), 'idea')}."]]
    if kept := sum(idea.final is not None for idea in ideas):
        at_least = "at least " * any(idea.fate == "unknown" for idea in ideas)
        sentences.append([f"The final answer has {at_least}{in_words(kept)}."])
    if opposed := [idea for idea in ideas if idea.agents_who("argued against")]:
        sentences.append(["There was argument over ", *idea_list(run.state, opposed), "."])
    if given := [idea for idea in ideas if idea.given]:
        sentences.append(["Given, and so no agent's own: ", *idea_list(run.state, given, credited=True), "."])
    if any(idea.raised_by and idea.is_checked for idea in ideas):
        sentences.append(["An agent raised an idea if it stated it before being shown it, which several can do."])
    return joined([*sentences, [sources_unchecked(run.state, run.reading)]])


def first_ideas(run: Account, agent: str) -> Line:
    """Names ideas that are known to be in this agent's first answer and in no other's, the final answer's first."""
    others = [(other, 1) for other in run.trajectories if other != agent]
    own = [
        idea
        for idea in run.reading.ideas
        if idea.is_in((agent, 1)) and agent in idea.raised_by and all(idea.is_in(key) is False for key in others)
    ]
    own.sort(key=lambda idea: idea.final is None)
    named = listed([f"“{idea.text}”" for idea in own[:_MOST_OWN_IDEAS]])
    return [f"No other agent began with the {plural(len(own), 'idea')} {named}."] if own and others else []


def chief_sentence(run: Account) -> Quote | None:
    """Finds the sentence in which the final answer takes its position, or else its last."""
    concluded = run.reading.conclusion
    if concluded and concluded.final and concluded.final.start < concluded.final.end:
        return concluded.final
    closing = closing_sentence(run.state.final.text) if run.state.final else None
    return replace(closing, version=FINAL) if closing else None


def final_sentences(run: Account, most_chars: int) -> list[Quotation]:
    """Quotes the final answer's chief sentence, and as many of those that hold its ideas as fit beside it.

    The chief one always has a place, since the ideas alone may all be about what the answer rejects.
    """
    chief = chief_sentence(run)
    if not chief:
        return []
    kept = [chief]
    for quote in sorted({idea.final for idea in run.reading.ideas if idea.final}, key=lambda quote: quote.start):
        is_new = all(quote.end <= each.start or each.end <= quote.start for each in kept)
        is_new &= not _LEANS_ON_THE_LAST.match(quote.text)
        if is_new and sum(len(each.text) + _CHARS_FOR_A_BULLET for each in (*kept, quote)) <= most_chars:
            kept.append(quote)
    return [quotation(run.state, quote, []) for quote in sorted(kept, key=lambda quote: quote.start)]
