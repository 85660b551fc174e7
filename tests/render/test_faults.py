"""A fault in drawing one part of a run stays in that part."""

import json

import pytest

from massgen_core import events as ev
from massgen_core.analysis.replay import History
from massgen_core.logfile import log_path
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html import card_parts, reading_parts, run_parts
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.replay_frames import replay_frames
from massgen_core.text import markdown
from tests.support.table import Table, split_table

SAID = "MassGen Dashboard had a fault of its own while"


def broken(*_):
    raise ZeroDivisionError


def for_each_agent(*names):
    return {f"{name}-{index}" for name in names for index in range(3)}


@pytest.mark.parametrize(
    ("function", "spoiled"),
    [
        ("small_models", {"frame"}),
        ("Tracer", {"chart-evolution", "wording"}),
        ("authorship", {"wording"}),
        ("with_credits", {"final"}),
        ("banner_of", {"banner"}),
        ("run_findings", {"banner", "foot"}),
        ("idea_table", {"ideas"}),
        ("trajectories_of", for_each_agent("position")),
        ("byline_of", {"byline", "reading-cost", "reading-action", "reading-trouble"}),
        ("reading_of", set()),
        ("evolution_chart", {"chart-evolution"}),
        ("agreement_chart", {"chart-agreement"}),
        ("timeline_chart", {"chart-timeline"}),
        ("fairness", {"chart-fairness", "fairness", "vote-warnings"}),
        ("narrate", {"narration"}),
        ("story", {"story"}),
        ("unfinished", for_each_agent("versions")),
        ("remarks", for_each_agent("vote")),
        ("activity", for_each_agent("help")),
        ("draft", for_each_agent("draft")),
        ("preparation", {"notices"}),
    ],
)
def test_a_part_that_raises_says_so_and_leaves_the_others_whole(monkeypatch, function, spoiled):
    state = split_table().state
    whole = RunView(LIGHT).parts(state, replayed=False)
    (module,) = (each for each in (run_parts, card_parts, reading_parts) if hasattr(each, function))
    monkeypatch.setattr(module, function, broken)
    parts = RunView(LIGHT).parts(state, replayed=False)
    assert parts.keys() == whole.keys()
    assert {name for name, part in parts.items() if SAID in str(part)} == spoiled
    assert all(parts[name] in (whole[name], "") for name in parts.keys() - spoiled - {"notices"})
    assert [name for name, part in parts.items() if str(log_path()) in str(part)] == ["notices"]


def test_a_fault_is_logged_once_however_many_updates_meet_it(monkeypatch):
    monkeypatch.setattr(card_parts, "activity", broken)
    history, view = History(), RunView(LIGHT)
    for entry in split_table().log:
        history.extend([entry])
        assert SAID in view.parts(history.latest, replayed=False)["help-0"]
    assert log_path().read_text().count("ZeroDivisionError while") == 1


def test_answers_whose_markdown_fails_can_be_read_as_plain_text(monkeypatch):
    monkeypatch.setattr(markdown._MARKDOWN, "parse", broken)
    table = Table("ab").say(a="Unrendered <b>first</b>")
    (ask,) = table.due()
    table.record(ev.CallStarted(call=ask.call, agent="b", purpose="answer", messages=()))
    table.record(ev.TextStreamed(call=ask.call, text="Unrendered <i>half"))
    view = RunView(LIGHT)
    parts = view.parts(table.state, replayed=False)
    assert "Unrendered &lt;b&gt;first&lt;/b&gt;" in parts["versions-0"]
    assert "Unrendered &lt;i&gt;half" in parts["draft-1"]
    table.say(b="Unrendered second").vote(a="a", b="a").say(a="Unrendered <u>final")
    final = view.parts(table.state, replayed=False)["final"]
    assert SAID in final
    assert "Unrendered &lt;u&gt;final" in final
    assert "Reused wording" not in final


def test_an_exported_replay_tells_of_a_fault_without_the_path_of_the_log(monkeypatch):
    monkeypatch.setattr(run_parts, "narrate", broken)
    exported = json.dumps(replay_frames(split_table().log, 10))
    assert SAID in exported
    assert log_path().name not in exported
