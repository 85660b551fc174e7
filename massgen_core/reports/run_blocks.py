"""Lays out a run's findings as blocks, for the case study of that run and for the case study of a change."""

from massgen_core.analysis.reading import Idea
from massgen_core.analysis.tool_use import sources_of
from massgen_core.findings.finding import Line, Strong, joined, plain
from massgen_core.findings.run import agents, ballots, ideas
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.caveats import doubts_about_vote
from massgen_core.findings.run.charts import EVOLUTION_TITLE
from massgen_core.findings.run.credit import fate, origin, telling
from massgen_core.findings.run.phrases import name
from massgen_core.findings.run.progress import narrate, story
from massgen_core.protocol.writes import writes_notice
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.style import Chart, Scales, Theme
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.reports.document import Block, Demo, Heading, Items, Picture, Quoted, Statement, Table, cited, stated
from massgen_core.reports.reported_run import JOURNEY, ReportedRun
from massgen_core.text.formats import basename, listed
from massgen_core.text.sentences import excerpt

_PLACED = ("what_if", "conclusion", *JOURNEY, "vote", "teamwork", "tools", "analyst", "cost")
"""The kinds of finding that have a place of their own in a case study."""
_EXCERPT_CHARS, _WHOLE_ANSWER_CHARS = 420, 1200


def charts(run: ReportedRun, theme: Theme, scales: Scales) -> dict[str, Chart]:
    drawn = {
        "evolution": evolution_chart(run.state, run.reading, run.borrowing, theme, scales),
        "agreement": agreement_chart(run.state, theme),
        "votes": rounds_chart(run.state, theme, scales),
    }
    return {f"{run.role}-{key}": chart for key, chart in drawn.items()}


def opening_of(markdown: str) -> Quoted:
    """Quotes the start of a text, or all of one that is hardly longer."""
    return Quoted(markdown if len(markdown) <= 1.3 * _EXCERPT_CHARS else excerpt(markdown, _EXCERPT_CHARS))


def prompt_under(title: str, run: ReportedRun) -> list[Block]:
    """Quotes the prompt, unless it is the title."""
    prompt = run.state.start.prompt
    return [] if title == prompt else [Statement(["The prompt:"], "aside"), opening_of(prompt)]


def conclusion(run: ReportedRun, briefly: bool) -> list[Block]:
    """States the conclusion with the final answer's opening or, if room is short, with no more than a sentence."""
    state, found = run.state, run.findings["conclusion"]
    blocks: list[Block] = [Statement(found.headline, "foremost")]
    if state.final:
        opening = opening_of(state.final.text)
        if found.quotations and (briefly or found.facts.position.final.text not in opening.markdown):
            blocks.append(Quoted(found.quotations[0].text))
        elif not (briefly and found.facts.words.kind == "line"):
            blocks.append(opening)
    return [*blocks, Statement([writes_notice(state)], "warning")] if writes_notice(state) else blocks


def evolution(run: ReportedRun) -> list[Block]:
    return [Picture(f"{run.role}-evolution", EVOLUTION_TITLE)] if len(run.trajectories) > 1 else []


def teamwork_and_analyst(run: ReportedRun) -> list[Block]:
    blocks: list[Block] = []
    if found := run.findings.get("teamwork"):
        blocks.append(Statement([Strong(f"{found.title}."), " ", *found.text], "result"))
    source = run.text("analyst") if run.has_analyst else [source_of_reading(run.state, run.reading)]
    return [*blocks, Statement(source, "aside")] if any(source) else blocks


def other_findings(run: ReportedRun, level: int) -> list[Block]:
    """Gives a section to each finding that has no place of its own."""
    others = [found for kind, found in run.findings.items() if kind not in _PLACED]
    return [block for found in others for block in (Heading(level, found.title), *stated(found))]


