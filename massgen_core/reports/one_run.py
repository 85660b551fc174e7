"""The case study of one run: which of its findings, in what order. The keys of its passages are stored with drafts."""

from massgen_core.analysis.captions import has_ranking
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run import agents, ballots, caveats, ideas
from massgen_core.findings.run.lesson import lesson
from massgen_core.reports import run_blocks
from massgen_core.reports.appendix import appendix
from massgen_core.reports.document import Block, Heading, PageEnd, Picture, SideBySide, Statement, cited, leading
from massgen_core.reports.drafts import Passages
from massgen_core.reports.reported_run import JOURNEY, ReportedRun

_MOST_AGENTS_WITH_ROOM = 4


def one_run(run: ReportedRun, title: str, prose: Passages, evidence: list[Block]) -> list[Block]:
    def section(key: str, heading: str, text: Line) -> list[Block]:
        return [Heading(2, heading), *prose(key, heading, text)]

    return [
        *_first_page(run, title, prose),
        Heading(2, "Agents"),
        run_blocks.team(run),
        *section("process", "The Collaborative Process", process(run)),
        *_approaches(run, prose),
        *run_blocks.tools(run, 3),
        *_changes_of_mind(run, prose),
        *section("voting", "The Voting Pattern", ballots.voting_pattern(run)),
        *_votes(run),
        *_ideas(run, prose),
        *section("final", "The Final Answer", run_blocks.about_final_answer(run)),
        *_final_answer(run),
        *run_blocks.other_findings(run, 2),
        *evidence,
        *section("conclusion", "Conclusion", caveats.assessment(run)),
        Heading(2, "Demo"),
        run_blocks.demo(run),
        *appendix(run),
    ]


def summary(run: ReportedRun) -> Line:
    return joined([agents.introduction(run.state), run.headlines(*JOURNEY), run.text("vote", "cost")])


def process(run: ReportedRun) -> Line:
    return agents.first_answers(run.state, run.borrowing)


def _first_page(run: ReportedRun, title: str, prose: Passages) -> list[Block]:
    """Lays out a page that can stand alone: the conclusion, how the answers evolved and what teamwork added."""
    blocks = [*run_blocks.prompt_under(title, run), *leading(run.findings.get("what_if"))]
    blocks += run_blocks.conclusion(run, briefly=bool(blocks) or len(run.state.names) > _MOST_AGENTS_WITH_ROOM)
    chart = run_blocks.evolution(run)
    blocks += [
        *prose("summary", "Summary", lesson(run).shows),
        Statement(summary(run)),
        *chart,
        *run_blocks.teamwork_and_analyst(run),
    ]
    return [*blocks, PageEnd()] if chart else blocks


def _approaches(run: ReportedRun, prose: Passages) -> list[Block]:
    blocks: list[Block] = [Heading(3, "Each agent's approach")]
    for agent in run.state.team.agents:
        text = prose(f"approach:{agent.id}", f"{agent.name}'s approach", agents.approach(run, run.borrowing, agent))
        blocks.append(SideBySide([Heading(4, agent.name, run.colour(agent.id)), *text], _first_answer(run, agent.id)))
    return blocks


def _first_answer(run: ReportedRun, agent: str) -> list[Block]:
    """Quotes a first answer's own line, and then its ideas or, where those are not known, how it begins."""
    if agent not in run.trajectories:
        return []
    line = agents.first_line(run, agent)
    lead: list[Block] = [Statement(line)] if line else []
    position = [] if line else agents.first_position_quoted(run, agent)
    if its_ideas := ideas.first_ideas_quoted(run, agent):
        return [*lead, *cited([*position, *its_ideas])]
    text = run.state.answer(agent, 1).text
    opening = run_blocks.opening_of(text)
    return [*lead, opening, *cited([] if opening.markdown == text else position)]


def _changes_of_mind(run: ReportedRun, prose: Passages) -> list[Block]:
    if len(run.state.answers) < 2:
        return []
    title = "Who changed their mind"
    told = prose("changes", title, run.text("changes", "dissent"))
    return [Heading(3, title), *told, *run_blocks.changes_of_mind(run)]


def _votes(run: ReportedRun) -> list[Block]:
    if not any(step.votes for step in run.state.steps):
        return run_blocks.votes(run)
    title = "The rankings" if has_ranking(run.state) else "The votes, round by round"
    return [SideBySide(run_blocks.votes(run), [Picture(f"{run.role}-votes", title)])]


def _ideas(run: ReportedRun, prose: Passages) -> list[Block]:
    """Tables the ideas. What the author wrote here stays, even if a later reading finds none."""
    if len(run.state.answers) < 2:
        return []
    title = "Who Brought Which Idea"
    blocks = prose("ideas", title, ideas.idea_counts(run), "It needs an analyst's reading.")
    blocks += run_blocks.idea_table(run)
    return [Heading(2, title), *blocks] if blocks else []


def _final_answer(run: ReportedRun) -> list[Block]:
    """Quotes the final answer or, if it is long and has been read, the sentences that hold its ideas."""
    if run_blocks.is_final_in_appendix(run) and (its_ideas := ideas.final_ideas_quoted(run)):
        return [*cited(its_ideas), Statement(["The appendix has it whole."], "aside")]
    return run_blocks.final_answer(run)
