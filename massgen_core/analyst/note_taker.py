"""Has an analyst sit the exam, and take notes on some texts. `reader.py` says which, and keeps the notes."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from massgen_core.analysis.notes import Notes, Text
from massgen_core.analyst.exam import exam_prompt, mistakes_in
from massgen_core.analyst.exam_results import has_passed, keep_result, sole_sitting
from massgen_core.analyst.prompts import MOST_CHARS_IN_A_CALL, Prompt, batches, once_more, step_prompt
from massgen_core.analyst.replies import UnusableReplyError, with_repeats, with_reply
from massgen_core.analyst.second_look import second_looks, with_doubts, with_second_look
from massgen_core.analyst.sources import MOST_GIVEN_CHARS, Source, excerpts_for, with_copied_givens
from massgen_core.config.schema import Agent, Team, Timeouts
from massgen_core.errors import MassGenError
from massgen_core.events import TotalUsage
from massgen_core.models.routing import route
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import new_run
from massgen_core.system.threads import in_analysis_thread, in_store_thread
from massgen_core.teams.keys import keys_for

_CHARS_PER_TOKEN_OF_WINDOW = 1.5  # half the window, at three characters a token

_Callback = Callable[[], Awaitable[None]]


class GivenUpError(MassGenError):
    """The reading cannot go on, for the reason given."""


class Terms(NamedTuple):
    """Who is called, with which keys, and how long it may take."""

    analyst: Agent
    keys: dict[str, str]
    timeouts: Timeouts

    @property
    def most_chars(self) -> int:
        """How much of the run fits in one call."""
        window = route(self.analyst.backend).window_tokens
        return min(MOST_CHARS_IN_A_CALL, int(window * _CHARS_PER_TOKEN_OF_WINDOW)) if window else MOST_CHARS_IN_A_CALL


class NoteTaker:
    """The notes of one reading, which grow with each call."""

    def __init__(self, runtime: Runtime, notes: Notes, before_each_call: _Callback, keep: _Callback) -> None:
        """Starts from `notes`, and calls `keep` whenever the notes are worth storing."""
        self.notes = notes
        self._runtime, self._before_each_call, self._keep = runtime, before_each_call, keep

    def change(self, **changes: object) -> None:
        self.notes = self.notes.model_copy(update=changes)

    async def passes_the_exam(self, terms: Terms) -> bool:
        """Gives the model's result, for which it sits the exam if need be. A failed call raises, and is no result."""
        store, backend = await self._runtime.store(), terms.analyst.backend
        if (result := await in_store_thread(has_passed, store, backend)) is not None:
            return result
        await self._begin()
        async with sole_sitting(store, backend):
            if (result := await in_store_thread(has_passed, store, backend)) is not None:
                return result
            mistakes = await self.mistakes_in_the_exam(terms)
            await in_store_thread(keep_result, store, backend, mistakes)
            return not mistakes

    async def mistakes_in_the_exam(self, terms: Terms) -> list[str]:
        prompt = exam_prompt()
        try:
            return mistakes_in(await self._asked(terms, prompt, partial(with_reply, Notes(analyst=""), prompt)))
        except UnusableReplyError as trouble:
            return [str(trouble)]

    async def read(self, terms: Terms, texts: list[Text], unread: list[Text], sources: Sequence[Source]) -> None:
        """Reads the `unread` ones of a run's `texts` so far."""
        await self._begin()
        for_sources = min(MOST_GIVEN_CHARS, terms.most_chars // 3)
        for_texts = terms.most_chars - min(for_sources, sum(len(source.text) for source in sources))
        for whole_batch in batches(unread, for_texts):
            if batch := [text for text in whole_batch if not self._has_copied_a_note_for(text, texts)]:
                earlier = self.notes
                excerpts = await in_analysis_thread(excerpts_for, batch, sources, for_sources)
                prompt = await in_analysis_thread(step_prompt, batch, excerpts, earlier)
                notes = await self._asked(terms, prompt, partial(with_reply, earlier, prompt))
                notes = await in_analysis_thread(with_repeats, with_doubts(notes, earlier), texts)
                notes = await in_analysis_thread(with_copied_givens, notes, texts, sources)
                unseen = dict.fromkeys([*(notes.unseen or ()), *(each for one in excerpts for each in one.unseen)])
                self.notes = notes.model_copy(update={"unseen": tuple(unseen), "usage": self.notes.usage})
            await self._keep()

    async def look_again(self, terms: Terms, texts: list[Text]) -> None:
        """Settles the doubts that the notes have. Those for which no usable reply comes stay doubts."""
        for look in await in_analysis_thread(list, second_looks(self.notes, texts, terms.most_chars)):
            settled = partial(with_second_look, self.notes, look)
            with suppress(UnusableReplyError):
                notes = await self._asked(terms, look.prompt, settled) if look.prompt.written else settled(None)
                self.change(notes=(await in_analysis_thread(with_repeats, notes, texts)).notes)

    async def _begin(self) -> None:
        self.change(status="reading")
        await self._keep()

    def _has_copied_a_note_for(self, text: Text, texts: list[Text]) -> bool:
        """Copies the note on an equal text, if there is one, such as a winning answer that stands as the final one."""
        noted = self.notes.by_text
        for other in texts:
            if other.text == text.text and other.key in noted:
                note = noted[other.key].model_copy(update={"agent": text.agent, "version": text.version})
                self.notes = self.notes.with_note(note)
                return True
        return False

    async def _asked(self, terms: Terms, prompt: Prompt, noted: Callable[[str], Notes]) -> Notes:
        """Gives what is `noted` of the reply to a prompt, and asks once more if the first cannot be used."""
        try:
            return await in_analysis_thread(noted, await self._reply_to(terms, prompt.text, prompt.schema))
        except UnusableReplyError as trouble:
            again = once_more(prompt, str(trouble))
            return await in_analysis_thread(noted, await self._reply_to(terms, again, prompt.schema))

    async def _reply_to(self, terms: Terms, prompt: str, schema: dict[str, Any]) -> str:
        """Makes a call as a run of one agent, so that it is paced, retried and cleared of keys like any other."""
        await self._before_each_call()
        analyst = terms.analyst
        team = Team(agents=(analyst,), timeout_settings=terms.timeouts)
        keys = terms.keys if analyst.id in terms.keys else await in_store_thread(keys_for, team, {})
        launch = new_run(prompt, team, keys, seed=0).model_copy(update={"reply_schema": schema})
        call = await self._runtime.run_unstored(launch)
        self.change(usage=self.notes.usage.plus(TotalUsage.model_validate(call.spending, from_attributes=True)))
        if call.dropped:
            raise GivenUpError(call.dropped[analyst.id].message)
        if call.final is None:
            raise GivenUpError(call.ending_note)
        if call.answers[-1].hit_length_limit and analyst.backend.max_tokens:  # the setting's fault, not the model's
            raise GivenUpError("Its reply was cut off at the length limit. Raise the analyst's max_tokens.")
        if call.answers[-1].hit_length_limit:
            raise UnusableReplyError("Its reply was cut off at the length limit.")
        return call.final.text
