"""The messages sent for each call: a role, earlier exchanges, the task, the answers and the step's job.

They never say who wrote an answer. What several calls share comes first, so that a provider or a local model can
reuse its reading of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from massgen_core.events import Message
from massgen_core.protocol import evidence, jobs
from massgen_core.protocol.interface import type_of
from massgen_core.protocol.labels import TASK, answer_block, defused, tools_block
from massgen_core.protocol.state import RunState, TeamNote
from massgen_core.protocol.turns import Ask, is_asked_afterwards
from massgen_core.text.trim import trim_evenly

PROMPTS_VERSION = 1
"""The version of what is sent. Raise it with any change here or in `jobs.py`, so studies reuse no older run."""
LOCAL_PROMPTS_VERSION = 2
"""The version of what only local models and score ballots are sent. Raising it repeats no other paid run."""
TOOL_PROMPTS_VERSION = 2
"""The version of what only teams with tools are sent."""

_ONLY_PLAN = "Change nothing yet. Say what you would do: the steps are carried out once the team has decided."
_LABELS_NOT_OPTIONS = "Name an answer by the label on its tag, never by a letter that it gives as its result."


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    opening: str
    """The part that other calls in this step begin with too; empty for a first answer."""
    trimmed: bool
    """Whether answers or earlier exchanges were shortened to fit."""
    documents: str = ""
    """The start of the last message, up to the end of the attached texts."""


def compose(
    state: RunState, ask: Ask, room_tokens: int | None = None, documents: Sequence[str] = (), briefing: str = ""
) -> Prompt:
    """The prompt for `ask` in the current step, in about `room_tokens` at most.

    `documents` are the texts of attached files that this agent's model cannot take as they are. `briefing` is what it
    is told about its tools.
    """
    step = state.steps[-1]
    if ask.purpose == "position":
        return _after_writing(state, ask, room_tokens, documents, briefing)
    shown = (ask.about,) if ask.about else step.shown[ask.agent]
    request = _request(state, ask.agent)
    role, job = _role_and_job(state, ask, reads_answers=bool(shown))
    role = f"{role}\n\n{briefing}".strip() if briefing else role
    under_answers = _tool_lines(state, shown, room_tokens)

    history = [text for exchange in state.start.history for text in (exchange.prompt, exchange.answer)]
    texts = [*documents, *history, *(step.standing[author].text for author in shown)]
    fitted = trim_evenly(texts, room_tokens, beside=role + request + job + "".join(under_answers))
    request = "\n\n".join([*fitted[: len(documents)], request])
    conversation = fitted[len(documents) :]
    history, answers = conversation[: len(history)], conversation[len(history) :]

    messages = []
    if role:
        messages.append(Message(role="system", content=role))
    for asked, answered in zip(history[::2], history[1::2], strict=True):
        messages += [Message(role="user", content=asked), Message(role="assistant", content=answered)]
    if answers:
        blocks = "\n".join(answer_block(at, text) + under_answers[at] for at, text in enumerate(answers))
        opening = f"{TASK}{defused(request)}\n\n{blocks}\n\n"
        content = opening + job
    else:
        opening = ""
        content = f"{request}\n\n{job}".strip()
    messages.append(Message(role="user", content=content))
    attached = "".join(f"{text}\n\n" for text in (*fitted[: len(documents)], *_attached_texts(state, ask.agent)))
    return Prompt(
        tuple(messages), opening, fitted != texts, TASK + defused(attached) if answers and attached else attached
    )


def _after_writing(
    state: RunState, ask: Ask, room_tokens: int | None, documents: Sequence[str], briefing: str
) -> Prompt:
    """The prompt that asks a local model for its position. It goes on from the writing call, which is still cached."""
    step = state.steps[-1]
    wrote = step.writing[ask.agent]
    earlier = compose(state, replace(ask, purpose=wrote.purpose), room_tokens, documents, briefing)
    question = Message(role="user", content=jobs.position_question(step))
    return replace(earlier, messages=(*earlier.messages, Message(role="assistant", content=wrote.text), question))


def _tool_lines(state: RunState, shown: Sequence[str], room_tokens: int | None) -> list[str]:
    """The tools line under each answer, which is empty in a run without tools. They take up to a fifth of the room."""
    if not (shown and evidence.is_given(state)):
        return [""] * len(shown)
    most_chars = evidence.MOST_LINE_CHARS
    if room_tokens is not None:
        most_chars = min(most_chars, room_tokens * 3 // (5 * len(shown)))
    lines = [f"\n{tools_block(at, evidence.tools_line(state, author, most_chars))}" for at, author in enumerate(shown)]
    lines[-1] += f"\n\n{evidence.legend(state)}"
    return lines


def _request(state: RunState, agent: str) -> str:
    return "\n\n".join([*_attached_texts(state, agent), state.start.prompt, *map(as_told, state.notes_for(agent))])


def _attached_texts(state: RunState, agent: str) -> list[str]:
    return [f"Attached file {file.name}:\n{file.text}" for file in state.attachments_for(agent) if not file.sha256]


def as_told(note: TeamNote) -> str:
    """A note as it stands in a prompt."""
    sender = "someone in the audience" if note.given.sender == "room" else "the person who asked"
    return f"A note from {sender}: {note.given.text}"


def _with_answer_form(state: RunState, ask: Ask, job: str) -> str:
    """Adds a study's answer form to a writer's job, and tells a voter not to take an answer's "B" for a label."""
    if not state.start.answer_form or ask.about:
        return job
    if state.steps[-1].is_vote:
        return f"{_LABELS_NOT_OPTIONS} {job}"
    return f"{job}\n\n{state.start.answer_form}".strip()


def _role_and_job(state: RunState, ask: Ask, reads_answers: bool) -> tuple[str, str]:
    step, agent = state.steps[-1], state.team.agent(ask.agent)
    job = _with_answer_form(state, ask, type_of(step).job(state, step, ask))
    planning = state.team.orchestrator.coordination
    if planning.enable_planning_mode and step.gives_answers:
        job = f"{job}\n\n{planning.planning_mode_instruction or _ONLY_PLAN}".strip()
    if state.start.asks_for_positions and not (step.is_vote or is_asked_afterwards(state, agent.id)):
        job = f"{job}\n\n{jobs.ending_tags(step, agent.id)}".strip()
    if agent.backend.type != "local" or not reads_answers:
        return agent.system_message, job
    # A role in front would make a slow reader go through the same answers again for every agent.
    if ask.about:
        return "", job
    return "", f"{agent.system_message} {job}".strip()
