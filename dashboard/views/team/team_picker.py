"""Chooses the teams to compare: saved and packaged ones, the team on New run, uploaded files, and single models."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import streamlit as st

from dashboard import tray
from dashboard.elements import explained, notice
from dashboard.session import per_tab
from dashboard.views.common.model_picker import listed_models
from dashboard.views.team.draft import draft
from massgen_core.analysis.captions import team_title
from massgen_core.config.examples import example_names
from massgen_core.config.loading import Config, load_config, parse_config
from massgen_core.config.saved import TEAMS, server_models
from massgen_core.config.schema import PROTOCOLS, Agent, Backend, Team
from massgen_core.errors import ConfigError
from massgen_core.models.routing import route
from massgen_core.studies.mixes import Mix, model_choices, told_apart
from massgen_core.teams.saved import saved_teams

_DRAFT = "My team from New run"
_BOX = "teams_to_compare"


@dataclass
class _TeamChoices:
    added: dict[str, Mix] = field(default_factory=dict)
    """The teams that were uploaded or made here, by name."""
    uploads_seen: set[str] = field(default_factory=set)
    upload_faults: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    """The model that was chosen in each box, by the box's label."""


_choices = per_tab(_TeamChoices)


def pick_teams(most: int) -> list[Mix]:
    """Asks which teams to compare. The choice lasts as long as the tab, and serves one prompt and a study alike."""
    known = contestants()
    st.session_state[_BOX] = [name for name in st.session_state.get(_BOX, []) if name in known]
    names = st.multiselect(
        "Teams and models", known, key=_BOX, placeholder=f"Choose up to {most}, or type a name", persist_state="session"
    )
    namesakes = Counter(known[name].name for name in names)
    mixes = [
        known[name].model_copy(update={"name": name}) if namesakes[known[name].name] > 1 else known[name]
        for name in names
    ]
    with st.container(horizontal=True):
        with st.popover("Add team files"):
            offer_upload("YAML or JSON")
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
    show_upload_faults()
    return mixes


def offer_upload(label: str) -> None:
    st.file_uploader(label, ["yaml", "yml", "json"], accept_multiple_files=True, key="team_files", on_change=_upload)


def show_upload_faults() -> None:
    for fault in _choices().upload_faults:
        notice("error", fault)


def uploaded() -> dict[str, Mix]:
    """Returns the teams that were uploaded or made in this tab, the latest first."""
    return dict(reversed(_choices().added.items()))


def choose(mixes: list[Mix], unless_chosen: bool = False) -> None:
    """Makes these teams the choice. One that is no longer on offer as it was is added."""
    if unless_chosen and st.session_state.get(_BOX):
        return
    st.session_state[_BOX], known = [], contestants()
    for mix in mixes:
        alike = [
            label for label, each in known.items() if mix.name in (label, each.name) and each.settings == mix.settings
        ]
        if alike:
            st.session_state[_BOX] = [*st.session_state[_BOX], alike[0]]
        else:
            _add(mix)


def contestants() -> dict[str, Mix]:
    """Returns every team on offer and then every single model, by a label that tells it from the others."""
    teams = known_teams()
    models = {label: _named_plainly(mix) for label, mix in single_models([]).items()}
    return teams | {label: mix for label, mix in models.items() if label not in teams}


def single_models(first: list[Mix]) -> dict[str, Mix]:
    """Returns every model on offer, alone: those in `first`, those in any team, and then the providers' lists."""
    models = models_of([*first, *known_teams().values()])
    return models | {label: mix for label, mix in _listed().items() if label not in models}


def own_teams() -> list[Mix]:
    """Returns the teams that the user has saved, connected, uploaded or edited."""
    packaged = {mix.settings for mix in _packaged()}
    return [mix for mix in known_teams().values() if mix.settings not in packaged]


@cache
def _listed() -> dict[str, Mix]:
    backends = map(Backend.model_validate, listed_models().values())
    return models_of(
        [Mix(name="", team=Team(agents=(Agent(id="model", name="model", backend=each),))) for each in backends]
    )


def _named_plainly(model: Mix) -> Mix:
    return model.model_copy(update={"name": model.team.agents[0].name})


