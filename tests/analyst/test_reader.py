"""An analyst at work beside a run, and after it, over real HTTP."""

import threading

import pytest

from massgen_core import run
from massgen_core.analysis.reading import reading_of
from massgen_core.analyst.orders import own_analyst, waits_for_the_team
from massgen_core.config.loading import load_config, to_yaml
from massgen_core.config.schema import Backend
from massgen_core.errors import ConfigError, InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.run.analyst import analyst
from massgen_core.store.readings import StoredReading, notes_on
from massgen_core.transfer.portable import to_portable
from tests.analyst.reading import afterwards, along, until
from tests.support import scenes
from tests.support.wire import Say

IDEAS = {"Tapping on a hull": ["on a hull"], "Counting the beats": ["counted the beats"], "A reply": ["tapped back"]}
POSITIONS = {"Harbour": ["Tern"], "Station": ["Bolt"], "Archive": ["archive"]}


def script(**exceptions):
    def reply(seen):
        return seen.reading(POSITIONS, IDEAS) if seen.purpose == "reading" else scenes.split(seen)

    return scenes.with_exceptions(reply, **exceptions)


def test_an_idea_from_a_later_call_of_a_step_is_looked_for_in_an_answer_that_was_read_before_it(store, server):
    padding = " So it goes on." * 220
    answers = {f"answer_{name}": story + padding for name, story in scenes.STORIES.items()}
    usual = script(**answers | {"answer_ash": f"{answers['answer_ash']} The gulls counted the beats too."})
    first = {"Tapping on a hull": IDEAS["Tapping on a hull"]}
    server.script = lambda seen: (
        seen.reading(POSITIONS, first)
        if "Tern sorted" in seen.prompt and seen.purpose == "reading" and not seen.is_second_look
        else usual(seen)
    )
    team = server.team(*scenes.STORIES, analyst="ash")
    team["agents"][0]["backend"]["context_window"] = 4096
    notes = afterwards(store, run("Write a story.", team).id)
    stances = {notes.ideas[point.idea]: point.stance for point in notes.by_text["ash", 1].points}
    assert stances == {"Tapping on a hull": "for", "Counting the beats": "for"}


def test_it_reads_each_step_as_it_finishes_and_changes_nothing_of_the_run(store, server):
    presenting = threading.Event()
    server.script = script(present=Say(scenes.FINAL, hold=presenting))

    async def once_the_answers_are_read(run_id, _):
        await until(lambda: len(notes_on(store, run_id).notes) == 4)
        assert store.state(run_id).status == "running"
        presenting.set()

    state, notes = along(store, server.team(*scenes.STORIES, analyst="birch"), once_the_answers_are_read)
    assert (notes.status, notes.analyst, notes.usage.calls) == ("done", "birch", 5)  # an exam, 3 steps, a second look
    assert state.spending.calls == len(server.seen) - 5
    credits = [
        (idea.text, idea.raised_by, idea.agents_who("took up"), idea.fate) for idea in reading_of(state, notes).ideas
    ]
    assert credits == [
        ("Tapping on a hull", ["ash"], [], "kept"),
        ("Counting the beats", ["birch"], ["cedar"], "kept"),
        ("A reply", [], [], "new"),
    ]
    assert not any("Tapping on a hull" in seen.prompt for seen in server.seen if seen.purpose != "reading")


def test_an_analyst_that_hangs_holds_up_nobody_and_can_be_stopped(store, server):
    server.script = script(reading=Say("{}", wait_s=300))

    async def stop_after_the_run(run_id, running):
        assert (await running).status == "completed"
        await until(lambda: server.asked("reading"))
        with pytest.raises(InputError, match="reading this run already"):
            StoredReading(store, run_id).claim()
        StoredReading(store, run_id).stop()

    state, notes = along(store, server.team(*scenes.STORIES, analyst=None), stop_after_the_run)
    assert notes.status == notes_on(store, state.start.run_id).status == "stopped"


def test_by_default_it_is_a_model_that_answered_without_its_role_or_its_length_limit(store, server):
    team = server.team(*scenes.STORIES, analyst=None)
    for agent in team["agents"]:
        agent["system_message"] = "You write vividly."
        agent["backend"]["max_tokens"] = 50
    server.script = scenes.with_exceptions(answer_ash=Say(status=401))
    _, notes = along(store, team)
    assert (notes.status, notes.analyst) == ("done", "birch")
    for seen in server.asked("reading"):
        assert "max_tokens" not in seen.body and len(seen.body["messages"]) == 1


