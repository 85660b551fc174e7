"""What a case study keeps for its end: whatever its body has not told, the answers in full, and how to repeat it."""

from massgen_core import events as ev
from massgen_core.analysis.captions import has_ranking
from massgen_core.analysis.reading import Idea
from massgen_core.analysis.tool_use import sources_of
from massgen_core.findings.finding import Line, Strong, joined, plain
from massgen_core.findings.run import agents, ballots
from massgen_core.findings.run.caveats import faults
from massgen_core.findings.run.charts import EVOLUTION_TITLE, shared_wording
from massgen_core.findings.run.credit import fate, origin
from massgen_core.findings.run.credit import telling as worth_a_row
from massgen_core.findings.run.developments import own_account
from massgen_core.findings.run.ideas import idea_counts
from massgen_core.findings.run.phrases import name
from massgen_core.findings.run.progress import story
from massgen_core.findings.run.wording import WORDING_IS_NO_CREDIT, final_wording, later_wording
from massgen_core.reports.document import (
    Block,
    Demo,
    Heading,
    Items,
    Picture,
    Quoted,
    Section,
    SideBySide,
    Statement,
    Table,
    cited,
)
from massgen_core.reports.drafts import Passages
from massgen_core.reports.repeating import command_blocks, config_blocks, config_name
from massgen_core.reports.reported_run import JOURNEY, ReportedRun
from massgen_core.reports.telling import Telling, said
from massgen_core.text.formats import count, listed

_MOST_CHARS_IN_FULL, _MOST_ROLE_CHARS = 250_000, 400
_TOLD_ANOTHER_WAY = ("conclusion", *JOURNEY, "vote")
"""The kinds of finding whose details and quotations would only repeat the body and the answers."""


def demo(run: ReportedRun) -> Section:
    *steps, _result = story(run.state)
    return Section("demo", "Demo", [Demo([[Strong(f"{title}."), " ", *line] for title, line in steps])])


def prompt(telling: Telling) -> Section:
    whole = telling.run.state.start.prompt
    return Section("whole prompt", "The whole prompt", [] if whole in telling.whole else [Quoted(whole)])


def ideas(run: ReportedRun, prose: Passages) -> Section:
    """Tables the ideas. What the author wrote here stays, even if a later reading finds none."""
    title, blocks = "Who brought which idea", list[Block]()
    if len(run.state.answers) > 1:
        blocks = [*prose("ideas", title, idea_counts(run), "It needs an analyst's reading."), *idea_table(run)]
    return Section("ideas", title, blocks)


def idea_table(run: ReportedRun) -> list[Block]:
    """Gives a row to each idea. A column that would be empty is left out."""
    state, found = run.state, worth_a_row(run.reading.ideas)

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


def record(telling: Telling) -> list[Section]:
    """Gives a section to each thing that the body has not told, or not whole."""
    run, state = telling.run, telling.run.state
    team = [agents.with_model_and_role(state, each, _MOST_ROLE_CHARS) for each in state.team.agents]
    went_wrong = " ".join(faults(state))
    sections = [
        Section("team", "Models and roles", [] if state.team in telling.whole else [Items(team)]),
        Section("faults", "What went wrong", said([went_wrong] * (went_wrong not in telling.whole))),
        Section("votes", "The rankings" if has_ranking(state) else "The votes", _votes(telling)),
    ]
    for kind, found in run.findings.items():
        headline = found.headline if kind not in telling.headlines else []
        if kind in _TOLD_ANOTHER_WAY:
            blocks = said(headline)
        else:
            blocks = said(joined([headline, found.detail if kind not in telling.details else []]))
            blocks += cited([each for each in found.quotations if each not in telling.whole])
        sections.append(Section(f"finding:{kind}", found.title, blocks + (_tools(run) if kind == "tools" else [])))
    return [*sections, Section("answers", "The answers in full", _full_answers(telling))]


def _tools(run: ReportedRun) -> list[Block]:
    deeds: list[Line] = [[name(run.state, agent), f": {done}."] for agent, done in run.findings["tools"].facts.items()]
    sources = [source.url or source.title for source in sources_of(run.state.tool_uses)]
    return [Items(deeds), *said([f"The tools brought up: {', '.join(sources)}."] * bool(sources), "aside")]


