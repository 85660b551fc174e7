"""A run as a chat completion, whole or as a stream."""

import json

from massgen_core import events as ev
from massgen_core.analysis.activity import models_in_progress
from massgen_core.analysis.record import agent_errors
from massgen_core.findings.run.account import Account, in_brief
from massgen_core.findings.run.activity import progress_text
from massgen_core.findings.run.developments import developments, problems
from massgen_core.findings.run.tools import doing
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import answer_with_notice, writes_notice
from massgen_core.serve.refusals import RUN_FAILED, RefusalError

KEEP_ALIVE = b": the team is at work\n\n"
DONE = b"data: [DONE]\n\n"


def progress_in(state: RunState, event: ev.Event) -> str:
    """Gives what a client is sent of that event, as reasoning."""
    lines = [*problems(state, event), *developments(state, event)]
    if isinstance(event, ev.ToolStarted):
        use = state.steps[-1].calls[event.call].tool_uses[event.number]
        lines.append(f"{state.names[use.agent]}: {doing(use.request)}")
    if isinstance(event, ev.ModelProgressed) and not event.done and event in models_in_progress(state):
        lines.append(progress_text(event))
    if isinstance(event, ev.RunEnded):
        lines += in_brief(Account(state).findings)
    return "".join(f"{line.strip()}\n" for line in lines)


def final_answer(state: RunState) -> str:
    """Gives the team's answer, or raises `RefusalError` if there is none or only a fallback."""
    if state.status == "completed" and state.final:
        return answer_with_notice(state)
    gave = "gave no answer but a fallback, which is not sent" if state.final else "gave no answer"
    if state.pause:
        gave = "was paused by its owner"
    causes = [f"{state.names[agent]}: {error}" for agent, error in agent_errors(state).items()]
    message = " ".join([f"Run {state.start.run_id} {gave}. {state.ending_note}", *causes, writes_notice(state)]).strip()
    raise RefusalError(RUN_FAILED, state.shown_status, message)


class Completion:
    def __init__(self, run_id: str, model: str, created: int) -> None:
        self._heading = {"id": f"chatcmpl-{run_id}", "created": created, "model": model}

    def whole(self, state: RunState) -> dict[str, object]:
        message = {"role": "assistant", "content": final_answer(state)}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(state)}
        return self._heading | {"object": "chat.completion", "choices": [choice], "usage": _usage(state)}

    def piece(self, finish_reason: str | None = None, **delta: str) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def ending(self, state: RunState, with_usage: bool) -> bytes:
        """Sends the answer whole, since a presentation that fails halfway gives way to the winning answer."""
        pieces = self.piece(content=final_answer(state)) + self.piece(_finish_reason(state))
        if with_usage:
            pieces += self._chunk(choices=[], usage=_usage(state))
        return pieces + DONE

    def _chunk(self, **fields: object) -> bytes:
        return as_event(self._heading | {"object": "chat.completion.chunk"} | fields)


def as_event(data: object) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


def _finish_reason(state: RunState) -> str:
    assert state.final and state.winner
    was_cut_off = state.answer(state.winner.agent, state.winner.version).hit_length_limit
    return "length" if was_cut_off and not state.final.presented else "stop"


def _usage(state: RunState) -> dict[str, object]:
    """Adds up all the team's calls."""
    spent = state.spending
    return {
        "prompt_tokens": spent.input_tokens,
        "completion_tokens": spent.output_tokens,
        "total_tokens": spent.input_tokens + spent.output_tokens,
        "calls": spent.calls,
        "cost_usd": spent.cost_usd,
    }
