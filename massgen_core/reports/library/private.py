"""The parts of a run that are published only if the author says so, and a run without them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from massgen_core import events as ev
from massgen_core.analysis.borrowing import Tracer
from massgen_core.analysis.notes import Given, Input, Notes
from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.reports.export_types import Private
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.store.runs import as_seen
from massgen_core.transfer.masking import Masker

TITLES: dict[Private, str] = {
    "attachments": "Attachments",
    "tools": "Tool results",
    "interviews": "Interviews",
    "room": "The room's messages",
}
NOT_PUBLISHED = "(not published)"

_Input = TypeVar("_Input", bound=Input)


class PrivatePart(NamedTuple):
    kind: Private
    about: str
    """Its name or its words, by which the author knows it."""


def files_of(state: RunState) -> list[ev.Attachment]:
    return [*state.start.attachments, *(file for note in state.notes for file in note.given.attachments)]


def private_parts(state: RunState) -> Iterator[PrivatePart]:
    for file in files_of(state):
        yield PrivatePart("attachments", file.name)
    for use in state.tool_uses:
        yield PrivatePart("tools", f"{use.request.short_name} {use.request.arguments}")
    for reply in (call.reply for step in state.steps for call in step.calls.values() if call.reply):
        for about in (*reply.searches, *(source.url or source.title for source in reply.sources)):
            yield PrivatePart("tools", about)
    for asked in state.inquiries.interviews:
        yield PrivatePart("interviews", asked.question)
        if asked.sender == "room":
            yield PrivatePart("room", asked.question)
    for text in _rooms_notes(state):
        yield PrivatePart("room", text)


@dataclass(frozen=True)
class _ScreenedRun(ReportedRun):
    whole: RunState = field(kw_only=True)

    @cached_property
    def tracer(self) -> Tracer:
        """Traces the whole run. Without its files and notes, their wording would pass for an agent's own."""
        tracer = Tracer(self.whole)
        tracer.borrowing(self.whole)
        return tracer


def screened(run: ReportedRun, included: Collection[Private], masker: Masker) -> ReportedRun:
    """Gives a run with no key, no folder and none of its private parts but the `included`. Its findings stay true."""
    whole = _masked(run.entries, masker)
    screen = _Screen(fold(whole), included)
    entries = [ev.Entry(each.at, screen.event(each.event)) for each in whole]
    state = replace(fold(entries), inquiries=masker.model(screen.inquiries(run.state.inquiries)))
    parts: dict[str, Any] = {each.name: getattr(run, each.name) for each in fields(run)}
    parts |= {"state": as_seen(state, live=False), "entries": entries}
    if notes := run.notes:
        unstored = {"corrections": tuple(map(masker.model, notes.corrections)), "is_read": notes.is_read}
        parts["notes"] = masker.model(screen.notes(notes)).model_copy(update=unstored)
    return _ScreenedRun(**parts, whole=screen.state)


def _masked(entries: Sequence[ev.Entry], masker: Masker) -> list[ev.Entry]:
    """Masks the events, and drops what was sent to the models. A reply with a mask in it is not replayed in pieces."""
    streams: dict[str, list[ev.TextStreamed]] = {}
    for each in entries:
        if isinstance(each.event, ev.TextStreamed):
            streams.setdefault(each.event.call, []).append(each.event)

    def has_a_secret(pieces: list[ev.TextStreamed]) -> bool:
        text = "\n".join(["".join(each.text for each in pieces), "".join(each.thinking for each in pieces)])
        return masker.text(text) != text

    unstreamed = {call for call, pieces in streams.items() if has_a_secret(pieces)}

    def masked(event: ev.Event) -> ev.Event:
        if isinstance(event, ev.CallStarted):
            return event.model_copy(update={"messages": ()})
        if isinstance(event, ev.TextStreamed) and event.call in unstreamed:
            return ev.TextStreamed(call=event.call)
        return masker.model(event)

    return [ev.Entry(each.at, masked(each.event)) for each in entries]


def _rooms_notes(state: RunState) -> list[str]:
    return [note.given.text for note in state.notes if note.given.sender == "room"]