def test_a_model_of_its_own_gets_its_own_key_which_is_stored_nowhere(store, server):
    key = "sk-analyst-0123456789abcdef"
    server.script = script()
    backend = {"type": "chatcompletion", "base_url": server.url, "model": "reader", "api_key": key}
    state, notes = along(store, server.team(*scenes.STORIES, analyst=backend))
    assert (notes.status, notes.analyst) == ("done", "reader")
    assert {seen.model for seen in server.seen if key in seen.headers["authorization"]} == {"reader"}
    assert key not in to_portable(store, state.start.run_id) + to_yaml(state.team)
    assert not any(key.encode() in file.read_bytes() for file in store.home.glob("*") if file.is_file())


def test_an_analyst_with_no_key_costs_the_reading_and_not_the_run(store, server):
    server.script = script()
    state, notes = along(store, server.team(*scenes.STORIES, analyst={"type": "openai", "model": "gpt-5"}))
    assert (state.status, notes.status) == ("completed", "failed") and "OPENAI_API_KEY is not set" in notes.trouble


@pytest.mark.parametrize(
    ("reply", "trouble"),
    [("Cedar raised everything.", "not in the form"), (Say('{"ideas": [', finish="length"), "cut off")],
)
def test_nonsense_is_named_and_an_earlier_reading_outlives_it(store, server, reply, trouble):
    server.script = script()
    record = run("Write a story.", server.team(*scenes.STORIES))
    first = afterwards(store, record.id)
    server.script = script(reading=reply)
    assert trouble in afterwards(store, record.id).trouble
    kept = notes_on(store, record.id)
    assert kept.notes == first.notes and "the earlier reading stands" in kept.trouble


def test_an_unusable_reply_is_asked_for_once_more(store, server):
    usual = script()
    server.script = usual
    record = run("Write a story.", server.team(*scenes.STORIES))
    first = afterwards(store, record.id)
    server.script = lambda seen: usual(seen) if "An earlier try failed" in seen.prompt else '{"ideas": [{"label'
    second = afterwards(store, record.id)
    assert (second.status, second.notes, second.usage.calls) == ("done", first.notes, 2 * (first.usage.calls - 1))


def test_a_priced_analyst_is_not_called_once_the_budget_is_used_up(store, server):
    server.script = script()
    record = run("Write a story.", server.team(*scenes.STORIES, max_cost_usd=1e-6))
    priced = Backend(type="chatcompletion", base_url=server.url, model="reader", base_model="gpt-4o")
    notes = afterwards(store, record.id, own_analyst(priced))
    assert (notes.status, notes.usage.calls) == ("failed", 1) and "budget" in notes.trouble


def test_notes_that_nobody_is_working_on_are_interrupted(store, server):
    record = run("Write a story.", server.team("one", "two"))
    StoredReading(store, record.id).keep(afterwards(store, record.id).model_copy(update={"status": "reading"}))
    assert notes_on(store, record.id).status == "interrupted"


def test_an_analyst_on_this_computer_waits():
    team = load_config().team
    assert waits_for_the_team(team.agents[0], team)
    assert not waits_for_the_team(own_analyst(Backend(type="openai", model="gpt-5")), team)


def test_doubts_stay_if_the_second_look_is_nonsense(store, server):
    usual = script()
    server.script = lambda seen: "I cannot say." if seen.is_second_look else usual(seen)
    state, notes = along(store, server.team(*scenes.STORIES, analyst=None))
    assert notes.status == "done" and reading_of(state, notes).ideas[-1].fate != "new"


@pytest.mark.parametrize(
    ("analyst", "message"),
    [("oak", "the analyst, “oak”, is not an agent's id"), ({"type": "openai"}, "model"), (True, "an agent's id")],
)
def test_a_wrong_analyst_is_refused_with_the_choices(server, analyst, message):
    with pytest.raises(ConfigError, match=message):
        load_config(server.team("ash", analyst=analyst))


@pytest.mark.parametrize("off", ["none", "None", False])
def test_it_is_switched_off_however_that_is_spelled(server, off):
    assert load_config(server.team("ash", analyst=off)).team.orchestrator.analyst == "none"


def test_a_reader_leaves_a_run_that_stays_paused_and_keeps_what_it_has_read(store, server, monkeypatch):
    monkeypatch.setattr("massgen_core.analyst.reader._MOST_PAUSE_S", 0.5)
    server.script = script()
    state, notes = along(store, server.team(*scenes.STORIES, step_by_step=True, analyst="ash"))
    assert (state.shown_status, notes.status, StoredReading(store, state.start.run_id).is_under_way()) == (
        "paused",
        "interrupted",
        False,
    )
    assert plain(analyst(state, reading_of(state, notes)).headline) == (
        "The analyst, ash, has read 3 of 3 answers, and rests while the run is paused."
    )
