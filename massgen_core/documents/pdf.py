"""A PDF, page by page, through PDFium. A page that is a scan is marked, and never taken for a blank one."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from massgen_core.documents import kinds
from massgen_core.documents.document import Gaps, UnreadableError
from massgen_core.documents.pdf_forms import filled_in
from massgen_core.documents.symbols import raised

_SCAN_SHARE, _PICTURE_SHARE = 0.5, 0.02
_FEWEST_OUTLINES = 20  # text that was turned into shapes; a rule or a frame is no content
_GARBLED_SHARE = 0.1
_NO_CHARACTER = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_FIGURES = re.compile(r"\d[\d.,−-]*\d")
_PLAIN = str.maketrans({"\r": "", "\x02": "-", "\ufffe": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
"""Replaces ligatures, and PDFium's own codes for a hyphen at the end of a line."""


def lines(content: bytes, gaps: Gaps) -> Iterator[str]:
    with closing(_opened(content)) as pdf:
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise UnreadableError("is an XFA form, which only Acrobat can show. Print it to a new PDF there.")
        pdf.init_forms()
        for index in range(len(pdf)):
            if len(pdf) > 1:
                yield f"[Page {index + 1}]"
            with closing(pdf[index]) as page:
                yield from filter(None, _page_lines(page, gaps, f"page {index + 1}"))
        for index in range(pdf.count_attachments()):
            name = pdf.get_attachment(index).get_name()
            yield gaps.mark("embedded file", name, name)


def _opened(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(kinds.LOCKED) from None
        raise UnreadableError("cannot be read as a PDF, and may be damaged. Save it again.") from None


def _page_lines(page: Any, gaps: Gaps, place: str) -> Iterator[str]:
    characters = page.get_textpage()
    printed = characters.get_text_range()
    if len(_NO_CHARACTER.findall(printed)) > _GARBLED_SHARE * len(printed):
        yield gaps.mark("garbled page", place)
        return
    printed = _FIGURES.sub(lambda figures: _with_raised_end(figures, characters), printed)
    yield filled_in(page, characters, printed, gaps, place).translate(_PLAIN).strip()
    objects = [raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page))]
    width, height = page.get_size()
    shapes = list(_shapes(objects, 1 / (width * height)))
    pictures = [share for is_picture, share in shapes if is_picture]
    if not printed.strip() and (pictures or len(shapes) >= _FEWEST_OUTLINES):
        yield gaps.mark("scanned or drawn page", place)
    elif sum(pictures) > _SCAN_SHARE:  # a scan can have a header or a page number as text
        yield gaps.mark("page-sized picture", place, "perhaps a scan")
    elif sum(pictures) > _PICTURE_SHARE:
        yield from (gaps.mark("picture", place) for _ in range(max(1, sum(each > _PICTURE_SHARE for each in pictures))))


def _with_raised_end(figures: re.Match[str], characters: Any) -> str:
    """Keeps a power or a footnote's number apart from the number before it, which would make 10⁶ read as 106."""

    def span(place: int) -> tuple[float, float]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(characters, figures.start() + place)
        raw.FPDFText_GetLooseCharBox(characters, index, box := raw.FS_RECTF())
        return box.bottom, box.top - box.bottom

    (bottom, height), end = span(0), len(figures[0])
    while end > 1 and (last := span(end - 1))[1] < 0.9 * height and last[0] > bottom + 0.15 * height:
        end -= 1
    return figures[0][:end] + raised(figures[0][end:])


def _shapes(objects: list[Any], scale: float) -> Iterator[tuple[bool, float]]:
    """For each object that is not text, whether it is a picture and, if so, the share of the page that it covers."""
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield False, 0
        elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(each, matrix := raw.FS_MATRIX())
            area = scale * abs(matrix.a * matrix.d - matrix.b * matrix.c)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                yield True, area
            else:
                inner = [raw.FPDFFormObj_GetObject(each, index) for index in range(raw.FPDFFormObj_CountObjects(each))]
                yield from _shapes(inner, area)
