"""An agent's answer or vote, as a box on a slide."""

from collections.abc import Sequence
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.votes import reason_text
from massgen_core.findings.finding import plain
from massgen_core.findings.run.phrases import quoted
from massgen_core.findings.run.vote import choice
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import short_name
from massgen_core.reports.talks.layout import MOST_IN_ONE_ROW
from massgen_core.reports.talks.paragraphs import width_of
from massgen_core.reports.talks.slides import Panel, QuotedText

MOST_LINE_CHARS = 160

_MOST_RANKED = 3
_MOST_REASON_CHARS = 240
_TELLING_WIDTH = 16


def name_of(run: ReportedRun, agent: str) -> str:
    return short_name(run.state.names[agent])


def quoted_answer(run: ReportedRun, answer: ev.AnswerSubmitted) -> QuotedText:
    """Quotes an answer from the sentence that states its position, if that is known."""
    agent, version = answer.agent, answer.version
    position = run.reading.position_of(agent, version)
    stated = position.quote_in(agent, version) if position else None
    label = f"{name_of(run, agent)}, {'first answer' if version == 1 else f'version {version}'}"
    return QuotedText(f"{agent} {version}", label, answer.text, (stated.start, stated.end) if stated else (0, 0))


def as_headline(words: OwnWords) -> str:
    """Gives an own line or a closed answer. A sentence of the text is left to the excerpt, which opens with it."""
    return {"line": quoted(words, MOST_LINE_CHARS), "answer": words.text}.get(words.kind, "")


def answer_panel(run: ReportedRun, answer: ev.AnswerSubmitted, detail: str = "") -> Panel:
    agent, headline = answer.agent, as_headline(run.trajectories[answer.agent].words[answer.version])
    return Panel(name_of(run, agent), run.colour(agent), detail, headline, quoted_answer(run, answer))


def with_earlier(panel: Panel, way: Trajectory, old: int, new: int) -> Panel:
    """Adds what an agent had said in an older version, unless the newer one says the same."""
    return panel if way.words[old].repeats(way.words[new]) else replace(panel, earlier=as_headline(way.words[old]))


def with_reason(panel: Panel, reason: str) -> Panel:
    """Adds an agent's own reason to its panel, where it takes the excerpt's place under a headline."""
    if not reason:
        return panel
    panel = replace(panel, reason=quoted(reason, _MOST_REASON_CHARS))
    return _folded(panel) if panel.headline else panel


def in_lines_alone(panels: Sequence[Panel]) -> tuple[Panel, ...]:
    """Lets the own lines stand for the excerpts, if all say more than a bare answer, or there is no room for both."""
    lined = [panel for panel in panels if panel.headline.startswith("“")]
    is_told = sum(width_of(panel.headline) >= _TELLING_WIDTH for panel in lined) == len(panels)
    is_crowded = len(panels) > MOST_IN_ONE_ROW
    return tuple(_folded(panel) if panel in lined and (is_told or is_crowded) else panel for panel in panels)


def _folded(panel: Panel) -> Panel:
    return replace(panel, quotation=replace(panel.quotation, is_folded=True)) if panel.quotation else panel


def quoted_reason(run: ReportedRun, vote: ev.VoteCast) -> QuotedText:
    return QuotedText(f"{vote.agent} reason", f"{name_of(run, vote.agent)}'s reason", reason_text(run.state, vote))


def ballot_panel(run: ReportedRun, vote: ev.VoteCast) -> Panel:
    detail, reason = plain(choice(run.state, vote, _MOST_RANKED)), quoted_reason(run, vote) if vote.reason else None
    return Panel(name_of(run, vote.agent), run.colour(vote.agent), detail, quotation=reason)
