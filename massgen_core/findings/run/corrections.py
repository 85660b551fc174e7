"""What people have corrected in a run's reading."""

from collections.abc import Callable, Sequence

from massgen_core.analysis.corrections import AnswerId, Marked, Merged, Regrouped, Removed, Renamed, Source
from massgen_core.analysis.marks import Outcome
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.reading import Reading
from massgen_core.findings.finding import Finding
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import count_in_words, in_words, plural

SOURCES: dict[Source, str] = {
    "agent": "an agent",
    "prompt": "the prompt or a file",
    "note": "the note",
    "tool": "a tool's result",
}

_MOST_TOLD = 6
_STANCES = {"for": "stating", "against": "arguing against", "unsure": "unclear on", None: "not mentioning"}


def corrections(state: RunState, reading: Reading) -> Finding[tuple[Outcome, ...]] | None:
    """Counts people's corrections, and tells what they were."""
    if not reading.corrections:
        return None
    headline, detail = counted(reading.corrections), told(reading.corrections, lambda key: text_name(state, key))
    return Finding("corrections", "What a person corrected", reading.corrections, [headline], [detail])


def told(outcomes: Sequence[Outcome], name_of: Callable[[AnswerId], str]) -> str:
    """Tells of the first few corrections that apply."""
    applied = [each for each in outcomes if each.applies]
    sentences = [correction_in_words(each, name_of) for each in applied[:_MOST_TOLD]]
    if rest := len(applied) - len(sentences):
        sentences.append(f"There {plural(rest, 'is', 'are')} {in_words(rest)} more.")
    return " ".join(sentences)


def corrected_by_a_person(reading: Reading) -> str:
    return counted(reading.corrections)


def counted(outcomes: Sequence[Outcome]) -> str:
    """Counts the corrections in one sentence, or gives nothing if there are none."""
    if not outcomes:
        return ""
    made = f"A person made {count_in_words(len(outcomes), 'correction')}"
    if not (aside := sum(not each.applies for each in outcomes)):
        return f"{made}."
    which = "which" if aside == len(outcomes) else f"of which {in_words(aside)}"
    return f"{made}, {which} no longer {plural(aside, 'applies', 'apply')}."


def text_name(state: RunState, key: AnswerId) -> str:
    agent, version = key
    if version == FINAL:
        return "the final answer"
    return f"{state.names.get(agent, 'an agent')}'s {'first answer' if version == 1 else f'version {version}'}"


def correction_in_words(outcome: Outcome, name_of: Callable[[AnswerId], str]) -> str:
    """Tells of one correction. `name_of` names a text."""
    name, other = f"“{outcome.name}”", f"“{outcome.other}”"
    match correction := outcome.correction:
        case Renamed():
            said = f"Renamed {name} to “{correction.label}”."
        case Merged():
            said = f"Merged {name} into {other}."
        case Regrouped() if correction.target is None:
            said = f"Marked the position of {name_of(correction.answer)} as not known."
        case Regrouped() if outcome.other == outcome.name:
            said = f"Chose the sentence that shows {name} in {name_of(correction.answer)}."
        case Regrouped() if outcome.other:
            said = f"Moved {name_of(correction.answer)} from {other} to {name}."
        case Regrouped():
            said = f"Put {name_of(correction.answer)} under {name}."
        case Marked():
            said = f"Marked {name_of(correction.answer)} as {_STANCES[correction.stance]} {name}."
        case Removed():
            said = f"Removed the idea {name}."
        case _:
            said = f"Gave the source of {name} as {SOURCES[correction.source]}."
    return said if outcome.applies else f"{said} This no longer applies: the reading now has no such thing."
