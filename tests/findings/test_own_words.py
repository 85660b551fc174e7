"""What the findings and the cards say of a run in its agents' own lines and reasons."""

import re
from dataclasses import replace

import pytest
from markupsafe import Markup

from massgen_core import events as ev
from massgen_core.analysis.replay import History
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.gist import concluded
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.text.markdown import render
from tests.support import high_street
from tests.support.high_street import FINAL_LINE, FIRST, LINES, NEW_LINE, WHY_HELD, WHY_MOVED, tagged
from tests.support.random_runs import AGENTS
from tests.support.table import Table

REVISED = f"Ash revised its answer from “{LINES['ash']}” to “{NEW_LINE}”."


def said(state):
    return {kind: plain(finding.text) for kind, finding in Account(state).findings.items()}


def heads(state, card):
    """What the head of a card says of each version."""
    part = RunView(LIGHT).parts(state, replayed=False)[f"position-{card}"]
    return [Markup(head).striptags() for head in re.findall(r"(?s)<div.*?</div>", part)]


def test_with_no_analyst_it_quotes_each_agent_and_compares_no_positions():
    state = high_street.table().state
    found = said(state)
    assert found["conclusion"].startswith(f"The team's answer, in Ash's words: “{FINAL_LINE}”.")
    assert all(f"{agent.title()} began from “{line}”" in found["beginning"] for agent, line in LINES.items())
    assert found["changes"] == (
        f"{REVISED} Ash gave as its reason: “{WHY_MOVED[:-1]}”. "
        f"Cedar kept its answer, giving as its reason: “{WHY_HELD[:-1]}”."
    )
    assert not re.search("position|not known|unchanged", " ".join(found.values())) and "dissent" not in found
    assert concluded(Account(state)) == FINAL_LINE


def test_each_card_has_its_agents_line_its_earlier_one_and_its_reason():
    state = high_street.table().state
    assert [heads(state, card) for card in range(3)] == [
        [LINES["ash"], f"{NEW_LINE} was: {LINES['ash']} Its reason: “{WHY_MOVED}”"],
        [f"{LINES['birch']} not revised"],
        [f"{LINES['cedar']} kept its answer Its reason: “{WHY_HELD}”"],
    ]


def test_the_same_open_line_is_not_called_the_same_position():
    state = high_street.table(ash=tagged("Quite another text.", f"{LINES['ash']}.")).state
    assert said(state)["changes"].startswith(f"Ash revised its answer, and again said “{LINES['ash']}”.")
    assert heads(state, 0)[1] == f"{LINES['ash']}. revised, with the same line"


def test_a_revision_with_no_line_is_not_headed_by_the_earlier_one():
    state = high_street.table(ash="Quite another text.").state
    assert said(state)["changes"].startswith("Ash revised its answer; whether a position changed is not known.")
    assert '<div data-sums-up="1" hidden>' in RunView(LIGHT).parts(state, replayed=False)["position-0"]
    assert heads(state, 0) == [LINES["ash"]]


def test_the_reason_for_a_move_outlasts_a_later_revision_with_the_same_line():
    table = high_street.at_the_revision(max_rounds=3).say(**high_street.REVISIONS)
    table.vote(ash="ash", birch="ash", cedar="cedar", improve=["ash"])
    state = table.say(ash=tagged("Shorter.", NEW_LINE, "I only tidied it.")).stop().state
    assert said(state)["changes"].startswith(f"{REVISED} Ash gave as its reason: “{WHY_MOVED[:-1]}”.")
    assert heads(state, 0)[2].endswith(f"Its reason: “{WHY_MOVED}” On revising again: “I only tidied it.”")


def test_a_line_that_its_own_text_contradicts_gives_way_to_the_text():
    table = Table("ab", prompt="How many legs?", asks=True).say(a=tagged("ANSWER: 12", "14"), b="ANSWER: 8")
    state = table.vote(a="a", b="a").say(a=tagged("So.\nANSWER: 12", "14")).state
    assert said(state)["conclusion"].startswith("The team's answer: 12.") and heads(state, 0) == ["12"]


def test_the_banner_of_ten_agents_with_long_lines_stays_short():
    table = Table(AGENTS, asks=True, min_rounds=2)
    for text in ("First", "Second"):
        table.say(**{a: tagged(f"{text} {a * 3} {text * 2}.", f"{text} {a} says " * 20, "So " * 90) for a in AGENTS})
        table.vote(**dict.fromkeys(AGENTS, "ash"))
    banner = RunView(LIGHT).parts(table.say(ash=tagged("At last. " * 40, "The end")).state, replayed=False)["banner"]
    assert "All ten revised their answers." in banner and len(Markup(banner).striptags()) < 200


@pytest.mark.parametrize(
    "line", ["**a** <img src=x> $x^2$ [b](http://c.d) `e` &amp;", "# 1. Not a heading", "- a_b_ \\"]
)
def test_a_line_stays_text(line):
    table = Table("ab", asks=True).say(a=tagged(FIRST["ash"], line), b=FIRST["birch"]).vote(a="a", b="a")
    state = table.say(a=tagged(FIRST["cedar"], line)).state
    parts = RunView(LIGHT).parts(state, replayed=False)
    assert heads(state, 0) == [line] and line in Markup(parts["banner"]).striptags()
    assert "<img" not in parts["banner"] + parts["position-0"] + str(parts["chart-evolution"]["figure"]["data"])
    assert render(Account(state).findings["beginning"].quotations[0].text).striptags() == line


def test_an_earlier_moment_has_no_later_line_or_reason():
    log, history, view = high_street.table().log, History(), RunView(LIGHT)
    history.extend(log)
    for moment in range(1, len(log)):
        state = history.at(moment)
        shown = str(view.parts(state, replayed=True))
        assert (NEW_LINE in shown) == (WHY_MOVED in shown) == any(each.version == 2 for each in state.answers)
        assert (FINAL_LINE in shown) == bool(state.final)


def test_while_a_local_model_gives_its_line_its_card_keeps_the_text_and_says_what_it_is_doing():
    table = Table("ab", asks=True, backend={"type": "local", "model": "some/model"})
    table.reply(table.due()[0], FIRST["ash"])
    states = [table.state]
    ask = next(ask for ask in table.due() if ask.purpose == "position")
    table.record(ev.CallStarted(call=ask.call, messages=(), **vars(ask)))
    states.append(table.state)
    table.record(ev.CallFinished(call=ask.call, text="", position=LINES["ash"]))
    for state in [*states, table.state]:
        parts = RunView(LIGHT).parts(state, replayed=False)
        assert activity(state, "a").label == "Summing up"
        assert FIRST["ash"] in parts["draft-0"] and parts["position-0"] == ""
    killed = RunView(LIGHT).parts(replace(states[1], status="interrupted"), replayed=False)
    assert FIRST["ash"] in killed["versions-0"]
    table.due()
    assert heads(table.state, 0) == [LINES["ash"]]
