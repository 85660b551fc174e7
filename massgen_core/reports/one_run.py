"""The case study of one run."""

from massgen_core.analysis.captions import has_ranking
from massgen_core.reports import descriptions, facts, opening, thinking
from massgen_core.reports.appendix import appendix
from massgen_core.reports.document import Block, Heading, PageEnd, Picture, SideBySide, Statement
from massgen_core.reports.drafts import Passages
from massgen_core.reports.subject import Subject

_MOST_AGENTS_WITH_ROOM = 4
_RANKINGS = {"votes": "The rankings", "backing": "Each agent's first choice"}
_VOTES = {"votes": "The votes, round by round", "backing": "Who backed whom"}


def one_run(run: Subject, title: str, prose: Passages, evidence: list[Block]) -> list[Block]:
    blocks = _first_page(run, title, prose)
    blocks += [Heading(2, "Agents"), facts.agents(run)]
    blocks += _section(prose, "process", "The Collaborative Process", descriptions.process(run))
    blocks += _approaches(run, prose)
    blocks += facts.tools(run)
    blocks += _changes_of_mind(run, prose)
    blocks += _section(prose, "voting", "The Voting Pattern", descriptions.voting(run))
    blocks += _votes(run)
    blocks += _ideas(run, prose)
    blocks += _section(prose, "final", "The Final Answer", descriptions.final(run))
    blocks += _final_answer(run)
    if evidence:
        blocks += [Heading(2, "Evidence from a study"), *evidence]
    blocks += _section(prose, "conclusion", "Conclusion", descriptions.conclusion(run))
    return [*blocks, Heading(2, "Demo"), facts.demo(run), *appendix(run)]


def _first_page(run: Subject, title: str, prose: Passages) -> list[Block]:
    blocks: list[Block] = []
    if title != run.state.start.prompt:
        blocks += [Statement(["The prompt:"], "aside"), facts.excerpt(run.state.start.prompt)]
    chart = opening.positions(run)
    blocks += opening.conclusion(run, briefly=bool(blocks) or len(run.state.names) > _MOST_AGENTS_WITH_ROOM)
    blocks += [*prose("summary", "Summary", descriptions.summary(run)), *chart]
    blocks += [*opening.teamwork(run), *opening.who_read(run)]
    return [*blocks, PageEnd()] if chart else blocks


def _section(prose: Passages, key: str, title: str, from_the_log: str) -> list[Block]:
    return [Heading(2, title), *prose(key, title, from_the_log)]


def _approaches(run: Subject, prose: Passages) -> list[Block]:
    blocks: list[Block] = []
    for agent in run.state.team.agents:
        described = prose(f"approach:{agent.id}", f"{agent.name}'s approach", descriptions.approach(run, agent))
        name = Heading(4, agent.name, run.colour_indexes[agent.id])
        blocks.append(SideBySide([name, *described], thinking.approach(run, agent.id)))
    return [Heading(3, "Each agent's approach"), *blocks]


def _changes_of_mind(run: Subject, prose: Passages) -> list[Block]:
    if len(run.state.answers) < 2:
        return []
    title = "Who changed their mind"
    return [Heading(3, title), *prose("changes", title, descriptions.changes(run)), *thinking.changes_of_mind(run)]


def _votes(run: Subject) -> list[Block]:
    if not any(step.votes for step in run.state.steps):
        return facts.votes(run, 4)
    charts = _RANKINGS if has_ranking(run.state) else _VOTES
    return [SideBySide(facts.votes(run, 4), [Picture(f"{run.role}-{name}", title) for name, title in charts.items()])]


def _final_answer(run: Subject) -> list[Block]:
    """A long one is told by its ideas, where those are known."""
    is_long = run.state.final is not None and facts.is_too_long_to_quote(run.state.final.text)
    its_ideas = thinking.in_the_final_answer(run) if is_long else []
    return [*its_ideas, *facts.final_answer(run, passages=not its_ideas)]


def _ideas(run: Subject, prose: Passages) -> list[Block]:
    """What the author wrote here stays, even if a later reading finds no ideas."""
    if len(run.state.answers) < 2:
        return []
    title = "Who Brought Which Idea"
    blocks = [*prose("ideas", title, descriptions.ideas(run), "It needs an analyst's reading."), *thinking.ideas(run)]
    return [Heading(2, title), *blocks] if blocks else []
