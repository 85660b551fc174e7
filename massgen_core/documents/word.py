"""A Word file as Word shows it, with its tracked changes accepted.

anydoc reads the text. It would show what is hidden and skip what is drawn, so the XML is first edited to hold, as
ordinary text, just what is seen.
"""

from collections.abc import Iterator

from lxml import etree

from massgen_core.documents import drawings
from massgen_core.documents.blocks import package_lines
from massgen_core.documents.document import Gaps
from massgen_core.documents.office import (
    OFFICE,
    RELATED,
    TRUE,
    Element,
    Package,
    choose_forms,
    name_of,
    replace,
    text_in,
)
from massgen_core.documents.symbols import in_unicode, raised

_W = f"{{{OFFICE}/wordprocessingml/2006/main}}"
_REMOVALS = (f"{_W}del", f"{_W}moveFrom", f"{_W}cellDel")
_FORMER_PROPERTIES = [f"{_W}{kind}PrChange" for kind in ("r", "p", "tr", "tc", "tbl", "sect")]
_WRAPPERS = [_W + name for name in ("ins", "moveTo", "sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo")]


def lines(package: Package, gaps: Gaps) -> Iterator[str]:
    editor = _Editor(package, gaps)
    for kind in ("comments", "footnotes", "endnotes"):
        for part in package.related(package.main, kind):
            editor.rewrite(part)
    editor.rewrite(package.main)
    _join_lists(package)
    body = package.xml(package.main).find(f"{_W}body")
    headers, footers = (_margin(package, kind) for kind in ("Header", "Footer"))
    body[:0] = headers
    body.extend(footers)
    return package_lines(package, "docx")


def _join_lists(package: Package) -> None:
    """Gives one id to lists that share a definition and do not restart, since Word numbers them as one."""
    first: dict[str, str] = {}
    same = {
        each.get(f"{_W}numId"): first.setdefault(_value(each.find(f"{_W}abstractNumId")), each.get(f"{_W}numId"))
        for part in package.related(package.main, "numbering")
        for each in package.xml(part).iter(f"{_W}num")
        if each.find(f"{_W}lvlOverride") is None
    }
    for part in (package.main, *package.related(package.main, "styles")):
        for reference in package.xml(part).iter(f"{_W}numId"):
            reference.set(f"{_W}val", same.get(_value(reference), _value(reference)))


def _margin(package: Package, kind: str) -> list[Element]:
    """A paragraph for each different header or footer that is in use."""
    settings = map(package.xml, package.related(package.main, "settings"))
    has_even = any(_is_on(each.find(f"{_W}evenAndOddHeaders")) for each in settings)
    parts = []
    in_force: dict[str, Element] = {}
    for section in package.xml(package.main).iter(f"{_W}sectPr"):
        in_force |= {each.get(f"{_W}type"): each for each in section.iter(f"{_W}{kind.lower()}Reference")}
        in_use = {"first": _is_on(section.find(f"{_W}titlePg")), "even": has_even}
        parts += [package.target(package.main, each) for pages, each in in_force.items() if in_use.get(pages, True)]
    editor = _Editor(package, Gaps())  # a letterhead's logo is marked, but is worth no warning
    texts = dict.fromkeys(text_in(editor.rewrite(part)) for part in dict.fromkeys(parts))
    return [_paragraph(f"[{kind}] {text}") for text in texts if text]


