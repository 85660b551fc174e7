"""The slides that talks of every kind share."""

from collections import Counter
from collections.abc import Sequence, Sized
from typing import Any

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.phrases import quoted
from massgen_core.protocol.state import TeamNote
from massgen_core.reports.talks.edits import MOST_CHARS
from massgen_core.reports.talks.paragraphs import width_of
from massgen_core.reports.talks.slides import Panel, QuotedText, Slide
from massgen_core.text.formats import basename, clipped, count, count_in_words, listed, plural

MOST_ROWS = 7

_MOST_TITLE_WIDTH, _MOST_HEADLINE_CHARS = 150, 300
_MOST_QUOTATIONS = 4
_MOST_NAME_CHARS, _MOST_NOTE_CHARS = 48, 200
_MOST_MODELS_NAMED = 5


def finding_slide(found: Finding[Any]) -> Slide:
    """Lays out any finding: its headline as the title, its detail as the lead, and its quotations as panels."""
    panels = [
        Panel(plain(each.source), quotation=QuotedText(f"quotation {number}", plain(each.source), each.text))
        for number, each in enumerate(found.quotations[:_MOST_QUOTATIONS], 1)
    ]
    title, lead = title_of(found), clipped(plain(found.detail), MOST_CHARS["lead"] - 1)
    is_cut = title.endswith("…") or lead.endswith("…")
    return Slide(found.kind, title, lead, panels=tuple(panels), notes=plain(found.text) if is_cut else "")


def title_of(found: Finding[Any]) -> str:
    return clipped(plain(found.headline).removesuffix("."), _MOST_HEADLINE_CHARS)


def part_shown(rows: Sized, plural_noun: str) -> str:
    """Says that a table has only its first `MOST_ROWS`, if there were more."""
    return f"{MOST_ROWS} of the {len(rows)} {plural_noun}." if len(rows) > MOST_ROWS else ""


def short_name(name: str) -> str:
    return clipped(name, _MOST_NAME_CHARS)


def sentences(*each: str) -> str:
    return " ".join(filter(None, each))


def note_sentence(notes: Sequence[TeamNote]) -> str:
    """Quotes the notes that the agents were asked to answer, if there are any."""
    texts = [note.given.text for note in notes if note.has_a_round]
    return f"The {plural(len(texts), 'note', 'notes')}: {quoted(' '.join(texts), _MOST_NOTE_CHARS)}." if texts else ""


def models_of(team: Team) -> str:
    """Lists a team's models, as in "2 × gpt-5 and claude-opus"."""
    models = Counter(short_name(basename(agent.backend.model)) for agent in team.agents)
    named = [model if times == 1 else f"{times} × {model}" for model, times in models.items()]
    if len(named) > _MOST_MODELS_NAMED:
        named[_MOST_MODELS_NAMED - 1 :] = [count(len(named) - _MOST_MODELS_NAMED + 1, "more model")]
    return listed(named)


def question_slide(start: ev.RunStarted, asked: str, source: str = "") -> Slide:
    """Shows a prompt, as the title if it is short. `asked` is like "Three AI agents were asked"."""
    more = []
    if start.history:
        more.append("It follows an earlier question.")
    if start.attachments:
        more.append(f"It came with {count_in_words(len(start.attachments), 'file')}.")
    prompt = start.prompt.strip()
    if width_of(prompt) <= _MOST_TITLE_WIDTH and "\n" not in prompt:
        return Slide("question", prompt, sentences(f"{asked} this.", *more), source=source)
    question = QuotedText("prompt", "The question", prompt)
    return Slide("question", f"{asked} one question", sentences(*more), prose=question, source=source)