def team(run: ReportedRun) -> Table:
    rows: list[Line] = [["Agent", "Model", "Part in the run"]]
    for agent in run.state.team.agents:
        model = basename(agent.backend.model)
        if agent.backend.reasoning.effort:
            model += f", {agent.backend.reasoning.effort} effort"
        rows.append([name(run.state, agent.id), model, agents.part_in_run(run.state, agent.id)])
    return Table(rows)


def tools(run: ReportedRun, level: int) -> list[Block]:
    found = run.findings.get("tools")
    if found is None:
        return []
    deeds = Items([[name(run.state, agent), f": {done}."] for agent, done in found.facts.items()])
    blocks: list[Block] = [Heading(level, found.title), Statement(found.text), deeds]
    if sources := [source.url or source.title for source in sources_of(run.state.tool_uses)]:
        blocks.append(Statement([f"The tools brought up: {', '.join(sources)}."], "aside"))
    return blocks


def changes_of_mind(run: ReportedRun) -> list[Block]:
    """Quotes each change of position, each response to an idea, and each agent that did not go along."""
    moved, dissented = (
        run.findings[kind].quotations if kind in run.findings else () for kind in ("changes", "dissent")
    )
    return cited([*moved, *ideas.responses(run), *dissented])


def votes(run: ReportedRun) -> list[Block]:
    """Lists every vote in the order cast, and then the result."""
    state, blocks = run.state, list[Block]()
    for step in state.vote_steps:
        if step.outcomes:
            lines = [ballots.ballot(run, step, outcome) for outcome in step.outcomes.values()]
            blocks += [Heading(4, ballots.vote_title(state, step)), Items(lines)]
        if step.is_ranking and step.votes:
            rows: list[Line] = [[name(state, author), f"{earned:g}"] for author, earned in step.points.items()]
            blocks.append(Table([["Answer", "Points"], *rows]))
    blocks.append(Statement([Strong("Result."), " ", *narrate(state)], "result"))
    doubts = doubts_about_vote(state)
    return [*blocks, Statement(doubts, "aside")] if doubts else blocks


def idea_table(run: ReportedRun) -> list[Block]:
    """Gives a row to each idea. A column that would be empty is left out."""
    state, found = run.state, telling(run.reading.ideas)

    def cell(who: list[str]) -> str | Strong:
        return name(state, who[0]) if len(who) == 1 else listed([state.names[agent] for agent in who]) or "–"

    def whence(idea: Idea) -> str | Strong:
        parts = origin(state, idea)
        return parts[0] if len(parts) == 1 else plain(parts) or "–"

    columns: dict[str, Line] = {
        "Idea": [idea.text for idea in found],
        "Came from": [whence(idea) for idea in found],
        "Taken up by": [cell(idea.agents_who("took up")) for idea in found],
        "Repeated by": [cell(idea.agents_who("repeated")) for idea in found],
        "Also stated by": [cell(idea.agents_who("stated")) for idea in found],
        "Argued against by": [cell(idea.agents_who("argued against")) for idea in found],
        "In the final answer": [fate(idea).capitalize() or "–" for idea in found],
    }
    filled = {title: cells for title, cells in columns.items() if set(cells) != {"–"}}
    return [Table([list(filled), *zip(*filled.values(), strict=True)])] if found else []


def about_final_answer(run: ReportedRun) -> Line:
    final = run.state.final
    return joined([[final.note], run.detail("conclusion"), ideas.final_ideas(run)]) if final else run.text("conclusion")


def is_final_in_appendix(run: ReportedRun) -> bool:
    """Tells whether the final answer is so long that only the appendix gives it whole."""
    return run.state.final is not None and len(run.state.final.text) > _WHOLE_ANSWER_CHARS


def final_answer(run: ReportedRun) -> list[Block]:
    if run.state.final and is_final_in_appendix(run):
        return [Statement(["The appendix has it whole. It begins:"], "aside"), opening_of(run.state.final.text)]
    return [Quoted(run.state.final.text)] if run.state.final else []


def demo(run: ReportedRun) -> Demo:
    return Demo([[Strong(f"{title}."), " ", *line] for title, line in story(run.state)])
