"""What the dashboard remembers for each browser tab, with its type.

Each module declares its own state beside the code that uses it, as a dataclass or a container:

    _form = per_tab(_Form)
    _form().is_editing = True

Apart from this module, `st.session_state` is used only for the values of widgets, by their keys.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import streamlit as st

State = TypeVar("State")


def per_tab(make: Callable[[], State]) -> Callable[[], State]:
    """Returns a function that gives this tab's own value, which is made on first use and lasts until a reload."""

    def current() -> State:
        values = st.session_state.setdefault("per tab", {})
        if current not in values:
            values[current] = make()
        return cast(State, values[current])

    return current


def seeded(key: str, value: object, is_unseen: bool = False) -> str:
    """Returns a widget's key, having given it `value` if it is new or Streamlit forgot it when its page was left.

    The browser is told the value only once, and a widget that is not there yet misses it. So one that `is_unseen`,
    such as in a closed fold, is told with each drawing.
    """
    st.session_state.setdefault(key, value)
    if is_unseen:
        st.session_state[key] = st.session_state[key]
    return key
