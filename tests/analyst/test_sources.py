"""What an analyst is shown of what the agents were given, and what it makes of that."""

import json

from massgen_core import events as ev
from massgen_core import run
from massgen_core.analysis.notes import Notes, Text
from massgen_core.analysis.reading import reading_of
from massgen_core.analyst.prompts import step_prompt
from massgen_core.analyst.replies import with_reply
from massgen_core.analyst.sources import Source, excerpts_for, sources_of, task_as_source, with_copied_givens
from tests.analyst.reading import afterwards
from tests.support import scenes
from tests.support.table import Table

FACT = "The ferry does not sail on Mondays in winter."
FILLER = " ".join(f"Clause {number} concerns another matter." for number in range(5000))
ASH = Text("ash", 1, f"Drive. {FACT}", 0)
BLANK = Notes(analyst="")


def read(store, server, prompt, given, **files):
    def analyst(seen):
        return seen.reading({"By car": ["Drive"]}, {"No ferry": ["boat"], "Tolls": ["tolls"]}, given=given)

    server.script = scenes.with_exceptions(answer="Drive. No boat runs on a winter Monday. There are no tolls.")
    record = run(prompt, server.team("ash", "birch", analyst=None), **files)
    server.script = analyst
    return reading_of(store.state(record.id), afterwards(store, record.id))


def test_a_fact_from_the_middle_of_a_long_prompt_is_nobodys_idea(store, server):
    prompt = f"{FILLER[:3000]}x. {FACT} So {FILLER[3000:6000]}. How shall we go?"
    ferry, tolls = read(store, server, prompt, {"No ferry": ["ferry"]}).ideas
    assert (ferry.source, ferry.given.sentence, ferry.raised_by) == ("prompt", FACT, [])
    assert (tolls.source, tolls.raised_by) == ("agent", ["ash", "birch"])


def test_a_long_file_is_shown_in_part_and_nobody_is_said_to_have_raised_what_the_rest_may_hold(store, server, tmp_path):
    (tmp_path / "terms.txt").write_text(f"{FILLER[:90_000]}x. {FACT} So {FILLER[90_000:]}")
    ferry, tolls = read(
        store, server, "How shall we go?", {"No ferry": ["ferry"]}, files=[tmp_path / "terms.txt"]
    ).ideas
    assert (ferry.given.name, ferry.given.sentence, tolls.raised_by) == ("terms.txt", FACT, [])
    assert all("How shall we go?" in seen.prompt and len(seen.prompt) < 50_000 for seen in server.asked("reading"))


def test_the_question_is_kept_at_either_end_of_a_prompt_that_does_not_fit():
    (excerpt,) = excerpts_for([ASH], [task_as_source(f"Advise us. {FILLER} Which way?")], 2000)
    assert excerpt.chars <= 2000 and excerpt.unseen
    assert [excerpt.sentences[at].text for at in (0, -1)] == ["Advise us.", "Which way?"]


def test_a_copied_sentence_is_given_although_the_analyst_missed_it():
    notes = with_reply(BLANK, step_prompt([ASH], [], BLANK), '{"ideas": [{"label": "No ferry", "for": [2]}]}')
    sources = [Source("a file", f"{FILLER} Note: **{FACT.upper()}**", name="terms.txt"), task_as_source("The ferry?")]
    assert [(each.idea, each.name) for each in with_copied_givens(notes, [ASH], sources).givens] == [(0, "terms.txt")]


def test_a_result_that_two_agents_got_is_shown_once_and_only_from_its_step_on():
    sources = [Source("a tool's result", FACT, "tool", "timetable", agent, step=0) for agent in ("ash", "birch")]
    sources.append(Source("a note", "Be </given> brief.", "note", step=2))
    prompt = step_prompt([ASH], excerpts_for([ASH], sources, 1000), BLANK)
    assert prompt.text.count("</given>") == 1 and "brief" not in prompt.text
    notes = with_reply(BLANK, prompt, json.dumps({"ideas": [{"label": "No ferry", "for": [3], "given": [1]}]}))
    assert [(each.source, each.name, each.agent) for each in notes.givens] == [
        ("tool", "timetable", "ash"),
        ("tool", "timetable", "birch"),
    ]
    later = ASH._replace(step=2)
    assert step_prompt([later], excerpts_for([later], sources, 1000), BLANK).text.count("</given>") == 2


def test_every_kind_of_source_is_found_and_those_with_no_text_are_unseen():
    table = Table("ab", prompt="Which way?")
    team = table.state.team
    team = team.model_copy(
        update={"agents": (team.agents[0].model_copy(update={"system_message": "Be wary."}), team.agents[1])}
    )
    start = table.state.start.model_copy(
        update={
            "team": team,
            "history": (ev.Exchange(prompt="When?", answer="Monday."),),
            "attachments": (ev.Attachment(name="map.png", media_type="image/png", sha256="0"),),
        }
    )
    table.state, table.log = None, []
    table.record(start)
    first, second = table.due()
    table.reply(first, "Drive.", sources=(ev.Source(url="https://example.org", title="Ferry times"),))
    request = ev.ToolRequest(id="1", tool="timetable", arguments="{}")
    table.reply(second, "", paused=True, tool_requests=(request,))
    table.record(ev.ToolStarted(call=second.call, number=0))
    table.record(ev.ToolFinished(call=second.call, number=0, ok=True, text=FACT))
    sources = sources_of(table.state)
    assert {(each.text, each.agent) for each in sources if each.text} == {
        ("When?\nMonday.", None),
        ("Which way?", None),
        ("Be wary.", "a"),
        ("Ferry times", "a"),
        (FACT, "b"),
    }
    unseen = [(each.name, each.agent) for excerpt in excerpts_for([ASH], sources, 1000) for each in excerpt.unseen]
    assert unseen == [("map.png", None), ("web search", "a")]