class _Screen:
    """Takes the private parts that are not `included` out of all that is known of one run."""

    def __init__(self, state: RunState, included: Collection[Private]) -> None:
        self.state, self._out = state, set(TITLES).difference(included)
        self._stand_ins: dict[str, str] = {}
        """What is said in place of each file's name and each message from the room."""
        if "attachments" in self._out:
            names = dict.fromkeys(file.name for file in files_of(state))
            self._stand_ins |= {name: f"file {number} {NOT_PUBLISHED}" for number, name in enumerate(names, 1)}
        if "room" in self._out:
            self._stand_ins |= dict.fromkeys(_rooms_notes(state), NOT_PUBLISHED)

    def event(self, event: ev.Event) -> ev.Event:
        return event.model_copy(update=self._without_words(event) | self._without_tools(event))

    def inquiries(self, inquiries: Inquiries) -> Inquiries:
        def is_out(asked: Interview) -> bool:
            return "interviews" in self._out or (asked.sender == "room" and "room" in self._out)

        kept = (each for each in inquiries.asked if not (isinstance(each, Interview) and is_out(each)))
        return inquiries.model_copy(update={"asked": tuple(kept)})

    def notes(self, notes: Notes) -> Notes:
        """Keeps where each idea was given, so that it is still no agent's, but not the sentence that gave it."""
        unseen = notes.unseen and tuple(map(self._input, notes.unseen))
        return notes.model_copy(update={"givens": tuple(map(self._input, notes.givens)), "unseen": unseen})

    def _input(self, given: _Input) -> _Input:
        from_the_room = any(note.step == given.step and note.given.sender == "room" for note in self.state.notes)
        if given.source == "tool":
            is_out = "tools" in self._out
        elif given.name:
            is_out = "attachments" in self._out
        else:
            is_out = given.source == "note" and from_the_room and "room" in self._out
        changes = {"name": self._stand_ins.get(given.name, given.name)}
        return given.model_copy(update=changes | {"sentence": ""} if is_out and isinstance(given, Given) else changes)

    def _without_words(self, event: ev.Event) -> dict[str, object]:
        match event:
            case ev.RunStarted(branch=branch):
                if branch:
                    branch = branch.model_copy(update={"changes": tuple(map(self._reworded, branch.changes))})
                warnings = tuple(map(self._reworded, event.warnings))
                return {"attachments": self._files(event.attachments), "warnings": warnings, "branch": branch}
            case ev.NoteGiven():
                text = self._stand_ins.get(event.text, event.text) if event.sender == "room" else event.text
                return {"attachments": self._files(event.attachments), "text": text}
            case ev.WarningRaised():
                return {"text": self._reworded(event.text)}
            case ev.RunEnded() | ev.FinalAnswerGiven():
                return {"note": self._reworded(event.note)}
            case ev.CallFailed() | ev.AgentDropped() | ev.RevisionDropped() | ev.VoteWithheld() if event.failure:
                return {"failure": ev.Failure(kind=event.failure.kind, message=self._reworded(event.failure.message))}
        return {}

    def _without_tools(self, event: ev.Event) -> dict[str, object]:
        if "tools" not in self._out:
            return {}
        match event:
            case ev.ToolFinished():
                return {"text": NOT_PUBLISHED, "sources": ()}
            case ev.TextStreamed():
                return {"searches": ()}
            case ev.CallFinished():
                requests = tuple(each.model_copy(update={"arguments": "{}"}) for each in event.tool_requests)
                return {"tool_requests": requests, "searches": (), "sources": (), "to_send_back": ""}
        return {}

    def _files(self, files: tuple[ev.Attachment, ...]) -> tuple[ev.Attachment, ...]:
        if "attachments" not in self._out:
            return files
        return tuple(ev.Attachment(name=self._stand_ins[each.name], media_type=each.media_type) for each in files)

    def _reworded(self, message: str) -> str:
        """Takes the files' names and the room's words out of one of our own messages."""
        for words in sorted(self._stand_ins, key=len, reverse=True):
            message = message.replace(words, self._stand_ins[words])
        return message
