"""Pages, slides and files share one pair of typefaces and one set of colours."""

import re
import tomllib
from importlib.resources import files

import pytest

from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.render.html.templates import SHARED
from massgen_core.render.palette import DARK_COLOURS, LIGHT_COLOURS
from massgen_core.reports.typeface import FONT_FILES, FONT_LICENCE, font_faces

STREAMLITS_NAMES = {
    "primaryColor": "primary",
    "backgroundColor": "page",
    "secondaryBackgroundColor": "surface",
    "textColor": "text",
}


@pytest.mark.parametrize(("mode", "colours"), [("light", LIGHT_COLOURS), ("dark", DARK_COLOURS)])
def test_streamlits_theme_has_the_shared_colours(mode, colours):
    theme = tomllib.loads((files("dashboard") / ".streamlit" / "config.toml").read_text())["theme"][mode]
    assert {key: theme[key] for key in STREAMLITS_NAMES} == {key: colours[n] for key, n in STREAMLITS_NAMES.items()}


def test_ten_agents_each_have_a_colour_of_their_own_in_both_themes():
    assert len(set(LIGHT.agents)) == len(set(DARK.agents)) == 10


def test_both_typefaces_are_packaged_with_their_licence_and_streamlit_has_them_under_the_same_names():
    families = re.findall(r'--mg-(?:sans|serif): "([^"]+)"', SHARED.text("base.css"))
    assert set(re.findall(r'font-family: "([^"]+)"', font_faces())) == set(families) and len(families) == 2
    sheets = (files("streamlit") / "static" / "static" / "css").iterdir()
    streamlits = "".join(sheet.read_text() for sheet in sheets)
    for family in families:
        assert f"font-family:{family};" in streamlits
        assert family in FONT_LICENCE.read_text()
    assert sum(file.stat().st_size for file in FONT_FILES.values()) < 550_000
    assert "http" not in font_faces("fonts/")
