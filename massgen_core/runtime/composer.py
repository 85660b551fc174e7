"""Composes the request for each call of a run: its prompt, its files and its tools, fitted to the model's window."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from massgen_core import events as ev
from massgen_core.models import ollama
from massgen_core.models.exchange import CallError, File, Request
from massgen_core.models.optional import KEPT_RESULT_CHARS, LONG_RESULTS, TOOLS
from massgen_core.protocol.prompts import compose
from massgen_core.protocol.turns import Ask
from massgen_core.runtime.attachments import pdf_as_text, pdfs_withheld, withheld_from
from massgen_core.runtime.recorder import Recorder
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_store_thread
from massgen_core.text.trim import BYTES_PER_TOKEN, trim_evenly

_REPLY_TOKENS = 1024
_THINKING_REPLY_TOKENS = 8192
TRIMMED = "what it read was trimmed evenly"
_NOT_GIVEN = "Attached file {name}:\n[You cannot see this file. If the task needs it, say so, and do not guess at it.]"


class Composed(NamedTuple):
    request: Request
    opening: str
    """The part of its prompt that other calls in the step begin with too."""


class Composer:
    """Completes the requests of one run."""

    def __init__(
        self, journal: Recorder, store: Store, keys: Iterable[str], windows: dict[tuple[str, str], ollama.Window]
    ) -> None:
        self._journal, self._keys, self._ollama_windows = journal, tuple(keys), windows
        self._documents: dict[ev.Attachment, str] = {}
        """The text of each PDF that some model cannot take."""
        self._gaps: dict[str, list[str]] = {}
        """The warnings on what those texts lack, by the key of each file that was read after a refusal."""
        self._store, self._reading = store, asyncio.Lock()
        self._files: dict[ev.Attachment, File] = {}

    async def read_files(self) -> None:
        """Fetches the files that are new, and reads the text of each PDF that some model is known not to take."""
        state = self._journal.state
        async with self._reading:
            for file in state.attachments:
                if file.sha256 and file not in self._files:
                    content = await in_store_thread(self._store.file, file.sha256)
                    self._files[file] = File(file.name, file.media_type, content)
            for pdf in pdfs_withheld(state.team, state.attachments):
                if pdf not in self._documents:
                    self._documents[pdf] = await pdf_as_text(self._files[pdf], self._keys, self._journal.warn)

    def _files_for(self, agent: str) -> dict[ev.Attachment, File]:
        return {file: self._files[file] for file in self._journal.state.attachments_for(agent) if file.sha256}

    async def completed(self, ask: Ask, begun: Request, briefing: str) -> Composed:
        """Adds the prompt and the files to `begun`. `briefing` is what the model is told about its tools."""
        await self.read_files()
        for attached, file in self._files_for(ask.agent).items():
            if not file.is_image and begun.leaves_out(file) and attached not in self._documents:
                gaps = self._gaps[file.key] = []
                self._documents[attached] = await pdf_as_text(file, self._keys, gaps.append)
        if LONG_RESULTS in begun.left_out:
            begun = _with_results(begun, map(_shortened, begun.tool_results))
        if begun.route.prefix != "ollama_chat":
            request, opening, is_trimmed = self._fitted(ask, begun, briefing, begun.route.window_tokens)
            if is_trimmed:
                self._warn_of_window(ask, TRIMMED, begun.route.window_tokens)
            return Composed(request, opening)
        # Ollama must be told its window. Releases of it that cut a longer prompt in silence are never sent one.
        window = await self._ollama_window(begun)
        request, opening, is_trimmed = self._fitted(ask, begun, briefing, window.most, can_grow=not window.is_known)
        if window.is_known and request.usage_from_length("").input_tokens > window.most:
            if not request.functions_sent:
                fix = "Shorten the prompt, or set context_window if the model has a larger one."
                raise CallError("too_long", f"The prompt is too long for a window of {window.most:,} tokens. {fix}")
            composed = await self.completed(ask, replace(begun, left_out=begun.left_out | {TOOLS}), "")
            self._warn_of_window(ask, "a call was made without its tools", window.most)
            return composed
        if is_trimmed:
            self._warn_of_window(ask, TRIMMED, window.most)
        sent_bytes = len(request.whole_text.encode())
        size = window.grown_to_hold(sent_bytes // 2, request.backend.max_tokens or _THINKING_REPLY_TOKENS)
        return Composed(replace(request, route=replace(request.route, window_tokens=size)), opening)

    def warn_of_gaps(self, refused: Iterable[str]) -> None:
        """Tells people what the texts of these files lack. A file that was only suspected is no concern of theirs."""
        for key in refused:
            for gap in self._gaps.get(key, ()):
                self._journal.warn(gap)

    async def _ollama_window(self, request: Request) -> ollama.Window:
        where = request.route
        if where.window_tokens:
            return ollama.Window.fixed(where.window_tokens)
        which = (where.endpoint, where.model)
        if which in self._ollama_windows:
            return self._ollama_windows[which]
        window = await ollama.window_of(where.endpoint, where.model, request.key)
        return self._ollama_windows.setdefault(which, window) if window.is_known else window

    def _warn_of_window(self, ask: Ask, what: str, window: int | None) -> None:
        self._journal.warn(
            f"{self._journal.state.names[ask.agent]}: {what} to fit a {window:,}-token window. "
            "If its model has a larger one, set context_window."
        )

    def _fitted(
        self, ask: Ask, begun: Request, briefing: str, window: int | None, can_grow: bool = False
    ) -> tuple[Request, str, bool]:
        """Gives the request, its opening, and whether anything was trimmed.

        Tools take up to half of the room from the prompt, unless the window `can_grow` to hold them.
        """
        state = self._journal.state
        agent = state.team.agent(ask.agent)
        room = window - min(agent.backend.max_tokens or _REPLY_TOKENS, window // 2) if window else None
        room_for_prompt = room
        if room and not can_grow:
            room_for_prompt = room - min(len(begun.whole_text.encode()) // BYTES_PER_TOKEN, room // 2)
        withheld, its_files = withheld_from(agent, state.attachments_for(agent.id)), self._files_for(agent.id)
        documents = [
            self._documents.get(attached, _NOT_GIVEN.format(name=attached.name))
            for attached, file in its_files.items()
            if attached in withheld or begun.leaves_out(file)
        ]
        prompt = compose(state, ask, room_for_prompt, documents, briefing)
        files = tuple(file for attached, file in its_files.items() if attached not in withheld)
        shared = prompt.documents if state.start.study else None
        request = replace(begun, messages=prompt.messages, files=files, shared=shared)
        if begun.tool_results and not can_grow:
            texts = [result.text for result in begun.tool_results]
            request = _with_results(request, trim_evenly(texts, room, request.prompt_text + request.tools_text))
        return request, prompt.opening, prompt.trimmed or request.tool_results != begun.tool_results


def _shortened(result: ev.ToolFinished) -> str:
    is_long = len(result.text) > KEPT_RESULT_CHARS
    return f"{result.text[:KEPT_RESULT_CHARS]}\n[Cut off: there is no room for the rest.]" if is_long else result.text


def _with_results(request: Request, texts: Iterable[str]) -> Request:
    results = request.tool_results
    fitted = [result.model_copy(update={"text": text}) for result, text in zip(results, texts, strict=True)]
    return replace(request, tool_results=tuple(fitted))
