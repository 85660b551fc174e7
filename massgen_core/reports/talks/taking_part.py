"""The slides on what people did in a run: their notes, their interviews and their probes."""

from dataclasses import replace

from massgen_core.analysis.probes import causes, finished_probes
from massgen_core.findings.finding import plain
from massgen_core.findings.run.inquiries import OWN_ACCOUNT, condition_title, method, remarks_on, tally, verdict
from massgen_core.protocol.inquiries import Probe
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.brief import has_room, in_brief
from massgen_core.reports.talks.common import finding_slide, paragraphs, sentences
from massgen_core.reports.talks.panels import agent_panel, name_of
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.slides import Amount, BarChart, BarRow, QuotedText, Slide
from massgen_core.reports.titles import title_from
from massgen_core.text.formats import count_in_words

_MOST_INTERVIEWS, _MOST_CONDITIONS, _MOST_QUESTION_WORDS = 3, 5, 20


def notes_slide(run: ReportedRun) -> Slide | None:
    """Shows what people told the team. What came of it is left to the slides that follow, and to the notes."""
    found = run.findings.get("notes")
    if found is None:
        return None
    notes = "a note" if len(found.facts) == 1 else count_in_words(len(found.facts), "note")
    title = f"Then came {notes}" if any(note.step for note in found.facts) else f"The agents began with {notes}"
    slide = finding_slide(replace(found, headline=[title], detail=()))
    if len(slide.panels) == 1:
        [panel] = slide.panels
        slide = replace(slide, lead=panel.heading, highlight=" ".join(found.facts[0].given.text.split()), panels=())
        if not has_room(slide):
            slide = replace(slide, highlight="", prose=panel.quotation)
    return in_brief(replace(slide, notes=plain(found.text)))


def interview_slides(run: ReportedRun) -> list[Slide]:
    """Makes a slide for each question that an agent answered. Beyond the first few, they begin hidden."""
    found, slides = run.findings.get("interviews"), []
    for number, (interview, quotation) in enumerate(
        zip(found.facts, found.quotations, strict=True) if found else (), 1
    ):
        who, question = name_of(run, interview.agent), title_from(interview.question, otherwise="")
        if words_in(question) > _MOST_QUESTION_WORDS:
            question = ""
        reply = QuotedText(f"quotation {number}", plain(quotation.source), interview.reply)
        slide = Slide(
            "interviews" if number == 1 else f"interviews {number}",
            f"{who} was asked: “{question}”" if question else f"{who} was asked a question",
            panels=(replace(agent_panel(run, interview.agent), quotation=reply),),
            source=sentences("The other agents did not hear this.", OWN_ACCOUNT),
            more=f"The question: {interview.question}" * (question.split() != interview.question.split()),
            notes=paragraphs(*remarks_on(interview)),
            showing="shown" if number <= _MOST_INTERVIEWS else "hidden",
        )
        slides.append(in_brief(slide))
    return slides


def probe_slides(run: ReportedRun) -> list[Slide]:
    return [_probe_slide(run, probe) for probe in finished_probes(run.state)]


def _probe_slide(run: ReportedRun, probe: Probe) -> Slide:
    state, colour, found = run.state, run.colour(probe.agent), causes(probe.conditions)
    ways = sorted(probe.conditions, key=lambda way: bool(way.author and way not in found))
    rows = [
        BarRow(condition_title(state, probe, way), colour, (Amount(way.moved / (way.of or 1), tally(way)),))
        for way in ways
    ]
    title, _, rest = verdict(state, probe).partition(": without ")
    slide = Slide(
        f"probe {probe.version} {probe.agent}",
        title.removesuffix("."),
        f"Without {rest}" * bool(rest),
        figure=BarChart(("Repeats in which it moved",), tuple(rows[:_MOST_CONDITIONS]), is_share=True),
        source=sentences(
            f"The same revision was asked for {count_in_words(probe.repeats, 'time')} each way.",
            f"{_MOST_CONDITIONS} of {len(rows)} ways." * (len(rows) > _MOST_CONDITIONS),
        ),
        more=paragraphs(
            verdict(state, probe),
            method(state, run.reading, probe),
            *(f"{row.label}: {row.amounts[0].text}" for row in rows),
        ),
    )
    return in_brief(slide)
