"""The pieces from which sentences about a run are made: names, clauses and quotations."""

from collections.abc import Collection, Sequence

from massgen_core.analysis.excerpts import as_inline_markdown
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.reading import Idea, Quote
from massgen_core.findings.finding import Line, Quotation, Strong, joined
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words, plural

MOST_LISTED = 3
"""How many positions or ideas a sentence names. It only counts the others."""

_MOST_NAMED = 4


def name(state: RunState, agent: str) -> Strong:
    names = state.names
    return Strong(names[agent], list(names).index(agent))


def names(state: RunState, agents: Collection[str]) -> Line:
    """Lists the agents in the team's order or, if there are many, counts them."""
    if len(agents) > _MOST_NAMED:
        return [f"{len(agents)} agents"]
    return joined(([name(state, agent)] for agent in state.names if agent in agents), ", ", " and ")


def clause(state: RunState, agents: Collection[str], of_one: str, of_several: str = "") -> Line:
    """Names the agents with what is said of them, or gives nothing if there are none."""
    return [*names(state, agents), f" {plural(len(agents), of_one, of_several or of_one)}"] if agents else []


def all_of(number: int) -> str:
    return "Both" if number == 2 else f"All {in_words(number)}"


def idea_list(state: RunState, ideas: Sequence[Idea], credited: bool = False) -> Line:
    """Names the first few ideas, each with its source if they are to be `credited`, and counts the others."""
    items: list[Line] = [[f"“{idea.text}”", *(credit(state, idea) if credited else [])] for idea in ideas[:MOST_LISTED]]
    if len(ideas) > len(items):
        items.append([f"{in_words(len(ideas) - len(items))} more"])
    return joined(items, ", ", " and ")


def credit(state: RunState, idea: Idea) -> Line:
    """Says in brackets where an idea of the final answer came from, if that is known."""
    if idea.fate == "new":
        return [" (only in the final answer)"]
    return [" (from ", *names(state, idea.raised_by), ")"] if idea.raised_by else []


def quotation(state: RunState, quote: Quote, source: Line) -> Quotation:
    whole = state.final if quote.version == FINAL else state.answer(quote.agent, quote.version)
    assert whole
    return Quotation(as_inline_markdown(quote, whole.text), source)
