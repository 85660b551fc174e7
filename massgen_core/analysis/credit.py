"""Decides whose an idea is, from what each writer had been shown and given when it wrote."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from massgen_core.analysis.marks import Row
from massgen_core.analysis.notes import FINAL, AnswerId, Given, Input, Text, Unseen
from massgen_core.protocol.state import RunState, Step

Role = Literal["raised", "took up", "repeated", "stated", "argued against"]
"""What an agent did with an idea.

It "repeated" one that the prompt, a note or its own tool had given it. It only "stated" one if we cannot tell whether
it had met it first.
"""


class Credit(NamedTuple):
    roles: dict[str, tuple[Role, AnswerId]]
    """What each agent that mentions the idea did, and in which answer."""
    given: Given | None
    """Where the idea came from, if it is no agent's."""
    is_checked: bool
    """Whether all that its first writers had been given was searched for it."""


def presenters_view(state: RunState) -> set[AnswerId] | None:
    """Gives the answers from which the final one was written, unless it was not presented by our rules."""
    if not (state.final and state.final.presented) or state.start.imported_from:
        return None
    step = state.steps[-1]
    return _shown_to(step.shown, step)


def _shown_to(agents: Iterable[str], step: Step) -> set[AnswerId]:
    authors = {author for agent in agents for author in step.shown[agent]}
    return {(author, answer.version) for author, answer in step.standing.items() if author in authors}


def _lineage(state: RunState) -> set[AnswerId] | None:
    """Gives the answers that led to the final one: those that it was written from, and theirs in turn."""
    if not (state.final and state.winner) or state.start.imported_from:
        return None
    lineage = presenters_view(state) or {(state.winner.agent, state.winner.version)}
    for step in reversed(state.steps):
        writers = [answer.agent for answer in step.answers if (answer.agent, answer.version) in lineage]
        lineage |= _shown_to(writers, step)
    return lineage


class Exposure:
    """What each writer of a run had met when it wrote."""

    def __init__(self, state: RunState, unseen: Sequence[Unseen] | None) -> None:
        """`unseen` is what the analyst was not shown, or `None` if it did not look for sources at all."""
        self._has_looked = unseen is not None
        self._presenters_view, self._lineage = presenters_view(state), _lineage(state)
        self._unseen = unseen or ()
        if unseen is None:
            self._unseen = [Unseen(source="note", agent=note.given.to, step=note.step) for note in state.notes]
        self._seen: dict[tuple[str, int], set[AnswerId]] = {}
        """By agent and step, the others' answers that it had been shown, to vote on or to revise by."""
        seen: dict[str, set[AnswerId]] = {agent: set() for agent in state.names}
        for step in state.steps:
            for agent in step.shown:
                seen[agent] = seen[agent] | {key for key in _shown_to([agent], step) if key[0] != agent}
            self._seen |= {(agent, step.index): answers for agent, answers in seen.items()}

    def credit(
        self, row: Row, mentions: Sequence[tuple[Text, bool]], final: Text | None, doubted: Collection[AnswerId]
    ) -> Credit:
        """Decides the credit for an idea. `mentions` are the answers that speak of it, in order, and if in favour."""
        is_vouched_for = bool(row.source or row.added_as)
        givens, unseen = (() if row.source else row.givens), (() if is_vouched_for else self._unseen)
        mentioned = {text.key for text, _ in mentions}
        roles: dict[str, tuple[Role, AnswerId]] = {}
        for text, is_for in mentions:
            # Whoever raised it keeps the credit; of others, the latest stance counts.
            earlier = roles[text.agent][0] if text.agent in roles else None
            if earlier != "raised" and not is_for:
                roles[text.agent] = ("argued against", text.key)
            elif earlier in (None, "argued against"):
                roles[text.agent] = (self._role(text, mentioned, doubted, givens, unseen), text.key)
        if row.source and row.source != "agent":
            # Only those who called a tool had its result, and a person does not say who did.
            theirs = ("raised",) if row.source == "tool" else ("raised", "took up", "stated")
            roles = {agent: ("repeated" if role in theirs else role, key) for agent, (role, key) in roles.items()}
            said = (each for each in row.givens if each.source == row.source)
            return Credit(roles, next(said, Given(idea=0, source=row.source, sentence="")), True)
        stating = [text for text, is_for in mentions if is_for] + ([final] if final else [])
        firsts = [text for text in stating if text.step == stating[0].step]
        is_raised = any(role == "raised" for role, _ in roles.values())
        reached = (each for each in givens for text in firsts if self._may_have_met(each, text))
        if not is_raised and (
            given := min(reached, key=lambda each: (each.step, each.source != "prompt"), default=None)
        ):
            return Credit(roles, given, True)
        is_clear = is_raised or not any(self._may_have_met(each, text) for each in unseen for text in firsts)
        return Credit(roles, None, (is_vouched_for or self._has_looked) and is_clear)

    def is_passed_on(self, texts: Collection[AnswerId]) -> bool:
        """Tells whether the final answer can have taken an idea from one of those texts. A call recalls no other."""
        return self._presenters_view is None or not self._presenters_view.isdisjoint(texts)

    def led_to_the_final(self, text: AnswerId) -> bool:
        return self._lineage is None or text in self._lineage

    def _role(
        self,
        text: Text,
        mentioned: set[AnswerId],
        doubted: Collection[AnswerId],
        givens: Sequence[Given],
        unseen: Sequence[Unseen],
    ) -> Role:
        """Decides what an agent did in stating an idea."""
        seen = self._seen.get((text.agent, text.step), set())
        earlier_own = [key for key in doubted if key[0] == text.agent and 0 < key[1] < text.version]
        if reached := [each for each in givens if each.has_reached(text)]:
            return "stated" if earlier_own and all(each.step for each in reached) else "repeated"
        if seen & mentioned:
            return "stated" if earlier_own else "took up"
        if seen.intersection(doubted) or any(self._may_have_met(each, text) for each in (*givens, *unseen)):
            return "stated"
        return "raised"

    def _may_have_met(self, given: Input, text: Text) -> bool:
        """Tells whether it may have reached a text's writer. Readers of an answer see its tools' results in brief."""
        if given.has_reached(text):
            return True
        seen = self._seen.get((text.agent, text.step - (text.version == FINAL)), set())
        return given.source == "tool" and given.step < text.step and any(agent == given.agent for agent, _ in seen)
