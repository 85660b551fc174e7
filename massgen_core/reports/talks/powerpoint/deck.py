"""Puts each slide's parts into its placeholders."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from itertools import groupby
from typing import Any

from pptx.enum.text import MSO_ANCHOR

from massgen_core.render.charts.style import DARK, LIGHT, mixed
from massgen_core.render.palette import LIGHT_COLOURS
from massgen_core.reports.talks import layout
from massgen_core.reports.talks.excerpts import Excerpt, excerpts_on, shown_in_part
from massgen_core.reports.talks.layout import Box
from massgen_core.reports.talks.paragraphs import Paragraph, Piece, TextRun, TextTable, pieces_in, plain_paragraph
from massgen_core.reports.talks.powerpoint import charts, texts
from massgen_core.reports.talks.powerpoint.layouts import Deck, Placeholder, emu, in_emu, rgb
from massgen_core.reports.talks.slides import BarChart, DotChart, LaneChart, Panel, PathChart, Slide, Tabulation

_LARGEST_PROSE_PX, _LARGEST_PANEL_PX, _LARGEST_TABLE_PX, _LARGEST_NAME_PX = 36, 30, 38, 26
_LARGEST_ASIDE_PX = 28
_HIGHLIGHT_SCALE, _LINE_SCALE, _BARE_SCALE = 1.8, 1.2, 2.2
_GAP_PX, _PADDING_PX = 10, 12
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
    places = _places(slide)
    arrangement = ", ".join(place.name for place in places if place.name != "Source" and not place.name[-1].isdigit())
    if slide.shown_panels and not slide.is_opening:
        arrangement += f", {len(slide.shown_panels)} panels"
    native, shapes = deck.add_slide("Opening" if slide.is_opening else arrangement, places, slide.is_opening)
    boxes = {place.name: place.box for place in places}
    for place in places:
        if place.name in (words := _fixed_words(slide)):
            _add_words(shapes[place.name], place, words[place.name])
    if "Text" in shapes:
        largest_px = _LARGEST_ASIDE_PX if slide.highlight or slide.is_opening else _LARGEST_PROSE_PX
        _add_prose(native, shapes["Text"], boxes["Text"], _prose(slide), largest_px)
    match slide.figure:
        case BarChart():
            charts.add_bars(shapes["Chart"], slide.figure)
        case DotChart():
            charts.add_dots(shapes["Chart"], slide.figure)
        case PathChart():
            charts.add_paths(shapes["Chart"], slide.figure)
        case LaneChart():
            inks = [LIGHT.colour_of(lane.colour_index) for lane in slide.figure.lanes]
            _add_tabulation(shapes["Table"], boxes["Table"], slide.figure.table, inks)
        case Tabulation():
            _add_tabulation(shapes["Table"], boxes["Table"], slide.figure)
    if slide.shown_panels and not slide.is_opening:
        _add_panels(slide, shapes)
    native.notes_slide.notes_text_frame.text = texts.printable(_notes(slide).replace("\r", ""))


def _notes(slide: Slide) -> str:
    """Gives the presenter's notes, and then the whole of all that the slide has in part."""
    more = [line for line in slide.more.splitlines() if line not in slide.notes]
    wholes = [f"{each.label}, whole:\n{each.markdown}" for each in shown_in_part(slide)]
    return "\n\n".join([slide.notes or slide.lead or slide.title, *more, *wholes])


def _body(slide: Slide) -> Box:
    lead_px = layout.LEAD.height * bool(slide.lead)
    return layout.BODY.below(lead_px + layout.REMINDER.height * bool(slide.reminder))


