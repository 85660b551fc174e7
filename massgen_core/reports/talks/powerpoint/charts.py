"""A slide's chart as one of PowerPoint's own, with its data in the workbook that comes with it."""

import math
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import islice
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_AXIS_CROSSES,
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_LINE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from xlsxwriter import Workbook

from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.talks.powerpoint.layouts import XML, colour, describe, emu, rgb
from massgen_core.reports.talks.powerpoint.texts import points, printable
from massgen_core.reports.talks.slides import BarChart, DotChart, PathChart, Track

Series = Sequence[tuple[str, Sequence[float | None]]]

_SECOND_SERIES = "#b9bfca"
_FEW_ROWS = 6
_DOTS_PX = 22


class _TextOnlyData(CategoryChartData):
    """Chart data whose names stay text, where python-pptx would make a formula of one that begins with "="."""

    @property
    def xlsx_blob(self) -> bytes:
        file = BytesIO()
        with Workbook(file, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as workbook:
            sheet = workbook.add_worksheet("Sheet1")
            for row, category in enumerate(self.categories, 1):
                sheet.write_string(row, 0, category.label)
            for column, series in enumerate(self, 1):
                sheet.write_string(0, column, series.name)
                sheet.write_column(1, column, series.values)
        return file.getvalue()


class _TextOnlyPoints(XyChartData):
    """The same for points. Each series is a row with its name, a row for its one point, and an empty row."""

    @property
    def xlsx_blob(self) -> bytes:
        file = BytesIO()
        with Workbook(file, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet("Sheet1")
            for number, series in enumerate(self):
                sheet.write_string(3 * number, 1, series.name)
                sheet.write_row(3 * number + 1, 0, [*series.x_values, *series.y_values])
        return file.getvalue()


def add_dots(placeholder: Any, figure: DotChart) -> None:
    data: Any = _TextOnlyPoints()  # type: ignore[no-untyped-call]
    for dot in figure.dots:
        data.add_series(printable(dot.label)).add_data_point(dot.amount, dot.share)
    frame = placeholder.insert_chart(XL_CHART_TYPE.XY_SCATTER, data)
    describe(frame, printable(figure.description))
    chart = frame.chart
    chart.has_title = chart.has_legend = False
    chart.font.size = points(_DOTS_PX)
    for drawn, axis, form in ((chart.category_axis, figure.across, "General"), (chart.value_axis, figure.up, "0%")):
        scale = axis.scale
        if scale.is_logarithmic:
            drawn._element.scaling.insert(0, parse_xml(f'<c:logBase {nsdecls("c")} val="10"/>'))
            drawn.minimum_scale = 10 ** math.floor(math.log10(scale.low))
            drawn.maximum_scale = 10 ** math.ceil(math.log10(scale.high))
        else:
            drawn.minimum_scale, drawn.maximum_scale = scale.ticks[0], scale.high
        drawn.has_major_gridlines, drawn.tick_label_position = False, XL_TICK_LABEL_POSITION.LOW
        drawn.tick_labels.number_format, drawn.tick_labels.number_format_is_linked = form, False
        _label(drawn.axis_title.text_frame, axis.title, _DOTS_PX, LIGHT.muted)
    chart.value_axis.crosses = chart.category_axis.crosses = XL_AXIS_CROSSES.MINIMUM
    for series, dot in zip(chart.series, figure.dots, strict=True):
        series.marker.style, series.marker.size = XL_MARKER_STYLE.CIRCLE, 20 if dot.is_picked else 12
        _fill(series.marker.format, rgb(_SECOND_SERIES) if dot.colour_index is None else colour(dot.colour_index))
        label = series.points[0].data_label
        _label(label.text_frame, dot.label, _DOTS_PX, LIGHT.text)
        label.position = getattr(XL_LABEL_POSITION, dot.side.partition("-")[0].upper())
        if dot.interval:
            whiskers = XML.error_bars([dot.interval[1] - dot.share], [dot.share - dot.interval[0]])
            bars = parse_xml(str(whiskers))
            bars.insert(0, parse_xml(f'<c:errDir {nsdecls("c")} val="y"/>'))
            series._element.xVal.addprevious(bars)


def add_bars(placeholder: Any, figure: BarChart) -> None:
    series = [(name, [row.amounts[number].value for row in figure.rows]) for number, name in enumerate(figure.series)]
    font_px = 26 if len(figure.rows) * len(series) <= _FEW_ROWS else 20
    # The line of an interval would strike through a figure at the bar's end.
    labels = [f"{row.label}: {row.amounts[0].text}" if row.amounts[0].interval else row.label for row in figure.rows]
    chart = _insert(placeholder, XL_CHART_TYPE.BAR_CLUSTERED, labels, series, figure.description, font_px)
    chart.category_axis.reverse_order = True
    chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = 0, 1.3 * figure.most
    chart.plots[0].gap_width, chart.plots[0].vary_by_categories = 45, False
    if len(series) > 1:
        chart.has_legend = True
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    else:
        chart.has_title = True
        _label(chart.chart_title.text_frame, figure.series[0], font_px, LIGHT.muted)
    for number, drawn in enumerate(chart.series):
        _fill(drawn.format, rgb(_SECOND_SERIES) if number else colour(0))
        amounts = [row.amounts[number] for row in figure.rows]
        for point, row, amount in zip(drawn.points, figure.rows, amounts, strict=True):
            if len(series) == 1:
                _fill(point.format, rgb(_SECOND_SERIES) if row.colour_index is None else colour(row.colour_index))
            if not amount.interval:
                _label(point.data_label.text_frame, amount.text, font_px, LIGHT.text)
                point.data_label.position = XL_LABEL_POSITION.OUTSIDE_END
        if ranges := [(amount.value, amount.interval) for amount in amounts if amount.interval]:
            above, below = [high - at for at, (_, high) in ranges], [at - low for at, (low, _) in ranges]
            drawn._element.cat.addprevious(parse_xml(str(XML.error_bars(above, below))))


def add_paths(placeholder: Any, figure: PathChart) -> None:
    """Draws the paths as a line chart. That has no words on its vertical axis, so unseen points carry the labels."""
    lanes, notes = figure.lanes, {mark.before_step: mark.label for mark in figure.notes}
    categories, places = [" "], []
    for step, title in enumerate(figure.steps):
        categories += [notes[step], title] if step in notes else [title]
        places.append(len(categories) - 1)

    def at(heights: Mapping[int, float]) -> list[float | None]:
        return [heights.get(place) for place in range(len(categories))]

    top = len(lanes) + 0.5
    tracks = [
        (track.name, at({places[step]: len(lanes) - lane for step, lane in figure.stops(track)}))
        for track in figure.tracks
    ]
    labels, rules = [], []
    for row, position in enumerate(figure.positions):
        its_heights = [len(lanes) - lane for lane, (its_row, _) in enumerate(lanes) if its_row == row]
        labels.append((position, at({0: sum(its_heights) / len(its_heights)})))
        rules.append((f"The line above {position}", at(dict.fromkeys(range(len(categories)), max(its_heights) + 0.5))))
    marks = [(label, at({places[step] - 1: top})) for step, label in notes.items()]
    font_px = 24 if len(lanes) <= _FEW_ROWS else 20
    series = [*tracks, *labels, *rules, *marks]
    chart = _insert(placeholder, XL_CHART_TYPE.LINE_MARKERS, categories, series, figure.description, font_px)
    chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = 0.5, top + 0.1
    chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    chart._chartSpace.xpath("c:chart/c:dispBlanksAs")[0].set("val", "span")  # a path crosses a note's column
    drawn = iter(list(chart.series))
    for track in figure.tracks:
        _draw_track(next(drawn), track, places[figure.stops(track)[-1][0]], font_px)
    for position in figure.positions:
        unseen = _without_line(next(drawn))
        _label(unseen.points[0].data_label.text_frame, position, font_px, LIGHT.text)
        unseen.points[0].data_label.position = XL_LABEL_POSITION.CENTER
    for rule in islice(drawn, len(rules)):
        rule.marker.style = XL_MARKER_STYLE.NONE
        rule.format.line.color.rgb, rule.format.line.width = rgb(_SECOND_SERIES), emu(1)
    for mark in drawn:  # an error bar is the only upright line that such a chart has
        bar = XML.error_bars([0] * len(categories), [len(lanes)] * len(categories), is_upright=True)
        _without_line(mark)._element.cat.addprevious(parse_xml(str(bar)))


def _draw_track(line: Any, track: Track, last_place: int, font_px: int) -> None:
    is_room = track.colour_index is None
    ink = LIGHT.text if track.colour_index is None else LIGHT.colour_of(track.colour_index)
    line.smooth = False
    line.format.line.color.rgb, line.format.line.width = rgb(ink), emu(4)
    if is_room:
        line.format.line.dash_style = MSO_LINE.SQUARE_DOT
    line.marker.style = XL_MARKER_STYLE.SQUARE if is_room else XL_MARKER_STYLE.CIRCLE
    line.marker.size = round(0.8 * font_px)
    _fill(line.marker.format, rgb(ink))
    label = line.points[last_place].data_label
    _label(label.text_frame, track.name, font_px, ink)
    label.position = XL_LABEL_POSITION.RIGHT


def _without_line(series: Any) -> Any:
    series.marker.style = XL_MARKER_STYLE.NONE
    series.format.line.fill.background()
    return series


def _insert(
    placeholder: Any, kind: XL_CHART_TYPE, categories: list[str], series: Series, description: str, font_px: int
) -> Any:
    data: Any = _TextOnlyData()  # type: ignore[no-untyped-call]
    data.categories = [printable(category) for category in categories]
    for name, values in series:
        data.add_series(printable(name), values)
    frame = placeholder.insert_chart(kind, data)
    describe(frame, printable(description))
    chart = frame.chart
    chart.has_title = chart.has_legend = False
    chart.font.size = points(font_px)
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    chart.category_axis.major_tick_mark = XL_TICK_MARK.NONE
    chart.category_axis.format.line.color.rgb = rgb(LIGHT.line)
    return chart


def _fill(drawn: Any, with_colour: object) -> None:
    drawn.fill.solid()
    drawn.fill.fore_color.rgb = with_colour


def _label(frame: Any, text: str, font_px: int, ink: str) -> None:
    frame.text = printable(text)
    for run in frame.paragraphs[0].runs:
        run.font.size, run.font.bold, run.font.color.rgb = points(font_px), True, rgb(ink)
