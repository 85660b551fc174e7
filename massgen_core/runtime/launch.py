"""The one way to start a run or to resume one: check it, and gather what the runtime needs. No model is called."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from massgen_core import events as ev
from massgen_core.config.limits import checked_prompt
from massgen_core.config.loading import Config
from massgen_core.config.schema import Team
from massgen_core.documents.reader import DocumentReader
from massgen_core.errors import InputError
from massgen_core.models.exchange import File
from massgen_core.protocol.follow_ups import history_after
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import attach, attachment_warnings, keep_files
from massgen_core.store.runs import Store
from massgen_core.teams.keys import config_of, keys_for, team_to_store
from massgen_core.teams.server_needs import require_secrets
from massgen_core.teams.warnings import team_warnings
from massgen_core.version import VERSION


class NewRun(BaseModel):
    """An order to start a run. It holds keys, so it is passed in memory and never stored."""

    start: ev.RunStarted
    keys: dict[str, str] = Field(repr=False)
    """The keys by agent id and, for the secrets of MCP servers, by `${VARIABLE}`."""
    config_path: Path | None = None
    reply_schema: dict[str, Any] | None = None
    """The JSON Schema that replies are held to, where the provider can do that."""

    @property
    def run_id(self) -> str:
        return self.start.run_id


class Resumption(BaseModel):
    """An order to finish a stored run. It holds keys, so it is passed in memory and never stored."""

    run_id: str
    keys: dict[str, str] = Field(repr=False)
    if_unreachable: Literal["wait", "leave out"] = "wait"
    """To wait leaves the run interrupted, with a `StuckError`. An agent is left out only while another replies."""
    lost_writes: Literal["report", "repeat"] = "report"
    """What becomes of a call of a tool that may write, and whose result was lost."""
    step_by_step: bool | None = None
    """Whether to pause after each step from here on, or `None` to go on as before."""


Launch = NewRun | Resumption


class Conversation(NamedTuple):
    """The earlier questions and answers that a run is told of, and the run that gave the last of them, if known."""

    history: tuple[ev.Exchange, ...] = ()
    follows: str | None = None

    @classmethod
    def before(cls, start: ev.RunStarted) -> Self:
        """Returns what that run was told. It needs none of the earlier runs to be stored."""
        return cls(start.history, start.follows)


def new_run_id() -> str:
    return secrets.token_hex(6)


def prepare(
    store: Store,
    prompt: str,
    config: Config,
    *,
    typed_keys: Mapping[str, str] | None = None,
    files: Sequence[File | ev.Attachment] = (),
    follows: RunState | None = None,
    conversation: Conversation | None = None,
    run_id: str | None = None,
    reader: DocumentReader | None = None,
) -> NewRun:
    """Returns the order for a new run, or raises `InputError` with the fix if it could not succeed.

    A run that `follows` another takes its conversation and its files from that one.
    """
    prompt, team = checked_prompt(prompt), config.team
    if follows and not follows.final:
        raise InputError(f"Run {follows.start.run_id} has no final answer to follow up. Resume it, or start afresh.")
    attachments = attach(prompt, files, follows.attachments_for(None) if follows else (), reader)
    keys = keys_for(team, typed_keys or {})
    if follows:
        require_secrets(follows, team, typed_keys or {})
        conversation = Conversation(history_after(follows), follows.start.run_id)
    keep_files(store, files, attachments[len(attachments) - len(files) :])
    return new_run(
        prompt,
        team_to_store(team),
        keys,
        run_id=run_id,
        seed=team.orchestrator.seed,
        warnings=(*config.warnings, *team_warnings(team), *attachment_warnings(team, attachments)),
        conversation=conversation,
        attachments=attachments,
        config_path=config.path,
    )


def new_run(
    prompt: str,
    team: Team,
    keys: dict[str, str],
    *,
    run_id: str | None = None,
    seed: int | None = None,
    warnings: tuple[str, ...] = (),
    conversation: Conversation | None = None,
    attachments: tuple[ev.Attachment, ...] = (),
    study: str | None = None,
    answer_form: str = "",
    config_path: Path | None = None,
) -> NewRun:
    """Builds a run's first event from parts that have been checked, as a study checks them once for all its runs."""
    history, follows = conversation or Conversation()
    start = ev.RunStarted(
        run_id=run_id or new_run_id(),
        prompt=prompt,
        team=team,
        seed=secrets.randbelow(2**31) if seed is None else seed,
        warnings=warnings,
        follows=follows,
        history=history,
        attachments=attachments,
        study=study,
        version=VERSION,
        protocol_version=protocol_of(team).version,
        answer_form=answer_form,
        asks_for_positions=study is None and len(team.agents) > 1,
    )
    return NewRun(start=start, keys=keys, config_path=config_path)


def prepare_resume(
    store: Store,
    state: RunState,
    typed_keys: Mapping[str, str] | None = None,
    *,
    waits_for_all: bool = True,
    repeats_writes: bool = False,
    step_by_step: bool | None = None,
) -> Resumption:
    """Returns the order to go on with a run. Unless it `waits_for_all`, an agent out of reach is left out."""
    team = config_of(store, state).team
    keys = keys_for(team, typed_keys or {})
    if waits_for_all:
        require_secrets(state, team, typed_keys or {})
    return Resumption(
        run_id=state.start.run_id,
        keys=keys,
        if_unreachable="wait" if waits_for_all else "leave out",
        lost_writes="repeat" if repeats_writes else "report",
        step_by_step=step_by_step,
    )