def _votes(telling: Telling) -> list[Block]:
    """Draws the votes, and lists those whose reasons the body has not given."""
    run, state, blocks = telling.run, telling.run.state, list[Block]()
    if any(step.votes for step in state.steps):
        blocks.append(Picture(f"{run.role}-votes", "Points earned" if has_ranking(state) else "Round by round"))
    for step in state.vote_steps:
        told = {agent: telling.ballots_told.get((step.index, agent)) for agent in step.outcomes}
        lines = [ballots.ballot(run, step, each) for agent, each in step.outcomes.items() if told[agent] is None]
        lines += [ballots.uncut(run, step, vote) for vote in step.votes if told[vote.agent] is False]
        if lines:
            blocks += [Heading(4, ballots.vote_title(state, step)), Items(lines)]
        elif step.outcomes:
            blocks += [
                Heading(4, ballots.vote_title(state, step)),
                Statement(["Its ballots are in the article."], "aside"),
            ]
        if lines and (whole := list(told.values()).count(True)):
            blocks.append(Statement([f"The article has {count(whole, 'more ballot')}."], "aside"))
    return blocks


def wording(telling: Telling) -> Section:
    run, state, blocks = telling.run, telling.run.state, list[Block]()
    if len(state.answers) > 1:
        text: list[Block] = [Statement(joined([[shared_wording(state)], final_wording(state, run.borrowing)]))]
        if later := later_wording(state, run.borrowing):
            text.append(Items(later))
        charts = [Picture(f"{run.role}-agreement", "How much wording the answers share")]
        blocks = [Statement([WORDING_IS_NO_CREDIT], "aside"), SideBySide(text, charts)]
    return Section("wording", "Shared wording", blocks)


def how_to_repeat(run: ReportedRun) -> Section:
    file_name = config_name(run)
    return Section("command", "Command", [*command_blocks(run, file_name), *config_blocks(run, file_name)])


def _full_answers(telling: Telling) -> list[Block]:
    """Quotes the final answer, unless it has been given whole, and as many versions as a document can hold.

    Every own line and reason is there or in the body, even if its version is not.
    """
    run, state, blocks = telling.run, telling.run.state, list[Block]()
    if len(run.trajectories) > 1 and EVOLUTION_TITLE not in telling.whole:
        blocks.append(Picture(f"{run.role}-evolution", EVOLUTION_TITLE))
    final = state.final.text if state.final else None
    if final and final not in telling.whole:
        blocks += [Heading(4, "The final answer"), Quoted(final)]
    answers = [each for each in state.answers if each.text != final]
    shown = _as_many_as_fit(answers)
    for agent, its_name in state.names.items():
        its_own: list[Block] = []
        for outcome in (step.outcomes[agent] for step in state.steps if agent in step.outcomes):
            its_own += said([own_account(state, outcome)] * (outcome not in telling.whole))
            if isinstance(outcome, ev.AnswerSubmitted) and outcome in shown:
                its_own.append(Quoted(outcome.text, label=_label(run, outcome)))
            elif isinstance(outcome, ev.AnswerSubmitted) and outcome.text == final:
                its_own.append(Statement([f"{_label(run, outcome)}: this is the final answer."], "aside"))
        if its_own and (answers or len(state.answers) > 1):
            blocks += [Heading(4, its_name, run.colour(agent)), *its_own]
    if left_out := len(answers) - len(shown):
        note = f"Left out for length: {count(left_out, 'version')}. The run's JSON export has them all."
        blocks.append(Statement([note], "aside"))
    return blocks


def _as_many_as_fit(answers: list[ev.AnswerSubmitted]) -> list[ev.AnswerSubmitted]:
    """Chooses all the answers, or only the first ones, or none, so that no agent is favoured."""
    for some in (answers, [answer for answer in answers if answer.version == 1]):
        if sum(len(answer.text) for answer in some) <= _MOST_CHARS_IN_FULL:
            return some
    return []


def _label(run: ReportedRun, answer: ev.AnswerSubmitted) -> str:
    which = "First answer" if answer.version == 1 else f"Version {answer.version}"
    return f"{which}, {count(run.borrowing.answers[answer.agent, answer.version].length, 'word')}"
