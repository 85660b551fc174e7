"""The slide that charts how the answers evolved. It leaves out the final answer, which has yet to be told."""

from dataclasses import replace

from massgen_core.analysis.evolution import Evolution, Stop, evolution_of
from massgen_core.analysis.reading import Position
from massgen_core.findings.finding import plain
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.charts import (
    EVOLUTION_TITLE,
    THE_ROOM,
    column_titles,
    evolution_sentence,
    lane_label,
    note_labels,
    rooms_path,
)
from massgen_core.findings.run.developments import in_own_words
from massgen_core.findings.run.phrases import quoted
from massgen_core.render.charts.style import initials
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.brief import MOST_WORDS, cut_to, fair_share, has_room, in_brief, words_on
from massgen_core.reports.talks.common import sentences
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import name_of
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.slides import (
    Amount,
    BarChart,
    BarRow,
    Lane,
    LaneChart,
    LaneStop,
    NoteMark,
    PathChart,
    Slide,
    Track,
)
from massgen_core.text.formats import count

_KEY, _OPENING = "paths", "its opening words"
_MOST_TRACKS, _MOST_COUNTED = 12, 4
_MOST_LANES_WITH_SHARES, _MOST_STOPS, _MOST_STOP_CHARS = 4, 12, 160
_FEWEST_LABEL_WORDS = 3


def evolution_slide(run: ReportedRun) -> Slide | None:
    """Makes the slide if it would show more than that of the first answers: a later step, or an analyst's grouping."""
    found = replace(evolution_of(run.state, run.reading, run.borrowing), final=None)
    if len(found.stops) < 2:
        return None
    if found.has_paths:
        is_news = len(found.steps) > 1 or not run.reading.positions_by_rule
        return _paths(run, found) if is_news and len(found.taken) > 1 else None
    return _lanes(run, found) if any(step.answers for step in found.steps[1:]) else None


def _paths(run: ReportedRun, found: Evolution) -> Slide:
    state = run.state
    visited = {stop.position for path in found.stops.values() for stop in path}
    rows = [row for row in found.rows if row in visited]
    letters, tracks = initials(state), []
    for agent, stops in found.stops.items():
        row_by_column = {stop.column: rows.index(stop.position) for stop in stops}
        its_rows = tuple(map(row_by_column.get, range(len(found.steps))))
        tracks.append(Track(name_of(run, agent), letters[agent], run.colour(agent), its_rows))
    if found.room and "first" in state.inquiries.polls:  # or else the slide comes before the room's only poll
        chosen = {column: rows.index(position) for column, position in found.room.items()}
        tracks.append(Track(THE_ROOM, "", None, tuple(map(chosen.get, range(len(found.steps))))))
    chart = PathChart(tuple(column_titles(found)), tuple(map(lane_label, rows)), tuple(tracks), _note_marks(found))
    figure = chart if len(chart.lanes) <= _MOST_TRACKS else _head_count(found, rows, state.removed)
    title, _, rest = evolution_sentence(state, run.reading, found).partition(". ")
    if figure is chart and tracks[-1].colour_index is None and (moved := rooms_path(state, found)):
        title, rest = moved, sentences(f"{title.removesuffix('.')}.", rest)
    slide = Slide(_KEY, title.removesuffix("."), rest, figure=figure, source=source_of_reading(state, run.reading))
    if figure is chart and not has_room(replace(slide, lead="")):
        needs = [words_in(label) for label in chart.positions]
        share = max(fair_share(needs, MOST_WORDS - words_on(replace(slide, lead="")) + sum(needs)), _FEWEST_LABEL_WORDS)
        labels = tuple(cut_to(label, share) for label in chart.positions)
        slide = replace(slide, figure=replace(chart, positions=labels), more=chart.description)
    return in_brief(replace(slide, notes=plain(run.headlines("changes"))))


def _note_marks(found: Evolution) -> tuple[NoteMark, ...]:
    return tuple(NoteMark(column, label) for column, label in note_labels(found).items())


