"""A slide has about 50 words or fewer, and what it leaves out is one key away and in the notes."""

from dataclasses import replace
from io import BytesIO
from statistics import median

import pytest
from pptx import Presentation

from massgen_core.analysis.replay import History
from massgen_core.findings.finding import plain
from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.protocol.reducer import fold
from massgen_core.reports.talks.brief import cut_to, fair_share
from massgen_core.reports.talks.edits import Edits, SlideEdit, edited
from massgen_core.reports.talks.makers import comparison_talk, run_talk, study_talk
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.reports.talks.powerpoint.deck import to_pptx
from massgen_core.reports.talks.slides import Audience, Talk
from massgen_core.reports.talks.titles import prompt_title
from massgen_core.store.readings import notes_on
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
from massgen_core.transfer.recordings import recorded_notes, recordings
from tests.findings.test_study_surfaces import generated
from tests.support import bakery, hard_runs, takeover
from tests.support.high_street import tagged
from tests.support.processes import upstream
from tests.support.random_runs import stored_random_run
from tests.support.slide_words import BULLETS, CELLS, FIVE_COLUMNS, FOURTEEN_BULLETS, count_words, on_screen
from tests.support.table import Table

MOST_WORDS, MOST_SMALL_PRINT = 55, 35
AUDIENCES = [Audience(), Audience(has_phones=True, is_blind=True)]
TABLES = hard_runs.tables()
RECORDED = [(fold(entries), recorded_notes(run_id)) for run_id, entries in recordings().items()]


def too_wordy(*talks):
    """Lists the slides that have too many words, the hidden ones too. A poll must show every option, however many."""
    found = []
    for slide in (slide for talk in talks for slide in talk.slides):
        text, small_print = on_screen(slide)
        most = max(MOST_WORDS, 11 * len(slide.options))
        if count_words(text) > most or count_words(small_print) > MOST_SMALL_PRINT:
            found.append((slide.key, count_words(text), text, small_print))
    return found


def by_key(talk, edits=None):
    return {slide.key: slide for slide in edited(talk, edits or Edits()).shown}


def in_powerpoint(slide):
    [native] = Presentation(BytesIO(to_pptx("", [slide]))).slides
    return native


def test_the_recordings_have_few_words():
    talks = [run_talk(*run, audience) for run in RECORDED for audience in AUDIENCES]
    assert too_wordy(*talks) == []
    assert median(count_words(" ".join(on_screen(slide))) for talk in talks for slide in talk.shown) <= 50


@pytest.mark.parametrize("name", TABLES)
def test_long_formatted_answers_from_any_number_of_agents_have_few_words(name):
    state = TABLES[name].state
    notes = bakery.notes(state) if name == "bakery" else None
    assert too_wordy(*(run_talk(state, notes, audience) for audience in AUDIENCES)) == []


def test_the_real_councils_have_few_words():
    councils = hard_runs.councils(upstream("teamwork/frontier-councils.json")).values()
    assert too_wordy(*(run_talk(table.state, None, AUDIENCES[0]) for table in councils)) == []


def test_generated_runs_of_every_kind_have_few_words(store):
    ids = [stored_random_run(store, seed) for seed in range(60)]
    assert too_wordy(*(run_talk(store.state(each), notes_on(store, each), AUDIENCES[0]) for each in ids)) == []


@pytest.mark.parametrize("table", [takeover.with_the_note(), TABLES["ten"]], ids=["three", "ten"])
def test_a_live_slide_has_few_words_at_every_moment(table):
    history = History()
    history.extend(table.log)
    talks = [run_talk(history.at(at), None, AUDIENCES[0]) for at in range(1, len(history), 2)]
    assert too_wordy(*(replace(talk, slides=[s for s in talk.slides if s.key == "live"]) for talk in talks)) == []


def test_once_a_long_note_is_answered_the_live_slide_keeps_what_each_says_now():
    table = takeover.after_the_first_vote().tell(takeover.note(f"{takeover.TENDER} " * 3))
    table.holds_between_steps = True
    line = "Take a licence for a year, and buy only if the customer stays"
    table.say(**{agent: tagged(f"The view of {agent}.", line, takeover.WHY) for agent in takeover.AGENTS})
    live = by_key(run_talk(table.state, None, Audience()))["live"]
    assert all(panel.headline.startswith("“Take a licence for a year") for panel in live.panels)
    assert takeover.TENDER in live.more and takeover.WHY[:-1] in live.more


