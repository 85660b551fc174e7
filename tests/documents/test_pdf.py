"""A PDF's text, its form values, and the pages that hold neither."""

import pytest

from massgen_core.documents.document import UnreadableError
from massgen_core.documents.worker import parse
from tests.support.documents import FIGURE, SCAN, field, locked, pdf, printed


def read(*pages, **options):
    return parse(pdf(*pages, **options), 10**6)


def lines_of(document):
    return [" ".join(line.split()) for line in document.text.splitlines()]


def states(on):
    return f"/AP << /N << /{on} 5 0 R /Off 5 0 R >> >>"


def test_each_value_of_a_form_stands_beside_its_label():
    document = read(
        printed("Amount claimed:", "Currency:", "Reason:", "Days:") + printed("I agree", "I object", left=80, top=650),
        annotations=[
            field("/FT /Ch /Ff 131072 /T (c) /TU (Currency) /Opt [[(1) (Euro)] [(2) (Pound)]] /V (2)", bottom=725),
            field("/FT /Tx /T (Text1) /V (412.50)"),
            field("/FT /Tx /T (why)", bottom=705),
            field("/FT /Ch /Ff 2097152 /T (days) /Opt [(Mon) (Tue) (Wed)] /V [(Mon) (Wed)]", bottom=685),
            field(f"/FT /Btn /T (yes) /V /Yes /AS /Yes {states('Yes')}", left=50, bottom=645, width=16),
            field(f"/FT /Btn /T (no) /V /Off /AS /Off {states('Yes')}", left=50, bottom=625, width=16),
            field("/FT /Tx /T (more) /V <FEFF004D00FC006C006C00650072>", bottom=500),
            field("/FT /Tx /T (unseen) /V (x)", bottom=400).replace("/F 4", "/F 2"),
            field("/FT /Btn /Ff 65536 /T (print)", bottom=300),
        ],
    )
    assert lines_of(document) == [
        "Amount claimed: [Field Text1: 412.50]",
        "Currency: [Field Currency: Pound]",
        "Reason: [Field why: (blank)]",
        "Days: [Field days: Mon, Wed]",
        "[Field yes: ☒ ticked] I agree",
        "[Field no: ☐ not ticked] I object",
        "[Field more: Müller]",
    ]


def test_one_of_several_radio_buttons_is_chosen():
    annotations = [
        "<< /FT /Btn /Ff 49152 /T (pay) /V /Card /Kids [11 0 R 12 0 R] >>",
        field(f"/Parent 10 0 R /AS /Off {states('Cash')}", left=20, width=16),
        field(f"/Parent 10 0 R /AS /Card {states('Card')}", left=20, bottom=725, width=16),
    ]
    assert lines_of(read(printed("Cash", "Card"), annotations=annotations, fields="10 0 R")) == [
        "[Field pay, Cash: ☐ not ticked] Cash",
        "[Field pay, Card: ☒ ticked] Card",
    ]


def test_values_are_read_from_a_form_that_has_lost_its_list_of_fields():
    annotations = [field("/FT /Tx /T (sum) /V (412.50)"), field("/FT /Btn /T (ok) /V /Yes /AS /Yes", bottom=725)]
    content = pdf(printed("Amount:", "Paid:"), annotations=annotations).replace(b"/AcroForm", b"/Dropped_")
    assert lines_of(parse(content, 1000)) == ["Amount: [Field sum: 412.50]", "Paid: [Field ok: ☒ ticked]"]


def test_what_is_typed_or_drawn_on_a_page_is_not_lost():
    annotations = [
        "<< /Subtype /FreeText /Rect [200 745 300 761] /Contents (Leeds) >>",
        "<< /Subtype /Ink /Rect [200 725 300 741] >>",
        "<< /Subtype /StrikeOut /Rect [49 706 200 722] >>",
    ]
    document = read(printed("Town:", "Signed:", "No refunds"), annotations=annotations)
    assert lines_of(document) == [
        "Town: [Note: Leeds]",
        "Signed: [Not read: handwritten mark]",
        "[Struck out: No refunds] No refunds",
    ]


def test_scanned_pages_among_printed_ones_are_named_and_a_blank_page_is_not():
    outlines = "0 0 m 9 9 l S " * 30
    document = read(printed("Cover"), SCAN, "", f"{SCAN} {printed('4')}", f"{FIGURE} {printed('A plot')}", outlines)
    assert document.unread == (
        "2 scanned or drawn pages (page 2, page 6), 1 page-sized picture (page 4) and 1 picture (page 5)"
    )
    assert "[Page 2]\n[Not read: scanned or drawn page]\n[Page 3]\n[Page 4]\n4\n[Not read" in document.text


def test_a_page_whose_font_gives_no_letters_is_named():
    assert read(printed("Cover"), printed(r"\003\004\005\006 \020\021")).unread == "1 garbled page (page 2)"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf(SCAN, SCAN), "no text that can be read, only 2 scanned or drawn pages"),
        (pdf(""), "has no text in it"),
        (locked(pdf(printed("Pay"))), "locked with a password"),
        (b"%PDF-1.4 nonsense", "may be damaged"),
        (pdf(printed("Please wait"), catalogue="/NeedsRendering true /AcroForm << /XFA 5 0 R >>"), "XFA form"),
    ],
    ids=["scan", "blank", "password", "damaged", "xfa"],
)
def test_a_pdf_that_gives_no_text_says_why(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        parse(content, 1000)


def test_a_pdf_that_only_forbids_changes_is_read():
    assert parse(locked(pdf(printed("Pay")), password=""), 1000).text == "Pay"


def test_a_power_or_a_footnotes_number_is_kept_apart_from_the_number_before_it():
    def with_small_end(number, end, rise):
        return f"/Font 12 Tf 0 Ts ( {number}) Tj /Font 8 Tf {rise} Ts ({end}) Tj "

    pieces = [with_small_end("10", "-6", 4), with_small_end("$1,500", "12", 4), with_small_end("3.", "25", 0)]
    assert lines_of(read(f"BT 50 700 Td {''.join(pieces)} ET")) == ["10⁻⁶ $1,500¹² 3.25"]
