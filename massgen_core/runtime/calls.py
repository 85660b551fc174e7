"""Makes one call for a run: waits in line, keeps to its time limit, retries passing faults, and records it all."""

import asyncio
import logging
import random
import time
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from massgen_core import events as ev
from massgen_core.logfile import log, log_fault
from massgen_core.models.elimination import Elimination, Keys
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.local.pool import LocalServer
from massgen_core.models.routing import route
from massgen_core.protocol.jobs import position_grammar
from massgen_core.protocol.state import Call, ToolUse
from massgen_core.protocol.turns import Ask
from massgen_core.runtime.composer import Composed, Composer
from massgen_core.runtime.pace import LONGEST_WAIT_S
from massgen_core.runtime.recorder import Recorder
from massgen_core.runtime.resources import SharedResources
from massgen_core.runtime.untagged import Untagged
from massgen_core.store.runs import Store
from massgen_core.system.threads import in_store_thread

if TYPE_CHECKING:
    from massgen_core.runtime.toolbox import Toolbox

MAX_ATTEMPTS = 3
CANCELLED = ev.Failure(kind="cancelled", message="It was cut off before it finished.")
_FIRST_WAIT_S = 0.5
_POLL_S = 0.05


class _TimeInLine:
    """Measures the time in which a run has calls waiting in line at a provider, and none under way."""

    def __init__(self) -> None:
        self._waiting = self._under_way = 0
        self._earlier_s = 0.0
        self._changed_at = time.monotonic()

    @property
    def total_s(self) -> float:
        if self._waiting and not self._under_way:
            return self._earlier_s + time.monotonic() - self._changed_at
        return self._earlier_s

    def count(self, *, waiting: int = 0, under_way: int = 0) -> None:
        self._earlier_s = self.total_s
        self._changed_at = time.monotonic()
        self._waiting += waiting
        self._under_way += under_way


