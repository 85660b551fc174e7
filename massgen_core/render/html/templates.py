"""The templates, styles and scripts that show runs and studies. All text put into a template is escaped."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from massgen_core.analysis import captions, tool_use
from massgen_core.findings.run import gist, tools
from massgen_core.findings.run.charts import EVOLUTION_TITLE
from massgen_core.grading.marks import short_key
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.writes import answer_with_notice, writes_notice
from massgen_core.render.charts.style import DARK, LIGHT, initials_of
from massgen_core.render.html.answer_files import digest, file_name
from massgen_core.render.html.scripts import packed_script
from massgen_core.text import formats, sentences
from massgen_core.text.diff import in_one_text
from massgen_core.text.markdown import render, render_growing
from massgen_core.text.rendered import with_passages

PLOTLY_JS = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"

_SHARED = Path(__file__).with_name("assets")


class Assets:
    """The files in `folders`, and those that everything shares."""

    def __init__(self, *folders: Path) -> None:
        self._loader = FileSystemLoader([*folders, _SHARED])
        self.templates = Environment(
            loader=self._loader,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.filters.update(
            markdown=render,
            growing=render_growing,
            with_passages=with_passages,
            tint=_tint,
            basename=formats.basename,
            digest=digest,
            excerpt=sentences.excerpt,
            clipped=formats.clipped,
        )
        self.templates.globals.update(
            EVOLUTION_TITLE=EVOLUTION_TITLE,
            captions=captions,
            gist=gist,
            tools=tools,
            protocol_of=protocol_of,
            writes_notice=writes_notice,
            answer_with_notice=answer_with_notice,
            formats=formats,
            tool_use=tool_use,
            in_one_text=lru_cache(maxsize=128)(in_one_text),
            file_name=file_name,
            short_key=short_key,
            initials_of=initials_of,
        )

    def macros(self, template: str) -> Any:
        """Returns the macros in one `.html.j2` file, as functions that return HTML."""
        return self.templates.get_template(f"{template}.html.j2").module

    def compile(self) -> None:
        """Compiles every template, so that the first page that needs one does not wait."""
        for name in self.templates.list_templates(["j2"]):
            self.templates.get_template(name)

    def text(self, *names: str) -> str:
        """Returns the text of several files, such as style sheets, as one."""
        return "\n".join(self._loader.get_source(self.templates, name)[0] for name in names)

    def script(self, module: str) -> Markup:
        """Returns a script that runs one of the modules in `js/`. Its value is a promise of that module's exports."""
        return packed_script(Path(self._loader.get_source(self.templates, f"js/{module}")[1]))


def _tint(position: int) -> str:
    """Returns an agent's colour in both themes, as inline CSS."""
    return f"--c:light-dark({LIGHT.colour_of(position)},{DARK.colour_of(position)})"


SHARED = Assets()
