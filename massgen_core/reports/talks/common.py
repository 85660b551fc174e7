"""The slides that talks of every kind share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.excerpts import unformatted
from massgen_core.analysis.notes import Span
from massgen_core.config.schema import Team
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.notes import note_title
from massgen_core.protocol.state import RunState, TeamNote
from massgen_core.reports.talks.brief import has_room
from massgen_core.reports.talks.excerpts import passages_in
from massgen_core.reports.talks.slides import Panel, QuotedText, Slide
from massgen_core.reports.titles import title_from
from massgen_core.text.formats import basename, clipped, count, count_in_words, listed

_MOST_HEADLINE_CHARS = 300
_MOST_QUOTATIONS = 2
_MOST_NAME_CHARS = 48
_MOST_MODELS_NAMED = 3


def finding_slide(found: Finding[Any]) -> Slide:
    """Lays out any finding: its headline as the title, its detail as the lead, and its quotations as panels."""
    panels = [
        Panel(plain(each.source), quotation=QuotedText(f"quotation {number}", plain(each.source), each.text))
        for number, each in enumerate(found.quotations, 1)
    ]
    title, lead = title_of(found), plain(found.detail)
    slide = Slide(found.kind, title, lead, more=plain(found.text) if title.endswith("…") else "")
    return with_as_many_as_fit(slide, panels, _MOST_QUOTATIONS)


def with_as_many_as_fit(slide: Slide, panels: Sequence[Panel], most: int) -> Slide:
    """Shows the first panel, and as many more as need no cut. The others are spare."""

    def showing(number: int) -> Slide:
        return replace(slide, panels=(*panels[:number], *map(as_spare, panels[number:])))

    return next((each for each in map(showing, range(most, 1, -1)) if has_room(each)), showing(1))


def as_spare(panel: Panel) -> Panel:
    return replace(folded(panel), is_spare=True)


def folded(panel: Panel) -> Panel:
    return replace(panel, quotation=panel.quotation and replace(panel.quotation, is_folded=True))


def title_of(found: Finding[Any]) -> str:
    return clipped(plain(found.headline).removesuffix("."), _MOST_HEADLINE_CHARS)


def short_name(name: str) -> str:
    return clipped(name, _MOST_NAME_CHARS)


def sentences(*each: str) -> str:
    return " ".join(filter(None, each))


def paragraphs(*each: str) -> str:
    return "\n".join(filter(None, each))


def note_reminder(state: RunState, notes: Sequence[TeamNote]) -> Panel | None:
    """Recalls the last of the notes that the agents were asked to answer."""
    given = [note.given for note in notes if note.has_a_round]
    return Panel(note_title(state, given[-1]), headline=" ".join(given[-1].text.split())) if given else None


def models_of(team: Team) -> str:
    """Lists a team's models, as in "2 × gpt-5 and claude-opus"."""
    models = Counter(short_name(basename(agent.backend.model)) for agent in team.agents)
    named = [model if times == 1 else f"{times} × {model}" for model, times in models.items()]
    if len(named) > _MOST_MODELS_NAMED:
        named[_MOST_MODELS_NAMED - 1 :] = [count(len(named) - _MOST_MODELS_NAMED + 1, "more model")]
    return listed(named)


def question_slide(start: ev.RunStarted, asked: str, cast: Sequence[Panel] = (), source: str = "") -> Slide:
    """Opens a talk with its prompt, or with one whole sentence of it over what leads up to that.

    `asked` is who was asked, such as "Three AI agents".
    """
    lead = f"{asked}, one {'follow-up ' * bool(start.history)}question"
    if start.attachments:
        lead += f", {count_in_words(len(start.attachments), 'file')}"
    prompt = start.prompt.strip()
    title = title_from(prompt, otherwise="")
    slide = Slide("question", title or lead, lead * bool(title), panels=tuple(cast), source=source, is_opening=True)
    if title.split() == prompt.split():
        return slide
    return replace(slide, prose=QuotedText("prompt", "The question", prompt, within=_beside(title, prompt)))


def _beside(title: str, prompt: str) -> Span | None:
    """Finds what comes before a title's sentence in its prompt or, if it is the first, what comes after it."""
    for number, passage in enumerate(passages_in(prompt) if title else ()):
        if title in unformatted(prompt[passage.start : passage.end]):
            return (0, passage.start) if number else (passage.end, len(prompt))
    return None
