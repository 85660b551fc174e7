"""A Word file reads as Word shows it."""

import pytest

from massgen_core.documents.document import UnreadableError
from massgen_core.documents.worker import parse
from tests.support.documents import BY, cell, paragraph, row, run, table, text_box, unzipped, word, zipped


def read(*body, **parts):
    return parse(word("".join(body), **parts), 10**6)


def inserted(text):
    return f"<w:ins {BY}>{run(text)}</w:ins>"


def deleted(text):
    return f"<w:del {BY}><w:r><w:delText>{text}</w:delText><w:tab/></w:r></w:del>"


def control(inside):
    return f'<w:sdt><w:sdtPr><w:alias w:val="Name"/></w:sdtPr><w:sdtContent>{inside}</w:sdtContent></w:sdt>'


def code(instruction, result, data=""):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}">' for kind in ("begin", "separate", "end"))
    close = "</w:fldChar></w:r>"
    return (
        f"{begin}{data}{close}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{close}{result}{end}{close}"
    )


def drawn(graphic, kind, description=""):
    return (
        f'<w:r><w:drawing><wp:inline><wp:docPr id="1" name="a" descr="{description}"/><a:graphic>'
        f'<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/{kind}">{graphic}</a:graphicData>'
        "</a:graphic></wp:inline></w:drawing></w:r>"
    )


def numbered(level=0, number=1):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'


