"""Whenever people pause, send notes or take their turns, under every protocol."""

from hypothesis import given, settings
from hypothesis import strategies as st

from massgen_core import events as ev
from massgen_core.analysis.record import run_record
from massgen_core.analysis.replay import disguised, hides_a_person
from massgen_core.config.schema import PROTOCOLS
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol import inbox
from massgen_core.protocol.interview import interview_start
from massgen_core.protocol.labels import first_labels
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.rules import next_move
from massgen_core.protocol.seat import Reply, open_seats
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.transfer.portable import dump_portable, read_portable
from tests.support.table import FAULT, Table


def reply_of(table, ask, chance):
    letters = first_labels(len(table.step.shown[ask.agent]))
    chance.shuffle(letters)
    if ask.purpose.startswith("ballot"):
        return f"REASON: Fine.\nVOTE: {letters[0]}\nRANK: {', '.join(letters)}\nIMPROVE: {chance.choice(['yes', 'no'])}"
    return f"Idea {chance.randrange(9)}.\n<position>{chance.choice('78')}</position>"


def persons_reply(seat, chance):
    letters = chance.sample(list(seat.answers), len(seat.answers))
    labels = letters if seat.step.is_ranking else letters[:1]
    return Reply(f"Idea {chance.randrange(9)}.", "7", "Mine.", labels, chance.random() < 0.5, chance.random() < 0.2)


@st.composite
def runs(draw):
    """Plays a run as the runner does. The table has the `items` that were posted, some of them twice."""
    agents = "abcd"[: draw(st.integers(1, 4))]
    table = Table(
        agents,
        "What is 3 + 4?",
        seed=draw(st.integers(0, 99)),
        asks=True,
        person=draw(st.sampled_from(["", "", "b"])),
        protocol=draw(st.sampled_from(PROTOCOLS)),
        max_rounds=draw(st.integers(1, 3)),
        step_by_step=draw(st.booleans()),
    )
    chance, failing, posted = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([0, 0.2])), {}
    while table.state.status == "running":
        assert len(table.log) < 900, "the run does not end"
        state = table.state
        if not state.winner and chance.random() < 0.1:
            number = chance.randrange(3)
            to = [None, "a", agents[-1]][number]
            posted.setdefault(number, ev.NoteGiven(id=str(number), text=f"Secret {number}.", to=to))
        if not state.winner and not state.pause and chance.random() < 0.03:
            posted.setdefault((request := inbox.pause_request(state)).id, request)
        for seat in open_seats(state, list(posted.values())):
            if chance.random() < 0.3:
                turn = inbox.PersonsTurn(step=seat.step.index, outcome=seat.outcome(persons_reply(seat, chance)))
                posted[turn.id] = turn
        if event := inbox.intake(state, list(posted.values())):
            table.record(event)
        elif state.pause:
            table.record(ev.RunResumed(step_by_step=chance.choice([None, None, True, False])))
        elif not isinstance(move := next_move(state), list):
            table.record(move)
        else:
            ask = chance.choice(move)
            table.reply(ask, FAULT if chance.random() < failing else reply_of(table, ask, chance))
    table.items = list(posted.values())
    return table


@given(runs())
def test_each_note_enters_once_between_steps_and_reaches_only_those_it_is_for(table):
    state = table.state
    assert sorted(each.given.id for each in state.notes) == sorted(
        item.id for item in table.items if isinstance(item, ev.NoteGiven)
    )
    for note in state.notes:
        for step in state.steps:
            for call in step.calls.values():
                assert (note.given.text in call.messages[-1].content) == note.has_reached(call.agent, step.index)


@given(runs())
def test_those_who_get_a_note_write_again_and_no_vote_from_before_it_counts(table):
    state = table.state
    for note in (each for each in state.notes if 0 < each.step < len(state.steps)):
        step = state.steps[note.step]
        if writers := {agent for agent in step.standing if note.has_reached(agent, note.step)}:
            assert step.after_note
            assert writers <= step.shown.keys()
            assert state.counted_step is None or state.counted_step.index > step.index


@given(runs())
def test_nothing_is_called_while_paused_or_for_a_person_and_the_run_ends(table):
    state = None
    for entry in table.log:
        if state and state.pause:
            assert isinstance(entry.event, ev.RunResumed | ev.NoteGiven | ev.Outcome)
        state = fold([entry], state)
    people = {agent.id for agent in state.team.agents if agent.is_person}
    assert not any(call.agent in people for step in state.steps for call in step.calls.values())
    assert run_record(state).status == ("completed" if state.answers else "failed")


@settings(max_examples=60)
@given(runs())
def test_it_travels_whole_and_every_agent_can_be_interviewed(table):
    assert read_portable(dump_portable(table.log).encode(), "run.json").entries == table.log
    for agent in (each for each in table.state.team.agents if each.id in table.state.standing and not each.is_person):
        start = interview_start(table.state, agent.id, "Why?")
        heard = " ".join(each.prompt for each in start.history)
        assert not any(note.given.text in heard for note in table.state.notes if note.given.to not in (None, agent.id))
        assert all(
            answer.text in " ".join(each.answer for each in start.history)
            for answer in table.state.answers
            if answer.agent == agent.id
        )


@settings(max_examples=25)
@given(runs())
def test_every_moment_can_be_shown_and_none_gives_the_person_away(table):
    state, view = None, RunView(LIGHT, details=False)
    for entry in table.log:
        state = fold([entry], state)
        shown = disguised(state) if hides_a_person(state) else state
        assert plain(narrate(shown)).endswith(".")
        parts = view.parts(shown, replayed=False)
        assert not view.notice
        if hides_a_person(state) and state.steps and state.steps[-1].waiting_for and not state.presenter:
            assert not shown.steps[-1].outcomes
            places = [place for place, agent in enumerate(shown.names) if agent in state.steps[-1].shown]
            assert len({parts[f"badge-{place}"] + parts[f"draft-{place}"] for place in places}) == 1
    assert all(plain(found.headline).endswith((".", "?")) for found in Account(state).findings.values())
