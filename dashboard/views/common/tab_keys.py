"""The keys typed in a browser tab, the fields that ask for them, and the buttons that remember and forget them."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import streamlit as st
from pydantic import SecretStr

from dashboard import jobs, tray
from dashboard.elements import aside, macros
from dashboard.live.lent_keys import take_back_all
from dashboard.session import per_tab
from massgen_core.config import keychain
from massgen_core.config.keychain import KeySlot
from massgen_core.config.keys import REMOVED, KeyRemover
from massgen_core.config.schema import Backend, Team
from massgen_core.config.tools import McpServer
from massgen_core.errors import ConfigError, MissingKeyError
from massgen_core.models.routing import key_place, key_slots, key_variable, missing_key
from massgen_core.teams.keys import key_of, keys_for, replacement_name, team_to_store
from massgen_core.teams.server_needs import lacking_secrets

_USUAL_KEYCHAIN_S = 1
_WAITING = "Waiting for the keychain. It may be asking for your password."

_pasted = per_tab(dict[str, str])
"""The keys that have been pasted into a field, by variable name."""
_for_stored_teams = per_tab(dict[str, str])
"""The keys that only stored teams may use: those from uploaded files, and replacements for rejected ones."""


def typed_keys() -> dict[str, str]:
    """Returns every key that this tab knows, for running a stored team again. A reload forgets them."""
    return _pasted() | _for_stored_teams()


def keys_with(*teams: Team) -> dict[str, str]:
    """Returns the keys for teams that have just been chosen: the pasted ones, and none from another team's file.

    Those written in `teams` are remembered for `typed_keys`, since an uploaded file cannot be read again.
    """
    for team in teams:
        for backend, stored in zip(backends_of(team), backends_of(team_to_store(team)), strict=True):
            if backend.api_key:
                name = stored.api_key_env or key_place(backend)
                _for_stored_teams()[name] = backend.api_key.get_secret_value().strip()
        for server in team.mcp_servers:
            _for_stored_teams().update({name: secret.get_secret_value() for name, secret in server.secrets.items()})
    return dict(_pasted())


def ask_for_keys(teams: Sequence[Team]) -> None:
    key_fields(agent.backend for team in teams for agent in team.agents)
    secret_fields([server for team in teams for server in team.mcp_servers])


def secret_fields(servers: Sequence[McpServer], stored: bool = False, place: str = "") -> None:
    """Asks for the secrets that MCP servers lack. They last as long as the tab. The rest is as for `key_fields`."""
    for variable, name in lacking_secrets(servers, _for_stored_teams() if stored else {}).items():
        if variable in _for_stored_teams():
            _pasted().setdefault(variable, _for_stored_teams()[variable])
        widget = f"secret-{place}{variable}"
        is_known = variable in _pasted()
        st.text_input(
            f"{'Key' if is_known else 'Needs a key'} for the MCP server {code(name)}: {code(variable)}",
            type="password",
            autocomplete="off",
            key=widget,
            on_change=_take_secret,
            args=(variable, widget),
            placeholder="It has been given. Paste another to replace it."
            if is_known
            else "Paste it. It is not stored.",
        )


def _take_secret(variable: str, widget: str) -> None:
    if secret := st.session_state[widget].strip():
        _pasted()[variable] = secret
        _for_stored_teams().pop(variable, None)
    st.session_state[widget] = ""


def with_known_keys(team: Team) -> Team:
    """Returns a stored team with the keys that an uploaded file gave it in this tab."""
    agents = tuple(agent.model_copy(update={"backend": _with_known_key(agent.backend)}) for agent in team.agents)
    if isinstance(team.orchestrator.analyst, Backend):
        team = team.with_settings(analyst=_with_known_key(team.orchestrator.analyst))
    return team.model_copy(update={"agents": agents})


def _with_known_key(backend: Backend) -> Backend:
    known, key = _for_stored_teams(), None
    with suppress(ConfigError):
        key = key_of(backend, known)
    if key and key in known.values():
        return backend.model_copy(update={"api_key": SecretStr(key)})
    return backend


def backends_of(team: Team) -> list[Backend]:
    """Returns every model that may need a key: the agents', and an analyst's of its own."""
    backends = [agent.backend for agent in team.agents]
    if isinstance(team.orchestrator.analyst, Backend):
        backends.append(team.orchestrator.analyst)
    return backends


def obstacle(team: Team) -> str:
    """Says why a stored team cannot be called as it is, if no key would help."""
    try:
        keys_for(team, typed_keys())
    except MissingKeyError:
        pass
    except ConfigError as error:
        return str(error)
    return ""


def without_own_keys(text: str) -> str:
    """Removes any key from typed text that is about to be stored, and tells the person if there was one."""
    [kept] = all_without_keys([text])
    return kept


def all_without_keys(texts: list[str]) -> list[str]:
    remover = KeyRemover(typed_keys().values())
    kept = [remover.text(text) for text in texts]
    if kept != texts:
        tray.tell(
            "warning", f"What you entered held a key. Keys are never stored, so {REMOVED} now stands in its place."
        )
    return kept


def text_without_keys(widget: str) -> str:
    """Returns a field's text without any key, which is also taken out of the field. Only a callback can do that."""
    typed: str = st.session_state[widget]
    kept = without_own_keys(typed)
    if kept != typed:
        st.session_state[widget] = kept
    return kept