def _places(slide: Slide) -> list[Placeholder]:
    source = Placeholder("Source", "body", layout.SOURCE, 16, "ctr", is_muted=True)
    has_text = bool(_prose(slide))
    if slide.is_opening:
        title = layout.OPENING_TITLE
        if not has_text:
            title = title._replace(height=title.height + layout.OPENING_TEXT.height)
        return [
            Placeholder("Title", "ctrTitle", title, 68, "ctr"),
            Placeholder("Lead", "subTitle", layout.OPENING_LEAD, 28, "b", is_muted=True),
            *[Placeholder("Text", "body", layout.OPENING_TEXT, is_muted=True)] * has_text,
            Placeholder("Team", "body", layout.OPENING_CAST, 28),
            source,
        ]
    if slide.is_statement:
        title_place = Placeholder("Title", "ctrTitle", layout.STATEMENT_TITLE, 58, "b")
        return [title_place, Placeholder("Lead", "subTitle", layout.STATEMENT_LEAD, 32, is_muted=True), source]
    places, body = [Placeholder("Title", "title", layout.TITLE, 44, "ctr")], _body(slide)
    if slide.lead:
        places.append(Placeholder("Lead", "body", layout.LEAD, 26, is_muted=True))
    if slide.reminder:
        box = layout.REMINDER._replace(top=layout.REMINDER.top + layout.LEAD.height * bool(slide.lead))
        places.append(Placeholder("Reminder", "body", box, 26, "ctr"))
    if has_text:
        places.append(Placeholder("Text", "body", body))
    elif isinstance(slide.figure, LaneChart | Tabulation):
        places.append(Placeholder("Table", "tbl", layout.figure_box(slide, body)))
    elif slide.figure:
        places.append(Placeholder("Chart", "chart", layout.figure_box(slide, body)))
    for number, box in enumerate(layout.panel_boxes(slide, body) if slide.shown_panels else (), 1):
        places.append(Placeholder(f"Name {number}", "body", box._replace(height=box.height / 4), anchor="ctr"))
        places.append(Placeholder(f"Panel {number}", "body", box.below(box.height / 4)))
    return [*places, source]


def _fixed_words(slide: Slide) -> dict[str, list[Paragraph]]:
    """Gives the text of each placeholder whose box does not depend on it."""
    words = {"Title": slide.title, "Lead": slide.lead, "Source": slide.source}
    styles = {"Title": ["serif"] * slide.is_opening}
    fixed = {name: [plain_paragraph(text, *styles.get(name, []))] * bool(text) for name, text in words.items()}
    if slide.reminder:
        label = plain_paragraph(slide.reminder.heading, LIGHT.muted, scale=0.75)
        fixed["Reminder"] = [label, plain_paragraph(slide.reminder.headline)]
    names = [
        TextRun(f"●\u00a0{each.heading}   ", frozenset({"bold", DARK.colour_of(each.colour_index or 0)}))
        for each in slide.shown_panels
    ]
    return fixed | {"Team": [Paragraph(tuple(names))] * bool(names)}


def _add_words(shape: Any, place: Placeholder, paragraphs: list[Paragraph]) -> None:
    if not paragraphs:
        _remove(shape)
        return
    if place.name == "Reminder":
        _fill(shape, LIGHT_COLOURS["soft"])
    room = place.box._replace(width=0.92 * place.box.width)  # for bold type, and for a filled box's margins
    texts.write(shape.text_frame, paragraphs, texts.fitting_px(paragraphs, room, place.font_px))


def _remove(shape: Any) -> None:
    shape.element.getparent().remove(shape.element)


