"""The parts of a case study that come straight from the log. The author cannot edit them."""

from collections.abc import Sequence

from massgen_core import events as ev
from massgen_core.analysis import tool_use
from massgen_core.analysis.borrowing import Traced
from massgen_core.analysis.captions import has_chair, step_title
from massgen_core.analysis.fairness import fairness
from massgen_core.analysis.votes import changed_mind, earlier_choice
from massgen_core.findings.run.narration import narrate, story
from massgen_core.protocol.state import RunState, Step
from massgen_core.reports.document import Block, Code, Demo, Heading, Items, Quoted, RichText, Statement, Strong, Table
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import basename, clipped, count, score
from massgen_core.text.sentences import sentences_of

_EXCERPT_CHARS, _QUOTED_CHARS = 420, 200
_WHOLE_ANSWER_CHARS = 1200


def command(run: Subject, config_name: str = "") -> list[Block]:
    start, notes = run.state.start, []
    if start.imported_from:
        notes.append(
            f"It was run in {start.imported_from}. This runs the same models here, without that program's tools."
        )
    if start.branch:
        notes.append(
            f"It is a what-if that reused another run's first steps, and then: {'; '.join(start.branch.changes)}."
        )
    if start.history:
        notes.append(f"It follows up an earlier prompt: “{clipped(start.history[-1].prompt, _QUOTED_CHARS)}”")
    notes.append("Models vary from run to run, so another run will differ in its details.")
    return [Code(run.command(config_name), "bash"), Statement([" ".join(notes)], "aside")]


def config(run: Subject) -> list[Block]:
    packaged = run.config_name.startswith("@")
    label = (
        "The team's config, which ships with the product" if packaged else f"The config, to save as {run.config_name}"
    )
    blocks: list[Block] = [Code(run.config, "yaml", label)]
    if run.extra_bodies:
        blocks.append(Statement(["Its extra_body settings are left out, since they can hold secrets."], "aside"))
    return blocks


def agents(run: Subject) -> Table:
    rows: list[RichText] = [["Agent", "Model", "Part in the run"]]
    for agent in run.state.team.agents:
        model = basename(agent.backend.model)
        if agent.backend.reasoning.effort:
            model += f", {agent.backend.reasoning.effort} effort"
        rows.append([run.name(agent.id), model, _part_in_run(run.state, agent.id)])
    return Table(rows)


def demo(run: Subject) -> Demo:
    return Demo([[Strong(f"{title}."), " ", *run.line(line)] for title, line in story(run.state)])


def excerpt(text: str) -> Quoted:
    """The start of a text, cut after a paragraph or a sentence if it can be, and never inside a formula."""
    if len(text) <= 1.3 * _EXCERPT_CHARS:
        return Quoted(text)
    ends = [sentence.end for sentence in sentences_of(text) if _EXCERPT_CHARS / 3 < sentence.end <= _EXCERPT_CHARS]
    clean = [end for end in ends if _is_closed(text[:end])]
    clean = [end for end in clean if text.startswith("\n\n", end)] or clean
    if not clean:
        return Quoted(f"{text[:_EXCERPT_CHARS].rsplit(None, 1)[0]} …")
    opening = text[: clean[-1]]
    return Quoted(f"{opening}\n\n…" if opening.endswith(("|", "\\]", "$$")) else f"{opening} …")


def _is_closed(markdown: str) -> bool:
    """Whether no code, formula or bold passage is left open at its end."""
    if any(markdown.count(mark) % 2 for mark in ("```", "$$", "**")):
        return False
    return markdown.count("\\[") == markdown.count("\\]") and markdown.count("\\(") == markdown.count("\\)")


def revisions(run: Subject, or_say_so: bool = True) -> list[Block]:
    """Where each one's wording came from."""
    answers = [answer for step in run.state.steps for answer in step.answers if step.shown[answer.agent]]
    if answers:
        return [Items([_revision(run, run.borrowing.answers[answer.agent, answer.version]) for answer in answers])]
    return [Statement(["No agent changed its answer."])] if or_say_so else []


def votes(run: Subject, level: int) -> list[Block]:
    """Every vote, in the order cast."""
    state, blocks = run.state, list[Block]()
    for step in state.vote_steps:
        if step.outcomes:
            lines = [_vote(run, step, outcome) for outcome in step.outcomes.values()]
            blocks += [Heading(level, _vote_title(state, step)), Items(lines)]
        if step.is_ranking and step.votes:
            rows: list[RichText] = [[run.name(author), f"{earned:g}"] for author, earned in step.points.items()]
            blocks.append(Table([["Answer", "Points"], *rows]))
    blocks.append(Statement([Strong("Result."), " ", *run.line(narrate(state))], "result"))
    if audit := fairness(state):
        blocks.append(Statement([" ".join([audit.self_votes, *audit.warnings])], "aside"))
    return blocks


