"""The server's patches, applied by the page's own script."""

import json
import random
from statistics import fmean

from massgen_core.analysis.replay import History
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.patches import changes
from massgen_core.render.html.run_parts import RunView
from tests.support.dashboard import import_module
from tests.support.table import crowded_table

RECEIVE = """(message) => {
  window.connection ??= new Connection({ update() {}, warn() {} });
  connection.receive(JSON.parse(message));
  return JSON.stringify(connection.parts);
}"""


def test_a_browser_ends_up_with_each_rendering_and_is_sent_a_small_part_of_it(page):
    history, view, sent, shares = History(), RunView(LIGHT), {}, []
    history.extend(crowded_table().log)
    import_module(page, "connection.js")
    for moment in [*range(1, len(history) + 1), *random.Random(1).sample(range(1, len(history)), 20)]:
        parts = view.parts(history.at(moment), replayed=False)
        message, sent = json.dumps(changes(sent, parts), separators=(",", ":")), parts
        assert json.loads(page.evaluate(RECEIVE, message)) == json.loads(json.dumps(parts))
        shares.append(len(message) / len(json.dumps(parts)))
    assert fmean(shares[len(history) // 2 : len(history)]) < 0.1
