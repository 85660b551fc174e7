"""What a talk is made of. Text is plain unless it is called Markdown.

A slide can be shown to a room, so none holds the message of a failure, which can name a path or a server.
"""

from dataclasses import dataclass
from typing import Literal

from massgen_core.analysis.excerpts import as_markdown
from massgen_core.analysis.notes import Span
from massgen_core.findings.study.scales import Scale

MOST_OWN_WORDS = 300
"""How much a slide holds of what the presenter wrote or chose."""
LONGEST_WORD = 20

_MOST_BARE_CHARS = 12


@dataclass(frozen=True)
class QuotedText:
    """Someone's text, of which a slide shows a few words."""

    key: str
    """What the presenter's choice is stored under."""
    label: str
    markdown: str
    """The whole text."""
    focus: Span = (0, 0)
    """What must be shown. Unless it `is_chosen`, the words that are left go to what lies around it."""
    is_chosen: bool = False
    is_folded: bool = False
    """Whether it is left off the screen, where its author's own line may stand for it. Phones show it all the same."""
    most_words: int = MOST_OWN_WORDS
    within: Span | None = None
    """The only part to quote from, unless the presenter chooses another."""


@dataclass(frozen=True)
class Panel:
    """A place on a slide, for one agent or one team."""

    heading: str
    colour_index: int | None = None
    """The index of the agent or the team, which gives its colour."""
    detail: str = ""
    headline: str = ""
    quotation: QuotedText | None = None
    writer: str | None = None
    """In a live run, the id of the agent whose text is arriving here. That text is drawn apart from the slide."""
    earlier: str = ""
    """What its agent had said before the headline."""
    reason: str = ""
    """Its agent's own reason for changing or holding."""
    initial: str = ""
    about: str = ""
    """A line of ours under the heading, such as the models that it runs on."""
    is_spare: bool = False
    """Whether it is left out until the presenter chooses a quotation for it."""

    @property
    def has_an_endless_word(self) -> bool:
        """Whether a line has a word, such as an address, that is better broken than made small enough to fit."""
        return any(len(word) > LONGEST_WORD for word in f"{self.earlier} {self.headline}".split())

    @property
    def is_shown(self) -> bool:
        return not self.is_spare or bool(self.quotation and self.quotation.is_chosen)


@dataclass(frozen=True)
class Amount:
    value: float
    text: str
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class BarRow:
    label: str
    colour_index: int | None
    amounts: tuple[Amount, ...]
    """An amount for each series."""


@dataclass(frozen=True)
class BarChart:
    series: tuple[str, ...]
    """What is measured: one thing, or two that are set side by side."""
    rows: tuple[BarRow, ...]
    is_share: bool = False

    @property
    def most(self) -> float:
        """Where the axis ends."""
        if self.is_share:
            return 1
        return max(amount.value for row in self.rows for amount in row.amounts) or 1

    @property
    def labels(self) -> list[str]:
        return [*self.series, *(text for row in self.rows for text in (row.label, *(a.text for a in row.amounts)))]

    @property
    def description(self) -> str:
        sentences = []
        for number, name in enumerate(self.series):
            figures = "; ".join(f"{row.label}, {row.amounts[number].text}" for row in self.rows)
            sentences.append(f"{name}: {figures}.")
        return " ".join(["A bar chart.", *sentences])


@dataclass(frozen=True)
class Dot:
    label: str
    side: str
    """Where its label stands: "right", "left", "above", "below", or a corner such as "above-left"."""
    colour_index: int | None
    amount: float
    share: float
    text: str
    """Those two in words."""
    interval: tuple[float, float] | None = None
    is_picked: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    scale: Scale
    ticks: tuple[str, ...]


@dataclass(frozen=True)
class DotChart:
    """Quality against cost or time."""

    across: Axis
    up: Axis
    dots: tuple[Dot, ...]

    @property
    def labels(self) -> list[str]:
        return [self.across.title, self.up.title, *self.across.ticks, *(dot.label for dot in self.dots)]

    @property
    def description(self) -> str:
        return " ".join(
            [
                f"{self.up.title} against {self.across.title.lower()}.",
                *(f"{each.label}: {each.text}." for each in self.dots),
            ]
        )


