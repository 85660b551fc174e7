"""Reads `events.jsonl`: the providers' own errors, and the only record of a run that failed or was killed."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC

from massgen_core.errors import InputError
from massgen_core.transfer.layout import COPY_AGAIN, STREAM, RunFiles
from massgen_core.transfer.shapes import Context, CoordinationLog, StreamLine

_READ = {"text", "round_start", "answer_submitted", "context_received", "vote"}
_READ |= {"final_presentation_start", "final_answer"}
_ERROR_TEXT = re.compile(r"\s*(❌ (Error:|Retry \(|Agent failed)|(Error: )?Error code: \d{3} - )")
_PROVIDER_ERROR, _GAVE_UP = "❌ Error:", "❌ Agent failed"


def is_error(text: str) -> bool:
    """Whether this is one of MassGen's error reports, which it can save in place of an answer."""
    return _ERROR_TEXT.match(text) is not None


def read_stream(files: RunFiles, *, is_only_record: bool) -> list[StreamLine]:
    """Reads the stream's events. A damaged line is an error only if this file is the run's only record."""
    rows = [row for row in (files.text(STREAM) or "").split("\n") if row.strip()]
    lines = []
    for number, row in enumerate(rows, 1):
        try:
            data = json.loads(row)
            if isinstance(data, dict) and str(data.get("event_type")) in _READ:
                lines.append(StreamLine.model_validate(data))
        except (ValueError, RecursionError):
            # A run that is killed leaves half a line at the end.
            if is_only_record and number < len(rows):
                raise InputError(f"{files.name}/{STREAM}, line {number}: not a MassGen event. {COPY_AGAIN}") from None
    return lines


def provider_errors(lines: Sequence[StreamLine]) -> dict[str, str]:
    """Each agent's last error from its provider, unless it answered or voted after that."""
    errors: dict[str, str] = {}
    for line in lines:
        if line.event_type in ("answer_submitted", "vote"):
            errors.pop(line.agent_id, None)
        elif line.event_type == "text" and line.data.content.startswith(_PROVIDER_ERROR):
            errors[line.agent_id] = line.data.content.removeprefix(_PROVIDER_ERROR).strip()
    return errors


def as_coordination(files: RunFiles, lines: Sequence[StreamLine], agents: Sequence[str]) -> CoordinationLog:
    """Rebuilds from the stream what `coordination_events.json` would have held."""
    last_words = {line.agent_id: line for line in lines}
    numbers = {agent: i for i, agent in enumerate(agents, 1)}
    versions: Counter[str] = Counter()
    events = []
    for line in lines:
        agent, kind, data = line.agent_id, line.event_type, line.data
        details = ""
        context = Context()
        if kind == "answer_submitted":
            versions[agent] += 1
            label = f"agent{numbers.get(agent)}.{versions[agent]}"
            kind, context = "new_answer", Context(label=label, answers_for_context={label: data.content})
        elif kind == "context_received":
            context = Context(available_answer_labels=data.context_labels)
        elif kind == "vote":
            kind, context = "vote_cast", Context(voted_for=data.target_id, reason=data.reason)
        elif kind == "final_presentation_start":
            kind = "final_agent_selected"
        elif data.content.startswith(_GAVE_UP):
            kind, details = "agent_error", data.content.removeprefix("❌ ")
        elif data.content.startswith(_PROVIDER_ERROR) and line is last_words[agent]:
            kind = "agent_error"
        # These times carry no zone. UTC gives the same run wherever it is imported.
        at = line.timestamp.replace(tzinfo=line.timestamp.tzinfo or UTC).timestamp()
        events.append({"timestamp": at, "event_type": kind, "agent_id": agent, "details": details, "context": context})
    return files.checked({"events": events}, CoordinationLog, STREAM)