class Caller:
    """Makes the calls of one run."""

    def __init__(self, journal: Recorder, store: Store, keys: dict[str, str], shared: SharedResources) -> None:
        self._journal, self._keys, self._shared = journal, keys, shared
        self.servers: dict[str, LocalServer] = {}  # by agent, for those on a local model
        self.toolbox: Toolbox | None = None
        self.reply_schema: dict[str, Any] | None = None
        self.composer = Composer(journal, store, keys.values(), shared.ollama_windows)
        team = journal.state.team
        self._routes = {
            agent.id: route(agent.backend) for agent in team.agents if agent.id not in journal.state.removed
        }
        self._left_out: defaultdict[str, Keys] = defaultdict(frozenset)  # by agent, what its provider has refused
        self.time_in_line = _TimeInLine()  # which is not the team's doing

    @property
    def is_watched(self) -> bool:
        return self._journal.state.start.study is None and not self._shared.is_crowded

    async def make(self, ask: Ask) -> None:
        """Returns once the call is settled. If cancelled, the canceller settles it with `give_up`."""
        try:
            await self._make(ask)
        except CallError as error:
            self.give_up(ask, error.failure, error.usage)
        except Exception as error:  # noqa: BLE001  (a call ends here; it is our fault, so it is not sent again)
            doing = f"making a call in run {self._journal.state.start.run_id}"
            where = await in_store_thread(log_fault, doing, error, self._private_texts())
            message = f"MassGen Dashboard had a fault of its own ({type(error).__name__}), not the model's. {where}"
            self.give_up(ask, ev.Failure(kind="internal", message=message))

    def give_up(
        self, ask: Ask, failure: ev.Failure, usage: ev.Usage | None = None, retry_in_s: float | None = None
    ) -> None:
        """Records the end of an attempt. One that was under way still counts what it had used."""
        self._journal.flush()
        call = self._journal.state.steps[-1].calls.get(ask.call)
        if usage is None and call and call.ended_at is None:
            backend = self._journal.state.team.agent(ask.agent).backend
            sent = Request(ask.call, ask.purpose, backend, self._routes[ask.agent], tuple(call.messages))
            sent = replace(sent, earlier_replies=self._earlier_replies(ask))
            usage = sent.usage_from_length(call.text + call.thinking)
        self._journal.record(
            ev.CallFailed(
                call=ask.call, agent=ask.agent, purpose=ask.purpose, failure=failure, usage=usage, retry_in_s=retry_in_s
            )
        )

    async def _make(self, ask: Ask) -> None:
        if ask.continues:
            await self._use_tools(ask)
        if self.toolbox:
            await self.toolbox.offers.refresh(ask.agent)
        server = self.servers.get(ask.agent)
        if server and server.error:
            raise CallError("local", server.error)
        where = self._routes[ask.agent]
        earlier = self._shared.refused.get((where.endpoint, where.model), frozenset())
        elimination = Elimination(self._left_out[ask.agent], earlier)
        request, opening = await self._composed(ask, elimination)
        async with AsyncExitStack() as place_in_line:
            if server and opening and ask.purpose != "position":
                line = server.scorer if ask.purpose == "score" else server.reader_of(opening)
                await place_in_line.enter_async_context(line)
                while self._awaits_a_position(server):  # this call would push that answer out of the server's cache
                    await asyncio.sleep(_POLL_S)
            reply = await self._with_retries(ask, request, elimination)
        if elimination.left_out:
            self._left_out[ask.agent] |= elimination.left_out
            self._shared.refused[where.endpoint, where.model] = self._left_out[ask.agent]
        for warning in elimination.warnings():
            self._warn(ask, warning)
        self.composer.warn_of_gaps(elimination.left_out | elimination.shed)
        self._journal.record(reply)

    def _awaits_a_position(self, server: LocalServer) -> bool:
        """Says whether an agent on that server has finished writing, and has yet to give its position."""
        step = self._journal.state.steps[-1]
        for agent in step.waiting_for:
            wrote, asked = step.writing.get(agent), step.calls.get(Ask(agent, "position").call)
            has_written = wrote and wrote.reply and not wrote.reply.paused
            if has_written and self.servers.get(agent) is server and not (asked and asked.failures):
                return True
        return False

    async def _use_tools(self, ask: Ask) -> None:
        """Calls the tools that the turn's last reply asked for."""
        if self.toolbox is None:
            return
        try:
            async with asyncio.timeout(self._limit_s(ask) - self._used_s(ask)):
                await self.toolbox.carry_out(replace(ask, continues=ask.continues - 1).call)
        except TimeoutError:
            raise self._timed_out(ask) from None

    def _limit_s(self, ask: Ask) -> float:
        return float(getattr(self._journal.state.team.timeout_settings, _limit_setting(ask)))

    def _used_s(self, ask: Ask) -> float:
        """Adds up the time that the turn's earlier calls and their tools took."""
        earlier = self._earlier_calls(ask)
        work: list[Call | ToolUse] = [*earlier, *(use for call in earlier for use in call.tool_uses if use.result)]
        spans = [(each.started_at, each.ended_at) for each in work]
        return sum(ended - started for started, ended in spans if started and ended)

    def _timed_out(self, ask: Ask) -> CallError:
        fix = f"Raise {_limit_setting(ask)}, or choose a faster model."
        return CallError("timeout", f"It timed out after {self._limit_s(ask):g} s. {fix}")

    async def _with_retries(self, ask: Ask, request: Request, elimination: Elimination) -> ev.CallFinished:
        """Makes attempts until one succeeds. The time limit covers them and their pauses, but no wait in line."""
        limit_s, used_s = self._limit_s(ask), self._used_s(ask)
        faults = 0
        while used_s < limit_s:
            began = time.monotonic()
            try:
                async with self._admitted(ask), asyncio.timeout(limit_s - used_s):
                    began = time.monotonic()
                    return await self._attempt(ask, request)
            except TimeoutError:
                break
            except CallError as error:
                used_s += time.monotonic() - began
                await self._log_failure(error)
                if error.failure.kind == "rate_limit" and error.retryable:
                    self.give_up(ask, error.failure, error.usage, error.retry_after_s)
                    continue  # the pace does the waiting, and decides when to give up
                if not elimination.explains(error):
                    faults += 1
                    failure, wait_s = error.failure, _wait_before_retry_s(error, faults)
                    if faults == MAX_ATTEMPTS - 1:
                        elimination.goes_on_after(error)  # it may be the server's way of refusing
                elif elimination.goes_on_after(error):
                    failure, wait_s = ev.Failure(kind=error.failure.kind, message=error.facts), 0
                else:
                    raise elimination.first_error or error from None
                self.give_up(ask, failure, error.usage, wait_s)
            await asyncio.sleep(min(wait_s, limit_s - used_s))
            used_s += wait_s
            if elimination.first_error:
                request, _ = await self._composed(ask, elimination)
        raise self._timed_out(ask)

    @asynccontextmanager
    async def _admitted(self, ask: Ask) -> AsyncIterator[None]:
        where = self._routes[ask.agent]
        pace = self._shared.paces[where.endpoint, where.model]
        if pace.is_slowed and ask.call not in self._journal.state.steps[-1].calls:
            self._journal.warn(f"Calls to {where.model} are slowed down to keep to its provider's rate limit.")
        async with AsyncExitStack() as held:
            self.time_in_line.count(waiting=1)
            try:
                await held.enter_async_context(pace.turn(self._gate(ask)))
            finally:
                self.time_in_line.count(waiting=-1)
            self.time_in_line.count(under_way=1)
            held.callback(self.time_in_line.count, under_way=-1)
            yield

    async def _attempt(self, ask: Ask, request: Request) -> ev.CallFinished:
        from massgen_core.models.adapter import call_model  # slow to import; the runner has loaded it by now

        self._journal.record(
            ev.CallStarted(
                call=ask.call,
                agent=ask.agent,
                purpose=ask.purpose,
                about=ask.about,
                messages=request.messages,
                continues=ask.continues,
                writers_held_back=bool(self.toolbox and self.toolbox.offers.holds_back_writers(ask.agent)),
            )
        )
        state, warn = self._journal.state, partial(self._warn, ask)
        if state.steps[-1].is_vote or not state.start.asks_for_positions:
            return await call_model(request, self._journal.stream, warn)
        untagged = Untagged(self._journal.stream)
        return untagged.finished(await call_model(request, untagged.stream, warn))

    def _warn(self, ask: Ask, note: str) -> None:
        self._journal.warn(f"{self._journal.state.names[ask.agent]}: {note}")

    async def _log_failure(self, error: CallError) -> None:
        """Logs a failure without the provider's words, which can quote a prompt and are in the run itself."""
        run_id = self._journal.state.start.run_id
        if error.__cause__:
            await in_store_thread(log_fault, f"calling a model in run {run_id}", error.__cause__, self._private_texts())
        else:
            await in_store_thread(log, f"A call in run {run_id} failed: {error.failure.kind}", logging.WARNING)

    def _private_texts(self) -> list[str]:
        return [*self._journal.state.private_texts, *self._keys.values()]

    def _earlier_calls(self, ask: Ask) -> list[Call]:
        """Returns the earlier calls of the same turn."""
        calls = self._journal.state.steps[-1].calls
        return [calls[replace(ask, continues=number).call] for number in range(ask.continues)]

    def _earlier_replies(self, ask: Ask) -> tuple[ev.CallFinished, ...]:
        return tuple(call.reply for call in self._earlier_calls(ask) if call.reply)

    async def _composed(self, ask: Ask, elimination: Elimination) -> Composed:
        state = self._journal.state
        where, key = self._routes[ask.agent], self._keys.get(ask.agent)
        if server := self.servers.get(ask.agent):
            where, key = replace(where, base_url=server.url, model="local"), server.key
        toolbox = None if state.steps[-1].is_vote or ask.purpose == "position" else self.toolbox
        results = [use.result for call in self._earlier_calls(ask) for use in call.tool_uses if use.result]
        begun = Request(
            call=ask.call,
            purpose=ask.purpose,
            backend=state.team.agent(ask.agent).backend,
            route=where,
            messages=(),
            key=key,
            seed=zlib.crc32(f"{state.start.seed}:{len(state.steps)}:{ask.call}".encode()) >> 1,
            watched=self.is_watched,
            earlier_replies=self._earlier_replies(ask),
            tool_results=tuple(results),
            functions=tuple(tool.function for tool in toolbox.offers.offered(ask.agent).values()) if toolbox else (),
            must_answer=bool(toolbox and toolbox.has_used_up(ask)),
            reply_schema=self.reply_schema,
            grammar=position_grammar(state.steps[-1]) if ask.purpose == "position" else "",
        )
        begun = elimination.applied_to(begun)
        has_lost_its_tools = begun.functions and not begun.functions_sent
        briefing = toolbox.offers.briefing(ask.agent) if toolbox and not has_lost_its_tools else ""
        return await self.composer.completed(ask, begun, briefing)

    def _gate(self, ask: Ask) -> asyncio.Semaphore:
        """Returns the semaphore for the agent's provider. The lowest limit that any agent sets holds for them all."""
        endpoint = self._routes[ask.agent].endpoint
        limit = min(other.concurrency for other in self._routes.values() if other.endpoint == endpoint)
        return self._shared.gates.setdefault((endpoint, limit), asyncio.Semaphore(limit))


def _limit_setting(ask: Ask) -> str:
    return "initial_round_timeout_seconds" if ask.purpose == "answer" else "subsequent_round_timeout_seconds"


def _wait_before_retry_s(error: CallError, faults: int) -> float:
    """Returns the pause before the next attempt, or raises `error` if the call is to be given up."""
    wait_s = error.retry_after_s
    if wait_s is None:
        wait_s = round(_FIRST_WAIT_S * 3.0 ** (faults - 1) * random.uniform(1, 1.5), 1)
    if faults >= MAX_ATTEMPTS or wait_s > LONGEST_WAIT_S or not error.retryable:
        raise error
    return wait_s
