"""Puts each slide's parts into its placeholders."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from itertools import groupby
from typing import Any

from massgen_core.render.charts.style import LIGHT, mixed
from massgen_core.reports.talks import layout
from massgen_core.reports.talks.excerpts import Excerpt, excerpts_on
from massgen_core.reports.talks.layout import Box
from massgen_core.reports.talks.paragraphs import Paragraph, Piece, TextRun, TextTable, pieces_in, plain_paragraph
from massgen_core.reports.talks.powerpoint import charts, texts
from massgen_core.reports.talks.powerpoint.layouts import Deck, Placeholder, colour, emu, in_emu, rgb
from massgen_core.reports.talks.slides import (
    BarChart,
    DotChart,
    LaneChart,
    Panel,
    PathChart,
    QuotedText,
    Slide,
    Tabulation,
)

_LARGEST_PROSE_PX, _LARGEST_PANEL_PX, _LARGEST_TABLE_PX = 26, 24, 30
_GAP_PX = 10
_PANEL_FILL, _FAILING = "#f7f8fa", "#d23b2f"
_OMISSION = plain_paragraph("…")


def to_pptx(title: str, slides: Sequence[Slide]) -> bytes:
    deck = Deck()
    for slide in slides:
        _add(deck, slide)
    about = deck.presentation.core_properties
    about.title, about.comments = texts.printable(title), ""
    about.author = about.last_modified_by = "MassGen Dashboard"
    about.created = about.modified = datetime.now(UTC)
    file = BytesIO()
    deck.presentation.save(file)
    return file.getvalue()


def _add(deck: Deck, slide: Slide) -> None:
    arrangement, places = _places(slide)
    native, shapes = deck.add_slide(arrangement, places)
    excerpts = excerpts_on(slide)
    in_part = [each for each in slide.quotations if each.is_folded or not excerpts[each].is_whole] + list(slide.also)
    source = f"{slide.source} Quoted in part; the notes have the whole.".strip() if in_part else slide.source
    words = {"Title": slide.title, "Lead": slide.lead, "Source": source}
    for place in places:
        if words.get(place.name):
            paragraphs = [plain_paragraph(words[place.name])]
            texts.write(shapes[place.name].text_frame, paragraphs, _heading_px(place, paragraphs))
        elif place.name in words:
            _remove(shapes[place.name])
    if slide.prose:
        _add_prose(native, shapes["Text"], _pieces(excerpts[slide.prose]))
    match slide.figure:
        case BarChart():
            charts.add_bars(shapes["Chart"], slide.figure)
        case DotChart():
            charts.add_dots(shapes["Chart"], slide.figure)
        case PathChart():
            charts.add_paths(shapes["Chart"], slide.figure)
        case LaneChart():
            table = _add_tabulation(shapes["Table"], slide.figure.table)
            for row, lane in enumerate(slide.figure.lanes, 1):
                texts.tint(table.cell(row, 0).text_frame, colour(lane.colour_index))
        case Tabulation():
            _add_tabulation(shapes["Table"], slide.figure)
    if slide.panels:
        contents = [_panel_text(panel, excerpts) for panel in slide.panels]
        _add_panels(slide, contents, [shapes[f"Panel {number + 1}"] for number in range(len(contents))])
    notes = [slide.notes or slide.lead or slide.title, *(f"{each.label}, whole:\n{each.markdown}" for each in in_part)]
    native.notes_slide.notes_text_frame.text = texts.printable("\n\n".join(notes).replace("\r", ""))


def _places(slide: Slide) -> tuple[str, list[Placeholder]]:
    """Names a slide's arrangement, and lists its placeholders."""
    source = Placeholder("Source", "body", layout.SOURCE, 14, "ctr", is_muted=True)
    if slide.is_statement:
        title = Placeholder("Title", "ctrTitle", layout.STATEMENT_TITLE, 52, "b")
        return "Statement", [title, Placeholder("Lead", "subTitle", layout.STATEMENT_LEAD, 28, is_muted=True), source]
    matter = []
    if slide.prose:
        matter.append(Placeholder("Text", "body", layout.BODY))
    elif isinstance(slide.figure, LaneChart | Tabulation):
        matter.append(Placeholder("Table", "tbl", layout.BODY))
    elif slide.figure:
        matter.append(Placeholder("Chart", "chart", layout.figure_box(slide)))
    names = [place.name for place in matter]
    if slide.panels:
        names.append(f"{len(slide.panels)} {'paired ' * slide.is_paired}panels")
        boxes = layout.panel_boxes(slide)
        matter += [Placeholder(f"Panel {number}", "body", box, 18) for number, box in enumerate(boxes, 1)]
    head = [
        Placeholder("Title", "title", layout.TITLE, 36, "b"),
        Placeholder("Lead", "body", layout.LEAD, 22, "ctr", is_muted=True),
    ]
    return " and ".join(names), [*head, *matter, source]


def _heading_px(place: Placeholder, paragraphs: list[Paragraph]) -> int:
    """Finds the largest type that fits, allowing for a title's bold letters being wider."""
    box = place.box._replace(width=0.92 * place.box.width) if place.name == "Title" else place.box
    return texts.fitting_px(paragraphs, box, place.font_px)


def _remove(shape: Any) -> None:
    shape.element.getparent().remove(shape.element)


