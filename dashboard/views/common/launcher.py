"""Starts runs from the pages, and opens the page of what was started."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dashboard import services
from dashboard.navigation import go_to
from dashboard.session import per_tab
from dashboard.views.common.tab_keys import keys_with, typed_keys
from massgen_core.config.loading import Config
from massgen_core.events import Attachment, RunStarted
from massgen_core.models.exchange import File
from massgen_core.protocol.state import RunState
from massgen_core.reports.drafts import draft_for
from massgen_core.runtime.launch import Conversation, new_run_id, prepare
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.drafts import all_drafts


@dataclass
class _Launches:
    ids_by_button: dict[str, str] = field(default_factory=dict)
    starting: str | None = None
    """The run that was last started, until its page has been shown."""
    filled_in_from: str | None = None
    """The run from which Edit and run filled in the form."""


launches = per_tab(_Launches)


def id_for(button: str) -> str:
    """Returns the id of the run that `button` starts, which stays the same until the button has been shown unpressed.

    So two clicks that both reach the button start one run.
    """
    return launches().ids_by_button.setdefault(button, new_run_id())


def pressed(button: str, clicked: bool) -> bool:
    """Passes on whether a button that starts runs was clicked."""
    if not clicked:
        launches().ids_by_button.pop(button, None)
    return clicked


def launch(
    prompt: str,
    config: Config,
    files: Sequence[File | Attachment] = (),
    follows: RunState | None = None,
    sibling: RunStarted | None = None,
) -> str:
    """Starts a run and returns its id. It follows whatever its `sibling` did, even a run that has been deleted."""
    button = f"follow-up {follows.start.run_id}" if follows else "run"
    run_id = launches().starting = id_for(button)
    keys = typed_keys() if follows else keys_with(config.team)
    store, earlier = services.store(), Conversation.before(sibling) if sibling else None
    order = prepare(
        store, prompt, config, typed_keys=keys, files=files, follows=follows, conversation=earlier, run_id=run_id
    )
    services.ENGINE.launch(order)
    return run_id


def branch(original: RunState, what_if: WhatIf) -> None:
    """Starts a what-if and opens its page."""
    run_id = id_for(f"what-if {original.start.run_id}")
    if not services.store().exists(run_id):
        services.ENGINE.launch(prepare_branch(services.store(), original, what_if, typed_keys(), run_id))
    open_run(run_id)


def open_run(run_id: str) -> None:
    go_to("run", id=run_id)


def open_case(run: str | None, baseline: str | None = None) -> None:
    """Opens the draft about these runs, which is made if there is none."""
    draft = draft_for(services.store(), run, baseline)
    if not all_drafts(services.store(), draft.id):
        draft.save(services.store())
    go_to("case_editor", id=draft.id)


def arrived(run_id: str) -> None:
    """Notes that a run's page is open. New run need not lead there any more, and Edit and run fills in anew."""
    if launches().starting == run_id:
        launches().starting = None
    if launches().filled_in_from == run_id:
        launches().filled_in_from = None
