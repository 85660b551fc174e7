"""The JSON of `massgen explain`, which outside programs rely on. Fields may be added, never changed."""

from typing import Literal

from massgen_core.analysis.notes import AnalystUsage, NotesStatus
from massgen_core.analysis.reading import Fate, Idea, Position, Reading
from massgen_core.events import Fact
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import in_brief, run_findings
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState


class HolderRecord(Fact):
    agent: str
    version: int
    quote: str


class MentionRecord(HolderRecord):
    stance: Literal["for", "against"]


class PositionRecord(Fact):
    label: str
    in_final: bool
    held_by: list[HolderRecord]
    final_quote: str | None


class IdeaRecord(Fact):
    text: str
    raised_by: list[str]
    in_final: bool
    mentions: list[MentionRecord]
    taken_up_by: list[str]
    fate: Fate
    final_quote: str | None


class FindingRecord(Fact):
    kind: str
    headline: str
    detail: str


class ReadingRecord(Fact):
    """What was found about a run: its findings, and the positions and ideas that they rest on."""

    run_id: str
    analyst: str | None
    headline: str
    usage: AnalystUsage
    positions: list[PositionRecord]
    ideas: list[IdeaRecord]
    added: list[str] | None
    lost: list[str] | None
    status: NotesStatus
    error: str | None
    findings: list[FindingRecord]


def reading_record(state: RunState, reading: Reading) -> ReadingRecord:
    notes, findings = reading.notes, run_findings(state, reading)
    teamwork = findings["teamwork"].facts if "teamwork" in findings else None
    return ReadingRecord(
        run_id=state.start.run_id,
        analyst=notes.analyst if notes else None,
        headline=" ".join(in_brief(findings, without=("tools", "analyst", "cost"))) or plain(narrate(state)),
        usage=notes.usage if notes else AnalystUsage(),
        positions=[_position(position) for position in reading.positions],
        ideas=[_idea(idea) for idea in reading.ideas],
        added=[idea.text for idea in teamwork.added] if teamwork else None,
        lost=[idea.text for idea in teamwork.lost] if teamwork else None,
        status=notes.status if notes else "done",
        error=notes.trouble if notes and notes.trouble else None,
        findings=[
            FindingRecord(kind=kind, headline=plain(each.headline), detail=plain(each.detail))
            for kind, each in findings.items()
        ],
    )


def _position(position: Position) -> PositionRecord:
    return PositionRecord(
        label=position.label,
        in_final=position.final is not None,
        held_by=[HolderRecord(agent=each.agent, version=each.version, quote=each.text) for each in position.held_by],
        final_quote=position.final.text if position.final else None,
    )


def _idea(idea: Idea) -> IdeaRecord:
    mentions = [
        MentionRecord(agent=each.quote.agent, version=each.quote.version, quote=each.quote.text, stance=each.stance)
        for each in idea.mentions
    ]
    return IdeaRecord(
        text=idea.text,
        raised_by=idea.raised_by,
        in_final=idea.final is not None,
        mentions=mentions,
        taken_up_by=idea.agents_who("took up"),
        fate=idea.fate,
        final_quote=idea.final.text if idea.final else None,
    )
