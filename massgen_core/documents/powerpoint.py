"""A PowerPoint file, slide by slide, with each slide's notes and comments.

anydoc reads the text. As with Word, the XML is first edited so that what it would skip is there as ordinary text.
"""

from collections.abc import Iterator

from lxml import etree

from massgen_core.documents import drawings
from massgen_core.documents.blocks import package_lines
from massgen_core.documents.document import Gaps
from massgen_core.documents.office import OFFICE, TRUE, Element, Package, choose_forms, replace, text_in
from massgen_core.documents.symbols import in_unicode, raised

_P, _A = (f"{{{OFFICE}/{kind}/2006/main}}" for kind in ("presentationml", "drawingml"))


def lines(package: Package, gaps: Gaps) -> Iterator[str]:
    entries = package.xml(package.main).findall(f"{_P}sldIdLst/{_P}sldId")
    for number, entry in enumerate(entries, 1):
        part = package.target(package.main, entry)
        slide = package.xml(part)
        _rewrite_as_text(package, part, gaps, f"slide {number}")
        shapes = slide.find(f"{_P}cSld/{_P}spTree")
        is_hidden = slide.get("show", "1") not in TRUE
        shapes.insert(0, _shape(f"[Slide {number}, hidden]" if is_hidden else f"[Slide {number}]"))
        shapes.append(_shape(*_comments(package, part)))
        for notes in package.related(part, "notesSlide"):
            _label_notes(package.xml(notes))
    return package_lines(package, "pptx") if entries else iter(())


def _rewrite_as_text(package: Package, part: str, gaps: Gaps, place: str) -> None:
    slide = package.xml(part)
    choose_forms(slide)
    for properties in list(slide.iterfind(f".//{_P}cNvPr[@hidden]")):
        if properties.get("hidden") in TRUE:
            replace(properties.getparent().getparent())
    for frame in list(slide.iter(f"{_P}graphicFrame")):
        if frame.find(f".//{_A}tbl") is None:
            graphic = frame.find(f".//{_A}graphicData")
            replace(frame, _shape(*drawings.graphic_lines(package, part, graphic, gaps, place)))
    for picture in list(slide.iter(f"{_P}pic")):
        replace(picture, _shape(drawings.picture_mark(picture.find(f".//{_P}cNvPr"), gaps, place)))
    for _ in list(slide.iter(f"{_A}blipFill")):  # as the background, or as the fill of a shape
        slide.find(f"{_P}cSld/{_P}spTree").append(_shape(gaps.mark("picture", place)))
    for properties in slide.iter(f"{_A}rPr"):
        for text in properties.itersiblings(f"{_A}t"):
            words = text.text or ""
            font = properties.find(f"{_A}sym" if "\uf000" <= max(words, default="") <= "\uf0ff" else f"{_A}latin")
            words = in_unicode(words, "" if font is None else font.get("typeface", ""), gaps)
            text.text = words if properties.get("baseline", "0").startswith(("0", "-")) else raised(words)


def _comments(package: Package, part: str) -> Iterator[str]:
    for comments in package.related(part, "comments"):
        for comment in package.xml(comments).iter("{*}text", "{*}txBody"):
            yield f"[Comment: {comment.text or text_in(comment)}]"


def _label_notes(notes: Element) -> None:
    for placeholder in notes.iterfind(f".//{_P}ph[@type='body']"):
        shape = next(placeholder.iterancestors(f"{_P}sp"))
        if text_in(shape):
            shape.find(f".//{_A}p").addprevious(_paragraph("[Speaker notes]"))


def _shape(*texts: str) -> Element:
    shape = etree.Element(f"{_P}sp")
    etree.SubElement(shape, f"{_P}txBody").extend(map(_paragraph, texts))
    return shape


def _paragraph(text: str) -> Element:
    paragraph = etree.Element(f"{_A}p")
    etree.SubElement(etree.SubElement(paragraph, f"{_A}r"), f"{_A}t").text = text
    return paragraph
