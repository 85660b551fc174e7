"""Reads what was filled in or written on a PDF's page, which is stored apart from the printed text."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from pypdfium2 import raw

from massgen_core.documents.document import Gaps

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TICKS = {True: "☒ ticked", False: "☐ not ticked"}
_LISTS = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAWN = {raw.FPDF_ANNOT_INK: "handwritten mark", raw.FPDF_ANNOT_STAMP: "stamp"}
_LEAST_SHARED_POINTS = 3
_WITHOUT_WORDS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


def filled_in(page: Any, characters: Any, printed: str, gaps: Gaps, place: str) -> str:
    """The printed text, with each field's value and each note where it stands on the page."""
    additions = sorted(_additions(page, gaps, place), key=lambda addition: addition[0].left)
    if not additions:
        return printed
    letters = [chr(raw.FPDFText_GetUnicode(characters, index)) for index in range(characters.count_chars())]
    boxes = {index: characters.get_charbox(index, loose=True) for index, each in enumerate(letters) if each.strip()}
    before: defaultdict[int, str] = defaultdict(str)
    for area, words in additions:
        index, is_own_line = _position(area, boxes)
        before[index] += f"\n{words}" if is_own_line else f" {words} "
    text = "".join(before[index] + letter for index, letter in enumerate([*letters, ""]))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _position(area: Any, boxes: dict[int, tuple[float, float, float, float]]) -> tuple[int, bool]:
    """The index of the character that an area comes before, and whether nothing is printed beside the area."""
    bottom, top = sorted((area.bottom, area.top))
    shared = {index: min(top, box[3]) - max(bottom, box[1]) for index, box in boxes.items()}
    least = max(_LEAST_SHARED_POINTS, 0.6 * max(shared.values(), default=0))  # it may touch the next line too
    beside = {index: box for index, box in boxes.items() if shared[index] >= least}
    if to_the_left := [index for index, box in beside.items() if box[0] < area.left]:
        return max(to_the_left, key=lambda index: (round(beside[index][0]), index)) + 1, False
    if beside:
        return min(beside, key=lambda index: (round(beside[index][0]), index)), False
    above = [index for index, box in boxes.items() if box[3] > top]
    return min(above, key=lambda index: (round(boxes[index][1]), -index), default=-1) + 1, True


def _additions(page: Any, gaps: Gaps, place: str) -> Iterator[tuple[Any, str]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind not in _WITHOUT_WORDS and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            raw.FPDFAnnot_GetRect(annotation, area := raw.FS_RECTF())
            note = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if kind == raw.FPDF_ANNOT_WIDGET:
                words = _field(page.formenv, annotation)
            elif kind in _DRAWN:
                words = gaps.mark(_DRAWN[kind], place, note)
            elif kind == raw.FPDF_ANNOT_STRIKEOUT:
                struck = " ".join(
                    page.get_textpage().get_text_bounded(area.left, area.bottom, area.right, area.top).split()
                )
                words = f"[Struck out: {struck}] {note}".strip()
            else:
                words = note and f"[Note: {note}]"
            if words:
                yield area, words
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind < 0:  # some programs drop the list of fields when they join or split files
        name, value, state = (_string(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"T", b"V", b"AS"))
        return f"[Field {name}: {_TICKS[state != 'Off'] if state else value or '(blank)'}]"
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2]
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in _TICKED:
        value = _TICKS[bool(raw.FPDFAnnot_IsChecked(form, widget))]
        if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
            name += f", {_string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget)}"
    elif kind in _LISTS:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, widget, index)]
        value = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen) or value
    elif kind == raw.FPDF_FORMFIELD_SIGNATURE:
        value = "(signed)" if raw.FPDFAnnot_HasKey(widget, b"V") else ""
    elif raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        value = "*" * len(value)
    return f"[Field {name}: {value or '(blank)'}]"


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls one of PDFium's functions that first give a string's size, and then fill a buffer with it."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "ignore").rstrip("\0").split())