@dataclass(frozen=True)
class Track:
    name: str
    initial: str
    colour_index: int | None
    """An agent's colour. The room has none."""
    rows: tuple[int | None, ...]
    """The row that it stood in after each step, or `None` where it had no answer."""


@dataclass(frozen=True)
class NoteMark:
    """Where a person's note came."""

    before_step: int
    label: str


@dataclass(frozen=True)
class PathChart:
    """Each agent's way between positions, and the room's."""

    steps: tuple[str, ...]
    positions: tuple[str, ...]
    tracks: tuple[Track, ...]
    notes: tuple[NoteMark, ...] = ()

    @property
    def labels(self) -> list[str]:
        return [*self.steps, *self.positions, *(each.name for each in self.tracks), *(n.label for n in self.notes)]

    @property
    def shows_people(self) -> bool:
        """Whether it has a note or the room."""
        return bool(self.notes) or any(track.colour_index is None for track in self.tracks)

    @property
    def lanes(self) -> list[tuple[int, Track]]:
        """The lanes from the top: in each row, one for each agent that was ever in it, so no marker hides another."""
        return [(row, track) for row in range(len(self.positions)) for track in self.tracks if row in track.rows]

    def stops(self, track: Track) -> list[tuple[int, int]]:
        """Lists each step at which an agent stood somewhere, with its lane."""
        lanes = self.lanes
        return [(step, lanes.index((row, track))) for step, row in enumerate(track.rows) if row is not None]

    @property
    def description(self) -> str:
        sentences = ["A chart of each agent's positions."]
        for track in self.tracks:
            visited = [self.positions[row] for row in track.rows if row is not None]
            sentences.append(f"{track.name}: {', then '.join(visited)}.")
        sentences += [f"{mark.label} before step {mark.before_step + 1}." for mark in self.notes]
        return " ".join(sentences)


@dataclass(frozen=True)
class LaneStop:
    """An agent's answer after one step."""

    words: str
    """Its own words for that answer, if it wrote one in this step and there is room for them."""
    remark: str = ""
    loans: tuple[tuple[int, float], ...] = ()
    """The index of each lane whose wording it took in the column before, with the share of its own words."""
    is_written: bool = False
    """Whether it wrote an answer in this step."""

    @property
    def text(self) -> str:
        return f"{self.words} ({self.remark})" if self.words and self.remark else self.words or self.remark or "●"


@dataclass(frozen=True)
class Lane:
    name: str
    colour_index: int
    stops: tuple[LaneStop | None, ...]


@dataclass(frozen=True)
class LaneChart:
    """Each agent's answers in its own words, where nothing is known of which say the same."""

    steps: tuple[str, ...]
    lanes: tuple[Lane, ...]
    notes: tuple[NoteMark, ...] = ()

    @property
    def caption(self) -> str:
        has_bands = any(share for lane in self.lanes for stop in lane.stops if stop for _, share in stop.loans)
        return "A band is reused wording." * has_bands

    @property
    def labels(self) -> list[str]:
        return [self.caption, *self.table.labels, *(mark.label for mark in self.notes)]

    @property
    def table(self) -> "Tabulation":
        rows = ((lane.name, *(stop.text if stop else "–" for stop in lane.stops)) for lane in self.lanes)
        return Tabulation(("", *self.steps), tuple(rows))


