"""Who the agents were, how each one began, and what part it played."""

from collections.abc import Sequence

from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.record import agent_errors
from massgen_core.config.schema import Agent
from massgen_core.findings.finding import Line, Quotation, Strong, joined, sentence_of
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.ideas import first_ideas
from massgen_core.findings.run.phrases import MOST_LISTED, clause, names, quotation, quoted
from massgen_core.protocol.position_tags import MOST_POSITION_CHARS
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, clipped, count, count_in_words, in_words, listed

OWN_CLAIMS = "The words in quotation marks are the agents' own claims."

_MOST_ROLE_CHARS = 220


def introduction(state: RunState) -> Line:
    """Says how many agents began the run, and on which models."""
    team = state.start.team if state.reused_steps else state.team.without_agents(state.removed)
    models = list(dict.fromkeys(basename(agent.backend.model) for agent in team.agents if not agent.is_person))
    on = listed(models) if len(models) <= MOST_LISTED + 1 else count(len(models), "different model")
    if people := sum(agent.is_person for agent in team.agents):
        who = f"{count_in_words(people, 'person', 'people')} and {count_in_words(len(team.agents) - people, 'agent')}"
        return [f"{who.capitalize()}, on {on}, were given the same task."]
    if len(team.agents) == 1:
        return [f"One agent, on {on}, was given the task."]
    return [f"{in_words(len(team.agents)).capitalize()} agents, on {on}, were given the same task."]


def first_answers(state: RunState, borrowing: Borrowing) -> Line:
    """Says whether the first answers were independent, and how long they were."""
    lengths = [traced.length for traced in borrowing.answers.values() if traced.version == 1]
    if len(lengths) < 2:
        return ["Only one agent answered, so there was nothing to compare." if lengths else "No agent gave an answer."]
    how = "each answered without seeing the others"
    if any(step.shown[answer.agent] for step in state.steps for answer in step.answers if answer.version == 1):
        how = "answered, the later ones with earlier answers in view"
    span = count(max(lengths), "word")
    if min(lengths) < max(lengths):
        span = f"{min(lengths):,} to {span}"
    return [f"{in_words(len(lengths)).capitalize()} agents {how}, in {span}."]


def approach(run: Account, borrowing: Borrowing, agent: Agent) -> Line:
    """Describes an agent's role, and its first answer's length, company and ideas."""
    role = [f"Its role: “{clipped(agent.system_message, _MOST_ROLE_CHARS)}”"] if agent.system_message else []
    if agent.id not in run.trajectories:
        return joined([role, ["It gave no answer."], [agent_errors(run.state).get(agent.id, "")]])
    length = f"Its first answer ran to {count(borrowing.answers[agent.id, 1].length, 'word')}."
    return joined([role, [length], _company(run, agent.id), first_ideas(run, agent.id)])


def _company(run: Account, agent: str) -> Line:
    """Says who else began from an agent's position, where that is known."""
    theirs = {other: each.first for other, each in run.trajectories.items()}
    position = theirs.pop(agent)
    if position is None:
        return []
    if allies := [other for other in theirs if theirs[other] is position]:
        return ["It began from the same position as ", *names(run.state, allies), "."]
    return ["No other agent began from its position."] if theirs and None not in theirs.values() else []


def first_line(run: Account, agent: str) -> Line:
    words = run.trajectories[agent].first_words
    return ["In its own words: ", Strong(quoted(words, MOST_POSITION_CHARS)), "."] if words.kind == "line" else []


def first_position_quoted(run: Account, agent: str) -> list[Quotation]:
    """Quotes the sentence of a first answer that gives its position, if one is known."""
    position = run.reading.position_of(agent, 1)
    sentence = position.quote_in(agent, 1) if position else None
    return [quotation(run.state, sentence, ["Where it says what it concludes"])] if sentence and sentence.end else []


def who_revised(state: RunState, ways: Sequence[Trajectory]) -> Line:
    """Says who revised and who held, without their words, for a surface that shows those beside it."""
    revised = clause(state, [way.agent for way in ways if way.has_revised], "revised its answer", "revised")
    held = clause(state, [way.agent for way in ways if not way.has_revised], "kept its answer", "kept their answers")
    return sentence_of([revised, held])


def support(run: Account) -> Line:
    """Says how many agents' own last answers reached the final answer's position, if all of them are known."""
    concluded = run.reading.conclusion
    present = [each for agent, each in run.trajectories.items() if agent in run.state.standing]
    if concluded is None or any(each.now is None for each in present):
        return []
    agreeing = sum(each.now is concluded for each in present)
    remaining = "remaining " * (len(present) < len(run.state.names))
    if agreeing < len(present):
        share = f"{in_words(agreeing).capitalize()} of the {in_words(len(present))}"
        return [f"{share} {remaining}agents' own last answers took the final answer's position."]
    if all(set(each.positions.values()) == {concluded} for each in present):
        return [f"Every {remaining}agent had held the final answer's position from the start."]
    return [f"Every {remaining}agent ended on the final answer's position."]


def part_in_run(state: RunState, agent: str) -> str | Strong:
    """Says in a few words what became of an agent. A star marks the winner."""
    won = state.winner is not None and state.winner.agent == agent
    if state.final and agent == state.final_author:
        if not state.final.presented:
            return Strong("★ Its answer is the final answer")
        if not has_chair(state):
            return Strong("★ Presented the final answer")
        if not (won and state.winner):
            return Strong("Wrote the final answer as chair")
        return Strong(f"★ {'Won the draw' if state.winner.drawn_among else 'Won'}, and wrote the final answer as chair")
    if won and state.final:
        return Strong("★ Its answer won")
    if agent in state.dropped:
        return "Dropped out"
    if agent in state.removed:
        return "Was removed"
    versions = sum(answer.agent == agent for answer in state.answers)
    return f"Wrote {count(versions, 'version')}" if versions else "Gave no answer"
