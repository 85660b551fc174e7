"""What the agents thought, from a run's reading, with their own sentences as evidence. The author cannot edit it."""

from massgen_core import events as ev
from massgen_core.analysis.reading import Fate, Idea, Position, Quote
from massgen_core.analysis.stands import Stand
from massgen_core.findings.run.narration import line_of
from massgen_core.findings.run.story import Part
from massgen_core.reports import facts
from massgen_core.reports.document import Block, Citation, Citations, RichText, Strong, Table
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import listed

_FATES: dict[Fate, str] = {
    "kept": "Kept",
    "new": "New: nobody voted on it",
    "left out": "Left out",
    "unknown": "Not known",
    "open": "–",
}
_DISSENTS = {
    "held out": "held out for {}, and voted against the team's answer.",
    "gave way": "still said {}, but voted for the team's answer.",
    "differs": "still said {}.",
}


def approach(run: Subject, agent: str) -> list[Block]:
    """The position and the ideas of its first answer or, where those are not known, how that answer begins."""
    first = next((each for each in run.state.answers if (each.agent, each.version) == (agent, 1)), None)
    if first is None:
        return []
    citations = []
    if position := run.reading.position_of(agent, 1):
        citations.append(
            Citation(["Its position: ", Strong(position.label)], run.sentence(_holding(position, agent, 1)))
        )
    ideas = []
    for idea in run.reading.ideas:
        for mention in idea.mentions:
            if mention.quote.key == (agent, 1):
                label = idea.text if mention.stance == "for" else f"Against: {idea.text}"
                ideas.append(Citation([label], run.sentence(mention.quote)))
    if ideas:
        return [Citations([*citations, *ideas])]
    opening = facts.excerpt(first.text)
    if citations and opening.markdown != first.text:
        return [opening, Citations(citations)]
    return [opening]


def changes_of_mind(run: Subject) -> list[Block]:
    """Each change of position or idea taken up, in the order written, and then who did not go along."""
    citations = []
    for step in run.state.steps:
        for agent in filter(step.outcomes.__contains__, run.state.names):
            outcome = step.outcomes[agent]
            if isinstance(outcome, ev.AnswerSubmitted) and step.shown[agent]:
                citations += _change_of_position(run, outcome) + _responses(run, outcome)
            elif isinstance(outcome, ev.RevisionDropped):
                citations.append(Citation([run.name(agent), f" kept its answer, {_why_kept(outcome)}."]))
    citations += [_dissent(run, stand) for stand in run.stands.values() if stand.dissent and not stand.before]
    return [Citations(citations)] if citations else []


def _why_kept(dropped: ev.RevisionDropped) -> str:
    if dropped.repeats == dropped.agent:
        return "since its revision was the same, or nearly"
    return "since its revision failed" if dropped.failure else "since its revision only repeated another's"


def _holding(position: Position, agent: str, version: int) -> Quote:
    return next(quote for quote in position.held_by if quote.key == (agent, version))


def _change_of_position(run: Subject, answer: ev.AnswerSubmitted) -> list[Citation]:
    agent = answer.agent
    now = run.reading.position_of(agent, answer.version)
    earlier = (run.reading.position_of(agent, version) for version in range(answer.version - 1, 0, -1))
    before = next(filter(None, earlier), None)
    if now is None or before is None or now is before:
        return []
    line: RichText = [run.name(agent), f" went from “{before.label}” to ", Strong(f"“{now.label}”"), "."]
    return [Citation(line, run.sentence(_holding(now, agent, answer.version)))]


def _responses(run: Subject, answer: ev.AnswerSubmitted) -> list[Citation]:
    """The ideas that this version took up or argued against."""
    citations = []
    for idea in run.reading.ideas:
        role, quote = idea.roles.get(answer.agent, (None, None))
        if quote and quote.key == (answer.agent, answer.version) and role in ("took up", "argued against"):
            parts: list[Part] = [[answer.agent], f" {role} “{idea.text}”"]
            if idea.raised_by:
                parts += [", which ", idea.raised_by, " had raised"]
            citations.append(Citation(run.line(line_of(run.state, [*parts, "."])), run.sentence(quote)))
    return citations


def _dissent(run: Subject, stand: Stand) -> Citation:
    assert stand.now and stand.dissent
    quote = _holding(stand.now, stand.agent, run.state.standing[stand.agent].version)
    deed = _DISSENTS[stand.dissent].format(f"“{stand.now.label}”")
    return Citation([run.name(stand.agent), f" {deed}"], run.sentence(quote))


def ideas(run: Subject) -> list[Block]:
    """A row for each idea. A column that would be empty is left out."""
    found = run.reading.ideas
    if not found:
        return []
    columns: dict[str, list[str | Strong]] = {
        "Idea": [idea.text for idea in found],
        "Raised by": [_agents(run, idea.raised_by) for idea in found],
        "Taken up by": [_agents(run, idea.agents_who("took up")) for idea in found],
        "Also stated by": [_agents(run, idea.agents_who("stated")) for idea in found],
        "Argued against by": [_agents(run, idea.agents_who("argued against")) for idea in found],
        "In the final answer": [_FATES[idea.fate] for idea in found],
    }
    filled = {title: cells for title, cells in columns.items() if set(cells) != {"–"}}
    return [Table([list(filled), *zip(*filled.values(), strict=True)])]


def _agents(run: Subject, agents: list[str]) -> str | Strong:
    if len(agents) == 1:
        return run.name(agents[0])
    return listed([run.state.names[agent] for agent in agents]) or "–"


def in_the_final_answer(run: Subject) -> list[Block]:
    """Its ideas in its own order, each with whoever raised it."""
    kept = sorted(((idea.final, idea) for idea in run.reading.ideas if idea.final), key=lambda each: each[0].start)
    citations = [Citation([idea.text, *_credit(run, idea)], run.sentence(quote)) for quote, idea in kept]
    return [Citations(citations)] if citations else []


def _credit(run: Subject, idea: Idea) -> RichText:
    if len(run.state.names) == 1:
        return []
    if idea.fate == "new":
        return [" (only in the final answer)"]
    if not idea.raised_by:
        return []
    return run.line(line_of(run.state, [" (from ", idea.raised_by, ")"]))
