"""Keeps a collection's talk up to date. Each item's section comes from the source that its own talk has."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from dashboard import services
from dashboard.live.lent_keys import lend, lent_to
from dashboard.live.talk_source import TalkSource, source_of
from massgen_core.errors import InputError
from massgen_core.faults import contained
from massgen_core.reports.library.collection import Item, LiveSlot, OwnSlide, collection_with_id, is_collection
from massgen_core.reports.talks import makers, of_collection
from massgen_core.reports.talks.collection_edits import amend_collection
from massgen_core.reports.talks.edits import Amendment
from massgen_core.reports.talks.of_collection import Section

_OFF_SCREEN_S = 2
"""How long an item that is not on the screen goes without being looked at."""
_KINDS = {"run": "Run", "comparison": "Comparison", "change": "Before and after", "study": "Study", "live": "Live"}


class _Kept(NamedTuple):
    item: Item
    at: float
    section: Section


class CollectionSource:
    """One collection's talk. It is safe to share between threads."""

    def __init__(self, collection_id: str) -> None:
        self.id, self.ids = collection_id, [collection_id]
        self._sources: dict[tuple[str, ...], TalkSource] = {}
        self._kept: dict[tuple[str, bool, bool], _Kept] = {}
        self._joined: dict[tuple[bool, bool], tuple[list[Section], list[Section]]] = {}
        """For each view, the latest sections, before and after they were made into one talk."""

    def sections(self, blind: bool = False, is_editing: bool = False, on_screen: str = "") -> list[Section]:
        """Returns the talk, in which the section with the slide `on_screen` is as it is this instant."""
        store = services.store()
        collection, edits = collection_with_id(store, self.id), makers.edits_of(store, self.ids)
        apart = [of_collection.title_section(collection, edits)]
        for item in collection.items:
            if isinstance(item, OwnSlide):
                apart.append(of_collection.own_section(item, edits))
            else:
                apart.append(self._recent(item, blind, is_editing, on_screen.startswith(f"{item.key}/")))
        before, joined = self._joined.get((blind, is_editing), ([], []))
        if apart != before:
            joined = of_collection.as_one_talk(apart, blind)
            self._joined[blind, is_editing] = (apart, joined)
        return joined

    def amend(self, change: Amendment) -> None:
        self._kept = {}
        amend_collection(services.store(), self.id, self.sections(is_editing=True), change)
        self._kept = {}

    def forget(self) -> None:
        self._kept = {}
        for source in list(self._sources.values()):
            source.forget()

    def _recent(self, item: Item, blind: bool, is_editing: bool, is_on_screen: bool) -> Section:
        all_kept, view = self._kept, (item.key, blind, is_editing)  # an edit that comes meanwhile replaces the dict
        kept = all_kept.get(view)
        if kept and kept.item == item and not is_on_screen and time.monotonic() - kept.at < _OFF_SCREEN_S:
            return kept.section
        kind = item.label or _KINDS[item.kind]
        left_out = contained("making its slides", lambda fault: of_collection.left_out(item.key, kind, fault.message))
        section = left_out.call(self._section, item, blind, is_editing)
        if not section.trouble:
            section = replace(section, key=item.key, label=item.label, heading=f"{kind}: {section.made.title}")
        if kept and kept.section == section:
            section = kept.section
        all_kept[view] = _Kept(item, time.monotonic(), section)
        return section

    def _section(self, item: Item, blind: bool, is_editing: bool) -> Section:
        source = self._source(makers.item_ids(services.store(), item))
        if not isinstance(item, LiveSlot):
            return source.section(blind)
        if is_editing or item.shows_recording:
            return replace(source.section(blind), slot="rehearsal" if is_editing else "recording")
        if item.on_stage and services.store().exists(item.on_stage):
            live = self._source([item.on_stage])
            return of_collection.on_stage(live.section(blind), live.states()[0])
        return of_collection.before_the_run(source.section(blind or source.states()[0].team.has_person))

    def _source(self, ids: Sequence[str]) -> TalkSource:
        """Opens an item's source, and lends its run the keys that were lent to the collection."""
        if tuple(ids) not in self._sources:
            self._sources[tuple(ids)] = source_of(ids)
            lend(ids[0], lent_to(self.id))
        return self._sources[tuple(ids)]


Source = TalkSource | CollectionSource

_SOURCES: WeakValueDictionary[str, CollectionSource] = WeakValueDictionary()


def talk_source(asked: Sequence[str]) -> Source:
    """Returns the shared source of the talk on these ids. Raises `InputError` if they name nothing."""
    ids = list(dict.fromkeys(asked))
    if not 1 <= len(ids) <= makers.MOST_RUNS:
        most = makers.MOST_RUNS
        raise InputError(f"A talk is made of a collection, a study, or one to {most} runs. The link is incomplete.")
    if len(ids) > 1 or not is_collection(ids[0]):
        return source_of(ids)
    collection = collection_with_id(services.store(), ids[0])
    return _SOURCES.setdefault(collection.id, CollectionSource(collection.id))
