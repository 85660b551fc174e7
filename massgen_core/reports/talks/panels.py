"""An agent's answer or vote, as a panel of a slide."""

from collections.abc import Sequence
from dataclasses import replace

from massgen_core import events as ev
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.votes import reason_text
from massgen_core.findings.finding import plain
from massgen_core.findings.run.phrases import quoted
from massgen_core.findings.run.vote import choice
from massgen_core.render.charts.style import initials
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import folded, short_name
from massgen_core.reports.talks.slides import Panel, QuotedText

MOST_LINE_CHARS = 400


def name_of(run: ReportedRun, agent: str) -> str:
    return short_name(run.state.names[agent])


def agent_panel(run: ReportedRun, agent: str, detail: str = "") -> Panel:
    return Panel(name_of(run, agent), run.colour(agent), detail, initial=initials(run.state)[agent])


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
    """Shows an answer by its author's own line or its closed answer, or else by an excerpt."""
    headline = as_headline(run.trajectories[answer.agent].words[answer.version])
    panel = replace(agent_panel(run, answer.agent, detail), headline=headline, quotation=quoted_answer(run, answer))
    return folded(panel) if headline else panel


def with_earlier(panel: Panel, way: Trajectory, old: int, new: int) -> Panel:
    """Adds what an agent had said in an older version, unless the newer one says the same."""
    return panel if way.words[old].repeats(way.words[new]) else replace(panel, earlier=as_headline(way.words[old]))


def with_reason(panel: Panel, reason: str) -> Panel:
    return replace(panel, reason=quoted(reason, MOST_LINE_CHARS)) if reason else panel


def in_lines_alone(panels: Sequence[Panel]) -> tuple[Panel, ...]:
    """Lets each headline stand for its excerpt."""
    return tuple(folded(panel) if panel.headline else panel for panel in panels)


def quoted_reason(run: ReportedRun, vote: ev.VoteCast) -> QuotedText:
    return QuotedText(f"{vote.agent} reason", f"{name_of(run, vote.agent)}'s reason", reason_text(run.state, vote))


def ballot_panel(run: ReportedRun, vote: ev.VoteCast) -> Panel:
    first_choice = vote.model_copy(update={"ranking": vote.ranking[:1]}) if vote.ranking else vote
    panel = agent_panel(run, vote.agent, plain(choice(run.state, first_choice)))
    return replace(panel, quotation=quoted_reason(run, vote)) if vote.reason else panel
