"""The slides of a run that has ended, in the order in which it happened, so that none gives away a later one.

The slides' keys are stored with a presenter's edits.
"""

from collections import Counter
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.votes import changed_mind
from massgen_core.findings.finding import plain
from massgen_core.findings.run.agents import who_revised
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.ballots import secrecy
from massgen_core.findings.run.caveats import MORE_IS_NOT_BETTER, caution, doubts_about_vote
from massgen_core.findings.run.cost import meter
from massgen_core.findings.run.credit import fate, origin, sources_unchecked, telling
from massgen_core.findings.run.fairness import fairness, self_votes
from massgen_core.findings.run.positions import who_moved
from massgen_core.findings.run.progress import story
from massgen_core.findings.run.vote import earned, vote
from massgen_core.protocol.state import Step
from massgen_core.protocol.writes import writes_notice
from massgen_core.reports.reported_run import JOURNEY, ReportedRun
from massgen_core.reports.talks import positions
from massgen_core.reports.talks.brief import cut_to, has_room, in_brief
from massgen_core.reports.talks.common import finding_slide, paragraphs, sentences, title_of, with_as_many_as_fit
from massgen_core.reports.talks.evolution import evolution_slide
from massgen_core.reports.talks.excerpts import excerpt_of
from massgen_core.reports.talks.panels import ballot_panel, name_of
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.poll import run_poll
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, Panel, QuotedText, Slide, Tabulation
from massgen_core.reports.talks.taking_part import interview_slides, notes_slide, probe_slides
from massgen_core.text.formats import clipped, count

_PLACED = (
    *("what_if", "tools", *JOURNEY, "vote", "conclusion", "teamwork", "analyst", "cost"),
    *("room", "notes", "interviews", "probes"),
)
"""The kinds of finding that have a place of their own in a talk. Any other gets a plain slide."""
_MOST_BARS, _MOST_DEEDS_CHARS = 5, 170
_UNDER_A_LINE_WORDS, _LONG_LINE_WORDS = 22, 15


