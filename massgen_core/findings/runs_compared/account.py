"""The one account of a comparison of runs: the list of its findings, which every surface shows."""

from collections.abc import Callable
from typing import Any

from massgen_core.findings.finding import Finding
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import analyst, conclusions, ideas
from massgen_core.findings.runs_compared.measures import cost, revisions, time
from massgen_core.findings.runs_compared.what_if import what_if

ComparisonFindings = dict[str, Finding[Any]]

FINDINGS: list[Callable[[ComparedRuns], Finding[Any] | None]] = [
    what_if,
    conclusions,
    ideas,
    revisions,
    time,
    cost,
    analyst,
]
"""Each function gives one finding, or `None` where its question does not arise.

One that is added here appears on the side-by-side page, in the case study of a change and in the comparison's talk.
"""


def comparison_findings(runs: ComparedRuns) -> ComparisonFindings:
    """Gives the findings by their kinds, in the order of `FINDINGS`."""
    found = (find(runs) for find in FINDINGS)
    return {finding.kind: finding for finding in found if finding}
