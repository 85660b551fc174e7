"""The text that stands for a chart, a diagram or a picture in any Office file."""

from collections.abc import Iterator

from massgen_core.documents.cell_formats import shown
from massgen_core.documents.document import Gaps
from massgen_core.documents.office import Element, Package, name_of, text_in

_DATA = ("cat", "xVal", "val", "yVal", "bubbleSize")


def graphic_lines(package: Package, part: str, graphic: Element, gaps: Gaps, place: str = "") -> list[str]:
    """The lines for a `graphicData` that holds a chart, SmartArt or an embedded object."""
    kind = graphic.get("uri", "").rpartition("/")[2]
    if kind == "chart":
        return list(_chart_lines(package.xml(package.target(part, graphic.find("{*}chart"))), gaps, place))
    if kind == "diagram":
        points = package.xml(package.target(part, graphic.find("{*}relIds"), "dm")).iter("{*}pt")
        return ["[Diagram] " + "; ".join(filter(None, map(text_in, points)))]
    return [gaps.mark("chart" if kind == "chartex" else "embedded object", place)]


def picture_mark(properties: Element, gaps: Gaps, place: str = "") -> str:
    """The mark for a picture, with the alternative text from its `properties`."""
    description = "" if properties is None else properties.get("descr", "")
    return gaps.mark("picture", place, description and f"described as “{description}”")


def _chart_lines(chart: Element, gaps: Gaps, place: str) -> Iterator[str]:
    """A chart's titles, and a line for each series from the values that were saved with it."""
    titles = (text_in(title) or title.findtext(".//{*}v", "") for title in chart.iter("{*}title"))
    yield f"[Chart] {'; '.join(filter(None, titles))}".strip()
    for number, series in enumerate(chart.iter("{*}ser"), 1):
        data = {name_of(each): _points(each) for each in series if name_of(each) in _DATA}
        labels, sizes = data.get("cat") or data.get("xVal", {}), data.get("bubbleSize", {})
        points = [
            f"{labels.get(index, index + 1)} = {value}" + (f" (size {sizes[index]})" if index in sizes else "")
            for index, value in (data.get("val") or data.get("yVal", {})).items()
        ]
        name = series.findtext("{*}tx//{*}v") or f"Series {number}"
        yield f"{name}: {'; '.join(points) or gaps.mark('chart', place)}"


def _points(data: Element) -> dict[int, str]:
    """The values by their index. Categories on several levels are joined, the outermost first."""
    number_format = data.findtext(".//{*}formatCode", "General")
    is_numeric = data.find("{*}numRef") is not None or data.find("{*}numLit") is not None
    points: dict[int, str] = {}
    for point in data.iter("{*}pt"):
        index, text = int(point.get("idx")), point.findtext("{*}v", "")
        if is_numeric and text and not text.startswith("#"):
            text = shown(float(text), point.get("formatCode", number_format))
        points[index] = f"{text} {points.get(index, '')}".strip()
    return points
