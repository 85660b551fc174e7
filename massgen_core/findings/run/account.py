"""The one account of a run: the list of its findings, which every surface shows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from massgen_core.analysis.notes import Notes
from massgen_core.analysis.positions import Trajectory, trajectories_of
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run.analyst import analyst
from massgen_core.findings.run.conclusion import conclusion
from massgen_core.findings.run.corrections import corrections
from massgen_core.findings.run.cost import cost
from massgen_core.findings.run.inquiries import interviews, probes
from massgen_core.findings.run.notes import notes
from massgen_core.findings.run.positions import beginning, changes, dissent
from massgen_core.findings.run.room import room
from massgen_core.findings.run.seats import seats
from massgen_core.findings.run.teamwork import teamwork
from massgen_core.findings.run.tools import tools
from massgen_core.findings.run.vote import vote
from massgen_core.findings.run.what_if import what_if
from massgen_core.protocol.state import RunState

RunFindings = dict[str, Finding[Any]]

FINDINGS: list[Callable[[RunState, Reading], Finding[Any] | None]] = [
    what_if,
    conclusion,
    beginning,
    changes,
    dissent,
    vote,
    seats,
    notes,
    teamwork,
    probes,
    interviews,
    room,
    tools,
    analyst,
    corrections,
    cost,
]
"""Each function gives one finding, or `None` where its question does not arise.

One that is added here appears on the run's page, in the commands, the endpoint's progress, the case study and the talk.
"""


def run_findings(state: RunState, reading: Reading) -> RunFindings:
    """Gives a run's findings by their kinds, in the order of `FINDINGS`."""
    found = (find(state, reading) for find in FINDINGS)
    return {finding.kind: finding for finding in found if finding}


def in_brief(findings: RunFindings, without: Collection[str] = ()) -> list[str]:
    """Gives a line of plain text for each finding: its headline, and its detail where the story needs that."""
    chosen = (finding for kind, finding in findings.items() if kind not in without)
    return [
        plain(finding.text if finding.kind in ("vote", "notes", "teamwork") else finding.headline) for finding in chosen
    ]


@dataclass(frozen=True)
class Account:
    """A run with an analyst's notes on it, if there are any, and all that follows from the two."""

    state: RunState
    notes: Notes | None = None

    @cached_property
    def reading(self) -> Reading:
        return reading_of(self.state, self.notes)

    @cached_property
    def trajectories(self) -> dict[str, Trajectory]:
        return trajectories_of(self.state, self.reading)

    @cached_property
    def findings(self) -> RunFindings:
        return run_findings(self.state, self.reading)
