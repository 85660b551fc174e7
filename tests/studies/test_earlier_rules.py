"""Of an earlier release's runs, a study keeps the sound ones and makes the others again."""

import pytest

from massgen_core.findings.overview import findings_of
from massgen_core.questions.sets import Question
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot
from massgen_core.studies.earlier_rules import earlier_forms
from massgen_core.studies.estimate import estimate
from massgen_core.studies.plan import Plan, make_plan
from tests.support.quiz import mix, number_of, pupils, studied, sums


def as_an_earlier_release(monkeypatch, mixes, questions):
    """It finds that all agree, whatever they say, and asks for each answer in the form of its key."""
    with monkeypatch.context() as patch:
        for protocol in ("majority", "debate"):
            patch.setattr(
                f"massgen_core.protocol.{protocol}.largest_agreeing_group", lambda state: sorted(state.standing)
            )
        patch.setattr(Plan, "form_for", lambda plan, number: earlier_forms((plan.questions[number],))[0])
        found = studied(mixes, questions)
    with Store() as store, store.transaction() as db:
        db.execute("UPDATE cells SET result = json_set(result, '$.version', 3, '$.grading', 3)")
    return found


def still_to_run(mixes, questions):
    with Store() as store:
        return len(questions) - estimate(store, make_plan(mixes, questions, "a test")).finished


@pytest.mark.parametrize("protocol", ["majority", "debate"])
@pytest.mark.parametrize("questions", [2, 3])
def test_only_a_run_that_was_settled_by_a_guess_is_made_again(server, monkeypatch, protocol, questions):
    def script(seen):
        is_vague = number_of(seen) == 2 and seen.purpose == "answer"
        return f"## Summary\n\nAsk {seen.model}." if is_vague else pupils(seen)

    server.script = script
    mixes = [mix(server.team("good1", "good2", protocol=protocol), "team")]
    earlier = as_an_earlier_release(monkeypatch, mixes, sums(2))
    with Store() as store:
        as_opened = findings_of(store, earlier.id).results[Slot(1, 0, 0)]
    assert (as_opened.run_id, as_opened.guessed_agreement) == (earlier.results[Slot(1, 0, 0)].run_id, True)

    server.seen.clear()
    assert still_to_run(mixes, sums(questions)) == questions - 1
    assert studied(mixes, sums(questions)).progress.status == "completed"
    assert set(map(number_of, server.seen)) == set(range(2, questions + 1))
    assert still_to_run(mixes, sums(questions)) == 0


@pytest.mark.parametrize("more", [[], [Question(text="Which town?", key="York")]])
def test_a_run_whose_request_gave_its_key_away_is_made_again(server, monkeypatch, more):
    server.script = lambda seen: "ANSWER: No"
    mixes = [mix(server.team("one"), "one")]
    questions = [Question(text=f"Which step of proof {key} is wrong?", key=key) for key in ("No", "1")]
    as_an_earlier_release(monkeypatch, mixes, questions)
    server.seen.clear()
    assert still_to_run(mixes, questions + more) == 2 + len(more)
    studied(mixes, questions + more)
    assert len(server.seen) == 2 + len(more) and len({seen.prompt.splitlines()[-1] for seen in server.seen}) == 1
    assert still_to_run(mixes, questions + more) == 0
