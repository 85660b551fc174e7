"""A what-if is read only from the step at which it leaves its original."""

import asyncio

import pytest

from massgen_core import run
from massgen_core.analyst.orders import reading_along
from massgen_core.analyst.reader import RunReader
from massgen_core.api.readings import explain
from massgen_core.config.schema import Backend
from massgen_core.runtime.again import prepare_again
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.what_if import WhatIf, prepare_branch
from massgen_core.store.readings import StoredReading, notes_on
from tests.support import scenes

POSITIONS = {"A late turn": ["tapped back"], "Harbour": ["Tern"], "Station": ["Bolt"], "Archive": ["archive"]}
IDEAS = {"A reply": ["tapped back"], "Tapping on a hull": ["on a hull"], "A duet": ["duet"], "Noise": ["under noise"]}
DUET = "Tern and the radio played a duet on a hull until the morning came."


def steps_read(server):
    """The calls for whole steps since this was last asked."""
    asked, server.seen = [seen for seen in server.asked("reading") if not seen.is_second_look], []
    return asked


@pytest.fixture
def original(server):
    """Five steps that have been read: answers, a vote, Cedar's revision, a vote, and Birch's presentation."""
    server.script = lambda seen: seen.reading(POSITIONS, IDEAS) if seen.purpose == "reading" else scenes.split(seen)
    run_id = run("Tell a story.", server.team(*scenes.STORIES, analyst=None)).id
    assert explain(run_id).usage.calls == 5  # the exam, three steps and a second look
    server.script, server.seen = scenes.with_exceptions(server.script, present=DUET), []
    return run_id


def carried_out_and_read(store, launch):
    async def both():
        async with Runtime(store) as runtime:
            runner = await runtime.start(launch)
            reader = await RunReader.begin(runtime, reading_along(launch))
            return (await asyncio.gather(reader.finish(), runner.finish()))[0]

    return launch.run_id, asyncio.run(both())


def what_if(store, run_id, *step, **changes):
    return carried_out_and_read(store, prepare_branch(store, store.state(run_id), WhatIf(*step, **changes), {}))


def test_only_the_new_steps_are_sent_and_paid_for(store, server, original):
    before = notes_on(store, original)
    run_id, notes = what_if(store, original, 4, note="End on a duet.")
    (asked,) = steps_read(server)
    assert DUET in asked.prompt and not any(story.split(".")[0] in asked.prompt for story in scenes.STORIES.values())
    assert (notes.status, notes.usage.calls, notes.earlier_analysts) == ("done", 2, ())  # and a second look
    # What only the original's final answer held is neither offered to the analyst nor kept.
    assert "I1 Tapping on a hull" in asked.prompt and "A reply" not in asked.prompt and "late turn" not in asked.prompt
    assert notes_on(store, original) == before

    def credits(record):
        return {idea.text: idea.raised_by for idea in record.ideas}

    assert credits(explain(run_id)) == {"Tapping on a hull": ["ash"], "Noise": ["cedar"], "A duet": []}
    assert credits(explain(run_id, analyst=server.team("ash"))) == credits(explain(run_id))
    assert len(steps_read(server)) == 3  # a finished reading that is asked for again starts afresh


def test_a_swapped_analyst_goes_on_from_the_notes_and_both_are_named(store, server, original):
    oak = Backend(type="chatcompletion", model="oak", base_url=server.url)
    run_id, notes = what_if(store, original, 4, swap=("ash", oak))
    assert [seen.model for seen in steps_read(server)] == ["oak"]
    assert (notes.analyst, notes.earlier_analysts) == ("oak", ("ash",))
    _, again = carried_out_and_read(store, prepare_again(store, store.state(run_id), {}))
    _, further = what_if(store, run_id, 4, note="Be brief.")
    assert [each.earlier_analysts for each in (again, further)] == [("ash",)] * 2 and len(steps_read(server)) == 2


def test_a_what_if_from_the_first_step_reuses_nothing(store, server, original):
    _, notes = what_if(store, original, 0, note="Be brief.")
    assert (len(steps_read(server)), notes.earlier_analysts) == (3, ())


def test_it_is_read_whole_by_a_model_chosen_for_it_or_once_its_original_is_gone(store, server, original):
    launches = [prepare_branch(store, store.state(original), WhatIf(4, note="Be brief."), {}) for _ in range(3)]
    same, other, orphan = (asyncio.run(Runtime(store).run(launch)).start.run_id for launch in launches)
    assert explain(same).status == "done" and len(steps_read(server)) == 1
    assert explain(other, analyst=server.team("oak")).status == "done" and len(steps_read(server)) == 3
    store.delete(original)
    assert explain(orphan).status == "done" and len(steps_read(server)) == 3


def test_what_was_given_in_the_reused_steps_stays_given_and_the_note_is_a_source(store, server, original):
    usual, given = server.script, {"Noise": ["a story"]}
    server.script = lambda seen: (
        seen.reading(POSITIONS, IDEAS, given=given) if seen.purpose == "reading" else usual(seen)
    )
    explain(original, analyst=server.team("ash"))
    given = {"A duet": ["duet"]}
    _, notes = what_if(store, original, 4, note="End on a duet.")
    assert [(notes.ideas[each.idea], each.source, each.step) for each in notes.givens] == [
        ("Noise", "prompt", 0),
        ("A duet", "note", 4),
    ]


@pytest.mark.parametrize("flaw", [{"unseen": None}, {"analyst": "tiny", "failed_exam": True}])
def test_notes_that_cannot_be_trusted_are_not_reused(store, server, original, flaw):
    StoredReading(store, original).keep(notes_on(store, original).model_copy(update=flaw))
    _, notes = what_if(store, original, 4, note="Be brief.")
    assert (len(steps_read(server)), notes.earlier_analysts) == (3, ())
