"""Has an analyst, hosted or local, take notes on some texts. A subclass says which, and where the notes are kept."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping

from massgen_core import events as ev
from massgen_core.analysis.closed import is_a_sum
from massgen_core.analysis.notes import AnalystUsage, Notes, Text
from massgen_core.analyst import large, small
from massgen_core.analyst.material import NonsenseError
from massgen_core.analyst.orders import model_of
from massgen_core.analyst.questioner import LocalQuestioner
from massgen_core.config.schema import Agent, Team
from massgen_core.errors import MassGenError
from massgen_core.logfile import own_fault
from massgen_core.models.exchange import CallError
from massgen_core.models.routing import route
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import Launch, keys_for, new_run_id
from massgen_core.runtime.threads import in_analysis_thread, in_store_thread
from massgen_core.runtime.warmup import load_adapter

POLL_S = 0.25

_CHARS_PER_TOKEN_OF_WINDOW = 1.5  # half the window, at three characters a token


class GivenUpError(MassGenError):
    """The reading cannot go on, for the reason given."""


class DeclinedError(MassGenError):
    """This analyst is known to misread such a run."""


class NoteTaker(ABC):
    _runtime: Runtime
    _notes: Notes
    _state: RunState
    """The run that gives the task and the time limits."""

    @property
    @abstractmethod
    def _analyst(self) -> Agent: ...

    @property
    @abstractmethod
    def _keys(self) -> Mapping[str, str]:
        """By agent id."""

    @property
    @abstractmethod
    def _texts(self) -> list[Text]:
        """All that there are so far, whether they have been read or not."""

    @property
    @abstractmethod
    def _private_texts(self) -> list[str]:
        """What must not reach the log file."""

    @abstractmethod
    async def _read_all(self) -> None:
        """Calls `_read` as often as it needs to, and then sets the status."""

    @abstractmethod
    def _store_notes(self) -> None: ...

    @abstractmethod
    def _is_told_to_stop(self) -> bool: ...

    @abstractmethod
    def _let_go(self) -> None:
        """Called once the reading has ended, however it did."""

    async def finish(self) -> Notes:
        """However the reading ends, its notes say so. Cancelling this stops it."""
        work = asyncio.create_task(self._read_or_explain())
        try:
            while not work.done() and not await in_store_thread(self._is_told_to_stop):
                await asyncio.wait([work], timeout=POLL_S)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            try:
                if self._notes.is_under_way:
                    self._change(status="stopped")
                await self._keep()
            finally:
                self._let_go()
        return self._notes

    def _change(self, **changes: object) -> None:
        self._notes = self._notes.model_copy(update=changes)

    async def _keep(self) -> None:
        await in_store_thread(self._store_notes)

    async def _read_or_explain(self) -> None:
        try:
            await self._read_all()
        except DeclinedError as error:
            self._change(status="declined", trouble=str(error))
        except (MassGenError, CallError, NonsenseError) as error:
            self._change(status="failed", trouble=str(error))
        except TimeoutError:
            self._change(status="failed", trouble="It took too long over one question.")
        except Exception as error:  # noqa: BLE001  (a reading ends here)
            private = [*self._private_texts, *self._keys.values()]
            self._change(status="failed", trouble=await in_store_thread(own_fault, "reading a run", error, private))

    async def _read(self, texts: list[Text], with_positions: bool) -> None:
        self._change(status="reading", analyst=model_of(self._analyst))
        await self._keep()
        if self._analyst.backend.type == "local":
            await self._read_by_small_questions(texts, with_positions)
        else:
            await self._read_by_steps(texts, with_positions)

    def _has_copied_a_note_for(self, text: Text) -> bool:
        """A winning answer that stands as the final one need not be read twice."""
        noted = self._notes.by_text
        for other in self._texts:
            if other.text == text.text and other.key in noted:
                note = noted[other.key].model_copy(update={"agent": text.agent, "version": text.version})
                self._notes = self._notes.with_note(note)
                return True
        return False

    async def _read_by_steps(self, texts: list[Text], with_positions: bool) -> None:
        window = route(self._analyst.backend).window_tokens
        most_chars = large.MOST_CHARS_IN_A_CALL
        if window:
            most_chars = min(most_chars, int(window * _CHARS_PER_TOKEN_OF_WINDOW))
        for whole_batch in large.batches(texts, most_chars):
            batch = [text for text in whole_batch if not self._has_copied_a_note_for(text)]
            if batch:
                await self._read_batch(batch, with_positions)
            await self._keep()

    async def _read_batch(self, batch: list[Text], with_positions: bool) -> None:
        task = self._state.start.prompt
        prompt = await in_analysis_thread(large.prompt_for, task, batch, self._notes, with_positions)
        reply = await self._reply_to(prompt)
        try:
            notes = await in_analysis_thread(large.with_reply, self._notes, batch, reply, with_positions)
        except NonsenseError as trouble:
            reply = await self._reply_to(large.prompt_again(prompt, trouble))
            notes = await in_analysis_thread(large.with_reply, self._notes, batch, reply, with_positions)
        self._notes = await in_analysis_thread(large.with_repeats, notes, self._texts)

    async def _reply_to(self, prompt: str) -> str:
        """The call is a run of one agent, so it is paced, retried and cleared of keys like any other."""
        analyst = self._analyst
        team = Team(agents=(analyst,), timeout_settings=self._state.team.timeout_settings)
        keys = dict(self._keys)
        if analyst.id not in keys:
            keys = await in_store_thread(keys_for, team, {})
        start = ev.RunStarted(run_id=new_run_id(), prompt=prompt, team=team, seed=0)
        call = fold(await self._runtime.run_unstored(Launch(run_id=start.run_id, start=start, keys=keys)))
        self._change(usage=self._notes.usage.plus(AnalystUsage.model_validate(call.spending, from_attributes=True)))
        if call.dropped:
            raise GivenUpError(call.dropped[analyst.id].message)
        if call.final is None:
            raise GivenUpError(call.ending_note)
        if call.answers[-1].hit_length_limit:
            raise NonsenseError("Its reply was cut off at the length limit.")
        return call.final.text

    async def _read_by_small_questions(self, texts: list[Text], with_positions: bool) -> None:
        task = self._state.start.prompt
        if await in_analysis_thread(is_a_sum, task, self._texts):
            raise DeclinedError("A local analyst cannot tell the steps of a sum apart; a hosted one can be chosen.")
        pool, backend = self._runtime.shared.local, self._analyst.backend
        async with pool.use(backend, gives_way=True) as server:
            await asyncio.gather(load_adapter(), server.ready(lambda _: None))
            model = LocalQuestioner(pool, server, backend)
            try:
                await small.check_competence(model)
                for text in texts:
                    if not self._has_copied_a_note_for(text):
                        earlier = [each for each in self._texts if each.key in self._notes.by_text]
                        self._notes = await small.with_text_read(
                            model, task, self._notes, earlier, text, with_positions
                        )
                    self._change(usage=self._notes.usage.plus(model.take_usage()))
                    await self._keep()
            finally:
                self._change(usage=self._notes.usage.plus(model.take_usage()))
