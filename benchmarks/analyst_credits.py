"""Lists a reading's credits with the sentences that they rest on, and then the texts, for another model to check."""

from massgen_core.analysis.notes import FINAL, Notes, texts_of
from massgen_core.analysis.reading import Idea, Quote, reading_of
from massgen_core.protocol.state import RunState


def credits_in_words(state: RunState, notes: Notes) -> str:
    reading = reading_of(state, notes)
    lines = [f"Prompt: {state.start.prompt}"]
    for position in reading.positions:
        holders = [_named(*quote.key) for quote in (*position.held_by, position.final) if quote]
        lines.append(f"Position “{position.label}”: {', '.join(holders)}")
    for idea in reading.ideas:
        lines += _idea(idea)
    lines += [f"\n## {_named(*text.key)}\n{text.text}" for text in texts_of(state)]
    return "\n".join([*lines, ""])


def _idea(idea: Idea) -> list[str]:
    lines = [f"\nIdea “{idea.text}”"]
    if idea.given:
        lines.append(f"  CREDIT given by the {idea.given.source}: {idea.given.sentence}")
    lines += [f"  CREDIT {agent} {role}" for agent, (role, _) in idea.roles.items()]
    lines.append(f"  {'CREDIT ' * (idea.fate != 'unknown')}fate: {idea.fate}")
    lines += [_quoted(mention.quote, mention.stance) for mention in idea.mentions]
    return [*lines, _quoted(idea.final, "for")] if idea.final else lines


def _quoted(quote: Quote, stance: str) -> str:
    return f"    {_named(*quote.key)}, {stance}: {quote.text}"


def _named(agent: str, version: int) -> str:
    return f"the final answer, by {agent}" if version == FINAL else f"{agent} {version}"
