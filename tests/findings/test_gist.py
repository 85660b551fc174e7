"""The sentence on a recorded run's card."""

import pytest

from massgen_core import run
from massgen_core.findings.run.gist import gist
from massgen_core.store.runs import Store
from tests.support import scenes
from tests.support.loopback import agree
from tests.support.wire import Say

THREE = ("ash", "birch", "cedar")


def for_itself(seen):
    if seen.purpose == "ballot":
        own = f"of {seen.model}."
        return seen.ballot(own if any(own in text for text in seen.answers.values()) else "The answer")
    return agree(seen)


def all_revise(seen):
    return f"A wholly new text, which {seen.model} wrote." if seen.purpose == "revise" else agree(seen)


@pytest.mark.parametrize(
    ("script", "models", "settings", "sentence"),
    [
        (scenes.unanimous, THREE, {}, "Ash won the vote 3–0 with its first answer."),
        (
            scenes.split,
            THREE,
            {},
            "Cedar revised its answer, and Ash changed its vote. Birch won the vote 2–1 with its first answer.",
        ),
        (all_revise, THREE, {"min_rounds": 2}, "All three revised their answers. Ash won the vote 3–0."),
        (
            scenes.with_exceptions(all_revise, revise_cedar="The answer of cedar."),
            THREE,
            {"min_rounds": 2},
            "Two of three revised their answers. Ash won the vote 3–0.",
        ),
        (
            agree,
            THREE,
            {"protocol": "council", "chair": "cedar"},
            "They ranked each other's answers, and Ash's came first. Cedar wrote the final answer as chair.",
        ),
        (
            scenes.with_exceptions(present=Say(status=400)),
            THREE,
            {"protocol": "council"},
            "They ranked each other's answers, and Ash's came first.",
        ),
        (agree, ("ash",), {}, "Ash gave the only answer."),
        (lambda _: Say(status=400), THREE, {}, "Failed."),
    ],
)
def test_it_tells_what_the_events_show(server, script, models, settings, sentence):
    server.script = script
    record = run("Go.", server.team(*models, **settings))
    with Store() as store:
        assert gist(store.state(record.id)) == sentence


def test_a_draw_is_not_called_a_win(server):
    server.script = for_itself
    record = run("Go.", server.team("ash", "birch", max_rounds=1))
    with Store() as store:
        sentence = gist(store.state(record.id))
    assert sentence == f"It ended in a tie, and {record.winner.title()} was picked in a random draw."
