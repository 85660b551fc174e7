"""A collection as one talk: a slide of its title, and then a section for each of its items.

A section is the item's own talk, with that talk's edits. Its slides' keys begin with the item's key and a slash.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

from massgen_core.analysis.hidden_names import HIDDEN_NAME, matcher, names_in
from massgen_core.config.schema import Team
from massgen_core.protocol.state import RunState
from massgen_core.reports.library.collection import Collection, OwnSlide
from massgen_core.reports.markdown_text import escaped
from massgen_core.reports.talks.edits import (
    LIVE,
    OPENING,
    OWN,
    Edits,
    SlideEdit,
    carried,
    edited,
    is_own,
    outdated,
    without_names,
)
from massgen_core.reports.talks.poll import FIRST_POLL
from massgen_core.reports.talks.slides import QuotedText, Slide, Talk

TITLE_SLIDE = "opening"
RECORDING = "A recording of the rehearsal"

SlotState = Literal["ready", "live", "failed", "recording", "rehearsal"]
"""What a live slot shows. The editor always has its rehearsal, since that is where its slides are prepared."""


@dataclass(frozen=True)
class Section:
    """One item's part of a collection's talk. Any other talk is a single section, with no key."""

    made: Talk
    """The talk without its edits."""
    edits: Edits = field(default_factory=Edits)
    ids: tuple[str, ...] = ()
    """The runs or the study that it is about, under whose ids its edits and its polls are stored."""
    teams: tuple[Team, ...] = ()
    """The teams of those runs."""
    key: str = ""
    label: str = ""
    """Its item's label, which its first slide has over its title."""
    heading: str = ""
    """What the editor lists its slides under."""
    trouble: str = ""
    """Why it has no slides."""
    slot: SlotState | None = None
    unspoken: tuple[Team, ...] = ()
    """The teams whose names are to be taken out of the presenter's own words."""
    heard: frozenset[str] = frozenset()
    """The keys of its slides that would repeat an earlier section's."""
    is_explained: bool = False
    """Whether the room has heard all that its team's slide explains."""

    @property
    def prefix(self) -> str:
        return f"{self.key}/" if self.key else ""

    @property
    def run_id(self) -> str:
        """The one run that it is about, in which the presenter and the room can take part."""
        return self.ids[0] if len(self.teams) == 1 and self.slot != "ready" else ""

    @property
    def is_running(self) -> bool:
        return self.made.is_live and self.slot not in ("ready", "failed")

    @cached_property
    def slides(self) -> dict[str, Slide]:
        """Its slides as they are presented, the hidden ones too, by their keys in the whole talk."""
        edits = without_names(self.edits, self.unspoken) if self.unspoken else self.edits
        slides = edited(self.made, edits).slides
        return {self.prefix + slide.key: self._in_its_place(slide) for slide in slides}

    @property
    def shown(self) -> dict[str, Slide]:
        return {key: slide for key, slide in self.slides.items() if slide.showing == "shown"}

    @cached_property
    def outdated(self) -> dict[str, Slide]:
        """The unedited slides whose finding has changed since they were reworded, by their keys in the whole talk."""
        return {self.prefix + slide.key: slide for slide in outdated(self.made, self.edits)}

    @property
    def resumes_at(self) -> str:
        """The key of the slide with the team at work or, once that has gone, of the one that takes its place."""
        shown, keys = self.shown, list(self.slides)
        if self.prefix + LIVE in shown:
            return self.prefix + LIVE
        told = [self.prefix + slide.key for slide in self.made.slides if slide.key in OPENING]
        result = shown.get(f"{self.prefix}{FIRST_POLL}-result")
        if result and result.figure and self.slot != "recording":
            told.append(self.prefix + result.key)
        later = keys[keys.index(told[-1]) + 1 :] if told else keys
        return next((key for key in later if key in shown and not is_own(shown[key].key)), next(iter(shown), ""))

    def _in_its_place(self, slide: Slide) -> Slide:
        """Fits a slide to the collection around it, in so far as the presenter has not changed it."""
        edit = self.edits.slides.get(slide.key, SlideEdit())
        if slide.key in self.heard and not edit.shown:
            slide = replace(slide, showing="hidden")
        if slide.key == "team" and self.is_explained and edit.lead is None:
            slide = replace(slide, lead="")
        if slide.is_opening and self.label and edit.lead is None:
            label = matcher(names_in(self.unspoken)).sub(HIDDEN_NAME, self.label)
            slide = replace(slide, lead=" · ".join(filter(None, [label, slide.lead])))
        return slide


