"""What people have asked about a run: interviews, probes and polls. None of it reaches the team, or adds to its usage.

It is stored as it is, so a new field needs a default.
"""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from massgen_core.events import Fact, Sender, TotalUsage

PollName = Literal["first", "latest"]
"""The answers that the room chose among."""


class _Inquiry(Fact):
    id: str
    agent: str
    moment: NonNegativeInt
    """How many events the run had when it was asked."""
    status: Literal["asking", "done", "failed", "stopped"] = "asking"
    trouble: str = ""
    """Why it failed. It can name a server or a path, so it is never exported."""
    usage: TotalUsage = TotalUsage()


class Interview(_Inquiry):
    """One question to one agent. The reply is its own account, and no proof."""

    kind: Literal["interview"] = "interview"
    after_notes: NonNegativeInt = 0
    """How many notes had been sent, which gives its place in the conversation."""
    question: str
    sender: Sender = "presenter"
    reply: str = ""
    hit_length_limit: bool = False
    was_trimmed: bool = False
    """Whether what the agent was reminded of had to be shortened to fit its window."""

    @property
    def asks(self) -> tuple[str, str | int]:
        """What it is about. While one is under way, another about the same is a second click."""
        return self.agent, self.question


class Condition(Fact):
    """One way of asking for a revision again, and how that has gone."""

    without: Literal["nothing", "answer", "note", "all"]
    author: str | None = None
    """Whose answer was left out."""
    moved: NonNegativeInt = 0
    of: NonNegativeInt = 0
    """The repeats whose position could be told."""
    unclear: NonNegativeInt = 0
    """The repeats that failed, or whose position could not be told."""


class Probe(_Inquiry):
    """The revision in which an agent changed position, asked for again several times each way."""

    kind: Literal["probe"] = "probe"
    version: int
    repeats: NonNegativeInt
    conditions: tuple[Condition, ...]
    """The first has everything, and the last only the agent's own answer."""
    analyst: str = ""
    """The model that told the repeats' positions, if the rules could not."""

    @property
    def asks(self) -> tuple[str, str | int]:
        return self.agent, self.version


Inquiry = Annotated[Interview | Probe, Field(discriminator="kind")]


class Inquiries(Fact):
    asked: tuple[Inquiry, ...] = ()
    polls: dict[PollName, dict[str, NonNegativeInt]] = Field(default={})
    """The votes for each choice. See `analysis/polls.py`."""

    @property
    def interviews(self) -> list[Interview]:
        return [each for each in self.asked if isinstance(each, Interview)]

    @property
    def probes(self) -> list[Probe]:
        return [each for each in self.asked if isinstance(each, Probe)]

    @property
    def known_cost_usd(self) -> float:
        return sum(each.usage.cost_usd or 0 for each in self.asked)

    def finished(self) -> "Inquiries":
        """Those that may leave this computer."""
        return self.model_copy(update={"asked": tuple(each for each in self.asked if each.status == "done")})

    def until(self, moment: int) -> "Inquiries":
        """Those that a replay may show at an earlier moment. The later poll tells of answers that may be to come."""
        polls = {name: votes for name, votes in self.polls.items() if name == "first"}
        return Inquiries(asked=tuple(each for each in self.asked if each.moment <= moment), polls=polls)


NO_INQUIRIES = Inquiries()
