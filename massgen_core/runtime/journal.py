"""Writes one run's events: keys removed, stored first, and only then shown."""

import asyncio
from collections.abc import Callable

from massgen_core import events as ev
from massgen_core.config.keys import with_each_text
from massgen_core.errors import InputError
from massgen_core.logfile import log_fault
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import KEY_IN_REQUEST
from massgen_core.runtime.launch import Launch, NewRun
from massgen_core.runtime.recorder import Recorder
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_store_thread

Watcher = Callable[[RunState, ev.Event], None]
"""A function that is called with each event once it is stored, and with the state that it led to."""

_SIGNS_OF_LIFE = (ev.TextStreamed, ev.CallFinished, ev.ModelProgressed, ev.RunPaused, ev.RunEnded)
_Batch = list[tuple[ev.Entry, RunState]]


class Journal(Recorder):
    """The only writer of a run's events. `state` is always up to date, and the store can lag behind it."""

    def __init__(self, store: Store, launch: Launch, watcher: Watcher | None, batched: bool) -> None:
        """Stores the first event, in whichever thread. All later ones are recorded on the event loop."""
        super().__init__(launch.keys.values())
        self._store, self._watcher = store, watcher
        self._config_path = launch.config_path if isinstance(launch, NewRun) else None
        self._in_lockstep = watcher is not None and not batched
        self._unstored: _Batch = []
        self._watcher_failed = self._is_tentative = self.was_paused = False
        self._writer: asyncio.Task[None] | None = None
        if isinstance(launch, NewRun):
            self._add(None, self._start_without_keys(launch.start))
        elif (stored := store.state(launch.run_id)).status == "running":
            self._add(stored, ev.RunResumed(step_by_step=launch.step_by_step))
            self.was_paused = bool(stored.pause)
        else:
            raise InputError(f"Run {launch.run_id} has already ended.")
        self._texts = store.texts(self.state.start.run_id)
        self._unshown = self._store_batch(self._take_unstored())

    def be_tentative(self) -> None:
        """Stores nothing until a model shows a sign of life, or `commit` is called. Until then nothing is paid for."""
        self._is_tentative = True

    def commit(self) -> None:
        self._is_tentative = False
        if self._unstored and self._writer is None:
            self._writer = asyncio.create_task(self._write())

    @property
    def is_behind(self) -> bool:
        return self._writer is not None

    async def stored(self) -> None:
        """Returns once all that was recorded is in the store. Raises `StoreError` if it cannot be."""
        while self._writer:
            await asyncio.shield(self._writer)

    def raise_fault(self) -> None:
        """Raises any fault that storing the events has met, without waiting."""
        if self._writer and self._writer.done():
            self._writer.result()

    def record(self, event: ev.Event) -> None:
        super().record(event)
        if not self._is_tentative or isinstance(event, _SIGNS_OF_LIFE):
            self.commit()

    def _start_without_keys(self, start: ev.RunStarted) -> ev.RunStarted:
        clean = with_each_text(start, self._keys.text)
        if clean is start:
            return start
        return clean.model_copy(update={"warnings": (*clean.warnings, KEY_IN_REQUEST)})

    def _add(self, before: RunState | None, event: ev.Event) -> ev.Entry:
        entry = super()._add(before, event)
        self._unstored.append((entry, self.state))
        return entry

    def _take_unstored(self) -> _Batch:
        size = 1 if self._in_lockstep else len(self._unstored)
        batch, self._unstored = self._unstored[:size], self._unstored[size:]
        return batch

    async def _write(self) -> None:
        """Stores the waiting events. If it fails, it stays as `_writer`, so that nothing is stored after a gap."""
        while self._unstored:
            self._unshown += await in_store_thread(self._store_batch, self._take_unstored())
            self.show_stored()
        self._writer = None

    def _store_batch(self, batch: _Batch) -> _Batch:
        entries, state = [entry for entry, _ in batch], batch[-1][1]
        self._store.append(state, *entries, config_path=self._config_path, texts=self._texts)
        return batch

    def show_stored(self) -> None:
        """Shows the watcher the events that have been stored since it was last called."""
        batch, self._unshown = self._unshown, []
        if self._watcher is None:
            return
        for entry, state in batch:
            try:
                self._watcher(state, entry.event)
            except Exception as error:  # noqa: BLE001  (a watcher is someone else's code, and must not end the run)
                self._report_watcher(error)

    def _report_watcher(self, error: Exception) -> None:
        if self._watcher_failed:
            return
        self._watcher_failed = True
        where = log_fault(f"calling the watcher of run {self.state.start.run_id}", error, self.state.private_texts)
        if self.state.status == "running" and not self.state.final:
            self.warn(f"The watcher of this run raised {type(error).__name__}. The run went on. {where}")
