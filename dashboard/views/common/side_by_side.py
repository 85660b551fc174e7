"""Starts several teams on one prompt, and opens runs side by side."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dashboard import services
from dashboard.navigation import go_to
from dashboard.views.common import launcher, tab_keys
from massgen_core.analyst.orders import reading_side_by_side
from massgen_core.errors import MassGenError, StoreError
from massgen_core.protocol.state import RunState
from massgen_core.runtime.launch import Conversation, prepare
from massgen_core.store.choices import record_comparison
from massgen_core.studies.mixes import Mix


def open_runs(run_ids: Sequence[str], blind: bool = False) -> None:
    with suppress(StoreError):  # runs in a folder that cannot be written to can still be compared
        record_comparison(services.store(), run_ids, blind)
    go_to("side_by_side", id=list(run_ids), **({"pick": "1"} if blind else {}))


def start(prompt: str, mixes: Sequence[Mix], blind: bool = False, beside: Sequence[RunState] = ()) -> None:
    """Checks every mix, and only then starts them. They are given the files and conversation of those `beside` them."""
    store = services.store()
    stem = launcher.id_for(button_for(beside))[:-1]
    files = beside[0].start.attachments if beside else ()
    earlier = Conversation.before(beside[0].start) if beside else None
    launches = []
    for number, mix in enumerate(mixes):
        config = replace(mix.config, team=mix.team.model_copy(update={"name": mix.name}))
        keys = tab_keys.typed_keys() if beside else tab_keys.keys_with(mix.team)  # a baseline comes from a stored run
        launch = prepare(
            store, prompt, config, typed_keys=keys, files=files, conversation=earlier, run_id=f"{stem}{number}"
        )
        launches.append(launch)
    for launch in launches:
        services.ENGINE.launch(launch)
    with suppress(MassGenError):  # the runs go on whatever becomes of this, and their page then offers it
        if order := reading_side_by_side(store, launches, beside, tab_keys.typed_keys()):
            services.ENGINE.read(order)
    open_runs([*(state.start.run_id for state in beside), *(launch.run_id for launch in launches)], blind)


def button_for(beside: Sequence[RunState]) -> str:
    return " ".join(["beside", *(state.start.run_id for state in beside)])
