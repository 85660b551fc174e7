"""Chooses the mixes to compare: saved and packaged teams, the team on New run, uploaded files, and single models."""

from functools import cache
from itertools import count

import streamlit as st

from dashboard import tray
from dashboard.elements import explained, notice
from dashboard.views.common import tab_keys
from dashboard.views.team.draft import draft
from massgen_core.analysis.captions import team_title
from massgen_core.config.examples import example_names
from massgen_core.config.loading import Config, load_config, parse_config
from massgen_core.config.saved import TEAMS, server_models
from massgen_core.config.schema import PROTOCOLS, Agent
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route
from massgen_core.runtime.saved_teams import saved_teams
from massgen_core.studies.mixes import Mix, model_choices, told_apart

_DRAFT = "My team from New run"


def pick_teams(most: int) -> list[Mix]:
    """The choice is kept while the browser tab is open, and is the same for one prompt and for a study."""
    known = known_teams()
    st.session_state["mixes"] = [name for name in st.session_state.get("mixes", []) if name in known]
    names = st.multiselect(
        "Mixes", known, key="mixes", placeholder=f"Choose up to {most} teams", persist_state="session"
    )
    mixes = [known[name] for name in names]
    with st.container(horizontal=True):
        with st.popover("Add team files"):
            st.file_uploader(
                "YAML or JSON", ["yaml", "yml", "json"], accept_multiple_files=True, key="mix_files", on_change=_upload
            )
        baseline = next(iter(baselines_for(mixes).values()), None)
        st.button(
            "Add a single model as a baseline",
            key=f"once-baseline-{len(mixes)}",
            disabled=baseline is None or len(mixes) >= most,
            on_click=_add,
            args=(baseline,),
        )
        others = _under_other_protocols(mixes)
        st.button(
            "Add the other ways of working",
            key=f"once-protocols-{len(mixes)}",
            disabled=not others or len(mixes) + len(others) > most,
            on_click=_add_all,
            args=(others,),
            help="The first team's agents again, under each of: revise and vote, council, debate and majority.",
        )
    for fault in st.session_state.get("mix_faults", []):
        notice("error", fault)
    return mixes


def known_teams() -> dict[str, Mix]:
    """Everything on offer, by name."""
    known: dict[str, Mix] = st.session_state.get("added_mixes", {}) | {mix.name: mix for mix in _packaged()}
    teams, _ = saved_teams()
    known = _beside(known, teams) | known
    known |= _beside(known, {name: Config(team) for name, team in server_models().items()})
    with explained():
        known[_DRAFT] = Mix.of(draft().config(), _DRAFT)
    return known


def _beside(known: dict[str, Mix], saved: dict[str, Config]) -> dict[str, Mix]:
    """The saved ones as mixes. One whose name is taken gets another."""
    mixes = {}
    for name, config in saved.items():
        while name == _DRAFT or name in known or name in mixes:
            name = f"{name} (saved)"
        mixes[name] = Mix.of(config, name)
    return mixes


def pick_model(label: str, first: list[Mix]) -> Mix:
    """One model, alone, from the mixes in `first` or from any on offer. A choice holds while it is on offer."""
    models = models_of([*first, *known_teams().values()])
    chosen = st.session_state.setdefault("chosen_models", {})
    options = list(models)
    index = options.index(chosen[label]) if chosen.get(label) in models else 0
    key = f"model-{label}-{options[0]}"

    def keep() -> None:
        chosen[label] = st.session_state[key]

    return models[st.selectbox(label, options, index, key=key, on_change=keep, width=360)]


def models_of(mixes: list[Mix]) -> dict[str, Mix]:
    """Each model that can be called from here, alone, by a label that names its server."""
    return model_choices([mix.alone(agent) for mix in mixes for agent in mix.team.agents if _is_known(agent)])


def baselines_for(mixes: list[Mix]) -> dict[str, Mix]:
    """The models in `mixes` that are not yet among them alone, by label."""
    singles = [mix for mix in mixes if len(mix.team.agents) == 1]
    taken = models_of(singles)
    return {
        label: model.alone(model.team.agents[0])
        for label, model in models_of([*singles, *mixes]).items()
        if label not in taken
    }


def _under_other_protocols(mixes: list[Mix]) -> list[Mix]:
    """The first team, in each way in which it is not yet among `mixes`."""
    teams = [mix for mix in mixes if len(mix.team.agents) > 1]
    taken = {mix.team.orchestrator.protocol for mix in teams if mix.team.agents == teams[0].team.agents}
    return [teams[0].under(protocol) for protocol in PROTOCOLS if protocol not in taken] if teams else []


def _add_all(mixes: list[Mix]) -> None:
    for mix in mixes:
        _add(mix)


def _is_known(agent: Agent) -> bool:
    """An imported run can name a provider that we have no route to."""
    try:
        route(agent.backend)
    except ConfigError:
        return False
    return True


def ask_for_keys(mixes: list[Mix]) -> None:
    tab_keys.key_fields(agent.backend for mix in mixes for agent in mix.team.agents)
    tab_keys.secret_fields([server for mix in mixes for server in mix.team.mcp_servers])


@cache
def _packaged() -> list[Mix]:
    configs = map(load_config, example_names())
    return told_apart([Mix.of(config, team_title(config.team)) for config in configs])


def _add(mix: Mix) -> None:
    """Chooses it. Nothing is replaced: if another mix has its name, it gets a number."""
    added: dict[str, Mix] = st.session_state.setdefault("added_mixes", {})
    name = mix.name
    taken = {_DRAFT, *TEAMS.files(), *(other.name for other in _packaged())}
    for number in count(2):
        if name not in taken and (name not in added or added[name].team == mix.team):
            break
        name = f"{mix.name} ({number})"
    if name != mix.name and name not in added:
        tray.tell("info", f"Another mix is named “{mix.name}”, so this one is “{name}”.")
    added[name] = mix.model_copy(update={"name": name})
    st.session_state["mixes"] = list(dict.fromkeys([*st.session_state.get("mixes", []), name]))


def _upload() -> None:
    seen = st.session_state.setdefault("mix_files_seen", set())
    faults = []
    for upload in st.session_state["mix_files"]:
        try:
            config = parse_config(upload.getvalue(), upload.name)
        except ConfigError as error:
            faults.append(str(error))
            continue
        if upload.file_id not in seen:
            seen.add(upload.file_id)
            _add(Mix.of(config, upload.name.rpartition(".")[0]))
    st.session_state["mix_faults"] = faults
