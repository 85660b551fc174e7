"""Prints results: a finished run, a stored one, or the list of them."""

import json
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from massgen_core.analysis.captions import STATUS_WORDS, step_title
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.record import agent_errors, run_record, run_warnings
from massgen_core.cli.terminal import result, say
from massgen_core.errors import InputError
from massgen_core.events import AnswerSubmitted
from massgen_core.findings.finding import plain
from massgen_core.findings.run.developments import final_account, own_account
from massgen_core.findings.run.notes import note_title
from massgen_core.findings.run.pause import paused
from massgen_core.findings.run.progress import narrate
from massgen_core.findings.run.vote import ballot_text
from massgen_core.protocol.state import RunState
from massgen_core.protocol.writes import answer_with_notice, writes_notice
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.system.atomic import replace_files

EXIT_CODES = {"completed": 0, "failed": 2, "timed_out": 3, "over_budget": 3, "stopped": 4, "interrupted": 4}
_UNFINISHED = 4


@dataclass(frozen=True)
class Style:
    """How a run's progress and result are wanted."""

    json: bool = False
    automation: bool = False
    progress: bool = True
    file: Path | None = None


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def report(state: RunState, style: Style) -> int:
    """Prints how a run ended, and returns the exit code for it."""
    if state.pause:
        command = "resume" if state.is_between_steps else "turn"
        say(f"{paused(state)}. To go on: massgen {command} {state.start.run_id}")
    elif style.progress or state.status != "completed":
        say(_summary(state, None, without=("teamwork", "analyst")) + "\n")
    if (writes := writes_notice(state)) and (style.json or not state.final or not sys.stdout.isatty()):
        say(writes)
    if style.json:
        print_json(run_record(state).model_dump(mode="json"))
    elif style.automation:
        result(_labelled_lines(state))
    elif state.final:
        result(answer_with_notice(state))
    if style.file and state.final:
        try:
            replace_files({style.file: f"{answer_with_notice(state)}\n".encode()})
        except OSError as error:
            raise InputError(
                f"Cannot write {style.file}: {error.strerror}. The run is kept: massgen show {state.start.run_id}"
            ) from None
    return EXIT_CODES.get(state.status, _UNFINISHED)


def list_runs(as_json: bool) -> int:
    with Store() as store:
        summaries = store.summaries()
        if as_json:
            print_json([run_record(store.state(run.id)).model_dump(mode="json") for run in summaries])
            return 0
    if not summaries:
        say('No runs yet. Start one with: massgen "your question"')
    elif sys.stdout.isatty():
        result(f"{'ID':<12}  {'Started':<16}  {'Status':<11}  {'Winner':<14}  Name or prompt")
    for run in summaries:
        when, prompt = datetime.fromtimestamp(run.started_at), " ".join((run.title or run.prompt).split())
        outcome = f"{STATUS_WORDS[run.status]:<11}  {run.winner_name or '–':<14}"
        result(f"{run.id}  {when:%Y-%m-%d %H:%M}  {outcome}  {prompt[:60]}")
    return 0


def show_run(run_id: str, as_json: bool) -> int:
    from massgen_core.transfer.recordings import stored_run  # a run starts sooner without it

    with Store() as store:
        state = stored_run(store, run_id)
        notes = notes_on(store, state.start.run_id)
    if as_json:
        print_json(run_record(state).model_dump(mode="json"))
    else:
        result("\n\n".join(_transcript(state, notes)))
    return 0


def _summary(state: RunState, notes: Notes | None, without: tuple[str, ...] = ()) -> str:
    from massgen_core.findings.run.account import Account, in_brief  # a run starts sooner without these

    return " ".join(in_brief(Account(state, notes).findings, without))


def _transcript(state: RunState, notes: Notes | None) -> list[str]:
    names = state.names
    status = plain(narrate(state)) if state.status == "running" else f"{STATUS_WORDS[state.status]}."
    if state.pause and state.is_between_steps and state.steps:
        status = f"{paused(state)}. {status}"
    parts = [state.start.prompt, f"{status} {_summary(state, notes)}"]
    for step in state.steps:
        parts += _notes(state, step.index)
        lines = []
        for outcome in step.outcomes.values():
            if isinstance(outcome, AnswerSubmitted):
                lines.append(f"{names[outcome.agent]}, version {outcome.version}:\n{outcome.text}")
            lines += filter(None, [own_account(state, outcome)])
        lines += [ballot_text(state, vote) for vote in step.votes]
        title = step_title(step)
        if step.is_vote and state.is_replaced(step):
            title += " (replaced)"
        if lines:
            parts += [f"== {title} ==", *lines]
    parts += _notes(state, len(state.steps))
    for asked in state.inquiries.finished().interviews:
        parts += [f"== Asked of {names[asked.agent]} alone ==", asked.question, asked.reply]
    problems = [f"{names[agent]}: {error}" for agent, error in agent_errors(state).items()] + run_warnings(state)
    if problems:
        parts += ["== Warnings ==", "\n".join(problems)]
    if state.final:
        parts += filter(None, ["== Final answer ==", final_account(state), state.final.text])
    return parts


def _notes(state: RunState, step: int) -> list[str]:
    return [f"== {note_title(state, each.given)} ==\n\n{each.given.text}" for each in state.notes if each.step == step]


def _labelled_lines(state: RunState) -> str:
    """Gives MassGen's `--automation` lines. COMPLETED appears only for a run that did complete."""
    question = " ".join(state.start.prompt.split())
    lines = [f"RUN_ID: {state.start.run_id}", f"QUESTION: {question}", f"STATUS: {state.shown_status}"]
    if state.winner:
        lines.append(f"WINNER: {state.winner.agent}")
    lines.append(f"DURATION: {state.duration_s:.1f}s")
    if state.status == "completed":
        lines.append(f"COMPLETED: {len(state.standing)} of {len(state.names)} agents answered")
    if state.final:
        # Indented, so that no line of an answer can pass for one of these.
        lines.append("ANSWER: " + answer_with_notice(state).replace("\n", "\n  "))
    return "\n".join(lines)
