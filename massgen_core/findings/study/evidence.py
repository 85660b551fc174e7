"""What a finding about a study rests on: a table and a chart's data, which every surface draws in its own way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from massgen_core.findings.finding import Finding, Quotation
from massgen_core.findings.study.comparison import Score
from massgen_core.findings.study.scales import Scale
from massgen_core.findings.study.tallies import Tally
from massgen_core.store.studies import Slot
from massgen_core.studies.search import Resource


class TableCell(NamedTuple):
    text: str
    team: int | None = None
    """The position of the team that it names, which gives its colour."""
    aside: str = ""
    shade: float = 0
    """How good it is, up to 1, or how bad, down to -1."""
    runs: Sequence[Slot] = ()
    """The runs that it counts, for a page to link to."""

    @property
    def whole(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


@dataclass(frozen=True)
class FactTable:
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    minor: Collection[str] = ()
    """The titles of the columns that can be left out where room is short."""


class ScoreBar(NamedTuple):
    label: str
    score: Score
    team: int
    strength: float = 1
    """How much of its team's colour it has. The colour deepens from first answers to the final one."""
    model: str = ""
    """The model, in a bar for one agent of a team."""


@dataclass(frozen=True)
class ScoreBars:
    """A chart of scores with their intervals."""

    quality: str
    """What the scores measure."""
    bars: Sequence[ScoreBar]
    caption: str = "The thin lines are 95% intervals: the true score probably lies within them."


class TradeoffPoint(NamedTuple):
    name: str
    team: int | None
    score: Score
    amount: float
    """The dollars for 1,000 questions, or the seconds for one."""
    text: str
    """The amount as people read it."""
    is_picked: bool = False
    label: str = ""
    """A shorter name for the chart, if it has one."""


@dataclass(frozen=True)
class Tradeoff:
    """A chart of quality against cost or time."""

    quality: str
    resource: Resource
    points: Sequence[TradeoffPoint]
    caption: str
    baselines: Sequence[TradeoffPoint] = ()
    estimates: Sequence[TradeoffPoint] = ()
    """Both are worked out without being run. A search's estimates are too many to name."""
    frontier: Sequence[tuple[float, float]] = ()

    @property
    def named(self) -> list[TradeoffPoint]:
        return [*self.points, *self.baselines]

    @cached_property
    def across(self) -> Scale:
        return Scale.for_amounts([each.amount for each in (*self.named, *self.estimates)])

    @cached_property
    def up(self) -> Scale:
        ends = [end for each in self.points for end in each.score.interval]
        return Scale.for_shares([*ends, *(each.score.share for each in (*self.baselines, *self.estimates))])


@dataclass(frozen=True)
class HeatMap:
    """A chart of each team's passes in each category."""

    categories: Sequence[str]
    questions: Sequence[int]
    """How many each category has."""
    teams: Sequence[TableCell]
    tallies: Sequence[Sequence[Tally]]
    """By category and team."""
    caption: str
    quality: str = "Replies that passed, by category"


Drawing = ScoreBars | Tradeoff | HeatMap


@dataclass(frozen=True)
class Evidence:
    key: str
    """Tells the finding from all others of its study. A presenter's edits are stored under it."""
    chart: Drawing | None = None
    table: FactTable | None = None
    note: str = ""
    """Small print on how to read it."""
    private: str = ""
    """More to say that can name a path or a server, such as a failure's message. No slide shows it."""


StudyFinding = Finding[Evidence]


def finding(
    kind: str,
    title: str,
    headline: str,
    *detail: str,
    part: object = "",
    chart: Drawing | None = None,
    table: FactTable | None = None,
    note: str = "",
    private: str = "",
    quotations: Sequence[Quotation] = (),
) -> StudyFinding:
    """Makes a finding. `part` tells several of one kind apart. A headline ends in a colon if its figures follow."""
    evidence = Evidence(f"{kind}-{part}".removesuffix("-"), chart, table, note, private)
    return Finding(kind, title, evidence, [headline], [" ".join(filter(None, detail))], quotations)


def table_of(
    header: Sequence[str], rows: Sequence[Sequence[str | TableCell]], minor: Collection[str] = ()
) -> FactTable:
    cells = [[TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return FactTable(header, cells, minor)
