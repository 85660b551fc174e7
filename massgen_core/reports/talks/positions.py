"""The slides on where the agents began, and on who revised and why it says it did."""

from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.positions import Trajectory
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.agents import OWN_CLAIMS, who_revised
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.caveats import NO_CAUSE_SHOWN
from massgen_core.findings.run.developments import in_own_words, own_account
from massgen_core.findings.run.positions import reason_of
from massgen_core.findings.run.progress import step_summary
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import finding_slide, note_sentence, sentences, title_of
from massgen_core.reports.talks.excerpts import passages_in
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import (
    answer_panel,
    in_lines_alone,
    quoted_answer,
    with_earlier,
    with_reason,
)
from massgen_core.reports.talks.slides import Panel, Slide

_MOST_CHANGES, _MOST_ACCOUNTS = 2, 3
_CUT_OFF = "cut off at the length limit"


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
    lines = [line for answer in firsts if (line := own_account(state, answer))]
    found = run.findings.get("beginning")
    slide = finding_slide(found) if found else Slide("", "Only one agent gave an answer")
    return replace(
        slide,
        key="first-answers",
        lead=plain(step_summary(state, state.steps[0])) if len(state.steps[0].answers) == len(firsts) else "",
        panels=in_lines_alone([answer_panel(run, each, _CUT_OFF * each.hit_length_limit) for each in shown]),
        also=tuple(quoted_answer(run, answer) for answer in firsts if answer not in shown),
        source=sentences(part, OWN_CLAIMS * bool(lines), source_of_reading(state, run.reading) if any(held) else ""),
        notes="\n".join(lines),
    )


def changes(run: ReportedRun) -> Slide | None:
    found = run.findings.get("changes")
    if not (found and found.facts):
        return None
    if any(reason_of(each) or (each.has_revised and each.last_words.kind == "line") for each in found.facts):
        return _in_own_words(run, found)
    return _in_excerpts(run, found)


def _in_own_words(run: ReportedRun, found: Finding[list[Trajectory]]) -> Slide:
    """Gives a panel to each agent that revised or held, with its lines before and after, and its reason."""
    ways = sorted(found.facts, key=lambda way: (not way.moves, not way.has_revised, not reason_of(way)))
    panels = [_account(run, way) for way in ways]
    is_read = any(way.moves or way.is_unchanged for way in ways)
    source = sentences(
        f"{_MOST_ACCOUNTS} of {len(ways)} agents." if len(ways) > _MOST_ACCOUNTS else "",
        OWN_CLAIMS,
        source_of_reading(run.state, run.reading) if is_read else "",
    )
    return replace(
        finding_slide(found),
        title=title_of(found if ways[0].moves else replace(found, headline=who_revised(run.state, ways))),
        lead=note_sentence(run.state.notes) or "An agent revises with the others' answers in view, or keeps its own.",
        panels=tuple(panels[:_MOST_ACCOUNTS]),
        also=tuple(panel.quotation for panel in panels[_MOST_ACCOUNTS:] if panel.quotation),
        source=source,
        notes="\n".join([*in_own_words(run.state, since_step=1), NO_CAUSE_SHOWN]),
    )


def _account(run: ReportedRun, way: Trajectory) -> Panel:
    if not way.has_revised:
        return with_reason(answer_panel(run, run.state.answer(way.agent, 1), "kept its answer"), reason_of(way))
    old = way.moves[-1].old_version if way.moves else way.turn - 1
    before, after = run.state.answer(way.agent, old), run.state.answer(way.agent, way.turn)
    detail = "changed position" if way.moves else "revised, but kept its position" if way.is_unchanged else "revised"
    panel = answer_panel(run, after, detail) if way.moves else _from_difference(run, after, before, detail)
    return with_reason(with_earlier(panel, way, old, way.turn), reason_of(way))


def _in_excerpts(run: ReportedRun, found: Finding[list[Trajectory]]) -> Slide:
    """Quotes answers before and after a change of position or, if none is known, a revision."""
    movers = [each for each in found.facts if each.moves]
    panels = [panel for each in movers or found.facts for panel in _before_and_after(run, each)]
    shown, others = panels[: 2 * _MOST_CHANGES], panels[2 * _MOST_CHANGES :]
    source = sentences(
        "" if movers else "Each is quoted where the two first differ.",
        f"{_MOST_CHANGES} of the {len(panels) // 2} are quoted." if others else "",
        source_of_reading(run.state, run.reading) if any(any(each.positions.values()) for each in found.facts) else "",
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
