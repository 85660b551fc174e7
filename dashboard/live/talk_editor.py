"""A talk's editor: the list of slides, the form for one of them, and what becomes of an edit."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from dashboard.elements import macros
from dashboard.live.endpoints import endpoint
from dashboard.live.talk_collection import talk_source
from massgen_core.errors import MassGenError
from massgen_core.render.html.drawing import Parts
from massgen_core.reports.talks.edits import MOST_CHARS, Amendment, OverwriteError, SlideEdit, is_own
from massgen_core.reports.talks.excerpts import Passage, excerpts_on, passage_range, passages_in
from massgen_core.reports.talks.of_collection import Section, section_with
from massgen_core.reports.talks.slides import QuotedText, Slide
from massgen_core.text.formats import clipped

_MOST_BYTES = 400_000
_AMENDMENT: TypeAdapter[Amendment] = TypeAdapter(Amendment)
_LABEL_CHARS = 90


class _Quotable(NamedTuple):
    """What can be quoted of one text, and what is."""

    quotation: QuotedText
    passages: list[tuple[Passage, str]]
    first: int
    last: int
    is_cut: bool
    """Whether the presenter chose more than there is room for."""


def editor_parts(sections: Sequence[Section], key: str) -> Parts:
    """Renders the editor, with the form for the slide that has that key."""
    html, section, form = macros("talk"), section_with(key, sections), ""
    if slide := section.slides.get(key):
        edit, outdated = section.edits.slides.get(slide.key, SlideEdit()), section.outdated.get(key)
        form = html.form(key, slide, edit, is_own(slide.key), _choices(slide), outdated, MOST_CHARS)
    return {"outline": str(html.outline(sections)), "form": str(form)}


def _choices(slide: Slide) -> list[_Quotable]:
    choices = []
    for quotation, excerpt in excerpts_on(slide).items():
        text, passages = quotation.markdown, passages_in(quotation.markdown)
        if len(passages) > 1:
            labels = [clipped(text[each.start : each.end], _LABEL_CHARS) for each in passages]
            shown = passage_range(passages, excerpt.span)
            first, last = passage_range(passages, quotation.focus) if quotation.is_chosen else shown
            choices.append(_Quotable(quotation, list(zip(passages, labels, strict=True)), first, last, shown[1] < last))
    return choices


@endpoint("saving your edit")
async def receive_edit(request: Request) -> Response:
    if int(request.headers.get("content-length", _MOST_BYTES)) >= _MOST_BYTES:
        return PlainTextResponse("That is too long for a slide.", 413)
    return await asyncio.to_thread(_carry_out, request.query_params.getlist("id"), await request.body())


def _carry_out(ids: list[str], body: bytes) -> Response:
    try:
        talk_source(ids).amend(_AMENDMENT.validate_json(body))
    except ValidationError:
        return PlainTextResponse("That is not an edit of a talk.", 400)
    except OverwriteError as error:
        return JSONResponse({"why": str(error), "stored": error.stored}, 409)
    except MassGenError as error:
        return PlainTextResponse(str(error), 400)
    return Response(status_code=204)
