"""The first page: a prompt, the team, Run, and the recorded runs."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial

import streamlit as st

from dashboard import jobs, services
from dashboard.elements import aside, explained, macros, notice, notices
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.common import attachments, launcher, tab_keys
from dashboard.views.common.model_picker import listed_models
from dashboard.views.new_run import earlier_run
from dashboard.views.team import saving, tools_consent
from dashboard.views.team.choice import pick_team
from dashboard.views.team.draft import draft
from dashboard.views.team.editor import edit_team
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.summary import RunSummary
from massgen_core.config.loading import Config
from massgen_core.config.schema import Team
from massgen_core.errors import ConfigError, StoreError
from massgen_core.events import Attachment
from massgen_core.findings.run.tools import tools_in_words
from massgen_core.models.exchange import File
from massgen_core.models.local.files import is_small
from massgen_core.models.retirement import with_latest_models
from massgen_core.models.routing import route
from massgen_core.protocol.interface import protocol_named
from massgen_core.protocol.reducer import fold
from massgen_core.render.html.case_cards import run_card
from massgen_core.runtime.attachments import attachment_warnings
from massgen_core.store.readings import notes_on
from massgen_core.studies.forecast import earlier_runs, forecast
from massgen_core.teams.connection_test import ConnectionTest, prepare_connection_test
from massgen_core.teams.requirements import local_requirements
from massgen_core.teams.saved import note_last_team
from massgen_core.teams.warnings import team_warnings
from massgen_core.transfer.recordings import recorded_notes, recordings

_TEST = "test the team"
_FILES = "new"
_EXAMPLES = (
    "Write a short story about a robot who discovers music.",
    "What's the right approach to super intelligence",
    "Explain to a child why the sky is blue.",
)


@dataclass
class _Form:
    is_editor_open: bool = False
    sent_prompt: str | None = None
    """The last prompt as it was stored, which is put back in the box before that is next drawn."""


_state = per_tab(_Form)


def show() -> None:
    if (run_id := launcher.launches().starting) and services.store().exists(run_id):
        launcher.open_run(run_id)  # a second click interrupted the first on its way there
    with st.container(key="first-page"):
        _form()
        st.html(_recordings())


def warm_up() -> None:
    """Reads what the page needs, while the browser is still loading its scripts."""
    _cards(*map(recorded_notes, recordings()))
    listed_models()


def _recordings() -> str:
    """Draws the recordings' cards. One that has been opened may since have been corrected, or read again."""
    notes = {each: recorded_notes(each) for each in recordings()}
    with suppress(StoreError):  # the form above says what is wrong with the store
        notes |= {each: notes_on(services.store(), each) for each in notes if services.store().exists(each)}
    return _cards(*notes.values())


@lru_cache(maxsize=1)
def _cards(*notes: Notes | None) -> str:
    states = map(fold, recordings().values())
    cards = [(state, run_card(state, its_notes)) for state, its_notes in zip(states, notes, strict=True)]
    return str(macros("first_page").recordings(cards))


def _form() -> None:
    """Shows the form. Whatever comes and goes lies below Run, which must not move while it is being pressed."""
    invitation = st.container()
    if _state().sent_prompt is not None:
        st.session_state["prompt"], _state().sent_prompt = _state().sent_prompt, None
    with st.container(key="origin"), explained("filling in the earlier run"):
        earlier_run.fill_in()
        if origin := earlier_run.being_edited():
            earlier_run.explain(origin)
    place = earlier_run.FILES if earlier_run.being_edited() else _FILES
    with st.container(key="composer", gap=None):
        prompt = _prompt_box()
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="controls"):
            choice = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="choice")
            attachments.attach_button(place)
            stepping = st.container(width="content", key="stepping")
            clicked = launcher.pressed("run", st.button("Run", type="primary", key="run", width=104))
        with st.container(key="team-panel", gap="xsmall"):
            chips, expectations = st.container(), st.container()
            messages = st.container(key="team-messages", gap="xsmall")

    tested = False
    with st.container(key="editor"), explained("showing the team's editor"):
        if _state().is_editor_open:
            tested = edit_team()
    if not _state().is_editor_open:
        _examples()
    with messages:
        config = _usable_team()  # only now is every edit known
    step_by_step = stepping.toggle(
        "Step by step",
        draft().source.team.orchestrator.step_by_step,
        key=f"stepping-{draft().tools_generation}",
        help="The run pauses after each step, so that you can talk it over, or add a note.",
    )
    invitation.html(macros("first_page").invitation(_how_they_work()))
    chips.html(macros("first_page").chips(list(draft().agents.values()), draft().active_chair))
    with choice:
        name = pick_team(config)
        _editor_button()
    with messages, explained():
        saving.mention_damage()
        files = attachments.attached_files(place)
        attached = attachments.read_so_far(place)
        if config:
            expectations.html(_expectations(config.team, prompt, attached))
            _warn(config, prompt, attached)
            _test_if_asked(config.team, tested)
        if config and clicked:
            _start(prompt, config, name, files, step_by_step)


