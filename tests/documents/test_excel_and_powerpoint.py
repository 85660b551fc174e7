"""Workbooks as their sheets show them, and decks slide by slide."""

from datetime import date
from io import BytesIO

import openpyxl
import pytest
from lxml import etree
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from massgen_core.documents.document import UnreadableError
from massgen_core.documents.worker import parse
from tests.support.documents import saved, unzipped, workbook, zipped
from tests.support.files import picture

BOX = (0, 0, 900_000, 900_000)


def read(content):
    return parse(content, 10**6)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.256, "0.0%", "25.6%"),
        (0.1 + 0.2, "General", "0.3"),
        (1234567890123, "General", "1234567890123"),
        (-1234.5, '"£"#,##0.00;("£"#,##0.00)', "(£1,234.50)"),
        (-1234, "#,##0;[Red]#,##0", "-1,234"),
        (-1234, "#,##0_);[Red](#,##0)", "(1,234)"),
        (-1234, "#,##0;[Red]-#,##0", "-1,234"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (123, "00000", "00123"),
        (46115, 14, "2026-04-03"),
        (46115.75, "dd/mm/yy hh:mm", "2026-04-03 18:00"),
        (46115, "d mmmm yyyy", "3 April 2026"),
        (0.75, "h:mm AM/PM", "6:00 PM"),
        (1.5, "[h]:mm", "36:00"),
        (3, '0 "days of the month"', "3 days of the month"),
        (-5, "yyyy-mm-dd", "-5"),
        (False, "General", "FALSE"),
        ("two\r\nlines", "@", "two lines"),
    ],
)
def test_a_value_is_as_its_cell_shows_it(value, number_format, text):
    content = workbook(
        lambda book: book.add_worksheet("A").write(0, 0, value, book.add_format({"num_format": number_format}))
    )
    assert read(content).text == f"[Sheet “A”]\nRow 1: {text}"


def test_what_is_raised_or_struck_in_a_cell_is_not_read_as_ordinary_text():
    def fill(book):
        sheet, struck = book.add_worksheet("A"), book.add_format({"font_strikeout": True})
        sheet.write_rich_string("A1", "10", book.add_format({"font_script": 1}), "6")
        sheet.write_rich_string("B1", "is ", struck, "not", " paid")
        sheet.write("C1", 500, struck)

    assert read(workbook(fill)).text.endswith("Row 1: 10⁶ | is ~~not~~ paid | ~~500~~")


def test_dates_that_count_from_1904_are_the_same_days():
    def fill(book):
        book.add_worksheet().write(0, 0, date(2026, 4, 3), book.add_format({"num_format": 14}))

    assert read(workbook(fill, date_1904=True)).text.endswith("2026-04-03")


def test_every_sheet_is_read_with_what_lies_on_it_and_what_is_hidden_is_named():
    def fill(book):
        sales, costs, far = map(book.add_worksheet, ("Sales", "Costs", "Far"))
        sales.merge_range("A2:A3", "North")
        for number in (1, 2, 3):
            sales.write_row(number, 1, [f"shop {number}", "unseen", number])
        sales.set_row(3, options={"hidden": True})
        sales.set_column("C:C", options={"hidden": True})
        sales.write_comment("B2", "Closed in May")
        sales.insert_textbox("F1", "Before tax")
        sales.insert_image("F9", "a.png", {"image_data": BytesIO(picture()), "description": "Map"})
        costs.write("A1", "unseen")
        costs.hide()
        far.write("XFD1048576", "corner")

    document = read(workbook(fill))
    assert document.text.splitlines() == [
        "[Sheet “Sales”]",
        "Row 2: North | shop 1 | (hidden) | 1",
        "Row 3: North | shop 2 | (hidden) | 2",
        "[Not read: hidden or filtered rows, 1 in all]",
        "[Not read: hidden column, C]",
        "[Comment on B2: Closed in May]",
        "[Text box] Before tax",
        "[Not read: picture, described as “Map”]",
        "[Sheet “Costs”]",
        "[Not read: hidden sheet]",
        "[Sheet “Far”]",
        "Row 1048576: (column XFD) corner",
    ]
    assert (
        document.unread == "1 hidden row (sheet Sales), 1 hidden column (sheet Sales), 1 picture (sheet Sales) "
        "and 1 hidden sheet (Costs)"
    )


