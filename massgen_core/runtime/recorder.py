"""Folds events into a run's state as they happen, with every key removed."""

import time
from collections.abc import Callable, Iterable

from rapidfuzz.distance import Prefix

from massgen_core import events as ev
from massgen_core.config.keys import REMOVED, KeyRemover, with_each_text
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.state import RunState

KEY_IN_REPLY = f"A key was removed from a reply. {REMOVED} stands in its place."

_CONTEXT_CHARS = 8


class Recorder:
    """Keeps `state` up to date, in memory alone."""

    state: RunState

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = KeyRemover(keys)
        self._held: dict[str, list[ev.TextStreamed]] = {}
        self.review: Callable[[RunState, ev.Event], ev.Event] = lambda _, event: event
        """A hook that is given each event before it is recorded, and returns the one to record."""

    def record(self, event: ev.Event) -> None:
        if isinstance(event, ev.CallFinished | ev.CallFailed):
            self._record_held(event.call, has_ended=True)
        event = self.review(self.state, self._without_keys(event))
        self._add(self.state, event)

    def warn(self, text: str) -> None:
        if self._keys.text(text) not in self.state.warnings:
            self.record(ev.WarningRaised(text=text))

    def stream(self, piece: ev.TextStreamed) -> None:
        """Holds a piece of text until the next `flush`, so that the log grows by batches, not tokens."""
        self._held.setdefault(piece.call, []).append(piece)

    def flush(self) -> None:
        for call in list(self._held):
            self._record_held(call, has_ended=False)

    def _record_held(self, call: str, has_ended: bool) -> None:
        """Records a call's held text, read together with the end of what came before, as a key can come in pieces."""
        pieces = self._held.get(call)
        if not pieces:
            return
        so_far = self.state.steps[-1].calls[call]
        text = (so_far.text[-_CONTEXT_CHARS:], "".join(piece.text for piece in pieces))
        thinking = (so_far.thinking[-_CONTEXT_CHARS:], "".join(piece.thinking for piece in pieces))
        may_be_half_a_key = any(new and self._keys.may_end_in_a_key(old + new) for old, new in (text, thinking))
        if may_be_half_a_key and not has_ended:
            return
        del self._held[call]
        searches = tuple(self._keys.text(query) for piece in pieces for query in piece.searches)
        self.record(
            ev.TextStreamed(call=call, text=self._after(*text), thinking=self._after(*thinking), searches=searches)
        )

    def _after(self, old: str, new: str) -> str:
        """Returns `new` without any key that is in it, or that begins in `old`."""
        whole = self._keys.text(old + new)
        if whole != old + new:
            self.warn(KEY_IN_REPLY)
        return whole[Prefix.similarity(old, whole) :]

    def _without_keys(self, event: ev.Event) -> ev.Event:
        """Removes keys from an event that brings new text. Prompts, answers and votes are made of cleaned texts."""
        if isinstance(event, ev.CallFailed):
            failure = ev.Failure(kind=event.failure.kind, message=self._keys.error(event.failure.message))
            return event.model_copy(update={"failure": failure})
        if isinstance(event, ev.WarningRaised | ev.ToolFinished | ev.NoteGiven):
            return with_each_text(event, self._keys.text)
        if isinstance(event, ev.CallFinished):
            clean = with_each_text(event, self._keys.text)
            if clean is not event:
                self.warn(KEY_IN_REPLY)
            return clean
        return event

    def _add(self, before: RunState | None, event: ev.Event) -> ev.Entry:
        # A computer's clock can be set back, and a run whose times go back would be refused on import.
        at = max(time.time(), before.updated_at if before else 0)
        entry = ev.Entry(ev.whole_ms(at), event)
        self.state = apply(before, entry)
        return entry
