"""What a presenter has changed in a talk. Only words, order and choices are kept, and never a figure."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from massgen_core.analysis.hidden_names import HIDDEN_NAME, matcher, names_in
from massgen_core.analysis.notes import Span
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.reports.talks.slides import PathChart, QuotedText, Slide, Talk

FEWEST_SLIDES, MOST_SLIDES = 6, 12
MOST_OWN_SLIDES = 50
MOST_CHARS = {"title": 200, "lead": 400, "text": 20_000, "notes": 20_000}

OWN, LIVE = "own-", "live"
OPENING = ("question", "what_if", "team", "method")
"""The keys of the slides that come from a run's prompt and team alone, and so hold for any run of those."""

_NAMES = "names"
_UNTITLED = "A slide of your own"
_CARRIED = "Written for an earlier run, whose result may differ:\n"

TextField = Literal["title", "lead", "notes", "text"]


class OverwriteError(InputError):
    """An edit would replace words that its author has not seen."""

    def __init__(self, title: str, stored: dict[TextField, str]) -> None:
        super().__init__(f"The slide “{title}” has been changed in another window.")
        self.stored = stored


class SlideEdit(BaseModel):
    """A presenter's changes to one slide. It is stored, so a new field needs a default."""

    title: str | None = None
    lead: str | None = None
    notes: str | None = None
    text: str | None = None
    """The Markdown on a slide of the presenter's own."""
    shown: bool | None = None
    quotations: dict[str, Span] = {}
    in_place_of: str = ""
    """The title and the lead that the slide had when it was last reworded."""


class Edits(BaseModel):
    """A presenter's changes to one talk. It is stored, so a new field needs a default."""

    order: list[str] = []
    slides: dict[str, SlideEdit] = {}


class Reword(BaseModel):
    kind: Literal["reword"] = "reword"
    slide: str
    field: TextField
    text: str
    seen: dict[TextField, str] = {}
    """What the editor showed in the field before. Words that were stored since are not replaced."""


class Move(BaseModel):
    kind: Literal["move"] = "move"
    slide: str
    to: int = Field(ge=0)
    """Its new place, from 0, among all the slides."""


class Show(BaseModel):
    kind: Literal["show"] = "show"
    slide: str
    shown: bool


class Requote(BaseModel):
    kind: Literal["quote"] = "quote"
    slide: str
    quotation: str = Field(max_length=500)
    span: Span


class Add(BaseModel):
    kind: Literal["add"] = "add"
    slide: str = Field(pattern=rf"^{OWN}[a-z0-9]{{1,20}}$")
    """The new slide's key. The page makes it up, so a request that comes twice adds one slide."""
    to: int = Field(ge=0)


class Undo(BaseModel):
    """Removes a slide of the presenter's own, and gives any other its first words and quotations back."""

    kind: Literal["undo"] = "undo"
    slide: str
    seen: dict[TextField, str] = {}
    """What the editor showed in each field."""


Amendment = Annotated[Reword | Move | Show | Requote | Add | Undo, Field(discriminator="kind")]


def is_own(key: str) -> bool:
    return key.startswith(OWN)


def edited(talk: Talk, edits: Edits) -> Talk:
    slides = {slide.key: slide for slide in _with_spares_settled(talk)}
    slides |= {key: Slide(key, _UNTITLED) for key in edits.slides if is_own(key)}
    order = sorted(_order(list(slides), edits.order), key=lambda key: key == _NAMES)
    return replace(talk, slides=tuple(_edited_slide(slides[key], edits.slides.get(key)) for key in order))


def carried(edits: Edits) -> Edits:
    """Keeps what holds for another run of the same prompt and team: all but words and quotations of the result."""
    slides = {}
    for key, edit in edits.slides.items():
        notes = edit.notes
        if notes and notes.strip():
            notes = (_CARRIED + notes.removeprefix(_CARRIED))[: MOST_CHARS["notes"]]
        slides[key] = edit if is_own(key) or key in OPENING else SlideEdit(shown=edit.shown, notes=notes)
    return Edits(order=edits.order, slides=slides)


def without_names(edits: Edits, teams: Iterable[Team]) -> Edits:
    """Hides the names of agents, models and teams in the presenter's own words."""
    pattern = matcher(names_in(teams))
    edits = edits.model_copy(deep=True)
    for edit in edits.slides.values():
        for field in ("title", "lead", "text"):
            if words := getattr(edit, field):
                setattr(edit, field, pattern.sub(HIDDEN_NAME, words))
    return edits


def outdated(talk: Talk, edits: Edits) -> list[Slide]:
    """Finds the slides of the unedited `talk` whose finding has changed since the presenter reworded it."""
    found = []
    for slide in talk.slides:
        edit = edits.slides.get(slide.key)
        if edit and (edit.title or edit.lead) and edit.in_place_of != _finding(slide):
            found.append(slide)
    return found


