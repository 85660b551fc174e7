"""Serves an answer as the model wrote it, for Copy and Download, and two of them compared, for the reader."""

from collections.abc import Iterable, Iterator, Sequence

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from dashboard import services
from dashboard.live.columns import MOST_COLUMNS
from dashboard.live.endpoints import endpoint, viewers_endpoint
from dashboard.live.followers import follower
from dashboard.live.room import ROOM
from dashboard.live.talk_collection import talk_source
from massgen_core.render.html.answer_files import answer_texts, with_digest
from massgen_core.reports.talks.slides import Slide
from massgen_core.text.diff import side_by_side
from massgen_core.text.markdown import render

NOT_HERE = "That answer is not here. Its run may have been deleted."
_HEADERS = {
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


@endpoint("fetching an answer")
def stored_answer(request: Request) -> Response:
    """Serves an answer from one of the runs that are named, or from what it was told of the runs before it."""
    return _one_of(texts_in(request.query_params.getlist("id")[:MOST_COLUMNS]), request)


@viewers_endpoint
def presented_answer(request: Request) -> Response:
    """Serves a text to viewers, who get nothing beyond the slide that they are being shown."""
    slide = ROOM.shown
    return _one_of(_texts_on([slide] if slide else []), request)


@endpoint("fetching a text")
def quoted_text(request: Request) -> Response:
    """Serves the whole of something that a talk quotes."""
    query = request.query_params
    sections = talk_source(query.getlist("id")).sections("blind" in query, "edit" in query)
    return _one_of(_texts_on(slide for section in sections for slide in section.slides.values()), request)


@endpoint("comparing two versions")
def formatted_versions(request: Request) -> Response:
    """Serves the HTML of the "new" version and of any "old" one, in which the differences can be "marked"."""
    query, texts = request.query_params, {}
    for side in query.keys() & {"old", "new"}:
        text = with_digest(query[side], texts_in([query.get("id", "")]))
        if text is None:
            return PlainTextResponse(NOT_HERE, 404)
        texts[side] = text
    if "marked" in query and texts.keys() == {"old", "new"}:
        old, new = side_by_side(texts["old"], texts["new"])
        return JSONResponse({"old": old, "new": new}, headers=_HEADERS)
    return JSONResponse({side: render(text) for side, text in texts.items()}, headers=_HEADERS)


def texts_in(run_ids: Sequence[str]) -> Iterator[str]:
    for run_id in filter(services.store().exists, run_ids):
        state = follower(run_id).now(afresh=True)
        if state:
            yield from answer_texts(state)
            yield from (exchange.answer for exchange in state.start.history)


def _texts_on(slides: Iterable[Slide]) -> list[str]:
    return [whole.markdown for slide in slides for whole in slide.wholes]


def _one_of(texts: Iterable[str], request: Request) -> Response:
    """Serves the text whose "digest" is asked for, as it was written or "formatted"."""
    text = with_digest(request.query_params.get("digest", ""), texts)
    if text is None:
        return PlainTextResponse(NOT_HERE, 404)
    return PlainTextResponse(render(text) if "formatted" in request.query_params else text, headers=_HEADERS)
