"""Who judges a study: a model that has passed the exam, and never the one that wrote the reply."""

import pytest

from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies import exam
from massgen_core.studies.plan import make_plan
from massgen_core.studies.results import Scoring
from massgen_core.teams.warnings import is_unpriced
from tests.support import quiz, tickets
from tests.support.loopback import judges_leniently
from tests.support.study_surfaces import said
from tests.support.tickets import QUESTIONS, alone
from tests.support.wire import Say

TWO = QUESTIONS[:2]


def judged(server):
    """Each judge with the author of the reply that it scored, who signs last."""
    scorings = [seen for seen in server.seen if "CRITERION 1" in seen.prompt]
    return {(seen.model, seen.prompt.partition("</answer>")[0].split()[-1]) for seen in scorings}


def hosted(*models, **backend):
    return [quiz.mix({"agents": [{"id": "a", "backend": {"model": model, **backend}}]}, model) for model in models]


def test_with_only_contestants_at_hand_no_reply_is_judged_by_its_own_model(server):
    team = quiz.mix(tickets.priced(server, "large", "medium", max_rounds=1), "Pair")
    found = tickets.studied(server, [*alone(server, "large", "medium"), team], TWO, judge=None)
    assert judged(server) == {("medium", "large"), ("large", "medium")}
    assert found.is_finished and "Several judges shared the work" in " ".join(found.caveats)


def test_a_model_that_fails_the_exam_is_passed_over(server):
    server.in_exam["large"] = judges_leniently
    found = tickets.studied(server, alone(server, "large", "medium", "small"), TWO, judge=None)
    assert judged(server) == {("medium", "large"), ("small", "medium"), ("medium", "small")}
    assert said(found, "judge").startswith("The judges passed an exam")


@pytest.mark.parametrize(
    ("script", "why"), [(judges_leniently, "failed the exam"), (lambda _: Say(status=401), "could not sit")]
)
def test_with_no_sound_judge_nothing_is_run_and_the_note_says_what_to_do(server, script, why):
    server.in_exam["medium"] = script
    found = tickets.studied(server, alone(server, "large", "medium"), TWO, judge=None)
    assert (found.progress.status, server.seen) == ("failed", [])
    assert why in found.progress.note and "a judge of your choice" in found.progress.note


def test_an_exam_that_an_outage_cut_off_is_sat_again_but_a_failed_one_is_not(server):
    server.in_exam["medium"] = lambda _: Say(status=401)
    tickets.studied(server, alone(server, "large", "medium"), TWO, judge=None)
    server.in_exam["medium"] = judges_leniently
    tickets.studied(server, alone(server, "large", "medium"), TWO, judge=None)
    del server.in_exam["medium"]
    assert "failed the exam" in tickets.studied(server, alone(server, "large", "medium"), TWO, judge=None).progress.note


def test_stop_reaches_a_study_during_the_exam(server):
    def stops(seen):
        with Store() as store:
            store.ask_to_stop(Studies(store).rows()[0].id)
        return Say("", wait_s=60)

    server.in_exam["judge"] = stops
    assert (tickets.studied(server, alone(server, "large"), TWO).progress.status, server.seen) == ("stopped", [])


def test_a_named_judge_is_used_whatever_its_exam_shows_and_sits_it_once(server):
    server.in_exam["judge"] = judges_leniently
    found = tickets.studied(server, alone(server, "large", "small"), TWO)
    assert found.verdict.startswith("A judge that failed its exam favours Large.") and "chance" not in found.verdict
    assert found.tallies[0].passed == 2 and said(found, "judge").startswith("The judge failed an exam")
    assert "used only because it was named. It missed a broken rule" in " ".join(found.caveats)
    tickets.studied(server, alone(server, "medium"), TWO)
    assert len(server.papers) == len(exam.PAPERS)


def test_by_default_the_judge_is_another_model_of_a_provider_that_takes_part():
    plan = make_plan(
        hosted("claude-haiku-5-5", "claude-sonnet-5-5", type="claude"), TWO, "a test", rubric=("It is kind",)
    )
    assert (plan.judge.name, plan.judge.team.agents[0].backend.type) == ("claude-opus-5-5", "claude")
    assert make_plan(hosted("openai/gpt-6-luna", "openai/gpt-6-sol"), TWO, "a test").judge.name == "gpt-6.1-terra"


def test_every_default_judge_has_a_listed_price():
    for kind, model in (("claude", "claude-haiku-5-5"), ("openai", "gpt-6-luna"), ("gemini", "gemini-3.5-flash-lite")):
        first = make_plan(hosted(model, type=kind), TWO, "a test", rubric=("It is kind",)).judge
        second = make_plan(hosted(first.name, type=kind), TWO, "a test", rubric=("It is kind",)).judge
        assert not any(is_unpriced(each.team.agents[0]) for each in (first, second))


def test_a_study_that_only_its_authors_could_judge_is_refused(server):
    with pytest.raises(InputError, match="judge the replies of large, and none judges its own"):
        make_plan(alone(server, "large"), TWO, "a test", rubric=("It is kind",))
    with pytest.raises(InputError, match="replies of large and small"):
        make_plan(alone(server, "large", "small"), TWO, "a test")


def test_the_exam_fails_a_judge_that_marks_everything_down_or_cannot_be_read():
    def sitting(scores):
        return exam.mistakes_in([Scoring(run_id="", judge="", scores=scores)] * len(exam.PAPERS))

    assert sitting([(1, "")] * 3) == ["It failed a sound reply."]
    assert sitting([]) == ["It did not give its scores in a form that can be read."]
