"""The first HTML of a run's page. It has the run's banner, to be read in the seconds that Streamlit takes to load."""

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from dashboard import services
from dashboard.elements import FILES, macros
from dashboard.streamlit_internals import page_with
from massgen_core.faults import contained
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cost import meter
from massgen_core.findings.run.gist import origin
from massgen_core.render.html.banner import banner_of, byline_of
from massgen_core.reports.typeface import font_faces
from massgen_core.store.readings import notes_on


def run_page(request: Request) -> HTMLResponse:
    """Serves Streamlit's page. An address with more than an id may be a replay, which must not begin with its end."""
    query = request.query_params.multi_items()
    opening = _opening(query[0][1]) if [name for name, _ in query] == ["id"] else ""
    return HTMLResponse(page_with(opening), headers={"cache-control": "no-store"})


@contained("drawing a run's banner ahead", lambda _: "")  # the page itself says what is wrong
def _opening(run_id: str) -> str:
    state = services.run(run_id)
    if not state.has_ended:
        return ""
    run = Account(state, notes_on(services.store(), run_id))
    styles = font_faces("/watch/typeface?file=") + FILES.text("base.css", "run.css", "reading.css", "opening.css")
    byline = byline_of(state, run.reading, replayed=False).text
    said = (origin(state), byline, meter(state))
    return str(macros("opening").opening(state, *said, banner_of(state, run.findings), Markup(styles)))
