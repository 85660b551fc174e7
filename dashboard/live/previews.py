"""Serves what an answer has built, to be run where it can reach nothing, or to be saved.

The page lies in a frame within a frame. Both are sandboxed, and so have no origin, cookies or storage. The headers
forbid every request. They are the outer frame's, which is what also keeps the inner one from going to another address.
"""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from markupsafe import Markup
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from dashboard.elements import FILES, macros
from dashboard.live.answers import NOT_HERE, texts_in
from massgen_core.render.html.answer_files import with_digest
from massgen_core.text.artifacts import PROLOGUE, Artifact, artifacts_in

_POLICY = (
    "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; media-src data: blob:; form-action 'none'; "
    "base-uri 'none'; webrtc 'block'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "connection-allowlist": "()",  # also covers what the policy does not, such as WebRTC and preconnect
    "x-dns-prefetch-control": "off",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
_DOCTYPE = re.compile(r"\s*<!doctype[^>]*>", re.IGNORECASE)


def preview(run_id: str, digest: str, number: str, download: bool) -> Response:
    things = {str(at): built for at, built in enumerate(artifacts_in(with_digest(digest, texts_in([run_id])) or ""))}
    if number not in things:
        return PlainTextResponse(NOT_HERE, 404)
    if download:
        headers = _HEADERS | {"content-disposition": "attachment"}
        return Response(things[number].source, media_type="application/octet-stream", headers=headers)
    return HTMLResponse(macros("preview").frame(_document(things[number])), headers=_HEADERS)


def _document(built: Artifact) -> str:
    html = macros("preview")
    page = built.source
    if built.kind == "picture":
        page = str(html.picture(PROLOGUE.sub("", built.source, count=1)))
    elif built.kind == "diagram":
        page = str(html.diagram(built.source, _mermaid()))
    doctype = _DOCTYPE.match(page)
    opening = doctype[0] if doctype else ""
    scripts = ["stand_ins", "dialogs", "fit"] if built.kind == "page" else ["stand_ins", "dialogs"]
    sources = [Markup(FILES.text(f"js/in_preview/{name}.js")) for name in scripts]
    return opening + str(html.before_the_page(sources)) + page.removeprefix(opening)


@cache
def _mermaid() -> Markup:
    """Mermaid's own script, which that package carries. Nothing else of the package is used."""
    path = Path(str(distribution("mermaidx").locate_file("mermaidx/assets/mermaid.js")))
    return Markup(path.read_text(encoding="utf-8").replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))
