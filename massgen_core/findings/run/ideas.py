"""Who raised each of a run's ideas, who took it up, and what became of it."""

from massgen_core.findings.finding import Line, Quotation, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.credit import idea_list, sources_unchecked
from massgen_core.findings.run.phrases import quotation
from massgen_core.text.formats import count_in_words, in_words, listed, plural

_MOST_OWN_IDEAS = 2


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


def final_sentences(run: Account) -> list[Quotation]:
    """Quotes the sentences of the final answer that hold its ideas, each once and in its own order."""
    held = sorted({idea.final for idea in run.reading.ideas if idea.final}, key=lambda quote: quote.start)
    return [quotation(run.state, quote, []) for quote in held]
