"""What a reading puts on the run page, and what it keeps back."""

import json
import re

import pytest
from markupsafe import Markup

from dashboard import services
from dashboard.live.followers import Follower
from massgen_core.analysis.notes import FINAL, Note, Notes, Point
from massgen_core.analysis.replay import History
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html import reading_parts
from massgen_core.render.html.run_parts import RunView
from massgen_core.store.readings import StoredReading, add_with_notes
from massgen_core.store.runs import Store
from tests.support import bakery
from tests.support.table import FAULT, Table, split_table

STATE = bakery.table().state
NOTES = bakery.notes(STATE)


def parts_of(state=STATE, notes=NOTES, replayed=False):
    return RunView(LIGHT).parts(state, replayed, notes=notes)


def said(part):
    return Markup(part).striptags()


def head_of(parts, card):
    """What the head of a card shows at first."""
    return said(re.sub(r"(?s)<div[^>]* hidden>.*?</div>", "", parts[f"position-{card}"]))


def test_the_banner_says_what_was_decided_who_changed_who_held_out_and_what_was_added():
    banner = said(parts_of()["banner"])
    assert banner.startswith("The team's answer, in Birch's words. Sell wholesale to the cafés nearby.")
    for words in (
        "three different positions",
        "Ash came round",
        "Cedar held out",
        "Birch won 2–1",
        "“Leases bind” (from Cedar)",
    ):
        assert words in banner


def test_a_card_with_no_own_line_quotes_its_own_sentence_and_never_a_label():
    assert [head_of(parts_of(), card) for card in range(3)] == [
        "“Sell wholesale after all.” was: “Open a second shop.”",
        "“Sell wholesale.” not revised",
        "“Stay as you are.” not revised",
    ]


def test_a_position_above_a_revision_that_is_being_written_says_that_it_is_the_earlier_one():
    table = Table(bakery.FIRST).say(**bakery.FIRST).vote(ash="ash", birch="birch", cedar="birch", improve=["ash"])
    assert said(parts_of(table.state)["position-0"]) == "“Open a second shop.” before this revision"


def test_every_mark_opens_the_agents_own_sentence_and_kept_ideas_come_first():
    ideas = parts_of()["ideas"]
    marks = re.findall(r'data-opens="([^"]+)" aria-expanded="false"\s+aria-label="([^"]+)"', ideas)
    opened = dict(re.findall(r'<tr data-opened="([^"]+)" hidden>(.*?)</tr>', ideas, re.DOTALL))
    assert [(label, said(opened[key])) for key, label in marks] == [
        ("Ash took up: Idle ovens", "Ash, version 2: Your ovens are cold after noon."),
        ("Birch raised: Idle ovens", "Birch, first answer: The ovens stand idle every afternoon."),
        ("✓ kept: Idle ovens", "Birch, in the final answer: The ovens have hours to spare."),
        ("Cedar raised: Leases bind", "Cedar, first answer: A lease is hard to leave."),
        ("✓ kept: Leases bind", "Birch, in the final answer: You sign no lease that you could regret."),
        ("only in the final answer: A van", f"Birch, in the final answer: {bakery.FINAL.splitlines()[-1]}"),
        ("Ash raised: A shopfront advertises", "Ash, first answer: A shopfront advertises the brand."),
    ]


def test_each_credit_stands_before_its_own_sentence():
    credits = re.findall(
        r'<button class="mg-credit.*?>(.*?)</button><span data-passage.*?>(.{12})', parts_of()["final"], re.S
    )
    assert [(said(credit), words) for credit, words in credits] == [
        ("From Birch", "The ovens ha"),
        ("From Cedar", "You sign no "),
        ("Only the presenter wrote this", "Buy a van be"),
    ]


@pytest.mark.parametrize(
    ("final", "sentence", "before"),
    [
        ("| Why |\n|---|\n| Idle ovens |", "| Idle ovens |", "<table"),
        ("```\nidle = ovens\n```", "idle = ovens", "<pre"),
        ("[Idle ovens](https://example.org) abound.", "[Idle ovens](https://example.org) abound.", "<p"),
        ("Hence:\n\n$$x = 2$$\n\nThat is all.", "$$x = 2$$", "<span data-passage"),
    ],
)
def test_a_credit_leaves_a_table_code_a_link_and_a_formula_whole(final, sentence, before):
    state = Table("ab").say(a="Idle ovens.", b="No.").vote(a="a", b="a").say(a=final).state
    start = final.index(sentence)
    noted = (
        Note(agent="a", version=1, points=[Point(idea=0, stance="for", span=(0, 11))]),
        Note(agent="a", version=FINAL, points=[Point(idea=0, stance="for", span=(start, start + len(sentence)))]),
    )
    assert f"</button>{before}" in parts_of(state, NOTES.model_copy(update={"notes": noted}))["final"]


def test_an_analysts_words_stay_text():
    tag = "<img src=x>"
    notes = bakery.notes(STATE, analyst=tag, trouble=tag, positions=(tag, f"{tag}1", "z"), ideas=(tag,) * 4)
    parts = parts_of(notes=notes)
    chart = parts.pop("chart-evolution")
    assert "<img" not in str(parts) and "<img" not in json.dumps(chart["figure"])
    assert len(set(re.findall(r'data-opens="(idea-\w+-\d)', parts["ideas"]))) == 4