PICTURE = drawn("<pic:pic><pic:blipFill><a:blip/></pic:blipFill></pic:pic>", "picture", "Prices")
END_DELETED = f"<w:rPr><w:del {BY}/></w:rPr>"
HALF = "<m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
SHOWN = {
    "insertion": (paragraph("The supplier is ", inserted("not "), "liable"), "The supplier is not liable"),
    "deletion": (paragraph("Pay ", deleted("500"), inserted("50")), "Pay 50"),
    "inserted, then deleted": (paragraph("a", f"<w:ins {BY}>{deleted('x')}</w:ins>", "b"), "ab"),
    "move": (
        paragraph(
            f"<w:moveFrom {BY}>{run('Last.')}</w:moveFrom>", "First. ", f"<w:moveTo {BY}>{run('Last.')}</w:moveTo>"
        ),
        "First. Last.",
    ),
    "joined paragraphs": (paragraph("It is ", properties=END_DELETED) + paragraph("due."), "It is due."),
    "deleted row": (table(row("a", "1"), row("b", "2", properties=f"<w:del {BY}/>")), "a | 1"),
    "deleted table": (table(row("b", "2", properties=f"<w:del {BY}/>")) + paragraph("a"), "a"),
    "inserted row": (table(row("a", paragraph(inserted("1")), properties=f"<w:ins {BY}/>")), "a | 1"),
    "no longer hidden": (paragraph(run("a", f"<w:rPrChange {BY}><w:rPr><w:vanish/></w:rPr></w:rPrChange>")), "a"),
    "hidden": (paragraph("a", run("x", "<w:vanish/>"), run("b", '<w:vanish w:val="0"/>')), "ab"),
    "struck": (paragraph(run("not", "<w:strike/>"), " ", run("never", "<w:dstrike/>")), "~~not~~ ~~never~~"),
    "emphasis": (paragraph("is ", run("not", "<w:b/>"), " 2*3_x &lt;b>"), "is not 2*3_x <b>"),
    "power": (paragraph("10", run("-6", '<w:vertAlign w:val="superscript"/>')), "10⁻⁶"),
    "letter as a power": (paragraph("2", run("n+1 ", '<w:vertAlign w:val="superscript"/>'), "ways"), "2^(n+1) ways"),
    "ordinal": (paragraph("2", run("nd", '<w:vertAlign w:val="superscript"/>')), "2nd"),
    "text box": (paragraph("One ", text_box("Boxed"), "sentence."), "One sentence.\nBoxed"),
    "text box in a cell": (table(row("a", paragraph(text_box("Boxed")))), "a | Boxed"),
    "deleted text box": (paragraph("a", f"<w:del {BY}>{text_box('x')}</w:del>"), "a"),
    "controls": (control(paragraph("Dear ", control(run("Sir")))), "Dear Sir"),
    "controls in a table": (table(control(row("a", control(cell("b"))))), "a | b"),
    "smart tag": (paragraph(f"<w:smartTag><w:customXml>{run('Leeds')}</w:customXml></w:smartTag>"), "Leeds"),
    "fields": (
        paragraph(code("REF x", run("4.2")), f'<w:fldSimple w:instr="DATE">{run(" today")}</w:fldSimple>'),
        "4.2 today",
    ),
    "old form": (
        paragraph(
            code(
                "FORMCHECKBOX", "", '<w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData>'
            ),
            code("FORMCHECKBOX", "", '<w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData>'),
            code(
                "FORMDROPDOWN",
                "",
                '<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/>'
                "</w:ddList></w:ffData>",
            ),
            code("FORMTEXT", run(" typed"), "<w:ffData><w:textInput/></w:ffData>"),
        ),
        "☒☐Blue typed",
    ),
    "symbols": (
        paragraph("5", '<w:r><w:noBreakHyphen/><w:t>9</w:t><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"),
        "5-9μg",
    ),
    "symbol fonts": (
        paragraph(*(run(text, '<w:rFonts w:ascii="Symbol"/>') for text in ("5 m", "\uf0b3")), "m"),
        "5 μ≥m",
    ),
    "equation": (paragraph("x = ", f"<m:oMath>{HALF}</m:oMath>"), "x = $\\frac{a+b}{2}$"),
    "equation alone": (paragraph(f"<m:oMathPara><m:oMath>{HALF}</m:oMath></m:oMathPara>"), "$$\\frac{a+b}{2}$$"),
    "merged cells": (
        table(
            row(cell("North", '<w:vMerge w:val="restart"/>'), "a", "b"),
            row(cell("", "<w:vMerge/>"), cell("both", '<w:gridSpan w:val="2"/>')),
        ),
        "North | a | b\nNorth | both | ",
    ),
    "nested table": (
        table(row("Fees", table(row("Day", "5"), row("Week", "20")) + paragraph())),
        "Fees | (Day; 5) / (Week; 20)",
    ),
}


@pytest.mark.parametrize(("body", "text"), SHOWN.values(), ids=SHOWN)
def test_the_text_is_what_word_shows(body, text):
    document = read(body)
    assert (document.text, document.unread) == (text, "")


def test_text_that_a_style_hides_is_not_shown():
    styles = (
        '<w:style w:type="paragraph" w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:type="paragraph" w:styleId="Tip"><w:basedOn w:val="Note"/></w:style>'
        '<w:style w:type="character" w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    body = paragraph("x", properties='<w:pStyle w:val="Tip"/>') + paragraph("a", run("x", '<w:rStyle w:val="Key"/>'))
    assert read(body, styles=styles).text == "a"


def test_clauses_have_the_numbers_that_word_gives_them():
    forms = [("decimal", "Article %1"), ("decimal", "%1.%2"), ("lowerRoman", "%3."), ("upperLetter", "%4.")]
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{level + 1}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{form}"/></w:lvl>'
        for level, (kind, form) in enumerate(forms)
    )
    document = read(
        paragraph("Scope", properties=numbered()),
        *(paragraph("Sub", properties=numbered(level)) for level in (1, 2, 2, 3)),
        paragraph(deleted("Gone"), properties=numbered() + END_DELETED),
        paragraph("Between"),
        paragraph("Price", properties='<w:pStyle w:val="Clause"/>'),
        paragraph("Pasted", properties=numbered(number=2)),
        paragraph("Term", properties='<w:pStyle w:val="Heading1"/>'),
        numbering=f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>',
        styles=f'<w:style w:type="paragraph" w:styleId="Clause"><w:pPr>{numbered()}</w:pPr></w:style>'
        f'<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>'
        f"<w:pPr>{numbered()}</w:pPr></w:style>",
    )
    assert [line.strip() for line in document.text.splitlines()] == [
        *("Article 1 Scope", "1.2 Sub", "iii. Sub", "iv. Sub", "D. Sub"),
        *("Between", "Article 2 Price", "Article 3 Pasted", "# Article 4 Term"),
    ]


def test_headers_footers_notes_comments_and_links_are_read():
    notes = {
        number: f'<w:footnote w:id="{number}">{paragraph(inserted(f"Note {number}"))}</w:footnote>' for number in (2, 3)
    }
    document = read(
        paragraph(
            f'<w:hyperlink r:id="link">{run("Terms")}</w:hyperlink>',
            f'<w:del {BY}><w:r><w:footnoteReference w:id="2"/></w:r></w:del>',
            '<w:r><w:footnoteReference w:id="3"/><w:endnoteReference w:id="3"/><w:commentReference w:id="0"/></w:r>',
        ),
        related=[("link", "hyperlink", "https://shop.example/")],
        header=paragraph("Draft ", deleted("1"), inserted("2"), text_box("Confidential")),
        footer=table(row("Ref", "A7")),
        footnotes="".join(notes.values()),
        endnotes=f'<w:endnote w:id="3">{paragraph("At the end")}</w:endnote>',
        comments=f'<w:comment w:id="0" w:author="Legal">'
        f"{paragraph('Check ', run('x', '<w:vanish/>'), 'this')}</w:comment>",
    )
    assert document.text.splitlines() == [
        "[Header] Draft 2 Confidential",
        "Terms (https://shop.example/)[^1][^2] [Comment by Legal: Check this]",
        "[Footer] Ref A7",
        "[^1]: Note 3",
        "[^2]: At the end",
    ]


def test_smartart_is_read():
    points = "".join(f"<pt><t><p><r><t>{step}</t></r></p></t></pt>" for step in ("Plan", "Build"))
    document = read(
        paragraph(drawn('<dgm:relIds r:dm="steps"/>', "diagram")),
        related=[("steps", "diagramData", "diagrams/data1.xml")],
        files={"word/diagrams/data1.xml": f"<dataModel>{points}</dataModel>"},
    )
    assert document.text == "[Diagram] Plan; Build"


def test_what_cannot_be_read_is_marked_where_it_stands():
    document = read(paragraph("See ", PICTURE), paragraph("<w:r><w:object/></w:r>"), '<w:altChunk r:id="page"/>')
    assert document.text.splitlines() == [
        "See [Not read: picture, described as “Prices”]",
        "[Not read: embedded object]",
        "[Not read: embedded document]",
    ]
    assert document.unread == "1 embedded object, 1 picture and 1 embedded document"


def test_a_file_of_pictures_is_not_taken_for_empty():
    with pytest.raises(UnreadableError, match="no text that can be read, only 2 pictures"):
        read(paragraph(PICTURE) * 2)


def test_a_long_table_with_a_merged_column_is_read_whole():
    rows = (row(cell("", "<w:vMerge/>"), f"item {number}") for number in range(1200))
    text = read(table(row(cell("North", '<w:vMerge w:val="restart"/>'), "first"), *rows)).text
    assert text.endswith("North | item 1199") and text.count("North") == 1201


def test_the_strict_form_of_the_format_reads_alike():
    parts = unzipped(word(paragraph("a", run("x", "<w:vanish/>"), inserted("b"))))
    usual, strict = (
        b"http://schemas.openxmlformats.org/wordprocessingml/2006/",
        b"http://purl.oclc.org/ooxml/wordprocessingml/",
    )
    assert parse(zipped({name: xml.replace(usual, strict) for name, xml in parts.items()}), 100).text == "ab"
