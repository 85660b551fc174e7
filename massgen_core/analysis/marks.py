"""Which text holds which position and idea, once people's corrections are applied. It says nothing of credit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from massgen_core.analysis.corrections import (
    MOST_PLACES,
    AnswerId,
    Correction,
    Marked,
    Merged,
    Place,
    Regrouped,
    Removed,
    Renamed,
    Source,
    Sourced,
    Span,
    Stance,
    Target,
)
from massgen_core.analysis.notes import Given, Notes, Text
from massgen_core.text.formats import as_label


class Mark(NamedTuple):
    stance: Stance
    span: Span = (0, 0)
    is_corrected: bool = False


@dataclass(eq=False)
class Row:
    """A position or an idea, with its mark in each text that has one."""

    kind: Literal["position", "idea"]
    label: str
    marks: dict[AnswerId, Mark]
    places: list[Place] = field(default_factory=list)
    """Where the analyst or the rules found it."""
    givens: list[Given] = field(default_factory=list)
    added_as: str = ""
    new_name: str = ""
    source: Source | None = None
    """The source that a person gave it."""
    is_corrected: bool = False
    is_gone: bool = False

    @property
    def name(self) -> str:
        return self.new_name or self.label

    @property
    def is_marked(self) -> bool:
        return any(mark.stance != "unsure" for mark in self.marks.values())

    def take_in(self, other: "Row") -> None:
        """Merges another row into this one. Where both are sure of a text, this one's mark stands."""
        for key, mark in other.marks.items():
            if key not in self.marks or self.marks[key].stance == "unsure":
                self.marks[key] = mark
        self.givens += other.givens
        self.source = self.source or other.source
        self.is_corrected |= other.is_marked
        other.is_gone = True


class Outcome(NamedTuple):
    """What came of a correction."""

    correction: Correction
    applies: bool
    name: str = ""
    """What its position or idea was called just before."""
    other: str = ""
    """The name of what that was merged into, or of the position that the text had held."""
    is_in_view: bool = True
    """Whether it is about something that the texts so far have, which in a replay it may not be."""


def idea_rows(texts: Sequence[Text], notes: Notes) -> list[Row]:
    """Gives a row to each of an analyst's ideas. It is unsure of a text that it has not read."""
    noted, keys = notes.by_text, {text.key for text in texts}
    unread = {text.key: Mark("unsure") for text in texts if text.key not in noted}
    rows = {index: Row("idea", as_label(label), dict(unread)) for index, label in enumerate(notes.ideas)}
    for key, note in noted.items():
        for point in note.points:
            if (row := rows.get(point.idea)) and key in keys:
                row.marks[key] = Mark(point.stance, point.span)
            if row and point.stance != "unsure":  # in later texts too, so that a replay finds the same targets
                row.places.append((key, point.span[0]))
    for given in notes.givens:
        if row := rows.get(given.idea):
            row.givens.append(given)
    return list(rows.values())


