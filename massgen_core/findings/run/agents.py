"""Who the agents were, and how each one began."""

from collections.abc import Sequence

from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.excerpts import as_plain_text, closing_sentence, headings_of
from massgen_core.analysis.own_words import opening_words
from massgen_core.analysis.positions import Trajectory
from massgen_core.config.schema import Agent
from massgen_core.findings.finding import Line, Strong, sentence_of
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.ideas import first_ideas
from massgen_core.findings.run.phrases import MOST_LISTED, clause, name, quoted
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, clipped, count, count_in_words, in_words, listed

OWN_CLAIMS = "The words in quotation marks are the agents' own claims."

_MOST_CLOSING_CHARS, _MOST_HEADING_CHARS = 200, 60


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


def rules(state: RunState) -> Line:
    """Says how a team of ours is meant to work, which need not be how it did."""
    if len(state.names) == 1 or state.start.imported_from:
        return []
    described = protocol_of(state.team).description
    return [f"The rules: {described[0].lower()}{described[1:]}"]


def first_answers(state: RunState, borrowing: Borrowing) -> Line:
    """Says whether the first answers were independent, and how long they were, if there are several."""
    lengths = [traced.length for traced in borrowing.answers.values() if traced.version == 1]
    if len(lengths) < 2:
        return []
    how = "Each first answered without seeing the others"
    if any(step.shown[answer.agent] for step in state.steps for answer in step.answers if answer.version == 1):
        how = "They answered in turn, the later ones with earlier answers in view"
    span = count(max(lengths), "word")
    if min(lengths) < max(lengths):
        span = f"{min(lengths):,} to {span}"
    return [f"{how}, in {span}."]


def with_model_and_role(state: RunState, agent: Agent, most_chars: int) -> Line:
    model = "a person" if agent.is_person else basename(agent.backend.model)
    if agent.backend.reasoning.effort:
        model += f", {agent.backend.reasoning.effort} effort"
    role = f" was told: “{clipped(agent.system_message, most_chars)}”" if agent.system_message else ""
    return [name(state, agent.id), f" ({model}){role}"]


def first_words(run: Account, agent: str, most_chars: int) -> Line:
    """Gives an agent's name, and what its first answer holds in its own words."""
    who = name(run.state, agent)
    if agent not in run.trajectories:
        return [who, " gave no answer."]
    words = run.trajectories[agent].first_words or opening_words(run.state.answer(agent, 1).text)
    if not words:
        return [who, " gave an answer with no sentence to quote."]
    lead = {"answer": "answered ", "opening": "opened with "}.get(words.kind, "said ")
    return [who, f" {lead}", Strong(quoted(words, most_chars))]


def approach(run: Account, agent: str) -> Line:
    """Says what sets a first answer apart: the ideas that it alone had or, if none is known, how it runs."""
    if agent not in run.trajectories:
        return []
    if ideas := first_ideas(run, agent):
        return ideas
    text = run.state.answer(agent, 1).text
    if run.state.final and text == run.state.final.text:
        return ["This became the final answer."] * (len(run.state.names) > 1)
    if headings := outline(text, MOST_LISTED):
        return headings
    closing, words = closing_sentence(text), run.trajectories[agent].first_words or opening_words(text)
    sentence = as_plain_text(closing, text) if closing else ""
    if (
        sentence
        and len(sentence) <= _MOST_CLOSING_CHARS
        and words.kind in ("answer", "opening")
        and sentence != words.text
    ):
        return [f"Near its end it said: {quoted(sentence, _MOST_CLOSING_CHARS)}."]
    return []


def outline(text: str, most: int) -> Line:
    """Names the first few headings of an answer, if it has any."""
    headings = [f"“{clipped(each, _MOST_HEADING_CHARS)}”" for each in headings_of(text)]
    more = [f"{in_words(len(headings) - most)} more"] if len(headings) > most else []
    return [f"Its headings: {listed([*headings[:most], *more])}."] if headings else []


def who_revised(state: RunState, ways: Sequence[Trajectory]) -> Line:
    """Says who revised and who held, without their words, for a surface that shows those beside it."""
    revised = clause(state, [way.agent for way in ways if way.has_revised], "revised its answer", "revised")
    held = clause(state, [way.agent for way in ways if not way.has_revised], "kept its answer", "kept their answers")
    return sentence_of([revised, held])
