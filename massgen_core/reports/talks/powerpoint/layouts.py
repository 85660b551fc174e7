"""An empty 16:9 presentation, and a layout with placeholders for each arrangement of slide."""

from copy import deepcopy
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.parts.slide import SlideLayoutPart
from pptx.util import Emu

from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.as_html import FILES
from massgen_core.reports.talks import layout
from massgen_core.reports.talks.layout import Box

XML: Any = FILES.templates.get_template("powerpoint.xml.j2").module

SANS, SERIF = "Arial", "Georgia"
"""What stands in for our typefaces, which a PowerPoint file cannot bring with it. Every Mac and Windows has these."""

_EMU_PER_PX = 9525
_THEME_COLOURS = {
    "dk1": LIGHT.text,
    "lt1": LIGHT.surface,
    "dk2": LIGHT.muted,
    "lt2": LIGHT.line,
    **{f"accent{colour_index + 1}": LIGHT.colour_of(colour_index) for colour_index in range(6)},
    "hlink": LIGHT.colour_of(0),
    "folHlink": LIGHT.colour_of(5),
}


class Placeholder(NamedTuple):
    """A named box of a slide's layout, which the slide fills."""

    name: str
    kind: str
    box: Box
    font_px: int = 24
    anchor: str = "t"
    is_muted: bool = False

    @property
    def emu(self) -> list[Emu]:
        return in_emu(self.box)


def emu(px: float) -> Emu:
    return Emu(round(px * _EMU_PER_PX))


def in_emu(box: Box) -> list[Emu]:
    return [emu(length) for length in box]


def colour(colour_index: int | None) -> RGBColor:
    return rgb(LIGHT.muted if colour_index is None else LIGHT.colour_of(colour_index))


def rgb(css: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(css.removeprefix("#")))


def describe(shape: Any, text: str) -> None:
    """Gives a shape its alt text."""
    shape._element.xpath(".//p:cNvPr")[0].set("descr", text)


class Deck:
    """A 16:9 presentation, made by replacing the theme and the layouts of python-pptx's 4:3 template."""

    def __init__(self) -> None:
        self.presentation: Any = Presentation()
        self._master = self.presentation.slide_master
        self._layouts: dict[tuple[Placeholder, ...], Any] = {}
        widening = emu(layout.WIDTH_PX) / self.presentation.slide_width
        self.presentation.slide_width, self.presentation.slide_height = emu(layout.WIDTH_PX), emu(layout.HEIGHT_PX)
        del self.presentation.element.sldSz.attrib["type"]
        for shape in self._master.placeholders:
            shape.left, shape.width = round(shape.left * widening), round(shape.width * widening)
        self._master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob = XML.theme(_THEME_COLOURS, SANS).encode()
        self._listed = self._master.element.sldLayoutIdLst
        self._entry = deepcopy(self._listed[0])
        for old in list(self._master.slide_layouts):
            self._master.slide_layouts.remove(old)
        # python-pptx makes the notes master without listing it, and Keynote is reported to refuse such a deck.
        notes = self.presentation.part.relate_to(self.presentation.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
        self.presentation.element.sldMasterIdLst.addnext(parse_xml(str(XML.notes_masters(notes))))

    def add_slide(self, arrangement: str, places: list[Placeholder], is_dark: bool) -> tuple[Any, dict[str, Any]]:
        """Adds a slide, and returns it with its placeholders by their names."""
        numbered = (*places, Placeholder("Slide number", "sldNum", layout.NUMBER, 14, "ctr", is_muted=True))
        if numbered not in self._layouts:
            self._layouts[numbered] = self._new_layout(arrangement, numbered, is_dark)
        slide = self.presentation.slides.add_slide(self._layouts[numbered])
        shapes = {place.name: slide.placeholders[index] for index, place in enumerate(places)}
        for name, shape in shapes.items():
            shape.name = name
        number = XML.slide_number(len(places) + 2, len(places), len(self.presentation.slides))
        slide.element.cSld.spTree.append(parse_xml(str(number)))
        return slide, shapes

    def _new_layout(self, name: str, places: tuple[Placeholder, ...], is_dark: bool) -> Any:
        number = len(self._layouts) + 1
        address = PackURI(f"/ppt/slideLayouts/slideLayout{number}.xml")
        element = parse_xml(str(XML.layout(name, places, is_dark)))
        part = SlideLayoutPart(address, CONTENT_TYPE.PML_SLIDE_LAYOUT, self._master.part.package, element)
        part.relate_to(self._master.part, RELATIONSHIP_TYPE.SLIDE_MASTER)
        entry = deepcopy(self._entry)
        entry.set("id", str(int(self._entry.get("id")) + number))
        entry.rId = self._master.part.relate_to(part, RELATIONSHIP_TYPE.SLIDE_LAYOUT)
        self._listed.append(entry)
        return part.slide_layout