class Marks:
    """The rows that an analyst or the rules made of some texts, with the corrections applied to them in order."""

    def __init__(self, texts: Sequence[Text], rows: Iterable[Row], corrections: Sequence[Correction]) -> None:
        self.texts = {text.key: text for text in texts}
        self._rows = list(rows)
        self._found = list(self._rows)
        self._added: dict[tuple[str, str], Row] = {}
        self._claims: list[tuple[Row, Regrouped]] = []
        """Each move of a text to a position that was added."""
        self._moved = {each.answer for each in corrections if isinstance(each, Regrouped)}
        self.outcomes = [self._apply(each) for each in corrections]
        if corrections:
            self._join_what_is_the_same()

    def rows(self, kind: str) -> list[Row]:
        return [row for row in self._rows if row.kind == kind and not row.is_gone and (row.marks or row.places)]

    def position_of(self, key: AnswerId) -> Row | None:
        return next((row for row in self.rows("position") if key in row.marks), None)

    def target(self, row: Row) -> Target:
        """Names a row as a correction does."""
        placed = (key for key in self.texts if row.kind == "idea" or self.position_of(key))
        absent_from = tuple(key for key in placed if key not in row.marks)
        return Target(
            kind=row.kind,
            label=row.label,
            places=tuple(row.places[:MOST_PLACES]),
            added_as=row.added_as,
            absent_from=absent_from[:MOST_PLACES],
        )

    def _apply(self, correction: Correction) -> Outcome:
        if isinstance(correction, Regrouped):
            return self._regroup(correction)
        row = self._row_of(correction.target)
        if row is None or (isinstance(correction, Marked) and correction.answer not in self.texts):
            return Outcome(correction, False, row.name if row else correction.target.label)
        name, was_marked, other = row.name, row.is_marked, ""
        match correction:
            case Renamed(label=label):
                row.new_name = " ".join(label.split())
            case Merged(into=into):
                whole = self._row_of(into) if into.kind == row.kind else None
                if whole is None:
                    return Outcome(correction, False, name, into.label)
                other = whole.name
                if whole is not row:
                    whole.take_in(row)
            case Marked(answer=key, stance=stance, span=span) if row.kind == "idea":
                row.marks.pop(key, None)
                row.marks |= {key: Mark(stance, span, True)} if stance else {}
            case Removed() if row.kind == "idea":
                row.is_gone = True
            case Sourced(source=source) if row.kind == "idea":
                row.source = source
            case _:
                return Outcome(correction, False, name)
        row.is_corrected = True
        is_in_view = was_marked or row.is_marked
        return Outcome(correction, is_in_view or row.kind == "idea", name, other, is_in_view)

    def _regroup(self, correction: Regrouped) -> Outcome:
        key, target = correction.answer, correction.target
        new = self._row_of(target) if target and target.kind == "position" else None
        name = new.name if new else target.label if target else ""
        if key not in self.texts or (target and new is None):
            return Outcome(correction, False, name)
        if old := self.position_of(key):
            del old.marks[key]
        if new:
            new.marks[key] = Mark("for", correction.span, True)
            new.is_corrected = True
            self._claims += [(new, correction)] * (new not in self._found)
        return Outcome(correction, True, name, old.name if old else "")

    def _row_of(self, target: Target) -> Row | None:
        """Finds a target. A position that the reading lacks, or has not reached in a replay, is added to it."""
        row = None if target.added_as else self._among_found(target)
        if row is None and (target.added_as or target.kind == "position"):
            key = (target.kind, target.added_as or target.label)
            if key not in self._added:
                unchecked = self.texts.keys() - target.absent_from if target.kind == "idea" else ()
                marks = dict.fromkeys(unchecked, Mark("unsure"))
                self._added[key] = Row(target.kind, target.label, marks, added_as=target.added_as, is_corrected=True)
                self._rows.append(self._added[key])
            row = self._added[key]
        return None if row is None or row.is_gone else row

    def _among_found(self, target: Target) -> Row | None:
        """Finds the row with a target's label or, as after a second reading, the only one with most of its places."""
        rows, places = [row for row in self._found if row.kind == target.kind], set(target.places)
        if named := [row for row in rows if row.label.casefold() == target.label.casefold()]:
            return max(named, key=lambda row: len(places.intersection(row.places)))
        if target.kind == "position":
            places = {place for place in places if place[0] not in self._moved}
            return _only(rows, lambda row: 2 * len(places.intersection(row.places)) > len(places))
        # One sentence can hold two ideas, so it takes more than one to tell.
        return _only(rows, lambda row: 2 * len(places.intersection(row.places)) > max(2, len(places.union(row.places))))

    def _join_what_is_the_same(self) -> None:
        """Joins what a person added to what a later reading found in its place, lest the two be taken to differ."""
        for home in (row for row in self._found if row.kind == "position" and not (row.is_gone or row.is_corrected)):
            claimants = {
                added
                for added, move in self._claims
                if move.target and move.answer in added.marks and (move.answer, 0) in home.places
                if not added.is_gone and home.marks.keys().isdisjoint(move.target.absent_from)
            }
            if len(claimants) == 1:
                claimants.pop().take_in(home)
        named: dict[tuple[str, str], Row] = {}
        for row in (*self.rows("position"), *self.rows("idea")):
            first = named.setdefault((row.kind, row.name.casefold()), row) if row.is_marked else row
            if first is not row and (row.new_name or row.added_as or first.new_name or first.added_as):
                first.take_in(row)


def _only(rows: list[Row], fits: Callable[[Row], bool]) -> Row | None:
    fitting = [row for row in rows if fits(row)]
    return fitting[0] if len(fitting) == 1 else None
