"""The slides on where the agents began, and on who revised and why it says it did."""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.positions import Trajectory
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.agents import OWN_CLAIMS, who_revised
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.caveats import NO_CAUSE_SHOWN
from massgen_core.findings.run.developments import in_own_words, own_account
from massgen_core.findings.run.positions import reason_of, who_moved
from massgen_core.findings.run.progress import step_summary
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.brief import has_room, in_brief
from massgen_core.reports.talks.common import (
    as_spare,
    finding_slide,
    note_reminder,
    paragraphs,
    sentences,
    title_of,
    with_as_many_as_fit,
)
from massgen_core.reports.talks.excerpts import passages_in
from massgen_core.reports.talks.layout import MOST_IN_ONE_ROW
from massgen_core.reports.talks.panels import answer_panel, quoted_answer, with_earlier, with_reason
from massgen_core.reports.talks.slides import Panel, Slide
from massgen_core.text.formats import count

_MOST_ACCOUNTS, _MOST_OF_A_CROWD = 3, 3
_CUT_OFF = "cut off at the length limit"


def first_answers(run: ReportedRun) -> Slide | None:
    state = run.state
    firsts = [state.answer(agent, 1) for agent in run.trajectories]
    if len(state.names) == 1 or not firsts:
        return None
    panels = [answer_panel(run, each, _CUT_OFF * each.hit_length_limit) for each in firsts]
    is_crowd = len(panels) > MOST_IN_ONE_ROW
    if is_crowd:
        panels = _one_for_each_position(run, panels)
    shown = sum(panel.is_shown for panel in panels)
    is_read = any(each.first for each in run.trajectories.values())
    found = run.findings.get("beginning")
    slide = replace(
        finding_slide(found) if found else Slide("", "Only one agent gave an answer"),
        key="first-answers",
        lead=plain(step_summary(state, state.steps[0])) * (len(state.steps[0].answers) == len(firsts)),
        panels=tuple(panels),
        source=sentences(
            f"{shown} of {len(firsts)} answers." * is_crowd, source_of_reading(state, run.reading) * is_read
        ),
        notes=paragraphs(*(own_account(state, answer) for answer in firsts)),
    )
    return in_brief(slide if has_room(slide) else replace(slide, lead="", notes=paragraphs(slide.lead, slide.notes)))


def _one_for_each_position(run: ReportedRun, panels: list[Panel]) -> list[Panel]:
    """Lets one agent speak for each of the commonest positions, in a team that is too large for all to."""
    held = [each.first for each in run.trajectories.values()]
    speakers = [number for number, position in enumerate(held) if position is None or position not in held[:number]]
    speakers.sort(key=lambda number: -held.count(held[number]) if held[number] else 0)
    shown = speakers[: MOST_IN_ONE_ROW if len(speakers) == MOST_IN_ONE_ROW else _MOST_OF_A_CROWD]
    chosen = []
    for number in shown:
        allies = held.count(held[number]) - 1 if held[number] else 0
        company = f"({count(allies, 'other agrees', 'others agree')})" * bool(allies)
        chosen.append(replace(panels[number], detail="; ".join(filter(None, [company, panels[number].detail]))))
    return chosen + [as_spare(panel) for number, panel in enumerate(panels) if number not in shown]


def changes(run: ReportedRun) -> list[Slide]:
    """Makes a slide on who revised, and a second if two changed position and one slide has no room for both."""
    found = run.findings.get("changes")
    if not (found and found.facts):
        return []
    ways = sorted(found.facts, key=lambda way: (not way.moves, not way.has_revised, not reason_of(way)))
    in_words = any(reason_of(each) or (each.has_revised and each.last_words.kind == "line") for each in ways)
    made = _in_own_words if in_words else _in_excerpts
    slide, movers = made(run, found, ways), [way for way in ways if way.moves]
    if len(movers) == 2 and len({panel.colour_index for panel in slide.shown_panels}) == 1:
        title = plain(who_moved(run.state, movers[:1])).removesuffix(".")
        slides = [replace(slide, title=title, lead=""), replace(made(run, found, movers[1:]), key="changes 2", lead="")]
        return [in_brief(each) for each in slides]
    shown, told = len({panel.colour_index for panel in slide.shown_panels}), len(movers or ways)
    return [in_brief(replace(slide, source=sentences(f"{shown} of {told} agents." * (shown < told), slide.source)))]


