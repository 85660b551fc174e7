"""Ballots that a model writes as JSON."""

import json

import pytest

from massgen_core.protocol.ballot import read_ballot, read_ranking, read_reason, read_yes_or_no
from tests.support.table import Table

REASON = 'B is "clear", and\nA says VOTE: A, RANK: A, B, C.'


def spellings(data):
    indented = json.dumps(data, indent=2)
    return [
        json.dumps(data),
        indented,
        f"Here it is:\n```json\n{indented}\n```\nI hope that helps.",
        indented.removesuffix("\n}") + ",\n}",
        json.dumps({"ballot": {key.upper(): value for key, value in reversed(data.items())}}),
    ]


@pytest.mark.parametrize(
    "ranking",
    [
        ["B", "C", "A"],
        ["Answer B", "Answer C", "Answer A"],
        "B > C > A",
        {"1": "B", "2": "C", "3": "A"},
        {"A": 3, "B": 1, "C": 2},
        [{"label": "A", "rank": 3}, {"label": "B", "rank": 1}, {"label": "C", "rank": 2}],
    ],
    ids=str,
)
def test_a_ranking(ranking):
    for reply in spellings({"reason": REASON, "ranking": ranking}):
        ballot = read_ranking(reply, "ABC")
        assert (ballot.order, ballot.reason) == ((1, 2, 0), " ".join(REASON.split()))
    if isinstance(ranking, list):
        assert read_ranking(json.dumps(ranking), "ABC").order == (1, 2, 0)


def test_json_that_breaks_off_after_the_ranking_keeps_its_reason():
    assert read_ranking('{\n "reason": "Clear.",\n "rank": ["B", "A"]', "AB").reason == "Clear."


@pytest.mark.parametrize("ranking", [["B", "C"], ["B", ["C", "A"]], {"A": 1, "B": 1, "C": 2}, None, []], ids=str)
def test_a_partial_or_tied_ranking_is_not_completed(ranking):
    assert {read_ranking(reply, "ABC") for reply in spellings({"rank": ranking})} == {None}


@pytest.mark.parametrize("vote", ["B", "b", "Answer B", ["B"], {"label": "B"}], ids=str)
def test_a_vote(vote):
    for reply in spellings({"vote": vote, "improve": True, "reasoning": REASON}):
        ballot = read_ballot(reply, "ABC")
        assert (ballot.position, ballot.improve, ballot.reason) == (1, True, " ".join(REASON.split()))


def test_json_that_a_ballot_only_quotes_does_not_count():
    assert read_ballot('REASON: A ends with {"vote": "A"}.\nVOTE: B', "AB").position == 1
    assert read_ballot('{"vote": ["A", "B"]}', "AB") is None


def test_a_score_ballot():
    replies = ['{"answer": "Yes"}', '```json\n{"correct": false, "why": "No sum."}\n```', '{"a": true, "b": false}']
    assert list(map(read_yes_or_no, replies)) == [True, False, None]
    assert read_reason('{"reason": "It is short."}') == read_reason("It is short.") == "It is short."


def test_a_council_counts_them_without_asking_again():
    reply = json.dumps({"reason": "Half an emoji: \ud83c", "rank": ["B", "A"]}, indent=1)
    table = Table(protocol="council").answer().say(a=reply, b=reply, c=reply)
    votes = table.state.steps[1].votes
    assert [len(vote.ranking) for vote in votes] == [2, 2, 2] and votes[0].model_dump_json()


@pytest.mark.parametrize("piece", ['{"a":', "{a:[", '{"', "{'vote': 'B", "{ /*"])
def test_a_reply_that_runs_away_is_no_ranking(piece):
    assert read_ranking(piece * 20_000, "ABC") is None
