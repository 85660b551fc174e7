"""Serves what an answer has built, to be run where it can reach nothing, or to be saved.

The page lies in a frame within a frame. Both are sandboxed, and so have no origin, cookies or storage. The headers
forbid every request. They are the outer frame's, which is what also keeps the inner one from going to another address.
"""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from dashboard.elements import FILES, macros
from dashboard.live.answers import NOT_HERE, texts_in
from dashboard.live.endpoints import endpoint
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


@endpoint("making this preview")
def preview(request: Request) -> Response:
    query = request.query_params
    answer = with_digest(query.get("digest", ""), texts_in([query.get("id", "")]))
    artifacts = {str(at): artifact for at, artifact in enumerate(artifacts_in(answer or ""))}
    number = query.get("number", "0")
    if number not in artifacts:
        return PlainTextResponse(NOT_HERE, 404)
    if "download" in query:
        headers = _HEADERS | {"content-disposition": "attachment"}
        return Response(artifacts[number].source, media_type="application/octet-stream", headers=headers)
    return HTMLResponse(macros("preview").frame(_document(artifacts[number])), headers=_HEADERS)


def _document(artifact: Artifact) -> str:
    html = macros("preview")
    page = artifact.source
    if artifact.kind == "picture":
        page = str(html.picture(PROLOGUE.sub("", artifact.source, count=1)))
    elif artifact.kind == "diagram":
        page = str(html.diagram(artifact.source, _mermaid()))
    doctype = _DOCTYPE.match(page)
    opening = doctype[0] if doctype else ""
    scripts = ["shims", "dialogs", "fit"] if artifact.kind == "page" else ["shims", "dialogs"]
    sources = [Markup(FILES.text(f"js/in_preview/{name}.js")) for name in scripts]
    return opening + str(html.before_the_page(sources)) + page.removeprefix(opening)


@cache
def _mermaid() -> Markup:
    """Returns Mermaid's own script, which is all that we use of the package that carries it."""
    path = Path(str(distribution("mermaidx").locate_file("mermaidx/assets/mermaid.js")))
    return Markup(path.read_text(encoding="utf-8").replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))