def key_field(backend: Backend, widget: str, stored: bool = False) -> None:
    """Asks for the key that `backend` lacks. It is `stored` if it is to be run with `typed_keys`."""
    if key_of(backend, _for_stored_teams() if stored else {}):
        return
    slots = key_slots(backend)
    if variable := missing_key(backend, {}):
        _field(f"Needs a key: {code(variable)}", _pasted(), variable, slots[0], widget)
    elif key_of(backend, _pasted()):
        _field("", _pasted(), slots[0].variable, slots[0], widget)
    elif not stored:
        for slot in filter(keychain.has, slots):
            remembered_key(slot, widget)


def key_fields(backends: Iterable[Backend], stored: bool = False, place: str = "") -> None:
    """Asks once for each key that is lacking. `place` tells apart two uses on one page."""
    known = _for_stored_teams() if stored else {}
    # An imported run can name a model that cannot be reached from here; that is reported when a run is asked for.
    with suppress(ConfigError):
        by_variable: dict[str, Backend] = {}
        for backend in backends:
            if backend.type == "local" or key_of(backend, known):
                continue
            variable = key_variable(backend)
            if variable not in by_variable or missing_key(backend, {}):
                by_variable[variable] = backend
        for variable, backend in by_variable.items():
            key_field(backend, f"{place}{variable}", stored)


def remembered_key(slot: KeySlot, widget: str) -> None:
    def forget() -> jobs.Message:
        keychain.forget(slot)
        take_back_all()
        return "ok", f"{slot.variable} is no longer in your keychain."

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.html(macros("pages").aside(f"{slot} is in your keychain."), width="content")
        job = f"forget {slot}"
        if jobs.is_under_way(job):
            aside(_WAITING)
        else:
            key = f"once-{widget}-{job}"
            st.button("Forget this key", key, type="tertiary", on_click=_ask_keychain, args=(job, forget))


def other_key_fields(backends: Iterable[Backend], place: str = "") -> None:
    """Takes a key for a stored team, in place of a rejected one or for a server that is not known to need one."""
    with suppress(ConfigError):
        remote = {key_variable(backend): key_slots(backend) for backend in backends if backend.type != "local"}
        if not remote:
            return
        with st.popover("Use another key", type="tertiary", key=f"other-keys-{place}"):
            for variable, slots in remote.items():
                label, widget = f"Key to use as {code(variable)}", f"other-{place}{variable}"
                _field(label, _for_stored_teams(), replacement_name(variable), slots[0], widget)


def _field(label: str, keys: dict[str, str], name: str, slot: KeySlot, widget: str) -> None:
    """Asks for one key, which is never sent back to the browser once it has been given."""

    def keep() -> None:
        key = st.session_state[f"key-{widget}"].strip()
        if key:
            keys[name] = key
        st.session_state[f"key-{widget}"] = ""

    def forget() -> None:
        keys.pop(name, None)
        take_back_all()

    if name in keys:
        with st.container(horizontal=True, vertical_alignment="center"):
            entered = f"Key entered. Forget {code(slot.variable)}"
            st.button(entered, key=f"forget-{widget}", type="tertiary", on_click=forget)
            _offer_to_remember(slot, keys, name, widget)
        return
    st.text_input(
        label,
        key=f"key-{widget}",
        type="password",
        autocomplete="off",
        placeholder="Paste it once for all agents. It is stored only if you ask.",
        on_change=keep,
    )


def _offer_to_remember(slot: KeySlot, keys: dict[str, str], name: str, widget: str) -> None:
    key, job = keys[name], f"remember {slot}"

    def remember() -> jobs.Message:
        keychain.remember(slot, key)
        if os.environ.get(slot.variable, "").strip():
            return "warning", f"The key is in your keychain, but the {slot.variable} in the environment comes first."
        if name == slot.variable:
            keys.pop(name, None)  # so that forgetting it in the keychain forgets it here too
        return "ok", f"The key is in your keychain. It will be sent only to {slot.recipient}."

    if jobs.is_under_way(job):
        aside(_WAITING)
    elif keychain.is_absent():
        advice = keychain.how_to_use_dotenv(slot.variable)
        aside(f"It is kept only in memory, since this computer has no keychain that can be used. {advice}")
    else:
        st.button("Remember this key", f"once-remember-{widget}", on_click=_ask_keychain, args=(job, remember))


def _ask_keychain(job: str, work: Callable[[], jobs.Message]) -> None:
    """Uses the keychain in a job, since a locked one can take long. A quick answer is shown at once."""
    jobs.start(job, "asking the keychain", work)
    jobs.wait_for(job, _USUAL_KEYCHAIN_S)


def code(name: str) -> str:
    """Makes any name safe for a label, which is Markdown."""
    return f"`{' '.join(name.replace('`', ' ').split())}`"