def known_teams() -> dict[str, Mix]:
    """Returns every team on offer, by name. One that seats a person is not, since nobody attends these runs."""
    known = _choices().added | {mix.name: mix for mix in _packaged()}
    teams, _ = saved_teams()
    known = _beside(known, {name: each for name, each in teams.items() if not each.team.has_person}) | known
    known |= _beside(known, {name: Config(team) for name, team in server_models().items()})
    with explained():
        if not (config := draft().config()).team.has_person:
            known[_DRAFT] = Mix.of(config, _DRAFT)
    return known


def _beside(known: dict[str, Mix], saved: dict[str, Config]) -> dict[str, Mix]:
    """Returns the saved teams, with another name for any whose own is taken."""
    mixes = {}
    for name, config in saved.items():
        while name == _DRAFT or name in known or name in mixes:
            name = f"{name} (saved)"
        mixes[name] = Mix.of(config, name)
    return mixes


def pick_model(label: str, first: list[Mix]) -> Mix:
    """Asks for one model, from the teams in `first` or from any on offer. A choice holds while it is on offer."""
    models = models_of([*first, *known_teams().values()])
    chosen = _choices().models
    options = list(models)
    index = options.index(chosen[label]) if chosen.get(label) in models else 0
    key = f"model-{label}-{options[0]}"

    def keep() -> None:
        chosen[label] = st.session_state[key]

    return models[st.selectbox(label, options, index, key=key, on_change=keep, width=360)]


def models_of(mixes: list[Mix]) -> dict[str, Mix]:
    """Returns each model that can be called from here, alone, by a label that names its server."""
    return model_choices([mix.alone(agent) for mix in mixes for agent in mix.team.agents if _is_known(agent)])


def baselines_for(mixes: list[Mix], among: list[Mix] | None = None) -> dict[str, Mix]:
    """Returns the models in `mixes` that are not yet alone `among` those or other teams, by label."""
    singles = [mix for mix in among or mixes if len(mix.team.agents) == 1]
    taken = models_of(singles)
    return {
        label: model.alone(model.team.agents[0])
        for label, model in models_of([*singles, *mixes]).items()
        if label not in taken
    }


def _under_other_protocols(mixes: list[Mix]) -> list[Mix]:
    """Returns the first team under each protocol with which it is not yet among `mixes`."""
    teams = [mix for mix in mixes if len(mix.team.agents) > 1]
    taken = {mix.team.orchestrator.protocol for mix in teams if mix.team.agents == teams[0].team.agents}
    return [teams[0].under(protocol) for protocol in PROTOCOLS if protocol not in taken] if teams else []


def _add_all(mixes: list[Mix]) -> None:
    for mix in mixes:
        _add(mix)


def _is_known(agent: Agent) -> bool:
    """Says whether an agent can be called, since an imported run can name a provider that we have no route to."""
    try:
        route(agent.backend)
    except ConfigError:
        return False
    return True


@cache
def _packaged() -> list[Mix]:
    configs = map(load_config, example_names())
    return told_apart([Mix.of(config, team_title(config.team)) for config in configs])


def _add(mix: Mix) -> None:
    """Adds a team and chooses it. If another has its name, it gets a number, so that nothing is replaced."""
    added = _choices().added
    name = mix.name
    taken = {_DRAFT, *TEAMS.files(), *(other.name for other in _packaged())}
    for number in count(2):
        if name not in taken and (name not in added or added[name].team == mix.team):
            break
        name = f"{mix.name} ({number})"
    if name != mix.name and name not in added:
        tray.tell("info", f"Another team is named “{mix.name}”, so this one is “{name}”.")
    added[name] = mix.model_copy(update={"name": name})
    st.session_state[_BOX] = list(dict.fromkeys([*st.session_state.get(_BOX, []), name]))


def _upload() -> None:
    seen = _choices().uploads_seen
    faults = []
    for upload in st.session_state["team_files"]:
        try:
            mix = Mix.of(parse_config(upload.getvalue(), upload.name), upload.name.rpartition(".")[0])
        except ConfigError as error:
            faults.append(str(error))
            continue
        if upload.file_id not in seen:
            seen.add(upload.file_id)
            _add(mix)
    _choices().upload_faults = faults
