"""A person's turn: what they are shown, and how their reply becomes an answer or a vote like any agent's."""

from collections.abc import Sequence
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.errors import InputError
from massgen_core.protocol.inbox import Item, waiting_turns
from massgen_core.protocol.labels import first_labels, phrases
from massgen_core.protocol.position_tags import MOST_BECAUSE_CHARS, MOST_POSITION_CHARS
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import listed, storable

SKIPPED = ev.Failure(kind="skipped", message="The team was told to go on without it.")


@dataclass(frozen=True)
class Reply:
    """What a person sends. A revision with no `text` keeps their answer."""

    text: str = ""
    position: str = ""
    reason: str = ""
    labels: Sequence[str] = ()
    """In a vote, the label of their choice. In a ranking, every label, best first."""
    wants_revision: bool = False
    skips: bool = False


@dataclass(frozen=True)
class Seat:
    """A person whose turn it is."""

    state: RunState
    agent: str

    @property
    def step(self) -> Step:
        return self.state.steps[-1]

    @property
    def answers(self) -> dict[str, ev.AnswerSubmitted]:
        """The answers before them, by label, in the order that an agent in their place would get."""
        authors = self.step.shown[self.agent]
        return dict(zip(first_labels(len(authors)), map(self.step.standing.__getitem__, authors), strict=True))

    def outcome(self, reply: Reply) -> ev.Outcome:
        """Turns a reply into the event that ends the turn, or raises `InputError`."""
        if self.step.is_vote:
            return ev.VoteWithheld(agent=self.agent, failure=SKIPPED) if reply.skips else self._vote(reply)
        earlier, text = self.step.standing.get(self.agent), storable(reply.text.strip())
        if reply.skips:
            return (ev.RevisionDropped if earlier else ev.AgentDropped)(agent=self.agent, failure=SKIPPED)
        if len(text) > MAX_PROMPT_CHARS:
            raise InputError(
                f"Your answer has {len(text):,} characters; the limit is {MAX_PROMPT_CHARS:,}. Shorten it."
            )
        line, because = _line(reply.position, MOST_POSITION_CHARS, "line"), self._reason(reply) if earlier else ()
        if earlier and text in ("", earlier.text) and line in ("", earlier.position):
            return ev.RevisionDropped(agent=self.agent, repeats=self.agent, because=because)
        if not (text or earlier):
            raise InputError("Your answer is empty. Write one, or skip your turn.")
        version, text = (earlier.version + 1, text or earlier.text) if earlier else (1, text)
        return ev.AnswerSubmitted(agent=self.agent, version=version, text=text, position=line, because=because)

    def _vote(self, reply: Reply) -> ev.VoteCast:
        answers, labels = self.answers, [label.strip().upper() for label in reply.labels]
        if self.step.is_ranking and sorted(labels) != sorted(answers):
            raise InputError(f"Rank each of {listed(list(answers))} once, from best to worst.")
        if not self.step.is_ranking and (len(labels) != 1 or labels[0] not in answers):
            raise InputError(f"Choose one of {listed(list(answers))}.")
        return ev.VoteCast(
            agent=self.agent,
            choice=answers[labels[0]].agent,
            version=answers[labels[0]].version,
            reason=self._reason(reply),
            wants_revision=self.step.offers_revision and reply.wants_revision,
            ranking=tuple(answers[label].agent for label in labels) if self.step.is_ranking else (),
        )

    def _reason(self, reply: Reply) -> tuple[ev.Phrase, ...]:
        material = [self.state.start.prompt, *(answer.text for answer in self.answers.values())]
        return phrases(_line(reply.reason, MOST_BECAUSE_CHARS, "reason"), self.step.shown[self.agent], material)


def open_seats(state: RunState, inbox: Sequence[Item] = ()) -> list[Seat]:
    """Lists the people who have yet to send their part in the step under way."""
    if state.status != "running" or not state.steps or not state.team.has_person:
        return []
    sent = {outcome.agent for outcome in waiting_turns(state, inbox)}
    waiting = [agent for agent in state.steps[-1].waiting_for if agent not in sent]
    return [Seat(state, agent) for agent in waiting if state.team.agent(agent).is_person]


def _line(words: str, most_chars: int, what: str) -> str:
    line = storable(" ".join(words.split()))
    if len(line) > most_chars:
        raise InputError(f"Your {what} has {len(line):,} characters; the limit is {most_chars}. Shorten it.")
    return line
