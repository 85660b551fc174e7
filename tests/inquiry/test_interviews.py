import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from massgen_core import interview, load, resume, run, tell
from massgen_core.errors import InputError, InquiryError
from massgen_core.protocol.interview import interview_start
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.store.inquiries import lock_name
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.analyst.reading import afterwards
from tests.store.test_log import restored
from tests.support import takeover
from tests.support.processes import wait_until
from tests.support.takeover import ACCOUNT, AGENTS, PROMPT, TENDER, WHY
from tests.support.wire import Say

PRICE = {"input_per_million_usd": 1000, "output_per_million_usd": 1000}


@pytest.fixture
def moved(server):
    server.script = takeover.script
    return tell(run(PROMPT, server.team(*AGENTS)).id, TENDER)


def test_an_agent_is_reminded_of_all_it_saw_and_wrote_and_of_earlier_questions(moved, server):
    first = interview(moved.id, "Ash", "Why did you change your mind?")
    assert (first.agent, first.reply, first.usage.calls) == ("ash", ACCOUNT, 1)
    interview(moved.id, "birch", "And you?")
    interview(moved.id, "ash", "What would change it back?")
    messages = server.seen[-1].body["messages"]
    heard, said = (
        " ".join(each["content"] for each in messages if each["role"] == role) for role in ("user", "assistant")
    )
    assert all(answer.text in (said if answer.agent == "ash" else heard) for answer in moved.answers)
    assert heard.count("The view of cedar") == 1
    assert (TENDER in heard, WHY in said, "Why did you change" in heard, "And you?" in heard) == (
        True,
        True,
        True,
        False,
    )
    assert load(moved.id) == moved


def test_no_other_agent_hears_and_no_tool_is_offered(server):
    server.script, team = takeover.script, server.team(*AGENTS, step_by_step=True)
    team["agents"][0]["backend"]["enable_web_search"] = True
    record = run(PROMPT, team)
    interview(record.id, "ash", "Is the moon cheese?")
    assert not {"tools", "web_search_options"} & server.seen[-1].body.keys()
    resume(record.id, step_by_step=False)
    assert sum("moon" in str(seen.body) for seen in server.seen) == 1


def test_a_failed_interview_leaves_the_run_as_it_was_and_is_forgotten(moved, server, store):
    server.script = lambda _: Say(status=401)
    with pytest.raises(InquiryError, match="The run is as it was"):
        interview(moved.id, "ash", "Lost question?")
    server.script = takeover.script
    interview(moved.id, "ash", "Why?")
    assert "Lost question" not in str(server.seen[-1].body) + to_portable(store, moved.id)
    assert load(moved.id) == moved


def test_the_reply_streams_into_the_store_and_can_be_stopped(moved, server, store):
    server.script = lambda _: Say("The first half, and then no more at all.", hold=threading.Event())
    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(interview, moved.id, "ash", "Why?")
        [so_far] = wait_until(lambda: [each for each in store.inquiries(moved.id).interviews if each.reply])
        store.ask_to_stop(lock_name(moved.id, so_far.id))
        with pytest.raises(InquiryError, match="stopped"):
            asking.result()
    [kept] = store.inquiries(moved.id).interviews
    assert (so_far.status, kept.status, kept.usage.calls, kept.usage.estimated) == ("asking", "stopped", 1, True)
    store.keep_inquiry(moved.id, so_far)  # as a kill leaves it
    assert store.inquiries(moved.id).interviews[0].status == "stopped"


def test_it_travels_and_is_in_the_case_study_but_in_no_earlier_moment(moved, store, tmp_path):
    interview(moved.id, "ash", "Why?")
    with Store(tmp_path / "other") as other:
        for _ in range(2):
            [copy] = import_upload(other, "run.json", to_portable(store, moved.id).encode())
        assert copy.inquiries == store.inquiries(moved.id)
        assert "I had counted on" in to_markdown(document_for(other, moved.id))
    assert not copy.inquiries.until(store.moment(moved.id) - 1).asked


def test_the_budget_covers_interviews_and_they_count_against_the_rest_of_the_run(server):
    server.script, team = takeover.script, server.team(*AGENTS, step_by_step=True)
    for agent in team["agents"]:
        agent["backend"]["price"] = PRICE
    first_step_usd = run(PROMPT, team).usage.cost_usd
    team["orchestrator"]["max_cost_usd"] = first_step_usd + 0.0001
    record = run(PROMPT, team)
    assert interview(record.id, "ash", "Why?").usage.cost_usd > 0.0001
    with pytest.raises(InputError, match="is used up"):
        interview(record.id, "ash", "Again?")
    assert (resume(record.id).status, server.asked("ballot")) == ("over_budget", [])


def test_a_reading_made_during_a_pause_counts_against_the_rest_of_the_run(server):
    server.script = lambda seen: (
        seen.reading({"Yes": ["software"]}) if seen.purpose == "reading" else takeover.script(seen)
    )
    analyst = {**server.team("reader")["agents"][0]["backend"], "price": PRICE}
    record = run(PROMPT, server.team(*AGENTS, step_by_step=True, analyst=analyst, max_cost_usd=0.2))
    with Store() as store:
        assert afterwards(store, record.id).usage.cost_usd >= 0.2
    assert (resume(record.id).status, server.asked("ballot")) == ("over_budget", [])


def test_every_agent_of_the_first_store_format_can_be_reminded_of_its_part(home):
    with restored(1, home) as store:
        states = [store.state(each.id) for each in store.summaries()]
    answers = [(state, answer) for state in states for answer in state.answers]
    assert answers
    for state, answer in answers:
        assert any(answer.text in each.answer for each in interview_start(state, answer.agent, "Why?").history)
