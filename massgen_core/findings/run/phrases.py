"""The pieces from which sentences about a run are made: names, clauses and quotations."""

from collections.abc import Collection

from massgen_core.analysis.excerpts import as_inline_markdown, as_markdown
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.reading import Quote
from massgen_core.findings.finding import Line, Quotation, Strong, joined
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import clipped, in_words, plural

MOST_LISTED = 3
"""How many positions or ideas a sentence names. It only counts the others."""

_MOST_NAMED = 4
_MOST_QUOTED_CHARS = 120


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


def quoted(words: OwnWords | str, most: int = _MOST_QUOTED_CHARS) -> str:
    """Puts an agent's words in quotation marks, without their full stop, since they stand in a sentence of ours."""
    return f"“{unquoted(words, most)}”"


def unquoted(words: OwnWords | str, most: int) -> str:
    text = clipped(words if isinstance(words, str) else words.text, most)
    return text if text.endswith("..") else text.removesuffix(".").removesuffix("。")


def as_quotation(words: str, source: Line) -> Quotation:
    """Quotes an own line or a reason, which is plain text."""
    return Quotation(as_markdown(words), source)


def quotation(state: RunState, quote: Quote, source: Line) -> Quotation:
    if quote.start == quote.end:  # only its author's own line says it
        return as_quotation(quote.text, source)
    whole = state.final if quote.version == FINAL else state.answer(quote.agent, quote.version)
    assert whole
    return Quotation(as_inline_markdown(quote, whole.text), source)
