"""What a presenter can do with a collection's live slot: start its run, go to its rehearsal, and reset it."""

import threading
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from dashboard import services
from dashboard.live.lent_keys import lend, lent_to
from massgen_core.config import consent
from massgen_core.errors import InputError, MissingKeyError
from massgen_core.faults import contained
from massgen_core.protocol.state import RunState
from massgen_core.reports.library.collection import Collection, LiveSlot, change_collection, collection_with_id
from massgen_core.runtime import taking_part
from massgen_core.runtime.again import cautions_before, prepare_again
from massgen_core.runtime.launch import new_run_id
from massgen_core.store.inquiries import poll_id
from massgen_core.store.talks import reset_poll
from massgen_core.teams.keys import config_of, keys_for
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.teams.server_needs import require_secrets, servers_kept_from
from massgen_core.text.formats import listed

_KEY_ADVICE = "Paste it under Run again, on the rehearsal's page, or put it in a .env file and restart the dashboard."
_GUARD = threading.Lock()
_STARTING: set[tuple[str, str]] = set()


class SlotRequest(BaseModel):
    kind: Literal["slot"]
    item: str
    action: Literal["start", "recording", "live", "reset"]
    is_confirmed: bool = False


def run_again(original: RunState, typed_keys: Mapping[str, str], run_id: str) -> None:
    """Starts a run's prompt and team anew, with the slides that were prepared for it."""
    from massgen_core.reports.talks.makers import carry_over  # slow to import, and a run's page needs none of it

    services.ENGINE.launch(prepare_again(services.store(), original, typed_keys, run_id))
    carry_over(services.store(), original.start.run_id, run_id)


def is_starting(collection_id: str, item: str) -> bool:
    return (collection_id, item) in _STARTING


def carry_out(request: SlotRequest, collection_id: str) -> list[str]:
    """Does what was asked, or returns what the presenter must confirm first. A start can block for seconds."""
    slot = _slot(collection_with_id(services.store(), collection_id), request.item)
    if not request.is_confirmed and (cautions := _cautions(slot, request.action)):
        return cautions
    if request.action == "start":
        _start(collection_id, request.item)
    elif request.action == "reset":
        _reset(collection_id, slot)
    else:
        _change(collection_id, request.item, shows_recording=request.action == "recording")
    return []


def _cautions(slot: LiveSlot, action: str) -> list[str]:
    if action == "reset":
        run = "Its run is stopped if it is still going, and stays under Runs." if slot.on_stage else ""
        votes = "The votes in the rehearsal's polls are thrown away." if slot.shows_recording else ""
        return [each for each in (run, votes) if each]
    if action != "start":
        return []
    rehearsal = services.run(slot.rehearsal)
    told = [*cautions_before(rehearsal), *downloads_ahead([rehearsal.team])]
    if rehearsal.team.has_person:
        told.append("A person is in this team, and takes each turn on the run's own page, under Runs.")
    return told


@contained("checking the live slot", lambda fault: fault.message)
def obstacle(collection_id: str, item: str) -> str:
    """Says why the slot's run could not start now, if it could not. A locked keychain can make this slow."""
    _checked(collection_id, item)
    return ""


def _slot(collection: Collection, item: str) -> LiveSlot:
    slot = collection.item(item)
    if not isinstance(slot, LiveSlot):
        raise InputError("That is no longer a live slot.")
    return slot


def _change(collection_id: str, item: str, **fields: object) -> None:
    def change(collection: Collection) -> None:
        for name, value in fields.items():
            setattr(_slot(collection, item), name, value)

    change_collection(services.store(), collection_id, change)


def _checked(collection_id: str, item: str) -> tuple[RunState, dict[str, str]]:
    """Returns a slot's rehearsal and the keys that were lent for it, or raises if its team lacks a key or consent."""
    store = services.store()
    rehearsal = services.run(_slot(collection_with_id(store, collection_id), item).rehearsal)
    keys, team = lent_to(rehearsal.start.run_id) | lent_to(collection_id), config_of(store, rehearsal).team
    if unagreed := consent.not_agreed(servers_kept_from(rehearsal, team)):
        names = listed([f"“{server.name}”" for server in unagreed])
        raise InputError(
            f"The team's tools need your consent: {names}. Give it under Run again, on the rehearsal's page."
        )
    try:
        keys_for(team, keys)
        require_secrets(rehearsal, team, keys)
    except MissingKeyError as error:
        raise InputError(f"{error.lacking} {_KEY_ADVICE}") from None
    return rehearsal, keys


def _start(collection_id: str, item: str) -> None:
    """Starts the run, unless the slot has one or is getting one."""
    store = services.store()
    with _GUARD:
        if is_starting(collection_id, item):
            return
        on_stage = _slot(collection_with_id(store, collection_id), item).on_stage
        if on_stage and store.exists(on_stage):
            return
        _STARTING.add((collection_id, item))
    try:
        (rehearsal, keys), run_id = _checked(collection_id, item), new_run_id()
        run_again(rehearsal, keys, run_id)
        lend(run_id, keys)
        _change(collection_id, item, on_stage=run_id)
    finally:
        _STARTING.discard((collection_id, item))


def _reset(collection_id: str, slot: LiveSlot) -> None:
    """Makes the slot ready for the next audience."""
    store = services.store()
    _change(collection_id, slot.key, on_stage=None, shows_recording=False)
    if slot.on_stage and store.exists(slot.on_stage) and store.state(slot.on_stage).status == "running":
        taking_part.stop(store, slot.on_stage)
    if slot.shows_recording:
        reset_poll(store, poll_id(slot.rehearsal, "first"))
        reset_poll(store, poll_id(slot.rehearsal, "latest"))
