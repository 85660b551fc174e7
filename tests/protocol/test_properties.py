"""Whatever the agents say, in whatever order, and whoever fails."""

import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.record import run_record
from massgen_core.findings.finding import plain
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol import orders
from massgen_core.protocol.labels import label
from massgen_core.protocol.reducer import apply, fold
from massgen_core.store.runs import Store
from massgen_core.transfer.portable import dump_portable, read_portable
from tests.support.table import FAULT, Table

ENDINGS = ["", "\n<position>7</position>", "\n<position>8</position><because>Answer A.</because>", "\n<position>Cut"]


@st.composite
def runs(draw):
    rounds = draw(st.integers(1, 4))
    table = Table(
        "abcde"[: draw(st.integers(1, 5))],
        seed=draw(st.integers(0, 99)),
        asks=draw(st.booleans()),
        backend=draw(st.sampled_from([None, None, {"type": "local", "model": "some/model"}])),
        protocol=draw(st.sampled_from(["vote", "vote", "debate", "majority"])),
        max_rounds=rounds,
        min_rounds=draw(st.integers(1, rounds)),
        ballot=draw(st.sampled_from(["compare", "compare", "score"])),
        max_new_answers_global=draw(st.sampled_from([None, None, 6])),
    )
    chance = draw(st.randoms(use_true_random=True))
    failing, stop_after = draw(st.sampled_from([0, 0.1, 0.5])), draw(st.none() | st.integers(0, 25))
    size = len(table.state.names)
    while due := table.due():
        assert table.state.spending.calls <= (rounds + 1) * size * (size + 3) + 2, "the run does not end"
        if table.state.spending.calls == stop_after:
            return table.stop(chance.choice(["stopped", "timed_out", "over_budget"]))
        ask = chance.choice(due)
        if chance.random() < failing:
            table.reply(ask, chance.choice([FAULT, "", "Hard to say."]))
        elif ask.purpose.startswith("ballot"):
            letter = label(chance.randrange(len(table.step.shown[ask.agent])))
            table.reply(
                ask, f"REASON: Answer {letter} is fine.\nVOTE: {letter}\nIMPROVE: {chance.choice(['yes', 'no'])}"
            )
        else:
            text = f"Here is idea number {chance.randrange(12)}."
            if table.state.start.asks_for_positions:
                text += chance.choice(ENDINGS)
            table.reply(ask, text, 5, yes_probability=chance.random(), hit_length_limit=chance.random() < failing)
    return table


@given(runs())
def test_a_run_ends_with_a_winner_exactly_when_someone_answered(table):
    record = run_record(table.state)
    assert record.status != "running"
    assert (record.winner is not None) == (record.final_answer is not None) == bool(record.answers)
    assert all(answer.text for answer in record.answers)
    assert (record.status == "failed") <= (not record.answers)


@given(runs())
def test_no_tag_is_in_a_stream_an_answer_or_another_agents_prompt(table):
    texts = [getattr(entry.event, "text", "") for entry in table.log]
    texts += [prompt for purpose in ("ballot", "score", "reason") for prompt in table.prompts(purpose)]
    assert not any("<position" in text or "<because" in text for text in texts)
    assert not any(answer.because for answer in table.state.answers if answer.version == 1)


@given(runs())
def test_the_winner_follows_from_the_counted_votes(table):
    record = run_record(table.state)
    counted = [vote for vote in record.votes if vote.counted]
    tally = Counter(vote.for_ for vote in counted)
    assert record.tally == tally
    assert len({vote.voter for vote in counted}) == len(counted)
    leaders = [agent for agent, votes in tally.items() if votes == max(tally.values())]
    if counted:
        assert record.winner in leaders
    if record.decided_by in ("unanimous", "majority", "plurality", "runoff"):
        assert leaders == [record.winner]
    if record.decided_by == "draw":
        assert len(leaders) != 1
    if record.decided_by == "unanimous":
        assert len(counted) == len({answer.agent for answer in record.answers}) == tally[record.winner]
    if record.decided_by != "fallback":
        latest = {answer.agent: answer.version for answer in record.answers}
        assert all(vote.version == latest[vote.for_] for vote in counted)
    assert not any(vote.runoff and vote.voter in vote.shown for vote in record.votes)


@settings(max_examples=50)
@given(runs())
def test_folding_the_stored_log_gives_the_live_state(table):
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        state = None
        for entry in table.log:
            state = apply(state, entry)
            store.append(state, entry)
        assert store.state("table") == table.state


@given(runs())
def test_whatever_is_exported_is_imported_as_it_was(table):
    assert read_portable(dump_portable(table.log).encode(), "run.json").entries == table.log


@settings(max_examples=60)
@given(runs())
def test_every_moment_can_be_told_and_traced(table):
    state = None
    for entry in table.log:
        state = fold([entry], state)
        assert plain(narrate(state)).endswith(".")
    assert len(trace_run(state).answers) == len(state.answers)


@given(st.integers(2, 64), st.integers())
def test_every_answer_is_shown_in_every_position_once(size, seed):
    agents = [f"agent{i}" for i in range(size)]
    shown = orders.rotations(seed, 1, agents)
    assert all(sorted(position) == sorted(agents) for position in zip(*shown.values(), strict=True))
    assert shown == orders.rotations(seed, 1, agents[::-1])
