"""What all of a study's questions share is sent first and alike, marked for Claude's cache, and billed as cached."""

import json
import time

import pytest

import massgen_core
from massgen_core.models.internals import price_list
from tests.support import quiz
from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, Say

MODEL, CACHED = "claude-sonnet-5-5", 13_000
HANDBOOK = " ".join(f"rule{number}" for number in range(10_000))


@pytest.fixture
def handbook(tmp_path):
    (tmp_path / "handbook.txt").write_text(HANDBOOK)
    return tmp_path / "handbook.txt"


def claude(server, *ids):
    backend = {"type": "claude", "model": MODEL, "base_url": server.root, "api_key": "a-key-for-the-loopback"}
    return {"agents": [{"id": each, "backend": backend} for each in ids], "orchestrator": {"max_rounds": 1}}


def up_to_the_mark(seen):
    shared, _ = seen.body["messages"][0]["content"]
    assert shared["cache_control"] == {"type": "ephemeral"} and json.dumps(seen.body).count("cache_control") == 1
    return json.dumps([seen.body.get("system"), shared])


def test_forty_questions_pay_for_their_document_once(server, handbook):
    written = []

    def with_a_cache(seen):
        """As the provider does, it has a prefix only once a reply to it has begun."""
        kind = "cache_read_input_tokens" if up_to_the_mark(seen) in written else "cache_creation_input_tokens"
        time.sleep(0.5 * (not written))
        written.append(up_to_the_mark(seen))
        return Say(f"ANSWER: {quiz.number_of(seen) + 100}", more_usage={kind: CACHED})

    server.script = with_a_cache
    ahead = massgen_core.compare([claude(server, "a")], quiz.sums(40), attach=handbook, dry_run=True).estimate
    record = massgen_core.compare([claude(server, "a")], quiz.sums(40), attach=handbook, instruction="Be brief.")
    assert len(written) == 40 and len(set(written)) == 1 and HANDBOOK in written[0] and "Be brief." in written[0]
    price = price_list()[MODEL]
    own_usd = INPUT_TOKENS * price["input_cost_per_token"] + OUTPUT_TOKENS * price["output_cost_per_token"]
    shared_usd = CACHED * (price["cache_creation_input_token_cost"] + 39 * price["cache_read_input_token_cost"])
    assert record.known_cost_usd == pytest.approx(40 * own_usd + shared_usd)
    assert ahead.cost_usd[0] < ahead.cost_usd[1] / 3


def test_a_teams_votes_and_the_judge_share_theirs_too(server, handbook):
    server.script = lambda seen: seen.ballot("poem") if seen.purpose == "ballot" else "A poem. SCORE: 5"
    massgen_core.compare(
        [claude(server, "a", "b")],
        ["Praise a cat.", "Praise a dog."],
        attach=handbook,
        criterion="It rhymes",
        judge=claude(server, "j"),
    )
    assert {"answer", "ballot", "present"} <= {seen.purpose for seen in server.seen}
    assert len({up_to_the_mark(seen) for seen in server.seen}) == 2  # before answers, and before a vote on them


def test_a_long_instruction_alone_is_marked_and_a_short_prefix_or_a_single_run_is_not(server, handbook):
    massgen_core.compare([claude(server, "a")], quiz.sums(1), instruction=HANDBOOK)
    assert server.seen.pop().body["system"][-1]["cache_control"]
    massgen_core.compare([claude(server, "a")], quiz.sums(1), instruction="Be brief.")
    massgen_core.run("Why?", claude(server, "a"), files=[handbook])
    assert len(server.seen) == 2 and not any("cache_control" in json.dumps(seen.body) for seen in server.seen)


def test_a_provider_that_refuses_the_mark_is_asked_without_it(server, handbook):
    refusal = Say(status=400, error="cache_control: Extra inputs are not permitted")
    server.script = lambda seen: refusal if "cache_control" in json.dumps(seen.body) else quiz.takers(seen)
    record = massgen_core.compare([claude(server, "a")], quiz.sums(2), attach=handbook)
    assert record.mixes[0].failed == 0 and "rejected the mark for its cache" in " ".join(record.warnings)
