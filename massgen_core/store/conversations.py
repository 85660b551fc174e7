"""Reads runs and their follow-ups as threads: for the list of runs, and around one run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from massgen_core import events as ev
from massgen_core.analysis.summary import RunSummary
from massgen_core.protocol.writes import answer_with_notice
from massgen_core.store import index
from massgen_core.store.follow_ups import Links
from massgen_core.store.runs import Store

_GROWTH = 4


@dataclass(frozen=True)
class Thread:
    """An entry in the list of runs. Most have only one run."""

    runs: list[RunSummary]
    """Its runs, in reading order."""
    matching: set[str]
    """The ids of those that the filter asked for."""
    parents: dict[str, str]
    """For each follow-up, the id of the run that it follows, which need not be among `runs`."""


@dataclass(frozen=True)
class ThreadItem:
    """One question of a thread, as it is read on the page of another."""

    prompt: str
    answer: str
    """The final answer, or "" if there is none."""
    run: RunSummary | None
    """The run that asked it, or `None` if no stored run is known to have."""
    after: str = ""
    """The prompt that it follows up, if that is not the one that stands above it."""


def threads(store: Store, limit: int, wanted: index.Filter = index.EVERY_RUN) -> list[Thread]:
    """Lists the threads that have a run that is `wanted`, in the order of their newest such runs."""
    links = _links(store)
    found: list[Thread] = []
    placed: set[str] = set()
    for newest in _newest_first(store, wanted, at_first=limit):
        if newest.id in placed:
            continue
        members = links.onward(links.first(newest.id))
        placed.update(members)
        matching = {run.id for run in store.summaries(wanted=replace(wanted, among=tuple(members)))}
        runs = [run for run in store.summaries_of(members) if run.id in matching or run.kind not in index.UNLISTED]
        parents = {run.id: links.parents[run.id] for run in runs if run.id in links.parents}
        if runs:  # another process may just have deleted them
            found.append(Thread(runs, matching, parents))
        if len(found) == limit:
            break
    return found


def earlier(store: Store, start: ev.RunStarted) -> list[ThreadItem]:
    """Lists what a follow-up's team was told had gone before, first to last. None of those runs need be stored."""
    if not start.history:
        return []
    run_ids = _links(store).before(start.run_id)[: len(start.history)]
    stored = {run.id: run for run in store.summaries_of(run_ids)}
    questions = [
        ThreadItem(exchange.prompt, exchange.answer, stored.get(run_id))
        for exchange, run_id in zip_longest(reversed(start.history), run_ids)
    ]
    return questions[::-1]


def later_runs(store: Store, run_id: str) -> list[RunSummary]:
    """Lists a run's stored follow-ups, and theirs, in reading order."""
    return store.summaries_of(_links(store).onward(run_id)[1:])


def questions_of(store: Store, runs: list[RunSummary], below: str | None = None) -> Iterator[ThreadItem]:
    """Yields what each of `runs` asked and answered, to be shown in that order under the run whose id is `below`."""
    above = below
    for run in runs:
        start = store.start(run.id)
        if start is None:
            continue
        after = ""
        if start.follows != above and start.history:
            after = start.history[-1].prompt
        yield ThreadItem(start.prompt, answer_with_notice(store.state(run.id)), run, after)
        above = run.id


def _links(store: Store) -> Links:
    with store.transaction() as db:
        return Links(db)


def _newest_first(store: Store, wanted: index.Filter, at_first: int) -> Iterator[RunSummary]:
    """Yields runs from ever larger queries, since a page of threads can hold any number of them."""
    asked_for = at_first
    while True:
        runs = store.summaries(asked_for, wanted)
        yield from runs
        if len(runs) < asked_for:
            return
        asked_for *= _GROWTH
