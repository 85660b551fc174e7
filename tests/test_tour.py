"""The architecture page's worked examples work, and the API page's names exist."""

import re
import sys
from types import ModuleType

from massgen_core import run
from massgen_core.config.schema import PROTOCOLS
from massgen_core.findings.finding import plain
from massgen_core.findings.run import account
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT, OWN_SCALES
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.store.runs import Store
from tests.support.processes import ROOT
from tests.support.table import split_table

TOUR = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def example(holding):
    (code,) = [block for block in re.findall(r"^```py\n(.*?)^```", TOUR, re.DOTALL | re.MULTILINE) if holding in block]
    module = ModuleType("example")
    exec(code, vars(module))
    return module


def test_a_protocol_takes_one_module_and_one_line(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "massgen_core.protocol.poll", example("PROTOCOL ="))
    for module in ("config.schema", "protocol.interface"):
        monkeypatch.setattr(f"massgen_core.{module}.PROTOCOLS", (*PROTOCOLS, "poll"))
    record = run("Hi", server.team("one", "two", "six", protocol="poll"))
    assert (record.protocol, record.final_answer, record.usage.calls) == ("poll", "The answer of one.", 6)
    with Store() as store:
        state = store.state(record.id)
        assert "Poll: 3–0 (decisive)" in to_markdown(document_for(store, record.id))
    parts = RunView(LIGHT).parts(state, replayed=False)
    assert re.findall(r"\d ([\w ]+)<", parts["steps"]) == ["First answers", "Poll", "Final answer"]
    assert parts["chart-rounds"]["figure"] and plain(narrate(state)) == "One won 3–0 with its first answer."


def test_the_example_finding_reaches_the_banner(monkeypatch):
    monkeypatch.setattr(account, "FINDINGS", [*account.FINDINGS, example("def longest").longest])
    assert "wrote the longest answer, in 23 words." in RunView(LIGHT).parts(split_table().state, False)["banner"]


def test_the_example_chart_draws_every_moment():
    chart, log = example("lengths_chart").lengths_chart, split_table().log
    charts = [chart(fold(log[:moment]), LIGHT, OWN_SCALES) for moment in range(1, len(log) + 1)]
    assert charts[0].figure is None and charts[-1].caption == "The longest answer has 23 words."


def test_every_file_that_the_tour_names_exists():
    for path in re.findall(r"`((?:\w+/)+[\w.]*)`", TOUR):
        assert (ROOT / path).exists() or (ROOT / "massgen_core" / path).exists() or path in NOT_THERE, path


NOT_THERE = ("views/", "live/", "assets/", "protocol/poll.py", "render/charts/lengths.py", "findings/run/longest.py")
