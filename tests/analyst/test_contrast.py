"""Several runs' final answers, compared by rule or read together."""

import asyncio
import threading
from dataclasses import replace

import pytest

from dashboard.live.columns import compared, findings_panel
from massgen_core import run
from massgen_core.analysis.excerpts import as_inline_markdown
from massgen_core.analysis.reading import Quote
from massgen_core.analyst.orders import ReadingOrder, reading_along, reading_side_by_side
from massgen_core.analyst.reader import RunReader
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import conclusions
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.launch import prepare
from massgen_core.store.readings import StoredReading, notes_on
from massgen_core.store.studies import Slot, Studies
from tests.support.pets import ANSWERS, PROMPT, pets
from tests.support.table import FAULT, Table
from tests.support.wire import Say


@pytest.fixture
def runs(server):
    server.script = pets
    return lambda *models: [run(PROMPT, server.team(model)).id for model in models]


def order_for(run_ids, is_requested=True, **order):
    return ReadingOrder(run_ids=run_ids, keys={each: {} for each in run_ids}, is_requested=is_requested, **order)


def read(store, run_ids, **order):
    async def carry_out():
        async with Runtime(store) as runtime:
            reader = await RunReader.begin(runtime, order_for(run_ids, **order))
            return await reader.finish()

    return asyncio.run(carry_out())


def contrasted(store, run_ids):
    return compared([store.state(each) for each in run_ids], notes_on(store, *run_ids))


def verdict(runs):
    return plain(conclusions(ComparedRuns(runs.states, dict(zip(runs.by_id, "WXYZ", strict=False)), runs.notes)).text)


def own_ideas(runs):
    return [[idea.text for idea in runs.contrast.only_in(run_id)] for run_id in runs.by_id]


def opening(store, run_ids):
    return " ".join(findings_panel(contrasted(store, run_ids)).split())


def alone(number, answer, prompt="How many legs have 3 dogs?"):
    table = Table("a", prompt)
    if answer:
        table.say(a=answer)
    return replace(table.state, start=table.state.start.model_copy(update={"run_id": f"run-{number}"}))


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        (["The answer is 12.", "They have twelve legs."], "Both reached the same conclusion: “12”."),
        (["12", "The answer is 8.", "It is 12."], "They reached different conclusions. W and Y said “12”; X said “8”."),
        (["12", "Who knows?"], "It is not known whether they reached the same conclusion."),
        (
            ["12", "It is 12.", "Hm."],
            "Two of the three reached the same conclusion: “12”. The conclusion of Y could not be compared.",
        ),
        (["Hm.", "Hm."], "Both gave the same final answer, word for word."),
        (["12", "It is 12.", FAULT], "Two of the three reached the same conclusion: “12”. Y gave no final answer."),
        (["12", FAULT], "There are no two answers to compare. X gave no final answer."),
        ([FAULT, FAULT], "None of them gave a final answer."),
        (["12", "8", None], "Whether they reach the same conclusion is not known until all have finished."),
    ],
)
def test_a_closed_question_needs_no_model(answers, said):
    assert verdict(compared([alone(*each) for each in enumerate(answers)])) == said


def test_answers_to_different_prompts_are_not_compared():
    together = compared([alone(1, "12"), alone(2, "12", "How many months has a year?")])
    assert not together.contrast.conclusions and "different prompts" in verdict(together)


def test_one_call_reads_them_together_unnamed_and_in_any_order(store, server, runs):
    ids = runs("cat", "dog", "tabby")
    assert "is not known" in opening(store, ids)
    assert read(store, ids).usage.calls == 2  # the exam is the other
    (seen,) = server.asked("reading")
    assert not any(word in seen.prompt for word in (*ids, "Tabby", "tabby"))
    together = contrasted(store, ids)
    assert verdict(together) == "They reached different conclusions. W and Y reached the same one."
    assert own_ideas(together) == [["It saves walking"], ["It guards the house"], []]
    assert own_ideas(contrasted(store, ids[::-1])) == own_ideas(together)[::-1]
    page = opening(store, ids)
    assert "Team B argued against it" in page and "In Team A, Team B and Team C:" in page and "2 calls" in page
    assert "&lt;b&gt;burglars" in page and notes_on(store, *ids[:2]) is None


def test_equal_answers_are_read_once_and_never_told_apart(store, server, runs):
    ids = runs("cat", "cat", "dog")
    read(store, ids)
    assert server.asked("reading")[0].prompt.count("Get a cat") == 1
    assert own_ideas(contrasted(store, ids)) == [[], [], ["It guards the house"]]


def test_an_answer_that_the_analyst_passes_over_may_have_any_idea(store, server, runs):
    ids = runs("cat", "dog")
    server.script = lambda seen: seen.reading({"A cat": ["cat"]}, {"It saves walking": ["no walks"]})
    read(store, ids)
    together = contrasted(store, ids)
    assert own_ideas(together) == [[], []] and "not known whether" in verdict(together)
    assert "made nothing of the answer of Team B" in opening(store, ids)