def ended_slides(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Makes all the slides that follow the question and the team."""
    chart, poll = evolution_slide(run), [in_brief(slide) for slide in run_poll(run, audience)]
    has_the_rooms_path = "first" in run.state.inquiries.polls
    first_round = [positions.first_answers(run), *_first_poll(run, audience)]
    note = notes_slide(run)
    came_first = not any(each.step for each in run.state.notes)
    slides = [
        _tools(run),
        *([note, *first_round] if came_first else [*first_round, note]),
        *positions.changes(run),
        *([*poll, chart] if has_the_rooms_path else [chart, *poll]),
        _vote(run),
        _answer(run),
        _teamwork(run),
        *interview_slides(run),
        *probe_slides(run),
        *(in_brief(finding_slide(found)) for kind, found in run.findings.items() if kind not in _PLACED),
        _cost(run),
        _summary(run),
    ]
    return [slide for slide in slides if slide]


def _first_poll(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Polls on the first answers, which is left out of the talk until the room has voted or the presenter shows it."""
    slides = [in_brief(slide) for slide in run_poll(run, audience, "first")]
    if "first" in run.state.inquiries.polls:
        return slides
    has_revised = any(answer.version > 1 for answer in run.state.answers)
    return [replace(slide, showing="hidden") for slide in slides if has_revised]


def _tools(run: ReportedRun) -> Slide | None:
    found = run.findings.get("tools")
    if found is None:
        return None
    rows = tuple((name_of(run, agent), clipped(deeds, _MOST_DEEDS_CHARS)) for agent, deeds in found.facts.items())
    return in_brief(replace(finding_slide(found), figure=Tabulation((), rows)))


def _vote(run: ReportedRun) -> Slide | None:
    state = run.state
    found = vote(state)  # with no reading, its detail says whose votes moved
    if found is None or (len(state.names) == 1 and state.status == "completed"):
        return None
    slide, step, audit = finding_slide(found), found.facts, fairness(state)
    if not (step and step.votes):
        return in_brief(slide, kept=1)
    tally = _tally(run, step)
    shown = tally.rows[:_MOST_BARS]
    is_decided = state.status == "completed"
    slide = replace(
        slide,
        lead="" if is_decided else slide.lead,
        figure=replace(tally, rows=shown),
        source=sentences(
            f"The first {len(shown)} of {len(tally.rows)}." * (shown != tally.rows),
            audit.warnings[0] if audit and audit.warnings else secrecy(state),
        ),
        more=paragraphs(plain(found.text), self_votes(state, step), tally.description * (shown != tally.rows)),
        notes=plain(doubts_about_vote(state)),
    )
    reasons = [ballot_panel(run, each) for each in _most_telling(run, step) if each.reason]
    return in_brief(with_as_many_as_fit(slide, reasons, 1), kept=1)


def _tally(run: ReportedRun, step: Step) -> BarChart:
    winner, rows = run.state.winner, []
    for agent in sorted(step.standing, key=lambda agent: (-step.points.get(agent, 0), run.colour(agent))):
        text = earned(step, agent) + (" ★" if winner and winner.agent == agent else "")
        rows.append(BarRow(name_of(run, agent), run.colour(agent), (Amount(step.points.get(agent, 0), text),)))
    return BarChart(("Points from the rankings" if step.is_ranking else "Votes received",), tuple(rows))


def _most_telling(run: ReportedRun, step: Step) -> list[ev.VoteCast]:
    """Orders the votes: first one for the leader from another agent, then one against it, then those that changed."""

    def interest(ballot: ev.VoteCast) -> tuple[bool, bool, int]:
        return ballot.choice == ballot.agent, not changed_mind(run.state, step, ballot), run.colour(ballot.agent)

    votes = sorted(step.votes, key=interest)
    backers = [ballot for ballot in votes if ballot.choice in step.leaders]
    others = [ballot for ballot in votes if ballot not in backers]
    opening = backers[:1] + others[:1]
    return opening + [ballot for ballot in votes if ballot not in opening]


def _answer(run: ReportedRun) -> Slide | None:
    state, found = run.state, run.findings["conclusion"]
    if state.final is None:
        return None
    facts, final = found.facts, QuotedText("final", "The final answer", state.final.text)
    if facts.position:
        final = replace(final, focus=(facts.position.final.start, facts.position.final.end))
    if facts.said:
        final = replace(final, most_words=_UNDER_A_LINE_WORDS, is_folded=words_in(facts.said) > _LONG_LINE_WORDS)
    slide = Slide(
        "answer",
        plain(facts.lead),
        writes_notice(state),
        prose=final,
        highlight=facts.said,
        source=sentences(plain(found.detail), source_of_reading(state, run.reading) * bool(facts.position)),
    )
    slide = in_brief(slide, kept=1)
    if facts.said and slide.prose and excerpt_of(slide.prose).is_cut:
        return replace(slide, prose=replace(slide.prose, is_folded=True))
    return slide


def _teamwork(run: ReportedRun) -> Slide | None:
    """Shows the ideas that teamwork added or lost. The others are in the slide's whole text."""
    found = run.findings.get("teamwork")
    if not (found and found.facts):
        return None
    uncounted = [*found.facts.after_change, *found.facts.given, *found.facts.presenters_own]
    effects = {"Added": found.facts.added, "Lost": found.facts.lost, "Not counted": uncounted}
    ideas = [idea for those in effects.values() for idea in those]
    ideas += sorted((idea for idea in telling(run.reading.ideas) if idea not in ideas), key=lambda idea: not idea.final)
    rows = []
    for idea in ideas:
        source = "" if idea in found.facts.after_change else plain(origin(run.state, idea))
        effect = next((word for word, those in effects.items() if idea in those), "–")
        rows.append((idea.text, source or "Not known", fate(idea).capitalize(), effect))
    every_idea = Tabulation(("Idea", "Came from", "In the final answer", "By teamwork"), tuple(rows))
    changed = tuple((idea, source, effect) for idea, source, _, effect in rows if effect in ("Added", "Lost"))
    slide = replace(
        finding_slide(found),
        lead="" if changed else plain(found.detail),
        figure=Tabulation(("Idea", "Came from", "By teamwork"), changed) if changed else None,
        panels=(),
        source=sentences(MORE_IS_NOT_BETTER * bool(changed), source_of_reading(run.state, run.reading)),
        more=paragraphs(plain(found.text), every_idea.description),
        notes=sources_unchecked(run.state, run.reading),
    )
    return in_brief(slide)


def _cost(run: ReportedRun) -> Slide:
    steps = run.state.steps[run.state.reused_steps :]
    calls = Counter(call.agent for step in steps for call in step.calls.values())
    rows = tuple(
        BarRow(name_of(run, agent), run.colour(agent), (Amount(times, count(times, "call")),))
        for agent, times in calls.most_common()
    )
    slide = replace(finding_slide(run.findings["cost"]), key="effort", showing="spare")
    lead = sentences(slide.lead, "A call is one request to a model.")
    figure = BarChart(("Calls",), rows) if 1 < len(rows) <= _MOST_BARS else None
    return in_brief(replace(slide, lead=lead, figure=figure))


def _summary(run: ReportedRun) -> Slide:
    """Tells the run in up to three steps, under how it was decided."""
    state, found = run.state, run.findings
    conclusion = found["conclusion"].facts
    steps = {
        "At first": plain(run.headlines("beginning")).removesuffix("."),
        "Then": _what_changed(run).removesuffix("."),
        conclusion.label: conclusion.said,
    }
    told = [plain(found[kind].text) for kind in (*JOURNEY, "notes", "vote", "teamwork", "cost") if kind in found]
    slide = Slide(
        "summary",
        f"In short: {title_of(found['vote'])}",
        caution(run.real) if state.final else plain(run.headlines("conclusion")),
        panels=tuple(Panel(heading, headline=words) for heading, words in steps.items() if words),
        source=sentences(f"{meter(state)}.", source_of_reading(state, run.reading) * run.has_analyst),
        more=paragraphs(
            plain(found["conclusion"].headline),
            *told,
            writes_notice(state),
            plain(run.headlines("analyst")) * run.has_analyst,
        ),
        notes=paragraphs(
            *(f"{step}: {plain(line)}" for step, line in story(state)),
            plain(run.headlines("analyst")) * (not run.has_analyst),
        ),
    )
    if conclusion.said and not has_room(slide):
        slide = replace(slide, title="In short")
    if words_in(conclusion.said) > _LONG_LINE_WORDS:  # which is too tall for a column
        *earlier, last = ((each.heading, cut_to(each.headline, 2 * _LONG_LINE_WORDS)) for each in slide.panels)
        slide = replace(slide, panels=(), figure=Tabulation((), (last, *earlier)))
    return in_brief(slide, kept=2)


def _what_changed(run: ReportedRun) -> str:
    found = run.findings.get("changes")
    if not (found and found.facts):
        return plain(run.headlines("changes"))
    movers = [way for way in found.facts if way.moves]
    revisers = [way for way in found.facts if way.has_revised]
    return plain(who_moved(run.state, movers) if movers else who_revised(run.state, revisers or found.facts))
