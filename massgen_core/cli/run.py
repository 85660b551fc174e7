"""Runs or resumes a team from the command line, in this process."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from massgen_core.analysis.record import run_record
from massgen_core.api.runs import carry_out
from massgen_core.cli.output import Style, print_json, report
from massgen_core.cli.permissions import ask_about_lost_writes, ask_about_servers
from massgen_core.cli.progress import live_progress
from massgen_core.cli.terminal import can_ask, say, stop_on_kill
from massgen_core.config.loading import Config, load_config
from massgen_core.errors import InputError
from massgen_core.models.retirement import with_latest_models
from massgen_core.models.routing import load_dotenv
from massgen_core.models.warmup import load_in_own_process
from massgen_core.protocol.state import RunState
from massgen_core.runtime.attachments import read_file
from massgen_core.runtime.launch import Launch, prepare, prepare_resume
from massgen_core.runtime.taking_part import call_off_pause
from massgen_core.store.runs import Store
from massgen_core.teams.keys import config_of
from massgen_core.teams.requirements import local_requirements


@dataclass(frozen=True)
class TeamChoice:
    """The options that choose a team or change it."""

    config: str | None
    model: str | None
    backend: str | None
    base_url: str | None
    system_message: str | None
    latest_models: bool
    quick: bool
    timeout_s: float | None
    step_by_step: bool = False

    def load(self, earlier: Config | None = None) -> Config:
        """Loads the chosen team or, failing a choice, that of the run being followed up, or the default."""
        load_dotenv()
        config = self._chosen(earlier)
        team, changes = config.team, list[str]()
        if self.latest_models:
            team, changes = with_latest_models(team, date.today())
        if self.quick:
            team = team.with_settings(max_rounds=1, min_rounds=1)
        if self.step_by_step:
            team = team.with_settings(step_by_step=True)
        if self.timeout_s is not None:
            if not 0 < self.timeout_s < float("inf"):
                raise InputError("--orchestrator-timeout must be a number of seconds above 0.")
            limits = team.timeout_settings.model_copy(update={"orchestrator_timeout_seconds": self.timeout_s})
            team = team.model_copy(update={"timeout_settings": limits})
        return replace(config, team=team, warnings=(*config.warnings, *changes))

    def _chosen(self, earlier: Config | None) -> Config:
        if self.model and self.config:
            raise InputError("--config and --model both choose the team. Give one of them.")
        if self.model:
            kind = self.backend
            if self.base_url and not kind:
                kind = "chatcompletion"
            backend = {"type": kind, "model": self.model, "base_url": self.base_url}
            return load_config(
                {"agent": {"name": self.model, "backend": backend, "system_message": self.system_message}}
            )
        if self.backend or self.base_url or self.system_message:
            raise InputError("--backend, --base-url and --system-message describe one model. Add --model NAME.")
        return load_config(earlier if self.config is None else self.config)


def ask(
    prompt: str | None,
    choice: TeamChoice,
    paths: Sequence[Path],
    follow_id: str | None,
    follow_latest: bool,
    style: Style,
    allow_tools: bool,
) -> int:
    load_dotenv()
    if style.file and not style.file.parent.is_dir():
        raise InputError(f"The folder for --output-file, {style.file.parent}, does not exist. Create it first.")
    with Store() as store:
        earlier = None
        if follow_id:
            earlier = store.state(follow_id)
        elif follow_latest:
            earlier = _latest(store)
        config = choice.load(config_of(store, earlier) if earlier else None)
        if prompt is None and not config.team.prompt:
            raise InputError('There is no prompt. Add one in quotes: massgen "Why is the sky blue?"')
        text = config.team.prompt if prompt is None else prompt
        launch = prepare(store, text, config, files=[read_file(path) for path in paths], follows=earlier)
        if not choice.latest_models and with_latest_models(config.team, date.today())[1]:
            say("This team has retired or retiring models. Add --latest-models to use their successors.")
        ask_about_servers([config.team], allow_tools)
        _say_what_lies_ahead(config, style)
        return watch(store, launch, style)


def _say_what_lies_ahead(config: Config, style: Style) -> None:
    needs = local_requirements([config.team])
    for sentence in needs.downloads:
        say(sentence)
    for problem in needs.problems:
        say(f"Warning: {problem}")
    if needs.duration and style.progress:
        say(f"This team takes {needs.duration}.")


def resume(
    run_id: str, style: Style, waits_for_all: bool, allow_tools: bool, repeat_writes: bool, step_by_step: bool | None
) -> int:
    load_dotenv()
    with Store() as store:
        state = store.state(run_id)
        if state.shown_status == "running" and call_off_pause(store, run_id):
            say("The run had not paused yet, and now goes on where it was started.")
            if style.json:
                print_json(run_record(state).model_dump(mode="json"))
            return 0
        if state.has_ended:
            say(f"Run {run_id} had already ended, so nothing was called.")
            return report(state, style)
        ask_about_servers([state.team], allow_tools)
        repeats = repeat_writes or ask_about_lost_writes(state)
        return watch(
            store,
            prepare_resume(
                store, state, waits_for_all=waits_for_all, repeats_writes=repeats, step_by_step=step_by_step
            ),
            style,
        )


def _latest(store: Store) -> RunState:
    for run in store.summaries(limit=1):
        return store.state(run.id)
    raise InputError("There is no run to continue yet. Leave out --continue.")


def watch(store: Store, launch: Launch, style: Style) -> int:
    stop_on_kill()
    load_in_own_process()
    state = None
    with suppress(KeyboardInterrupt):
        state = _until_it_ends_or_is_left(store, launch, style)
    if state and state.status == "interrupted":
        say(state.ending_note)
        say(f"Mend that, then: massgen resume {launch.run_id}\nTo go on without those named, add --leave-out.")
    return report(state or store.state(launch.run_id), style)


def _until_it_ends_or_is_left(store: Store, launch: Launch, style: Style) -> RunState:
    """Carries out a run. Where someone is at the terminal, a pause is put to them."""
    while True:
        with live_progress(style.progress) as watcher:
            state = asyncio.run(carry_out(store, launch, watcher))
        if not (state.pause and style.progress and can_ask()):
            return state
        from massgen_core.cli.pauses import ask_how_to_go_on  # a run starts sooner without it

        if (going_on := ask_how_to_go_on(store, launch.run_id)) is None:
            return store.state(launch.run_id)
        launch = going_on