def _head_count(found: Evolution, rows: list[Position | None], removed: tuple[str, ...]) -> BarChart:
    """Counts each position's holders, for a team whose paths would be too many to follow."""
    ends = (found.firsts, found.lasts(removed))
    commonest = sorted(rows, key=lambda row: -sum(end.count(row) for end in ends))[:_MOST_COUNTED]
    bars = [
        BarRow(lane_label(row), None, tuple(Amount(end.count(row), str(end.count(row))) for end in ends))
        for row in commonest
    ]
    if others := [row for row in rows if row not in commonest]:
        counts = [sum(map(end.count, others)) for end in ends]
        bars.append(BarRow(count(len(others), "other"), None, tuple(Amount(each, str(each)) for each in counts)))
    return BarChart(("Agents at first", "Agents at the end"), tuple(bars))


def _lanes(run: ReportedRun, found: Evolution) -> Slide:
    """Gives each agent a lane. If there is no room for every step, it has the first and the latest answers."""
    agents, titles = list(found.stops)[:MOST_PANELS], column_titles(found)
    is_whole = len(titles) == 2 or len(titles) * len(agents) <= _MOST_STOPS
    steps = tuple(titles) if is_whole else ("At first", "In the end")
    lanes = []
    for agent in agents:
        path = found.stops[agent]
        placed = {stop.column: stop for stop in path}
        if not is_whole:
            latest = next(stop for stop in reversed(path) if stop.is_new)
            placed = {0: replace(path[0], loans=()), 1: path[-1] if latest is path[0] else replace(latest, loans=())}
        stops = {column: _lane_stop(run, found, stop) for column, stop in placed.items()}
        if agent in found.gone:
            column, why = found.gone[agent]
            stops[column if is_whole else 1] = LaneStop("", why)
        lanes.append(Lane(name_of(run, agent), run.colour(agent), tuple(map(stops.get, range(len(steps))))))
    every_note = [note for notes in found.notes.values() for note in notes]
    as_two_columns = replace(found, notes={1: every_note} if every_note else {})
    part = f"{len(agents)} of {len(found.stops)} agents." if len(found.stops) > len(agents) else ""
    chart = LaneChart(steps, tuple(lanes), _note_marks(found if is_whole else as_two_columns))
    slide = Slide(
        _KEY,
        EVOLUTION_TITLE,
        figure=chart,
        source=part,
        notes="\n".join(in_own_words(run.state)),
    )
    for first_in_words in range(len(steps) + 1):
        if has_room(brief := replace(slide, figure=_in_words_from(chart, first_in_words))):
            break
    if first_in_words < len(steps) and _kinds_of_words(found) <= {"opening", ""}:
        brief = replace(brief, source=sentences("These are the answers' opening words.", slide.source))
    if first_in_words == len(steps) and not chart.caption:  # bars with neither words nor bands say nothing
        brief = replace(brief, showing="hidden")
    return in_brief(replace(brief, more=chart.table.description * bool(first_in_words)))


def _in_words_from(chart: LaneChart, first: int) -> LaneChart:
    """Takes the words out of the answers before one column, which are then plain bars."""

    def bare(stop: LaneStop | None) -> LaneStop | None:
        return stop and replace(stop, words="", remark=stop.remark.removeprefix(_OPENING).removeprefix("; "))

    lanes = [replace(lane, stops=(*map(bare, lane.stops[:first]), *lane.stops[first:])) for lane in chart.lanes]
    return replace(chart, lanes=tuple(lanes))


def _kinds_of_words(found: Evolution) -> set[str]:
    return {stop.words.kind for stop in found.every_stop}


def _lane_stop(run: ReportedRun, found: Evolution, stop: Stop) -> LaneStop:
    agents = list(found.stops)[:MOST_PANELS]
    if not stop.is_new:
        return LaneStop("", "unchanged", ((agents.index(stop.agent), 0),))
    taken = next((loan for loan in stop.loans if loan.agent != stop.agent), None)
    remarks = [_OPENING] * (stop.words.kind == "opening" and bool(_kinds_of_words(found) - {"opening", ""}))
    if taken and len(agents) <= _MOST_LANES_WITH_SHARES:
        remarks.append(f"{taken.share:.0%} from {name_of(run, taken.agent)}")
    beside = {(at.agent, at.version) for agent in agents for at in found.stops[agent] if at.column == stop.column - 1}
    loans = tuple((agents.index(agent), share) for agent, version, share in stop.loans if (agent, version) in beside)
    words = quoted(stop.words, _MOST_STOP_CHARS) if stop.words else ""
    return LaneStop(words, "; ".join(remarks), loans, is_written=True)
