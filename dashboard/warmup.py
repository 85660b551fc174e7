"""Gets the dashboard ready in the background, in the order in which its parts are needed."""

import gc
import time
from importlib import import_module

from dashboard import services
from dashboard.elements import FILES
from dashboard.navigation import FIRST_PAGE_SHOWN
from massgen_core.faults import contained
from massgen_core.render.html.templates import SHARED

_FIRST_PAGE_S = 4
_DRAWING_S = 1.5
_ENGINE_S = 8


@contained("getting ready", lambda _: None)  # a page that needs the rest loads it
def warm_up() -> None:
    """Loads the first page, then the engine, and then the rest, since the engine takes a whole core to start."""
    import_module("dashboard.views.new_run.page").warm_up()
    import_module("dashboard.live.opening")
    FIRST_PAGE_SHOWN.wait(_FIRST_PAGE_S)
    time.sleep(_DRAWING_S)
    services.ENGINE.start()
    import_module("dashboard.views.run.page")
    SHARED.compile()
    FILES.compile()
    time.sleep(_ENGINE_S)
    import_module("massgen_core.reports.case_study")
    import_module("dashboard.live.talk_page")
    import_module("scipy.stats")
    gc.freeze()  # or each full collection would go through all that code again, and stall live text
    gc.set_threshold(20_000)  # reading a long run makes a great many objects, and no cycles
