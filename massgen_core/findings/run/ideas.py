"""Who raised each of a run's ideas, who took it up, and what became of it."""

from massgen_core import events as ev
from massgen_core.findings.finding import Line, Quotation, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cards import why_kept
from massgen_core.findings.run.credit import credit, idea_list, source_name, sources_unchecked
from massgen_core.findings.run.phrases import name, names, quotation
from massgen_core.text.formats import count_in_words, in_words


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
    """Says what the others and the final answer did with the ideas of a first answer, but for those it was given."""
    state, stated = run.state, [idea for idea in run.reading.ideas if idea.is_in((agent, 1))]
    own = [idea for idea in stated if not idea.given and idea.roles[agent][0] != "repeated"]
    if not own or len(state.names) == 1:
        return []
    sentences: list[Line] = []
    if taken := [idea for idea in own if agent in idea.raised_by and idea.agents_who("took up")]:
        takers = names(state, {taker for idea in taken for taker in idea.agents_who("took up")})
        sentences.append(["What others took up from it: ", *idea_list(state, taken), " (", *takers, ")."])
    if all(idea.fate in ("kept", "left out") for idea in own):
        kept = sum(idea.fate == "kept" for idea in own)
        had = count_in_words(len(own), "idea") + " besides what it was given" * (own != stated)
        sentences.append([f"It had {had}, and the final answer kept {in_words(kept)}."])
    return joined(sentences)


def first_ideas_quoted(run: Account, agent: str) -> list[Quotation]:
    return [
        quotation(
            run.state,
            mention.quote,
            ["Against: " * (mention.stance == "against") + idea.text, *(credit(run.state, idea) if idea.given else [])],
        )
        for idea in run.reading.ideas
        for mention in idea.mentions
        if mention.quote.key == (agent, 1)
    ]


def responses(run: Account) -> list[Quotation]:
    """Tells, in order, of each idea that an agent took up or argued against, and of each revision that was dropped."""
    state, found = run.state, []
    for step in run.state.steps:
        for outcome in (step.outcomes.get(agent) for agent in state.names):
            if isinstance(outcome, ev.AnswerSubmitted) and step.shown[outcome.agent]:
                found += _responses_in(run, outcome)
            elif isinstance(outcome, ev.RevisionDropped):
                found.append(
                    Quotation("", [name(state, outcome.agent), f" kept its answer: {why_kept(state, outcome)}."])
                )
    return found


def _responses_in(run: Account, answer: ev.AnswerSubmitted) -> list[Quotation]:
    state, found = run.state, []
    for idea in run.reading.ideas:
        role, quote = idea.roles.get(answer.agent, (None, None))
        if quote and quote.key == (answer.agent, answer.version) and role in ("took up", "argued against"):
            source: Line = [f", which came from {source_name(idea.given)}"] if idea.given else []
            if idea.raised_by:
                source = [
                    ", which ",
                    *names(state, idea.raised_by),
                    " had raised" if idea.is_checked else " said first",
                ]
            found.append(quotation(state, quote, [name(state, answer.agent), f" {role} “{idea.text}”", *source, "."]))
    return found


def final_ideas(run: Account) -> Line:
    """Says whose ideas a team's final answer has, and which it alone has."""
    state, ideas = run.state, run.reading.ideas
    sentences: list[Line] = []
    if raisers := {agent for idea in ideas for agent in idea.final_from}:
        is_checked = all(idea.is_checked for idea in ideas if idea.final_from)
        sentences.append(["It has ideas that ", *names(state, raisers), " raised." if is_checked else " said first."])
    if new := [idea for idea in ideas if idea.fate == "new" and not idea.given]:
        sentences.append(["Only the final answer has ", *idea_list(state, new), "."])
    if given := [idea for idea in ideas if idea.final and idea.given]:
        sentences.append(["It repeats ", *idea_list(state, given, credited=True), "."])
    return joined(sentences) if len(state.names) > 1 else []


def final_ideas_quoted(run: Account) -> list[Quotation]:
    """Quotes the final answer's ideas in its own order, each with where it came from."""
    state = run.state
    kept = sorted(((idea.final, idea) for idea in run.reading.ideas if idea.final), key=lambda each: each[0].start)
    return [
        quotation(state, quote, [idea.text, *(credit(state, idea) if len(state.names) > 1 or idea.given else [])])
        for quote, idea in kept
    ]
