"""What Word, Excel and PowerPoint files have in common: a zip of XML parts that refer to each other."""

import posixpath
import re
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from massgen_core.documents import kinds
from massgen_core.documents.document import UnreadableError

MOST_XML_BYTES = 100_000_000
MOST_ELEMENTS = 1_000_000

OFFICE = "http://schemas.openxmlformats.org"
RELATED = f"{{{OFFICE}/officeDocument/2006/relationships}}"
TRUE = ("1", "true", "on")

Element = Any

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
_BREAKS = ("{*}p", "{*}br", "{*}tab")


class TooLargeError(UnreadableError):
    def __str__(self) -> str:
        return "is too large to read once it is unpacked. Split it, or save the part that matters as a file of its own."


class Package:
    """An Office file's XML parts, which can be edited and zipped again. Pictures and other media are never unpacked."""

    def __init__(self, content: bytes, most_bytes: int = MOST_XML_BYTES) -> None:
        archive = ZipFile(BytesIO(content))
        if "_rels/.rels" not in archive.namelist():
            raise UnreadableError(kinds.UNKNOWN)
        entries = [each for each in archive.infolist() if each.filename.lower().endswith((".xml", ".rels"))]
        if sum(each.file_size for each in entries) > most_bytes:
            raise TooLargeError
        usual_form = OFFICE.encode() + rb"/\1/2006/"
        self.parts = {each.filename: _STRICT.sub(usual_form, archive.read(each)) for each in entries}
        self._trees: dict[str, Element] = {}
        self._targets: dict[str, dict[str, tuple[str, str]]] = {}
        self.main = next(iter(self.related("", "officeDocument")), "")

    @property
    def kind(self) -> str:
        """The name of the main part's root, such as `workbook`; empty if there is no such part."""
        return name_of(self.xml(self.main)) if self.main.endswith(".xml") else ""

    def xml(self, part: str) -> Element:
        if part not in self._trees:
            source = self.parts[part]
            if source.count(b"<") - source.count(b"</") > MOST_ELEMENTS:
                raise TooLargeError
            self._trees[part] = etree.fromstring(source, _PARSER)
        return self._trees[part]

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of one kind, such as `styles`, that a part refers to."""
        return [
            target for its_kind, target in self._related(part).values() if its_kind == kind and target in self.parts
        ]

    def target(self, part: str, element: Element, attribute: str = "id") -> str:
        """The part that an element refers to."""
        return self._related(part)[element.get(RELATED + attribute)][1]

    def zipped(self) -> bytes:
        with ZipFile(file := BytesIO(), "w") as archive:
            for part, source in self.parts.items():
                archive.writestr(part, etree.tostring(self._trees[part]) if part in self._trees else source)
        return file.getvalue()

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """Each relationship's kind and target, by its id."""
        if part not in self._targets:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            self._targets[part] = {
                each.get("Id"): (
                    each.get("Type").rpartition("/")[2],
                    posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", "")))).lstrip("/"),
                )
                for each in (self.xml(listing) if listing in self.parts else ())
            }
        return self._targets[part]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_in(element: Element) -> str:
    """The words under an element, on one line."""
    pieces = (each.text or "" if name_of(each) == "t" else " " for each in element.iter("{*}t", *_BREAKS))
    return " ".join("".join(pieces).split())


def replace(element: Element, *others: Element) -> None:
    for other in others:
        element.addprevious(other)
    element.getparent().remove(element)


def choose_forms(root: Element) -> None:
    """Keeps one form of whatever is stored twice, for new programs and for old ones, as a text box is."""
    for forms in list(root.iter("{*}AlternateContent")):
        rich = (each for each in forms if next(each.iter("{*}t", "{*}graphicData"), None) is not None)
        replace(forms, *next(rich, forms[-1] if len(forms) else ()))