def test_an_idea_from_a_later_call_is_looked_for_in_the_whole_of_an_earlier_answer(store, server):
    padding = " So it goes on." * 220
    server.script = lambda seen: pets(seen) if seen.purpose == "reading" else ANSWERS[seen.model] + padding
    teams = [server.team(model) for model in ("cat", "dog")]
    for team in teams:
        team["agents"][0]["backend"]["context_window"] = 4096
    ids = [run(PROMPT, team).id for team in teams]
    read(store, ids)
    first, _, again = server.asked("reading")
    assert again.is_second_look and again.prompt.count("So it goes on.") == first.prompt.count("So it goes on.")
    assert own_ideas(contrasted(store, ids)) == [["It saves walking"], ["It guards the house"]]


@pytest.mark.parametrize("reply", ["I like both.", Say(status=401)])
def test_a_failure_is_said_and_leaves_an_earlier_reading(store, server, runs, reply):
    ids = runs("cat", "dog")
    server.script = lambda seen: reply
    assert read(store, ids).status == "failed" and "could not compare them" in opening(store, ids)
    server.script = pets
    read(store, ids)
    server.script = lambda seen: reply
    read(store, ids)
    assert "the earlier reading stands" in opening(store, ids) and "It guards the house" in opening(store, ids)


def test_it_can_be_stopped_and_is_not_started_twice(store, server, runs):
    ids, asked = runs("cat", "dog"), threading.Event()
    server.script = lambda seen: asked.set() or Say(pets(seen), hold=threading.Event())

    async def stopped():
        async with Runtime(store) as runtime:
            reader = await RunReader.begin(runtime, order_for(ids))
            reading = asyncio.create_task(reader.finish())
            await asyncio.to_thread(asked.wait, 120)
            with pytest.raises(InputError, match="already"):
                await RunReader.begin(runtime, order_for(ids[::-1]))
            StoredReading(store, *ids).stop()
            return await reading

    assert asyncio.run(stopped()).status == "stopped" and "was stopped" in opening(store, ids)


def test_unasked_it_waits_for_the_runs_and_borrows_a_model_that_works_with_its_key(store, server):
    server.script = lambda seen: Say(status=401) if seen.model == "broken" else pets(seen)
    teams = [server.team(model, analyst=None) for model in ("broken", "cat", "dog")]
    teams[1]["agents"][0]["backend"]["api_key"] = "the-key-of-the-cat"
    launches = [prepare(store, PROMPT, load_config(team)) for team in teams]

    async def compare():
        async with Runtime(store) as runtime:
            runners = [await runtime.start(launch) for launch in launches]
            reader = await RunReader.begin(runtime, reading_along(*launches))
            notes, *_ = await asyncio.gather(reader.finish(), *(runner.finish() for runner in runners))
            return notes

    notes = asyncio.run(compare())
    assert (notes.status, notes.analyst) == ("done", "cat")
    assert [seen.headers["authorization"] for seen in server.asked("reading")] == ["Bearer the-key-of-the-cat"]


def test_one_mix_without_an_analyst_keeps_it_from_starting_by_itself(store, server):
    teams = [server.team("cat", analyst=analyst) for analyst in (None, None, "none")]
    on, also_on, off = (prepare(store, PROMPT, load_config(team)) for team in teams)
    assert reading_side_by_side(store, [on, also_on], [], {}) and not reading_side_by_side(store, [on, off], [], {})


def test_with_nothing_to_compare_no_call_is_made_and_no_notes_are_left(store, server, runs):
    ids = runs("cat", "cat")
    read(store, ids, is_requested=False)
    assert server.asked("reading") == [] and notes_on(store, *ids) is None


@pytest.mark.parametrize("deleted", [min, max])
def test_the_notes_go_with_any_of_their_runs(store, runs, deleted):
    ids = runs("cat", "dog")
    read(store, ids)
    store.delete(deleted(ids))
    assert notes_on(store, *ids) is None


@pytest.mark.parametrize("deleted", [min, max])
def test_the_notes_go_with_a_study_that_one_of_their_runs_was_in(store, runs, deleted):
    ids = runs("cat", "dog")
    read(store, ids)
    studies = Studies(store)
    studies.save("pets", "Pets", "{}")
    studies.put_cell("pets", Slot(0, 0, 0), "", deleted(ids), "{}")
    studies.delete("pets")
    assert notes_on(store, *ids) is None and len(store.summaries()) == 1


def test_a_case_study_of_a_change_uses_it(store, runs):
    old, new = runs("cat", "dog")
    assert "No analyst has read the final answers together" in to_markdown(document_for(store, new, old))
    read(store, [old, new])
    text = to_markdown(document_for(store, new, old))
    assert "They reached different conclusions." in text.partition("## Planning")[0]
    assert (
        "**Only in the new run:** It guards the house" in text and "**Only in the baseline:** It saves walking" in text
    )


@pytest.mark.parametrize(
    ("whole", "sentence", "shown"),
    [
        ("| a | b |\n|---|---|\n| Cost | Low |", "| Cost | Low |", "Cost · Low"),
        ("```py\nx = a*b*`c`\n```", "x = a*b*`c`", "`` x = a*b*`c` ``"),
        ("**Go. Now.** Really.", "**Go.", "Go."),
        ("So |x| is 2.", "So |x| is 2.", "So |x| is 2."),
        ("It ends. 1990. Yes.", "1990.", "1990\\."),
    ],
)
def test_a_sentence_is_shown_as_what_it_was_in_its_place(whole, sentence, shown):
    start = whole.index(sentence)
    assert as_inline_markdown(Quote("a", 1, start, start + len(sentence), sentence), whole) == shown
