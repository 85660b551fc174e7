"""Writes a document as one HTML file that needs no network."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from markupsafe import Markup

from massgen_core.errors import InputError
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.render.html.templates import PLOTLY_JS, Assets
from massgen_core.reports.document import Document
from massgen_core.reports.replay_frames import replay_frames
from massgen_core.reports.typeface import font_faces

MOST_BYTES = 6_000_000
_FRAMES_BETWEEN_STEPS = 150
STYLES = (
    "base.css",
    "run.css",
    "reading.css",
    "ideas.css",
    "conversation.css",
    "replay.css",
    "article.css",
    "page.css",
)

ASSETS = Path(__file__).with_name("assets")
FILES = Assets(ASSETS)


def article(document: Document, playable: bool = False) -> Markup:
    """Returns the document's body, for a page that has `article.css` and draws its charts."""
    return Markup(FILES.macros("article").article(document, playable))


def to_html(document: Document) -> str:
    """Returns the page as a file to pass on. Raises `InputError` if it cannot be kept under the limit."""
    page = html_page(document)
    if len(page.encode()) >= MOST_BYTES:
        raise InputError("This run has too much text for an HTML file of 6 MB. Export it as Markdown or JSON instead.")
    return page


def html_page(document: Document) -> str:
    """Returns the page. To get under the limit, a long replay has fewer frames, or gives way to a list of its steps."""
    charts = charts_of(document)
    styles = font_faces() + FILES.text(*STYLES)
    plotly, plotly_hash = _plotly()
    for replay in _ever_shorter_replays(document):
        body = article(document, playable=bool(replay))
        data = packed(json.dumps({"charts": charts, "replay": replay}).encode())
        page = FILES.templates.get_template("page.html.j2").render(
            title=document.title,
            body=body,
            styles=Markup(styles),
            script=FILES.script("article.js"),
            nonce=_hash(f"{document.title}{body}{data}".encode()),
            plotly_hash=plotly_hash,
            plotly=plotly,
            data=data,
        )
        if len(page.encode()) < MOST_BYTES:
            break
    return page


def charts_of(document: Document) -> dict[str, dict[str, Any]]:
    """Gives the charts as `article.js` takes them, in both themes."""
    themes = {"light": LIGHT, "dark": DARK}
    return {mode: {name: vars(each) for name, each in document.charts(theme).items()} for mode, theme in themes.items()}


def replay_of(document: Document) -> dict[str, Any] | None:
    return next(_ever_shorter_replays(document))


def _ever_shorter_replays(document: Document) -> Iterator[dict[str, Any] | None]:
    if document.replayed:
        for between_steps in (_FRAMES_BETWEEN_STEPS, 0):
            yield replay_frames(document.replayed, between_steps, document.tracer, document.notes)
    yield None


@cache
def _plotly() -> tuple[str, str]:
    """Returns Plotly and its hash. It is packed to 2 MB instead of 5, which leaves room for the run."""
    source = PLOTLY_JS.read_bytes()
    return packed(source), _hash(source)


def packed(content: bytes) -> str:
    return b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _hash(content: bytes) -> str:
    return b64encode(sha256(content).digest()).decode()
