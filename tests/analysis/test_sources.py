"""What the prompt, a note or a tool's result stated is no agent's idea, unless an agent had raised it before."""

import pytest

from massgen_core.analysis.notes import Given, Unseen
from massgen_core.analysis.reading import reading_of
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.credit import idea_in_words, origin, sources_unchecked
from massgen_core.findings.run.ideas import first_ideas, idea_counts
from massgen_core.findings.run.record import reading_record
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from tests.analysis.test_credit import SPLIT, noted
from tests.support.table import split_table

REVISION = next(step.index for step in SPLIT.steps if step.kind == "revise")
PROMPT = Given(idea=0, source="prompt", sentence="It is <b>given</b>.")
NOTE = Given(idea=0, source="note", sentence="It is noted.", step=REVISION)


def tool(agent, step=0):
    return Given(idea=0, source="tool", name="look_up", sentence="It is found.", agent=agent, step=step)


def notes_with(*givens, unseen=(), **stances):
    return noted(**stances).model_copy(update={"givens": givens, "unseen": unseen})


def credit(*givens, **more):
    (idea,) = reading_of(SPLIT, notes_with(*givens, **more)).ideas
    return idea.source, {agent: role for agent, (role, _) in idea.roles.items()}


def record(*givens, **more):
    found = reading_record(SPLIT, reading_of(SPLIT, notes_with(*givens, **more)))
    return found, next(f"{each.headline} {each.detail}" for each in found.findings if each.kind == "teamwork")


def test_a_fact_from_the_prompt_is_nobodys_on_every_surface():
    stances = {"ash1": "for", "cedar2": "for", "final": "for"}
    assert credit(PROMPT, **stances) == ("prompt", {"ash": "repeated", "cedar": "repeated"})
    found, teamwork = record(PROMPT, **stances)
    (idea,) = found.ideas
    assert (idea.source, idea.raised_by, idea.taken_up_by, idea.source_quote) == ("prompt", [], [], PROMPT.sentence)
    assert found.added == []
    assert teamwork == "Teamwork added no idea to Birch's first answer. Not from teamwork: “An idea” (from the prompt)."
    run = Account(SPLIT, notes_with(PROMPT, **stances))
    assert first_ideas(run, "ash") == []
    assert "raised" not in plain(idea_counts(run))
    parts = RunView(LIGHT).parts(SPLIT, replayed=False, notes=run.notes)
    assert "from the prompt" in parts["ideas"] and "mg-raised" not in parts["ideas"]
    assert "From the prompt" in parts["final"] and "It is &lt;b&gt;given" in parts["final"]


def test_an_idea_raised_before_a_note_or_a_result_stated_it_stays_the_agents():
    assert credit(NOTE, ash1="for", cedar2="for") == ("agent", {"ash": "raised", "cedar": "repeated"})
    assert credit(tool("cedar", REVISION), cedar1="for", cedar2="for") == ("agent", {"cedar": "raised"})
    assert record(NOTE, ash1="for", final="for")[0].added == ["An idea"]
    assert credit(NOTE, cedar2="for") == ("note", {"cedar": "repeated"})
    assert credit(NOTE, cedar1="unsure", cedar2="for") == ("note", {"cedar": "stated"})


def test_a_tools_result_reaches_only_its_caller():
    assert credit(tool("ash"), ash1="for", birch1="for") == ("agent", {"ash": "repeated", "birch": "raised"})
    assert credit(tool("ash"), ash1="for", cedar2="for") == ("tool", {"ash": "repeated", "cedar": "took up"})
    assert record(tool("ash"), ash1="for", final="for")[0].added == []


def test_an_agent_that_saw_a_result_in_brief_under_an_answer_is_not_said_to_have_raised_it():
    assert credit(tool("ash"), cedar2="for") == ("tool", {"cedar": "stated"})
    assert credit(tool("ash", REVISION), cedar2="for") == ("agent", {"cedar": "raised"})


def test_what_only_the_presenters_tool_gave_is_not_the_presenters_own():
    notes = notes_with(tool("birch", len(SPLIT.steps) - 1), final="for")
    (idea,) = reading_of(SPLIT, notes).ideas
    assert plain(origin(SPLIT, idea)) == "A result of look_up"
    assert "Only the presenter" not in RunView(LIGHT).parts(SPLIT, replayed=False, notes=notes)["final"]


def test_nobody_raised_what_may_be_in_a_file_that_the_analyst_was_not_shown():
    more = {"unseen": (Unseen(source="prompt", name="plan.pdf"),), "ash1": "for", "final": "for"}
    found, teamwork = record(**more)
    assert (found.ideas[0].raised_by, found.ideas[0].source_checked, found.added) == ([], False, [])
    assert "Not counted, since the file plan.pdf may be the source" in teamwork
    searched = (Unseen(source="tool", name="a search", agent="birch"),)
    assert credit(unseen=searched, ash1="for", birch1="for") == ("agent", {"ash": "raised", "birch": "stated"})


def test_a_reading_from_before_sources_were_looked_for_says_only_who_was_first():
    notes = notes_with(unseen=None, ash1="for", final="for")
    reading = reading_of(SPLIT, notes)
    assert idea_in_words(SPLIT, reading.ideas[0]) == "An idea: Ash said first; kept"
    assert "did not look for facts from the prompt" in sources_unchecked(SPLIT, reading)
    (idea,) = reading_record(SPLIT, reading).ideas
    assert (idea.source, idea.raised_by, idea.source_checked) == ("agent", ["ash"], False)
    assert record(unseen=None, ash1="for", final="for")[1].endswith(
        "unless the prompt had it: “An idea” (said first by Ash)."
    )
    assert "Said first by" in RunView(LIGHT).parts(SPLIT, replayed=False, notes=notes)["final"]


@pytest.mark.parametrize(
    "later", [{"givens": (tool("cedar", REVISION),)}, {"unseen": (Unseen(**dict(tool("cedar", REVISION))),)}]
)
def test_a_replay_shows_no_source_from_after_its_moment(later):
    log, notes = split_table().log, notes_with(cedar2="for", ash1="for").model_copy(update=later)
    earlier = [state for moment in range(1, len(log)) if len((state := fold(log[:moment])).steps) <= REVISION]
    assert not any("look_up" in str(RunView(LIGHT).parts(each, replayed=True, notes=notes)) for each in earlier[-3:])
    assert all(idea.is_checked for each in earlier for idea in reading_of(each, notes).ideas)


def test_the_table_has_no_row_that_says_nothing():
    def table(**stances):
        return RunView(LIGHT).parts(SPLIT, replayed=False, notes=notes_with(**stances))["ideas"]

    assert "An idea" not in table(ash1="unsure", final="for")
    assert "An idea" not in table(ash1="unsure", cedar2="for", final="unsure")
    assert "An idea" in table(ash1="for", final="unsure") and "not known" not in table(ash1="for", final="unsure")
