"""The slides of a run that has ended, in the order in which it happened, so that none gives away a later one.

The slides' keys are stored with a presenter's edits.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

from massgen_core import events as ev
from massgen_core.analysis.probes import causes, finished_probes
from massgen_core.analysis.votes import changed_mind
from massgen_core.findings.finding import plain
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.ballots import secrecy
from massgen_core.findings.run.caveats import MORE_IS_NOT_BETTER, caution, doubts_about_vote
from massgen_core.findings.run.credit import fate, origin, sources_unchecked, telling
from massgen_core.findings.run.fairness import fairness, self_votes
from massgen_core.findings.run.inquiries import condition_title, method, tally, verdict
from massgen_core.findings.run.progress import story
from massgen_core.findings.run.vote import earned, vote
from massgen_core.protocol.inquiries import Probe
from massgen_core.protocol.state import Step
from massgen_core.protocol.writes import writes_notice
from massgen_core.reports.reported_run import JOURNEY, ReportedRun
from massgen_core.reports.talks import positions
from massgen_core.reports.talks.common import MOST_ROWS, finding_slide, part_shown, sentences, title_of
from massgen_core.reports.talks.evolution import evolution_slide
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import ballot_panel, name_of, quoted_reason
from massgen_core.reports.talks.poll import run_poll
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, QuotedText, Slide, Tabulation
from massgen_core.text.formats import clipped, count

_PLACED = ("what_if", "tools", *JOURNEY, "vote", "conclusion", "teamwork", "analyst", "cost", "room", "probes")
"""The kinds of finding that have a place of their own in a talk. Any other gets a plain slide."""
_MOST_REASONS = 3
_MOST_CELL_CHARS, _MOST_DEEDS_CHARS = 330, 170


def ended_slides(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Makes all the slides that follow the question and the team."""
    chart, poll = evolution_slide(run), run_poll(run, audience)
    has_the_rooms_path = "first" in run.state.inquiries.polls
    slides = [
        _tools(run),
        positions.first_answers(run),
        *_first_poll(run, audience),
        positions.changes(run),
        *([*poll, chart] if has_the_rooms_path else [chart, *poll]),
        _vote(run),
        _answer(run),
        _teamwork(run),
        *map(partial(_probe, run), finished_probes(run.state)),
        *(finding_slide(found) for kind, found in run.findings.items() if kind not in _PLACED),
        _cost(run),
        _summary(run),
    ]
    return [slide for slide in slides if slide]


def _first_poll(run: ReportedRun, audience: Audience) -> list[Slide]:
    """Polls on the first answers, which is left out of the talk until the room has voted or the presenter shows it."""
    slides = run_poll(run, audience, "first")
    if "first" in run.state.inquiries.polls:
        return slides
    has_revised = any(answer.version > 1 for answer in run.state.answers)
    return [replace(slide, showing="hidden") for slide in slides if has_revised]


def _probe(run: ReportedRun, probe: Probe) -> Slide:
    state, colour = run.state, run.colour(probe.agent)
    rows = tuple(
        BarRow(condition_title(state, probe, way), colour, (Amount(way.moved / (way.of or 1), tally(way)),))
        for way in sorted(probe.conditions, key=lambda way: bool(way.author and way not in causes(probe.conditions)))
    )
    figure = BarChart(("Repeats in which it moved",), rows[:MOST_PANELS], is_share=True)
    key, lead = f"probe {probe.version} {probe.agent}", method(state, run.reading, probe)
    return Slide(key, verdict(state, probe).removesuffix("."), lead, figure=figure)


def _tools(run: ReportedRun) -> Slide | None:
    found = run.findings.get("tools")
    if found is None:
        return None
    rows = tuple((name_of(run, agent), clipped(deeds, _MOST_DEEDS_CHARS)) for agent, deeds in found.facts.items())
    return replace(finding_slide(found), figure=Tabulation((), rows[:MOST_ROWS]), source=part_shown(rows, "agents"))


