"""Stores what is changed in a field of the case-study editor, and nothing else.

Streamlit can call `on_change` for a widget that has not changed, and another tab may have written since this one was
drawn. So each field remembers what it showed. A value is stored only if it differs from that, and only over that.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st

from dashboard import services, tray
from dashboard.elements import notice
from dashboard.navigation import redraw_when_done
from dashboard.session import per_tab
from dashboard.views.common import tab_keys
from massgen_core.errors import StoreError
from massgen_core.reports.drafts import Draft, StaleEditError, change_draft

Value = TypeVar("Value")


@dataclass
class _Widget(Generic[Value]):
    number: int
    shown: Value
    """The value that was stored when it was drawn, or has been stored from it since."""


_widgets = per_tab(dict[str, _Widget[Any]])
_unsaved = per_tab(dict[str, str])
"""The texts that could not be stored, by their fields' places."""
_shown = per_tab(dict[str, Draft])
"""Each draft as this tab last drew it, by id."""


class Field(Generic[Value]):
    """One stored value of a draft. Its widget takes `value`, `key` and, as its callback, `save`."""

    def __init__(
        self,
        draft: Draft,
        name: str,
        label: str,
        read: Callable[[Draft], Value],
        write: Callable[[Draft, Value], None],
    ) -> None:
        self._draft_id, self._label, self._read, self._write = draft.id, label, read, write
        self._place = f"field-{draft.id}-{name}"
        self.value = read(draft)
        self._widget: _Widget[Value] = _widgets().setdefault(self._place, _Widget(self._first_number(), self.value))
        # It stays through the person's own edits, since they may be typing on. After any other change it is replaced,
        # so that a late message from the old one cannot undo that.
        if self.value != self._widget.shown or self.value != st.session_state.get(self.key, self.value):
            self._widget = _widgets()[self._place] = _Widget(self._widget.number + 1, self.value)

    @property
    def key(self) -> str:
        return f"{self._place}-{self._widget.number}"

    def save(self) -> None:
        entered = st.session_state.get(self.key, self._widget.shown)
        if entered != self._widget.shown and self._store(entered):
            self._widget.shown = entered

    def change(self, change: Callable[[Draft], object]) -> bool:
        """Makes a change that rests on what the field shows, or tells the person why it cannot be made."""

        def checked(stored: Draft) -> None:
            if self._read(stored) != self._widget.shown:
                raise StaleEditError(f"“{self._label}” has been changed elsewhere since this tab showed it.")
            change(stored)

        try:
            change_from_this_tab(self._draft_id, checked)
        except (StaleEditError, StoreError) as error:
            tray.tell("warning", f"Your change was not saved. {error}")
            return False
        return True

    def _store(self, entered: Value) -> bool:
        return self.change(lambda stored: self._write(stored, entered))

    def _first_number(self) -> int:
        """Picks a number that no widget had before the dashboard restarted, so that none brings its old value along."""
        return secrets.randbits(32)


class TextField(Field[str]):
    """A field whose text is kept in the tab if it cannot be stored."""

    def save(self) -> None:
        if st.session_state.get(self.key, self._widget.shown) != self._widget.shown:
            tab_keys.text_without_keys(self.key)
        super().save()

    def offer_unsaved(self) -> None:
        """Shows the text that could not be stored, if any. It goes under the widget."""
        if (brought_along := st.session_state[self.key]) != self.value:
            _unsaved()[self._place] = tab_keys.without_own_keys(brought_along)
            redraw_when_done()
        unsaved = _unsaved().get(self._place)
        if unsaved is None or unsaved == self.value:
            self._discard()
            return
        notice("warning", "The field shows what is stored. This tab had the text below, which is not saved.")
        st.code(unsaved, None, wrap_lines=True)
        with st.container(horizontal=True):
            st.button("Save it instead", key=f"once-mine-{self.key}", on_click=self._save_unsaved)
            st.button("Discard it", key=f"once-discard-{self.key}", type="tertiary", on_click=self._discard)

    def _store(self, entered: str) -> bool:
        earlier = _unsaved().get(self._place)
        _unsaved()[self._place] = entered  # first, so that not even a fault of our own loses it
        is_stored = super()._store(entered)
        if is_stored and earlier is not None:
            _unsaved()[self._place] = earlier
        elif is_stored:
            self._discard()
        return is_stored

    def _save_unsaved(self) -> None:
        if self._place in _unsaved() and super()._store(_unsaved()[self._place]):
            self._discard()

    def _discard(self) -> None:
        _unsaved().pop(self._place, None)

    def _first_number(self) -> int:
        """Keeps the number that it had before a restart, so that what was being typed then stays in the field."""
        return 0


def note_shown(draft: Draft) -> None:
    _shown()[draft.id] = draft


def is_as_shown(stored: Draft) -> bool:
    """Tells whether nothing but this tab has changed the draft since this tab drew it."""
    return stored == _shown().get(stored.id)


def as_shown(stored: Draft) -> Draft:
    """Returns the stored draft if the author has seen it as it is, for a change by which they vouch for it."""
    if not is_as_shown(stored):
        raise StaleEditError("The case study has been changed elsewhere since this tab showed it. Read it again.")
    return stored


def change_from_this_tab(draft_id: str, change: Callable[[Draft], object]) -> None:
    before, after = change_draft(services.store(), draft_id, change)
    if is_as_shown(before):
        note_shown(after)
