"""The slides on where the agents began, and who changed its mind."""

from collections import Counter
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.reading import Position
from massgen_core.analysis.stands import Stand, stands_of
from massgen_core.findings.run.narration import line_of, plain
from massgen_core.findings.run.story import told
from massgen_core.protocol.state import Step
from massgen_core.render.charts.positions import paths_of
from massgen_core.render.charts.style import initials
from massgen_core.reports.talks.cast import Cast
from massgen_core.reports.talks.common import capitalised, counted, sentences
from massgen_core.reports.talks.excerpts import passages_in
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Amount, BarChart, BarRow, Panel, PathChart, Slide, Track
from massgen_core.text.formats import in_words

_MOST_CHANGES = 2
_MOST_LANES, _MOST_STEPS = 18, 6
_SHORT_LABEL_CHARS = 32
_UNKNOWN = "Not known"


def first_answers(cast: Cast) -> Slide | None:
    state = cast.state
    if len(state.names) == 1 or not state.answers:
        return None
    firsts = sorted(
        (each for each in state.answers if each.version == 1), key=lambda each: cast.colour_indexes[each.agent]
    )
    held = [cast.reading.position_of(answer.agent, 1) for answer in firsts]
    # If there is no room for all, each position is shown before any is shown twice.
    by_need = sorted(range(len(firsts)), key=lambda number: held[:number].count(held[number]))
    shown = [firsts[number] for number in sorted(by_need[:MOST_PANELS])]
    part = f"{len(shown)} of {len(firsts)} answers." if len(firsts) > len(shown) else ""
    return Slide(
        "first-answers",
        _beginning(firsts, held),
        plain(line_of(state, told(state, state.steps[0]))),
        panels=tuple(cast.answer_panel(answer, _remark(answer, any(held), cast)) for answer in shown),
        also=tuple(cast.answer(answer) for answer in firsts if answer not in shown),
        source=sentences(part, cast.byline if any(held) else ""),
    )


def _remark(answer: ev.AnswerSubmitted, others_are_known: bool, cast: Cast) -> str:
    if answer.hit_length_limit:
        return "cut off at the length limit"
    if others_are_known and cast.reading.position_of(answer.agent, answer.version) is None:
        return "position not known"
    return ""


def _beginning(firsts: list[ev.AnswerSubmitted], held: list[Position | None]) -> str:
    holders = Counter(position.label for position in held if position)
    everyone = "Both" if len(firsts) == 2 else f"All {in_words(len(firsts))}"
    if len(firsts) == 1:
        return "Only one agent gave an answer"
    if len({answer.text for answer in firsts}) == 1:
        return f"{everyone} began with the same answer, word for word"
    if None in held:
        if len(holders) > 1:
            return f"They began with at least {in_words(len(holders))} different positions"
        return f"They began with {in_words(len(firsts))} answers"
    if len(holders) == 1:
        return f"{everyone} began with “{next(iter(holders))}”"
    if len(holders) == 2 and max(map(len, holders)) <= _SHORT_LABEL_CHARS:
        sides = [f"{in_words(number)} said “{label}”" for label, number in holders.most_common()]
        return f"At first, {sides[0]} and {sides[1]}"
    return f"They began with {in_words(len(holders))} different positions"


def changes(cast: Cast) -> Slide | None:
    """Of position or, if none is known, of text."""
    stands = stands_of(cast.state, cast.reading)
    if changed := [stand for stand in stands.values() if stand.before]:
        return _changed_minds(cast, changed)
    if revised := [stand for stand in stands.values() if len(stand.path) > 1]:
        return _revisions(cast, revised)
    return None


def _changed_minds(cast: Cast, changed: list[Stand]) -> Slide:
    turns = [_turn(cast, stand) for stand in changed]
    title = f"{_names(cast, changed)} changed {'its mind' if len(changed) == 1 else 'their minds'}"
    shown = [_step_of(cast, after).shown.get(after.agent, ()) for _, after in turns]
    holders = {_holders_seen(cast, after) for _, after in turns}
    if len(holders) == 1 and (seen := holders.pop()):
        title += f" after reading {cast.names(seen)}"
    elif all(set(authors) - {stand.agent} for authors, stand in zip(shown, changed, strict=True)):
        title += " after reading the others"
    moves = [
        f"{cast.name(stand.agent)} went from “{stand.before.label}” to “{stand.now.label}”."
        for stand in changed
        if stand.before and stand.now
    ]
    panels = [
        cast.answer_panel(answer, when)
        for turn in turns
        for answer, when in zip(turn, ("before", "after"), strict=True)
    ]
    notes = sentences(*moves, "The run shows what an agent had read, but not what persuaded it.")
    return _before_and_after(title, sentences(*moves[:_MOST_CHANGES]), panels, cast.byline, notes)


def _names(cast: Cast, stands: list[Stand]) -> str:
    return cast.names([stand.agent for stand in stands])


def _turn(cast: Cast, stand: Stand) -> tuple[ev.AnswerSubmitted, ev.AnswerSubmitted]:
    """Its last answer with the earlier position, and the first after that with its present one."""
    versions = [answer for answer in cast.state.answers if answer.agent == stand.agent]
    before = max(number for number, position in enumerate(stand.path) if position is stand.before)
    after = next(number for number in range(before, len(versions)) if stand.path[number] is stand.now)
    return versions[before], versions[after]