def test_comparisons_have_few_words():
    hard = [(fold(hard_runs.entries_of(TABLES[name], name)), None) for name in ("ten", "table", "code", "market")]
    sets = [RECORDED[:2], RECORDED[2:], hard[:2], hard]
    assert too_wordy(*(comparison_talk(runs, None, audience) for runs in sets for audience in AUDIENCES)) == []


def test_the_recorded_study_is_a_short_talk_that_leads_up_to_its_pick_and_then_shows_where_that_fails(store):
    add_recorded_study(store)
    talk = study_talk(store, RECORDED_ID)
    assert too_wordy(talk) == []
    slides = by_key(talk)
    assert list(slides) == [
        *("question", "method", "verdict-rubric", "teamwork-4", "cost", "pick"),
        *("categories", "reasons-3", "reply-0-0", "doubts", "summary"),
    ]
    assert "My toaster came 12 days ago" in on_screen(slides["question"])[0]
    assert "as it's beyond the 30-day window." in on_screen(slides["reply-0-0"])[0]
    assert "nobody has checked any of them" in on_screen(slides["doubts"])[0]
    assert slides["summary"].figure.rows[0] == ("Granite 8B", "10 of 20", "$0.156")


@pytest.mark.parametrize("seed", range(20))
def test_a_generated_study_has_few_words_on_a_slide_and_every_caveat_on_one(seed):
    found = generated(seed)
    slides = study_slides(found, lambda _: hard_runs.ESSAY)
    assert too_wordy(Talk("", tuple(slides))) == []
    shown = " ".join(on_screen(slide)[0] for slide in slides if slide.showing == "shown")
    assert all(plain(each.text)[:100] in shown for each in found.of_kind("caveat"))


@pytest.mark.parametrize("name", ["lines", "rounds", "ten", "table"])
def test_every_first_answer_and_the_final_one_can_be_read_whole_and_is_in_the_notes(name):
    state = TABLES[name].state
    slides = by_key(run_talk(state, None, Audience()))
    for key, texts in (
        ("first-answers", [state.answer(agent, 1).text for agent in state.names]),
        ("answer", [state.final.text]),
    ):
        notes = in_powerpoint(slides[key]).notes_slide.notes_text_frame.text
        for text in texts:
            assert text in [each.markdown for each in slides[key].wholes]
            assert text[:60] in notes + on_screen(slides[key])[0] and text[-20:] in notes + on_screen(slides[key])[0]


def test_a_line_that_is_cut_is_whole_for_the_room_and_in_the_notes():
    crowded = hard_runs.in_lines(hard_runs.TEXTS[:3], hard_runs.LINES[1:2])
    slide = by_key(run_talk(crowded.state, None, Audience()))["first-answers"]
    assert all(panel.headline.endswith("Friday…”") for panel in slide.panels)
    assert "or not at all" in slide.notes and "or not at all" in slide.wholes[-1].markdown


def test_a_large_team_has_one_speaker_for_each_position_and_the_presenter_can_bring_in_another():
    talk = run_talk(TABLES["ten"].state, None, Audience())
    shown = by_key(talk)["first-answers"].shown_panels
    assert [(each.headline, each.detail) for each in shown] == [
        ("0", "(2 others agree)"),
        ("1", "(2 others agree)"),
        ("2", "(1 other agrees)"),
        ("3", "(1 other agrees)"),
    ]
    edits = Edits(slides={"first-answers": SlideEdit(quotations={"hazel 1": (0, 4)})})
    assert "Hazel 3 Yes." in on_screen(by_key(talk, edits)["first-answers"])[0]


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Should we buy it? Yes or no.", "Should we buy it? Yes or no."),
        ("We bake bread. " * 20 + "Should we open a second shop? Be brief.", "Should we open a second shop?"),
        ("Summarise this **long** report.\n\n" + "It rained. " * 40, "Summarise this long report."),
        ("We bake " + "bread and " * 40 + "cakes", "A question for AI agents"),
        (hard_runs.LONG_CODE, "A question for AI agents"),
    ],
)
def test_a_title_is_never_a_prompt_cut_in_mid_sentence(prompt, title):
    talk = run_talk(Table("ab", prompt).stop().state, None, Audience())
    opening = talk.slides[0]
    assert prompt_title(prompt) == talk.title == title
    assert opening.is_opening and opening.title in (title, "Two AI agents, one question")
    assert prompt == title or opening.wholes[0].markdown == prompt.strip()
    assert on_screen(opening)[0].count(title) <= 1