def test_a_formula_that_was_never_calculated_is_neither_empty_nor_zero():
    plain = openpyxl.Workbook()
    plain.active.append([2, "=A1*2"])
    with_a_zero = workbook(lambda book: book.add_worksheet("Sheet").write_row("A1", [2, "=A1*2"]))
    for document in map(read, (saved(plain), with_a_zero)):
        assert document.text.endswith("Row 1: 2 | [Not read: uncalculated formula, =A1*2]")
        assert document.unread == "1 uncalculated formula (Sheet!B1)"


def test_a_calculated_formula_gives_its_result_even_if_that_is_zero_or_an_error():
    def fill(book):
        sheet = book.add_worksheet()
        for column, result in enumerate((4, 0, "#DIV/0!", "yes")):
            sheet.write_formula(0, column, "=Z9", None, result)

    parts = unzipped(workbook(fill))
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")
    assert read(zipped(parts)).text.endswith("Row 1: 4 | 0 | #DIV/0! | yes")


def test_a_long_workbook_is_read_only_as_far_as_is_asked():
    document = parse(workbook(lambda book: book.add_worksheet().write_column("A1", range(1000))), 50)
    assert (len(document.text), document.is_cut) == (50, True)


def test_a_deck_gives_its_titles_groups_tables_charts_and_notes():
    deck = Presentation()
    first, second, third = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6, 6))
    first.shapes.title.text, first.placeholders[1].text = "Results", "Up\nAgain"
    first.notes_slide.notes_text_frame.text = "Pause here"
    second.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Grouped"
    unseen = second.shapes.add_textbox(*BOX)
    unseen.text = "unseen"
    unseen._element.nvSpPr.cNvPr.set("hidden", "1")
    cells = second.shapes.add_table(2, 2, *BOX).table
    for place, text in {(0, 0): "North", (0, 1): "a", (1, 1): "b"}.items():
        cells.cell(*place).text = text
    cells.cell(0, 0).merge(cells.cell(1, 0))
    shares, points = CategoryChartData(number_format="0%"), XyChartData()
    shares.categories = [date(2026, 4, 3), date(2026, 4, 4), date(2026, 4, 5)]
    shares.add_series("Share", (0.1, None, 0.3))
    second.shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, shares).chart.chart_title.text_frame.text = "Growth"
    points.add_series("Size").add_data_point(1.5, 7)
    third.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *BOX, points)
    third.shapes.add_picture(BytesIO(picture()), 0, 0)._element.nvPicPr.cNvPr.set("descr", "")
    third._element.set("show", "0")
    document = read(saved(deck))
    assert document.text.splitlines() == [
        *("[Slide 1]", "## Results", "- Up", "- Again", "[Speaker notes]", "Pause here"),
        *("[Slide 2]", "Grouped", "North | a", "North | b"),
        *("[Chart] Growth", "Share: 2026-04-03 = 10%; 2026-04-05 = 30%"),
        *("[Slide 3, hidden]", "[Chart]", "Size: 1.5 = 7", "[Not read: picture]"),
    ]
    assert document.unread == "1 picture (slide 3)"


def test_a_slides_equation_is_read_in_place_of_its_picture():
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    office = "http://schemas.openxmlformats.org"
    slide.shapes._spTree.append(
        etree.fromstring(
            f'<AlternateContent xmlns="{office}/markup-compatibility/2006" xmlns:a="{office}/drawingml/2006/main" '
            f'xmlns:p="{office}/presentationml/2006/main" xmlns:m="{office}/officeDocument/2006/math" '
            'xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main"><Choice Requires="a14"><p:sp><p:txBody>'
            "<a:p><a14:m><m:oMath><m:sSup><m:e><m:r><m:t>r</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup>"
            "</m:sSup></m:oMath></a14:m></a:p></p:txBody></p:sp></Choice><Fallback><p:sp><p:spPr><a:blipFill/></p:spPr>"
            "</p:sp></Fallback></AlternateContent>"
        )
    )
    document = read(saved(deck))
    assert "r^{2}" in document.text and not document.unread


def test_a_deck_of_pictures_is_not_taken_for_empty():
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(BytesIO(picture()), 0, 0)
    with pytest.raises(UnreadableError, match=r"only 1 picture \(slide 1\)"):
        read(saved(deck))