def amended(talk: Talk, edits: Edits, change: Amendment) -> Edits:
    """Returns the edits with one more change made. `talk` is the unedited one."""
    edits = edits.model_copy(deep=True)
    slides = {slide.key: slide for slide in edited(talk, edits).slides}
    order = list(slides)
    if isinstance(change, Add):
        if sum(map(is_own, order)) >= MOST_OWN_SLIDES:
            raise InputError(f"A talk can have {MOST_OWN_SLIDES} slides of your own. Remove one first.")
    elif change.slide not in order:
        raise InputError("That slide is no longer in the talk.")
    edit = edits.slides.setdefault(change.slide, SlideEdit())
    if isinstance(change, Reword | Undo) and (unseen := _unseen_words(edit, change)):
        raise OverwriteError(slides[change.slide].title, unseen)
    match change:
        case Move() | Add():
            edits.order = [key for key in order if key != change.slide]
            edits.order.insert(change.to, change.slide)
        case Show():
            edit.shown = change.shown
        case Requote():
            edit.quotations[change.quotation] = change.span
        case Reword():
            _reword(edit, change, next((slide for slide in talk.slides if slide.key == change.slide), None))
        case Undo() if is_own(change.slide):
            del edits.slides[change.slide]
        case Undo():
            edits.slides[change.slide] = SlideEdit(shown=edit.shown, notes=edit.notes)
    return edits


def _unseen_words(edit: SlideEdit, change: Reword | Undo) -> dict[TextField, str]:
    """Finds the stored words that `change` would replace, and that its editor did not show."""
    unseen = {}
    for field, seen in change.seen.items():
        stored = getattr(edit, field)
        known = [seen, change.text] if isinstance(change, Reword) else [seen]
        is_spared = isinstance(change, Undo) and field == "notes" and not is_own(change.slide)
        is_reworded = stored if field == "title" else stored is not None  # an empty title gives way to the first one
        if is_reworded and not is_spared and stored.split() not in [text.split() for text in known]:
            unseen[field] = stored
    return unseen


def _reword(edit: SlideEdit, change: Reword, original: Slide | None) -> None:
    if len(change.text) > MOST_CHARS[change.field]:
        raise InputError(f"That is too long for a slide: keep it to {MOST_CHARS[change.field]:,} characters.")
    if change.field in ("notes", "text"):
        setattr(edit, change.field, change.text)
        return
    words = " ".join(change.text.split())
    is_unchanged = original is not None and words == getattr(original, change.field)
    setattr(edit, change.field, None if is_unchanged else words)
    if original:
        edit.in_place_of = _finding(original)


def _finding(slide: Slide) -> str:
    return f"{slide.title}\n{slide.lead}"


def _with_spares_settled(talk: Talk) -> list[Slide]:
    """Shows spare slides in a talk that is too short, and hides any that repeats another in one that is too long.

    What a spare slide says is then taken out of the lead that would have stood in for it.
    """
    lacking = 0 if talk.is_live else FEWEST_SLIDES - len(talk.shown)
    spares = [slide.key for slide in talk.slides if slide.showing == "spare"]
    hidden = spares[max(lacking, 0) :]
    shows_people = any(isinstance(slide.figure, PathChart) and slide.figure.shows_people for slide in talk.slides)
    if len(talk.shown) > MOST_SLIDES and not shows_people:
        hidden.append("paths")
    settled = [
        replace(slide, showing="hidden" if slide.key in hidden or slide.showing == "hidden" else "shown")
        for slide in talk.slides
    ]
    for spare in [slide for slide in settled if slide.key in spares and slide.showing == "shown"]:
        settled = [replace(slide, lead=slide.lead.removesuffix(f" {spare.lead}")) for slide in settled]
    return settled


def _order(made: list[str], chosen: list[str]) -> list[str]:
    """Orders the slides as the presenter chose. One that has come since goes after the one that it was made after.

    The live slide stands where the results will, and so also after any own slides that lead up to those.
    """
    order = [key for key in dict.fromkeys(chosen) if key in made]
    for number, key in enumerate(made):
        if key in order:
            continue
        place = order.index(made[number - 1]) + 1 if number else 0
        if key == LIVE and number and made[number - 1] in chosen:
            place += len(set(takewhile(is_own, chosen[chosen.index(made[number - 1]) + 1 :])).intersection(order))
        order.insert(place, key)
    return order


def _edited_slide(slide: Slide, edit: SlideEdit | None) -> Slide:
    if edit is None:
        return slide

    def requoted(quotation: QuotedText | None) -> QuotedText | None:
        if quotation is None or quotation.key not in edit.quotations:
            return quotation
        return replace(quotation, focus=edit.quotations[quotation.key], is_chosen=True, is_folded=False)

    if is_own(slide.key) and edit.text and edit.text.strip():
        slide = replace(slide, prose=QuotedText("text", "The slide's text", edit.text))
    if edit.shown is not None:
        slide = replace(slide, showing="shown" if edit.shown else "hidden")
    return replace(
        slide,
        title=edit.title or slide.title,
        lead=slide.lead if edit.lead is None else edit.lead,
        notes=slide.notes if edit.notes is None else edit.notes,
        prose=requoted(slide.prose),
        panels=tuple(replace(panel, quotation=requoted(panel.quotation)) for panel in slide.panels),
    )
