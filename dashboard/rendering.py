"""HTML for the pages. Text from people and models goes through here, never through Streamlit's Markdown."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from massgen_core.analysis import wording
from massgen_core.analysis.changes import changes
from massgen_core.charts.style import DARK, LIGHT
from massgen_core.markup import render

ASSETS = Path(__file__).with_name("assets")

_TEMPLATES = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _tint(position: int) -> str:
    """An agent's colour in both themes, as inline CSS."""
    return f"--c:light-dark({LIGHT.agents[position % len(LIGHT.agents)]},{DARK.agents[position % len(DARK.agents)]})"


_TEMPLATES.filters.update(markdown=render, tint=_tint, basename=wording.basename)
_TEMPLATES.globals.update(wording=wording, changes=lru_cache(maxsize=128)(changes))


def macros(template: str) -> Any:
    """The macros in one file under `assets/`, as functions that return HTML."""
    return _TEMPLATES.get_template(f"{template}.html.j2").module


def notice(kind: Literal["error", "warning", "info", "ok"], text: str) -> None:
    st.html(macros("pages").notice(kind, text))
