"""The case study of one run: two pages, and an appendix. The keys of its sections and passages are stored in drafts."""

from dataclasses import replace
from typing import Any

from massgen_core.findings.finding import joined
from massgen_core.findings.run import agents, ballots
from massgen_core.findings.run.lesson import Lesson, Marking, lesson
from massgen_core.findings.run.turning import turning_title
from massgen_core.reports import appendix
from massgen_core.reports.document import Block, Section, Statement
from massgen_core.reports.drafts import Draft, Passages
from massgen_core.reports.paper import MOST_PAGES, MOST_WORDS, pages_of, words_in
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.sections import APPENDIX, shown_blocks
from massgen_core.reports.telling import Room, Telling, said
from massgen_core.text.formats import count

_WORDS_FOR_THE_AUTHOR = 110
"""The words that are left free, for the title and for what the author adds."""

_LEAST_ROOM = Room(
    prompt_chars=0,
    answer_chars=0,
    quotation_chars=80,
    agents=3,
    turns=1,
    ballots=1,
    has_roles=False,
    has_approaches=False,
    has_details=False,
    has_chart=False,
)
_WANTED: tuple[dict[str, Any], ...] = (
    {"agents": 6},
    {"prompt_chars": 160, "answer_chars": 220},
    {"agents": Room.agents},
    {"quotation_chars": 130},
    {"prompt_chars": 260, "answer_chars": 380},
    {"turns": 2, "ballots": 2},
    {"quotation_chars": 190},
    {"has_chart": True},
    {"has_approaches": True},
    {"ballots": 3},
    {"has_roles": True},
    {"has_details": True},
    {"answer_chars": 600},
    {"quotation_chars": Room.quotation_chars},
    {"answer_chars": 850},
    {"prompt_chars": Room.prompt_chars},
    {"turns": Room.turns},
    {"ballots": Room.ballots},
    {"answer_chars": Room.answer_chars},
)
"""What is added to the least, in turn, if the body still fits its pages with it."""


def lesson_of(draft: Draft, run: ReportedRun) -> Lesson:
    """Draws the lesson. The author's check of the final answer counts for more than a study's."""
    return lesson(run, Marking(draft.verdict == "right", "the author's check") if draft.verdict else run.marking)


def one_run(run: ReportedRun, lesson: Lesson, title: str, prose: Passages, evidence: list[Section]) -> list[Section]:
    telling = Telling(run, _room_for(run, lesson, title))
    body = _body(telling, lesson, title, prose)
    rest = [
        *evidence,
        appendix.demo(run),
        appendix.prompt(telling),
        appendix.ideas(run, prose),
        *appendix.record(telling),
    ]
    return [*body, Section(APPENDIX, "Appendix", parts=[*rest, appendix.wording(telling), appendix.how_to_repeat(run)])]


def _room_for(run: ReportedRun, lesson: Lesson, title: str) -> Room:
    """Finds the most that fits. It goes by the log's own text, so that nothing comes or goes as the author types."""

    def fits(room: Room) -> bool:
        blocks = list(shown_blocks(_body(Telling(run, room), lesson, title, Passages(Draft()))))
        return words_in(blocks) <= MOST_WORDS - _WORDS_FOR_THE_AUTHOR and pages_of(title, blocks) <= MOST_PAGES

    if fits(Room()):
        return Room()
    room = _LEAST_ROOM
    for more in _WANTED:
        if fits(larger := replace(room, **more)):
            room = larger
    return room


def _body(telling: Telling, lesson: Lesson, title: str, prose: Passages) -> list[Section]:
    run = telling.run
    telling.whole += [run.state.start.prompt] * (title == run.state.start.prompt.strip())
    opening = [
        *prose("summary", "Summary", lesson.shows),
        *telling.prompt(),
        *said(telling.as_room_allows("what_if"), "result"),
        *telling.conclusion(),
        *said([lesson.marked] * prose.is_rewritten("summary"), "result"),
        *telling.paths(),
    ]
    rules = agents.rules(run.state) if telling.room.has_details else []
    sections = [
        Section("summary", "What This Case Shows", opening),
        Section("agents", "Agents", [*telling.team(), Statement(joined([rules, telling.text("cost")]))]),
        Section("process", "The Collaborative Process", _process(telling, prose)),
    ]
    if "changes" in run.findings:
        turning = [*telling.notes(), *prose("changes", "Turning point", telling.changes()), *telling.turns()]
        sections.append(Section("changes", turning_title(run), turning))
    pattern = ballots.voting_pattern(run, telling.room.has_details)
    voting = [*telling.result(), *prose("voting", "The Voting Pattern", pattern), *telling.ballots()]
    final = [*prose("final", "The Final Answer", telling.about_the_answer()), *telling.answer()]
    ending = [*telling.teamwork(), *prose("conclusion", "Conclusion", lesson.teaches), *said(lesson.limit, "aside")]
    return [
        *sections,
        Section("voting", "The Voting Pattern", voting),
        Section("final", "The Final Answer", final),
        Section("conclusion", "Conclusion", ending),
    ]


def _process(telling: Telling, prose: Passages) -> list[Block]:
    """Says how the agents began, and gives each one's approach under its own words for it."""
    run, room = telling.run, telling.room
    began = joined(
        [telling.headline("beginning"), agents.first_answers(run.state, run.borrowing), telling.headline("tools")]
    )
    blocks = prose("process", "The Collaborative Process", began)
    if not run.trajectories:
        return blocks
    for agent in run.state.team.agents[: room.agents]:
        approach = agents.approach(run, agent.id) if room.has_approaches else []
        blocks.append(telling.first_words(agent.id))
        blocks += prose(f"approach:{agent.id}", f"{agent.name}'s approach", approach, "Describe its approach.")
    if others := len(run.state.team.agents[room.agents :]):
        blocks.append(Statement([f"The appendix has the other {count(others, 'agent')}."], "aside"))
    return blocks