def _slide_on(run: ReportedRun, found: Finding[list[Trajectory]], ways: list[Trajectory]) -> Slide:
    """Makes what both kinds of slide share. Its title quotes nobody, since the panels do."""
    state, movers = run.state, [way for way in ways if way.moves]
    is_read = any(way.moves or way.is_unchanged for way in ways)
    return Slide(
        found.kind,
        title_of(replace(found, headline=who_moved(state, movers) if movers else who_revised(state, ways))),
        source=source_of_reading(state, run.reading) if is_read else "",
        more=paragraphs(plain(found.text), *(plain(each.source) for each in found.quotations)),
        notes=paragraphs(*in_own_words(state, since_step=1), NO_CAUSE_SHOWN),
    )


def _in_own_words(run: ReportedRun, found: Finding[list[Trajectory]], ways: list[Trajectory]) -> Slide:
    """Gives a row to each agent that revised or held, with its lines before and after, and its reason."""
    slide = replace(_slide_on(run, found, ways), is_stacked=True)
    slide = replace(slide, source=slide.source or OWN_CLAIMS)
    told = sum(bool(way.moves) for way in ways) or len(ways)
    panels = [_account(run, way) for way in ways]
    slide = with_as_many_as_fit(slide, panels, min(told, _MOST_ACCOUNTS))
    reminded = replace(slide, reminder=note_reminder(run.state, run.state.notes))
    return reminded if len(run.state.notes) == 1 and has_room(reminded) else slide


def _account(run: ReportedRun, way: Trajectory) -> Panel:
    if not way.has_revised:
        return with_reason(answer_panel(run, run.state.answer(way.agent, 1), "kept its answer"), reason_of(way))
    old = way.moves[-1].old_version if way.moves else way.turn - 1
    before, after = run.state.answer(way.agent, old), run.state.answer(way.agent, way.turn)
    detail = "kept its position" * way.is_unchanged
    panel = answer_panel(run, after) if way.moves else _from_difference(run, after, before, detail)
    return with_reason(with_earlier(panel, way, old, way.turn), reason_of(way))


def _in_excerpts(run: ReportedRun, found: Finding[list[Trajectory]], ways: list[Trajectory]) -> Slide:
    """Quotes answers before and after a change of position or, if none is known, a revision."""
    movers = [each for each in ways if each.moves]
    panels = [panel for each in movers or ways for panel in _before_and_after(run, each)]
    slide = replace(_slide_on(run, found, ways), is_paired=True)
    shown = 4 if has_room(replace(slide, panels=tuple(panels[:4]))) else 2
    slide = replace(slide, panels=(*panels[:shown], *map(as_spare, panels[shown:])))
    if not movers:
        slide = replace(slide, title=title_of(found), source=sentences("Quoted where they differ.", slide.source))
    return replace(slide, lead=plain(found.detail))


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
    """Quotes a version from its first sentence that the other lacks, unless its own line tells the two apart."""
    own = [each for each in passages_in(answer.text) if answer.text[each.start : each.end] not in other.text]
    words = run.trajectories[answer.agent].words
    quotation = replace(
        quoted_answer(run, answer),
        focus=(own[0].start, own[0].end) if own else (0, 0),
        is_folded=words[answer.version].kind == "line" and not words[answer.version].repeats(words[other.version]),
    )
    return replace(answer_panel(run, answer, when), quotation=quotation)
