"""The words for where an idea came from, what each agent did with it, and what became of it."""

from collections.abc import Iterable, Sequence

from massgen_core.analysis.notes import Input, texts_of
from massgen_core.analysis.reading import Fate, Idea, Reading, Role
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.phrases import MOST_LISTED, names
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import clipped, in_words

_FATES: dict[Fate, str] = {
    "kept": "kept",
    "new": "only in the final answer",
    "left out": "left out",
    "unknown": "not known",
    "open": "",
}

SAID_FIRST = "said first"
"""Stands for "raised" where nobody looked whether the idea was in the prompt."""

_MOST_NAME_CHARS = 60


def deed(idea: Idea, role: Role) -> str:
    return SAID_FIRST if role == "raised" and not idea.is_checked else role


def fate(idea: Idea) -> str:
    """Says what became of an idea, in the words of every table of ideas."""
    return "stated anew" if idea.fate == "kept" and not idea.is_passed_on else _FATES[idea.fate]


def source_name(given: Input) -> str:
    """Names a source within a sentence, such as "the prompt"."""
    name = clipped(given.name, _MOST_NAME_CHARS)
    if given.source == "tool":
        return f"a result of {name}" if name else "a tool's result"
    if given.source == "note":
        return "the note"
    return f"the file {name}" if name else "an agent's instructions" if given.agent else "the prompt"


def origin(state: RunState, idea: Idea) -> Line:
    """Says where an idea came from, for a table's cell, or gives nothing if that is not known."""
    if idea.given:
        source = source_name(idea.given)
        return [source[0].upper() + source[1:]]
    if idea.raised_by:
        return [*([] if idea.is_checked else ["Said first by "]), *names(state, idea.raised_by)]
    return ["Whoever wrote the final answer"] if idea.fate == "new" and idea.is_checked else []


def credit(state: RunState, idea: Idea) -> Line:
    """Says in brackets where the final answer has an idea from, if that is known."""
    if idea.given:
        return [f" (from {source_name(idea.given)})"]
    if idea.fate == "new":
        return [" (only in the final answer)"]
    if idea.raised_by and not idea.is_passed_on:
        return [" (also in an answer by ", *names(state, idea.raised_by), " that the presenter was not shown)"]
    link = "from" if idea.is_checked else f"{SAID_FIRST} by"
    return [f" ({link} ", *names(state, idea.final_from), ")"] if idea.final_from else []


def idea_list(state: RunState, ideas: Sequence[Idea], credited: bool = False) -> Line:
    """Names the first few ideas, each with its source if they are to be `credited`, and counts the others."""
    items: list[Line] = [[f"“{idea.text}”", *(credit(state, idea) if credited else [])] for idea in ideas[:MOST_LISTED]]
    if len(ideas) > len(items):
        items.append([f"{in_words(len(ideas) - len(items))} more"])
    return joined(items, ", ", " and ")


def idea_in_words(state: RunState, idea: Idea) -> str:
    facts = [f"from {source_name(idea.given)}"] if idea.given else []
    facts += [f"{state.names[agent]} {deed(idea, role)}" for agent, (role, _) in idea.roles.items()]
    return f"{idea.text}: {'; '.join(filter(None, [*facts, fate(idea)]))}"


def telling(ideas: Iterable[Idea]) -> list[Idea]:
    """Picks the ideas that are worth a row: it is known where each came from, or who had it and what became of it."""

    def tells(idea: Idea) -> bool:
        roles = {role for role, _ in idea.roles.values()}
        has_fate = bool(roles) and idea.fate in ("kept", "left out")
        return bool(idea.given or roles - {"stated"}) or has_fate or idea.fate == "new" or idea.is_corrected

    return list(filter(tells, ideas))


def sources_unchecked(state: RunState, reading: Reading) -> str:
    """Says what was not searched for the ideas so far, if any of them may have come from there."""
    if reading.notes is None or all(idea.is_checked for idea in reading.ideas):
        return ""
    if reading.notes.unseen is None:
        return "This reading did not look for facts from the prompt, so it says only who stated an idea first."
    return f"An idea may come from {unseen_sources(state, reading)}, which the analyst could not be shown whole."


def unseen_sources(state: RunState, reading: Reading) -> str:
    """Names what the writers so far had been given, and the analyst could not be shown."""
    unseen, texts = (reading.notes and reading.notes.unseen) or (), texts_of(state)
    sources = list(dict.fromkeys(source_name(each) for each in unseen if any(map(each.has_reached, texts))))
    return " or ".join(sources) if len(sources) <= MOST_LISTED else "the files and results"