def is_too_long_to_quote(final_text: str) -> bool:
    """Such a final answer is given whole only in the appendix."""
    return len(final_text) > _WHOLE_ANSWER_CHARS


def final_answer(run: Subject, passages: bool = True) -> list[Block]:
    """Without `passages`, a long one is not quoted at all."""
    final = run.state.final
    if final is None:
        return []
    if not is_too_long_to_quote(final.text):
        return [Quoted(final.text)]
    if passages:
        return [Statement(["The appendix has it whole. It begins:"], "aside"), excerpt(final.text)]
    return [Statement(["The appendix has it whole."], "aside")]


def _part_in_run(state: RunState, agent: str) -> str | Strong:
    won = state.winner is not None and state.winner.agent == agent
    if state.final and agent == state.final_author:
        if not state.final.presented:
            return Strong("★ Its answer is the final answer")
        if not has_chair(state):
            return Strong("★ Presented the final answer")
        return Strong("★ Won, and wrote the final answer as chair" if won else "Wrote the final answer as chair")
    if won and state.final:
        return Strong("★ Its answer won")
    if agent in state.dropped:
        return "Dropped out"
    if agent in state.removed:
        return "Was removed"
    versions = sum(answer.agent == agent for answer in state.answers)
    return f"Wrote {count(versions, 'version')}" if versions else "Gave no answer"


def _vote_title(state: RunState, step: Step) -> str:
    title = step_title(step)
    if step.votes and not step.is_ranking:
        title += f": {score(step.tally.values())}"
    if step is state.counted_step:
        title += " (decisive)"
    elif state.is_replaced(step):
        title += " (replaced)"
    return title


def _separated(items: Sequence[RichText], between: str, before_last: str | None = None) -> list[str | Strong]:
    line: list[str | Strong] = []
    for number, item in enumerate(items, 1):
        if line:
            line.append(before_last if before_last and number == len(items) else between)
        line += item
    return line


def _revision(run: Subject, traced: Traced) -> RichText:
    by_lender: dict[str, float] = {}
    for (lender, _), words in traced.taken.most_common():
        by_lender[lender] = by_lender.get(lender, 0) + words / traced.words
    kept, length = by_lender.pop(traced.agent, 0), count(traced.words, "word")
    line: list[str | Strong] = [run.name(traced.agent)]
    if traced.version > 1:
        line.append(f" wrote version {traced.version}, in {length}.")
        line.append(f" Of that wording, it kept {kept:.0%} from its own answer, and took ")
    else:
        line.append(f" answered after reading the others, in {length}. Of that wording, it took ")
    loans: list[RichText] = [
        [f"{part:.0%} from ", run.name(lender)] for lender, part in by_lender.items() if part >= 0.01
    ]
    line += _separated(loans[:3], ", ", " and ")
    line.append("." if loans else "none from the others.")
    return line


def _vote(run: Subject, step: Step, outcome: ev.Outcome) -> RichText:
    voter = outcome.agent
    if not isinstance(outcome, ev.VoteCast):
        cause = outcome.failure.message if isinstance(outcome, ev.VoteWithheld) else ""
        return [run.name(voter), f" abstained. {cause}"]

    def whom(author: str) -> str | Strong:
        return "itself" if author == voter else run.name(author)

    line: list[str | Strong] = [run.name(voter)]
    if outcome.ranking:
        line += [" ranked ", *_separated([[run.name(author)] for author in outcome.ranking], ", then ")]
    else:
        line += [" voted for ", whom(outcome.choice)]
        backed = run.reading.position_of(outcome.choice, outcome.version)
        on_offer = {run.reading.position_of(author, answer.version) for author, answer in step.standing.items()}
        if backed and len(on_offer) > 1:
            line.append(f" (“{backed.label}”)")
        before = earlier_choice(run.state, step, voter)
        if before and changed_mind(run.state, step, outcome):
            line += [", changing from ", whom(before)]
    if not outcome.reason:
        return [*line, ", and gave no reason."]
    line.append(": “")
    for phrase in outcome.reason:
        line += [run.name(phrase.agent), "'s answer"] if phrase.agent else [phrase.text]
    return [*line, "”"]


def tools(run: Subject) -> list[Block]:
    """What each agent did with its tools, and what they brought up."""
    uses = run.state.tool_uses
    if not uses:
        return []
    by_agent = {agent: tool_use.summary(use for use in uses if use.agent == agent) for agent in run.state.names}
    blocks: list[Block] = [Heading(3, "What they did with their tools")]
    blocks.append(Items([[run.name(agent), f": {deeds}."] for agent, deeds in by_agent.items() if deeds]))
    if sources := [source.url or source.title for source in tool_use.sources_of(uses)]:
        blocks.append(Statement([f"The tools brought up: {', '.join(sources)}."], "aside"))
    return blocks
