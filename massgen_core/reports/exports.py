"""A document as the files of one format."""

from io import BytesIO
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from massgen_core.reports.as_html import html_page, to_html
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.document import Document
from massgen_core.reports.export_types import Export

Format = Literal["html", "pdf", "md", "issue"]


def export(document: Document, format_: Format, stem: str = "case-study") -> Export:
    """Makes a document's files. `stem` is the main file's name, after which the folder of pictures is named."""
    if format_ == "issue":
        return Export(to_markdown(document).encode())
    if format_ == "html":
        return Export(to_html(document).encode())
    from massgen_core.reports import browser  # slow to import

    if format_ == "pdf":
        return Export(browser.to_pdf(html_page(document)))
    try:
        pictures, warning = browser.pictures(html_page(document)), ""
    except browser.NoBrowserError as error:
        pictures, warning = {}, f"The Markdown has no pictures. {error}"
    folder = f"{stem}-files"
    text = to_markdown(document, folder, pictures)
    return Export(text.encode(), {f"{folder}/{name}": picture for name, picture in pictures.items()}, warning)


def markdown_zip(document: Document, stem: str) -> bytes:
    made = export(document, "md", stem)
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in {f"{stem}.md": made.content, **made.beside}.items():
            archive.writestr(name, content)
    return file.getvalue()
