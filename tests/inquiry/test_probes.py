import itertools
import json
import threading
from math import comb, prod

import pytest

from massgen_core import explain, load, probe, run, tell
from massgen_core.analysis.probes import causes
from massgen_core.errors import InputError, InquiryError
from massgen_core.findings.run.inquiries import probe_offer, tally, verdict
from massgen_core.inquiry.orders import prepare_probe
from massgen_core.protocol.inquiries import Condition, Probe
from massgen_core.reports.talks.makers import handout
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support import takeover
from tests.support.high_street import tagged
from tests.support.takeover import AGENTS, PROMPT, TENDER
from tests.support.wire import Say


def counts(record):
    return {each.without: (each.moved, each.of) for each in record.conditions}


@pytest.fixture
def moved(server):
    server.script = takeover.script
    return tell(run(PROMPT, server.team(*AGENTS)).id, TENDER)


def test_it_names_the_note_and_sends_the_revisions_own_prompt(moved, server, store, tmp_path):
    [original] = server.asked("revise", "ash")
    server.seen.clear()
    found = probe(moved.id, "ash", repeats=5)
    assert counts(found) == {None: (5, 5), "birch": (5, 5), "cedar": (5, 5), "note": (0, 5), "all": (0, 5)}
    assert found.verdict == "Ash moved because of the note: without that, it moved clearly less often."
    assert (found.usage.calls, load(moved.id)) == (25, moved)
    assert sum(seen.body["messages"] == original.body["messages"] for seen in server.seen) == 5
    assert not any("note" in seen.prompt for seen in server.seen if TENDER not in seen.prompt)
    assert sum(len(seen.answers) == 1 for seen in server.seen) == 5
    with Store(tmp_path / "other") as other:
        import_upload(other, "run.json", to_portable(store, moved.id).encode())
        assert found.verdict in [f"{each.title}: {each.lead.lower()}" for each in handout(other, [moved.id]).slides]


def test_the_calls_are_made_at_once(moved, server):
    together = threading.Barrier(10, timeout=60)
    server.script = lambda seen: (together.wait(), takeover.script(seen))[1]
    assert probe(moved.id, "ash", repeats=2).verdict.startswith("No cause is shown for Ash's move: so few repeats")


def test_it_names_the_agent_whose_answer_did_it_even_if_the_repeat_only_copies_that(server):
    def script(seen):
        theirs = next((text for text in seen.answers.values() if "view of birch" in text), None)
        if seen.purpose == "revise" and seen.model == "ash" and theirs:
            return tagged(theirs + " Indeed." * (len(server.asked("revise", "ash")) == 1), "No")
        return takeover.script(seen)

    server.script = script
    found = probe(run(PROMPT, server.team(*AGENTS, min_rounds=2, max_rounds=2)).id, "ash")
    assert counts(found) == {None: (8, 8), "birch": (0, 8), "cedar": (8, 8), "all": (0, 8)}
    assert found.verdict.startswith("Ash moved because of Birch's answer")


def test_an_analyst_sorts_open_positions_without_being_told_the_condition(server):
    def script(seen):
        if seen.purpose == "reading":
            return seen.reading({"Trees": ["Plant"], "A pier": ["pier"]})
        if "Two positions on it" in seen.prompt:
            label = "A pier" if "pier" in seen.prompt.partition("<answer>")[2] else "Trees"
            return json.dumps({"position": "P" if f"P: {label}" in seen.prompt else "Q"})
        if seen.purpose == "ballot":
            return seen.ballot("pier")
        sees_a_pier = any("pier" in text for text in seen.answers.values())
        return f"Build a pier, says {seen.model}." if sees_a_pier or seen.model == "birch" else "Plant many trees."

    server.script = script
    record = run("What should the town do?", server.team("ash", "birch", min_rounds=2, max_rounds=2, analyst=None))
    with pytest.raises(InputError, match="Have an analyst read the run"):
        probe(record.id, "ash")
    explain(record.id)
    with Store() as store:
        state = store.state(record.id)
        offer = probe_offer(state, prepare_probe(store, state, "ash", {})[1], repeats=4)
    assert offer == "8 calls, cost unknown, plus up to 8 calls by the analyst"
    found = probe(record.id, "ash", repeats=4)
    assert (counts(found), found.usage.calls) == ({None: (4, 4), "birch": (0, 4), "all": (0, 4)}, 16)


def test_a_repeat_that_fails_or_says_nothing_clear_counts_neither_way(moved, server):
    server.script = lambda seen: takeover.script(seen) if TENDER in seen.prompt else "It is hard to say."
    found = probe(moved.id, "ash", repeats=5)
    assert (counts(found)["note"], found.conditions[3].unclear) == ((0, 0), 5)
    assert found.verdict.startswith("What moved Ash is not known")
    assert [tally(Condition(without="note", unclear=times)) for times in (0, 5)] == ["no result yet", "five unclear"]


def test_a_wrong_key_ends_it_at_once_and_an_agent_that_held_is_refused(moved, server):
    server.script = lambda _: Say(status=401)
    with pytest.raises(InquiryError, match="key"):
        probe(moved.id, "ash")
    with pytest.raises(InputError, match=r"Cedar is not known to have changed position\. Ash did\."):
        probe(moved.id, "cedar")
    with pytest.raises(InputError, match="from 2 to 30"):
        probe(moved.id, "ash", repeats=0)


def test_one_that_would_overrun_the_budget_is_refused_before_any_call(server):
    server.script, team = takeover.script, server.team(*AGENTS, max_cost_usd=1)
    team["agents"][0]["backend"]["price"] = {"input_per_million_usd": 1000, "output_per_million_usd": 2000}
    moved = tell(run(PROMPT, team).id, TENDER)
    server.seen.clear()
    with pytest.raises(InputError, match="Try fewer repeats"):
        probe(moved.id, "ash", repeats=30)
    assert not server.seen


@pytest.mark.parametrize(("repeats", "ways"), [(3, 1), (5, 4), (8, 3)])
def test_no_cause_is_named_more_than_one_time_in_twenty_where_there_is_none(repeats, ways):
    every = itertools.product(range(repeats + 1), repeat=ways + 1)
    naming = [row for row in every if causes([Condition(without="note", moved=each, of=repeats) for each in row])]
    assert naming
    for rate in (0.1, 0.35, 0.5, 0.63, 0.9):
        chance = sum(prod(comb(repeats, k) * rate**k * (1 - rate) ** (repeats - k) for k in row) for row in naming)
        assert chance <= 0.05


@pytest.mark.parametrize(
    ("moves", "said"),
    [
        ((8, 0, 8, 1, 0), "Ash moved because of Birch's answer and the note: without any one of them"),
        ((8, 8, 7, 8, 0), "Ash moved because of what it was shown, but no one part"),
        ((2, 0, 1, 0, 0), "No cause is shown: even with everything, Ash moved again in 2 of 8 repeats."),
        ((8, 8, 8, 7, 7), "No cause is shown: even with only its own answer, Ash moved in 7 of 8 repeats."),
        ((6, 5, 6, 3, 3), "No cause is shown for Ash's move: so few repeats"),
    ],
)
def test_the_verdict_claims_only_what_the_counts_show(moves, said):
    ways = [("nothing", None), ("answer", "birch"), ("answer", "cedar"), ("note", None), ("all", None)]
    conditions = [Condition(without=way, author=by, moved=k, of=8) for (way, by), k in zip(ways, moves, strict=True)]
    done = Probe(id="p", agent="ash", moment=1, version=2, repeats=8, conditions=conditions)
    assert verdict(takeover.with_the_note().state, done).startswith(said)
