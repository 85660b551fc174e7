"""Groups the actions of agents that do not keep to rounds into as few steps as stay true to their order.

- Answers share a step until one had seen another of them, or an agent answers again.
- Votes share a step until the next answer, which voids them.
- An agent that votes again with no answer in between replaces only its own vote. The replaced vote gets a step
  before the one that holds every vote still standing.
- An agent that fails with no answer drops out where it failed. One with an answer abstains in the next vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from massgen_core import events as ev
from massgen_core.transfer.actions import Action


@dataclass
class _Group:
    is_vote: bool
    actions: list[Action] = field(default_factory=list)

    def has(self, agent: str) -> bool:
        return any(action.event.agent == agent for action in self.actions)

    @property
    def answers(self) -> list[ev.AnswerSubmitted]:
        return [action.event for action in self.actions if isinstance(action.event, ev.AnswerSubmitted)]

    @property
    def kind(self) -> ev.StepKind:
        if self.is_vote:
            return "vote"
        if any(answer.version > 1 for answer in self.answers):
            return "revise"
        return "answer"


def step_entries(moves: Sequence[Action], agents: Sequence[str], started_at: float) -> list[ev.Entry]:
    """The steps and their outcomes, then warnings on what has no place in a step. Times never go back."""
    groups, warnings = _grouped(moves)
    steps = [layer for group in groups for layer in _layers(group, warnings)]
    entries: list[ev.Entry] = []
    standing: dict[str, int] = {}
    at, round_ = started_at, 1
    for step in steps:
        by_agent = {action.event.agent: action for action in step.actions}
        shown = {agent: _shown(by_agent[agent], agents, standing) for agent in agents if agent in by_agent}
        entries.append(ev.Entry(at, ev.StepStarted(kind=step.kind, round=round_, shown=shown)))
        for action in step.actions:
            event: ev.Event = action.event
            if isinstance(event, ev.AgentDropped) and event.agent in standing:
                event = ev.VoteWithheld(agent=event.agent, failure=event.failure)
            at = max(at, action.at)
            entries.append(ev.Entry(at, event))
        standing |= {answer.agent: answer.version for answer in step.answers}
        if step.is_vote:
            round_ += 1
    entries += [ev.Entry(at, ev.WarningRaised(text=text)) for text in dict.fromkeys(warnings)]
    return entries


def _shown(action: Action, agents: Sequence[str], standing: dict[str, int]) -> tuple[str, ...]:
    """The authors whose answers the agent had seen. They are in team order, as the real order is not recorded."""
    authors = tuple(agent for agent in agents if agent in standing)
    if isinstance(action.event, ev.VoteCast):
        return authors  # MassGen ignores a vote cast before the voter has seen every standing answer
    return tuple(author for author in authors if (author, standing[author]) in action.seen)


def _grouped(actions: Sequence[Action]) -> tuple[list[_Group], list[str]]:
    groups = [_Group(is_vote=False)]
    warnings: list[str] = []
    abstaining: list[Action] = []
    authors: set[str] = set()
    last = {action.event.agent: action for action in actions}

    def voting() -> _Group:
        if not groups[-1].is_vote:
            groups.append(_Group(is_vote=True, actions=abstaining.copy()))
            abstaining.clear()
        return groups[-1]

    for action in actions:
        event, agent = action.event, action.event.agent
        current = groups[-1]
        if isinstance(event, ev.AnswerSubmitted):
            builds_on_it = any((answer.agent, answer.version) in action.seen for answer in current.answers)
            if current.is_vote or current.has(agent) or builds_on_it:
                groups.append(_Group(is_vote=False))
            groups[-1].actions.append(action)
            authors.add(agent)
        elif isinstance(event, ev.VoteCast):
            voting().actions.append(action)
        elif action is not last[agent] or (current.is_vote and current.has(agent)):
            warnings.append(f"{agent} had an error along the way: {event.failure.message}")
        elif agent in authors and not current.is_vote:
            abstaining.append(action)
        else:
            current.actions.append(action)
    if abstaining:
        voting()
    return [group for group in groups if group.actions], warnings


def _layers(group: _Group, warnings: list[str]) -> list[_Group]:
    """The group as steps with one action for each agent, the last of which has everyone's latest."""
    layers: list[_Group] = []
    depths: dict[str, int] = {}
    for action in reversed(group.actions):
        agent = action.event.agent
        depth = depths[agent] = depths.get(agent, -1) + 1
        if depth == len(layers):
            layers.append(_Group(group.is_vote))
        if depth:
            warnings.append(
                f"{agent} voted again with no new answer in between. Its earlier vote is shown as a vote of its own, "
                "before those that stood."
            )
        layers[depth].actions.insert(0, action)
    return layers[::-1]
