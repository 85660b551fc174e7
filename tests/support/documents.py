"""Word, Excel, PowerPoint and PDF files, made as their programs write them."""

import re
from contextlib import suppress
from io import BytesIO
from itertools import accumulate
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
import xlsxwriter

_OFFICE = "http://schemas.openxmlformats.org"
_RELATED = f"{_OFFICE}/officeDocument/2006/relationships"
_NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": f"{_OFFICE}/wordprocessingml/2006/main",
        "r": _RELATED,
        "m": f"{_OFFICE}/officeDocument/2006/math",
        "mc": f"{_OFFICE}/markup-compatibility/2006",
        "a": f"{_OFFICE}/drawingml/2006/main",
        "c": f"{_OFFICE}/drawingml/2006/chart",
        "dgm": f"{_OFFICE}/drawingml/2006/diagram",
        "pic": f"{_OFFICE}/drawingml/2006/picture",
        "wp": f"{_OFFICE}/drawingml/2006/wordprocessingDrawing",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)
_WORD_ROOTS = {"header": "hdr", "footer": "ftr"}
BY = 'w:id="1" w:author="A" w:date="2026-01-01T00:00:00Z"'


def zipped(parts):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(content):
    archive = ZipFile(BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def relationships(*related):
    """Each is an id, a type and a target."""
    each = (
        f'<Relationship Id="{name}" Type="{_RELATED}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if ":" in target else "/>")
        for name, kind, target in related
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(each)}</Relationships>'


def word(body, related=(), files=None, **parts):
    """`parts` are the insides of `styles`, `numbering`, `footnotes`, `header`, and so on."""
    references = "".join(
        f'<w:{kind}Reference w:type="default" r:id="{kind}"/>' for kind in parts if kind in _WORD_ROOTS
    )
    body += f"<w:sectPr>{references}</w:sectPr>"
    family = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = "".join(f'<Override PartName="/word/{kind}.xml" ContentType="{family}.{kind}+xml"/>' for kind in parts)
    roots = {kind: _WORD_ROOTS.get(kind, kind) for kind in parts}
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{family}.document.main+xml"/>{types}</Types>',
            "_rels/.rels": relationships(("main", "officeDocument", "word/document.xml")),
            "word/document.xml": f"<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(*((kind, kind, f"{kind}.xml") for kind in parts), *related),
            **{f"word/{kind}.xml": f"<w:{root} {_NAMESPACES}>{parts[kind]}</w:{root}>" for kind, root in roots.items()},
            **(files or {}),
        }
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, properties=""):
    """Each piece is XML or plain text."""
    inside = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{properties}</w:pPr>{inside}</w:p>"


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content if content.startswith('<') else paragraph(content)}</w:tc>"


def row(*cells, properties=""):
    inside = "".join(each if each.startswith(("<w:tc>", "<w:sdt>")) else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{inside}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def text_box(text):
    """Word writes each twice: as a drawing, and in an older form for older readers."""
    inside = f"<w:txbxContent>{paragraph(text)}</w:txbxContent>"
    shape = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    return (
        '<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:inline>'
        '<wp:extent cx="2000000" cy="500000"/>'
        f'<wp:docPr id="1" name="Box"/><a:graphic><a:graphicData uri="{shape}"><wps:wsp><wps:cNvSpPr txBox="1"/>'
        '<wps:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="2000000" cy="500000"/></a:xfrm><a:prstGeom prst="rect"/>'
        f"</wps:spPr><wps:txbx>{inside}</wps:txbx><wps:bodyPr/></wps:wsp></a:graphicData></a:graphic></wp:inline>"
        f"</w:drawing></mc:Choice><mc:Fallback><w:pict><v:shape><v:textbox>{inside}</v:textbox></v:shape></w:pict>"
        "</mc:Fallback></mc:AlternateContent></w:r>"
    )


def workbook(fill, **options):
    """`fill` is given an XlsxWriter workbook."""
    with xlsxwriter.Workbook(file := BytesIO(), {"in_memory": True, **options}) as book:
        fill(book)
    return file.getvalue()


def saved(document):
    """The content of a deck or of an openpyxl workbook."""
    document.save(file := BytesIO())
    return file.getvalue()


SCAN = "q 600 0 0 800 0 0 cm /Picture Do Q"
FIGURE = "q 200 0 0 200 50 50 cm /Picture Do Q"


def printed(*lines, left=50, top=750):
    """What draws these lines on a PDF's page."""
    return f"BT /Font 12 Tf 20 TL {left} {top} Td {' '.join(f'({line}) Tj T*' for line in lines)} ET "


def field(entries, left=200, bottom=745, width=100):
    """A PDF's form field, beside the first line unless it is moved."""
    return f"<< /Subtype /Widget /F 4 /Rect [{left} {bottom} {left + width} {bottom + 16}] {entries} >>"


def pdf(*pages, annotations=(), fields=None, catalogue=""):
    """Each page is what draws it. The `annotations` are objects 10, 11 and so on, and lie on the first page."""
    numbers = range(10 + len(annotations), 10 + len(annotations) + 2 * len(pages), 2)
    on_first = " ".join(f"{10 + index} 0 R" for index, each in enumerate(annotations) if "/Subtype" in each)
    form = f"/AcroForm << /Fields [{on_first if fields is None else fields}] >>" if annotations else ""
    objects = {
        1: f"<< /Type /Catalog /Pages 2 0 R {form} {catalogue} >>",
        2: f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{number} 0 R' for number in numbers)}] >>",
        3: "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        4: _stream("x", "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8"),
        5: _stream("", "/Subtype /Form /BBox [0 0 9 9]"),
        **dict.fromkeys(range(6, 10), "null"),
        **dict(enumerate(annotations, 10)),
    }
    for number, drawing in zip(numbers, pages, strict=True):
        objects[number] = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {number + 1} 0 R "
            "/Resources << /Font << /Font 3 0 R >> /XObject << /Picture 4 0 R >> >> "
            f"/Annots [{on_first if number == numbers[0] else ''}] >>"
        )
        objects[number + 1] = _stream(drawing)
    pieces = ["%PDF-1.7\n", *(f"{number} 0 obj\n{each}\nendobj\n" for number, each in objects.items())]
    *offsets, end = accumulate(map(len, pieces))
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    trailer = f"trailer\n<< /Size {len(pieces)} /Root 1 0 R >>\nstartxref\n{end}\n%%EOF\n"
    return f"{''.join(pieces)}xref\n0 {len(pieces)}\n0000000000 65535 f \n{index}{trailer}".encode("cp1252")


def _stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def locked(content, password="secret"):
    """The PDF, encrypted. With an empty password anybody can open it."""
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=BytesIO(content))
    writer.encrypt(password, "owner")
    writer.write(file := BytesIO())
    return file.getvalue()


def slow_pdf(name=""):
    """A small file whose pages take minutes to read, as they all draw the same long list of shapes."""
    pages = 3000
    content = pdf("0 0 m 9 9 l S\n" * 100_000, *[printed(name)] * pages)
    return re.sub(rb"/Contents \d+ 0 R", lambda match: b"/Contents 11 0 R".ljust(len(match[0])), content)


def slow_workbook():
    """A small file with millions of empty rows."""
    parts, sheet = unzipped(workbook(lambda book: book.add_worksheet().write("A1", 1))), "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"</sheetData>", b"<row><c/><c/></row>" * 2_000_000 + b"</sheetData>")
    return zipped(parts)


def parsers(process):
    """The processes under `process` that are parsing documents."""
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            if "massgen_core.documents.worker" in child.cmdline():
                found.append(child)
    return found