class _Editor:
    """Rewrites a part's XML so that it holds, as ordinary text, just what Word would show."""

    def __init__(self, package: Package, gaps: Gaps) -> None:
        self._package, self._gaps = package, gaps
        self._styles = self._by_id("styles", "styleId")
        self._comments = self._by_id("comments", "id")

    def rewrite(self, part: str) -> Element:
        root = self._package.xml(part)
        choose_forms(root)
        etree.strip_elements(root, *_FORMER_PROPERTIES, f"{_W}sdtPr", f"{_W}sdtEndPr", f"{_W}rt")
        etree.strip_tags(root, *_WRAPPERS)
        self._remove_the_unseen(root)
        for drawing in reversed(list(root.iter(f"{_W}drawing", f"{_W}pict", f"{_W}object"))):
            self._replace_drawing(part, drawing)
        for name in ("sym", "noBreakHyphen", "ptab", "ruby", "commentReference"):
            for element in list(root.iter(_W + name)):
                replace(element, _text(self._text_for(element)))
        for field in list(root.iter(f"{_W}ffData")):
            next(field.iterancestors(f"{_W}r")).addprevious(_run(_choice_in(field)))
        for chunk in list(root.iter(f"{_W}altChunk")):
            replace(chunk, _paragraph(self._gaps.mark("embedded document")))
        return root

    def _by_id(self, kind: str, attribute: str) -> dict[str, Element]:
        parts = self._package.related(self._package.main, kind)
        return {each.get(_W + attribute): each for part in parts for each in self._package.xml(part)}

    def _remove_the_unseen(self, root: Element) -> None:
        run_on = set()
        for removal in list(root.iter(*_REMOVALS)):
            owner = removal.getparent()
            if name_of(owner) in ("trPr", "tcPr"):
                removal = owner.getparent()
            elif name_of(owner) == "rPr" and name_of(owner.getparent()) == "pPr":
                run_on.add(owner.getparent().getparent())
            if removal.getparent() is not None:
                replace(removal)
        for paragraph in list(root.iter(f"{_W}p")):
            style = paragraph.find(f"{_W}pPr/{_W}pStyle")
            for run in list(paragraph.iter(f"{_W}r")):
                if next(run.iterancestors(f"{_W}p"), None) is paragraph:
                    self._apply_properties(run, style)
            if _is_on(self._property("vanish", paragraph.find(f"{_W}pPr/{_W}rPr"), style)):
                run_on.add(paragraph)
        for paragraph in reversed([each for each in root.iter(f"{_W}p") if each in run_on]):
            _join_with_next(paragraph)

    def _apply_properties(self, run: Element, paragraph_style: Element) -> None:
        own = run.find(f"{_W}rPr")
        if own is None and paragraph_style is None:
            return
        if _is_on(self._property("vanish", own, paragraph_style)):
            replace(run)
            return
        fonts = self._property("rFonts", own, None)
        is_raised = _value(self._property("vertAlign", own, None)) == "superscript"
        for text in run.iterfind(f"{_W}t"):
            words = in_unicode(text.text or "", "" if fonts is None else fonts.get(f"{_W}ascii", ""), self._gaps)
            text.text = raised(words) if is_raised else words

    def _property(self, name: str, own: Element, paragraph_style: Element) -> Element:
        """A run's property, from the run itself, its style or its paragraph's style."""
        if own is not None and (found := own.find(_W + name)) is not None:
            return found
        for reference in (None if own is None else own.find(f"{_W}rStyle"), paragraph_style):
            seen: set[Element] = set()
            while reference is not None and (style := self._styles.get(_value(reference))) is not None:
                if style in seen:
                    break
                if (found := style.find(f"{_W}rPr/{_W}{name}")) is not None:
                    return found
                seen.add(style)
                reference = style.find(f"{_W}basedOn")
        return None

    def _replace_drawing(self, part: str, drawing: Element) -> None:
        """Leaves a mark for each picture, and moves all text to after the paragraph, so that no sentence is split."""
        blocks = []
        for box in list(drawing.iter(f"{_W}txbxContent")):
            blocks += list(box)
            replace(box)
        marks = [each.get("string", "") for each in drawing.iter("{*}textpath")]  # WordArt, or a watermark
        if name_of(drawing) == "object":
            marks.append(self._gaps.mark("embedded object"))
        else:
            for _ in drawing.iter("{*}blip", "{*}imagedata"):
                marks.append(drawings.picture_mark(drawing.find(".//{*}docPr"), self._gaps))
        for graphic in drawing.iter("{*}graphicData"):
            if any(name.startswith(RELATED) for each in graphic for name in each.attrib):
                blocks += map(_paragraph, drawings.graphic_lines(self._package, part, graphic, self._gaps))
        paragraph = next(drawing.iterancestors(f"{_W}p"))
        for block in reversed(blocks):
            paragraph.addnext(block)
        replace(drawing, _text(" ".join(marks)))

    def _text_for(self, element: Element) -> str:
        match name_of(element):
            case "sym":
                letter = chr(int(element.get(f"{_W}char", "20"), 16))
                return in_unicode(letter, element.get(f"{_W}font", ""), self._gaps)
            case "commentReference":
                if (comment := self._comments.get(element.get(f"{_W}id"))) is None:
                    return ""
                return f" [Comment by {comment.get(f'{_W}author') or 'someone'}: {text_in(comment)}]"
            case "noBreakHyphen":
                return "-"
        return text_in(element) or "\t"


def _join_with_next(paragraph: Element) -> None:
    """Joins a paragraph whose end is deleted or hidden to the next. An empty one is removed, and takes no number."""
    following = next(paragraph.itersiblings(f"{_W}p", f"{_W}tbl"), None)
    if paragraph.find(".//{*}r") is None and paragraph.find(f".//{_W}sectPr") is None:
        replace(paragraph)
    elif following is not None and name_of(following) == "p" and following.find(f".//{_W}sectPr") is None:
        paragraph.extend([each for each in following if name_of(each) != "pPr"])
        replace(following)


def _choice_in(field: Element) -> str:
    """What a form field of the older kind shows, if it is a check box or a list."""
    if (box := field.find(f"{_W}checkBox")) is not None:
        checked = box.find(f"{_W}checked")
        return "☒" if _is_on(box.find(f"{_W}default") if checked is None else checked) else "☐"
    entries = [_value(each) for each in field.iter(f"{_W}listEntry")]
    chosen = int(_value(field.find(f".//{_W}result")) or _value(field.find(f"{_W}ddList/{_W}default")) or 0)
    return entries[chosen] if chosen < len(entries) else ""


def _value(element: Element) -> str:
    return "" if element is None else str(element.get(f"{_W}val", ""))


def _is_on(switch: Element) -> bool:
    return switch is not None and switch.get(f"{_W}val", "1") in TRUE


def _text(words: str) -> Element:
    text = etree.Element(f"{_W}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    text.text = words
    return text


def _run(words: str) -> Element:
    run = etree.Element(f"{_W}r")
    run.append(_text(words))
    return run


def _paragraph(words: str) -> Element:
    paragraph = etree.Element(f"{_W}p")
    paragraph.append(_run(words))
    return paragraph
