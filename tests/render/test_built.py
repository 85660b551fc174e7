"""The panel of previews."""

from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.built import previews
from massgen_core.render.html.run_parts import RunView
from tests.support.table import Table

PAGE, PICTURE, DIAGRAM = (
    "```html\n<html>{}</html>\n```\n",
    "```svg\n<svg>{}</svg>\n```\n",
    "```mermaid\ngraph {}\n```\n",
)


def test_like_is_beside_like_and_no_two_downloads_share_a_name():
    first, second = PAGE + PICTURE + DIAGRAM + PAGE, DIAGRAM + PICTURE + PAGE
    table = Table(["a!", "a?"]).say(**{"a!": first.format(*"1234"), "a?": second.format(*"567")})
    (rows,) = previews(table.state).values()
    kinds = [[each.built.kind for each in row] for row in rows]
    assert kinds == [["page", "page"], ["page"], ["picture", "picture"], ["diagram", "diagram"]]
    assert len({each.file_name for row in rows for each in row}) == 7


def test_a_page_that_the_length_limit_cut_off_is_marked():
    table = Table("ab").say(a=PAGE.format("Whole"))
    table.reply(table.due()[0], "```html\n<html><h1>Hal", hit_length_limit=True)
    table.due()
    panel = RunView(LIGHT, charts=False).parts(table.state, replayed=False)["built"]
    assert (panel.count("<figure>"), panel.count("Cut off at the length limit")) == (2, 1)