@dataclass(frozen=True)
class Tabulation:
    header: tuple[str, ...]
    """The columns' titles, or none for a table without them."""
    rows: tuple[tuple[str, ...], ...]
    """Each row's cells, of which the first names it."""
    shades: tuple[tuple[float, ...], ...] = ()
    """If it is a heat map, how bad each cell is, from 0 to 1."""

    @property
    def labels(self) -> list[str]:
        return [*self.header, *(cell for row in self.rows for cell in row)]

    @property
    def description(self) -> str:
        """A line for each row."""
        titles = [f"{title}: " * bool(title) for title in self.header[1:]]
        rows = (zip(titles or [""] * len(row), row[1:], strict=False) for row in self.rows)
        told = ("; ".join(title + cell for title, cell in cells) for cells in rows)
        return "\n".join(f"{row[0]} — {cells}" for row, cells in zip(self.rows, told, strict=True))


@dataclass(frozen=True)
class Option:
    """One of the unnamed answers in a poll."""

    choice: str
    """What names its answer or its run, which no viewer is sent."""
    picked_as: tuple[str, ...] = ()
    """The earlier choices that now count for it."""


@dataclass(frozen=True)
class Slide:
    key: str
    """What the presenter's edits are stored under."""
    title: str
    """The headline of its finding."""
    lead: str = ""
    """A sentence or two under the title. In the video, they are the captions."""
    prose: QuotedText | None = None
    figure: BarChart | DotChart | PathChart | LaneChart | Tabulation | None = None
    panels: tuple[Panel, ...] = ()
    """They stand beside any figure."""
    is_paired: bool = False
    """Whether the panels are befores and afters, two to a row."""
    options: tuple[Option, ...] = ()
    """In a poll, the option that each panel stands for."""
    also: tuple[QuotedText, ...] = ()
    """Texts that belong here, but for which there is no room."""
    source: str = ""
    """Small print on where it comes from, which cannot be edited."""
    notes: str = ""
    showing: Literal["shown", "hidden", "spare"] = "shown"
    """A spare slide is shown only in a talk that would otherwise be too short."""
    is_opening: bool = False
    """Whether it opens a talk or a part of one. It is dark, and its lead stands above its title."""
    is_stacked: bool = False
    """Whether each panel has a row, in which what it said before leads to what it says now."""
    highlight: str = ""
    """A few of a model's words, in the largest type."""
    reminder: Panel | None = None
    """What a person said or asked, to which the slide is the reply."""
    more: str = ""
    """What there was no room to say, a line for each paragraph. Unlike the notes, the room can read it."""

    @property
    def is_statement(self) -> bool:
        has_prose = self.prose and not self.prose.is_folded
        return not (has_prose or self.figure or self.shown_panels or self.highlight)

    @property
    def is_bare(self) -> bool:
        """Whether its answers are so short, such as "Yes" or a number, that they take still larger type."""
        lines = [self.highlight, *(line for each in self.shown_panels for line in (each.earlier, each.headline))]
        return 0 < max(map(len, lines)) <= _MOST_BARE_CHARS

    @property
    def shown_panels(self) -> list[Panel]:
        return [panel for panel in self.panels if panel.is_shown]

    @property
    def quotations(self) -> list[QuotedText]:
        """The texts that are quoted on the slide, or that the presenter can choose to quote."""
        quoted = [self.prose, *(panel.quotation for panel in self.panels)]
        return [quotation for quotation in quoted if quotation]

    @property
    def wholes(self) -> list[QuotedText]:
        """What can be read whole from this slide."""
        more = QuotedText("more", "This slide in full", "\n\n".join(map(as_markdown, self.more.splitlines())))
        return [*self.quotations, *self.also, *([more] if self.more else [])]


@dataclass(frozen=True)
class Talk:
    title: str
    slides: tuple[Slide, ...]
    """All its slides, the hidden ones too."""
    can_hide_names: bool = False
    is_live: bool = False

    @property
    def shown(self) -> list[Slide]:
        return [slide for slide in self.slides if slide.showing == "shown"]


@dataclass(frozen=True)
class Audience:
    """For whom a talk is made."""

    has_phones: bool = False
    votes: tuple[str, ...] = ()
    """The choice of each who has voted in a comparison's poll. A run has its own votes."""
    is_blind: bool = False
    """Whether the names are kept from them until the last slide."""
