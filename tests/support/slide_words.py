"""What a slide puts on a screen, read from its HTML."""

from lxml import html

from massgen_core.reports.talks.as_html import slide_html

_OFF_SCREEN = "//template | //annotation | //*[contains(@class, 'mg-folded') or contains(@class, 'mg-on-phones')]"

BULLETS = [f"Ring supplier {letter} about the price of flour before noon" for letter in "ABCDEFGHIJKLMN"]
FOURTEEN_BULLETS = "\n".join(f"- {each}" for each in BULLETS)
CELLS = [
    ["Option", "Upfront cost", "Running cost", "Main risk", "Recommendation"],
    ["A second shop", "£120,000", "£9,000 a month", "A ten-year lease", "Not this year"],
    ["Wholesale", "£18,000", "£2,500 a month", "Cafés pay late", "Start in spring"],
    ["Stay as we are", "Nothing", "Unchanged", "Idle ovens", "Only as a fallback"],
]
FIVE_COLUMNS = "\n".join(f"| {' | '.join(row)} |" for row in [CELLS[0], ["---"] * 5, *CELLS[1:]])


def on_screen(slide):
    """Gives a slide's text and its small print."""
    page = html.fromstring(slide_html(slide))
    for element in page.xpath(_OFF_SCREEN):
        element.drop_tree()
    for formula in page.xpath("//math | //code"):  # whose letters are no words
        formula[:], formula.text = [], formula.text_content() if formula.tag == "code" else "formula"
    [footer] = page.xpath("//footer")
    footer.drop_tree()
    return " ".join(" ".join(page.itertext()).split()), footer[0].text_content()


def count_words(text):
    return sum(any(map(str.isalpha, word)) for word in text.split())