def test_the_note_the_interview_and_the_rooms_path_have_their_slides_in_the_order_in_which_they_came():
    asked = [
        Interview(id=str(n), agent="ash", moment=1, after_notes=1, question=question, reply=reply, status="done")
        for n, (question, reply) in enumerate([("Why?", takeover.ACCOUNT), ("And so " * 90, hard_runs.ESSAY)])
    ]
    polls = {"first": {"@1 ash": 2}, "latest": {"@2 ash": 2, "@1 cedar": 1}}
    state = replace(takeover.with_the_note().state, inquiries=Inquiries(asked=tuple(asked), polls=polls))
    talk = run_talk(state, None, Audience(has_phones=True))
    slides = by_key(talk)
    assert too_wordy(talk) == []
    assert [key for key in slides if key in ("first-answers", "notes", "changes")] == [
        "first-answers",
        "notes",
        "changes",
    ]
    assert (slides["notes"].highlight, slides["changes"].reminder.headline) == (takeover.TENDER, takeover.TENDER)
    assert "changed position" not in on_screen(slides["notes"])[0] and "Ash changed position" in slides["notes"].notes
    assert slides["paths"].title == "The room moved the same way as Ash"
    assert [slides[key].title for key in ("interviews", "interviews 2")] == [
        "Ash was asked: “Why?”",
        "Ash was asked a question",
    ]
    assert "not proof" in slides["interviews"].source


@pytest.mark.parametrize(
    ("polls", "title"),
    [
        ({"first": {"@1 birch": 2}, "latest": {"@2 ash": 2}}, "The room chose the same position both times"),
        ({"first": {"@1 birch": 2}, "latest": {"@1 cedar": 2}}, "The room changed its choice"),
        ({"first": {"@1 birch": 2}}, "Two positions at first and at the end, but one agent moved"),
    ],
)
def test_the_room_is_said_to_move_like_an_agent_only_if_it_did(polls, title):
    state = replace(takeover.with_the_note().state, inquiries=Inquiries(polls=polls))
    assert by_key(run_talk(state, None, Audience(has_phones=True)))["paths"].title == title


def test_an_own_slide_with_fourteen_bullets_or_five_columns_is_whole_in_the_page_and_in_powerpoint():
    texts = {"own-a": FOURTEEN_BULLETS, "own-b": f"What each would cost:\n\n{FIVE_COLUMNS}\n\nFrom our accountant."}
    edits = Edits(slides={key: SlideEdit(text=text) for key, text in texts.items()})
    slides = by_key(run_talk(bakery.table().state, None, Audience()), edits)
    assert all(each in on_screen(slides["own-a"])[0] for each in BULLETS)
    assert "\n".join(BULLETS) in [shape.text for shape in in_powerpoint(slides["own-a"]).shapes]
    assert " ".join(cell for row in CELLS for cell in row) + " From our accountant." in on_screen(slides["own-b"])[0]
    [table] = [shape.table for shape in in_powerpoint(slides["own-b"]).shapes if shape.has_table]
    assert [[cell.text for cell in row.cells] for row in table.rows] == CELLS


def test_a_final_answer_keeps_all_five_columns_of_its_table():
    slide = by_key(
        run_talk(hard_runs.voted({"a": "One.", "b": "Two.", "c": "Three."}, FIVE_COLUMNS).state, None, Audience())
    )["answer"]
    assert " ".join(cell for row in CELLS for cell in row) in on_screen(slide)[0]


def test_a_cut_falls_after_a_clause_and_closes_its_quotation():
    assert cut_to("“Buy the firm this year, if the bank agrees to lend”", 7) == "“Buy the firm this year…”"
    assert cut_to("“Buy it”", 2) == "“Buy it”"
    assert [fair_share(needs, 30) for needs in ([2, 20, 40], [5, 6], [])] == [14, 6, 0]
