"""Carries out what the models of one run ask of their tools, and sees that no write is made twice."""

from massgen_core import events as ev
from massgen_core.analysis.tool_use import arguments_of
from massgen_core.protocol.evidence import LAST_CHANCE
from massgen_core.protocol.state import RunState, ToolUse
from massgen_core.protocol.turns import MAX_CALLS_IN_A_TURN, Ask
from massgen_core.runtime.journal import Journal
from massgen_core.runtime.launch import Launch, Resumption
from massgen_core.runtime.resources import SharedResources
from massgen_core.runtime.tool_offers import ToolOffers
from massgen_core.text.formats import storable
from massgen_core.tools.tool import Tool, ToolError

MOST_USES_IN_A_TURN = 20

_USED_UP = f"You have used tools {MOST_USES_IN_A_TURN} times, which is the limit. Answer with what you have."
_NOT_KNOWN = "It is not known whether this call was carried out, so it is not made again. Say so in your answer."
_AFTER_UNKNOWN = (
    "Your last call of this tool may have been carried out, so it is not called again. Say so in your answer."
)
_ALREADY_DONE = "This very call has been carried out already, so it is not made again. It gave: "


class Toolbox:
    def __init__(self, journal: Journal, launch: Launch, shared: SharedResources) -> None:
        self._journal = journal
        self.offers = ToolOffers(journal, launch, shared)
        repeats = isinstance(launch, Resumption) and launch.lost_writes == "repeat"
        self._to_repeat = [use for use in journal.state.tool_uses if use.is_open and repeats]
        """The calls that were under way at an interruption, if the user has asked for them to be made again."""

    @property
    def _state(self) -> RunState:
        return self._journal.state

    def has_used_up(self, ask: Ask) -> bool:
        turn = self._state.steps[-1].writing.get(ask.agent)
        uses = len(turn.tool_uses) if turn else 0
        return uses >= MOST_USES_IN_A_TURN or ask.continues >= MAX_CALLS_IN_A_TURN - 1

    async def carry_out(self, call: str) -> None:
        """Carries out each of that call's requests that has no result yet, in order, as one may depend on another."""
        asking = self._state.steps[-1].calls[call]
        earlier_uses = len(self._state.steps[-1].writing[asking.agent].tool_uses) - len(asking.tool_uses)
        is_last_chance = self.has_used_up(Ask(asking.agent, asking.purpose, continues=asking.continues + 1))
        for number, use in enumerate(asking.tool_uses):
            if use.result:
                continue
            result = ev.ToolFinished(call=call, number=number, ok=False, text=_USED_UP)
            if earlier_uses + number < MOST_USES_IN_A_TURN:
                result = await self._result(use, result)
            text = _fitted(result.text, self.offers.most_chars(self._state.team.agent(use.agent)))
            if is_last_chance and number == len(asking.tool_uses) - 1 and text != _USED_UP:
                text += LAST_CHANCE
            self._journal.record(result.model_copy(update={"text": text}))
            await self._safely_stored()

    async def _result(self, use: ToolUse, blank: ev.ToolFinished) -> ev.ToolFinished:
        if use.may_have_written and use not in self._to_repeat:
            return blank.model_copy(update={"text": _NOT_KNOWN, "is_unknown": True, "is_late": True})
        await self.offers.refresh(use.agent)
        tool, arguments = self.offers.offered(use.agent).get(use.request.tool), arguments_of(use.request)
        is_writer = tool is not None and tool.conduct != "reads"
        try:
            if tool is None:
                raise ToolError(f"You have no tool called “{use.request.tool}” in this step.")
            if arguments is None:
                raise ToolError("The arguments were not a JSON object. Send them again.")
            if not use.is_open:
                self._refuse_a_second_write(use, tool)
            self._journal.record(ev.ToolStarted(call=blank.call, number=blank.number, may_write=is_writer))
            await self._safely_stored()
            output = await tool.call(arguments)
        except ToolError as error:
            # If a repeat fails, the first try may still have been carried out.
            is_unknown = error.is_unknown or use.may_have_written
            text = f"{error}\n{_NOT_KNOWN}" if is_unknown and (use.may_write or is_writer) else str(error)
            return blank.model_copy(update={"text": text, "is_unknown": is_unknown})
        return blank.model_copy(update={"ok": True, "text": output.text, "sources": output.sources})

    async def _safely_stored(self) -> None:
        self._journal.commit()
        await self._journal.stored()

    def _refuse_a_second_write(self, use: ToolUse, tool: Tool) -> None:
        """Raises `ToolError` for a repeated write. After an unknown result, models try again in other words."""
        if tool.is_idempotent:
            return
        for earlier in self._state.steps[-1].tool_uses:
            if earlier.request.tool != use.request.tool:
                continue
            if earlier.may_have_written:
                raise ToolError(_AFTER_UNKNOWN)
            if earlier.result and earlier.has_written and arguments_of(earlier.request) == arguments_of(use.request):
                raise ToolError(_ALREADY_DONE + earlier.result.text)


def _fitted(text: str, most_chars: int) -> str:
    if len(text) > most_chars:
        text = f"{text[:most_chars]}\n[Cut off: these are the first {most_chars:,} of {len(text):,} characters.]"
    return storable(text)
