"""The JSON of `massgen explain`, which outside programs rely on. Fields may be added, never changed."""

from typing import Literal

from massgen_core.analysis.corrections import Source
from massgen_core.analysis.notes import NotesStatus
from massgen_core.analysis.reading import Fate, Idea, Position, Quote, Reading
from massgen_core.events import Fact, TotalUsage
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import in_brief, run_findings
from massgen_core.findings.run.analyst import is_unreliable
from massgen_core.findings.run.corrections import correction_in_words, text_name
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.state import RunState


class HolderRecord(Fact):
    agent: str
    version: int
    quote: str
    corrected: bool


class MentionRecord(HolderRecord):
    stance: Literal["for", "against"]


class PositionRecord(Fact):
    label: str
    in_final: bool
    held_by: list[HolderRecord]
    final_quote: str | None
    corrected: bool


class IdeaRecord(Fact):
    text: str
    raised_by: list[str]
    in_final: bool
    mentions: list[MentionRecord]
    taken_up_by: list[str]
    fate: Fate
    final_quote: str | None
    source: Source
    source_name: str | None
    source_quote: str | None
    source_checked: bool
    repeated_by: list[str]
    corrected: bool


class CorrectionRecord(Fact):
    text: str
    applies: bool


class FindingRecord(Fact):
    kind: str
    headline: str
    detail: str


class ReadingRecord(Fact):
    """What was found about a run: its findings, and the positions and ideas that they rest on."""

    run_id: str
    analyst: str | None
    headline: str
    usage: TotalUsage
    positions: list[PositionRecord]
    ideas: list[IdeaRecord]
    added: list[str] | None
    lost: list[str] | None
    status: NotesStatus
    error: str | None
    findings: list[FindingRecord]
    corrections: list[CorrectionRecord]
    failed_exam: bool


def reading_record(state: RunState, reading: Reading) -> ReadingRecord:
    notes, findings = reading.notes, run_findings(state, reading)
    teamwork = findings["teamwork"].facts if "teamwork" in findings else None
    return ReadingRecord(
        run_id=state.start.run_id,
        analyst=notes.analyst if notes else None,
        headline=" ".join(in_brief(findings, without=("tools", "analyst", "cost"))) or plain(narrate(state)),
        usage=notes.usage if notes else TotalUsage(),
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
        failed_exam=is_unreliable(notes, state),
        corrections=[
            CorrectionRecord(text=correction_in_words(each, lambda key: text_name(state, key)), applies=each.applies)
            for each in reading.corrections
        ],
    )


def _holder(quote: Quote) -> HolderRecord:
    return HolderRecord(agent=quote.agent, version=quote.version, quote=quote.text, corrected=quote.is_corrected)


def _position(position: Position) -> PositionRecord:
    return PositionRecord(
        label=position.label,
        in_final=position.final is not None,
        held_by=[_holder(each) for each in position.held_by],
        final_quote=position.final.text if position.final else None,
        corrected=position.is_corrected,
    )


def _idea(idea: Idea) -> IdeaRecord:
    mentions = [MentionRecord(**dict(_holder(each.quote)), stance=each.stance) for each in idea.mentions]
    return IdeaRecord(
        text=idea.text,
        raised_by=idea.raised_by,
        in_final=idea.final is not None,
        mentions=mentions,
        taken_up_by=idea.agents_who("took up"),
        fate=idea.fate,
        final_quote=idea.final.text if idea.final else None,
        source=idea.source,
        source_name=(idea.given and idea.given.name) or None,
        source_quote=(idea.given and idea.given.sentence) or None,
        source_checked=idea.is_checked,
        repeated_by=idea.agents_who("repeated"),
        corrected=idea.is_corrected,
    )
