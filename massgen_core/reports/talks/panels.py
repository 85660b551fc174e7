"""An agent's answer or vote, as a box on a slide."""

from massgen_core import events as ev
from massgen_core.analysis.votes import reason_text
from massgen_core.findings.finding import plain
from massgen_core.findings.run.vote import choice
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import short_name
from massgen_core.reports.talks.slides import Panel, QuotedText

_MOST_RANKED = 3


def name_of(run: ReportedRun, agent: str) -> str:
    return short_name(run.state.names[agent])


def quoted_answer(run: ReportedRun, answer: ev.AnswerSubmitted) -> QuotedText:
    """Quotes an answer from the sentence that states its position, if that is known."""
    agent, version = answer.agent, answer.version
    position = run.reading.position_of(agent, version)
    stated = position.quote_in(agent, version) if position else None
    label = f"{name_of(run, agent)}, {'first answer' if version == 1 else f'version {version}'}"
    return QuotedText(f"{agent} {version}", label, answer.text, (stated.start, stated.end) if stated else (0, 0))


def answer_panel(run: ReportedRun, answer: ev.AnswerSubmitted, detail: str = "") -> Panel:
    agent, position = answer.agent, run.reading.position_of(answer.agent, answer.version)
    headline = position.label if position else ""
    return Panel(name_of(run, agent), run.colour(agent), detail, headline, quoted_answer(run, answer))


def quoted_reason(run: ReportedRun, vote: ev.VoteCast) -> QuotedText:
    return QuotedText(f"{vote.agent} reason", f"{name_of(run, vote.agent)}'s reason", reason_text(run.state, vote))


def ballot_panel(run: ReportedRun, vote: ev.VoteCast) -> Panel:
    detail, reason = plain(choice(run.state, vote, _MOST_RANKED)), quoted_reason(run, vote) if vote.reason else None
    return Panel(name_of(run, vote.agent), run.colour(vote.agent), detail, quotation=reason)
