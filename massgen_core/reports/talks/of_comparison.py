"""The slides of several runs that were put side by side. Their keys are stored with a presenter's edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from massgen_core.analysis.captions import team_title
from massgen_core.analysis.contrast import Contrast
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import nameless_notes
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.cost import meter
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import as_conclusion, conclusion_of
from massgen_core.findings.runs_compared.measures import Measurement
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.orders import reshuffled
from massgen_core.reports.reported_run import JOURNEY, ReportedRun
from massgen_core.reports.talks import common
from massgen_core.reports.talks.brief import has_room, in_brief
from massgen_core.reports.talks.common import finding_slide, paragraphs, sentences, short_name, title_of
from massgen_core.reports.talks.panels import as_headline, in_lines_alone
from massgen_core.reports.talks.poll import Contender, final_line, poll_slides
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, Panel, QuotedText, Slide, Tabulation
from massgen_core.text.formats import count_in_words, in_words

_PLACED = ("what_if", "conclusions", "ideas", "revisions", "time", "cost", "analyst")
"""The kinds of finding that have a place of their own. Any other gets a plain slide."""


@dataclass(frozen=True)
class _Side:
    run: ReportedRun
    colour_index: int
    name: str
    real_name: str

    @property
    def run_id(self) -> str:
        return self.run.state.start.run_id


def comparison_slides(runs: Sequence[ReportedRun], notes: Notes | None, audience: Audience) -> list[Slide]:
    """Makes the talk's slides. `notes` are those of an analyst that read the final answers together."""
    sides = _sides(runs, audience.is_blind)
    notes = nameless_notes(notes, *(run.real.team for run in runs)) if notes and audience.is_blind else notes
    names = {side.run_id: side.name for side in sides}
    compared = ComparedRuns([side.run.state for side in sides], names, notes, [side.run.notes for side in sides])
    found, contrast = comparison_findings(compared), compared.contrast
    source = plain(found["analyst"].headline) if "analyst" in found else ""
    if any(
        side.run.reading.conclusion and not (contrast.conclusion_of(side.run_id) and (notes or contrast.by_rule))
        for side in sides
    ):
        source = sentences(source, _sources_of_readings(sides))
    colours = {side.name: side.colour_index for side in sides}
    teams = f"{count_in_words(len(sides), 'team').capitalize()} took part"
    slides = [
        _question(sides),
        finding_slide(found["what_if"]) if "what_if" in found else None,
        None if audience.is_blind else _teams(sides, "teams", teams),
        *_poll(sides, runs, audience),
        _conclusions(sides, found["conclusions"], compared, source),
        _ideas(sides, found["ideas"], contrast, source) if contrast.ideas else None,
        _journeys(sides, found["revisions"]) if "revisions" in found else None,
        *(_measured(found[kind], colours) for kind in ("time", "cost") if kind in found),
        *(finding_slide(each) for kind, each in found.items() if kind not in _PLACED),
        _summary(sides, found["conclusions"], compared, source),
        _teams(sides, "names", "Which was which") if audience.is_blind else None,
    ]
    return [in_brief(slide, kept=slide.is_opening or slide.key == "summary") for slide in slides if slide]


def _sides(runs: Sequence[ReportedRun], is_blind: bool) -> list[_Side]:
    by_id = {run.state.start.run_id: run for run in runs}
    lettered = zip(by_id.items(), ascii_uppercase, strict=False)
    titles = {run_id: f"{short_name(team_title(run.real.team))} ({letter})" for (run_id, run), letter in lettered}
    order = reshuffled(runs[0].state.start.seed, "disguise", list(by_id)) if is_blind else list(by_id)
    return [
        _Side(by_id[run_id], index, f"Team {index + 1}" if is_blind else titles[run_id], titles[run_id])
        for index, run_id in enumerate(order)
    ]


def _question(sides: list[_Side]) -> Slide:
    asked = f"{in_words(len(sides)).capitalize()} AI teams"
    prompts = [side.run.state.start.prompt for side in sides]
    if len(set(prompts)) == 1:
        return common.question_slide(sides[0].run.state.start, asked)
    panels = [
        Panel(side.name, side.colour_index, quotation=QuotedText(side.run_id, f"The question to {side.name}", prompt))
        for side, prompt in zip(sides, prompts, strict=True)
    ]
    return Slide("question", f"{asked} were asked different questions", panels=tuple(panels))


