"""A run as a case study or a talk shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from massgen_core import events as ev
from massgen_core.analysis.borrowing import Borrowing, Tracer
from massgen_core.analysis.replay import hides_a_person, nameless, nameless_notes
from massgen_core.errors import InputError
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.lesson import Marking
from massgen_core.findings.run.phrases import name
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store, as_seen
from massgen_core.store.studies import Studies
from massgen_core.studies.results import Result
from massgen_core.transfer.portable import shareable_entries
from massgen_core.transfer.recordings import stored_run

JOURNEY = ("beginning", "changes", "dissent")
"""The kinds of finding that tell how a team got to its vote."""


@dataclass(frozen=True)
class ReportedRun(Account):
    role: str = "team"
    """What its charts and its config file are named after: "team", "baseline" or "new"."""
    entries: Sequence[ev.Entry] = ()
    """Its events, for a case study's replay."""
    extra_bodies: dict[str, object] = field(default_factory=dict)
    """Each agent's `extra_body` setting. These can hold secrets, so they are only compared, and never shown."""
    with_names: RunState | None = None
    """The run as it was, if `state` has its names hidden."""
    marking: Marking | None = None
    """Whether its final answer is right, if a study has marked it by a key."""

    @classmethod
    def read(cls, store: Store, run_id: str, role: str) -> "ReportedRun":
        """Reads a run that has ended, without its local paths."""
        stored = ended_run(store, run_id)
        agents = stored.team.agents
        extra_bodies: dict[str, object] = {a.id: a.backend.extra_body for a in agents if a.backend.extra_body}
        entries = shareable_entries(store, run_id)
        state = replace(fold(entries), inquiries=stored.inquiries.finished())
        return cls(
            as_seen(state, live=False),
            notes_on(store, run_id),
            role,
            entries,
            extra_bodies,
            marking=_marking(store, run_id),
        )

    def with_names_hidden(self, are_hidden: bool) -> "ReportedRun":
        if not (are_hidden or hides_a_person(self.state)):
            return self
        notes = nameless_notes(self.notes, self.state.team) if self.notes else None
        state = nameless(self.state)
        if branch := self.state.start.branch:  # a comparison needs its original, but its stored changes have names
            unnamed = {"branch": branch.model_copy(update={"changes": ()})}
            state = replace(state, start=state.start.model_copy(update=unnamed))
        return replace(self, state=state, notes=notes, with_names=self.state)

    @property
    def real(self) -> RunState:
        return self.with_names or self.state

    @property
    def has_analyst(self) -> bool:
        """Whether an analyst was set to read it. If not, the finding on that is advice, and is not for an audience."""
        return self.reading.notes is not None and self.reading.notes.status != "declined"

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.state)

    @cached_property
    def borrowing(self) -> Borrowing:
        return self.tracer.borrowing(self.state)

    def colour(self, agent: str) -> int:
        return name(self.state, agent).colour or 0

    def headlines(self, *kinds: str) -> Line:
        """Joins the headlines of those kinds of finding that the run has."""
        return joined(self.findings[kind].headline for kind in kinds if kind in self.findings)

    def text(self, *kinds: str) -> Line:
        """Joins the headlines and details of those kinds of finding that the run has."""
        return joined(self.findings[kind].text for kind in kinds if kind in self.findings)

    def detail(self, kind: str) -> Line:
        return self.findings[kind].detail if kind in self.findings else []


def _marking(store: Store, run_id: str) -> Marking | None:
    """Gives the mark that the run has in the studies that use it, if it is clear and they agree on it."""
    results = map(Result.model_validate_json, Studies(store).results_of_run(run_id))
    found = {
        Marking(each.final.right, "a study's marking", tuple(agent for agent, mark in each.first.items() if mark.right))
        for each in results
        if each.is_current and not (each.error or each.final.unclear)
    }
    return found.pop() if len(found) == 1 else None


def ended_run(store: Store, run_id: str) -> RunState:
    state = stored_run(store, run_id)
    if state.status == "running":
        advice = "is paused. Resume it" if state.pause else "is still going. Wait for it to end"
        raise InputError(f"Run {run_id} {advice}, or stop it.")
    return state
