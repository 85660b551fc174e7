"""What the table of ideas holds."""

from collections import Counter
from dataclasses import dataclass

from massgen_core.analysis.notes import texts_of
from massgen_core.analysis.reading import Fate, Idea, Reading, Role
from massgen_core.findings.run.teamwork import FATES
from massgen_core.protocol.state import RunState
from massgen_core.render.html.answer_files import digest

_FATES_IN_ORDER: tuple[Fate, ...] = ("kept", "new", "unknown", "left out", "open")


@dataclass(frozen=True)
class IdeaTable:
    rows: dict[str, Idea]
    """The ideas, each by a key that lasts while the reading grows, so that an open sentence stays open."""
    roles: set[Role]
    """The roles that the legend has to explain."""
    is_partial: bool
    """Whether some answers have not been read."""
    found_none: bool
    fates: dict[Fate, str]


def idea_table(state: RunState, reading: Reading, replayed: bool) -> IdeaTable:
    """Orders the ideas by their fate, and then as written. The analyst's own order could tell of what came later."""
    places = {text.key: place for place, text in enumerate(texts_of(state))}

    def rank(idea: Idea) -> tuple[int, int, int]:
        first = idea.mentions[0].quote if idea.mentions else idea.final
        assert first
        return _FATES_IN_ORDER.index(idea.fate), places[first.key], first.start

    rows = {}
    alike: Counter[str] = Counter()
    for idea in sorted(reading.ideas, key=rank):
        alike[idea.text] += 1
        rows[f"idea-{digest(idea.text)}-{alike[idea.text]}"] = idea
    notes = reading.notes
    is_done = notes is not None and notes.status == "done"
    return IdeaTable(
        rows,
        roles={role for idea in reading.ideas for role, _ in idea.roles.values()},
        is_partial=notes is not None and not places.keys() <= notes.by_text.keys(),
        found_none=is_done and bool(places) and not rows and not replayed,
        fates=FATES | {"kept": f"✓ {FATES['kept']}"},
    )