def _fill(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = rgb(colour)
    shape.text_frame.margin_left = shape.text_frame.margin_right = emu(_PADDING_PX)


def _prose(slide: Slide) -> list[Piece]:
    pieces: list[Piece] = []
    if slide.highlight:
        pieces.append(plain_paragraph(slide.highlight, "bold", "serif", scale=_HIGHLIGHT_SCALE * (1 + slide.is_bare)))
    if slide.prose and not slide.prose.is_folded:
        pieces += _pieces(excerpts_on(slide)[slide.prose], *[LIGHT.muted] * bool(slide.highlight))
    return pieces


def _pieces(excerpt: Excerpt, *styles: str) -> list[Piece]:
    """Gives an excerpt in the serif, with an ellipsis where something is left out."""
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
    return [_styled(piece, "serif", *styles) if isinstance(piece, Paragraph) else piece for piece in pieces]


def _styled(paragraph: Paragraph, *styles: str) -> Paragraph:
    text_runs = (replace(each, styles=each.styles.union(styles)) for each in paragraph.text_runs)
    return replace(paragraph, text_runs=tuple(text_runs))


def _add_prose(native: Any, placeholder: Any, box: Box, pieces: list[Piece], largest_px: int) -> None:
    """Adds a quoted text. A table cannot lie in a text, so any text after one gets a box of its own."""
    font_px = texts.fitting_px(pieces, box.below(_GAP_PX), largest_px)
    if not any(isinstance(piece, TextTable) for piece in pieces):
        placeholder.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        texts.write(placeholder.text_frame, _as_paragraphs(pieces), font_px)
        return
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
                _move(shape, own)
                frame = shape.text_frame
                frame.margin_left = frame.margin_top = frame.margin_right = frame.margin_bottom = 0
                texts.write(frame, _as_paragraphs(part), font_px)
            box = box._replace(top=box.top + own.height + min(_GAP_PX, 0.4 * font_px))
    for shape in unused:
        _remove(shape)


def _add_tabulation(placeholder: Any, box: Box, figure: Tabulation, inks: Sequence[str] = ()) -> None:
    """Adds a table. `inks` are the colours of its rows' names."""
    rows = [
        (plain_paragraph(row[0], "bold", *inks[number : number + 1]), *map(plain_paragraph, row[1:]))
        for number, row in enumerate(figure.rows)
    ]
    if figure.header:
        rows.insert(0, tuple(replace(plain_paragraph(cell, "bold"), kind="heading") for cell in figure.header))
    table = TextTable(tuple(rows))
    font_px = texts.fitting_px([table], box, _LARGEST_TABLE_PX)
    frame = placeholder.insert_table(len(rows), len(rows[0]))
    texts.fill_table(frame, table, box.below((box.height - texts.needed_px([table], box, font_px)) / 3), font_px)
    for row, shades in enumerate(figure.shades, bool(figure.header)):
        for column, shade in enumerate(shades[1:], 1):
            fill = frame.table.cell(row, column).fill
            fill.solid()
            fill.fore_color.rgb = rgb(mixed(LIGHT_COLOURS["bad"], LIGHT.surface, 0.5 * shade))


def _ink(panel: Panel) -> str:
    return LIGHT.muted if panel.colour_index is None else LIGHT.colour_of(panel.colour_index)


def _name(panel: Panel) -> list[Paragraph]:
    heading = plain_paragraph(panel.heading, "bold", LIGHT.surface)
    detail = [TextRun(f" {panel.detail}", frozenset({LIGHT.surface}))] * bool(panel.detail)
    return [replace(heading, text_runs=(*heading.text_runs, *detail))]


def _panel_text(slide: Slide, panel: Panel) -> list[Paragraph]:
    scale = _BARE_SCALE if slide.is_bare else _LINE_SCALE
    paragraphs = [plain_paragraph(panel.about, LIGHT.muted)] * bool(panel.about)
    if panel.earlier:
        before = plain_paragraph(panel.earlier, "bold", "serif", LIGHT.muted, scale=scale)
        after = plain_paragraph(f"→ {panel.headline}", "bold", "serif", _ink(panel), scale=scale)
        in_one = replace(before, text_runs=(*before.text_runs, TextRun(" "), *after.text_runs))
        paragraphs += [in_one] if slide.is_bare else [before, after]
    elif panel.headline:
        paragraphs.append(plain_paragraph(panel.headline, "bold", "serif", scale=scale))
    if panel.reason:
        paragraphs.append(plain_paragraph(f"Its reason: {panel.reason}"))
    if panel.quotation and not panel.quotation.is_folded:
        paragraphs += _as_paragraphs(_pieces(excerpts_on(slide)[panel.quotation]))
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


def _add_panels(slide: Slide, shapes: dict[str, Any]) -> None:
    """Sets each panel's words under a band with its name, in one size of type, and centres them on the slide."""
    panels, boxes = slide.shown_panels, layout.panel_boxes(slide, _body(slide))
    names, contents = [_name(panel) for panel in panels], [_panel_text(slide, panel) for panel in panels]
    band = boxes[0]._replace(width=0.92 * boxes[0].width - 2 * _PADDING_PX, height=min(boxes[0].height / 3, 96))
    name_px = min(texts.fitting_px(name, band, _LARGEST_NAME_PX) for name in names)
    band_px = max(texts.needed_px(name, band, name_px) for name in names) + _PADDING_PX
    room = boxes[0].below(band_px + _GAP_PX)
    font_px = min(texts.fitting_px(paragraphs, room, _LARGEST_PANEL_PX) for paragraphs in contents)
    spare_px = max(
        0, room.height - max(texts.needed_px(paragraphs, room, font_px) for paragraphs in contents) - font_px
    )
    columns = layout.panel_columns(slide)
    last_row = (len(boxes) - 1) // columns
    for number, panel in enumerate(panels):
        shift_px = spare_px * ((last_row + 1) / 2 - number // columns)
        box = boxes[number]._replace(top=boxes[number].top + shift_px, height=boxes[number].height - spare_px)
        name, text = shapes[f"Name {number + 1}"], shapes[f"Panel {number + 1}"]
        _move(name, box._replace(height=band_px))
        _fill(name, _ink(panel))
        texts.write(name.text_frame, names[number], name_px)
        if contents[number]:
            _move(text, box.below(band_px + _GAP_PX))
            texts.write(text.text_frame, contents[number], font_px)
        else:
            _remove(text)


def _move(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = in_emu(box)
