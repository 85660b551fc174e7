"""Serves an answer as the model wrote it, for Copy and Download, and two of them compared, for the reader."""

from collections.abc import Iterable, Iterator, Sequence

from starlette.responses import JSONResponse, PlainTextResponse, Response

from dashboard import services
from dashboard.live.columns import MOST_COLUMNS
from dashboard.live.followers import follower
from dashboard.live.room import ROOM
from dashboard.live.talk_source import talk_source
from massgen_core.render.html.answer_files import answer_texts, with_digest
from massgen_core.reports.talks.slides import Slide
from massgen_core.text.markdown import render
from massgen_core.text.marked_changes import side_by_side

NOT_HERE = "That answer is not here. Its run may have been deleted."
_HEADERS = {
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def stored_answer(run_ids: Sequence[str], digest: str) -> Response:
    """An answer in one of these runs, or in what it was told of the runs before it."""
    return _response(digest, texts_in(run_ids[:MOST_COLUMNS]))


def presented_answer(digest: str, formatted: bool = False) -> Response:
    """For viewers, who get nothing beyond the slide that they are being shown."""
    slide = ROOM.shown
    return _response(digest, _texts_on([slide] if slide else []), formatted)


def quoted_text(ids: Sequence[str], blind: bool, digest: str, formatted: bool) -> Response:
    """The whole of something that a talk quotes."""
    return _response(digest, _texts_on(talk_source(ids).talk(blind).slides), formatted)


def formatted_versions(run_id: str, digests: dict[str, str], marked: bool) -> Response:
    """The HTML of the "new" version and of any "old" one, in which the differences can be `marked`."""
    texts = {}
    for side, digest in digests.items():
        text = with_digest(digest, texts_in([run_id]))
        if text is None:
            return PlainTextResponse(NOT_HERE, 404)
        texts[side] = text
    if marked and texts.keys() == {"old", "new"}:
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


def _response(digest: str, texts: Iterable[str], formatted: bool = False) -> Response:
    text = with_digest(digest, texts)
    if text is None:
        return PlainTextResponse(NOT_HERE, 404)
    return PlainTextResponse(render(text) if formatted else text, headers=_HEADERS)
