"""What a card shows of text that was never finished, and of an agent that worked alone."""

from massgen_core import events as ev
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from tests.support.table import FAULT, Table


def half_write(table, agent, text, then=None):
    ask = next(ask for ask in table.due() if ask.agent == agent)
    table.record(ev.CallStarted(call=ask.call, messages=(), **vars(ask)))
    table.record(ev.TextStreamed(call=ask.call, text=text))
    if then:
        table.record(ev.CallFailed(call=ask.call, agent=agent, purpose=ask.purpose, failure=then, usage=ev.Usage()))
        table.due()
    return table


def parts_with(text, table):
    parts = RunView(LIGHT, charts=False).parts(table.state, replayed=False)
    return {name: part for name, part in parts.items() if text in str(part)}


def test_an_agent_that_dropped_out_keeps_its_half_written_answer_to_the_end():
    table = half_write(Table().say(a="One.", b="Two."), "c", "**Half** a", FAULT).vote(a="a", b="a").say(a="Done.")
    (card,) = parts_with("<strong>Half</strong> a", table).values()
    assert FAULT.message in card and "not a candidate" in card and 'data-shows="unfinished-0-1" tabindex' in card


def test_a_stopped_revision_stands_behind_the_version_that_counts():
    table = Table("ab", min_rounds=2).say(a="One.", b="Two.").vote(a="a", b="a")
    assert list(parts_with("Second thou", half_write(table, "b", "Second thou"))) == ["draft-1"]
    (card,) = parts_with("Second thou", table.stop()).values()
    assert 'data-shows="1" tabindex' in card and 'data-shows="unfinished-2-1" hidden' in card


def test_a_stopped_presentation_is_on_the_presenters_card():
    table = half_write(Table("ab").say(a="One.", b="Two.").vote(a="a", b="a"), "a", "To sum u").stop()
    assert "unfinished final answer" in parts_with("To sum u", table)["versions-0"]


def test_one_agent_alone_has_its_answer_once_and_its_card_says_how_it_ended():
    table = Table("a")
    table.reply(table.due()[0], "Herons wade.", unknown_ending="odd")
    assert list(parts_with("Herons", table.say())) == ["final"]
    assert "versions-0" in parts_with("Ended with “odd”", table)


def test_what_an_interruption_cut_off_stays_on_the_card_after_the_call_is_made_again():
    table = half_write(half_write(Table("ab").say(a="One."), "b", "First tr"), "b", "Second tr")
    (card,) = parts_with("First tr", table.say(b="Two.").vote(a="a", b="a").say(a="Done.")).values()
    assert "Second tr" in card and card.count(">unfinished answer<") == 2 and 'data-shows="1" tabindex' in card