def _vote(run: ReportedRun) -> Slide | None:
    state = run.state
    found = vote(state)  # with no reading, its detail says whose votes moved
    if found is None or (len(state.names) == 1 and state.status == "completed"):
        return None
    slide, step, audit = finding_slide(found), found.facts, fairness(state)
    if not (step and step.votes):
        return slide
    reasons = [each for each in _most_telling(run, step) if each.reason]
    return replace(
        slide,
        lead=sentences(slide.lead, self_votes(state, step)),
        figure=_tally(run, step),
        panels=tuple(ballot_panel(run, each) for each in reasons[:_MOST_REASONS]),
        also=tuple(quoted_reason(run, each) for each in reasons[_MOST_REASONS:]),
        source=audit.warnings[0] if audit and audit.warnings else secrecy(state),
        notes=plain(doubts_about_vote(state)),
    )


def _tally(run: ReportedRun, step: Step) -> BarChart:
    winner, rows = run.state.winner, []
    for agent in sorted(step.standing, key=lambda agent: (-step.points.get(agent, 0), run.colour(agent))):
        text = earned(step, agent) + (" ★" if winner and winner.agent == agent else "")
        rows.append(BarRow(name_of(run, agent), run.colour(agent), (Amount(step.points.get(agent, 0), text),)))
    return BarChart(("Points from the rankings" if step.is_ranking else "Votes received",), tuple(rows[:MOST_PANELS]))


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
    slide, final = finding_slide(found), QuotedText("final", "The final answer", state.final.text)
    if position := found.facts.position:
        final = replace(final, focus=(position.final.start, position.final.end))
        slide = replace(slide, source=source_of_reading(state, run.reading))
    lead = clipped(writes_notice(state), _MOST_CELL_CHARS) or slide.lead
    return replace(slide, key="answer", lead=lead, prose=final, panels=())


def _teamwork(run: ReportedRun) -> Slide | None:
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
    return replace(
        finding_slide(found),
        figure=Tabulation(("Idea", "Came from", "In the final answer", "By teamwork"), tuple(rows[:MOST_ROWS])),
        source=sentences(part_shown(rows, "ideas"), MORE_IS_NOT_BETTER, source_of_reading(run.state, run.reading)),
        notes=sentences(plain(found.text), sources_unchecked(run.state, run.reading)),
    )


def _cost(run: ReportedRun) -> Slide:
    steps = run.state.steps[run.state.reused_steps :]
    calls = Counter(call.agent for step in steps for call in step.calls.values())
    rows = tuple(
        BarRow(name_of(run, agent), run.colour(agent), (Amount(times, count(times, "call")),))
        for agent, times in calls.most_common(MOST_PANELS)
    )
    slide = replace(finding_slide(run.findings["cost"]), key="effort", showing="spare")
    lead = sentences(slide.lead, "A call is one request to a model.")
    return replace(slide, lead=lead, figure=BarChart(("Calls",), rows) if rows else None)


def _summary(run: ReportedRun) -> Slide:
    state, found = run.state, run.findings
    rows = {"How they got there": plain(run.headlines(*JOURNEY))}
    for kind in ("vote", "teamwork", "cost"):
        if kind in found:
            whole = plain(found[kind].text)
            rows[found[kind].title] = whole if len(whole) <= _MOST_CELL_CHARS else plain(found[kind].headline)
    rows["What it changed"] = clipped(writes_notice(state), _MOST_CELL_CHARS)
    title = f"In short: {title_of(found['vote'])}"
    if found["conclusion"].facts.words:
        concluded = title_of(found["conclusion"])
        title = f"In short, {concluded[0].lower()}{concluded[1:]}"
    analyst = plain(run.headlines("analyst"))
    told = [f"{step}: {plain(line)}" for step, line in story(state)]
    return Slide(
        "summary",
        title,
        caution(run.real) if state.final else plain(run.headlines("conclusion")),
        figure=Tabulation((), tuple(row for row in rows.items() if row[1])),
        source=analyst if run.has_analyst else source_of_reading(state, run.reading),
        notes="\n".join(told if run.has_analyst else [*told, analyst]),
    )
