"""Chooses a stored or recorded run."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import cache

import streamlit as st

from dashboard import services
from massgen_core.analysis.summary import RunSummary, summarise
from massgen_core.protocol.reducer import fold
from massgen_core.text.formats import clipped
from massgen_core.transfer.recordings import recordings

_LATEST = 200


def pick_run(
    label: str,
    key: str,
    chosen: str | None = None,
    placeholder: str = "Choose a run",
    on_change: Callable[[], None] | None = None,
) -> str | None:
    """Offers the latest runs, and returns the chosen one's id. An older one is reached from its own page."""
    titles = run_titles()
    if chosen and chosen not in titles:
        titles[chosen] = "A deleted run"
        if services.store().exists(chosen):
            titles[chosen] = _title(summarise(services.run(chosen)))
    index = list(titles).index(chosen) if chosen else None
    return st.selectbox(label, titles, index, titles.__getitem__, key, on_change=on_change, placeholder=placeholder)


def run_titles() -> dict[str, str]:
    """Gives the latest runs that have ended and the recorded ones, each with a title of its own, by their ids."""
    stored = (run for run in services.store().summaries(_LATEST) if run.status not in ("running", "paused"))
    titles = {}
    taken = Counter[str]()
    for run in (*stored, *_recorded()):
        title = _title(run)
        taken[title] += 1
        if taken[title] > 1:
            title += f" ({taken[title]})"
        titles[run.id] = title
    return titles


@cache
def _recorded() -> list[RunSummary]:
    return [summarise(fold(entries)) for entries in recordings().values()]


def _title(run: RunSummary) -> str:
    when = f"{datetime.fromtimestamp(run.started_at):%d %b, %H:%M:%S}"
    if run.kind == "example":
        when = "recorded example"
    return f"{clipped(run.title or run.prompt, 70)} · {clipped(', '.join(run.agent_names), 36)} · {when}"
