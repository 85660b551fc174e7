import pytest

from massgen_core.findings.finding import plain
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.reducer import fold
from tests.support.table import FAULT, Table


def tied():
    return Table().answer().vote(a="a", b="b", c="c")


STORIES = {
    "A answered alone, so there was no vote.": lambda: Table("a").answer(),
    "A gave the only answer, so there was no vote. B dropped out.": lambda: Table("ab").say(a="One.", b=FAULT),
    "No agent gave an answer, so there is no winner.": lambda: Table("a").say(a=FAULT),
    "A led the first vote 2–1. Now C is revising its answer, with the others in view.": lambda: (
        Table().answer().vote(a="a", b="a", c="c", improve="c")
    ),
    "A won 2–1 after revising its answer. C changed its vote; B kept voting for itself.": lambda: (
        Table().answer().vote(a="a", b="b", c="b", improve="a").answer().vote(a="a", b="b", c="a").answer()
    ),
    "A, B and C tied. In the run-off, nobody may vote for their own answer.": tied,
    "B won the run-off 2–1 with its first answer.": lambda: tied().vote(a="b", b="c", c="b").answer(),
    "The run-off was tied 1–1–1, so {winner} was picked in a random draw.": lambda: (
        tied().vote(a="b", b="c", c="a").answer()
    ),
    "The vote was tied 1–1–1 and nobody could vote in the run-off, so {winner} was picked in a random draw.": lambda: (
        tied().say(a=FAULT, b=FAULT, c=FAULT).answer()
    ),
    "Nobody cast a vote, so {winner} was picked in a random draw. A and B abstained.": lambda: (
        Table("ab").answer().say(a=FAULT, b=FAULT).answer()
    ),
    "Time ran out before the team decided. The fallback is B's answer, which led with 1 vote.": lambda: (
        Table().answer().vote(a="b").stop("timed_out")
    ),
    "The run was stopped before the team decided. "
    "The fallback is {winner}'s answer, picked in a random draw.": lambda: Table().answer().stop(),
    "A won 2–0 with its first answer. The budget ran out before it could present.": lambda: (
        Table("ab").answer().vote(a="a", b="a").stop("over_budget")
    ),
}


@pytest.mark.parametrize("sentence", STORIES)
def test_the_run_is_told_as_it_happened(sentence):
    state = STORIES[sentence]().state
    assert plain(narrate(state)) == sentence.format(winner=state.winner and state.winner.agent.upper())


def test_no_moment_of_a_stopped_run_calls_its_fallback_a_win():
    log = Table().answer().vote(a="b").stop().log
    assert all("The fallback is B's" in plain(narrate(fold(log[:end]))) for end in (-2, -1, None))
