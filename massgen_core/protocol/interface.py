"""What every protocol is made of, and how one is found by its name.

A protocol is a module of this package with a `PROTOCOL` in it, listed in `config.schema.PROTOCOLS`. It chooses among
the kinds of step in `events.StepKind`. The views know those kinds, and no protocol.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module

from massgen_core import events as ev
from massgen_core.config.schema import PROTOCOLS, Team
from massgen_core.errors import ConfigError
from massgen_core.protocol import jobs
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import Ask, Move, revision
from massgen_core.text.formats import ordinal


@dataclass(frozen=True)
class StepType:
    """How a protocol carries out and names one kind of step."""

    title: Callable[[int], str]
    """Gives the step's title from its number among the steps of its kind, which starts at 1."""
    doing: str
    """What an agent's card says while the step is under way."""
    turn: Callable[[RunState, Step, str], Move]
    """The calls that an agent still has to make, or the event that ends its turn."""
    job: Callable[[RunState, Step, Ask], str]
    """The instruction that ends the prompt, after the task and the answers."""


@dataclass(frozen=True)
class Protocol:
    """One way for a team to work."""

    name: str
    version: int
    """The version of its rules and jobs. Raise it with any change, so that studies do not reuse older runs."""
    label: str
    description: str
    steps: Mapping[ev.StepKind, StepType]
    after_step: Callable[[RunState, Step], ev.Event]
    """What follows a step in which everyone has had their turn."""
    outline: Callable[[int], list[ev.StepKind]]
    """Lists the steps of a run with that many rounds and no tie, for estimates and to show what lies ahead."""
    settings: frozenset[str]
    """Which of `max_rounds` and `chair` it reads."""
    charts_title: str
    may_end_after_first_answers: bool = False

    def shortest(self, rounds: int) -> list[ev.StepKind]:
        """The fewest steps of a run that has at least that many rounds."""
        return ["answer"] if self.may_end_after_first_answers else self.outline(rounds)


_AFTER_A_NOTE = StepType(
    title=lambda number: "After the note" if number == 1 else f"After the {ordinal(number).lower()} note",
    doing="Revising",
    turn=partial(revision, may_copy=True),
    job=jobs.answer_a_note,
)
"""The one step that every protocol has in common, beside the first answers."""


@cache
def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise ConfigError(f"The protocol “{name}” is not known to this release. Upgrade MassGen Dashboard.")
    protocol: Protocol = import_module(f"massgen_core.protocol.{name}").PROTOCOL
    return protocol


def protocol_of(team: Team) -> Protocol:
    return protocol_named(team.orchestrator.protocol)


def type_of(step: Step) -> StepType:
    return _AFTER_A_NOTE if step.after_note else protocol_named(step.protocol).steps[step.kind]
