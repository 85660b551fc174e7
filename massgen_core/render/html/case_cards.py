"""The card that stands for a run, or any other case, on the first page, in lists and on a published site."""

from dataclasses import dataclass
from urllib.parse import quote
from xml.etree import ElementTree

from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.evolution import evolution_of
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.replay import hides_a_person, nameless
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.charts import paths_description
from massgen_core.findings.run.gist import concluded, gist, prompt_in_brief
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.thumbnail import paths_thumbnail


@dataclass(frozen=True)
class CaseCard:
    """What the `case_card` macro draws. The first three are plain text, and any but the title may be empty."""

    title: str
    summary: str
    prompt: str
    picture: str
    """A whole `<svg>` element whose `aria-label` says what it shows, such as `thumbnail.framed` makes."""

    @property
    def picture_text(self) -> str:
        return ElementTree.fromstring(self.picture).get("aria-label", "")

    @property
    def picture_address(self) -> str:
        """The picture as an image's `src`, since Streamlit removes an `<svg>` from HTML."""
        return "data:image/svg+xml," + quote(self.picture, safe=" =:/,;()")


def run_card(state: RunState, notes: Notes | None) -> CaseCard:
    if hides_a_person(state):  # or the paths would tell which member the person is
        state, notes = nameless(state), None
    run = Account(state, notes)
    evolution = evolution_of(state, run.reading, Borrowing({}, None))  # the picture shows no reused wording
    picture = paths_thumbnail(state, evolution, paths_description(state, run.reading, evolution))
    return CaseCard(concluded(run), gist(run), prompt_in_brief(state.start.prompt), picture)
