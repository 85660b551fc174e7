import pytest

from massgen_core.text.built import built_in

PAGE = "<!DOCTYPE html>\n<html><body><h1>Hi</h1></body></html>"
SVG = '<svg viewBox="0 0 9 9"><circle r="4"/></svg>'


@pytest.mark.parametrize(
    ("answer", "kinds"),
    [
        (f"Here:\n```HTML\n{PAGE}\n```\nUse it so:\n```html\n<b>piece</b>\n```", ["page"]),
        (f"```\n{PAGE}\n```", ["page"]),
        (f"Here it is.\n\n{PAGE}\n\nEnjoy!", ["page"]),
        (f"```html\n{PAGE[:30]}", ["page"]),
        (
            f"1. Draw:\n   ```xml\n   <?xml version='1.0'?>{SVG}\n   ```\n~~~mermaid\ngraph TD; A-->B\n~~~",
            ["picture", "diagram"],
        ),
        (SVG, ["picture"]),
        (f"```python\nprint('{SVG}')\n```", []),
        ("Every page begins with an `<html>` tag.", []),
    ],
)
def test_what_an_answer_has_built_is_found(answer, kinds):
    assert [built.kind for built in built_in(answer)] == kinds


def test_a_page_comes_with_the_files_that_it_names_and_no_others():
    files = "```css\nh1 { color: red }\n```\n```js\nstart()\n```"
    linked = PAGE.replace("<body>", '<body><link rel="stylesheet" href="style.css">')
    [page] = built_in(f"```html\n{linked}\n```\n{files}")
    assert "color: red" in page.source and "start()" not in page.source
