"""What the table of ideas holds."""

from collections import Counter
from dataclasses import dataclass

from massgen_core.analysis.notes import texts_of
from massgen_core.analysis.reading import Fate, Idea, Reading
from massgen_core.findings.run.corrections import correction_in_words, counted, text_name
from massgen_core.findings.run.credit import deed, fate, source_name, sources_unchecked, telling
from massgen_core.protocol.state import RunState
from massgen_core.render.html.answer_files import digest

_FATES_IN_ORDER: tuple[Fate, ...] = ("kept", "new", "unknown", "left out", "open")


@dataclass(frozen=True)
class IdeaRow:
    idea: Idea
    deeds: dict[str, str]
    """What each agent did with it."""
    source: str
    """What had given it to the agents, if anything."""
    fate: str


@dataclass(frozen=True)
class IdeaTable:
    rows: dict[str, IdeaRow]
    """The ideas, each by a key that lasts while the reading grows, so that an open sentence stays open."""
    deeds: set[str]
    """The marks that the legend has to explain."""
    is_partial: bool
    """Whether some answers have not been read."""
    found_none: bool
    unchecked: str
    corrected: str
    corrections: list[str]


def idea_table(state: RunState, reading: Reading, replayed: bool) -> IdeaTable:
    """Orders the ideas by their fate, and then as written. The analyst's own order could tell of what came later."""
    places = {text.key: place for place, text in enumerate(texts_of(state))}

    def rank(idea: Idea) -> tuple[int, int, int]:
        first = idea.mentions[0].quote if idea.mentions else idea.final
        assert first
        return _FATES_IN_ORDER.index(idea.fate), places[first.key], first.start

    rows = {}
    alike: Counter[str] = Counter()
    for idea in sorted(telling(reading.ideas), key=rank):
        alike[idea.text] += 1
        deeds = {agent: deed(idea, role) for agent, (role, _) in idea.roles.items()}
        source = source_name(idea.given) if idea.given else ""
        outcome = {"kept": f"✓ {fate(idea)}", "unknown": ""}.get(idea.fate, fate(idea))
        rows[f"idea-{digest(idea.text)}-{alike[idea.text]}"] = IdeaRow(idea, deeds, source, outcome)
    notes = reading.notes
    is_done = notes is not None and notes.status == "done"
    return IdeaTable(
        rows,
        deeds={each for row in rows.values() for each in row.deeds.values()},
        is_partial=notes is not None and not places.keys() <= notes.by_text.keys(),
        found_none=is_done and bool(places) and not (rows or replayed or reading.corrections),
        unchecked=sources_unchecked(state, reading),
        corrected=counted(reading.corrections),
        corrections=[correction_in_words(each, lambda key: text_name(state, key)) for each in reading.corrections],
    )