def _step_of(cast: Cast, answer: ev.AnswerSubmitted) -> Step:
    return next(step for step in cast.state.steps if step.outcomes.get(answer.agent) is answer)


def _holders_seen(cast: Cast, answer: ev.AnswerSubmitted) -> frozenset[str]:
    """The others who held its position already, in the answers that its author was shown."""
    step, position_of = _step_of(cast, answer), cast.reading.position_of
    seen = [step.standing[author] for author in step.shown.get(answer.agent, ()) if author in step.standing]
    taken = position_of(answer.agent, answer.version)
    return frozenset(
        each.agent for each in seen if each.agent != answer.agent and position_of(each.agent, each.version) is taken
    )


def _revisions(cast: Cast, revised: list[Stand]) -> Slide:
    is_one = len(revised) == 1
    title = f"{_names(cast, revised)} revised {'its answer' if is_one else 'their answers'}"
    lead = "Each is quoted where the two first differ."
    if all(stand.is_unchanged for stand in revised):
        title += f", but kept {'its position' if is_one else 'their positions'}"
    else:
        lead = sentences("It is not known whether any conclusion changed.", lead)
    panels = []
    for stand in revised:
        before, after = cast.state.answer(stand.agent, 1), cast.state.standing[stand.agent]
        panels += [_from_difference(cast, before, after, "before"), _from_difference(cast, after, before, "after")]
    has_positions = any(panel.headline for panel in panels)
    return _before_and_after(title, lead, panels, cast.byline if has_positions else "")


def _from_difference(cast: Cast, answer: ev.AnswerSubmitted, other: ev.AnswerSubmitted, when: str) -> Panel:
    own = [each for each in passages_in(answer.text) if answer.text[each.start : each.end] not in other.text]
    focus = (own[0].start, own[0].end) if own else (0, 0)
    return replace(cast.answer_panel(answer, when), quotation=replace(cast.answer(answer), focus=focus))


def _before_and_after(title: str, lead: str, panels: list[Panel], byline: str, notes: str = "") -> Slide:
    shown, others = panels[: 2 * _MOST_CHANGES], panels[2 * _MOST_CHANGES :]
    part = f"{_MOST_CHANGES} of the {len(panels) // 2} are quoted." if others else ""
    also = tuple(panel.quotation for panel in others if panel.quotation)
    source = sentences(part, byline)
    return Slide("changes", title, lead, panels=tuple(shown), is_paired=True, also=also, source=source, notes=notes)


def paths(cast: Cast) -> Slide | None:
    """Only where there was more than one writing step, since the first answers have their own slide."""
    steps = [step for step in cast.state.steps if step.answers]
    stops = paths_of(cast.state, cast.reading, steps)
    visited = {stop.position for path in stops.values() for stop in path}
    if len(steps) < 2 or len(visited - {None}) < 2:
        return None
    rows = [position for position in (*cast.reading.positions, None) if position in visited]
    letters = initials(cast.state)
    tracks = []
    for agent, path in stops.items():
        row_by_step = {stop.column: rows.index(stop.position) for stop in path}
        its_rows = tuple(row_by_step.get(column) for column in range(len(steps)))
        tracks.append(Track(cast.name(agent), letters[agent], cast.colour_indexes[agent], its_rows))
    titles = [step_title(step) for step in steps]
    if len(steps) > _MOST_STEPS:
        titles = ["Start", *map(str, range(2, len(steps) + 1))]
    chart = PathChart(tuple(titles), tuple(row.label if row else _UNKNOWN for row in rows), tuple(tracks))
    firsts, lasts = ([path[end].position for path in stops.values()] for end in (0, -1))
    figure = chart if len(chart.lanes) <= _MOST_LANES else _head_count(rows, firsts, lasts)
    return Slide("paths", _paths_title(firsts, lasts), _stayers(cast), figure=figure, source=cast.byline)


def _head_count(rows: list[Position | None], firsts: list[Position | None], lasts: list[Position | None]) -> BarChart:
    """For a team whose paths would be too many to follow."""
    commonest = sorted(rows, key=lambda row: -firsts.count(row) - lasts.count(row))[:MOST_PANELS]
    bars = []
    for row in commonest:
        amounts = tuple(Amount(each.count(row), str(each.count(row))) for each in (firsts, lasts))
        bars.append(BarRow(row.label if row else _UNKNOWN, None, amounts))
    return BarChart(("Agents at first", "Agents at the end"), tuple(bars))


def _paths_title(firsts: list[Position | None], lasts: list[Position | None]) -> str:
    if None in firsts or None in lasts:
        return f"They took at least {counted(len({*firsts, *lasts} - {None}), 'position')} along the way"
    before, after = len(set(firsts)), len(set(lasts))
    if before != after:
        return f"{capitalised(counted(before, 'position'))} became {in_words(after)}"
    [(commonest, holders)] = Counter(lasts).most_common(1)
    if commonest and 2 * holders > len(lasts):
        return f"By the end, {in_words(holders)} of {in_words(len(lasts))} said “{commonest.label}”"
    return f"They began with {counted(before, 'position')}, and ended with {in_words(after)}"


def _stayers(cast: Cast) -> str:
    stands = stands_of(cast.state, cast.reading).values()
    groups = {
        "moved": [stand for stand in stands if stand.before],
        "did not change position": [stand for stand in stands if stand.now and set(stand.path) == {stand.now}],
    }
    return sentences(*(f"{_names(cast, those)} {deed}." for deed, those in groups.items() if those))