@pytest.mark.parametrize(
    ("status", "byline", "action"),
    [
        ("waiting", "The analyst, wise-owl, is about to read the answers.", "Stop reading"),
        ("reading", "The analyst, wise-owl, is reading: 3 of 5 answers so far.", "Stop reading"),
        ("stopped", "The analyst, wise-owl, was stopped after 3 of 5 answers.", "Read again"),
        ("interrupted", "The analyst, wise-owl, was interrupted after 3 of 5 answers.", "Read again"),
        ("failed", "The analyst, wise-owl, read 3 of 5 answers.", "Read again"),
    ],
)
def test_an_unfinished_reading_says_so_and_claims_no_fate(status, byline, action):
    parts = parts_of(notes=bakery.notes(STATE, status=status, notes=NOTES.notes[:3]))
    assert (said(parts["byline"]), said(parts["reading-action"])) == (byline, f"{action} Correct…")
    assert parts["reading-cost"] == "Reading: 3 calls · $0.004"
    assert ("The reading failed." in parts["reading-trouble"]) == (status == "failed")
    assert not re.search("not known|kept|left out", parts["ideas"])
    assert head_of(parts, 0) == ""
    assert "Sell wholesale to the cafés" in parts["banner"] and "mg-credit" not in parts["final"]


def test_without_a_reading_the_page_offers_one_and_claims_nothing():
    parts = parts_of(split_table().state, None)
    assert "analyst" in parts["byline"] and said(parts["reading-action"]).startswith("Read this run")
    assert "Something tapped back." in parts["banner"] and "analyst" not in parts["banner"]
    assert said(parts["ideas"] + parts["position-0"]) == "" and parts["chart-evolution"]["figure"]


def test_a_team_with_no_capable_analyst_is_no_failure_and_says_what_the_rules_know():
    table = Table("ab", prompt="What is 17 * 23?", max_rounds=1).say(a="391", b="381").vote(a="a", b="a").say(a="391")
    parts = parts_of(table.state, Notes(analyst="small", status="declined", trouble="It cannot read a sum."))
    assert "It cannot" not in parts["byline"] and not said(parts["reading-trouble"])
    assert said(parts["reading-action"]).startswith("Read this run")
    assert "A's first answer stood, word for word." in said(parts["banner"])


def test_the_author_of_a_fallback_is_not_called_the_winner():
    table = Table("ab", prompt="What is 17 * 23?").say(a="391", b="381").stop("failed")
    banner = said(parts_of(table.state, None)["banner"])
    assert "there is no winner" in banner and "The winner" not in banner


def tied(a, b):
    table = Table("ab", prompt="What is 17 * 23?", max_rounds=1).say(a=a, b=b).vote(a="a", b="b")
    winner = table.state.winner.agent
    return table.say(**{winner: table.state.standing[winner].text})


@pytest.mark.parametrize(
    ("table", "opening"),
    [
        (lambda: tied("The answer is 391.", "The answer is 381."), "No clear winner; the final answer: 3"),
        (lambda: tied("The answer is 391.", "So the answer is 391."), "The team's answer"),
        (lambda: Table("ab").say(a=FAULT, b=FAULT), "No final answer. No agent gave an answer"),
        (
            lambda: Table("ab").say(a="Herons.").stop(),
            "A fallback, not the team's choice: Herons The run was stopped",
        ),
        (
            lambda: Table("a").say(a="Herons wait."),
            "One agent's answer, in A's words. A answered alone, so there was no vote.",
        ),
    ],
)
def test_the_banner_does_not_pass_off_a_draw_or_a_fallback_as_the_teams_answer(table, opening):
    assert said(parts_of(table().state, None)["banner"]).startswith(opening)


def test_a_replay_shows_at_each_moment_only_what_could_have_been_read_by_then():
    log, history, view = bakery.table().log, History(), RunView(LIGHT)
    history.extend(log)
    for moment in range(1, len(log)):
        state = history.at(moment)
        parts = view.parts(state, True, notes=NOTES)
        assert parts == parts_of(fold(log[:moment]), bakery.notes(state), True)
        assert said(parts["banner"] + parts["reading-cost"] + parts["reading-action"]) == ""
        if state.final is None:
            assert not re.search("A van|✓ kept|left out|came round|held out", str(parts))
            assert not re.search("'rect'|<b>Wholesale|★", str(parts["chart-evolution"]))


def test_the_reading_is_worked_out_again_only_for_an_answer_a_decision_or_new_notes(monkeypatch):
    worked_out = []
    real = reading_parts.reading_of
    monkeypatch.setattr(reading_parts, "reading_of", lambda *given: worked_out.append(1) or real(*given))
    table, view, history = Table("ab"), RunView(LIGHT), History()
    table.reply(table.due()[0], "Word after word. " * 30, streamed_by=3)
    for entry in table.log:
        history.extend([entry])
        view.parts(history.latest, False, notes=NOTES)
    assert len(table.log) > 100 and len(worked_out) == 2
    view.parts(history.latest, False, notes=bakery.notes(STATE, status="failed"))
    assert len(worked_out) == 3


@pytest.fixture
def store(monkeypatch):
    with Store() as opened:
        monkeypatch.setattr(services, "store", lambda: opened)
        yield opened


def test_notes_that_come_after_the_runs_end_reach_the_page(store):
    store.add(bakery.table().log)
    run = Follower("table")
    assert "came round" not in run.view(LIGHT, None, False, run.new_view(LIGHT))["banner"]
    StoredReading(store, "table").keep(NOTES)
    run.now(afresh=True)
    assert "came round" in run.view(LIGHT, None, False, run.new_view(LIGHT))["banner"]


def test_hidden_names_hide_the_analyst_too_until_the_end(store):
    log = bakery.table().log
    add_with_notes(store, log, bakery.notes(STATE, trouble="wise-owl did not finish."))
    run = Follower("table")
    for moment in range(1, len(log)):
        parts = run.view(LIGHT, moment, True, run.new_view(LIGHT))
        assert not re.search(r"wise-owl|\b(?:Ash|Birch|Cedar)\b", str(parts))
    assert "wise-owl" in run.view(LIGHT, None, True, run.new_view(LIGHT))["byline"]
