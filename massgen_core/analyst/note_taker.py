"""Has an analyst, hosted or local, take notes on some texts. `reader.py` says which, and keeps the notes."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from massgen_core.analysis.closed import is_a_sum
from massgen_core.analysis.notes import AnalystUsage, Notes, Text
from massgen_core.analyst import large, small
from massgen_core.analyst.material import DeclinedError, UnusableReplyError
from massgen_core.analyst.orders import model_of
from massgen_core.analyst.questioner import LocalQuestioner
from massgen_core.config.schema import Agent, Team
from massgen_core.errors import MassGenError
from massgen_core.models.routing import route
from massgen_core.models.warmup import load_adapter
from massgen_core.protocol.state import RunState
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import new_run
from massgen_core.system.threads import in_analysis_thread, in_store_thread
from massgen_core.teams.keys import keys_for

_CHARS_PER_TOKEN_OF_WINDOW = 1.5  # half the window, at three characters a token

_Callback = Callable[[], Awaitable[None]]


class GivenUpError(MassGenError):
    """The reading cannot go on, for the reason given."""


@dataclass(frozen=True)
class Assignment:
    """Some texts for an analyst to read."""

    analyst: Agent
    keys: dict[str, str]
    state: RunState
    """The run that gives the task and the time limits."""
    texts: list[Text]
    """All the texts so far, whether they have been read or not."""
    unread: list[Text]
    with_positions: bool


class NoteTaker:
    """The notes of one reading, which grow with each assignment."""

    def __init__(self, runtime: Runtime, notes: Notes, before_each_call: _Callback, keep: _Callback) -> None:
        """Starts from `notes`, and calls `keep` whenever the notes are worth storing."""
        self.notes = notes
        self._runtime, self._before_each_call, self._keep = runtime, before_each_call, keep

    def change(self, **changes: object) -> None:
        self.notes = self.notes.model_copy(update=changes)

    async def read(self, job: Assignment) -> None:
        self.change(status="reading", analyst=model_of(job.analyst))
        await self._keep()
        await (self._read_by_small_questions(job) if job.analyst.backend.type == "local" else self._read_by_steps(job))

    def _has_copied_a_note_for(self, text: Text, job: Assignment) -> bool:
        """Copies the note on an equal text, if there is one, such as a winning answer that stands as the final one."""
        noted = self.notes.by_text
        for other in job.texts:
            if other.text == text.text and other.key in noted:
                note = noted[other.key].model_copy(update={"agent": text.agent, "version": text.version})
                self.notes = self.notes.with_note(note)
                return True
        return False

    async def _read_by_steps(self, job: Assignment) -> None:
        most_chars = large.MOST_CHARS_IN_A_CALL
        if window := route(job.analyst.backend).window_tokens:
            most_chars = min(most_chars, int(window * _CHARS_PER_TOKEN_OF_WINDOW))
        for whole_batch in large.batches(job.unread, most_chars):
            if batch := [text for text in whole_batch if not self._has_copied_a_note_for(text, job)]:
                await self._read_batch(batch, job)
            await self._keep()

    async def _read_batch(self, batch: list[Text], job: Assignment) -> None:
        earlier, task = self.notes, job.state.start.prompt
        prompt = await in_analysis_thread(large.prompt_for, task, batch, earlier, job.with_positions)
        reply = await self._reply_to(prompt, job)
        try:
            notes = await in_analysis_thread(large.with_reply, self.notes, batch, reply, job.with_positions)
        except UnusableReplyError as trouble:
            reply = await self._reply_to(large.prompt_again(prompt, trouble), job)
            notes = await in_analysis_thread(large.with_reply, self.notes, batch, reply, job.with_positions)
        notes = await in_analysis_thread(large.with_repeats, notes, job.texts)
        self.notes = large.with_doubts(notes, earlier, [text for text in job.texts if text.step == batch[0].step])

    async def _reply_to(self, prompt: str, job: Assignment) -> str:
        """Makes a call as a run of one agent, so that it is paced, retried and cleared of keys like any other."""
        await self._before_each_call()
        team = Team(agents=(job.analyst,), timeout_settings=job.state.team.timeout_settings)
        keys = job.keys if job.analyst.id in job.keys else await in_store_thread(keys_for, team, {})
        call = await self._runtime.run_unstored(new_run(prompt, team, keys, seed=0))
        self.change(usage=self.notes.usage.plus(AnalystUsage.model_validate(call.spending, from_attributes=True)))
        if call.dropped:
            raise GivenUpError(call.dropped[job.analyst.id].message)
        if call.final is None:
            raise GivenUpError(call.ending_note)
        if call.answers[-1].hit_length_limit:
            raise UnusableReplyError("Its reply was cut off at the length limit.")
        return call.final.text

    async def _read_by_small_questions(self, job: Assignment) -> None:
        """Has a local model read, and is the only way into `small.py` and `questioner.py`."""
        task = job.state.start.prompt
        if await in_analysis_thread(is_a_sum, task, job.texts):
            raise DeclinedError("A local analyst cannot tell the steps of a sum apart; a hosted one can be chosen.")
        pool, backend = self._runtime.shared.local, job.analyst.backend
        async with pool.use(backend, gives_way=True) as server:
            await asyncio.gather(load_adapter(), server.ready(lambda _: None))
            model = LocalQuestioner(pool, server, backend)
            try:
                await small.check_competence(model)
                for text in job.unread:
                    if not self._has_copied_a_note_for(text, job):
                        read = [each for each in job.texts if each.key in self.notes.by_text]
                        self.notes = await small.with_text_read(model, task, self.notes, read, text, job.with_positions)
                    self.change(usage=self.notes.usage.plus(model.take_usage()))
                    await self._keep()
            finally:
                self.change(usage=self.notes.usage.plus(model.take_usage()))