def section_with(key: str, sections: Sequence[Section]) -> Section:
    """Finds the section that has a slide, or would have it. Failing that, it is the first."""
    return next((each for each in sections if each.key and key.startswith(each.prefix)), sections[0])


def title_section(collection: Collection, edits: Edits) -> Section:
    """Makes the first slide. `edits` are those that are stored under the collection's id."""
    title, markdown = (
        collection.title.strip() or "A collection",
        "\n\n".join(map(escaped, collection.introduction.splitlines())),
    )
    prose = QuotedText("introduction", "The introduction", markdown) if markdown.strip() else None
    slide = Slide(TITLE_SLIDE, title, prose=prose, is_opening=True)
    return Section(Talk(title, (slide,)), edits)


def own_section(item: OwnSlide, edits: Edits) -> Section:
    """Makes an author's slide. Its title and text are the item's, and the rest is among the collection's `edits`."""
    words = {"title": item.title or None, "text": item.text or None}
    edit = edits.slides.get(own_key(item), SlideEdit()).model_copy(update=words)
    return Section(Talk("", ()), Edits(slides={OWN + item.key: edit}), key=item.key)


def own_key(item: OwnSlide) -> str:
    return f"{item.key}/{OWN}{item.key}"


def left_out(key: str, heading: str, why: str) -> Section:
    return Section(Talk("", ()), key=key, heading=heading, trouble=why)


def before_the_run(rehearsal: Section) -> Section:
    """Keeps of a rehearsal what gives nothing of its result away, and adds the slide on which the run is started."""
    opening = [
        replace(slide, source="") if slide.key == "question" else slide  # it has the rehearsal's date
        for slide in rehearsal.made.slides
        if slide.key in OPENING
    ]
    notes = "Press “Start the live run” under the slide. If the models fail, R shows the rehearsal."
    ready = Slide(LIVE, "Now we ask them, live", "The run has not started yet.", notes=notes)
    made = replace(rehearsal.made, slides=(*opening, ready), is_live=True)
    return replace(rehearsal, made=made, edits=carried(rehearsal.edits), slot="ready")


def on_stage(section: Section, state: RunState) -> Section:
    """Makes a run's section that of a live slot. A run that has ended with no answer has only that to say."""
    if state.status == "running" or state.final:
        return replace(section, slot="live")
    notes = "R shows the rehearsal. The run's own page says what went wrong."
    failed = Slide(LIVE, "The live run did not finish", "We have a recording of its rehearsal.", notes=notes)
    opening = [slide for slide in section.made.slides if slide.key in OPENING]
    return replace(section, made=replace(section.made, slides=(*opening, failed), is_live=True), slot="failed")


def as_one_talk(sections: Sequence[Section], is_blind: bool = False) -> list[Section]:
    """Leaves out what the room has heard, and keeps the names that it is yet to be told out of the author's slides."""
    joined = []
    casts: set[object] = set()
    methods: set[str] = set()
    for number, section in enumerate(sections):
        if is_blind and not section.ids:
            section = _unnamed(section, tuple(team for later in sections[number:] for team in later.teams))
        elif len(section.teams) == 1:
            cast, leads = _cast(section.teams[0]), {slide.key: slide.lead for slide in section.made.slides}
            method = leads.get("method", "")
            is_explained = method in methods or (bool(casts) and method not in leads.get("team", ""))
            repeats = {"method": method in methods, "team": cast in casts and is_explained}
            section = replace(section, heard=frozenset(filter(repeats.get, repeats)), is_explained=is_explained)
            shown = section.shown.values()
            if any(slide.key == "team" for slide in shown):
                casts.add(cast)
            if any(slide.key == "method" or (slide.key == "team" and method in slide.lead) for slide in shown):
                methods.add(method)
        joined.append(section)
    return joined


def _unnamed(section: Section, teams: tuple[Team, ...]) -> Section:
    """Takes the teams' names out of the title slide or an own slide."""
    hide = partial(matcher(names_in(teams)).sub, HIDDEN_NAME)
    slides = []
    for slide in section.made.slides:
        prose = replace(slide.prose, markdown=hide(slide.prose.markdown)) if slide.prose else None
        slides.append(replace(slide, title=hide(slide.title), prose=prose))
    return replace(section, made=replace(section.made, slides=tuple(slides)), unspoken=teams)


def _cast(team: Team) -> object:
    return tuple((agent.name, agent.backend.model, agent.system_message) for agent in team.agents)
