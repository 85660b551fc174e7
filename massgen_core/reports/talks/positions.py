"""The slides on where the agents began, who changed position, and each one's path."""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.positions import Paths, Trajectory, paths_of
from massgen_core.analysis.reading import Position
from massgen_core.findings.finding import plain
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.caveats import NO_CAUSE_SHOWN
from massgen_core.findings.run.charts import UNKNOWN_POSITION, column_titles, paths_sentence
from massgen_core.findings.run.progress import step_summary
from massgen_core.render.charts.style import initials
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import finding_slide, sentences
from massgen_core.reports.talks.excerpts import passages_in
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import answer_panel, name_of, quoted_answer
from massgen_core.reports.talks.slides import Amount, BarChart, BarRow, Panel, PathChart, Slide, Track

_MOST_CHANGES = 2
_MOST_LANES = 18


def first_answers(run: ReportedRun) -> Slide | None:
    state = run.state
    firsts = [state.answer(agent, 1) for agent in run.trajectories]
    if len(state.names) == 1 or not firsts:
        return None
    held = [each.first for each in run.trajectories.values()]
    # If there is no room for all, each position is shown before any is shown twice.
    by_need = sorted(range(len(firsts)), key=lambda number: held[:number].count(held[number]))
    shown = [firsts[number] for number in sorted(by_need[:MOST_PANELS])]
    part = f"{len(shown)} of {len(firsts)} answers." if len(firsts) > len(shown) else ""
    found = run.findings.get("beginning")
    slide = finding_slide(found) if found else Slide("", "Only one agent gave an answer")
    return replace(
        slide,
        key="first-answers",
        lead=plain(step_summary(state, state.steps[0])) if len(state.steps[0].answers) == len(firsts) else slide.lead,
        panels=tuple(answer_panel(run, answer, _remark(run, answer, any(held))) for answer in shown),
        also=tuple(quoted_answer(run, answer) for answer in firsts if answer not in shown),
        source=sentences(part, source_of_reading(state, run.reading) if any(held) else ""),
    )


def _remark(run: ReportedRun, answer: ev.AnswerSubmitted, others_are_known: bool) -> str:
    if answer.hit_length_limit:
        return "cut off at the length limit"
    return "position not known" if others_are_known and run.trajectories[answer.agent].first is None else ""


def changes(run: ReportedRun) -> Slide | None:
    """Quotes answers before and after a change of position or, if none is known, a revision."""
    found = run.findings.get("changes")
    if not (found and found.facts):
        return None
    movers = [each for each in found.facts if each.moves]
    panels = [panel for each in movers or found.facts for panel in _before_and_after(run, each)]
    shown, others = panels[: 2 * _MOST_CHANGES], panels[2 * _MOST_CHANGES :]
    source = sentences(
        "" if movers else "Each is quoted where the two first differ.",
        f"{_MOST_CHANGES} of the {len(panels) // 2} are quoted." if others else "",
        source_of_reading(run.state, run.reading) if any(panel.headline for panel in panels) else "",
    )
    notes = sentences(*(plain(each.source) for each in found.quotations), NO_CAUSE_SHOWN if movers else "")
    also = tuple(panel.quotation for panel in others if panel.quotation)
    return replace(finding_slide(found), panels=tuple(shown), is_paired=True, also=also, source=source, notes=notes)


def _before_and_after(run: ReportedRun, way: Trajectory) -> list[Panel]:
    """Quotes an agent's last change of position, its last two if it changed back, or else its revision."""
    if not way.moves:
        before, after = (run.state.answer(way.agent, version) for version in (1, max(way.positions)))
        return [_from_difference(run, before, after, "before"), _from_difference(run, after, before, "after")]
    return [
        answer_panel(run, run.state.answer(way.agent, version), when)
        for move in way.moves[-2 if way.now is way.first else -1 :]
        for version, when in ((move.old_version, "before"), (move.new_version, "after"))
    ]


def _from_difference(run: ReportedRun, answer: ev.AnswerSubmitted, other: ev.AnswerSubmitted, when: str) -> Panel:
    own = [each for each in passages_in(answer.text) if answer.text[each.start : each.end] not in other.text]
    focus = (own[0].start, own[0].end) if own else (0, 0)
    return replace(answer_panel(run, answer, when), quotation=replace(quoted_answer(run, answer), focus=focus))


def paths(run: ReportedRun) -> Slide | None:
    """Charts the positions if there were several writing steps, since the first answers have a slide of their own."""
    state = run.state
    found = paths_of(state, run.reading)
    if len(found.steps) < 2 or len(found.taken) < 2:
        return None
    rows = [row for row in found.rows if row is None or row in found.taken]
    letters, tracks = initials(state), []
    for agent, stops in found.stops.items():
        row_by_column = {stop.column: rows.index(stop.position) for stop in stops}
        its_rows = tuple(map(row_by_column.get, range(len(found.steps))))
        tracks.append(Track(name_of(run, agent), letters[agent], run.colour(agent), its_rows))
    chart = PathChart(tuple(column_titles(found)), tuple(map(_label, rows)), tuple(tracks))
    figure = chart if len(chart.lanes) <= _MOST_LANES else _head_count(found, rows, state.removed)
    title, _, rest = paths_sentence(state, run.reading, found).partition(". ")
    lead, source = sentences(rest, plain(run.headlines("changes"))), source_of_reading(state, run.reading)
    return Slide("paths", title.removesuffix("."), lead, figure=figure, source=source)


def _label(row: Position | None) -> str:
    return row.label if row else UNKNOWN_POSITION


def _head_count(found: Paths, rows: list[Position | None], removed: tuple[str, ...]) -> BarChart:
    """Counts each position's holders, for a team whose paths would be too many to follow."""
    ends = (found.firsts, found.lasts(removed))
    commonest = sorted(rows, key=lambda row: -sum(end.count(row) for end in ends))[:MOST_PANELS]
    bars = [
        BarRow(_label(row), None, tuple(Amount(end.count(row), str(end.count(row))) for end in ends))
        for row in commonest
    ]
    return BarChart(("Agents at first", "Agents at the end"), tuple(bars))
