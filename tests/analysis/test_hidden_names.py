"""While the names are hidden, an agent's own line or reason does not give one away."""

import re
from html import unescape

import pytest

from massgen_core.analysis.corrections import Marked, Renamed, Target
from massgen_core.analysis.record import run_record
from massgen_core.analysis.replay import History, disguised, nameless
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import run_talk
from massgen_core.reports.talks.slides import Audience
from tests.support import bakery, market
from tests.support.table import Table

NAMES = re.compile("Ash|Birch|Cedar|model-", re.IGNORECASE)


def boastful():
    lines = {key: f"Ash and Birch say: {line}" for key, line in market.LINES.items()}
    return market.table(lines, "Birch's answer beat model-2.", "我是Cedar，所以不改。")


def test_no_moment_of_the_page_or_the_talk_has_a_name_before_the_end():
    history = History()
    history.extend(boastful().log)
    view, told = RunView(LIGHT), ""
    for state in map(history.at, range(1, len(history) + 1)):
        slides = run_talk(state, None, Audience(has_phones=True, is_blind=True)).slides
        shown = [slide for slide in slides if slide.key != "names"]
        told = "".join(slide_html(each) + each.notes + "".join(w.markdown for w in each.wholes) for each in shown)
        assert not NAMES.search(told)
        if state.status == "running":
            assert not re.search("Ash|Birch|Cedar|model-", str(view.parts(disguised(state), replayed=True)))
    assert "(name hidden) and (name hidden) say: Food stalls below" in told
    assert disguised(history.latest).final_position.startswith("Ash and Birch say")


def test_a_name_in_a_correction_is_hidden_too():
    state = bakery.table().state
    renamed = Renamed(id="1", target=Target(kind="position", label="Wholesale"), label="Birch's plan")
    added = Target(kind="idea", label="Ash's hunch", added_as="2")
    marked = Marked(id="2", target=added, answer=("ash", 1), stance="for", span=(0, 19))
    *slides, _ = run_talk(state, bakery.notes(state, corrections=(renamed, marked)), Audience(is_blind=True)).slides
    told = unescape("".join(slide_html(slide) + slide.notes for slide in slides))
    assert "(name hidden)'s plan" in told and "(name hidden)'s hunch" in told and not NAMES.search(told)


def test_a_reason_still_says_whose_answer_it_means():
    state = nameless(boastful().state)
    assert run_record(state).answers[-1].because == f"{state.names['birch']}'s answer beat (name hidden)."


@pytest.mark.parametrize(
    ("prompt", "line", "shown"),
    [
        ("Rent or buy?", "As Claude, I would rent", "As (name hidden), I would rent"),
        ("Rent or buy?", "CLAUDE 4.5 would rent.", "(name hidden) would rent."),
        ("Rent or buy?", "A claude-opus-4 view", "A (name hidden) view"),
        ("Is Claude or Pilot better?", "Claude", "Claude"),
        ("Rent or buy?", "A flat by the ash tree, like Ashley's", "A flat by the ash tree, like Ashley's"),
        ("Which wood burns best, Ash or oak?", "Ash", "Ash"),
    ],
)
def test_a_models_family_is_hidden_but_not_a_word_or_the_subject(prompt, line, shown):
    table = Table(["ash", "a"], prompt, backend={"model": "anthropic/claude-opus-4"}, asks=True)
    table.say(ash=f"So.\n<position>{line}</position>", a="Well.").vote(ash="ash", reason=line)
    record = run_record(nameless(table.state))
    assert record.answers[0].position == shown and ("hidden" in record.votes[0].reason) == (line != shown)


def test_a_finished_step_is_not_worked_through_again():
    state = boastful().state
    assert all(one is other for one, other in zip(nameless(state).steps, nameless(state).steps, strict=True))
