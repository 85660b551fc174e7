"""A run as a talk shows it, with its agents named or not, and the slides and panels that introduce them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from massgen_core import events as ev
from massgen_core.analysis.notes import Notes
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.replay import nameless
from massgen_core.analysis.votes import current_vote, reason_text
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.orders import reshuffled
from massgen_core.protocol.state import RunState
from massgen_core.render.html.byline import byline_of, unnamed
from massgen_core.render.html.run_parts import colour_indexes_of, weak_judge
from massgen_core.reports.talks import common
from massgen_core.reports.talks.common import Contender, capitalised, counted, short_name
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Audience, Panel, QuotedText, Slide
from massgen_core.text.formats import basename, listed

_MOST_NAMED = 3


@dataclass(frozen=True)
class Cast:
    real: RunState
    notes: Notes | None = None
    is_blind: bool = False

    @cached_property
    def state(self) -> RunState:
        """As the audience may see it."""
        return nameless(self.real) if self.is_blind else self.real

    @cached_property
    def reading(self) -> Reading:
        return reading_of(self.state, unnamed(self.notes) if self.notes and self.is_blind else self.notes)

    @cached_property
    def colour_indexes(self) -> dict[str, int]:
        return colour_indexes_of(self.state)

    @cached_property
    def byline(self) -> str:
        """Who found the positions and ideas."""
        return byline_of(self.state, self.reading, replayed=True).text

    @property
    def caution(self) -> str:
        if weak_judge(self.real):
            return "Small models wrote this. They are weak judges, and get facts wrong without knowing it."
        return "Nothing here checks the facts, and agents that agree can still be wrong."

    def name(self, agent: str) -> str:
        return short_name(self.state.names[agent])

    def names(self, agents: Collection[str]) -> str:
        """Or, if there are many, their number."""
        if len(agents) > _MOST_NAMED:
            return f"{len(agents)} agents"
        return listed([self.name(agent) for agent in self.colour_indexes if agent in agents])

    def answer(self, answer: ev.AnswerSubmitted) -> QuotedText:
        """From the sentence that states its position, if that is known."""
        key = (answer.agent, answer.version)
        position = self.reading.position_of(*key)
        stated = [(quote.start, quote.end) for quote in position.held_by if quote.key == key] if position else []
        version = "first answer" if answer.version == 1 else f"version {answer.version}"
        label = f"{self.name(answer.agent)}, {version}"
        return QuotedText(f"{answer.agent} {answer.version}", label, answer.text, stated[0] if stated else (0, 0))

    def answer_panel(self, answer: ev.AnswerSubmitted, detail: str = "") -> Panel:
        position = self.reading.position_of(answer.agent, answer.version)
        headline = position.label if position else ""
        return Panel(self.name(answer.agent), self.colour_indexes[answer.agent], detail, headline, self.answer(answer))

    def reason(self, vote: ev.VoteCast) -> QuotedText:
        return QuotedText(f"{vote.agent} reason", f"{self.name(vote.agent)}'s reason", reason_text(self.state, vote))

    def ballot(self, vote: ev.VoteCast) -> Panel:
        choice = "its own answer" if vote.choice == vote.agent else self.name(vote.choice)
        detail = f"ranked {choice} first" if vote.ranking else f"voted for {choice}"
        quotation = self.reason(vote) if vote.reason else None
        return Panel(self.name(vote.agent), self.colour_indexes[vote.agent], detail, quotation=quotation)

    def poll(self, audience: Audience) -> list[Slide]:
        """Among the answers that the agents chose from."""
        vote = current_vote(self.state)
        points = vote.points if vote and not vote.waiting_for else {}
        standing = [agent for agent in self.state.names if agent in self.state.standing]
        offered = sorted(standing, key=lambda agent: (-points.get(agent, 0), agent))[:MOST_PANELS]
        order = reshuffled(self.real.start.seed, "poll", [agent for agent in self.real.names if agent in offered])
        contenders = [
            Contender(agent, self.name(agent), self.colour_indexes[agent], self.answer(self.state.standing[agent]))
            for agent in order
        ]
        return common.poll_slides(contenders, audience, points)

    def opening(self) -> list[Slide]:
        state, start = self.state, self.state.start
        size = len(state.names)
        asked = f"{capitalised(counted(size, 'AI agent'))} {'was' if size == 1 else 'were'} asked"
        day = datetime.fromtimestamp(state.started_at)
        source = f"Run on {day.day} {day:%B %Y}."
        if start.example:
            source += " A recorded run, chosen as an example."
        if start.branch:
            source += " A what-if, which reuses the first steps of another run."
        question = common.question_slide(start, asked, source)
        if self.is_blind:
            return [question, replace(self._method(), showing="shown")]
        return [question, self._team("team", self._team_title()), self._method()]

    def closing(self) -> list[Slide]:
        return [self._team("names", "Who was who")] if self.is_blind else []

    def _team(self, key: str, title: str) -> Slide:
        agents = [self.real.team.agent(agent) for agent in self.colour_indexes]
        panels = []
        for colour_index, agent in enumerate(agents[:MOST_PANELS]):
            name, model = short_name(agent.name), short_name(basename(agent.backend.model))
            role = QuotedText(f"{agent.id} role", f"{name}'s role", agent.system_message)
            has_role = bool(agent.system_message.strip())
            heading, detail = (self.name(agent.id), f"was {name}") if self.is_blind else (name, "")
            panels.append(Panel(heading, colour_index, detail, model, role if has_role else None))
        lead = "An agent is an AI model with a name."
        if any(panel.quotation for panel in panels):
            lead = "An agent is an AI model with a name, and a role that it is told to play."
        if len(agents) > 1 and not self.is_blind:
            lead += f" {self._method().lead}"
        source = ""
        if len(agents) > len(panels):
            source = f"The first {len(panels)} of {len(agents)} agents. In all: {common.models_of(self.real.team)}."
        return Slide(key, title, lead, panels=tuple(panels), source=source)

    def _team_title(self) -> str:
        agents = self.state.team.agents
        models = {agent.backend.model for agent in agents}
        if len(agents) == 1:
            return "One agent worked alone"
        return f"The team: {counted(len(agents), 'agent')} on {counted(len(models), 'model')}"

    def _method(self) -> Slide:
        if len(self.state.names) == 1:
            title, lead = "There was nobody to compare notes with", "So there is no second answer, and no vote."
        elif imported := self.state.start.imported_from:
            title, lead = "How the team worked", f"The agents answered, revised and voted by the rules of {imported}."
        else:
            protocol = protocol_of(self.state.team)
            title, lead = f"How the team works: {protocol.label.lower()}", protocol.description
        return Slide("method", title, lead, showing="spare")