def _pieces(excerpt: Excerpt) -> list[Piece]:
    pieces = pieces_in(excerpt.markdown) or [plain_paragraph(excerpt.markdown)]
    first = pieces[0]
    if excerpt.starts_late and isinstance(first, Paragraph) and first.kind != "code":
        pieces[0] = replace(first, text_runs=(TextRun("… "), *first.text_runs))
    elif excerpt.starts_late:
        pieces.insert(0, _OMISSION)
    last = pieces[-1]
    if excerpt.ends_early and isinstance(last, Paragraph) and last.kind != "code":
        pieces[-1] = replace(last, text_runs=(*last.text_runs, TextRun(" …")))
    elif excerpt.ends_early:
        pieces.append(_OMISSION)
    return pieces


def _add_prose(native: Any, placeholder: Any, pieces: list[Piece]) -> None:
    """Adds a quoted text. A table cannot lie in a text, so any text after one gets a box of its own."""
    box = layout.BODY
    font_px = texts.fitting_px(pieces, box, _LARGEST_PROSE_PX)
    unused = [placeholder]
    for is_table, group in groupby(pieces, key=lambda piece: isinstance(piece, TextTable)):
        together = list(group)
        for part in [[piece] for piece in together] if is_table else [together]:
            own = box._replace(height=texts.needed_px(part, box, font_px))
            if isinstance(table := part[0], TextTable):
                frame = native.shapes.add_table(len(table.rows), len(table.rows[0]), *in_emu(own))
                texts.fill_table(frame, table, own, font_px)
            else:
                shape = unused.pop() if unused else native.shapes.add_textbox(*in_emu(own))
                _set_box(shape, box if len(part) == len(pieces) else own, padding_px=0)
                texts.write(shape.text_frame, _as_paragraphs(part), font_px)
            box = box._replace(top=box.top + own.height + _GAP_PX)
    for shape in unused:
        _remove(shape)


def _add_tabulation(placeholder: Any, figure: Tabulation) -> Any:
    rows = [(plain_paragraph(row[0], "bold"), *map(plain_paragraph, row[1:])) for row in figure.rows]
    if figure.header:
        rows.insert(0, tuple(replace(plain_paragraph(cell, "bold"), kind="heading") for cell in figure.header))
    table = TextTable(tuple(rows))
    frame = placeholder.insert_table(len(rows), len(rows[0]))
    texts.fill_table(frame, table, layout.BODY, texts.fitting_px([table], layout.BODY, _LARGEST_TABLE_PX))
    for row, shades in enumerate(figure.shades, bool(figure.header)):
        for column, shade in enumerate(shades[1:], 1):
            frame.table.cell(row, column).fill.solid()
            frame.table.cell(row, column).fill.fore_color.rgb = rgb(mixed(_FAILING, "#ffffff", 0.6 * shade))
    return frame.table


def _panel_text(panel: Panel, excerpts: dict[QuotedText, Excerpt]) -> list[Paragraph]:
    heading = plain_paragraph(panel.heading, "bold")
    if panel.detail:
        heading = replace(heading, text_runs=(*heading.text_runs, TextRun(f" {panel.detail}")))
    paragraphs = [heading]
    if panel.earlier:
        paragraphs.append(plain_paragraph(f"Before: {panel.earlier}"))
    if panel.headline:
        paragraphs.append(plain_paragraph(panel.headline, "bold"))
    if panel.reason:
        paragraphs.append(plain_paragraph(f"Its reason: {panel.reason}"))
    if panel.quotation and not panel.quotation.is_folded:
        paragraphs += _as_paragraphs(_pieces(excerpts[panel.quotation]))
    return paragraphs


def _as_paragraphs(pieces: Sequence[Piece]) -> list[Paragraph]:
    """Turns each row of a table into a line, since a panel has no room for a table."""
    paragraphs = []
    for piece in pieces:
        if isinstance(piece, Paragraph):
            paragraphs.append(piece)
            continue
        for row in piece.rows:
            text_runs = [text_run for cell in row for text_run in (TextRun(" · "), *cell.text_runs)]
            paragraphs.append(Paragraph(tuple(text_runs[1:])))
    return paragraphs


def _add_panels(slide: Slide, contents: list[list[Paragraph]], shapes: list[Any]) -> None:
    """Fills the panels in one size of type, and makes them no taller than the fullest needs."""
    boxes = layout.panel_boxes(slide)
    room = layout.inside(boxes[0])
    font_px = min(texts.fitting_px(paragraphs, room, _LARGEST_PANEL_PX) for paragraphs in contents)
    fullest_px = max(texts.needed_px(paragraphs, room, font_px) for paragraphs in contents)
    spare_px = max(0, room.height - fullest_px - font_px)
    columns = layout.panel_columns(slide)
    last_row = (len(boxes) - 1) // columns
    for number, (panel, shape) in enumerate(zip(slide.panels, shapes, strict=True)):
        box = boxes[number]
        shift_px = spare_px * ((last_row + 1) / 2 - number // columns)
        _set_box(shape, box._replace(top=box.top + shift_px, height=box.height - spare_px), layout.PADDING_PX)
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(_PANEL_FILL)
        shape.line.color.rgb, shape.line.width = colour(panel.colour_index), emu(2)
        texts.write(shape.text_frame, contents[number], font_px)
        texts.tint(shape.text_frame, rgb(LIGHT.text) if panel.colour_index is None else colour(panel.colour_index))


def _set_box(shape: Any, box: Box, padding_px: int) -> None:
    shape.left, shape.top, shape.width, shape.height = in_emu(box)
    frame = shape.text_frame
    frame.margin_left = frame.margin_top = frame.margin_right = frame.margin_bottom = emu(padding_px)
