import textwrap

import pytest

from massgen_core.text.artifacts import artifacts_in
from massgen_core.text.markdown.parser import MARKDOWN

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
        (f'<?xml version="1.0"?>\n<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "x.dtd">\n{SVG}', ["picture"]),
        (f'```svg\n<!-- A -->\n<!DOCTYPE svg [<!ENTITY a "b">]>\n<!-- B -->{SVG}<!-- End -->\n```', ["picture"]),
        (f"Run:\n```sh\nopen a.html\n```\n{PAGE}\n\n{SVG}", ["page", "picture"]),
        ("<svg> is the tag that a picture begins with.", []),
        (f"```python\nprint('{SVG}')\n```", []),
        ("Every page begins with an `<html>` tag.", []),
    ],
)
def test_what_an_answer_has_built_is_found(answer, kinds):
    assert [built.kind for built in artifacts_in(answer)] == kinds


def fenced(language, code):
    return f"```{language}\n{code}\n```\n"


def linking(*tags):
    return fenced("html", PAGE.replace("<body>", f"<body>{''.join(tags)}"))


SHEET, SCRIPT = '<link href="./css/style.css?v=2" rel=stylesheet>', '<script src="app.js"></script>'
OWN, EXTRA = fenced("css", "own {}"), fenced("css", "extra {}")


@pytest.mark.parametrize(
    "answer",
    [
        f"{linking(SHEET)}{OWN}If you would like a dark theme, add this to `style.css`:\n{EXTRA}",
        f"{OWN}{linking(SHEET)}Optional:\n{EXTRA}{fenced('js', 'extra()')}",
        f"The trick is:\n{EXTRA}{linking(SHEET)}### 2. style.css\n\n{OWN}",
        f"{linking(SHEET)}{fenced('css', '/* dark.css */ extra {}')}{OWN}".replace("*/ ", "*/\n"),
        f"{linking(SCRIPT)}**server.js**\n{fenced('js', 'extra()')}### With Three.js\n{fenced('js', 'own()')}",
        f"{linking('<style>own {}</style>', f'<!-- {SHEET} -->', SHEET.replace('./', 'https://cdn.example/'))}{EXTRA}",
        f"{fenced('html', '<b>A piece</b>')}{OWN}Or, in the dark:\n{EXTRA}",
    ],
)
def test_a_page_comes_with_the_files_that_it_links_to_and_no_others(answer):
    [page] = artifacts_in(answer)
    assert "own" in page.source and "extra" not in page.source and not page.missing


def test_files_take_the_places_of_their_links_and_one_that_is_missing_is_named():
    tags = '<script defer src="late.js"></script>', SCRIPT, SHEET
    files = f"Save this one as app.js:\n{fenced('js', 'early(`</script>`)')}And then:\n{fenced('javascript', 'late()')}"
    [page] = artifacts_in(linking(*tags) + files)
    assert page.source.index(r"early(`<\/script>`)") < page.source.index("<h1>") < page.source.index("late()")
    assert page.missing == ("style.css",)


def test_each_of_two_designs_has_its_own_files():
    first, second = artifacts_in(linking(SHEET) + OWN + linking(SHEET) + EXTRA)
    assert ("extra" in first.source, "extra" in second.source) == (False, True)


@pytest.mark.parametrize("wrap", ["```html\n{}\n```", "{}", "1. The page:\n\n   ```html\n{}\n   ```"])
@pytest.mark.parametrize(
    "inside",
    [
        "<textarea>\n```\n</textarea>",
        "<pre>\n```html\n&lt;b>\n```\n</pre>",
        "<script>s = '</html>';/*\n```\n*/</script>",
    ],
)
def test_a_page_that_holds_a_fence_is_whole_and_what_follows_it_is_found(wrap, inside):
    source = PAGE.replace("<h1>", f"{inside}\n<h1>")
    code = textwrap.indent(source, "   ") if wrap.startswith("1.") else source
    page, diagram = artifacts_in(f"Here:\n\n{wrap.format(code)}\n\nAnd:\n{fenced('mermaid', 'graph TD')}")
    assert (page.source.strip(), page.is_cut_off, diagram.source) == (source, False, "graph TD\n")


def test_a_page_that_leaves_out_its_closing_tags_does_not_swallow_the_next():
    first, second = artifacts_in(
        fenced("html", "<html><h1>One") + "Or:\n" + fenced("html", "<html><h1>Two</h1></html>")
    )
    assert (first.source, first.is_cut_off, "Two" in second.source) == ("<html><h1>One\n", False, True)


@pytest.mark.parametrize(
    ("answer", "is_cut_off"),
    [
        (f"```html\n{PAGE[:-20]}", True),
        (PAGE[:-20], True),
        (f"```svg\n{SVG[:-9]}", True),
        ("```mermaid\ngraph TD; A--", True),
        (f"{linking(SCRIPT)}```js\nfunction draw(", True),
        (f"```html\n{PAGE}\n", False),
        (f"{fenced('html', PAGE)}To test it:\n```js\nfunction draw(", False),
    ],
)
def test_only_what_the_answer_ends_in_the_middle_of_is_cut_off(answer, is_cut_off):
    assert [built.is_cut_off for built in artifacts_in(answer)] == [is_cut_off]


def test_a_flood_of_unfenced_pictures_is_parsed_only_as_far_as_those_that_are_shown(monkeypatch):
    parsed, parse = [], MARKDOWN.block.parse
    monkeypatch.setattr(MARKDOWN.block, "parse", lambda text, *rest: parsed.append(len(text)) or parse(text, *rest))
    answer = "Icon:\n\n<svg><g/></svg>\n\n" * 12_000
    assert [each.source for each in artifacts_in(answer)] == ["<svg><g/></svg>\n"] * 6
    assert sum(parsed) < len(answer) / 10