def _teams(sides: list[_Side], key: str, title: str) -> Slide:
    panels = []
    for side in sides:
        team = side.run.real.team.without_agents(side.run.real.removed)
        detail = f"was {side.real_name}" if side.name != side.real_name else "one agent alone"
        if side.name == side.real_name and len(team.agents) > 1:
            detail = f"{count_in_words(len(team.agents), 'agent')}; {protocol_of(team).label.lower()}"
        panels.append(Panel(side.name, side.colour_index, detail, about=common.models_of(team)))
    lead = "Each worked by itself, and saw nothing of the others."
    if any(side.run.state.reused_steps for side in sides):
        lead = "A what-if reuses the first steps of the run that it started from."
    slide = Slide(key, title, lead, panels=tuple(panels))
    if key == "names" or has_room(replace(slide, lead="")):
        return slide
    more = paragraphs(*(f"{each.heading}: {each.detail}; {each.about}" for each in panels))
    return replace(slide, panels=tuple(replace(each, detail="") for each in panels), more=more)


def _final(side: _Side, contrast: Contrast | None = None) -> QuotedText | None:
    final = side.run.state.final
    if final is None:
        return None
    conclusion = contrast.conclusion_of(side.run_id) if contrast else None
    quote = conclusion.quote_in(side.run_id, 1) if conclusion else None
    focus = (quote.start, quote.end) if quote else (0, 0)
    return QuotedText(side.run_id, f"The answer of {side.name}", final.text, focus)


def _poll(sides: list[_Side], runs: Sequence[ReportedRun], audience: Audience) -> list[Slide]:
    finals = [(side, final) for side in sides if (final := _final(side))]
    lines = {side.run_id: final_line(side.run) for side in sides}
    contenders = {s.run_id: Contender(s.run_id, s.name, s.colour_index, final, lines[s.run_id]) for s, final in finals}
    answered = [run.state.start.run_id for run in runs if run.state.final]
    order = reshuffled(runs[0].state.start.seed, "poll", answered)
    return poll_slides([contenders[run_id] for run_id in order], audience)


def _conclusion(side: _Side, compared: ComparedRuns) -> str:
    if side.run.state.final is None:
        return "No final answer"
    return as_conclusion(conclusion_of(compared, side.run)) or "Not stated in one line"


def _conclusions(sides: list[_Side], found: Finding[Contrast], compared: ComparedRuns, source: str) -> Slide:
    slide = finding_slide(found)
    panels = []
    for side in sides:
        headline = as_headline(conclusion_of(compared, side.run)) if side.run.state.final else "No final answer"
        panels.append(Panel(side.name, side.colour_index, "", headline, _final(side, found.facts)))
    more = plain(found.text) * bool(slide.lead)
    return replace(slide, lead="", panels=in_lines_alone(panels), source=source, more=more)


def _ideas(sides: list[_Side], found: Finding[Any], contrast: Contrast, source: str) -> Slide:
    rows = []
    for idea in [*found.facts, *(idea for idea in contrast.ideas if idea not in found.facts)]:
        marks = dict.fromkeys(idea.doubted_in, "Not known")
        marks |= dict.fromkeys(idea.opposed, "Against") | dict.fromkeys(idea.stated, "Has it")
        rows.append((idea.text, *(marks.get(side.run_id, "–") for side in sides)))
    table = Tabulation(("Idea", *(side.name for side in sides)), tuple(rows))
    return replace(finding_slide(found), figure=table, panels=(), source=source)


def _measured(found: Finding[dict[str, Measurement]], colours: dict[str, int]) -> Slide:
    rows = tuple(BarRow(name, colours[name], (Amount(*each),)) for name, each in found.facts.items())
    return replace(finding_slide(found), figure=BarChart((found.title,), rows) if rows else None)


def _journeys(sides: list[_Side], found: Finding[Any]) -> Slide:
    panels = [Panel(s.name, s.colour_index, about=plain(s.run.headlines("vote"))) for s in sides]
    more = paragraphs(*(f"{s.name}: {plain(s.run.headlines(*JOURNEY, 'vote'))}" for s in sides))
    slide = replace(finding_slide(found), key="journeys", lead="", panels=(), more=more)
    slide = replace(slide, source=_sources_of_readings(sides))
    return replace(slide, panels=tuple(panels)) if has_room(replace(slide, panels=tuple(panels))) else slide


def _sources_of_readings(sides: list[_Side]) -> str:
    return sentences(*dict.fromkeys(source_of_reading(side.run.state, side.run.reading) for side in sides))


def _summary(sides: list[_Side], found: Finding[Contrast], compared: ComparedRuns, source: str) -> Slide:
    """Has each team's conclusion and what it took, or as much of that as there is room for."""
    rows = tuple((side.name, _conclusion(side, compared), meter(side.run.state)) for side in sides)
    table = Tabulation(("Team", "Conclusion", "What it took"), rows)
    lead = f"{'One question' if compared.share_a_prompt else 'Different questions'} cannot show which team is better."
    slide = Slide("summary", f"In short: {title_of(found)}", lead, source=source, more=table.description)
    for figure in (table, Tabulation((), tuple(row[:2] for row in rows)), Tabulation((), tuple(r[::2] for r in rows))):
        if has_room(replace(slide, figure=figure)):
            return replace(slide, figure=figure)
    return slide