def _how_they_work() -> str:
    if len(draft().agents) == 1:
        return "One agent answers alone. Add another to see them work together."
    with suppress(ConfigError):
        return protocol_named(draft().protocol).description
    return ""


def _prompt_box() -> str:
    if given := os.environ.get("MASSGEN_PROMPT"):  # an empty one would wipe what a tab brings along after a restart
        st.session_state.setdefault("prompt", given)

    prompt = st.text_area(
        "Prompt",
        key="prompt",
        height=132,
        placeholder="Ask a question or set a task",
        label_visibility="collapsed",
        persist_state="session",
    )
    return prompt or ""


def _examples() -> None:
    def use_example() -> None:
        if example := st.session_state.get("example"):
            st.session_state.update(prompt=example, example=None)

    with st.container(horizontal_alignment="center"):
        st.pills("Example prompts", _EXAMPLES, key="example", on_change=use_example, label_visibility="collapsed")


def _usable_team() -> Config | None:
    try:
        config = draft().config()
        for agent in config.team.agents:
            route(agent.backend)
    except ConfigError as error:
        notice("error", f"{error}\nMend that in the team's editor, or choose another team.")
        return None
    return config


def _editor_button() -> None:
    """Opens or closes the editor, but only after it has been drawn, so that an edit which the click ended is kept."""
    is_open = _state().is_editor_open
    if st.button("Close the editor" if is_open else "Edit team", key="once-editor"):
        _state().is_editor_open = not is_open
        redraw_when_done()


def _expectations(team: Team, prompt: str, attached: Sequence[Attachment]) -> str:
    outlook = local_requirements([team])
    sent_chars = len(prompt or team.prompt) + sum(len(each.text) for each in attached)
    if (origin := earlier_run.being_edited()) and origin.follows:
        sent_chars += sum(len(exchange.prompt) + len(exchange.answer) for exchange in origin.start.history)
    earlier: list[RunSummary] = []
    with suppress(StoreError):  # Run says what is wrong with the store
        earlier = earlier_runs(services.store(), team)
    expected = forecast(team, sent_chars, tab_keys.keys_with(), earlier, outlook.duration)
    has_small = any(agent.backend.type == "local" and is_small(agent.backend.model) for agent in team.agents)
    return str(macros("first_page").expectations(expected, outlook, has_small))


def _warn(config: Config, prompt: str, attached: Sequence[Attachment]) -> None:
    team = config.team
    tab_keys.key_fields(tab_keys.backends_of(team), place="new-")
    tools_consent.ask_before_a_new_run(team)
    if team.has_tools:
        aside(tools_in_words(team))
    if team.prompt and not prompt.strip():
        aside(f"With the box empty, Run sends the team's own prompt: {team.prompt}")
    notices("warning", [*config.warnings, *team_warnings(team), *attachment_warnings(team, attached)])
    latest, changes = with_latest_models(team, date.today())
    if changes:
        st.button(
            "Use the latest models",
            on_click=draft().load,
            args=(Config(latest, (*config.warnings, *changes), config.path),),
        )


def _test_if_asked(team: Team, tested: bool) -> None:
    if tested:
        test = prepare_connection_test(team, tab_keys.keys_with())
        jobs.start(_TEST, "testing the team", partial(_test_team, test))
    if jobs.is_under_way(_TEST):
        notice("info", "Making one tiny call for each agent…")


def _test_team(test: ConnectionTest) -> jobs.Message:
    checks = services.ENGINE.check_connections(test)
    lines = [f"{'✓' if check.ok else '✕'} {check.name}: {check.message}" for check in checks]
    return "ok" if all(check.ok for check in checks) else "error", "\n".join(lines)


def _start(
    prompt: str, config: Config, name: str | None, files: Sequence[File | Attachment], step_by_step: bool
) -> None:
    origin = earlier_run.being_edited()
    sibling = origin.start if origin and origin.follows else None
    with st.spinner("Starting…"):
        paced = replace(config, team=config.team.with_settings(step_by_step=step_by_step))
        run_id = launcher.launch(prompt if prompt.strip() else config.team.prompt, paced, files, sibling=sibling)
    note_last_team(config, name, tab_keys.typed_keys().values())
    if origin:
        origin.started.append(run_id)
    attachments.replace_all(_FILES)
    # The stored prompt has lost any key that was typed in it.
    _state().sent_prompt = services.run(run_id).start.prompt if prompt.strip() else ""
    _state().is_editor_open = False
    launcher.open_run(run_id)
